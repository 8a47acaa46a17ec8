//! The tools that start, continue or stop a run.
//!
//! The doc comments on the arguments are what the client's model reads.

use rmcp::model::CallToolResult;
use rmcp::schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::child::{CommandOutput, ToolCallContext};
use super::tools::{CommandLine, McpTool, ToolArguments, status};
use crate::error::Result;

pub fn all() -> [McpTool; 5] {
    [
        McpTool::of::<RunTool>(),
        McpTool::of::<ResumeTool>(),
        McpTool::of::<StopTool>(),
        McpTool::of::<SyncTool>(),
        McpTool::of::<ReviseTool>(),
    ]
}

/// The arguments of the `run` tool.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct RunTool {
    /// What to do, in full: the agents see nothing of your conversation.
    task: String,
    /// Skip triage and take this route: simple_fix, feature, refactor or chore.
    route: Option<String>,
    /// Who writes the code: `name` or `name:model`.
    coder: Option<String>,
    /// Who reviews it: `name` or `name:model`.
    reviewer: Option<String>,
    /// Attempts at a gate, and rounds of review.
    max_iterations: Option<u32>,
    /// Stop after this role, such as planner or test-writer.
    pause_after: Option<String>,
    /// Start from the checkout as it is, instead of from HEAD.
    #[serde(default)]
    include_uncommitted: bool,
    /// Also judge the code by tests that the coder never sees. Slower, and costs more.
    #[serde(default)]
    thorough: bool,
    /// The task is to repair tests that cannot run, so start without a baseline.
    #[serde(default)]
    broken_base: bool,
    /// Ask no questions: the agents decide, and the report lists what they assumed.
    #[serde(default)]
    assume: bool,
    /// The ids of accepted runs whose results this one starts from, instead of from HEAD.
    #[serde(default)]
    after: Vec<String>,
    /// Once accepted, push the branch and open a pull request. Set it only if the user asked for one.
    #[serde(default)]
    pr: bool,
}

impl ToolArguments for RunTool {
    const NAME: &str = "run";
    const CALLS_AGENTS: bool = true;
    const DESCRIPTION: &str = "Have coding agents take a task to a tested, reviewed git branch, in \
        a worktree of their own. Takes minutes and spends the user's agent usage. Returns the \
        run's status when it stops. If that has a `question`, answer it with the `note` of \
        `resume`. If this call is cancelled, `resume` continues the run.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        // The task goes on stdin, since it can be longer than an argument may be.
        let line = CommandLine::new(&["run", "--no-wait", "--task-file=-"]).flags(&self, "task");
        let printed = call.karajan(&line.0, Some(&self.task))?;
        ending(&printed, printed.event("started").and_then(|it| it["run"].as_str()), call)
    }
}

/// The arguments of the `resume` tool.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct ResumeTool {
    /// A run's id, or the start of one. Default: the newest.
    run: Option<String>,
    /// Run this role and all after it again, such as coder.
    from: Option<String>,
    /// The answer to the run's question, or guidance for the agents. It also grants a fresh set of
    /// iterations.
    note: Option<String>,
    /// Ask no more questions: the agents decide, the open question too.
    #[serde(default)]
    assume: bool,
    /// Go on with another coder: `name` or `name:model`.
    coder: Option<String>,
    /// Go on with another reviewer: `name` or `name:model`.
    reviewer: Option<String>,
    /// Stop after this role.
    pause_after: Option<String>,
    /// No behaviour changes in the work in hand, so no test has to fail first.
    #[serde(default)]
    refactor: bool,
    /// The ids of tests that were removed or weakened on purpose.
    #[serde(default)]
    retire: Vec<String>,
    /// The source rules to let pass, by name, or `suppressions`. The report lists each.
    #[serde(default)]
    allow: Vec<String>,
    /// Take karajan.toml and the prompts as they are now, and not as the run began with them.
    #[serde(default)]
    new_settings: bool,
}

impl ToolArguments for ResumeTool {
    const NAME: &str = "resume";
    const CALLS_AGENTS: bool = true;
    const REPLACES_COMMITS: bool = true;
    const DESCRIPTION: &str = "Continue a paused, failed or interrupted run, or a rejected one \
        with a `note`. A `note` also answers the run's `question`. Takes minutes and spends the \
        user's agent usage. Returns the run's status when it stops.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        // The run's id is looked up first, since another run may be the newest by the end.
        let before = status(self.run.as_deref(), call)?;
        let line = CommandLine::new(&["resume", "--no-wait"]).flags(&self, "run");
        let run = before["run"].as_str();
        ending(&line.operand(run).run(call)?, run, call)
    }
}

