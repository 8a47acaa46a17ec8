//! Finds out what a killed run in place has left in the checkout, and changes nothing.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::NEXT_INDEX;
use crate::error::Result;
use crate::workspace::location::INDEX;
use crate::workspace::{Repository, TreeId, WorkspaceLocation};

impl WorkspaceLocation {
    /// The checkout's files that Karajan has made differ from `tree`, and that nobody has changed
    /// since. There are none unless a run in place still has the checkout.
    pub fn files_left_unlike(
        &self,
        repository: &Repository,
        tree: &TreeId,
    ) -> Result<BTreeSet<PathBuf>> {
        let mut files = BTreeSet::new();
        if !self.in_place || !self.is_complete() || repository.current_branch()?.is_some() {
            return Ok(files);
        }
        // The second index exists if the run died in the middle of a switch of trees.
        for index in [INDEX, NEXT_INDEX].map(|name| self.dir.join(name)) {
            if index.exists() {
                let git = repository.git_for(&repository.root).with_index(&index);
                let edited: HashSet<_> =
                    git.paths(&["ls-files", "-z", "--modified"])?.into_iter().collect();
                let unlike =
                    git.paths(&["diff-index", "--cached", "--name-only", "-z", &tree.0])?;
                files.extend(unlike.into_iter().filter(|path| !edited.contains(path)));
            }
        }
        Ok(files)
    }
}
