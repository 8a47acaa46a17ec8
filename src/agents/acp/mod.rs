//! Any agent that speaks the Agent Client Protocol. Nothing outside this folder knows its SDK.

mod connection;
mod exchange;
mod permission;
mod turn;

use connection::Setup;
use exchange::Exchange;
use permission::Policy;
use serde_json::json;
use turn::Turn;

use super::clis::{opencode, opencode_config};
use super::diagnosis::PROBE_TIMEOUT;
use super::launch::Launch;
use super::watch::{self, Listener};
use super::{Agent, AgentContext, Call, Request, SetupProblem};
use crate::config::AgentSettings;
use crate::error::{Error, Result};
use crate::process::{Command, Stream};
use crate::text;

const HANDED_FILE_LIMIT: usize = 1 << 20;

/// OpenCode asks for nothing unless it is told to, and a repository's config could overrule that.
/// Every agent gets these, since a command line does not say what is behind it.
const READERS_VARIABLES: [(&str, &str); 3] = [
    (
        "OPENCODE_PERMISSION",
        r#"{"*":"ask","bash":"ask","edit":"ask","read":"allow","glob":"allow","grep":"allow"}"#,
    ),
    ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
    ("OPENCODE_PURE", "1"),
];

pub fn call(mut launch: Launch, args: &[String], request: &mut Request) -> Result<Call> {
    let edits_files = request.role.edits_files();
    launch.args(args.iter().chain(&launch.settings.args));
    launch.defuse_commands();
    // Some agents do not open files that git ignores.
    for file in request.handed_files() {
        let content = text::excerpt(&request.scratch_files().read_text(&file)?, HANDED_FILE_LIMIT);
        let name = file.strip_prefix(request.root).unwrap_or(&file).display();
        launch.add_to_prompt(&format!("Here is {name}:\n\n{}", text::fenced(&content)));
    }
    if edits_files {
        launch.litter.extend(opencode::litter(request));
    } else {
        launch.command = as_reader(launch.command, launch.settings);
        keep_opencodes_models(&mut launch, request)?;
    }

    let (dir, model) = (request.dir.to_owned(), launch.model.map(str::to_owned));
    let policy = Policy { edits_files, dir: dir.clone(), root: request.root.into() };
    let setup = Setup { dir, model, is_reader: !edits_files };
    let turn = Turn::new(policy, request.reply_limit);
    let mut exchange = Exchange::new(Some((setup, launch.prompt)), turn)?;
    let command = launch.command.stdin_from(&exchange.stdin.path());
    let ended = watch::run(&command, request, &mut exchange);
    let cleared = launch.litter.iter().try_for_each(|litter| litter.clear(request.root));
    let (exit, stderr) = ended?;
    let (mut call, rest_of_log) = exchange.finish(exit);
    call.warnings.extend(cleared.err().map(|it| format!("could not clear what it left: {it}")));
    request.log.write(text::printable(&rest_of_log).as_bytes())?;
    Ok(Call { stderr, ..call })
}

/// Where the project's choice of models is unknown, OpenCode gets no provider. Any other agent is
/// none the worse for that.
fn keep_opencodes_models(launch: &mut Launch, request: &mut Request) -> Result<()> {
    let routing = match opencode_config::project_routing(request) {
        Ok(routing) => routing,
        Err(error) => {
            request.log.line(&format!("! {error}"))?;
            json!({"enabled_providers": []})
        }
    };
    opencode_config::apply(launch, routing, json!({}))
}

/// The version that the agent gives in its handshake. It gets no session, so it calls no model.
pub fn greet(
    agent: &Agent,
    args: &[String],
    context: AgentContext,
) -> Result<Option<String>, SetupProblem> {
    let command = agent.command(context).map(|it| it.args(args).args(&agent.settings.args));
    command.and_then(|it| shake_hands(as_reader(it, &agent.settings))).map_err(|error| {
        let fix = format!("make `acp` under [agents.{}] start it in its ACP mode", agent.name.name);
        SetupProblem::blocking(error.message, fix)
    })
}

fn shake_hands(command: Command) -> Result<Option<String>> {
    let policy = Policy { edits_files: false, dir: command.dir.clone(), root: command.dir.clone() };
    let mut exchange = Exchange::new(None, Turn::new(policy, 0))?;
    let command = command.stdin_from(&exchange.stdin.path());
    let exit = command.supervise(PROBE_TIMEOUT, &mut |stream: Stream, bytes: &[u8]| {
        Ok(exchange.listen(stream, bytes, &mut String::new()))
    })?;
    let version = exchange.version.take();
    let (call, _) = exchange.finish(exit);
    call.outcome.map(|_| version).map_err(|failure| Error::failed(failure.message))
}

fn as_reader(mut command: Command, settings: &AgentSettings) -> Command {
    // With this, Gemini CLI runs the repository's hooks, for which nobody is asked.
    command.env.remove("GEMINI_CLI_TRUST_WORKSPACE");
    let unset = READERS_VARIABLES.iter().filter(|(name, _)| !settings.env.contains_key(*name));
    unset.fold(command, |command, (name, value)| command.env(name, value))
}
