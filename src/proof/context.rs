//! The tools that the rules share: a test executor, the changes between trees, and a repository in
//! which to make new trees.

use std::path::PathBuf;
use std::sync::Arc;

use crate::change::{Change, ChangeStore};
use crate::config::{Config, KnownFailures};
use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::testing::TestExecutor;
use crate::text;
use crate::workspace::{Repository, TreeEdit, TreeId};

/// The tools with which every rule looks at trees and runs tests on them.
pub struct ProofContext<'a> {
    pub tests: TestExecutor<'a>,
    pub changes: &'a ChangeStore,
    pub repository: &'a Repository,
    pub config: &'a Config,
    /// A folder for temporary files.
    pub scratch: PathBuf,
}

impl ProofContext<'_> {
    /// The change that leads from one tree to another.
    pub fn change(&self, from: &TreeId, to: &TreeId) -> Result<Arc<Change>> {
        self.changes.between(from, to)
    }

    /// A new tree, which is `tree` with these edits made.
    pub(super) fn edit_tree(&self, tree: &TreeId, edits: &[TreeEdit]) -> Result<TreeId> {
        self.repository.edit_tree(tree, edits, &self.scratch)
    }

    /// The text of a file, unless `tree` lacks it or it is too large to read.
    pub(super) fn text_in(&self, tree: &TreeId, path: &str) -> Result<Option<String>> {
        Ok(self.repository.small_file_in(tree, path, LARGEST_TEXT)?.map(|it| text::decode(&it)))
    }

    /// Whether the project rejects a change even for tests that already failed on the base.
    pub(super) fn blocks_old_failures(&self) -> bool {
        self.config.tests.known_failures == KnownFailures::Block
    }
}
