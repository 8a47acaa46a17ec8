//! An agent's name, resolved to a program that can be called.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tracing::debug;

use super::clis::{AgentCli, CLIS};
use super::launch::Launch;
use super::sessions::CallSession;
use super::{AgentContext, CallRequest, CallResult, acp, built_in, command};
use crate::config::{AgentName, AgentSettings, Config};
use crate::error::{Error, Result};
use crate::process::{Command, Environment};
use crate::sandbox::AgentAccess;
use crate::text;

/// The names of the built-in agents, in order of preference.
pub fn built_in_names() -> Vec<&'static str> {
    CLIS.iter().map(|cli| cli.name).collect()
}

/// An agent that is ready to be called: its program has been found, and its settings read.
#[derive(Debug, Clone)]
pub struct Agent {
    pub name: AgentName,
    pub(super) kind: AgentKind,
    /// The full path of the agent's program.
    pub(super) program: PathBuf,
    pub(super) settings: AgentSettings,
    /// The keys and folders that the agent gets inside the sandbox.
    pub(super) access: AgentAccess,
    /// The `wrapper` setting, with its program looked up.
    wrapper: Vec<OsString>,
    /// Whether the CLI's login may be in the database of its sessions, once that has been asked.
    pub(super) needs_users_database: OnceLock<bool>,
}

/// The way in which Karajan talks to an agent.
#[derive(Debug, Clone)]
pub(super) enum AgentKind {
    /// A CLI whose arguments and output Karajan knows.
    BuiltIn(&'static AgentCli),
    /// Any program, with its arguments from the `command` setting.
    Command(Vec<String>),
    /// A program that speaks the Agent Client Protocol, with its arguments from the `acp` setting.
    Acp(Vec<String>),
}

impl Agent {
    /// Finds the agent's program and settings, without starting a process. A relative path in the
    /// settings is relative to `project`.
    pub fn resolve(name: &AgentName, config: &Config, project: &Path) -> Result<Self> {
        let settings = config.agents.get(&name.name).cloned().unwrap_or_default();
        let mut env = Environment::default();
        settings.env.iter().for_each(|(name, value)| env.set(name, value));
        let find = |program: &str, hint: String| {
            env.find_program(program, project).ok_or_else(|| {
                let what = format!("`{program}` was not found or is not executable");
                Error::usage(format!("the agent `{name}` cannot run: {what}"), hint)
            })
        };
        let correct = |key| format!("install it, or correct `{key}` under [agents.{}]", name.name);

        let (kind, program) = kind_and_program(&name.name, config)?;
        let hint = match kind {
            AgentKind::BuiltIn(cli) => {
                format!("install it with `{}`, or choose another agent", cli.install)
            }
            AgentKind::Command(_) => correct("command"),
            AgentKind::Acp(_) => correct("acp"),
        };
        let program = find(program, hint)?;
        let mut wrapper: Vec<OsString> = settings.wrapper.iter().map(Into::into).collect();
        if let Some(first) = settings.wrapper.first() {
            wrapper[0] = find(first, correct("wrapper"))?.into();
        }
        let mut access = AgentAccess::of(name, kind.cli(&program).map(|it| it.access), config);
        if !matches!(kind, AgentKind::BuiltIn(_)) {
            access = access.with_every_key();
        }
        let (name, needs_users_database) = (name.clone(), OnceLock::new());
        Ok(Self { name, kind, program, settings, access, wrapper, needs_users_database })
    }

    /// Sends the agent one prompt, and waits for it to end. A failure of the agent is part of the
    /// [`CallResult`]. The result is an error only if Karajan is interrupted or cannot do its own
    /// part, such as writing its files.
    pub fn call(&self, mut request: CallRequest) -> Result<CallResult> {
        // An earlier agent's `git clean` may have removed the folder.
        fs_err::create_dir_all(request.scratch)?;
        let folder = tempfile::Builder::new().prefix("call-").tempdir_in(request.scratch)?;
        let model = self.name.model.as_deref();
        let context = AgentContext { dir: request.dir, env: request.env };
        let mut command = self.command(context)?;
        command.env.set("KARAJAN_ROLE", request.role.name());
        command.env.set("KARAJAN_STEP", request.step.to_string());
        command.env.set("KARAJAN_ATTEMPT", request.attempt.to_string());
        match model {
            Some(model) => command.env.set("KARAJAN_MODEL", model),
            None => command.env.remove("KARAJAN_MODEL"),
        }
        let session = CallSession::open(self, &request, &mut command.env, folder.path());
        let env = command.env.clone();
        let mut launch = Launch {
            agent: self,
            command,
            last_args: Vec::new(),
            prompt: request.instructions.put_into(request.prompt),
            model,
            settings: &self.settings,
            folder: folder.path(),
            session: &session,
            insertions: Vec::new(),
            file_watchers: Vec::new(),
            warnings: Vec::new(),
        };
        self.arrange_instructions(&mut launch, &request);
        let mut call = match &self.kind {
            AgentKind::Command(args) => command::call(launch, args, &mut request),
            AgentKind::Acp(args) => acp::call(launch, args, &mut request),
            AgentKind::BuiltIn(cli) => {
                built_in::call(cli, launch, &mut request, &|| self.versions(cli, context))
            }
        }?;
        session.close(&mut call, request.env);
        self.blame_sandbox(&mut call, &env, request.root);
        match &call.outcome {
            Ok(reply) => debug!(bytes = reply.len(), "{} replied", self.name),
            Err(it) => debug!(kind = ?it.kind, "{} failed: {}", self.name, it.message),
        }
        Ok(call)
    }

