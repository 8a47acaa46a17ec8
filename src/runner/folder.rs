//! The folder that a runner is shown when suites are detected, and the command that it proposes.

use super::SuiteContext;

/// A folder that may be a project of one language, as a runner sees it when asked for a command.
pub struct ProjectFolder<'a> {
    pub context: SuiteContext,
    /// The files of that language, relative to this folder. Those of inner projects are left out.
    pub files: Vec<&'a str>,
}

impl ProjectFolder<'_> {
    /// Whether the folder has this file.
    pub fn has(&self, file: &str) -> bool {
        self.context.working_dir().join(file).exists()
    }

    /// The text of a file in the folder. It is empty if the file cannot be read.
    pub fn read(&self, file: &str) -> String {
        self.context.read_in_dir(file)
    }
}

/// A command that a runner offers for a folder, and the reason for it.
pub type Proposal = (String, SuiteEvidence);

/// The reason for proposing a command, from the weakest to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SuiteEvidence {
    /// The folder has source, and no test yet.
    Source,
    /// The folder has tests, or says how to run them.
    Tests,
    /// The command also runs the tests of the projects inside the folder.
    Workspace,
}
