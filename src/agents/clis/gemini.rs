//! Google's Gemini CLI.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{AgentCli, Json, OutputReader, exported, jsonc};
use crate::agents::billing::ExtraUsage;
use crate::agents::launch::Launch;
use crate::agents::message_buffer::MessageBuffer;
use crate::agents::sessions::{SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::error::Result;
use crate::process::Environment;
use crate::sandbox::{AgentAccess, ToolPath, cli_access};
use crate::text;

const API_KEYS: &[&str] = &["GEMINI_API_KEY", "GOOGLE_API_KEY"];
/// The `selectedType` in Gemini's settings for a login with a Google account.
pub(super) const GOOGLE_LOGIN: &str = "oauth-personal";
/// How the lines begin in which Gemini gives the cause of an early exit.
const FATAL_PREFIXES: [&str; 2] =
    ["An unexpected critical error occurred:", "Error authenticating:"];
/// How many bytes of an attached file are put into the prompt.
const ATTACHMENT_LIMIT: usize = 1 << 20;

/// The tool policy for a reading role. `--approval-mode plan` is not read-only: the model can
/// approve its own plan and then write.
const READ_ONLY_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 900

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 950
"#;

pub const CLI: AgentCli = AgentCli {
    name: "gemini",
    tested_version: "0.72.0",
    install: "npm install -g @google/gemini-cli",
    access: &cli_access::GEMINI,
    confine,
    api_keys: API_KEYS,
    billed_key: |env| exported(env, API_KEYS).filter(|_| chosen_login(env) != GOOGLE_LOGIN),
    prepare,
    instructions: super::own_loading::GEMINI,
    sessions: Some(SessionRules {
        home: ToolPath("$GEMINI_CLI_HOME/.gemini"),
        folders: &[("tmp", 3)],
        storage: SessionStorage::Files,
        delete: &[],
        users_options: "--resume --session-file --session-id -r",
    }),
    reader: |_| Box::<GeminiReader>::default(),
    diagnose: super::accounts::gemini::diagnose,
};

/// Switches off Gemini's own sandbox, a container or a Seatbelt profile, which cannot start inside
/// Karajan's.
#[expect(clippy::unnecessary_wraps, reason = "it has the type of `Cli::confine`")]
fn confine(env: &mut Environment, _: &AgentAccess) -> Result<()> {
    env.set("GEMINI_SANDBOX", "false");
    Ok(())
}

/// Warns if Gemini's sandbox for single tools is on. Karajan cannot switch that one off, since only
/// a settings file that root owns could override the user's.
fn warn_of_tool_sandbox(launch: &mut Launch) {
    let settings = settings_text(&launch.command.env).unwrap_or_default();
    let settings = jsonc::parse(&settings).unwrap_or_default();
    if launch.command.env.is_confined() && settings["security"]["toolSandboxing"] == true {
        launch.warnings.push(
            "gemini can run no command, since its own sandbox does not start inside Karajan's; \
             set security.toolSandboxing to false in its settings.json",
        );
    }
}

fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    if request.dir != request.root {
        launch.option("--include-directories", relative(request.root, request));
    }
    if request.role.edits_files() {
        launch.option("--approval-mode", "yolo");
        warn_of_tool_sandbox(launch);
    } else {
        let policy = launch.file("read-only.toml", READ_ONLY_POLICY)?;
        launch.option("--policy", relative(&policy, request));
        // With this variable, Gemini runs the repository's hooks, whatever the policy.
        launch.command.env.remove("GEMINI_CLI_TRUST_WORKSPACE");
    }
    launch.args(["--skip-trust", "--output-format", "stream-json"]);
    if let Some(id) = launch.session.continued() {
        launch.option("--resume", id);
    }
    launch.default_env("GEMINI_CLI_NO_RELAUNCH", "true");

    for file in request.attachments() {
        let (name, content) = (relative(&file, request), request.scratch_files().read_text(&file)?);
        launch.add_to_prompt(&format!(
            "Your tools do not open files that git ignores, so here is {}:\n\n{}",
            name.display(),
            text::excerpt(&content, ATTACHMENT_LIMIT)
        ));
    }
    launch.escape_mentions();
    Ok(())
}

/// The path as seen from the agent's folder. Gemini splits paths at commas, and ignores a policy
/// that it cannot find, so the names of the folders above the workspace must stay out of its
/// arguments.
fn relative(path: &Path, request: &CallRequest) -> PathBuf {
    match (request.dir.strip_prefix(request.root), path.strip_prefix(request.root)) {
        (Ok(dir), Ok(path)) => dir.iter().map(|_| Path::new("..")).collect::<PathBuf>().join(path),
        _ => path.to_owned(),
    }
}

/// The reader of Gemini's `stream-json` events.
#[derive(Default)]
struct GeminiReader {
    message: MessageBuffer,
    /// Why Gemini stopped early, which its result does not say.
    error: Option<String>,
    /// A usage limit that was reported on stderr. Only stderr always distinguishes it from a rate
    /// limit.
    spent_quota: Option<Failure>,
    /// The error with which Gemini ended before it printed any event.
    fatal_error: Option<Failure>,
}

