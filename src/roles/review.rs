//! The verdict of the reviewer and of the security agent.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{CommitMessage, reply};
use crate::checks::Severity;
use crate::text;

/// The answer of the reviewer or of the security agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Review {
    pub verdict: ReviewVerdict,
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub findings: Vec<ReviewFinding>,
    /// The reviewer's messages for the run's commits, in their order.
    #[serde(default, deserialize_with = "CommitMessage::read_list")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commits: Vec<CommitMessage>,
}

/// A review's own conclusion. It counts only if the review has no findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewVerdict {
    Approve,
    RequestChanges,
}

/// One thing that a review objects to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ReviewFinding {
    pub severity: Severity,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub message: String,
}

impl Review {
    /// Whether the review sends the change back. Its findings decide that, and its verdict counts
    /// only if there are none.
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(ReviewFinding::blocks)
            || (self.findings.is_empty() && self.verdict == ReviewVerdict::RequestChanges)
    }

    pub(super) fn read(reply: &str) -> Result<Self, String> {
        reply::last(reply, "verdict", "findings")
    }

    /// Reads the reviewer's notes on failing tests. They decide nothing, so prose is accepted too.
    pub(super) fn read_as_notes(reply: &str) -> String {
        Self::read(reply).map_or_else(|_| text::excerpt(reply, 8000), |review| review.to_string())
    }

    /// The schema of a review. Only the reviewer's verdict `names_commits`.
    pub(super) fn schema(names_commits: bool) -> Value {
        let finding = reply::object_schema(json!({
            "file": {"type": ["string", "null"]},
            "line": {"type": ["integer", "null"]},
            "message": {"type": "string"},
            "severity": {"type": "string", "enum": ["blocker", "major", "minor"]},
        }));
        let mut properties = json!({
            "findings": {"type": "array", "items": finding},
            "summary": {"type": "string"},
            "verdict": {"type": "string", "enum": ["approve", "request_changes"]},
        });
        if names_commits {
            properties["commits"] = CommitMessage::list_schema();
        }
        reply::object_schema(properties)
    }
}

impl ReviewFinding {
    /// Whether the finding is severe enough to send the change back.
    pub fn blocks(&self) -> bool {
        self.severity >= Severity::Major
    }
}

impl Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.summary.trim())?;
        self.findings.iter().try_for_each(|finding| write!(f, "\n- {finding}"))
    }
}

impl Display for ReviewFinding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = text::place(self.file.as_deref(), self.line);
        write!(f, "{place}{} ({})", self.message.trim(), self.severity)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_reviews_schema_has_commits() {
        use crate::roles::Question::{Audit, FailureNotes, Review};
        let has_them = |schema: Value| schema["properties"].get("commits").is_some();
        let found = [Review, Audit, FailureNotes].map(|it| has_them(it.schema().unwrap()));
        assert_eq!(found, [true, false, false]);
    }

    #[test]
    fn findings_outweigh_the_verdict() {
        let blocks = |verdict: &str, severities: &[&str]| {
            let finding = |severity| json!({"severity": severity, "message": "m"});
            let findings: Vec<_> = severities.iter().map(finding).collect();
            let reply = json!({"verdict": verdict, "findings": findings}).to_string();
            Review::read(&reply).unwrap().blocks()
        };
        assert!(blocks("approve", &["minor", "major"]) && blocks("request_changes", &[]));
        assert!(!blocks("request_changes", &["minor"]) && !blocks("approve", &[]));
    }
}
