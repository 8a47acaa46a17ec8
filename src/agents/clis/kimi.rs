//! Moonshot AI's Kimi Code.
//!
//! Its ACP mode is not used, since that edits files without asking, reports no tokens, and ends a
//! turn that failed as if it had succeeded.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use regex::regex;
use serde_json::Value;
use tracing::debug;
use walkdir::WalkDir;

use super::{AgentCli, Json, OutputReader};
use crate::agents::call::UsageScope;
use crate::agents::file_watcher::FileWatcher;
use crate::agents::launch::Launch;
use crate::agents::sessions::{PrivateFolderRules, SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::error::Result;
use crate::sandbox::{ToolPath, cli_access};
use crate::store::Confined;

const READERS_TOOLS: &str = "Read, Grep, Glob";
/// The last four follow a command that has outlasted its time limit.
const WRITERS_TOOLS: &str =
    "Read, Grep, Glob, Edit, Write, Bash, TaskList, TaskOutput, TaskStop, WaitFor";
/// How many bytes of each end of a long prompt go into the argument. Linux allows one 128 KiB.
const PROMPT_END: usize = 62 << 10;
const SESSIONS: &str = "sessions";

pub const CLI: AgentCli = AgentCli {
    name: "kimi",
    tested_version: "2.1.0",
    install: "npm install -g @moonshot-ai/kimi-code",
    access: &cli_access::KIMI,
    confine: |_, _| Ok(()),
    api_keys: &["KIMI_MODEL_API_KEY", "KIMI_API_KEY"],
    // A key alone never takes the subscription's place: the user has to name a model too.
    billed_key: |_| None,
    prepare,
    instructions: super::own_loading::KIMI,
    sessions: Some(SessionRules {
        home: ToolPath("$KIMI_CODE_HOME"),
        folders: &[],
        storage: SessionStorage::Private(&PrivateFolderRules {
            variable: "KIMI_CODE_HOME",
            // `oauth` has the lock on renewing a token, and `bin` the ripgrep that it downloads.
            linked: &[
                "AGENTS.md",
                "SYSTEM.md",
                "bin/",
                "config.toml",
                "credentials/",
                "device_id",
                "oauth/",
                "region",
            ],
            copied: &[],
            session: SESSIONS,
        }),
        delete: &[],
        users_options: "--continue --session -S -c",
    }),
    reader: |_| Box::<KimiReader>::default(),
    diagnose: super::accounts::kimi::diagnose,
};

fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    launch.args(["--output-format", "stream-json"]);
    if let Some(id) = launch.session.continued() {
        // A session keeps the tools with which it began.
        launch.option("--session", id);
    } else {
        // Without a terminal it allows every tool that it has, so only this list restricts a role.
        let tools = if request.role.edits_files() { WRITERS_TOOLS } else { READERS_TOOLS };
        let head = format!("name: karajan\ndescription: A role in a run\ntools: {tools}");
        let file = launch.file("agent.md", format!("---\n{head}\n---\n${{base_prompt}}\n"))?;
        launch.option("--agent-file", file);
    }
    if request.dir != request.root {
        launch.option("--add-dir", request.root);
    }
    let prompt = as_argument(launch)?;
    launch.args([format!("--prompt={prompt}")]);

    launch.command.env.set("KIMI_CODE_NO_AUTO_UPDATE", "1");
    // Otherwise it stays for as long as a command that it has left running.
    launch.command.env.set("KIMI_CODE_BACKGROUND_PRINT_BACKGROUND_MODE", "exit");
    if let Some(folder) = launch.session.private_folder() {
        launch.file_watchers.push(Box::new(KimiUsage { folder: folder.to_owned() }));
    }
    Ok(())
}

/// The prompt as an argument, which is the only way in which Kimi Code takes one. The middle of a
/// prompt that is too long for that goes into a file.
fn as_argument(launch: &Launch) -> Result<String> {
    let prompt = launch.prompt.replace('\0', "\u{fffd}");
    if prompt.len() <= 2 * PROMPT_END {
        return Ok(prompt);
    }
    let (start, rest) = prompt.split_at(prompt.floor_char_boundary(PROMPT_END));
    let (middle, end) = rest.split_at(rest.ceil_char_boundary(rest.len() - PROMPT_END));
    debug!(bytes = middle.len(), "the middle of kimi's prompt goes into a file");
    let file = launch.file("middle-of-prompt.md", middle)?;
    Ok(format!(
        "{start}\n\n[This message is too long to send whole. The part that belongs here is in {}. \
         Read all of that file before you do anything else.]\n\n{end}",
        file.display()
    ))
}

