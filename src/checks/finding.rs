//! The one shape that every check's result takes.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::tool::{self, Subject};
use super::{secret_scan, suppressions};
use crate::config::Severity;
use crate::text;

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

impl Finding {
    pub fn is_secret(&self) -> bool {
        self.check == secret_scan::CHECK
            || tool::all().any(|tool| tool.name == self.check && tool.subject == Subject::Secrets)
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = text::place(self.file.as_deref(), self.line);
        write!(f, "{place}{} {}: {}", self.check, self.rule, self.message)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Pass,
    Fail,
    NotChecked,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckResult {
    pub name: String,
    pub status: CheckStatus,
    /// Why it was not checked.
    pub reason: Option<String>,
    /// The new ones. Old vulnerabilities are here too, and do not block.
    pub findings: Vec<Finding>,
}

impl CheckResult {
    pub(super) fn of(name: &str, findings: Vec<Finding>) -> Self {
        let blocks = findings.iter().any(|finding| finding.blocking);
        let status = if blocks { CheckStatus::Fail } else { CheckStatus::Pass };
        Self { name: name.into(), status, reason: None, findings }
    }

    /// No pass, if there is a reason why part of the change was not looked at.
    pub(super) fn with_gap(self, reason: Option<String>) -> Self {
        match reason {
            Some(_) if self.status == CheckStatus::Pass => {
                Self { status: CheckStatus::NotChecked, reason, ..self }
            }
            _ => self,
        }
    }

    pub(super) fn not_checked(name: &str, reason: impl Into<String>) -> Self {
        Self {
            status: CheckStatus::NotChecked,
            reason: Some(reason.into()),
            ..Self::of(name, vec![])
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Analysis {
    pub quality: Vec<CheckResult>,
    pub security: Vec<CheckResult>,
}

impl Analysis {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.quality.iter().chain(&self.security).flat_map(|check| &check.findings)
    }

    /// Whether the quality gate had more than the built-in check to go by.
    pub fn has_linter(&self) -> bool {
        self.quality.iter().any(|check| check.name != suppressions::CHECK)
    }
}
