//! Triage picks the route, which decides the roles that are called.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::reply;
use crate::config::Role;

/// The kind of a task, which decides the roles that work on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Route {
    /// A test, the code and a review
    #[value(alias = "simple-fix")]
    SimpleFix,
    /// Research, a design and a plan first; a security audit after
    Feature,
    /// Like a feature, but no behaviour changes, so no test has to fail first
    Refactor,
    /// Docs, styles, configuration or tests alone
    Chore,
}

impl Route {
    /// Whether the route has a researcher, an architect, a planner and a security agent.
    pub fn is_long(self) -> bool {
        matches!(self, Self::Feature | Self::Refactor)
    }

    /// Whether the role takes part in this route.
    pub fn has(self, role: Role) -> bool {
        match role {
            Role::Researcher | Role::Architect | Role::Planner | Role::Security => self.is_long(),
            Role::TestWriter | Role::Examiner => matches!(self, Self::SimpleFix | Self::Feature),
            _ => true,
        }
    }
}

impl Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::SimpleFix => "simple_fix",
            Self::Feature => "feature",
            Self::Refactor => "refactor",
            Self::Chore => "chore",
        })
    }
}

/// Triage's estimate of how hard the task is. It decides nothing.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Complexity {
    Low,
    Medium,
    High,
}

/// The answer of triage.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Triage {
    pub route: Route,
    pub complexity: Option<Complexity>,
    #[serde(default)]
    pub reason: String,
}

impl Triage {
    pub(super) fn read(reply: &str) -> Result<Self, String> {
        reply::last(reply, "route")
    }

    pub(super) fn schema() -> Value {
        reply::object_schema(json!({
            "route": {"type": "string", "enum": ["simple_fix", "feature", "refactor", "chore"]},
            "complexity": {"type": "string", "enum": ["low", "medium", "high"]},
            "reason": {"type": "string"},
        }))
    }
}