/// The reader of the tokens in Kimi Code's record of the session, which its output leaves out.
struct KimiUsage {
    folder: PathBuf,
}

impl FileWatcher for KimiUsage {
    fn finish(&mut self, transcript: &mut Transcript) {
        transcript.usage_scope = UsageScope::Session;
        let entries = WalkDir::new(self.folder.join(SESSIONS)).into_iter().flatten();
        let records = entries.filter(|entry| entry.file_name() == "wire.jsonl");
        let files = records.filter_map(|it| Confined::to(&self.folder).open(it.path()).ok());
        let lines =
            files.flat_map(|file| BufReader::new(file).lines().map_while(std::io::Result::ok));
        for line in lines.filter(|line| line.contains("usage.record")) {
            let record: Value = serde_json::from_str(&line).unwrap_or_default();
            if record["type"] == "usage.record" {
                let [input, written, cached, output] =
                    ["inputOther", "inputCacheCreation", "inputCacheRead", "output"]
                        .map(|key| record["usage"][key].number());
                let input = input.saturating_add(written);
                transcript.usage.add_request(Tokens { input, cached, output }, None);
            }
        }
    }
}

/// The reader of Kimi Code's `stream-json` messages.
#[derive(Default)]
struct KimiReader {
    /// The last error on stderr. The output of the model's commands goes there too, so it counts
    /// only if the CLI fails.
    error: Option<String>,
}

impl OutputReader for KimiReader {
    fn is_event(&self, line: &Value) -> bool {
        line["role"].is_string()
    }

    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        match (event["role"].text(), event["type"].text()) {
            ("assistant", _) => {
                transcript.say(event["content"].text());
                for call in event["tool_calls"].items() {
                    use_tool(&call["function"], transcript);
                }
            }
            ("meta", "turn.step.retrying") => {
                let (message, status) = (&event["error_message"], &event["status_code"]);
                transcript.retry(Failure::of_error(message.text(), status.as_u64()));
            }
            // It is printed only after a turn that succeeded.
            ("meta", "session.resume_hint") => {
                transcript.begin_session(event["session_id"].text());
                transcript.succeed();
            }
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, _: &mut Transcript) {
        if let Some(error) = line.strip_prefix("error: failed to run prompt: ") {
            self.error = Some(error.to_owned());
        }
    }

    fn finish(&mut self, exit_code: Option<i32>, transcript: &mut Transcript) {
        if let (Some(1..), None, Some(error)) = (exit_code, &transcript.outcome, &self.error) {
            transcript.fail(failure(error));
        }
    }
}

/// Classifies an error, which begins with Kimi Code's own code if it has one.
fn failure(message: &str) -> Failure {
    let status = regex!(r"^[\w.: ]+: ([45][0-9]{2}) ").captures(message);
    let by_words = FailureKind::of_error(message, status.and_then(|it| it[1].parse().ok()));
    let kind = match message.split_once(':').map_or("", |(code, _)| code) {
        // A subscription's limit comes as an `auth_error`.
        _ if matches!(by_words, FailureKind::UsageLimit | FailureKind::NoCredit) => by_words,
        "context.overflow" => FailureKind::ContextTooLong,
        "compaction.failed" if by_words == FailureKind::Crash => FailureKind::ContextTooLong,
        "provider.connection_error" | "provider.overloaded" => FailureKind::Transient,
        code if code.starts_with("auth.") => FailureKind::Login,
        _ if regex!("^(?i)no (default )?model configured").is_match(message) => FailureKind::Login,
        _ if message.starts_with("Provider safety policy") => FailureKind::UnusableReply,
        _ => by_words,
    };
    Failure::new(kind, message)
}

fn use_tool(call: &Value, transcript: &mut Transcript) {
    let arguments: Value = serde_json::from_str(call["arguments"].text()).unwrap_or_default();
    let subject = arguments.first_text(&["command", "pattern", "path"]);
    transcript.use_tool(match call["name"].text() {
        "Bash" => ToolUse::Run(subject),
        "Edit" | "Write" => ToolUse::Edit(subject),
        tool => ToolUse::Other { tool, subject },
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subscriptions_limit_is_not_a_refused_login() {
        let limit = "provider.auth_error: 403 You've reached your weekly (7-day) usage limit.";
        assert_eq!(failure(limit).kind, FailureKind::UsageLimit);
        assert_eq!(failure("provider.auth_error: 403 Nein.").kind, FailureKind::Login);
    }
}
