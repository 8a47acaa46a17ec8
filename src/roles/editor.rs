//! The replies of the test writer and the coder. Their work is in the files that they edit, so a
//! reply only adds a summary and what they declare.

use serde::Deserialize;
use serde_json::Value;

use super::{FeedbackAnswer, reply};
use crate::proof::Retirement;
use crate::text;

/// The most bytes of a reply that are kept as its summary.
const SUMMARY_LIMIT: usize = 1500;
/// The most entries of `covers` in one reply, and the most tests in one entry.
const MOST_COVERS: usize = 50;

/// The test writer's reply: what it says about its edit.
#[derive(Debug, Clone, Default)]
pub struct WriterReply {
    pub summary: String,
    /// The old tests that it removed or weakened on purpose.
    pub retired: Vec<Retirement>,
    /// Why no test can show the change, if it claims so.
    pub untestable: Option<String>,
    pub covers: Vec<CoveringTests>,
    /// What it did about the feedback on the pull request, in a run of `revise`.
    pub answers: Vec<FeedbackAnswer>,
}

/// The test writer's claim that some tests cover one of the task's requirements.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CoveringTests {
    /// The requirement's number, counting from 1.
    pub requirement: usize,
    /// The tests' ids, written as for a [`Retirement`].
    pub tests: Vec<String>,
}

impl CoveringTests {
    /// Reads one entry of `covers`, or returns `None` if it has no number.
    fn read(entry: &Value) -> Option<Self> {
        let number = entry.get("requirement")?;
        let number = number.as_u64().or_else(|| number.as_str()?.trim().parse().ok())?;
        let mut tests = reply::texts(entry.get("tests")?);
        tests.truncate(MOST_COVERS);
        Some(Self { requirement: number.try_into().ok()?, tests })
    }
}

/// The coder's reply: what it says about its edit.
#[derive(Debug, Clone, Default)]
pub struct CoderReply {
    pub summary: String,
    /// A test that it claims is wrong.
    pub dispute: Option<TestAndReason>,
    /// Why it cannot do the task, if it gives up.
    pub blocked: Option<String>,
    /// Why the code has to break a source rule, or to silence a check.
    pub exception: Option<String>,
    /// What it did about the feedback on the pull request, in a run of `revise`.
    pub answers: Vec<FeedbackAnswer>,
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
        let retired = retired.into_iter().filter(|case| has_words(&case.reason));
        let covers: Vec<Value> = reply::optional(reply, "covers").unwrap_or_default();
        Self {
            summary: text::excerpt(reply, SUMMARY_LIMIT),
            retired: retired.map(|case| Retirement::new(case.test, case.reason)).collect(),
            untestable: reason(reply, "untestable"),
            covers: covers.iter().filter_map(CoveringTests::read).take(MOST_COVERS).collect(),
            answers: FeedbackAnswer::read_all(reply),
        }
    }
}

impl CoderReply {
    pub(super) fn read(reply: &str) -> Self {
        let dispute: Option<TestAndReason> = reply::optional(reply, "dispute");
        Self {
            summary: text::excerpt(reply, SUMMARY_LIMIT),
            dispute: dispute.filter(|case| has_words(&case.reason)),
            blocked: reason(reply, "blocked"),
            exception: reason(reply, "exception"),
            answers: FeedbackAnswer::read_all(reply),
        }
    }
}

/// The text under `key` in the reply's JSON, unless it is missing or only a placeholder.
fn reason(reply: &str, key: &str) -> Option<String> {
    reply::optional(reply, key).filter(|reason: &String| has_words(reason))
}

fn has_words(reason: &str) -> bool {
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
    fn a_malformed_entry_of_covers_spoils_no_other() {
        let reply = r#"{"covers": [
            {"requirement": -1, "tests": ["a"]}, 7, {"requirement": 3},
            {"requirement": 1, "tests": ["b", 7]}, {"requirement": "2", "tests": "c"}
        ]}"#;
        let entry =
            |requirement, test: &str| CoveringTests { requirement, tests: vec![test.into()] };
        assert_eq!(WriterReply::read(reply).covers, [entry(1, "b"), entry(2, "c")]);
    }

    #[test]
    fn a_writer_cannot_retire_a_whole_file() {
        let reply = r#"{"retired": [{"test": "a.py", "reason": "old", "whole_file": true}]}"#;
        assert_eq!(WriterReply::read(reply).retired, [Retirement::new("a.py", "old")]);
    }
}
