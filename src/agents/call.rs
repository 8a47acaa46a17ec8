//! One call of an agent: what goes in and what comes out.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Failure, GivenInstructions, SessionRequest};
use crate::config::Role;
use crate::process::{Ending, Environment, Exit, SandboxDenial};
use crate::sandbox::Sandbox;
use crate::store::Log;

/// All that one call of an agent needs: the prompt, the folders, the limits and the logs.
pub struct CallRequest<'a> {
    pub role: Role,
    pub step: u32,
    pub attempt: u32,
    pub prompt: &'a str,
    /// The repository's instructions, which are put into the prompt.
    pub instructions: &'a GivenInstructions,
    pub session: SessionRequest<'a>,
    /// The strict JSON Schema of a reading role's reply, for the CLIs that can enforce one.
    pub schema: Option<&'a serde_json::Value>,
    /// Files that are likely to matter, relative to `dir`. Aider cannot look for them itself.
    pub files: &'a [String],
    /// The folder in which the agent starts.
    pub dir: &'a Path,
    /// The root of the workspace.
    pub root: &'a Path,
    /// The workspace's environment and sandbox policy, to which the agent's own access is added.
    pub env: &'a Environment,
    /// The sandbox of `env`, which knows the tools' folders even when it is off.
    pub sandbox: &'a Sandbox,
    /// A folder for temporary files. It is inside the workspace, and git ignores it.
    pub scratch: &'a Path,
    /// The log for people, with what the agent says and does.
    pub log: &'a mut Log,
    /// The log of the agent's stdout and stderr, unchanged.
    pub raw_log: &'a mut Log,
    pub timeout: Duration,
    /// How long the agent may show no sign of work.
    pub idle_timeout: Duration,
    /// The most bytes of a reply that are kept. A longer reply loses its start, since the verdict
    /// comes last.
    pub reply_limit: usize,
    /// Called with the agent's process id once it has started.
    pub on_start: &'a dyn Fn(u32),
    /// Called with one printable line that says what the agent is doing.
    pub on_activity: &'a dyn Fn(&str),
}

/// The result of one call of an agent.
#[derive(Debug)]
pub struct CallResult {
    /// The agent's exit code, or `None` if it was stopped or killed.
    pub exit_code: Option<i32>,
    /// Whether the agent was stopped because it printed nothing for too long.
    pub went_silent: bool,
    pub duration: Duration,
    pub usage: Usage,
    /// What the agent's own figures covered. `usage` is for this call alone.
    pub(super) usage_scope: UsageScope,
    /// The id of the call's session, if a later call can continue it.
    pub session_id: Option<String>,
    /// Whether the call was made in the session of an earlier one.
    pub continues_session: bool,
    /// Whether the call was to continue a session, and failed where a new session might not.
    pub has_lost_session: bool,
    pub warnings: Vec<String>,
    /// The agent's reply, or why there is none.
    pub outcome: Result<String, Failure>,
    /// A usage limit that was reached during a call that still finished. It applies to the next
    /// call.
    pub limit_reached: Option<Failure>,
    /// What the sandbox denied the agent, if that is why the call failed.
    pub denial: Option<SandboxDenial>,
    /// The end of the agent's stderr.
    pub(super) stderr: String,
}

impl CallResult {
    pub(super) fn new(exit: Exit, outcome: Result<String, Failure>) -> Self {
        Self {
            exit_code: exit.code(),
            went_silent: exit.ending == Ending::Idle,
            duration: exit.duration,
            usage: Usage::default(),
            usage_scope: UsageScope::Call,
            session_id: None,
            continues_session: false,
            has_lost_session: false,
            warnings: Vec::new(),
            outcome,
            limit_reached: None,
            denial: None,
            stderr: String::new(),
        }
    }
}

/// The tokens and the money that a call used. A figure that the agent does not report is `None`,
/// never zero.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub tokens: Option<Tokens>,
    pub cost_usd: Option<f64>,
}

/// Counts of tokens, in the same terms for every vendor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// Input tokens that were not read from the vendor's cache.
    pub input: u64,
    /// Input tokens that were read from the cache.
    pub cached: u64,
    /// Output tokens, including reasoning.
    pub output: u64,
}

/// The figures of an agent's usage that include the earlier calls of a continued session.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum UsageScope {
    /// None: they are all for the call.
    #[default]
    Call,
    /// The cost, but not the tokens.
    SessionCost,
    /// Both the cost and the tokens.
    Session,
}

impl Usage {
    /// Adds the usage of another start of the agent.
    pub fn add(&mut self, other: &Self) {
        self.tokens = self.tokens.into_iter().chain(other.tokens).reduce(|a, b| a + b);
        self.cost_usd = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| a + b);
    }

    /// This usage without the `earlier` usage of its session. A figure that has fallen does not
    /// include the earlier one, whatever its scope.
    pub(super) fn since(&self, earlier: &Self, scope: UsageScope) -> Self {
        let tokens = || {
            let (now, then) =
                self.tokens.zip(earlier.tokens).filter(|_| scope == UsageScope::Session)?;
            Some(Tokens {
                input: now.input.checked_sub(then.input)?,
                cached: now.cached.checked_sub(then.cached)?,
                output: now.output.checked_sub(then.output)?,
            })
        };
        let costs = self.cost_usd.zip(earlier.cost_usd).filter(|_| scope != UsageScope::Call);
        let cost = costs.map(|(now, then)| now - then).filter(|cost| *cost >= 0.0);
        Self { tokens: tokens().or(self.tokens), cost_usd: cost.or(self.cost_usd) }
    }

    /// Adds one request's usage, for the CLIs that report each request separately. A cost of zero
    /// means that the CLI does not know the price.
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
