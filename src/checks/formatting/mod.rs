//! Formats the files of a change with the project's own formatter.
//!
//! Start at [`FormatRequest::format`] in `request.rs`. `plan.rs` chooses the command for each file,
//! `job.rs` runs one, and `quality/formatters/` has a file for each formatter that Karajan knows.
//! `docs/formatting.md` is the manual.

mod added_lines;
mod job;
mod plan;
mod request;

use std::path::Path;

pub use plan::planned_formatters;
pub use request::{FormatRequest, FormatResult};

use super::Folder;
use super::automation::{ProjectUse, ToolSigns};

/// A formatter that Karajan can find and run.
pub(super) struct Formatter {
    /// The name of its program.
    pub program: &'static str,
    /// Patterns for the files that it formats.
    pub reads: &'static str,
    pub signs: ToolSigns,
    /// Whether the folder has its settings. They count only where no command names a formatter.
    pub is_set_up: fn(&Folder) -> bool,
    /// The file of exclusions that it reads only in the folder in which it starts, if it has one.
    pub ignore_file: Option<&'static str>,
    /// The arguments with which it rewrites the files that follow them, or `None` if the project
    /// does not format this file with it.
    pub arguments: fn(&FormatTarget) -> Option<Vec<String>>,
}

/// A file to format, with the way in which the project runs the formatter on it.
pub(super) struct FormatTarget<'a> {
    /// The file's path from the repository's root.
    pub path: &'a Path,
    /// The folder that holds the file.
    pub folder: Folder<'a>,
    pub usage: &'a ProjectUse,
}

impl FormatTarget<'_> {
    /// The words of `own`, and then the project's options except for those that `dropped` lists.
    pub fn with_options(&self, own: &str, dropped: &str) -> Vec<String> {
        let options = self.usage.options_without(&format!("{dropped} {own}"));
        own.split_whitespace().map(String::from).chain(options).collect()
    }
}
