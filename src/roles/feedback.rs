//! The feedback on a pull request as the agents get it, and their answers to it.

use std::fmt::{self, Display};

use serde::Serialize;
use serde_json::Value;

use super::reply;
use crate::text;

/// The most bytes of one answer.
const LONGEST_ANSWER: usize = 3000;
/// The most answers in one reply.
const MOST_ANSWERS: usize = 100;

/// One thing that `revise` acts on: a thread of review comments, another comment, or a failed check.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Feedback {
    /// The keys by which its comments, or its check, are known to have been acted on.
    pub keys: Vec<String>,
    pub is_check: bool,
    /// The login of the comment's author, or the name of the check.
    pub name: String,
    /// The id of the thread, if the feedback is one.
    pub thread: Option<String>,
    pub file: Option<String>,
    pub line: Option<u64>,
    /// The end of the diff that a thread is about.
    pub hunk: Option<String>,
    /// The comments of the thread that were acted on before, with their answers.
    pub earlier: Option<String>,
    /// The comments to act on, or the check's output.
    pub text: String,
}

/// What the test writer or the coder says that it has done about one item of feedback.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FeedbackAnswer {
    /// The item's number, counting from 1.
    pub feedback: usize,
    pub text: String,
}

impl FeedbackAnswer {
    /// Reads the `answers` of a reply. A malformed entry is left out, and spoils no other.
    pub(super) fn read_all(reply: &str) -> Vec<Self> {
        let entries: Vec<Value> = reply::optional(reply, "answers").unwrap_or_default();
        entries.iter().filter_map(Self::read).take(MOST_ANSWERS).collect()
    }

    fn read(entry: &Value) -> Option<Self> {
        let number = entry.get("feedback")?;
        let number = number.as_u64().or_else(|| number.as_str()?.trim().parse().ok())?;
        let words = entry.get("text")?.as_str().filter(|it| it.contains(char::is_alphanumeric))?;
        Some(Self { feedback: number.try_into().ok()?, text: text::excerpt(words, LONGEST_ANSWER) })
    }
}

impl Display for Feedback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_check {
            return write!(f, "the check {} failed", self.name);
        }
        let place = text::place(self.file.as_deref(), self.line);
        write!(f, "{place}{}: {}", self.name, text::headline(&self.text, 100))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_malformed_answer_spoils_no_other() {
        let reply = r#"Done. {"answers": [
            7, {"feedback": 1}, {"feedback": 2, "text": "…"}, {"feedback": "3", "text": "Renamed."}
        ]}"#;
        let answer = FeedbackAnswer { feedback: 3, text: "Renamed.".into() };
        assert_eq!(FeedbackAnswer::read_all(reply), [answer]);
    }
}
