//! What a tool said about one tree, before it is known whether the change is to blame.

use serde::{Deserialize, Serialize};

use super::automation::MOST_USES;
use super::finding::Finding;
use crate::change::{Change, ChangedFile};
use crate::config::Severity;

const LONGEST_SOURCE: usize = 300;
const UNCHECKED: &str = "unchecked";

/// One thing that a tool said about one tree. It becomes a [`Finding`] if the change is to blame.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Diagnostic {
    /// The file that it points at. The path is the tool's own until the context has made it
    /// relative to the root.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    /// The text of the line without whitespace, which stays the same when the line moves.
    pub source: String,
    /// The vulnerable dependency, if the diagnostic is an advisory.
    pub package: Option<String>,
    /// What went unchecked because of this diagnostic, if anything.
    pub gap: Option<Gap>,
}

/// The part of a tree that a tool could not check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Gap {
    /// The file that the diagnostic points at, as after a syntax error.
    File,
    /// Any part of the tree, as after an error that stops the build.
    Whole,
}

/// Shortens a line to the form that [`Diagnostic::source`] keeps.
pub(super) fn line_source(line: &str) -> String {
    line.split_whitespace().flat_map(str::chars).take(LONGEST_SOURCE).collect()
}

impl Diagnostic {
    /// Whether this points at a line that the change added, or at a changed file as a whole.
    pub fn is_in_change(&self, change: &Change) -> bool {
        self.changed_file(change).is_some_and(|file| self.line.is_none_or(|it| file.adds_line(it)))
    }

    /// The file that this points at, if the change adds or edits it.
    pub fn changed_file<'a>(&self, change: &'a Change) -> Option<&'a ChangedFile> {
        change.file(self.file.as_deref()?).filter(|file| file.new.is_some())
    }

    pub fn new(rule: impl Into<String>, severity: Severity, message: impl Into<String>) -> Self {
        Self { rule: rule.into(), severity, message: message.into(), ..Self::default() }
    }

    /// A note that the tool could not do its work, so that its silence is no pass. It finds no
    /// fault with the code.
    pub fn unchecked(reason: impl Into<String>) -> Self {
        Self::new(UNCHECKED, Severity::Minor, reason).with_gap(Gap::Whole)
    }

    /// The note for a project that runs a tool in more ways than Karajan tries, if it does.
    pub fn of_commands_left_out(commands: usize) -> Option<Self> {
        let note = || Self::unchecked(format!("only {MOST_USES} of the project's commands ran"));
        (commands > MOST_USES).then(note)
    }

    /// Whether it was made by [`Self::unchecked`].
    pub fn is_note(&self) -> bool {
        self.gap.is_some() && self.rule == UNCHECKED
    }

    /// Records that this diagnostic leaves something unchecked.
    pub fn with_gap(self, gap: Gap) -> Self {
        Self { gap: Some(gap), ..self }
    }

    /// Sets the place. `file` is as the tool gave it: absolute, or relative to the folder that it
    /// ran in.
    pub fn at(self, file: impl Into<String>, line: Option<u64>) -> Self {
        Self { file: Some(file.into()), line: line.filter(|&line| line > 0), ..self }
    }

    /// Sets the dependency that this is an advisory for.
    pub fn for_package(self, package: impl Into<String>) -> Self {
        Self { package: Some(package.into()), ..self }
    }

    pub fn into_finding(self, check: &str, blocking: bool) -> Finding {
        let Self { file, line, rule, severity, message, .. } = self;
        Finding { check: check.into(), rule, severity, file, line, message, blocking }
    }
}
