//! What Karajan has to know about an analyser to find it, run it and read its output.

use std::path::Path;

use super::context::CheckContext;
use super::diagnostic::Diagnostic;
use super::folder::Folder;
use super::{quality, security};
use crate::error::Result;
use crate::languages::files::Suppression;
use crate::text::names::is_listed;

/// An analyser that Karajan can find, run and understand.
pub(super) struct Tool {
    pub name: &'static str,
    /// The words that start it, which the setting `command` replaces.
    pub command: &'static [&'static str],
    pub args: &'static [&'static str],
    pub subject: Subject,
    /// Lists of the files in which a change can change what the tool finds, such as `"*.py *.pyi"`.
    pub reads: &'static [&'static str],
    /// Whether this folder is set up for the tool. It runs in the nearest one that is.
    pub is_set_up: fn(&Folder) -> bool,
    /// Whether being installed is enough, in a project that is not set up for it.
    pub runs_if_installed: bool,
    /// The comment or attribute that silences it.
    pub suppression: Option<Suppression>,
    pub run: fn(&CheckContext) -> Result<Vec<Diagnostic>>,
}

impl Tool {
    pub fn reads(&self, path: &Path) -> bool {
        self.reads.iter().any(|list| is_listed(list, &path.to_string_lossy()))
    }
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
