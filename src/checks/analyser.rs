//! What Karajan has to know about an analyser to find it, run it and read its output.

use std::path::Path;

use super::automation::ToolSigns;
use super::{CheckContext, Diagnostic, Folder, quality, security};
use crate::error::Result;
use crate::languages::files::Suppression;
use crate::text::globs::is_listed;

/// An analyser that Karajan can find, run and understand. The settings call these "tools".
pub(super) struct Analyser {
    pub name: &'static str,
    /// The start of the tool's command line, which the setting `command` replaces.
    pub command: &'static [&'static str],
    /// The arguments that Karajan always passes.
    pub args: &'static [&'static str],
    pub subject: Subject,
    /// Patterns for the files whose edits can change what the tool finds, such as `"*.py *.pyi"`.
    pub reads: &'static [&'static str],
    /// Whether this folder is set up for the tool. The tool runs in the nearest folder that is set
    /// up.
    pub is_set_up: fn(&Folder) -> bool,
    /// Whether being installed is enough, in a project that is not set up for it.
    pub runs_if_installed: bool,
    /// The comment or attribute that silences it.
    pub suppression: Option<Suppression>,
    /// Runs the tool in one folder, and reads its report.
    pub run: fn(&CheckContext) -> Result<Vec<Diagnostic>>,
}

impl Analyser {
    /// Whether an edit of this file can change what the tool finds.
    pub fn reads(&self, path: &Path) -> bool {
        self.reads.iter().any(|list| is_listed(list, &path.to_string_lossy()))
    }
}

/// Every linter and scanner that Karajan knows.
pub(super) fn all() -> impl Iterator<Item = &'static Analyser> {
    quality::ANALYSERS.iter().chain(security::ANALYSERS)
}

/// What a tool looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// The whole folder that it runs in.
    Folder,
    /// The types in the folder that it runs in, as far as the project's own commands, which have
    /// these signs, check them.
    Types(&'static ToolSigns),
    /// Only the changed files, which are in [`CheckContext::files`].
    ChangedFiles,
    /// The changed files, searched for secrets. A line with a secret is old only if it is exactly
    /// as it was.
    Secrets,
    /// The lock files, which it compares with a database of vulnerabilities.
    Dependencies,
}
