//! What Karajan has to know about an analyser to find it, run it and read its output.

use std::path::Path;

use super::context::CheckContext;
use super::diagnostic::Diagnostic;
use super::folder::Folder;
use super::suppressions::Directive;
use super::{quality, security};
use crate::error::Result;

pub(super) struct Tool {
    pub name: &'static str,
    /// The words that start it, which the setting `command` replaces.
    pub command: &'static [&'static str],
    pub args: &'static [&'static str],
    pub subject: Subject,
    /// Whether a change to this file can change what the tool finds.
    pub reads: fn(&Path) -> bool,
    /// Whether this folder is set up for the tool. It runs in the nearest one that is.
    pub is_set_up: fn(&Folder) -> bool,
    /// Whether being installed is enough, in a project that is not set up for it.
    pub runs_if_installed: bool,
    /// The comment or attribute that silences it.
    pub directive: Option<Directive>,
    pub run: fn(&CheckContext) -> Result<Vec<Diagnostic>>,
}

pub(super) fn all() -> impl Iterator<Item = &'static Tool> {
    quality::TOOLS.iter().chain(security::TOOLS)
}

/// What a tool looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Folder,
    /// Only [`CheckContext::files`].
    ChangedFiles,
    /// The same files. A line with a secret is old only if it is exactly as it was.
    Secrets,
    Dependencies,
}

impl Subject {
    pub fn is_per_file(self) -> bool {
        matches!(self, Self::ChangedFiles | Self::Secrets)
    }
}

pub(super) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|actual| extensions.iter().any(|extension| actual == *extension))
}

pub(super) fn is_named(path: &Path, names: &[&str]) -> bool {
    names.iter().any(|name| path.ends_with(name))
}
