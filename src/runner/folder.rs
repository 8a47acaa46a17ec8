//! A folder that may be a project, as a runner sees it when asked for a command.

use super::{Tree, tree};
use crate::process::Environment;

pub struct Folder<'a> {
    pub tree: Tree,
    pub env: &'a Environment,
    /// The files of one language, relative to this folder, without those of projects inside it.
    pub files: Vec<&'a str>,
}

impl Folder<'_> {
    pub fn has(&self, path: &str) -> bool {
        self.tree.working_dir().join(path).exists()
    }

    pub fn read(&self, path: &str) -> String {
        tree::join(&self.tree.dir, path).map(|path| self.tree.read(&path)).unwrap_or_default()
    }

    /// Whether a folder above this one has the manifest.
    pub fn lies_in_project(&self, manifest: &str) -> bool {
        let mut above = tree::ancestors(&self.tree.dir).skip(1);
        above.any(|dir| self.tree.absolute(dir).join(manifest).exists())
    }

    pub fn has_program(&self, name: &str) -> bool {
        self.env.find_program(name, &self.tree.working_dir()).is_some()
    }
}

pub struct Proposal {
    pub command: String,
    pub basis: Basis,
}

/// From the weakest reason to run a command to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Basis {
    /// There is source, and no test yet.
    Source,
    /// The folder has tests, or says how to run them.
    Tests,
    /// The command also runs the tests of the projects inside the folder.
    Workspace,
}

impl Proposal {
    pub fn new(command: impl Into<String>, basis: Basis) -> Self {
        Self { command: command.into(), basis }
    }
}
