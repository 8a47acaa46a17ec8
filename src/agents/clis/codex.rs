//! OpenAI's Codex CLI.

use serde_json::Value;

use super::codex_settings::CodexChoices;
use super::{AgentCli, Json, OutputReader, exported};
use crate::agents::call::UsageScope;
use crate::agents::diagnosis::SetupProblem;
use crate::agents::launch::Launch;
use crate::agents::sessions::{SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::config::AgentSettings;
use crate::error::Result;
use crate::sandbox::{ToolPath, cli_access};
use crate::text;

const NO_SANDBOX: &str = "--dangerously-bypass-approvals-and-sandbox";

pub const CLI: AgentCli = AgentCli {
    name: "codex",
    tested_version: "0.177.3",
    install: "npm install -g @openai/codex",
    access: &cli_access::CODEX,
    confine: |_, _| Ok(()),
    api_keys: &["CODEX_API_KEY", "OPENAI_API_KEY"],
    billed_key: |env| exported(env, &["CODEX_API_KEY"]),
    prepare,
    instructions: super::own_loading::CODEX,
    sessions: Some(SessionRules {
        home: ToolPath("$CODEX_HOME"),
        folders: &[("sessions", 4), ("shell_snapshots", 1)],
        storage: SessionStorage::Shared,
        delete: &["delete", "--force"],
        users_options: "--ephemeral",
    }),
    reader: |_| Box::<CodexReader>::default(),
    diagnose: super::accounts::codex::diagnose,
};

fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    launch.args(["exec", "--json"]);
    let (writes, is_confined) = (request.role.edits_files(), launch.command.env.is_confined());
    let choices = CodexChoices::of(launch.agent);
    // The user's profile would export the withheld variables again, and reset the `PATH`.
    let mut settings = vec!["approval_policy=never".to_owned(), "allow_login_shell=false".into()];
    settings.extend(choices.effort(launch, request));
    if !request.instructions.withheld.is_empty() {
        settings.push("project_doc_max_bytes=0".into());
    }
    if uses_sandbox(launch.settings) {
        // Its own sandbox cannot start inside Karajan's.
        let own = if writes { "workspace-write" } else { "read-only" };
        launch.option("--sandbox", if is_confined { "danger-full-access" } else { own });
    }
    if writes && !is_confined {
        settings.extend(choices.network());
        // A package builds into its repository's folders, a compiler into the folder that its
        // variables name, and most test runners write a cache.
        let caches = request.sandbox.cache_folders(request.dir);
        let outside = request.env.build_folders.iter().cloned().chain(caches);
        let root = (request.dir != request.root).then(|| request.root.into());
        for folder in root.into_iter().chain(outside.filter(|dir| dir.is_dir())) {
            launch.option("--add-dir", folder);
        }
    }
    // Codex's help calls this option deprecated, but none of these keys has a flag, and a profile
    // would have to be written into the user's folder and would displace the user's own.
    for setting in settings {
        launch.option("--config", setting);
    }
    if let Some(schema) = request.schema {
        launch.option("--output-schema", launch.file("schema.json", schema.to_string())?);
    }
    if launch.session.is_unwanted() {
        launch.args(["--ephemeral"]);
    }
    launch.last_args.extend(launch.session.continued().into_iter().flat_map(|id| ["resume", id]));
    launch.last_args.push("-");
    Ok(())
}

/// Whether the user has left Codex's own sandbox on.
pub(super) fn uses_sandbox(settings: &AgentSettings) -> bool {
    !settings.args.iter().any(|arg| [NO_SANDBOX, "--yolo"].contains(&arg.as_str()))
}

/// The problem of a system on which Codex's own sandbox cannot start.
pub(super) fn broken_sandbox(cause: &str) -> SetupProblem {
    SetupProblem::blocking(
        format!("codex's sandbox does not start here: {}", text::headline(cause, 200)),
        format!(
            "allow user namespaces or, inside a container, set `args = [\"{NO_SANDBOX}\"]` \
             under [agents.codex]"
        ),
    )
}

/// The reader of the events of `codex exec --json`.
#[derive(Default)]
struct CodexReader {
    /// Whether a command has succeeded, which shows that Codex's own sandbox starts.
    sandbox_has_worked: bool,
}

impl OutputReader for CodexReader {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        let item = &event["item"];
        match (event["type"].text(), item["type"].text()) {
            ("thread.started", _) => transcript.begin_session(event["thread_id"].text()),
            ("item.completed", "agent_message") => transcript.say(item["text"].text()),
            ("item.started", "command_execution") => {
                transcript.use_tool(ToolUse::Run(item["command"].text()));
            }
            ("item.completed", "command_execution") => self.read_command(item, transcript),
            ("item.completed", "file_change") => {
                for change in item["changes"].items() {
                    transcript.use_tool(ToolUse::Edit(change["path"].text()));
                }
                if item["status"] == "failed" {
                    transcript.note_error("the edit failed");
                }
            }
            ("item.started", tool @ ("mcp_tool_call" | "web_search")) => {
                let subject = item.first_text(&["tool", "query"]);
                transcript.use_tool(ToolUse::Other { tool, subject });
            }
            // Errors occur in successful calls too. Only `turn.failed` is final.
            ("item.completed", "error") => transcript.note_error(item["message"].text()),
            ("error", _) if event["message"].text().starts_with("Reconnecting") => {
                let message = event["message"].text();
                let cause = message.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
                transcript.retry(Failure::of_error(cause.unwrap_or(message), None));
            }
            ("turn.failed", _) => {
                transcript.fail(Failure::of_error(event["error"]["message"].text(), None));
            }
            ("turn.completed", _) => {
                transcript.usage.tokens = event.get("usage").map(tokens);
                transcript.usage_scope = UsageScope::Session;
                transcript.succeed();
            }
            _ => {}
        }
    }
}

impl CodexReader {
    fn read_command(&mut self, command: &Value, transcript: &mut Transcript) {
        let output = command["aggregated_output"].text();
        match command["exit_code"].as_i64() {
            Some(0) => self.sandbox_has_worked = true,
            // Codex would go on, unable to read or write a file, and then report success.
            _ if output.starts_with("bwrap: ") && !self.sandbox_has_worked => {
                let SetupProblem { what, fix, .. } = broken_sandbox(output);
                transcript.abandon(Failure::new(FailureKind::Crash, format!("{what}; {fix}")));
            }
            Some(code) => transcript.note_error(&format!("exit code {code}")),
            None => transcript.note_error("the command did not run"),
        }
    }
}

fn tokens(usage: &Value) -> Tokens {
    let cached = usage["cached_input_tokens"].number();
    let input = usage["input_tokens"].number().saturating_sub(cached);
    Tokens { input, cached, output: usage["output_tokens"].number() }
}
