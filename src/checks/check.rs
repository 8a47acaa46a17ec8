//! One check that a change gets.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Analyser, Subject};
use crate::config;

/// One analyser or command that a change has to be checked with, and where it runs.
pub(super) struct Check<'a> {
    pub name: &'a str,
    pub method: CheckMethod<'a>,
    /// Whether it is a security scanner rather than a linter.
    pub is_security: bool,
    /// Whether the user asked for it, rather than Karajan detecting it.
    pub is_configured: bool,
    /// The folders that it runs in, as paths from the repository's root.
    pub dirs: BTreeSet<PathBuf>,
    /// The command line of a known analyser. It is empty for the other methods.
    pub argv: Vec<String>,
    /// Why it cannot run on this machine, or `None` if it can.
    pub problem: Option<String>,
}

/// The way in which a check is made.
#[derive(Clone, Copy)]
pub(super) enum CheckMethod<'a> {
    /// An analyser that Karajan knows.
    Analyser(&'static Analyser),
    /// A shell command from the settings.
    Command(&'a config::CustomCheck),
    /// A scan that a SonarQube server judges.
    Sonar(&'a config::Sonar),
}

impl Check<'_> {
    pub fn command_line(&self) -> String {
        match self.method {
            CheckMethod::Analyser(_) => shell_words::join(&self.argv),
            CheckMethod::Command(check) => check.command.clone(),
            CheckMethod::Sonar(settings) => settings.command.clone(),
        }
    }

    /// What the check looks at.
    pub fn subject(&self) -> Subject {
        match self.method {
            CheckMethod::Analyser(tool) => tool.subject,
            _ => Subject::Folder,
        }
    }

    pub fn is_sonar(&self) -> bool {
        matches!(self.method, CheckMethod::Sonar(_))
    }

    /// Whether it asks a server, so that a failure says nothing lasting about the tree.
    pub fn is_remote(&self) -> bool {
        self.is_sonar() || self.subject() == Subject::Dependencies
    }
}
