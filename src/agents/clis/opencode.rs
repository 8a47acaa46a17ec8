//! OpenCode.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Cli, Json, Reader, VENDORS_KEYS, exported, opencode_config};
use crate::agents::diagnosis::{AgentContext, Diagnosis, SetupProblem};
use crate::agents::launch::{Launch, Litter};
use crate::agents::transcript::{Action, Transcript};
use crate::agents::{Agent, Failure, FailureKind, Request, Tokens};
use crate::error::Result;
use crate::sandbox::vendors;
use crate::store::Confined;
use crate::text;

const READER: &str = "karajan-reader";
const SCHEMA_LINE: &str = "\n  \"$schema\": \"https://opencode.ai/config.json\",";

pub const CLI: Cli = Cli {
    name: "opencode",
    tested_version: "1.19.5",
    install: "npm install -g opencode-ai",
    vendor: &vendors::OPENCODE,
    confine: |_, _| Ok(()),
    api_keys: VENDORS_KEYS,
    // Which provider it uses, and so which key, is in its own configuration.
    billed_key: |_| None,
    prepare,
    reader: |_| Box::<Events>::default(),
    examine,
};

fn prepare(launch: &mut Launch, request: &Request) -> Result<()> {
    // Its retries show only in its log. A title of ours saves the request that would write one.
    launch.args(["run", "--format", "json", "--print-logs", "--log-level", "ERROR"]);
    launch.option("--title", format!("Karajan: {}", request.role));
    launch.option("--dir", request.dir);
    if request.role.edits_files() {
        // A question would end the call. A denial is only a failed tool, and guards the checkout.
        launch.args(["--auto"]);
        launch.default_env("OPENCODE_PERMISSION", r#"{"external_directory":"deny"}"#);
        launch.litter.extend(litter(request));
    } else {
        // Its own `plan` agent runs commands, and a repository's config and plugins beat any rule.
        launch.args(["--agent", READER, "--pure"]);
        launch.command.env.set("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
        opencode_config::apply(launch, opencode_config::project_routing(request)?, reader())?;
    }
    Ok(())
}

/// The settings that define the read-only agent.
fn reader() -> Value {
    // The last rule that matches wins, and `*` comes first whether or not the keys get sorted.
    let permission =
        json!({"*": "deny", "read": "allow", "glob": "allow", "grep": "allow", "list": "allow"});
    json!({"agent": {READER: {"mode": "primary", "permission": permission}}})
}

/// It adds a `$schema` to each of the project's configuration files when it reads them.
pub fn litter(request: &Request) -> impl Iterator<Item = Litter> {
    opencode_config::project_files(request.dir, request.root)
        .into_iter()
        .filter(|file| {
            Confined::to(request.root).read_text(file).is_ok_and(|it| !it.contains("$schema"))
        })
        .map(|file| Litter { file, text: SCHEMA_LINE })
}

/// It has no closing event, and can exit 1 after recovering from an error: the last step decides.
#[derive(Default)]
struct Events {
    /// Why the last step ended.
    last_reason: String,
    /// The last error, unless a step has finished since.
    error: Option<Failure>,
}

impl Reader for Events {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        let part = &event["part"];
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
                transcript.mishap(&failure.message);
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
            transcript.fail(Failure::new(FailureKind::UnusableReply, why));
        }
    }
}

/// From a line of its log like `… error.error="AI_APICallError: Overloaded" …`.
fn logged_cause(line: &str) -> String {
    let rest = line.split_once("error.error=").map_or(line, |(_, rest)| rest);
    let quoted = serde_json::Deserializer::from_str(rest).into_iter::<String>().next();
    let cause = quoted.and_then(Result::ok).unwrap_or_else(|| rest.to_owned());
    cause.trim_start_matches("AI_APICallError: ").to_owned()
}

fn read_tool(part: &Value, transcript: &mut Transcript) {
    let subject = part["state"]["input"].first_text(&["command", "filePath", "pattern", "path"]);
    transcript.act(match part["tool"].text() {
        "bash" => Action::Run(subject),
        "write" | "edit" => Action::Edit(subject),
        tool => Action::Other { tool, subject },
    });
    if let Some(error) = part["state"]["error"].as_str() {
        transcript.mishap(error);
    }
}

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
    Tokens {
        input: counts["input"].number().saturating_add(counts["cache"]["write"].number()),
        cached: counts["cache"]["read"].number(),
        output: counts["output"].number().saturating_add(counts["reasoning"].number()),
    }
}

fn examine(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    let env = agent.environment();
    diagnosis.billing = "the provider of its model".into();
    diagnosis.login = match (stored_credentials(agent, context), exported(&env, VENDORS_KEYS)) {
        (Some(count), _) => format!("{count} stored"),
        (None, Some(key)) => format!("API key in {key}"),
        (None, None) => {
            diagnosis.problems.push(SetupProblem::warning(
                "opencode has no stored login",
                "run `opencode auth login`, unless its configuration names a provider that needs none",
            ));
            "none stored".into()
        }
    };
    if env.find_program("rg", context.dir).is_none() {
        diagnosis.problems.push(SetupProblem::warning(
            "ripgrep is not on PATH, so opencode downloads it when it first searches",
            "install ripgrep",
        ));
    }
}

/// Like "2 credentials", unless there are none.
fn stored_credentials(agent: &Agent, context: AgentContext) -> Option<String> {
    let output = agent.probe(context, &["auth", "list"])?;
    let list = text::printable(&(output.stdout + &output.stderr));
    let total = list.lines().find(|line| line.trim_end_matches('s').ends_with(" credential"))?;
    let total = total.trim_start_matches(|c: char| !c.is_ascii_digit());
    (!total.starts_with("0 ")).then(|| total.to_owned())
}
