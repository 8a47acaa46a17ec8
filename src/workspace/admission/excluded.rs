//! What becomes of the files that a snapshot does not store.

use std::collections::HashSet;
use std::path::PathBuf;

use super::ExcludedPath;
use crate::error::Result;
use crate::store::{read_json, remove_entry, write_json};
use crate::workspace::{TreeId, Workspace, backup};

/// The file in the workspace's directory that has the last attempt's tree, and what was left out of
/// it.
const LAST_ATTEMPT: &str = "refused.json";
/// The most excluded paths that are recorded for one attempt.
const MOST_EXCLUDED: usize = 30;

impl Workspace {
    /// The paths that were excluded from `tree`. It is empty unless `tree` is the last attempt.
    pub fn excluded_from(&self, tree: &TreeId) -> Vec<ExcludedPath> {
        let saved: Option<(TreeId, _)> = read_json(&self.location.dir.join(LAST_ATTEMPT));
        saved.filter(|(attempt, _)| attempt == tree).map_or_else(Vec::new, |(_, excluded)| excluded)
    }

    /// Records what was left out of the attempt `tree`, for [`Self::excluded_from`].
    pub(in crate::workspace) fn note_attempt(
        &self,
        tree: &TreeId,
        mut excluded: Vec<ExcludedPath>,
    ) -> Result<()> {
        let file = self.location.dir.join(LAST_ATTEMPT);
        if excluded.is_empty() {
            return remove_entry(&file);
        }
        excluded.truncate(MOST_EXCLUDED);
        write_json(&file, &(tree, excluded))
    }

    /// Moves these files to the run's backup, since they may be the user's. A tracked file gets its
    /// stored version back.
    pub(in crate::workspace) fn set_aside(&self, paths: &[PathBuf]) -> Result<()> {
        for path in paths {
            backup::take_for(&self.location, &self.files().locate(path)?, path)?;
        }
        let moved: HashSet<_> = paths.iter().collect();
        let mut tracked = self.git.paths(&["ls-files", "-z", "--deleted"])?;
        tracked.retain(|path| moved.contains(path));
        self.git.feed_paths(&["checkout-index", "-u", "-z", "--stdin"], &tracked)
    }
}
