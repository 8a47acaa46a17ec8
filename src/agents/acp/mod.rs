//! Drives any agent that speaks the Agent Client Protocol (ACP). No other folder uses its SDK.
//!
//! Start at [`call`]. `exchange` moves lines between the child and `connection`, which speaks the
//! protocol. `turn` records what the agent does, and `permission` decides what it may do.

mod connection;
mod exchange;
mod permission;
mod turn;

use connection::SessionSetup;
use exchange::Exchange;
use permission::PermissionPolicy;
use serde_json::json;
use turn::Turn;

use super::clis::{opencode, opencode_config};
use super::diagnosis::QUERY_TIMEOUT;
use super::launch::Launch;
use super::{Agent, AgentContext, CallRequest, CallResult, SetupProblem, watch};
use crate::config::AgentSettings;
use crate::error::{Error, Result};
use crate::process::{Command, Stream};
use crate::text;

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
    let command = agent.command(context).map(|it| it.args(args).args(&agent.settings.args));
    command.and_then(|it| handshake(as_reader(it, &agent.settings))).map_err(|error| {
        let fix = format!("make `acp` under [agents.{}] start it in its ACP mode", agent.name.name);
        SetupProblem::blocking(error.message, fix)
    })
}

fn handshake(command: Command) -> Result<Option<String>> {
    let dir = command.dir.clone();
    let policy = PermissionPolicy { edits_files: false, root: dir.clone(), dir };
    let mut exchange = Exchange::new(None, Turn::new(policy, 0))?;
    let command = command.stdin_from(&exchange.stdin.path());
    let exit = command.supervise(QUERY_TIMEOUT, &mut |stream: Stream, bytes: &[u8]| {
        Ok(exchange.listen(stream, bytes, &mut String::new()))
    })?;
    let version = exchange.version.take();
    let (call, _) = exchange.finish(exit);
    call.outcome.map(|_| version).map_err(|failure| Error::failed(failure.message))
}

/// Adjusts the command's variables for a reading role, except those that the user has set.
fn as_reader(mut command: Command, settings: &AgentSettings) -> Command {
    // With this variable, Gemini CLI runs the repository's hooks without asking.
    command.env.remove("GEMINI_CLI_TRUST_WORKSPACE");
    let unset = READERS_VARIABLES.iter().filter(|(name, _)| !settings.env.contains_key(*name));
    unset.fold(command, |command, (name, value)| command.env(name, value))
}
