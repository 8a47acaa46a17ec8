//! The one shape that every check's result takes.

use serde::{Deserialize, Serialize};

use crate::config::Severity;

const LONGEST_SOURCE: usize = 300;
const UNCHECKED: &str = "unchecked";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub check: String,
    pub rule: String,
    pub severity: Severity,
    /// From the repository's root.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub message: String,
    pub blocking: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pass,
    Fail,
    NotChecked,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub status: Status,
    /// Why it was not checked.
    pub reason: Option<String>,
    /// The new ones. Old vulnerabilities are here too, and do not block.
    pub findings: Vec<Finding>,
}

impl CheckResult {
    pub(super) fn of(name: &str, findings: Vec<Finding>) -> Self {
        let blocks = findings.iter().any(|finding| finding.blocking);
        let status = if blocks { Status::Fail } else { Status::Pass };
        Self { name: name.into(), status, reason: None, findings }
    }

    pub(super) fn not_checked(name: &str, reason: impl Into<String>) -> Self {
        Self { status: Status::NotChecked, reason: Some(reason.into()), ..Self::of(name, vec![]) }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Analysis {
    pub quality: Vec<CheckResult>,
    pub security: Vec<CheckResult>,
}

/// What a tool said about one tree, before it is known whether the change is to blame.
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
    pub fn new(rule: impl Into<String>, severity: Severity, message: impl Into<String>) -> Self {
        Self { rule: rule.into(), severity, message: message.into(), ..Self::default() }
    }

    /// Finds no fault with the code: it only says why the tool's silence means nothing.
    pub fn unchecked(reason: impl Into<String>) -> Self {
        Self::new(UNCHECKED, Severity::Minor, reason).leaving(Gap::Whole)
    }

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
