//! One call of an agent: what goes in and what comes out.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Failure;
use crate::config::Role;
use crate::process::{Ending, Environment, Exit, Refusal};
use crate::store::Log;

pub struct Request<'a> {
    pub role: Role,
    pub step: u32,
    pub attempt: u32,
    pub prompt: &'a str,
    /// The strict JSON Schema of a reading role's reply, for the CLIs that can enforce one.
    pub schema: Option<&'a serde_json::Value>,
    /// Files that are likely to matter, relative to `dir`. Aider cannot look for them itself.
    pub files: &'a [String],
    /// Where the agent starts.
    pub dir: &'a Path,
    /// The root of the worktree.
    pub root: &'a Path,
    pub env: &'a Environment,
    /// An existing folder inside the worktree that git ignores.
    pub scratch: &'a Path,
    /// For people: what the agent says and does.
    pub log: &'a mut Log,
    /// Both of the agent's streams, as they came.
    pub raw_log: &'a mut Log,
    pub timeout: Duration,
    pub idle_timeout: Duration,
    /// In bytes. Of a longer reply only the end is kept, since the verdict comes last.
    pub reply_limit: usize,
    /// Is told the agent's pid.
    pub on_start: &'a dyn Fn(u32),
    /// Is told, in one printable line, what the agent is doing.
    pub on_activity: &'a dyn Fn(&str),
}

#[derive(Debug)]
pub struct Call {
    pub exit_code: Option<i32>,
    /// Whether the agent was stopped because it printed nothing for too long.
    pub went_silent: bool,
    pub duration: Duration,
    pub usage: Usage,
    pub warnings: Vec<String>,
    pub outcome: Result<String, Failure>,
    /// A usage limit that the call met and finished in spite of. It holds for the next call.
    pub limit_reached: Option<Failure>,
    /// What the sandbox denied the agent, if that is why the call failed.
    pub refusal: Option<Refusal>,
    /// The end of the agent's stderr.
    pub(super) stderr: String,
}

impl Call {
    pub(super) fn new(exit: Exit, outcome: Result<String, Failure>) -> Self {
        Self {
            exit_code: exit.code(),
            went_silent: exit.ending == Ending::Idle,
            duration: exit.duration,
            usage: Usage::default(),
            warnings: Vec::new(),
            outcome,
            limit_reached: None,
            refusal: None,
            stderr: String::new(),
        }
    }
}

/// What the CLI does not say is `None`, never zero.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Not read from the vendor's cache.
    pub input: u64,
    pub cached: u64,
    /// Reasoning included.
    pub output: u64,
}

impl Usage {
    /// For the CLIs that report each request by itself. They say zero for a price they do not know.
    pub(super) fn add_request(&mut self, tokens: Tokens, cost_usd: Option<f64>) {
        self.tokens = Some(self.tokens.unwrap_or_default() + tokens);
        if let Some(cost) = cost_usd.filter(|&cost| cost > 0.0) {
            *self.cost_usd.get_or_insert(0.0) += cost;
        }
    }
}

impl std::ops::Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            output: self.output.saturating_add(other.output),
        }
    }
}
