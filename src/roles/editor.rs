//! The test writer and the coder. Their work is in the tree; a reply only adds what they declare.

use serde::Deserialize;

use super::reply;
use crate::proof::Retirement;
use crate::text;

const SUMMARY_LIMIT: usize = 1500;

/// What the test writer says of its edit.
#[derive(Debug, Clone, Default)]
pub struct WriterReply {
    pub summary: String,
    pub retired: Vec<Retirement>,
    pub untestable: Option<String>,
}

/// What the coder says of its edit.
#[derive(Debug, Clone, Default)]
pub struct CoderReply {
    pub summary: String,
    pub dispute: Option<TestAndReason>,
    pub blocked: Option<String>,
    /// Why the code has to break a source rule, or to silence a check.
    pub exception: Option<String>,
}

/// A test that an agent disputes or retires, and its reason.
#[derive(Debug, Clone, Deserialize)]
pub struct TestAndReason {
    pub test: String,
    pub reason: String,
}

impl WriterReply {
    pub(super) fn read(reply: &str) -> Self {
        let retired: Vec<TestAndReason> = reply::optional(reply, "retired").unwrap_or_default();
        let retired = retired.into_iter().filter(|case| says_something(&case.reason));
        Self {
            summary: text::excerpt(reply, SUMMARY_LIMIT),
            retired: retired.map(|case| Retirement::new(case.test, case.reason)).collect(),
            untestable: reason(reply, "untestable"),
        }
    }
}

impl CoderReply {
    pub(super) fn read(reply: &str) -> Self {
        let dispute: Option<TestAndReason> = reply::optional(reply, "dispute");
        Self {
            summary: text::excerpt(reply, SUMMARY_LIMIT),
            dispute: dispute.filter(|case| says_something(&case.reason)),
            blocked: reason(reply, "blocked"),
            exception: reason(reply, "exception"),
        }
    }
}

fn reason(reply: &str, key: &str) -> Option<String> {
    reply::optional(reply, key).filter(|reason: &String| says_something(reason))
}

fn says_something(reason: &str) -> bool {
    reason.chars().any(char::is_alphanumeric)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_declaration_declares_nothing() {
        let reply = CoderReply::read(r#"Done. {"blocked": "", "dispute": null}"#);
        assert!(reply.blocked.is_none() && reply.dispute.is_none());
        let reply = WriterReply::read(r#"{"retired": [{"test": "a", "reason": "…"}]}"#);
        assert!(reply.retired.is_empty());
    }

    #[test]
    fn a_writer_cannot_retire_a_whole_file() {
        let reply = r#"{"retired": [{"test": "a.py", "reason": "old", "whole_file": true}]}"#;
        assert_eq!(WriterReply::read(reply).retired, [Retirement::new("a.py", "old")]);
    }
}
