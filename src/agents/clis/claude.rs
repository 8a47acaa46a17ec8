//! Claude Code.

use jiff::Timestamp;
use serde_json::Value;

use super::{AgentCli, Json, OutputReader, claude_settings, exported};
use crate::agents::billing::ExtraUsage;
use crate::agents::call::UsageScope;
use crate::agents::launch::Launch;
use crate::agents::sessions::{SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens, Usage};
use crate::error::Result;
use crate::sandbox::{ToolPath, cli_access};

const API_KEYS: &[&str] = &["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
/// The most bytes of settings that are passed as an argument, well below what systems allow.
const LONGEST_ARGUMENT: usize = 32 << 10;

pub const CLI: AgentCli = AgentCli {
    name: "claude",
    tested_version: "2.1.358",
    install: "npm install -g @anthropic-ai/claude-code",
    access: &cli_access::CLAUDE,
    confine: super::claude_state::confine,
    api_keys: API_KEYS,
    billed_key: |env| exported(env, API_KEYS),
    prepare,
    instructions: super::own_loading::CLAUDE,
    sessions: Some(SessionRules {
        home: ToolPath("$CLAUDE_CONFIG_DIR"),
        folders: &[("projects", 2), ("debug", 1), ("file-history", 1), ("session-env", 1)],
        storage: SessionStorage::Files,
        delete: &[],
        users_options: "--continue --fork-session --no-session-persistence --resume --session-id -c -r",
    }),
    reader: |_| Box::<ClaudeReader>::default(),
    diagnose: super::accounts::claude::diagnose,
};

fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    launch.args(["-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]);
    if let Some(id) = launch.session.continued() {
        launch.option("--resume", id);
    } else if launch.session.is_unwanted() {
        launch.args(["--no-session-persistence"]);
    }
    if request.role.edits_files() {
        launch.option("--tools", "Read,Grep,Glob,Edit,Write,Bash");
        launch.option("--allowedTools", "Bash");
    } else {
        // No permission mode is read-only by itself.
        launch.option("--tools", "Read,Grep,Glob");
    }
    let settings = claude_settings::for_call(request, launch.command.env.is_confined()).to_string();
    if settings.len() <= LONGEST_ARGUMENT {
        launch.option("--settings", settings);
    } else {
        launch.option("--settings", launch.file("settings.json", settings)?);
    }
    if request.dir != request.root {
        launch.option("--add-dir", request.root);
    }
    if let Some(mut schema) = request.schema.cloned() {
        // Claude Code rejects a schema that names the current draft.
        schema.as_object_mut().and_then(|schema| schema.remove("$schema"));
        make_nullable_fields_optional(&mut schema);
        launch.option("--json-schema", schema.to_string());
    }
    // This option comes last, since those above take lists and would swallow a bare word among the
    // user's arguments.
    let mode = if request.role.edits_files() { "acceptEdits" } else { "dontAsk" };
    launch.option("--permission-mode", mode);

    // Otherwise an `@path` anywhere in the prompt, even in a diff, sends that file to the model.
    // It also ends the loading of nested instructions, which the prompt has instead.
    launch.command.env.set("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1");
    // Its notes go by the workspace's path, so they would pass from one run to the next.
    launch.command.env.set("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1");
    // Otherwise the CLI can outlive its result. Without background tasks it kills slow commands, so
    // they get a longer time-out.
    launch.command.env.set("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    launch.default_env("BASH_DEFAULT_TIMEOUT_MS", "600000");
    Ok(())
}

/// Lets a reply leave out the fields that may be null. Only other vendors need all to be required.
fn make_nullable_fields_optional(schema: &mut Value) {
    let properties = schema["properties"].clone();
    let is_nullable = |name: &Value| {
        let types = properties[name.as_str().unwrap_or_default()]["type"].as_array();
        types.is_some_and(|types| types.iter().any(|it| it == "null"))
    };
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| !is_nullable(name));
    }
}

/// The reader of Claude Code's `stream-json` events.
#[derive(Default)]
struct ClaudeReader {
    /// When the subscription's limit resets. It is set only while that limit is reached.
    limit_resets_at: Option<Timestamp>,
}

impl OutputReader for ClaudeReader {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        let blocks = event["message"]["content"].items();
        match (event["type"].text(), event["subtype"].text()) {
            // An API error arrives first as a message, which is skipped, and then as the result.
            ("assistant", _) if event["error"].is_null() => {
                blocks.iter().for_each(|block| read_block(block, transcript));
            }
            ("user", _) => {
                for result in blocks.iter().filter(|block| block["is_error"] == true) {
                    transcript.note_error(result["content"].text());
                }
            }
            ("system", "init") => {
                transcript.outcome = None;
                transcript.begin_session(event["session_id"].text());
                let source = event["apiKeySource"].as_str().filter(|source| *source != "none");
                transcript.billing.key_source = source.map(str::to_owned);
            }
            ("system", "api_retry") => transcript.retry(retried(event)),
            ("rate_limit_event", _) => self.read_limit(&event["rate_limit_info"], transcript),
            ("result", _) => self.read_result(event, transcript),
            _ => {}
        }
    }
}

