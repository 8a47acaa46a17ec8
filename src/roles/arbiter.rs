//! The arbiter rules on the exceptions that the test writer and the coder ask for.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reply;
use crate::config::Role;
use crate::proof::Violation;
use crate::text;

/// How many files or violations are named when a request is put into one line.
const MOST_IN_A_LINE: usize = 10;

/// Something that the arbiter is asked to allow. Templates know it as `petition`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ArbiterRequest {
    /// The role asks to keep its edit of frozen files.
    Edit { role: Role, files: Vec<String> },
    /// The coder claims that a test is wrong.
    Dispute { test: String, reason: String },
    /// The test writer claims that no test can show the change.
    Untestable { reason: String },
    /// The code fails a held-out test, which is to be dropped if it is wrong.
    Drop { test: String, failure: String },
    /// The coder asks to break source rules, or to silence checks, in the files named.
    Allow {
        violations: Vec<Violation>,
        /// What the gate said about the violations.
        findings: Vec<String>,
        /// The coder's reason, if it gave one.
        reason: Option<String>,
    },
}

impl ArbiterRequest {
    /// The role whose turn the request is part of.
    pub fn requester(&self) -> Role {
        match self {
            Self::Edit { role, .. } => *role,
            Self::Dispute { .. } | Self::Allow { .. } => Role::Coder,
            Self::Untestable { .. } => Role::TestWriter,
            Self::Drop { .. } => Role::TestRun,
        }
    }
}

impl Display for ArbiterRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Edit { role, files } => write!(f, "the {role}'s edit of {}", in_a_line(files)),
            Self::Allow { violations, .. } => {
                write!(f, "an exception for {}", in_a_line(violations))
            }
            Self::Dispute { test, .. } => write!(f, "the coder's dispute of {test}"),
            Self::Drop { test, .. } => write!(f, "leave to drop the held-out test {test}"),
            Self::Untestable { .. } => write!(f, "the claim that the change is untestable"),
        }
    }
}

fn in_a_line(items: &[impl ToString]) -> String {
    text::bounded(items.iter().map(ToString::to_string), MOST_IN_A_LINE).join(", ")
}

/// The arbiter's answer to a request.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ruling {
    pub granted: bool,
    #[serde(default)]
    pub reason: String,
}

impl Ruling {
    pub(super) fn read(reply: &str) -> Result<Self, String> {
        reply::last(reply, "granted", "reason")
    }

    pub(super) fn schema() -> Value {
        reply::object_schema(json!({"reason": {"type": "string"}, "granted": {"type": "boolean"}}))
    }
}
