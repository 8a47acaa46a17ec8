//! The tools: their arguments, and the command that each becomes.
//!
//! The doc comments on the arguments are what the client's model reads.

use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::child::{CommandOutput, ToolCallContext};
use crate::error::{Error, Result};

/// A tool as it is listed to the client, and the function that runs it.
pub struct McpTool {
    pub listing: model::Tool,
    run: fn(JsonObject, &ToolCallContext) -> Result<CallToolResult>,
}

/// The tools that this server offers.
pub fn offered() -> impl Iterator<Item = McpTool> {
    // An agent inside a run may have this server among its own, and must not start further runs.
    let is_inside_a_run = std::env::var_os("KARAJAN_ROLE").is_some();
    let mut tools =
        vec![McpTool::of::<VerifyTool>(), McpTool::of::<StatusTool>(), McpTool::of::<ReportTool>()];
    if !is_inside_a_run {
        tools.extend([McpTool::of::<RunTool>(), McpTool::of::<ResumeTool>()]);
    }
    tools.into_iter()
}

impl McpTool {
    fn of<T: ToolArguments>() -> Self {
        let hints = ToolAnnotations::new().read_only(T::IS_READ_ONLY).destructive(false);
        let listing = model::Tool::new(T::NAME, T::DESCRIPTION, JsonObject::new());
        Self {
            listing: listing.with_input_schema::<T>().with_annotations(hints),
            run: |arguments, call| {
                let arguments = serde_json::from_value::<T>(arguments.into()).map_err(|error| {
                    Error::usage(format!("bad arguments: {error}"), "see the tool's input schema")
                })?;
                arguments.run(call)
            },
        }
    }

    /// Runs the tool. An error becomes a result too, so that the client's model reads it.
    pub fn call(&self, arguments: JsonObject, call: &ToolCallContext) -> CallToolResult {
        (self.run)(arguments, call).unwrap_or_else(|Error { message, hint, .. }| {
            CallToolResult::structured_error(json!({"error": message, "hint": hint}))
        })
    }
}

/// The arguments of one tool. Each field has the name of the flag that it becomes.
trait ToolArguments: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const IS_READ_ONLY: bool = false;

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult>;
}

/// The arguments of a command, written so that no value can be taken for a flag.
struct CommandLine(Vec<String>);

impl CommandLine {
    fn new(words: &[&str]) -> Self {
        Self(words.iter().map(|&word| word.to_owned()).collect())
    }

    /// Adds a flag for each of a tool's arguments that is set, apart from the one named `except`.
    fn flags(mut self, arguments: &impl Serialize, except: &str) -> Self {
        let arguments = json!(arguments).as_object().cloned().unwrap_or_default();
        for (name, value) in arguments.into_iter().filter(|(name, _)| name != except) {
            let flag = format!("--{}", name.replace('_', "-"));
            for value in value.as_array().unwrap_or(&vec![value.clone()]) {
                match value {
                    Value::Null | Value::Bool(false) => {}
                    Value::Bool(true) => self.0.push(flag.clone()),
                    Value::String(text) => self.0.push(format!("{flag}={text}")),
                    number => self.0.push(format!("{flag}={number}")),
                }
            }
        }
        self
    }

    /// Adds the value, if there is one, after `--`.
    fn operand(mut self, value: Option<&str>) -> Self {
        self.0.extend(value.into_iter().flat_map(|value| ["--".into(), value.into()]));
        self
    }

    fn run(self, call: &ToolCallContext) -> Result<CommandOutput> {
        call.karajan(&self.0, None)
    }
}

/// The arguments of the `verify` tool.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct VerifyTool {
    /// Judge what changed since the merge base with this git ref. Default: the default branch.
    base: Option<String>,
    /// No behaviour changes, so no test has to fail first.
    refactor: bool,
    /// The ids of tests that were removed or weakened on purpose.
    retire: Vec<String>,
    /// The source rules to let pass, by name, or `suppressions`. The verdict reports each.
    allow: Vec<String>,
    /// Also try many more deliberate bugs in the new code. Slower.
    thorough: bool,
}

impl ToolArguments for VerifyTool {
    const NAME: &str = "verify";
    const DESCRIPTION: &str = "Judge the working tree, uncommitted work included: its new tests \
        must fail without the change and pass with it, old tests must still pass, and the linters \
        and scanners must find nothing new. Calls no agent and changes no file of yours. \
        `accepted` is the verdict, and `objections` says what to mend. Even in an accepted change, \
        `unproved` names the lines that no test proves: test them, remove them, or tell the user.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        let line = CommandLine::new(&["verify"]).flags(&self, "");
        Ok(CallToolResult::structured(line.run(call)?.result()?.clone()))
    }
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
}

impl ToolArguments for RunTool {
    const NAME: &str = "run";
    const DESCRIPTION: &str = "Have coding agents take a task to a tested, reviewed git branch, in \
        a worktree of their own. Takes minutes and spends the user's agent usage. Returns the \
        run's status when it stops. If this call is cancelled, `resume` continues the run.";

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
    /// Guidance for the agents. It also grants a fresh set of iterations.
    note: Option<String>,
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
    const DESCRIPTION: &str = "Continue a paused, failed or interrupted run, or a rejected one \
        with a `note`. Takes minutes and spends the user's agent usage. Returns the run's status \
        when it stops.";

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        // The run's id is looked up first, since another run may be the newest by the end.
        let before = status(self.run.as_deref(), call)?;
        let line = CommandLine::new(&["resume", "--no-wait"]).flags(&self, "run");
        let run = before["run"].as_str();
        ending(&line.operand(run).run(call)?, run, call)
    }
}

/// The result of `run` or `resume`: the run's status once it has stopped. A rejection or a pause is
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

fn status(run: Option<&str>, call: &ToolCallContext) -> Result<Value> {
    CommandLine::new(&["status"]).operand(run).run(call)?.result().cloned()
}

/// The arguments of the `status` tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct StatusTool {
    /// A run's id, or the start of one. Default: the newest.
    run: Option<String>,
}

impl ToolArguments for StatusTool {
    const NAME: &str = "status";
    const DESCRIPTION: &str = "Where a run stands: its `state`, the `role` at work, its `branch`, \
        its `proof`, the `unproved` lines that a person should read, and its `usage`. Works while \
        the run is going.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        status(self.run.as_deref(), call).map(CallToolResult::structured)
    }
}

/// The arguments of the `report` tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct ReportTool {
    /// A run's id, or the start of one. Default: the newest.
    run: Option<String>,
}

impl ToolArguments for ReportTool {
    const NAME: &str = "report";
    const DESCRIPTION: &str =
        "A run's report in Markdown: the lines to read, the evidence, and the review.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        let printed = CommandLine::new(&["report"]).operand(self.run.as_deref()).run(call)?;
        let markdown = printed.result()?["markdown"].as_str().unwrap_or_default();
        Ok(CallToolResult::success(vec![ContentBlock::text(markdown)]))
    }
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
        let verify = VerifyTool { retire: vec!["a".into(), "b c".into()], ..VerifyTool::default() };
        assert_eq!(CommandLine::new(&[]).flags(&verify, "").0, ["--retire=a", "--retire=b c"]);
    }
}
