//! Keeps a change from instructing its own reviewer through a CLI that always loads the workspace's
//! instruction files: for the length of the call, a notice stands in the place of each edited one.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tracing::debug;
use walkdir::WalkDir;

use crate::error::Result;
use crate::store::{Confined, remove_entry};
use crate::workspace::Workspace;

const NOTICE: &str = "Karajan has covered this file while you judge the change, because the change \
                      edits it or a file that it imports. The diff has the edit, and your prompt has \
                      the earlier text.\n";
/// The folder beside a workspace that keeps the covered files, each under its own path.
const KEPT: &str = "covered";

/// Reading roles share a workspace, so the calls that need files covered take turns.
static TURN: Mutex<()> = Mutex::new(());

/// Files of a workspace that are covered by a notice, and are put back when this is dropped. If
/// Karajan is killed before that, the next process calls [`uncover`].
pub struct CoveredFiles {
    root: PathBuf,
    /// The workspace's own folder, which holds [`KEPT`].
    dir: PathBuf,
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
        let (root, dir) = (workspace.root.clone(), workspace.location.dir.clone());
        let covered = Self { root, dir, _turn: turn };
        put_notices(&covered.root, &covered.dir, paths)?;
        Ok(Some(covered))
    }
}

impl Drop for CoveredFiles {
    fn drop(&mut self) {
        uncover(&self.root, &self.dir);
    }
}

fn put_notices(root: &Path, dir: &Path, paths: &[String]) -> Result<()> {
    let (files, folder) = (Confined::to(root), dir.join(KEPT));
    remove_entry(&folder)?;
    for path in paths {
        // Through a link to a folder, two paths can have one place.
        let Some(place) = files.locate(path).ok().filter(|it| !is_notice(it)) else { continue };
        let kept = folder.join(path);
        fs_err::create_dir_all(kept.parent().unwrap_or(&folder))?;
        fs_err::rename(&place, &kept)?;
        files.write(place, NOTICE)?;
    }
    Ok(())
}

/// Puts the covered files of the workspace at `root` back from its folder `dir`, so that no notice
/// is taken for the user's work. A notice that someone has edited stays. The run's tree has these
/// files, so the next restore mends whatever fails here.
pub(super) fn uncover(root: &Path, dir: &Path) {
    let (files, folder) = (Confined::to(root), dir.join(KEPT));
    let entries = WalkDir::new(&folder).follow_root_links(false).min_depth(1).into_iter();
    for kept in entries.flatten().filter(|it| !it.file_type().is_dir()) {
        let place = kept.path().strip_prefix(&folder).ok().and_then(|it| files.locate(it).ok());
        if let Some(place) = place.filter(|it| is_notice(it) || it.symlink_metadata().is_err()) {
            let is_back = fs_err::rename(kept.path(), &place).is_ok();
            debug!(is_back, "uncovering {}", place.display());
        }
    }
    let _ = remove_entry(&folder);
}

fn is_notice(place: &Path) -> bool {
    place.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == NOTICE.len() as u64)
        && fs_err::read(place).is_ok_and(|it| it == NOTICE.as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn after_a_kill_the_files_are_put_back_unless_the_user_has_edited_them() {
        let dir = tempfile::tempdir().unwrap();
        let (dir, root) = (dir.path(), dir.path().join("worktree"));
        fs_err::create_dir_all(root.join("a")).unwrap();
        fs_err::write(root.join("AGENTS.md"), "top").unwrap();
        fs_err::write(root.join("a/AGENTS.md"), "nested").unwrap();
        std::os::unix::fs::symlink("../AGENTS.md", root.join("a/GEMINI.md")).unwrap();
        let paths = ["AGENTS.md", "a/AGENTS.md", "a/GEMINI.md"].map(String::from);
        let read = || paths.each_ref().map(|it| fs_err::read_to_string(root.join(it)).unwrap());
        put_notices(&root, dir, &paths).unwrap();
        assert_eq!(read(), [NOTICE; 3]);

        fs_err::write(root.join("a/AGENTS.md"), "mine").unwrap();
        uncover(&root, dir);
        assert_eq!(read(), ["top", "mine", "top"]);
        assert!(root.join("a/GEMINI.md").is_symlink() && !dir.join(KEPT).exists());
    }
}
