//! Aider. It has no tools, no JSON output and no meaningful exit code.
//!
//! Its history and its usage log are sent to stdout as well. In that one ordered stream, the
//! history's markers tell the model's words from Aider's own.

use std::path::PathBuf;

use regex::regex;
use serde_json::Value;

use super::{AgentCli, Json, OutputReader, VENDORS_KEYS};
use crate::agents::launch::Launch;
use crate::agents::transcript::{ToolUse, Transcript};
use crate::agents::{CallRequest, Failure, FailureKind, Tokens};
use crate::config::Role;
use crate::error::Result;
use crate::process::{Command, Tail};
use crate::sandbox::cli_access;
use crate::store::Confined;
use crate::text;

/// The largest file that is added to the chat, in bytes. Aider sends each file to the model whole.
const FILE_LIMIT: u64 = 256 << 10;
/// The most bytes of the list of the repository's files.
const LISTING_LIMIT: usize = 32 << 10;

pub const CLI: AgentCli = AgentCli {
    name: "aider",
    tested_version: "0.86.2",
    install: "uv tool install --python 3.12 aider-chat",
    access: &cli_access::AIDER,
    confine: |_, _| Ok(()),
    api_keys: VENDORS_KEYS,
    // Aider cannot use a subscription, so billing a key is no surprise.
    billed_key: |_| None,
    prepare,
    instructions: super::own_loading::AIDER,
    // Its history has only the messages. It would send them all again, after the files, whose edits
    // keep a vendor's cache from covering them.
    sessions: None,
    reader,
    diagnose: super::accounts::aider::diagnose,
};

/// Flags for running without a person. Without `--yes-always`, the end of stdin approves whatever
/// command the model suggests.
const UNATTENDED: &str = "--yes-always --no-pretty --no-fancy-input --no-analytics \
    --no-check-update --no-show-release-notes --no-show-model-warnings --no-detect-urls \
    --disable-playwright --no-suggest-shell-commands --no-notifications";
/// Flags that keep Aider from committing or leaving files behind, such as a repository map's cache.
const NO_LEFTOVERS: &str = "--no-auto-commits --no-dirty-commits --no-gitignore --map-tokens=0 \
    --chat-history-file=/dev/null --input-history-file=/dev/null --no-restore-chat-history";
/// Flags that override each setting by which a repository's `.aider.conf.yml` could run a command.
const NO_COMMANDS: &str =
    "--load=/dev/null --no-auto-lint --lint-cmd=true --no-auto-test --test-cmd=";
/// Flags that send everything to stdout. Streaming is off because only a whole reply has the
/// server's token counts, and the history is not summarised because that costs extra requests.
const ONE_STREAM: &str = "--message-file=/dev/stdin --no-stream --llm-history-file=/dev/stdout \
    --analytics-log=/dev/stdout --max-chat-history-tokens=100000000";

/// An addition to the prompt. Aider drops a reply that names a file which is not in the chat, adds
/// the file and asks again, so the model must know to repeat its answer.
const HOW_TO_WORK: &str = "You cannot run commands here. Paths start at the root of the repository. \
    To see a file, reply with its path. When I answer that I added files to the chat, nothing in \
    your previous reply was applied or kept: give your whole answer again, with every edit.";

fn prepare(launch: &mut Launch, request: &CallRequest) -> Result<()> {
    for file in chat_files(request) {
        launch.option("--file", file);
    }
    for file in request.attachments() {
        launch.option("--read", file);
    }
    launch.option("--read", launch.file("files-in-the-repository.txt", listing(request)?)?);
    for flags in [UNATTENDED, NO_LEFTOVERS, NO_COMMANDS, ONE_STREAM] {
        launch.args(flags.split(' '));
    }
    if request.role.edits_files() {
        launch.option("--edit-format", "diff");
    } else {
        launch.args(["--chat-mode", "ask", "--dry-run"]);
    }
    if !request.instructions.text.is_empty() {
        // In the prompt, they would add every file that they name to the chat.
        let file = launch.file("instructions-of-the-repository.txt", &request.instructions.text)?;
        launch.option("--read", file);
        request.prompt.clone_into(&mut launch.prompt);
        launch.escape_commands();
        launch.add_to_prompt(
            "The repository's instructions are among the read-only files. Follow them.",
        );
    }
    launch.add_to_prompt(HOW_TO_WORK);

    let env = &mut launch.command.env;
    // The project's modules would shadow Aider's own.
    env.remove("PYTHONPATH");
    env.set("PYTHONUNBUFFERED", "1");
    env.set("PYTHONUTF8", "1");
    env.set("COLUMNS", "100000");
    // `--yes-always` also accepts its offers to open a web page.
    env.set("BROWSER", "true");
    // Without a git user, Aider writes a made-up one to the config that all worktrees share.
    env.add_git_settings(&[("user.name", "Karajan"), ("user.email", "karajan@localhost")]);
    Ok(())
}

/// The request's files that can be added to the chat. Aider would create a file that does not
/// exist, and refuses to start on a folder.
fn chat_files(request: &CallRequest) -> impl Iterator<Item = PathBuf> {
    let files = Confined::to(request.root);
    let paths =
        request.files.iter().filter_map(move |file| files.resolve(request.dir.join(file)).ok());
    paths
        .filter(|path| path.metadata().is_ok_and(|file| file.is_file() && file.len() <= FILE_LIMIT))
}

/// Lists the repository's files, in place of Aider's repository map. The list is passed as a file,
/// since in the prompt it would add every file to the chat.
fn listing(request: &CallRequest) -> Result<String> {
    // An agent can write the workspace's git configuration, where `core.fsmonitor` names a program
    // to run.
    let git = Command::new("git", request.dir).envs(request.env);
    let git = git.args(["-c", "core.fsmonitor=false", "ls-files", "-z", "--full-name"]);
    let files = git.args(["--cached", "--others", "--exclude-standard"]).output(&[])?.stdout;
    Ok(text::excerpt(&String::from_utf8_lossy(&files).replace('\0', "\n"), LISTING_LIMIT))
}

