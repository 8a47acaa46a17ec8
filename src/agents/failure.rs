//! Why a call gave no reply, in the few kinds that decide what happens next.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::text;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub resets_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    /// Ends by itself, usually at a stated time.
    UsageLimit,
    /// Ends only when somebody pays.
    NoCredit,
    /// An overloaded server, a rate limit or a broken connection.
    Passing,
    Login,
    ContextTooLong,
    Timeout,
    Crash,
    /// The agent ended as if all were well, with nothing to show for it.
    UnusableReply,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl AsRef<str>) -> Self {
        let message = text::printable(&text::excerpt(message.as_ref(), 1000));
        Self { kind, message, resets_at: None }
    }
}
