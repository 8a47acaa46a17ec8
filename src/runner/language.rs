//! What a language and each of its runners must say about themselves.

use super::plant::Host;
use super::{Folder, Invocation, Job, LANGUAGES, Proposal, TestReport, Word, tree};
use crate::error::Result;

pub struct Language {
    pub extensions: &'static [&'static str],
    /// The files that make their folder a project.
    pub manifests: &'static [&'static str],
    /// The first that proposes a command for a folder gets it.
    pub runners: &'static [Runner],
    /// The host's text with tests added that must fail, or `None` if they might not run.
    pub plant: fn(&Host) -> Option<String>,
}

pub struct Runner {
    pub name: &'static str,
    /// If these words start the runner, how many of them name it (two, for `cargo test`).
    pub recognise: fn(&[Word]) -> Option<usize>,
    /// The command for a folder that has no configuration of ours.
    pub propose: fn(&Folder) -> Option<Proposal>,
    /// Reports what the runner said. [`Job::conclude`] adds what follows from how it ended.
    pub run: fn(&mut Job, Invocation) -> Result<TestReport>,
}

impl Language {
    pub fn of(path: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.owns(path))
    }

    pub fn with_runner(name: &str) -> Option<&'static Self> {
        LANGUAGES.iter().find(|language| language.has_runner(name))
    }

    pub fn owns(&self, path: &str) -> bool {
        let extension = tree::file_name(path).rsplit_once('.').map(|(_, extension)| extension);
        extension.is_some_and(|extension| self.extensions.contains(&extension))
    }

    pub fn has_runner(&self, name: &str) -> bool {
        self.runners.iter().any(|runner| runner.name == name)
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.extensions == other.extensions
    }
}
