//! Drives any agent that speaks the Agent Client Protocol (ACP). No other folder uses its SDK.
//!
//! Start at [`call`]. `exchange` moves lines between the child and `connection`, which speaks the
//! protocol. `turn` records what the agent does, with the help of `notice`. `permission`
//! decides what it may do, and `modes` makes it ask.

mod connection;
mod exchange;
mod modes;
mod notice;
mod permission;
mod turn;

use std::time::Duration;

use connection::SessionSetup;
use exchange::Exchange;
use permission::PermissionPolicy;
use serde_json::json;
use turn::Turn;

use super::clis::{opencode, opencode_config};
use super::diagnosis::QUERY_TIMEOUT;
use super::launch::Launch;
use super::{
    Agent, AgentContext, CallRequest, CallResult, Failure, FailureKind, SetupProblem, watch,
};
use crate::config::AgentSettings;
use crate::error::Result;
use crate::process::{Command, Stream};
use crate::text;

/// How long a run's pre-flight check waits for a handshake.
const PREFLIGHT_TIMEOUT: Duration = Duration::from_secs(5);
/// How many bytes of an attached file are put into the prompt.
const ATTACHMENT_LIMIT: usize = 1 << 20;

/// Variables that make OpenCode ask for permission in a reading role. By default it never asks, and
/// a repository's config could overrule a setting. Every agent gets them, since a command line does
/// not reveal which agent it starts.
const READERS_VARIABLES: [(&str, &str); 3] = [
    (
        "OPENCODE_PERMISSION",
        r#"{"*":"ask","bash":"ask","edit":"ask","read":"allow","glob":"allow","grep":"allow"}"#,
    ),
    ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
    ("OPENCODE_PURE", "1"),
];

/// Makes one call of the agent, whose configured arguments are `args`.
pub fn call(mut launch: Launch, args: &[String], request: &mut CallRequest) -> Result<CallResult> {
    let edits_files = request.role.edits_files();
    launch.args(args.iter().chain(&launch.settings.args));
    launch.escape_commands();
    // Some agents do not open files that git ignores.
    for file in request.attachments() {
        let content = text::excerpt(&request.scratch_files().read_text(&file)?, ATTACHMENT_LIMIT);
        let name = file.strip_prefix(request.root).unwrap_or(&file).display();
        launch.add_to_prompt(&format!("Here is {name}:\n\n{}", text::fenced(&content)));
    }
    if edits_files {
        opencode::keep_no_snapshots(&mut launch, request)?;
        launch.insertions.extend(opencode::insertions(request));
    } else {
        launch.command = as_reader(launch.command, launch.settings);
        keep_opencodes_models(&mut launch, request)?;
    }

    let (dir, model) = (request.dir.to_owned(), launch.model.map(str::to_owned));
    let policy = PermissionPolicy { edits_files, dir: dir.clone(), root: request.root.into() };
    let continued = launch.session.continued().map(str::to_owned);
    let setup = SessionSetup { dir, model, is_reader: !edits_files, continued };
    let turn = Turn::new(policy, request.reply_limit);
    let mut exchange = Exchange::new(Some((setup, launch.prompt)), turn)?;
    let command = launch.command.stdin_from(&exchange.stdin.path());
    let ended = watch::run(&command, request, &mut |stream, bytes, log| {
        let flow = exchange.listen(stream, bytes, log);
        launch.session.note_id(exchange.session_id.as_deref());
        flow
    });
    let cleared = launch.insertions.iter().try_for_each(|it| it.remove(request.root));
    let (exit, stderr) = ended?;
    let (mut call, rest_of_log) = exchange.finish(exit);
    call.warnings.extend(cleared.err().map(|it| format!("could not clear what it left: {it}")));
    request.log.write(text::printable(&rest_of_log).as_bytes())?;
    Ok(CallResult { stderr, ..call })
}

/// Passes the project's choice of models on to OpenCode. If that choice cannot be read, OpenCode
/// gets no provider at all. Other agents ignore these settings.
fn keep_opencodes_models(launch: &mut Launch, request: &mut CallRequest) -> Result<()> {
    let routing = match opencode_config::project_routing(request.dir, request.root) {
        Ok(routing) => routing,
        Err(error) => {
            request.log.line(&format!("! {error}"))?;
            json!({"enabled_providers": []})
        }
    };
    opencode_config::apply(launch, routing, json!({}))
}

/// Returns the version that the agent gives in its handshake. No session is opened, so no model is
/// called.
pub fn ask_version(
    agent: &Agent,
    args: &[String],
    context: AgentContext,
) -> Result<Option<String>, SetupProblem> {
    handshake(agent, args, context, QUERY_TIMEOUT).map_err(|failure| not_acp(agent, &failure))
}

/// The problem of an agent that fails its handshake. One that is only slow may still work, as when
/// `npx` first downloads it.
pub fn failure_to_start(
    agent: &Agent,
    args: &[String],
    context: AgentContext,
) -> Option<SetupProblem> {
    let failure = handshake(agent, args, context, PREFLIGHT_TIMEOUT).err()?;
    (failure.kind != FailureKind::Timeout).then(|| not_acp(agent, &failure))
}

fn not_acp(agent: &Agent, failure: &Failure) -> SetupProblem {
    let name = &agent.name.name;
    let fix = format!("make `acp` under [agents.{name}] start it in its ACP mode");
    SetupProblem::blocking(format!("{name} does not start: {}", failure.message), fix)
}

/// Starts the agent, and returns the version that it gives.
fn handshake(
    agent: &Agent,
    args: &[String],
    context: AgentContext,
    timeout: Duration,
) -> Result<Option<String>, Failure> {
    let shake_hands = || -> Result<_> {
        let command = agent.command(context)?.args(args).args(&agent.settings.args);
        let dir = command.dir.clone();
        let policy = PermissionPolicy { edits_files: false, root: dir.clone(), dir };
        let mut exchange = Exchange::new(None, Turn::new(policy, 0))?;
        let command = as_reader(command, &agent.settings).stdin_from(&exchange.stdin.path());
        let exit = command.supervise(timeout, &mut |stream: Stream, bytes: &[u8]| {
            Ok(exchange.listen(stream, bytes, &mut String::new()))
        })?;
        let version = exchange.version.take();
        Ok(exchange.finish(exit).0.outcome.map(|_| version))
    };
    shake_hands().map_err(|error| Failure::new(FailureKind::Crash, error.message))?
}

/// Adjusts the command's variables for a reading role, except those that the user has set.
fn as_reader(mut command: Command, settings: &AgentSettings) -> Command {
    // With this variable, Gemini CLI runs the repository's hooks without asking.
    command.env.remove("GEMINI_CLI_TRUST_WORKSPACE");
    let unset = READERS_VARIABLES.iter().filter(|(name, _)| !settings.env.contains_key(*name));
    unset.fold(command, |command, (name, value)| command.env(name, value))
}