impl OutputReader for GeminiReader {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        match event["type"].text() {
            "init" => transcript.begin_session(event["session_id"].text()),
            "message" if event["role"] == "assistant" => {
                self.message.push_text(event["content"].text(), transcript);
            }
            "tool_use" => {
                self.message.end(transcript);
                transcript.use_tool(action(event));
            }
            "tool_result" if event["status"] == "error" => {
                transcript.note_error(event["error"]["message"].text());
            }
            "error" => {
                let message = event["message"].text();
                if event["severity"] == "warning" && !message.contains("stop") {
                    transcript.warn(message);
                } else {
                    self.error = Some(message.to_owned());
                }
            }
            "result" => {
                self.message.end(transcript);
                transcript.usage.tokens = event.get("stats").map(tokens);
                self.read_result(event, transcript);
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, transcript: &mut Transcript) {
        if line.starts_with("Attempt ") && line.contains(" failed") {
            transcript.retry(Failure::new(FailureKind::Transient, line));
        } else if let Some(start) = line.find("TerminalQuotaError") {
            self.spent_quota = Some(Failure::new(FailureKind::UsageLimit, &line[start..]));
        } else if let Some(cause) = FATAL_PREFIXES.iter().find_map(|it| line.strip_prefix(it)) {
            self.fatal_error = Some(Failure::of_error(cause.trim(), None));
        } else if line.starts_with("[INFO] Using AI Credits") {
            // Gemini prints this before it sends the paid request.
            transcript.billing.extra_usage = Some(ExtraUsage { resets_at: None });
            transcript.billing.has_more_requests = true;
        }
    }

    fn finish(&mut self, exit_code: Option<i32>, transcript: &mut Transcript) {
        self.message.end(transcript);
        if !matches!(transcript.outcome, Some(Ok(_))) && self.spent_quota.is_some() {
            transcript.outcome = self.spent_quota.take().map(Err);
        }
        if transcript.outcome.is_none() && exit_code != Some(0) {
            let known = self.fatal_error.take().filter(|it| it.kind != FailureKind::Crash);
            transcript.outcome = known.map(Err);
        }
        // After an API error the exit code is the HTTP status modulo 256: 145 for 401, 173 for 429
        // and 244 for 500. 41 is its own code for a missing login.
        let kind = match exit_code {
            Some(41 | 145 | 147) => FailureKind::Login,
            Some(173 | 244..=248) => FailureKind::Transient,
            _ => return,
        };
        match &mut transcript.outcome {
            Some(Err(failure)) if failure.kind != FailureKind::UsageLimit => failure.kind = kind,
            None if kind == FailureKind::Login => {
                let why = "it has no usable login: run `gemini` once to choose one";
                transcript.fail(Failure::new(kind, why));
            }
            _ => {}
        }
    }
}

impl GeminiReader {
    fn read_result(&mut self, result: &Value, transcript: &mut Transcript) {
        if let Some(message) = result["error"]["message"].as_str() {
            // "terminated" is all that Gemini says of a broken connection.
            let was_cut = message.contains("API Error: terminated");
            let kind =
                if was_cut { FailureKind::Transient } else { FailureKind::of_error(message, None) };
            transcript.fail(Failure::new(kind, message));
        } else if self.error.is_some() || result["status"] == "error" {
            let why = self.error.take().unwrap_or("it reported an error with no cause".into());
            transcript.fail(Failure::unusable(why));
        } else if result["stats"]["total_tokens"] == 0
            && transcript.last_text.is_empty()
            && !transcript.has_used_tools
        {
            let why = "it sent no request, as it does when the prompt exceeds the context window";
            transcript.fail(Failure::new(FailureKind::ContextTooLong, why));
        } else {
            transcript.succeed();
        }
    }
}

fn action(event: &Value) -> ToolUse<'_> {
    let subject = event["parameters"].first_text(&["command", "file_path", "pattern", "dir_path"]);
    match event["tool_name"].text() {
        "run_shell_command" => ToolUse::Run(subject),
        "write_file" | "replace" => ToolUse::Edit(subject),
        tool => ToolUse::Other { tool, subject },
    }
}

fn tokens(stats: &Value) -> Tokens {
    let (input, cached) = (stats["input_tokens"].number(), stats["cached"].number());
    // `output_tokens` leaves the thinking out, and the total does not.
    let output =
        stats["total_tokens"].number().saturating_sub(input).max(stats["output_tokens"].number());
    Tokens { input: input.saturating_sub(cached), cached, output }
}

/// The text of the user's `settings.json`, if there is one.
fn settings_text(env: &Environment) -> Option<String> {
    let home = env.get("GEMINI_CLI_HOME").or_else(|| env.get("HOME"))?;
    let file = Path::new(&home).join(".gemini/settings.json");
    file.is_file().then(|| text::read(&file).ok())?
}

/// The kind of login that the user's settings select. It is empty if they select none.
pub(super) fn chosen_login(env: &Environment) -> String {
    let read = || {
        let settings = settings_text(env)?;
        // The file may have comments, so it is searched rather than parsed.
        let (_, rest) = settings.split_once("\"selectedType\"")?;
        rest.split('"').nth(1).map(text::printable)
    };
    read().unwrap_or_default()
}
