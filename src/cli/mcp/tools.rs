//! The tools: their arguments, and the command that each becomes. Those that start, continue or
//! stop a run are in `run_tools.rs`.
//!
//! The doc comments on the arguments are what the client's model reads.

use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::child::{CommandOutput, ToolCallContext};
use super::run_tools;
use crate::error::{Error, Result};

/// A tool as it is listed to the client, and the function that runs it.
pub struct McpTool {
    pub listing: model::Tool,
    run: fn(JsonObject, &ToolCallContext) -> Result<CallToolResult>,
}

/// The tools that this server offers.
pub fn offered() -> impl Iterator<Item = McpTool> {
    // An agent inside a run may have this server among its own, and must not start or stop runs.
    let is_inside_a_run = std::env::var_os("KARAJAN_ROLE").is_some();
    let mut tools = vec![
        McpTool::of::<VerifyTool>(),
        McpTool::of::<StatusTool>(),
        McpTool::of::<ReportTool>(),
        McpTool::of::<ListTool>(),
    ];
    if !is_inside_a_run {
        tools.extend(run_tools::all());
    }
    tools.into_iter()
}

impl McpTool {
    pub(super) fn of<T: ToolArguments>() -> Self {
        let hints = ToolAnnotations::new().read_only(T::IS_READ_ONLY);
        let hints = hints.destructive(T::REPLACES_COMMITS).open_world(T::CALLS_AGENTS);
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
pub(super) trait ToolArguments: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const IS_READ_ONLY: bool = false;
    /// Whether it may replace commits that a run made earlier, which the protocol calls destructive.
    const REPLACES_COMMITS: bool = false;
    /// Whether it calls agents and may push, which the protocol calls an open world. The other tools
    /// deal only with the project, and clients let those run without asking.
    const CALLS_AGENTS: bool = false;

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult>;
}

/// The arguments of a command, written so that no value can be taken for a flag.
pub(super) struct CommandLine(pub Vec<String>);

impl CommandLine {
    pub(super) fn new(words: &[&str]) -> Self {
        Self(words.iter().map(|&word| word.to_owned()).collect())
    }

    /// Adds a flag for each of a tool's arguments that is set, apart from the one named `except`.
    pub(super) fn flags(mut self, arguments: &impl Serialize, except: &str) -> Self {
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
    pub(super) fn operand(mut self, value: Option<&str>) -> Self {
        self.0.extend(value.into_iter().flat_map(|value| ["--".into(), value.into()]));
        self
    }

    pub(super) fn run(self, call: &ToolCallContext) -> Result<CommandOutput> {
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

pub(super) fn status(run: Option<&str>, call: &ToolCallContext) -> Result<Value> {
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
    const DESCRIPTION: &str = "Where a run stands: its `state`, the `role` at work, any open \
        `question`, its `branch`, its `proof`, the `unproved` lines that a person should read, \
        whether it is `merged`, and its `usage`. Works while the run is going.";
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

/// The arguments of the `list` tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(crate = "rmcp::schemars")]
struct ListTool {}

impl ToolArguments for ListTool {
    const NAME: &str = "list";
    const DESCRIPTION: &str = "The status of each of the project's runs, newest first, in `runs`. \
        A run's `merged` is true, false, or null if git cannot tell.";
    const IS_READ_ONLY: bool = true;

    fn run(self, call: &ToolCallContext) -> Result<CallToolResult> {
        // The protocol's structured result is an object, and cannot be an array.
        let printed = CommandLine::new(&["list"]).run(call)?;
        Ok(CallToolResult::structured(json!({"runs": printed.result()?})))
    }
}
