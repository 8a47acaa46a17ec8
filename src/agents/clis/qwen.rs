//! Alibaba's Qwen Code.

use regex::regex;
use serde_json::Value;

use super::qwen_files::{self, QwenChat, RewrittenSettings};
use super::{AgentCli, Json, OutputReader};
use crate::agents::call::UsageScope;
use crate::agents::launch::Launch;
use crate::agents::sessions::{PrivateFolderRules, SessionRules, SessionStorage};
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::error::Result;
use crate::sandbox::{ToolPath, cli_access};

/// The tools that no role gets: they start other agents, leave the workspace, or schedule work for
/// after the reply.
const UNWANTED_TOOLS: &str = "agent,cron_create,cron_delete,cron_list,enter_worktree,exit_worktree,\
    get_goal,list_agents,loop_wakeup,monitor,record_artifact,report_findings,send_message,skill,\
    update_goal";
/// The further tools that a reading role lacks. Safe mode ignores a list of allowed tools. A tool
/// of a later version would have to ask, and without a terminal the answer is no.
const WRITERS_TOOLS: &str = "edit,notebook_edit,run_shell_command,task_stop,web_fetch,write_file";

pub const CLI: AgentCli = AgentCli {
    name: "qwen",
    tested_version: "0.24.4",
    install: "npm install -g @qwen-code/qwen-code",
    access: &cli_access::QWEN,
    // Its own sandbox, a container or a Seatbelt profile, cannot start inside Karajan's.
    confine: |env, _| {
        env.set("QWEN_SANDBOX", "false");
        Ok(())
    },
    api_keys: &["OPENAI_API_KEY", "DASHSCOPE_API_KEY"],
    // Its settings name the key to use, so an exported one does not take a subscription's place.
    billed_key: |_| None,
    prepare,
    instructions: super::own_loading::QWEN,
    sessions: Some(SessionRules {
        home: ToolPath("$QWEN_HOME"),
        folders: &[],
        // This variable moves only what it writes, so the folder needs no links.
        storage: SessionStorage::Private(&PrivateFolderRules {
            variable: "QWEN_RUNTIME_DIR",
            linked: &[],
            copied: &[],
            session: qwen_files::PROJECTS,
        }),
        delete: &[],
        users_options: "--chat-recording --continue --fork-session --resume --session-id -c -r",
    }),
    reader: |_| Box::new(QwenReader),
    diagnose: super::accounts::qwen::diagnose,
};

#[expect(clippy::unnecessary_wraps, reason = "it has the type of `AgentCli::prepare`")]
fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    launch.option("--exclude-tools", UNWANTED_TOOLS);
    if !request.role.edits_files() {
        launch.option("--exclude-tools", WRITERS_TOOLS);
        if launch.command.env.is_confined() {
            // Otherwise it cannot open a library's source outside the workspace.
            launch.option("--allowed-tools", "glob,grep_search,read_file");
        }
    }
    // Safe mode drops the rules that deny along with those that allow.
    for rule in qwen_files::denials(launch, request) {
        launch.args([format!("--exclude-tools={rule}")]);
    }
    if request.dir != request.root {
        // It splits the value at commas, which the folders above the workspace may have.
        let depth = request.dir.strip_prefix(request.root).map_or(0, |dir| dir.iter().count());
        launch.option("--include-directories", "../".repeat(depth));
    }
    // Safe mode switches off hooks, MCP servers and extensions, and the automatic memory, which
    // costs further requests and would pass notes from one role to the next.
    launch.args(["--safe-mode", "--output-format", "stream-json"]);
    launch.option("--approval-mode", if request.role.edits_files() { "yolo" } else { "default" });
    if let Some(id) = launch.session.continued() {
        launch.option("--resume", id);
    }
    launch.default_env("QWEN_CODE_NO_RELAUNCH", "true");
    launch.default_env("QWEN_CODE_SUPPRESS_YOLO_WARNING", "1");
    launch.command.env.set("QWEN_CODE_SKIP_UPDATE_CHECK_ONCE", "true");
    super::own_loading::add_users_instructions(launch, "$QWEN_HOME/QWEN.md");
    launch.escape_mentions();

    launch.file_watchers.push(Box::new(RewrittenSettings::new(request)));
    if let Some(folder) = launch.session.private_folder() {
        launch.file_watchers.push(Box::new(QwenChat::new(folder, launch.session.continued())));
    }
    Ok(())
}