/// The reader of Aider's output.
#[derive(Default)]
struct AiderReader {
    /// Whether the role is a writing role.
    edits_files: bool,
    /// Whether the role's reply is a report in prose.
    writes_report: bool,
    /// Whether Aider is echoing the prompt, which it does between the two history markers.
    is_echoing: bool,
    /// The reply to the latest request.
    reply: Tail,
    longest_reply: String,
    /// Aider's error message about the latest request.
    error: Option<String>,
    /// A failure of the latest request that Aider reported in a notice of its own.
    failure: Option<Failure>,
    has_proposed_edits: bool,
    has_replies: bool,
}

fn reader(role: Role) -> Box<dyn OutputReader> {
    let writes_report = matches!(role, Role::Researcher | Role::Architect);
    let edits_files = role.edits_files();
    Box::new(AiderReader { edits_files, writes_report, ..AiderReader::default() })
}

impl OutputReader for AiderReader {
    fn stdout(&mut self, line: &str, transcript: &mut Transcript) {
        let history_marker = regex!(r"^(TO LLM|LLM RESPONSE) [0-9-]{10}T[0-9:]{8}$");
        if history_marker.is_match(line) {
            self.is_echoing = line.starts_with("TO LLM");
            self.has_replies = true;
            self.begin_reply();
        } else if self.is_echoing {
            // The echo of the prompt is ignored.
        } else if let Some(words) =
            line.strip_prefix("ASSISTANT ").or((line == "ASSISTANT").then_some(""))
        {
            self.reply.push(format!("{words}\n").as_bytes());
            self.has_proposed_edits |= words.starts_with("<<<<<<< SEARCH");
            transcript.retrying = None;
            transcript.note(words);
        } else if line.starts_with(r#"{"event""#) {
            self.read_usage(&serde_json::from_str(line).unwrap_or_default(), transcript);
        } else {
            self.read_notice(line, transcript);
        }
    }

    fn finish(&mut self, exit_code: Option<i32>, transcript: &mut Transcript) {
        if exit_code != Some(0) {
            return;
        }
        let reply = self.reply.text();
        if let Some(failure) = self.failure.take() {
            transcript.outcome = Some(Err(failure));
        } else if let Some(error) = &self.error {
            transcript.outcome = Some(Err(Failure::of_error(error, None)));
        } else if self.edits_files && self.has_proposed_edits && !transcript.has_used_tools {
            transcript
                .fail(Failure::unusable("it applied none of the edits that the model proposed"));
        } else if self.writes_report && self.longest_reply.len() > reply.len() {
            // A report names files, so it is often followed by a mere "Thanks, that is all I need".
            transcript.outcome = Some(Ok(std::mem::take(&mut self.longest_reply)));
        } else if self.has_replies {
            // JSON inside an edit is the project's, not a part of the answer.
            let edit_block =
                regex!(r"(?m)(^.*\n`{3,}.*\n)?^<{5,9} SEARCH(?s:.*?)^>{5,9} REPLACE.*\n(`{3,}\n)?");
            transcript.outcome = Some(Ok(edit_block.replace_all(&reply, "").into_owned()));
        }
    }
}

impl AiderReader {
    fn begin_reply(&mut self) {
        let previous = self.reply.take();
        if previous.len() > self.longest_reply.len() {
            self.longest_reply = previous;
        }
        (self.error, self.failure) = (None, None);
    }

    fn read_usage(&self, event: &Value, transcript: &mut Transcript) {
        // Aider also prints an estimate for a request that was refused, which must not count.
        if event["event"] == "message_send" && !self.reply.text().is_empty() {
            let usage = &event["properties"];
            let input = usage["prompt_tokens"].number();
            let tokens = Tokens { input, cached: 0, output: usage["completion_tokens"].number() };
            transcript.usage.add_request(tokens, usage["cost"].as_f64());
        }
    }

    /// Reads a line that Aider wrote itself, such as an applied edit or an error.
    fn read_notice(&mut self, line: &str, transcript: &mut Transcript) {
        if let Some(path) = line.strip_prefix("Applied edit to ") {
            return transcript.use_tool(ToolUse::Edit(path));
        }
        if line.starts_with("Retrying in ")
            && let Some(error) = self.error.take()
        {
            return transcript.retry(Failure::of_error(&error, None));
        }
        transcript.note(line);
        if let Some(start) = line.find("litellm.").filter(|_| self.reply.text().is_empty()) {
            self.error = Some(line[start..].to_owned());
        } else if let Some(error) = self.error.as_mut().filter(|error| error.len() < 4000) {
            error.push_str(if error.ends_with(' ') { "" } else { " " });
            error.push_str(line);
        } else if line.starts_with("No LLM model was specified")
            || line.contains("requires an OpenRouter API key")
        {
            // It would now wait five minutes for a login in the browser.
            transcript.abandon(Failure::new(FailureKind::Login, line));
        } else if line.starts_with("Output tokens: ~0 of") {
            let why = "the prompt exceeds the model's context window";
            self.failure = Some(Failure::new(FailureKind::ContextTooLong, why));
        } else if line.starts_with("Output tokens: ~") {
            self.failure = Some(Failure::unusable("its reply was cut off at the model's limit"));
        } else if line.starts_with("Empty response received") {
            self.failure = Some(Failure::unusable(line));
        } else if line.ends_with("reflections allowed, stopping.") && self.edits_files {
            self.failure = Some(Failure::unusable("it gave up on applying the model's edits"));
        }
    }
}
