//! GitHub Copilot CLI.
//!
//! Its ACP mode is not used, since that reports an error as words of the model, and runs a
//! repository's hooks.

use std::path::PathBuf;

use regex::regex;
use serde_json::Value;

use super::{AgentCli, Json, OutputReader, jsonc};
use crate::agents::call::UsageScope;
use crate::agents::file_watcher::FileWatcher;
use crate::agents::launch::Launch;
use crate::agents::sessions::{PrivateFolderRules, SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::error::Result;
use crate::sandbox::{ToolPath, cli_access};
use crate::store::Confined;

/// The variables in which Copilot looks for a GitHub token, apart from its own.
pub(super) const FORGE_TOKENS: &[&str] = &["GH_TOKEN", "GITHUB_TOKEN"];
/// The variables with which Copilot would run a repository's hooks, MCP servers or extensions.
const TRUSTING_VARIABLES: [&str; 4] = [
    "COPILOT_ALLOW_ALL",
    "GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS",
    "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS",
    "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP",
];
const NO_LOGIN_SHELL: &str = "COPILOT_DISABLE_LOGIN_SHELL_ENV";
const USAGE_FILE: &str = "usage.json";

pub const CLI: AgentCli = AgentCli {
    name: "copilot",
    tested_version: "1.0.102",
    install: "npm install -g @github/copilot",
    access: &cli_access::COPILOT,
    // A login shell's profile could export a withheld variable again.
    confine: |env, _| {
        env.set(NO_LOGIN_SHELL, "1");
        Ok(())
    },
    api_keys: &["COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"],
    // A key alone never takes the subscription's place: the user has to name a provider too.
    billed_key: |_| None,
    prepare,
    instructions: super::own_loading::COPILOT,
    sessions: Some(SessionRules {
        home: ToolPath("$COPILOT_HOME"),
        folders: &[],
        storage: SessionStorage::Private(&PrivateFolderRules {
            variable: "COPILOT_HOME",
            linked: &[
                "copilot-instructions.md",
                "hooks",
                "installed-plugins",
                "instructions",
                "providers.json",
                "settings.json",
                "skills",
            ],
            copied: &[("config.json", without_trust)],
            session: "session-state",
        }),
        delete: &[],
        users_options: "--connect --continue --resume --session-id -r",
    }),
    reader: |_| Box::<CopilotReader>::default(),
    diagnose: super::accounts::copilot::diagnose,
};

/// The text of `config.json` without the folders in which Copilot runs hooks and MCP servers.
fn without_trust(config: &str) -> String {
    let Ok(Value::Object(mut config)) = jsonc::parse(config) else { return "{}".into() };
    config.retain(|key, _| !["trustedFolders", "trusted_folders"].contains(&key.as_str()));
    Value::Object(config).to_string()
}

#[expect(clippy::unnecessary_wraps, reason = "it has the type of `AgentCli::prepare`")]
fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    launch.args(["--output-format=json", "--no-auto-update", "--no-ask-user"]);
    // The first would act on GitHub as the user, and the second would upload the session.
    launch.args(["--disable-builtin-mcps", "--no-remote-export"]);
    if request.role.edits_files() {
        // That tool searches the user's other sessions.
        launch.args([
            "--allow-all-tools",
            "--allow-all-urls",
            "--excluded-tools=session_store_sql",
        ]);
    } else {
        // Some models get `rg` in place of `grep`.
        launch.args([
            "--available-tools=view,glob,grep,rg",
            "--deny-tool=write",
            "--deny-tool=shell",
        ]);
    }
    if launch.command.env.is_confined() {
        // Its own sandbox cannot start inside Karajan's, which also decides about the paths.
        launch.args(["--no-sandbox", "--allow-all-paths"]);
    } else if request.dir != request.root {
        launch.option("--add-dir", request.root);
    }
    if let Some(id) = launch.session.continued() {
        launch.args([format!("--resume={id}")]);
    }
    let folder = launch.session.private_folder().unwrap_or(launch.folder).to_owned();
    launch.option("--usage-output-file", folder.join(USAGE_FILE));
    launch.file_watchers.push(Box::new(CopilotUsage { folder }));

    launch.command.env.set(NO_LOGIN_SHELL, "1");
    // After its reply, it would wait ten minutes for a server that the model has left running.
    launch.default_env("COPILOT_TASK_WAIT_TIMEOUT_SECONDS", "120");
    TRUSTING_VARIABLES.iter().for_each(|name| launch.command.env.remove(name));
    // Without a login, Copilot takes the token of `gh`, which can push. `gh` does not start with
    // this folder, whether its token is in a file or in the keyring.
    if super::exported(&launch.command.env, FORGE_TOKENS).is_none()
        && !launch.settings.env.contains_key("GH_CONFIG_DIR")
    {
        launch.command.env.set("GH_CONFIG_DIR", "/dev/null");
    }
    Ok(())
}

/// The reader of the file in which Copilot gives the tokens of the whole session, as it exits.
struct CopilotUsage {
    folder: PathBuf,
}

impl FileWatcher for CopilotUsage {
    fn finish(&mut self, transcript: &mut Transcript) {
        let text = Confined::to(&self.folder).read_text(USAGE_FILE).unwrap_or_default();
        let usage: Value = serde_json::from_str(&text).unwrap_or_default();
        transcript.usage_scope = UsageScope::Session;
        for model in usage["modelMetrics"].as_object().into_iter().flat_map(|it| it.values()) {
            let [input, cached, output] = ["inputTokens", "cacheReadTokens", "outputTokens"]
                .map(|key| model["usage"][key].number());
            let input = input.saturating_sub(cached);
            transcript.usage.add_request(Tokens { input, cached, output }, None);
        }
    }
}

