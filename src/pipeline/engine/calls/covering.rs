//! Keeps a change from instructing its own reviewer through a CLI that always loads the workspace's
//! instruction files: for the length of the call, a notice stands in the place of each edited one.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;
use tracing::debug;

use crate::error::Result;
use crate::store::Confined;
use crate::workspace::Workspace;

const NOTICE: &str = "Karajan has covered this file while you judge the change, because the change \
                      edits it or a file that it imports. The diff has the edit, and your prompt has \
                      the earlier text.\n";

/// Reading roles share a workspace, so the calls that need files covered take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Files of a workspace that are covered by a notice, and are put back when this is dropped. If
/// Karajan is killed before that, `resume` sets the workspace to the run's tree, as after any kill.
pub(super) struct CoveredFiles {
    /// Each file's own place, and where it is kept meanwhile.
    moved: Vec<(PathBuf, PathBuf)>,
    keeping: TempDir,
    _turn: MutexGuard<'static, ()>,
}

impl CoveredFiles {
    /// Covers the files at these paths from the root. It returns `None` if there are none, and in
    /// place, where the files are the user's.
    pub fn cover(workspace: &Workspace, paths: &[String]) -> Result<Option<Self>> {
        if paths.is_empty() || workspace.location.in_place {
            return Ok(None);
        }
        debug!(?paths, "covering the instruction files that the change edits");
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let keeping = tempfile::tempdir_in(&workspace.location.dir)?;
        let mut covered = Self { moved: Vec::new(), keeping, _turn: turn };
        let files = Confined::to(&workspace.root);
        for (index, place) in paths.iter().filter_map(|it| files.locate(it).ok()).enumerate() {
            let kept = covered.keeping.path().join(index.to_string());
            fs_err::rename(&place, &kept)?;
            covered.moved.push((place.clone(), kept));
            files.write(place, NOTICE)?;
        }
        Ok(Some(covered))
    }
}

impl Drop for CoveredFiles {
    fn drop(&mut self) {
        // The run's tree has these files, so the next restore mends whatever fails here.
        for (place, kept) in self.moved.iter().rev() {
            let has_no_link =
                place.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it));
            if has_no_link && let Err(error) = fs_err::rename(kept, place) {
                debug!("could not put an instruction file back: {error}");
            }
        }
    }
}
