//! OpenCode.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{AgentCli, Json, OutputReader, VENDORS_KEYS, opencode_config};
use crate::agents::launch::{Insertion, Launch};
use crate::agents::sessions::{SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::config::Role;
use crate::error::Result;
use crate::sandbox::{ToolPath, cli_access};
use crate::store::Confined;
use crate::text;

/// The name of the read-only OpenCode agent that Karajan defines.
const READER: &str = "karajan-reader";
/// The text that OpenCode inserts into a configuration file that has no `$schema`.
const SCHEMA_LINE: &str = "\n  \"$schema\": \"https://opencode.ai/config.json\",";
/// The query for the logins in OpenCode's database. Those of `opencode auth login` are in a file.
const COUNT_LOGINS: &str = "select (select count(*) from account) + (select count(*) from credential) \
                            + (select count(*) from control_account) as logins";

pub const CLI: AgentCli = AgentCli {
    name: "opencode",
    tested_version: "1.19.5",
    install: "npm install -g opencode-ai",
    access: &cli_access::OPENCODE,
    confine: |_, _| Ok(()),
    api_keys: VENDORS_KEYS,
    // Which provider it uses, and so which key, is in its own configuration.
    billed_key: |_| None,
    prepare,
    instructions: super::own_loading::OPENCODE,
    sessions: Some(SessionRules {
        home: ToolPath("$XDG_DATA_HOME/opencode"),
        folders: &[],
        storage: SessionStorage::Database {
            variable: "OPENCODE_DB",
            count_logins: &["db", "--pure", COUNT_LOGINS],
        },
        delete: &["session", "delete", "--pure"],
        users_options: "--attach --continue --fork --session -c -s",
    }),
    reader: |_| Box::<OpenCodeReader>::default(),
    diagnose: super::accounts::opencode::diagnose,
};

fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    // OpenCode's retries show only in its log. Giving it a title saves the request that would write
    // one.
    launch.args(["run", "--format", "json", "--print-logs", "--log-level", "ERROR"]);
    launch.option("--title", format!("Karajan: {}", request.role));
    launch.option("--dir", request.dir);
    if let Some(id) = launch.session.continued() {
        launch.option("--session", id);
    }
    if request.role.edits_files() {
        keep_no_snapshots(launch, request)?;
        // A request for permission would end the call, so all is approved. Access outside the
        // workspace is denied, which only fails that tool and protects the checkout.
        launch.args(["--auto"]);
        launch.default_env("OPENCODE_PERMISSION", r#"{"external_directory":"deny"}"#);
        launch.insertions.extend(insertions(request));
    } else {
        // Its own `plan` agent runs commands, and a repository's config and plugins beat any rule.
        launch.args(["--agent", READER, "--pure"]);
        launch.command.env.set("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
        let routing = opencode_config::project_routing(request.dir, request.root)?;
        opencode_config::apply(launch, routing, reader())?;
    }
    Ok(())
}

/// Keeps OpenCode from copying the examiner's files to its own folder, where the coder could read
/// them.
pub fn keep_no_snapshots(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    if request.role != Role::Examiner {
        return Ok(());
    }
    opencode_config::apply(launch, json!({}), json!({"snapshot": false}))
}

/// The settings that define the read-only agent.
fn reader() -> Value {
    // The last rule that matches wins, and `*` comes first whether or not the keys get sorted.
    let permission =
        json!({"*": "deny", "read": "allow", "glob": "allow", "grep": "allow", "list": "allow"});
    json!({"agent": {READER: {"mode": "primary", "permission": permission}}})
}

/// The `$schema` lines that OpenCode will add to the project's configuration files when it reads
/// them.
pub fn insertions(request: &CallRequest) -> impl Iterator<Item = Insertion> {
    let files = opencode_config::project_files(request.dir, request.root).into_iter();
    let workspace = Confined::to(request.root);
    files
        .filter(move |file| workspace.read_text(file).is_ok_and(|it| !it.contains("$schema")))
        .map(|file| Insertion { file, text: SCHEMA_LINE })
}

/// The reader of the events of `opencode run`. There is no closing event, and OpenCode can exit 1
/// after it has recovered from an error, so the last step decides the outcome.
#[derive(Default)]
struct OpenCodeReader {
    /// Why the last step ended.
    last_reason: String,
    /// The last error, unless a step has finished since.
    error: Option<Failure>,
}

impl OutputReader for OpenCodeReader {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        let part = &event["part"];
        transcript.begin_session(event["sessionID"].text());
        match event["type"].text() {
            "step_start" => transcript.outcome = None,
            // What came before was the summary of a compaction, not the answer.
            "text" if part["synthetic"] == true => {
                transcript.outcome = None;
                transcript.last_text.clear();
            }
            "text" => transcript.say(part["text"].text()),
            "tool_use" => read_tool(part, transcript),
            "step_finish" => {
                transcript.usage.add_request(tokens(&part["tokens"]), part["cost"].as_f64());
                part["reason"].text().clone_into(&mut self.last_reason);
                self.error = None;
                if self.last_reason == "stop" {
                    transcript.succeed();
                }
            }
            "error" => {
                let failure = failure(&event["error"]);
                transcript.note_error(&failure.message);
                transcript.outcome = None;
                self.error = Some(failure);
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, transcript: &mut Transcript) {
        if line.contains("not found. Falling back to default agent") {
            let why = "it did not accept the read-only agent, and was about to run one that writes";
            transcript.abandon(Failure::new(FailureKind::Crash, why));
        } else if line.contains(r#"message="stream error""#) && !line.contains("small=true") {
            transcript.retry(Failure::of_error(&logged_cause(line), None));
        } else {
            transcript.note(&text::headline(line, 400));
        }
    }

    fn finish(&mut self, exit_code: Option<i32>, transcript: &mut Transcript) {
        if let Some(error) = self.error.take() {
            transcript.outcome = Some(Err(error));
        } else if exit_code == Some(0) && !["", "stop"].contains(&self.last_reason.as_str()) {
            let why = format!("it ended before the model had finished ({})", self.last_reason);
            transcript.fail(Failure::unusable(why));
        }
    }
}

/// The error message in a log line like `… error.error="AI_APICallError: Overloaded" …`.
fn logged_cause(line: &str) -> String {
    let rest = line.split_once("error.error=").map_or(line, |(_, rest)| rest);
    let quoted = serde_json::Deserializer::from_str(rest).into_iter::<String>().next();
    let cause = quoted.and_then(Result::ok).unwrap_or_else(|| rest.to_owned());
    cause.trim_start_matches("AI_APICallError: ").to_owned()
}

fn read_tool(part: &Value, transcript: &mut Transcript) {
    let subject = part["state"]["input"].first_text(&["command", "filePath", "pattern", "path"]);
    transcript.use_tool(match part["tool"].text() {
        "bash" => ToolUse::Run(subject),
        "write" | "edit" => ToolUse::Edit(subject),
        tool => ToolUse::Other { tool, subject },
    });
    if let Some(error) = part["state"]["error"].as_str() {
        transcript.note_error(error);
    }
}

/// Classifies the error of an `error` event.
fn failure(error: &Value) -> Failure {
    let (name, data) = (error["name"].text(), &error["data"]);
    let message = data["message"].as_str().unwrap_or(name);
    let evidence = format!("{name} {message} {}", data["responseBody"].text());
    let kind = match FailureKind::of_error(&evidence, data["statusCode"].as_u64()) {
        FailureKind::Crash if name == "ProviderAuthError" => FailureKind::Login,
        FailureKind::Crash if data["isRetryable"] == true => FailureKind::Transient,
        kind => kind,
    };
    let mut failure = Failure::new(kind, message);
    if kind == FailureKind::UsageLimit
        && let Ok(seconds) = data["responseHeaders"]["retry-after"].text().parse()
    {
        failure.resets_at = Timestamp::now().checked_add(Duration::from_secs(seconds)).ok();
    }
    failure
}

fn tokens(counts: &Value) -> Tokens {
    let input = counts["input"].number().saturating_add(counts["cache"]["write"].number());
    let output = counts["output"].number().saturating_add(counts["reasoning"].number());
    Tokens { input, cached: counts["cache"]["read"].number(), output }
}