/// The reader of Copilot's `json` events.
#[derive(Default)]
struct CopilotReader {
    /// The error that ended the turn, which the result does not repeat.
    error: Option<Failure>,
    /// The error of the last request, which the event for a retry does not repeat.
    failed_request: Option<Failure>,
    /// The line in which Copilot said that it has no usable login.
    missing_login: Option<String>,
}

impl OutputReader for CopilotReader {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        let data = &event["data"];
        let is_of_subagent = event["agentId"].is_string() || data["parentToolCallId"].is_string();
        match event["type"].text() {
            "tool.execution_start" => transcript.use_tool(action(data)),
            "tool.execution_complete" if data["success"] == false => {
                transcript.note_error(data["error"]["message"].text());
            }
            _ if is_of_subagent => {}
            "assistant.message" => {
                self.error = None;
                let text = data["content"].text();
                // A response comes in several messages if the model thinks between its parts.
                if data["chunkIndex"].number() > 0 && !transcript.last_text.is_empty() {
                    transcript.note(text);
                    transcript.last_text.push_str(text);
                } else {
                    transcript.last_text.clear();
                    transcript.say(text);
                }
            }
            "model.call_failure" => self.failed_request = Some(failure(data, "errorMessage")),
            "assistant.turn_retry" => {
                self.failed_request.take().into_iter().for_each(|it| transcript.retry(it));
            }
            "session.error" => self.error = Some(failure(data, "message")),
            "result" => {
                transcript.begin_session(event["sessionId"].text());
                match self.error.take() {
                    Some(error) => transcript.fail(error),
                    None if event["exitCode"] == 0 => transcript.succeed(),
                    None => {}
                }
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, transcript: &mut Transcript) {
        transcript.note(line);
        if regex!("^Error: (No authentication|Authentication|Classic Personal)").is_match(line) {
            self.missing_login = Some(line.trim_start_matches("Error: ").to_owned());
        } else if regex!(r"^\s+Failed to fetch .*login").is_match(line) {
            // It advises checking the network even when GitHub has refused the token.
            if regex!(r"\(40[13]\)").is_match(line) {
                self.missing_login = Some(format!("{}.", line.trim()));
            } else {
                self.error = Some(Failure::new(FailureKind::Transient, line.trim()));
            }
        }
    }

    fn finish(&mut self, _: Option<i32>, transcript: &mut Transcript) {
        let missing_login = self
            .missing_login
            .take()
            .map(|words| Failure::new(FailureKind::Login, format!("{words} Run `copilot login`.")));
        if transcript.outcome.is_none() {
            transcript.outcome = self.error.take().or(missing_login).map(Err);
        }
    }
}

/// Classifies an error whose words are in the field `key`.
fn failure(error: &Value, key: &str) -> Failure {
    let (message, code) = (error[key].text(), error["errorCode"].text());
    let by_words = FailureKind::of_error(message, error["statusCode"].as_u64());
    let kind = match (error["errorType"].text(), code) {
        (_, "user_weekly_rate_limited" | "user_global_rate_limited") => FailureKind::UsageLimit,
        // The month's credits are spent. Waiting for the next month is no way to finish a run.
        ("quota", _) => FailureKind::NoCredit,
        ("context_limit", _) | (_, "model_max_prompt_tokens_exceeded") => {
            FailureKind::ContextTooLong
        }
        ("authentication" | "authorization" | "policy", _) => FailureKind::Login,
        ("rate_limit", _) if by_words == FailureKind::Crash => FailureKind::Transient,
        _ if error["failureKind"] == "transport" => FailureKind::Transient,
        _ => by_words,
    };
    Failure::new(kind, if message.is_empty() { "a request to the model failed" } else { message })
}

fn action(tool: &Value) -> ToolUse<'_> {
    let subject = tool["arguments"].first_text(&["command", "pattern", "path", "description"]);
    match tool["toolName"].text() {
        "bash" => ToolUse::Run(subject),
        "create" | "edit" => ToolUse::Edit(subject),
        "apply_patch" => {
            let patch = tool["arguments"].as_str().unwrap_or(tool["arguments"]["input"].text());
            let file = regex!(r"(?m)^\*\*\* \w+ File: (.+)$").captures(patch);
            ToolUse::Edit(file.and_then(|it| it.get(1)).map_or("", |it| it.as_str()))
        }
        "view" => ToolUse::Other { tool: "read", subject },
        tool => ToolUse::Other { tool, subject },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The types and codes are those of the schema of events that comes with the CLI.
    #[test]
    fn the_errors_of_a_subscription_are_classified_by_their_codes() {
        for (kind, code, status, expected) in [
            ("rate_limit", "user_weekly_rate_limited", 429, FailureKind::UsageLimit),
            ("rate_limit", "user_model_rate_limited", 429, FailureKind::Transient),
            ("quota", "quota_exceeded", 402, FailureKind::NoCredit),
            ("context_limit", "", 400, FailureKind::ContextTooLong),
        ] {
            let error = json!({"errorType": kind, "errorCode": code, "statusCode": status});
            assert_eq!(failure(&error, "message").kind, expected, "{code}");
        }
    }
}