/// The reader of Qwen Code's `stream-json` events.
struct QwenReader;

impl OutputReader for QwenReader {
    fn event(&mut self, event: &Value, transcript: &mut Transcript) {
        let blocks = event["message"]["content"].items();
        match event["type"].text() {
            "system" => transcript.begin_session(event["session_id"].text()),
            "assistant" => blocks.iter().for_each(|block| read_block(block, transcript)),
            "user" => {
                for result in blocks.iter().filter(|block| block["is_error"] == true) {
                    transcript.note_error(result["content"].text());
                }
            }
            "result" => read_result(event, transcript),
            _ => {}
        }
    }

    fn stderr(&mut self, line: &str, transcript: &mut Transcript) {
        if !line.contains("SAFE MODE") {
            transcript.note(line);
        }
    }
}

/// Reads one block of the model's message: its words or a tool call.
fn read_block(block: &Value, transcript: &mut Transcript) {
    let subject = block["input"].first_text(&["command", "file_path", "pattern", "path"]);
    match (block["type"].text(), block["name"].text()) {
        // An API error arrives first as a message, and then as the result.
        ("text", _) if block["text"].text().starts_with("[API Error: ") => {}
        ("text", _) => transcript.say(block["text"].text()),
        ("tool_use", "run_shell_command") => transcript.use_tool(ToolUse::Run(subject)),
        ("tool_use", "edit" | "write_file") => transcript.use_tool(ToolUse::Edit(subject)),
        ("tool_use", tool) => transcript.use_tool(ToolUse::Other { tool, subject }),
        _ => {}
    }
}

fn read_result(result: &Value, transcript: &mut Transcript) {
    let [input, cached, output] = ["input_tokens", "cache_read_input_tokens", "output_tokens"]
        .map(|key| result["usage"][key].number());
    if input > 0 {
        let input = input.saturating_sub(cached);
        transcript.usage.tokens = Some(Tokens { input, cached, output });
        transcript.usage_scope = UsageScope::Session;
    }
    let reply = result["result"].text();
    if result["is_error"] == true {
        let message = result["error"]["message"].as_str().unwrap_or(result["subtype"].text());
        transcript.fail(failure(message));
    } else if reply.starts_with("[API Error: ") {
        transcript.fail(failure(reply));
    } else {
        transcript.succeed();
    }
}

/// Classifies one of Qwen Code's error messages, which begin with the HTTP status if there is one.
pub(super) fn failure(message: &str) -> Failure {
    let status = regex!(r"^(?:\[API Error: )?([45][0-9]{2}) ").captures(message);
    if regex!("(?i)quota exhausted|(hour|week|month) allocated quota").is_match(message) {
        Failure::new(FailureKind::UsageLimit, message)
    } else if regex!("No auth type is selected|Qwen OAuth").is_match(message) {
        Failure::new(FailureKind::Login, message)
    } else {
        Failure::of_error(message, status.and_then(|it| it[1].parse().ok()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plans_quota_is_a_usage_limit_and_the_ended_free_tier_is_no_login() {
        for (message, kind) in [
            ("429 week allocated quota exceeded.", FailureKind::UsageLimit),
            ("[API Error: Quota exhausted: It will reset at 08:00.]", FailureKind::UsageLimit),
            ("Qwen OAuth free tier has been discontinued as of 2026-04-15.", FailureKind::Login),
            ("[API Error: 502 Nein.]", FailureKind::Transient),
        ] {
            assert_eq!(failure(message).kind, kind, "{message}");
        }
    }
}
