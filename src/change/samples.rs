//! Changes between real trees, for unit tests.

use std::sync::Arc;

use tempfile::TempDir;

use super::{Change, ChangeStore};
use crate::config::Config;
use crate::runner::{TestCase, TestStatus};
use crate::workspace::{Project, Repository, TreeId};

/// Paths and their texts.
pub type Files<'a> = &'a [(&'a str, &'a str)];
/// A text that stands for the removal of its file.
pub const REMOVED: &str = "\0";

/// A temporary project with two trees.
pub struct Sample {
    _folder: TempDir,
    pub project: Project,
    pub changes: ChangeStore,
    pub trees: [TreeId; 2],
}

impl Sample {
    /// A project with the `old` files, and the same with the `edited` ones written over it.
    pub fn new(old: Files, edited: Files) -> Self {
        Self::with(&Config::default(), old, edited)
    }

    pub fn with(config: &Config, old: Files, edited: Files) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |files: Files| {
            for (path, text) in files {
                let path = folder.path().join(path);
                fs_err::create_dir_all(path.parent().unwrap()).unwrap();
                match *text {
                    REMOVED => fs_err::remove_file(path).unwrap(),
                    text => fs_err::write(path, text).unwrap(),
                }
            }
        };
        write(&[("README", "")]);
        write(old);
        let repository = Repository::create(folder.path()).unwrap();
        let base = repository.tree_of(&repository.head().unwrap()).unwrap();
        write(edited);
        let trees = [base, repository.working_tree().unwrap()];
        let project = Project { repository, prefix: String::new() };
        let changes = ChangeStore::new(&project, config).unwrap();
        Self { _folder: folder, project, changes, trees }
    }

    pub fn change(&self) -> Arc<Change> {
        self.changes.between(&self.trees[0], &self.trees[1]).unwrap()
    }
}

/// A test that passed in this file.
pub fn case_in(file: &str) -> TestCase {
    TestCase::new("works", Some(file), TestStatus::Passed, "")
}
