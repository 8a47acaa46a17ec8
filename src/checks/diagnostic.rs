//! What a tool said about one tree, before it is known whether the change is to blame.

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::change::{Change, ChangedFile};
use crate::config::Severity;

const LONGEST_SOURCE: usize = 300;
const UNCHECKED: &str = "unchecked";

/// One thing that a tool said about one tree. It becomes a [`Finding`] if the change is to blame.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Diagnostic {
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

/// What a tool could not look at, because of what a diagnostic says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Gap {
    File,
    /// Possibly anything, as after an error that stops the build.
    Whole,
}

/// A line as [`Diagnostic::source`] keeps it.
pub(super) fn line_source(line: &str) -> String {
    line.split_whitespace().flat_map(str::chars).take(LONGEST_SOURCE).collect()
}

impl Diagnostic {
    /// Whether the change wrote what this points at.
    pub fn is_about(&self, change: &Change) -> bool {
        self.changed_file(change).is_some_and(|file| self.line.is_none_or(|it| file.adds_line(it)))
    }

    /// The file that this points at, if the change adds or edits it.
    pub fn changed_file<'a>(&self, change: &'a Change) -> Option<&'a ChangedFile> {
        change.file(self.file.as_deref()?).filter(|file| file.new.is_some())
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