/// The arguments of the `sync` tool.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct SyncTool {
    /// A run's id, or the start of one. Default: the newest.
    run: Option<String>,
    /// The git ref to move onto. Default: the branch that the run started from.
    onto: Option<String>,
}

impl ToolArguments for SyncTool {
    const NAME: &str = "sync";
    const CALLS_AGENTS: bool = true;
    const REPLACES_COMMITS: bool = true;
    const DESCRIPTION: &str = "Move an accepted run onto the newest commit of its base branch, have \
        the coder resolve any conflicts, and prove it again. Pushes if the run has a pull request. \
        Returns the status of the new run, or says that there was nothing to do.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        let line = CommandLine::new(&["sync", "--no-wait"]).flags(&self, "run");
        follow_up(&line.operand(self.run.as_deref()).run(call)?, call)
    }
}

/// The arguments of the `revise` tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct ReviseTool {
    /// A run's id, or the start of one. Default: the newest.
    run: Option<String>,
}

impl ToolArguments for ReviseTool {
    const NAME: &str = "revise";
    const CALLS_AGENTS: bool = true;
    const DESCRIPTION: &str = "Act on the review comments and the failed checks of a run's pull \
        request, push the new commits and answer the comments. Takes minutes and spends the user's \
        agent usage. Returns the status of the new run, or says that there was nothing to do.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        let line = CommandLine::new(&["revise", "--no-wait"]);
        follow_up(&line.operand(self.run.as_deref()).run(call)?, call)
    }
}

/// The arguments of the `stop` tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct StopTool {
    /// A run's id, or the start of one. Default: the run that is live.
    run: Option<String>,
}

impl ToolArguments for StopTool {
    const NAME: &str = "stop";
    const DESCRIPTION: &str = "Interrupt a live run, and wait until it has stopped. `resume` \
        continues it. A run of a batch stops with its whole batch. `stopped` has the ids of the \
        runs, and is empty if none was live.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        let printed = CommandLine::new(&["stop"]).operand(self.run.as_deref()).run(call)?;
        Ok(CallToolResult::structured(printed.result()?.clone()))
    }
}

/// The result of `sync` or `revise`. With nothing to do, they print one value and no event.
fn follow_up(printed: &CommandOutput, call: &ToolCallContext) -> Result<CallToolResult> {
    if printed.event("ended").is_none() {
        return Ok(CallToolResult::structured(printed.result()?.clone()));
    }
    ending(printed, printed.event("started").and_then(|it| it["run"].as_str()), call)
}

/// The result of a command that drives a run: the run's status once it has stopped. A rejection or a pause is
/// an answer, and only a run that broke off is an error.
fn ending(
    printed: &CommandOutput,
    run: Option<&str>,
    call: &ToolCallContext,
) -> Result<CallToolResult> {
    // Resuming a finished run prints no event.
    let was_finished = printed.values.is_empty() && matches!(printed.exit.code(), Some(0 | 1));
    if !was_finished {
        printed.result()?;
    }
    let mut status = status(run, call)?;
    status["exit_code"] = json!(printed.exit.code());
    status["hint"] = printed.event("ended").map_or(Value::Null, |ended| ended["hint"].clone());
    Ok(match status["state"].as_str() {
        Some("accepted" | "rejected" | "paused") => CallToolResult::structured(status),
        _ => CallToolResult::structured_error(status),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_that_are_set_become_flags() {
        let arguments =
            json!({"task": "--it", "max_iterations": 2, "thorough": true, "coder": "-a"});
        let run: RunTool = serde_json::from_value(arguments).unwrap();
        let line = CommandLine::new(&["run"]).flags(&run, "task");
        assert_eq!(line.0, ["run", "--coder=-a", "--max-iterations=2", "--thorough"]);
        let arguments = json!({"task": "", "after": ["a", "b c"], "pr": true});
        let run: RunTool = serde_json::from_value(arguments).unwrap();
        assert_eq!(
            CommandLine::new(&[]).flags(&run, "task").0,
            ["--after=a", "--after=b c", "--pr"]
        );
    }
}
