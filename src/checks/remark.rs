//! What a tool said about one tree, before it is known whether the change is to blame.

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::config::Severity;
use crate::secrets::ChangedFile;

const LONGEST_SOURCE: usize = 300;
const UNCHECKED: &str = "unchecked";

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Remark {
    pub file: Option<String>,
    pub line: Option<u64>,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// The text of the line, which stays the same when the line moves.
    pub source: String,
    /// The dependency that is vulnerable.
    pub package: Option<String>,
    pub gap: Option<Gap>,
}

/// What a tool could not look at, because of what a remark says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Gap {
    File,
    /// Possibly anything, as after an error that stops the build.
    Whole,
}

/// A line as [`Remark::source`] keeps it.
pub(super) fn line_source(line: &str) -> String {
    line.split_whitespace().flat_map(str::chars).take(LONGEST_SOURCE).collect()
}

impl Remark {
    /// Whether the change wrote what this points at.
    pub fn is_about(&self, changed: &[ChangedFile]) -> bool {
        self.changed_file(changed).is_some_and(|file| self.line.is_none_or(|it| file.adds_line(it)))
    }

    pub fn changed_file<'a>(&self, changed: &'a [ChangedFile]) -> Option<&'a ChangedFile> {
        ChangedFile::find(changed, self.file.as_deref()?)
    }

    pub fn new(rule: impl Into<String>, severity: Severity, message: impl Into<String>) -> Self {
        Self { rule: rule.into(), severity, message: message.into(), ..Self::default() }
    }

    /// Finds no fault with the code: it only says why the tool's silence means nothing.
    pub fn unchecked(reason: impl Into<String>) -> Self {
        Self::new(UNCHECKED, Severity::Minor, reason).leaving(Gap::Whole)
    }

    /// Whether it was made by [`Self::unchecked`].
    pub fn is_note(&self) -> bool {
        self.gap.is_some() && self.rule == UNCHECKED
    }

    pub fn leaving(self, gap: Gap) -> Self {
        Self { gap: Some(gap), ..self }
    }

    /// `file` is as the tool gave it: absolute, or from the folder that it ran in.
    pub fn at(self, file: impl Into<String>, line: Option<u64>) -> Self {
        Self { file: Some(file.into()), line: line.filter(|&line| line > 0), ..self }
    }

    pub fn about(self, package: impl Into<String>) -> Self {
        Self { package: Some(package.into()), ..self }
    }

    pub fn into_finding(self, check: &str, blocking: bool) -> Finding {
        let Self { file, line, rule, severity, message, .. } = self;
        Finding { check: check.into(), rule, severity, file, line, message, blocking }
    }
}
