//! The results of the checks, in one form for every analyser.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Subject, analyser, secret_scan, suppressions};
use crate::config::Severity;
use crate::text;

/// A problem that a check reports about the change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The name of the check that reported it.
    pub check: String,
    /// The check's own id for this kind of problem.
    pub rule: String,
    pub severity: Severity,
    /// The path from the repository's root, if the problem is in a file.
    pub file: Option<String>,
    pub line: Option<u64>,
    pub message: String,
    /// Whether the finding keeps the change from being accepted.
    pub blocking: bool,
}

impl Finding {
    /// Whether this reports a leaked secret, from the built-in scan or from an analyser.
    pub fn is_secret(&self) -> bool {
        self.check == secret_scan::CHECK
            || analyser::all()
                .any(|tool| tool.name == self.check && tool.subject == Subject::Secrets)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = text::place(self.file.as_deref(), self.line);
        write!(f, "{place}{} {}: {}", self.check, self.rule, self.message)
    }
}

/// Whether a check passed, failed or could not be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pass,
    /// At least one finding blocks.
    Fail,
    /// Some or all of the change could not be looked at. This never counts as a pass.
    NotChecked,
}

/// The result of one check on a change.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub status: CheckStatus,
    /// The reason for the status `NotChecked`.
    pub reason: Option<String>,
    /// The findings that the change brought in, and the base's vulnerable dependencies, which do
    /// not block.
    pub findings: Vec<Finding>,
}

impl CheckResult {
    /// A result that fails if any of the findings blocks, and passes otherwise.
    pub(super) fn of(name: &str, findings: Vec<Finding>) -> Self {
        let blocks = findings.iter().any(|finding| finding.blocking);
        let status = if blocks { CheckStatus::Fail } else { CheckStatus::Pass };
        Self { name: name.into(), status, reason: None, findings }
    }

    /// Turns a pass into `NotChecked`, if there is a reason why part of the change was not checked.
    pub(super) fn with_gap(self, reason: Option<String>) -> Self {
        if reason.is_none() || self.status != CheckStatus::Pass {
            return self;
        }
        Self { status: CheckStatus::NotChecked, reason, ..self }
    }

    pub(super) fn not_checked(name: &str, reason: impl Into<String>) -> Self {
        Self::of(name, Vec::new()).with_gap(Some(reason.into()))
    }
}

/// The results of all checks on a change: those of the linters, and those of the security scans.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Analysis {
    pub quality: Vec<CheckResult>,
    pub security: Vec<CheckResult>,
}

impl Analysis {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.quality.iter().chain(&self.security).flat_map(|check| &check.findings)
    }

    /// Whether any linter applied, besides the built-in check for suppressions.
    pub fn has_linter(&self) -> bool {
        self.quality.iter().any(|check| check.name != suppressions::CHECK)
    }
}