    /// The same agent for a call outside `project`. Its own arguments may name the project's files,
    /// as `python tools/agent.py` does, and those get their full paths.
    pub fn with_full_paths(&self, project: &Path) -> Self {
        let mut agent = self.clone();
        let own_args: &mut [String] = match &mut agent.kind {
            AgentKind::Command(args) | AgentKind::Acp(args) => args,
            AgentKind::BuiltIn(_) => &mut [],
        };
        for arg in own_args.iter_mut().chain(&mut agent.settings.args) {
            if project.join(&arg).is_file() {
                *arg = project.join(&arg).to_string_lossy().into_owned();
            }
        }
        let wrappers_files = agent.wrapper.iter_mut().filter(|arg| project.join(arg).is_file());
        wrappers_files.for_each(|arg| *arg = project.join(&arg).into());
        agent
    }

    /// The command line to show to the user. It leaves out the arguments that Karajan adds for a
    /// built-in CLI, since those depend on the role.
    pub fn command_line(&self) -> String {
        let program = self.program.display().to_string();
        shell_words::join(
            self.settings.wrapper.iter().chain([&program]).chain(self.all_arguments()),
        )
    }

    /// The command that starts the program inside its wrapper, with no arguments yet.
    pub(super) fn command(&self, AgentContext { dir, env }: AgentContext) -> Result<Command> {
        let command = match self.wrapper.split_first() {
            Some((wrapper, args)) => Command::new(wrapper, dir).args(args).arg(&self.program),
            None => Command::new(&self.program, dir),
        };
        Ok(command.envs(&self.environment_in(env)?))
    }

    /// The changes to the environment that the agent's settings ask for.
    pub(super) fn environment(&self) -> Environment {
        let mut env = Environment::default();
        if self.settings.withhold_api_key {
            let clis = match self.kind {
                AgentKind::BuiltIn(cli) => std::slice::from_ref(cli),
                _ => CLIS,
            };
            clis.iter().flat_map(|cli| cli.api_keys).for_each(|key| env.remove(key));
        }
        self.settings.env.iter().for_each(|(name, value)| env.set(name, value));
        env
    }
}

/// Works out the agent's kind and the name of its program. A `command` or `acp` under a built-in
/// agent's name replaces that agent.
fn kind_and_program<'a>(name: &str, config: &'a Config) -> Result<(AgentKind, &'a str)> {
    let settings = config.agents.get(name);
    let command = settings.and_then(|settings| settings.command.as_deref());
    let acp = settings.and_then(|settings| settings.acp.as_deref());
    match (command, acp, CLIS.iter().find(|cli| cli.name == name)) {
        (Some(_), Some(_), _) => Err(Error::usage(
            format!("the agent `{name}` has both `command` and `acp`"),
            format!("keep one of them under [agents.{name}]"),
        )),
        (Some([program, args @ ..]), _, _) => Ok((AgentKind::Command(args.to_vec()), program)),
        (_, Some([program, args @ ..]), _) => Ok((AgentKind::Acp(args.to_vec()), program)),
        (None, None, Some(cli)) => Ok((AgentKind::BuiltIn(cli), cli.name)),
        _ if settings.is_some() => Err(Error::usage(
            format!("the agent `{name}` has no program to run"),
            format!("add `command = [\"my-tool\"]` under [agents.{name}]"),
        )),
        _ => Err(unknown(name, config)),
    }
}

/// The error for an unknown agent name.
fn unknown(name: &str, config: &Config) -> Error {
    let own = config.agents.keys().map(String::as_str).filter(|it| !built_in_names().contains(it));
    let known = [built_in_names(), own.collect()].concat();
    let hint = text::suggestion(name, known.iter().copied()).unwrap_or_else(|| {
        format!("choose one of {}, or give it a `command` under [agents.{name}]", known.join(", "))
    });
    Error::usage(format!("there is no agent named `{name}`"), hint)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    fn denial(name: &str, config: &str) -> String {
        let config = toml::from_str(config).unwrap();
        let error = Agent::resolve(&name.parse().unwrap(), &config, Path::new("/")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Usage);
        format!("{error}; {}", error.hint.clone().unwrap())
    }

    #[test]
    fn an_agent_that_cannot_run_is_refused_with_a_fix() {
        for (name, config, expected) in [
            ("cluade:opus", "", "did you mean `claude`?"),
            ("zzz", "", "choose one of claude, codex"),
            ("codex", "agents.codex.env.PATH = '/nowhere'", "npm install -g @openai/codex"),
            ("mine", "agents.mine.acp = ['./missing']", "correct `acp`"),
            ("mine", "agents.mine = { acp = ['sh'], command = ['sh'] }", "keep one of them"),
            ("mine", "agents.mine.command = []", "has no program to run"),
            ("mine", "agents.mine.command = ['./missing']", "`./missing` was not found"),
            (
                "mine",
                "agents.mine = { command = ['sh'], wrapper = ['./jail'] }",
                "correct `wrapper`",
            ),
        ] {
            let denial = denial(name, config);
            assert!(denial.contains(expected), "{denial}");
        }
    }

    #[test]
    fn a_relative_program_is_found_from_the_project() {
        let config = toml::from_str("agents.mine.command = ['./sh']").unwrap();
        let agent = Agent::resolve(&"mine".parse().unwrap(), &config, Path::new("/bin")).unwrap();
        assert_eq!(agent.program, Path::new("/bin/sh"));
    }
}