impl ClaudeReader {
    /// Reads a `rate_limit_event`, which follows the response whose headers it reports.
    fn read_limit(&mut self, limit: &Value, transcript: &mut Transcript) {
        let resets_at = limit["resetsAt"].as_i64().and_then(|it| Timestamp::from_second(it).ok());
        self.limit_resets_at = resets_at.filter(|_| limit["status"] == "rejected");
        if limit["isUsingOverage"] == true {
            transcript.billing.extra_usage = Some(ExtraUsage { resets_at });
        }
    }

    fn read_result(&self, result: &Value, transcript: &mut Transcript) {
        (transcript.usage, transcript.usage_scope) = usage(result);
        // `subtype` says "success" after an API error too, and the exit code is 0 after SIGINT.
        if result["is_error"] == true || result["subtype"].text().starts_with("error") {
            transcript.fail(self.failure(result));
        } else if result["num_turns"] == 0 {
            let why = "it answered the prompt itself, without asking the model";
            transcript.fail(Failure::unusable(why));
        } else if result["structured_output"].is_object() {
            transcript.say(&result["structured_output"].to_string());
            transcript.succeed();
        } else if let Some(reply) = result["result"].as_str() {
            transcript.outcome = Some(Ok(reply.to_owned()));
        }
    }

    /// Classifies a result that is an error.
    fn failure(&self, result: &Value) -> Failure {
        let errors: Vec<&str> = result["errors"].items().iter().map(Json::text).collect();
        let message = match result["result"].text() {
            "" if errors.is_empty() => result["subtype"].text().to_owned(),
            "" => errors.join("\n"),
            message => message.to_owned(),
        };
        let status = result["api_error_status"].as_u64();
        let kind = match (result["api_error"].text(), result["terminal_reason"].text()) {
            // It gives this code for spent credits too, which no wait brings back.
            ("usage_limit_reached", _)
                if FailureKind::of_error(&message, None) == FailureKind::NoCredit =>
            {
                FailureKind::NoCredit
            }
            ("usage_limit_reached", _) => FailureKind::UsageLimit,
            _ if status == Some(429) && self.limit_resets_at.is_some() => FailureKind::UsageLimit,
            ("no_credential", _) => FailureKind::Login,
            ("connection_failed", _) => FailureKind::Transient,
            (_, "prompt_too_long") => FailureKind::ContextTooLong,
            ("max_output_tokens", _) | (_, "structured_output_retry_exhausted") => {
                FailureKind::UnusableReply
            }
            _ if result["stop_reason"] == "refusal" => FailureKind::UnusableReply,
            _ => FailureKind::of_error(&message, status),
        };
        let mut failure = Failure::new(kind, message);
        if kind == FailureKind::UsageLimit {
            failure.resets_at = self.limit_resets_at.or(failure.resets_at);
        }
        failure
    }
}

/// Reads one block of the model's message: its words or a tool call.
fn read_block(block: &Value, transcript: &mut Transcript) {
    let subject = block["input"].first_text(&["command", "file_path", "pattern"]);
    transcript.billing.has_more_requests =
        block["type"] == "tool_use" && block["name"] != "StructuredOutput";
    match (block["type"].text(), block["name"].text()) {
        ("text", _) => transcript.say(block["text"].text()),
        ("tool_use", "StructuredOutput") => {}
        ("tool_use", "Bash") => transcript.use_tool(ToolUse::Run(subject)),
        ("tool_use", "Edit" | "Write") => transcript.use_tool(ToolUse::Edit(subject)),
        ("tool_use", tool) => transcript.use_tool(ToolUse::Other { tool, subject }),
        _ => {}
    }
}

/// The error after which an `api_retry` event says that the CLI tries again.
fn retried(retry: &Value) -> Failure {
    let Some(status) = retry["error_status"].as_u64() else {
        return Failure::new(FailureKind::Transient, "the connection to the API failed");
    };
    let is_login = matches!(status, 401 | 403);
    let kind = if is_login { FailureKind::Login } else { FailureKind::Transient };
    Failure::new(kind, format!("{} (HTTP {status})", retry["error"].text().replace('_', " ")))
}

/// Reads the usage from a result. `modelUsage` and the cost are totals for the process, and for a
/// continued session if the CLI has restored them. The other counts cover only the last result.
fn usage(result: &Value) -> (Usage, UsageScope) {
    const OF_A_MODEL: [&str; 4] =
        ["inputTokens", "cacheCreationInputTokens", "cacheReadInputTokens", "outputTokens"];
    const OF_A_RESULT: [&str; 4] =
        ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"];
    let tokens = |counts: &Value, keys: [&str; 4]| {
        let [input, written, cached, output] = keys.map(|key| counts[key].number());
        Tokens { input: input.saturating_add(written), cached, output }
    };
    let sum = |key: &str| {
        let models = result[key].as_object().into_iter().flatten();
        models.map(|(_, counts)| tokens(counts, OF_A_MODEL)).reduce(|a, b| a + b)
    };
    let of_result = result.get("usage").map(|counts| tokens(counts, OF_A_RESULT));
    let (total, last) = (sum("modelUsage"), sum("model_usage_since_last_result").or(of_result));
    let scope = match total {
        None => UsageScope::SessionCost,
        _ if total == last => UsageScope::Call,
        _ => UsageScope::Session,
    };
    (Usage { tokens: total.or(last), cost_usd: result["total_cost_usd"].as_f64() }, scope)
}
