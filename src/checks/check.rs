//! One check of a run's plan.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::tool::{Subject, Tool};
use crate::config;

/// A tool or a command that a run has to check the change with.
pub(super) struct Check<'a> {
    pub name: &'a str,
    pub method: Method<'a>,
    pub is_security: bool,
    /// Asked for by the user, and not merely detected.
    pub is_configured: bool,
    /// The folders that it runs in, from the root.
    pub homes: BTreeSet<PathBuf>,
    /// A known tool's command line.
    pub words: Vec<String>,
    /// Why it cannot run here.
    pub problem: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Method<'a> {
    Tool(&'static Tool),
    Command(&'a config::Check),
    Sonar(&'a config::Sonar),
}

impl Check<'_> {
    pub fn command_line(&self) -> String {
        match self.method {
            Method::Tool(_) => shell_words::join(&self.words),
            Method::Command(check) => check.command.clone(),
            Method::Sonar(settings) => settings.command.clone(),
        }
    }

    pub fn subject(&self) -> Subject {
        match self.method {
            Method::Tool(tool) => tool.subject,
            _ => Subject::Folder,
        }
    }

    pub fn is_sonar(&self) -> bool {
        matches!(self.method, Method::Sonar(_))
    }

    /// Whether it asks a server, so that a failure says nothing lasting about the tree.
    pub fn is_remote(&self) -> bool {
        self.is_sonar() || self.subject() == Subject::Dependencies
    }
}
