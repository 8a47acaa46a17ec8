//! An agent inside the sandbox: what it is allowed, and which of its failures the sandbox caused.

use std::path::Path;

use super::agent::{Agent, AgentKind};
use super::clis::{AgentCli, CLIS, LAUNCHERS};
use super::{CallResult, Failure, FailureKind};
use crate::error::Result;
use crate::process::{Environment, SandboxDenial};

impl AgentKind {
    /// The built-in CLI that this agent is, or that its command line starts, as `gemini --acp` and
    /// `npx @scope/codex-acp` do. The CLI needs the same login either way.
    pub(super) fn cli(&self, program: &Path) -> Option<&'static AgentCli> {
        let args = match self {
            Self::BuiltIn(cli) => return Some(cli),
            Self::Command(args) | Self::Acp(args) => args,
        };
        let mut name = program.file_name()?.to_str()?;
        if LAUNCHERS.contains(&name) {
            name = args.iter().find(|arg| !arg.starts_with('-'))?.rsplit('/').next()?;
        }
        CLIS.iter().find(|cli| name.split(['-', '@']).next() == Some(cli.name))
    }
}

impl Agent {
    /// The agent's whole environment: `env`, which is what tests get, plus this agent's keys,
    /// folders and settings.
    pub(super) fn environment_in(&self, env: &Environment) -> Result<Environment> {
        let mut env = env.clone();
        self.access.grant(&mut env);
        // At the top level, bash takes a socket on stdin for a remote login, and reads `~/.bashrc`,
        // which could export a withheld variable again. Claude Code starts it with one.
        if env.get("SHLVL").is_none_or(|level| level.is_empty() || level == "0") {
            env.set("SHLVL", "1");
        }
        env.extend(&self.environment());
        if env.is_confined()
            && let Some(cli) = self.kind.cli(&self.program)
        {
            (cli.confine)(&mut env, &self.access)?;
        }
        Ok(env)
    }

    /// If the call failed because the sandbox denied something, replaces its failure by one that
    /// says so.
    pub(super) fn blame_sandbox(&self, call: &mut CallResult, env: &Environment, root: &Path) {
        let Err(failure) = &call.outcome else { return };
        let agent_text = failure.agent_text();
        let in_words = |words: &str| env.denial_in(words).filter(SandboxDenial::is_certain);
        let is_nested = env.is_confined()
            && agent_text.starts_with("bwrap: ")
            && (agent_text.contains("Permission denied") || agent_text.contains("not permitted"));
        let denial = match failure.kind {
            FailureKind::Crash if is_nested => Some(SandboxDenial::Nesting),
            FailureKind::Crash => in_words(&call.stderr).or_else(|| in_words(agent_text)),
            // Stderr is not searched, since it may warn of denials that did the CLI no harm.
            FailureKind::Login => in_words(agent_text),
            _ => return,
        };
        let lacks_credentials =
            failure.kind == FailureKind::Login || agent_text.to_lowercase().contains("credential");
        let closed = || self.access.closed_credential(env).filter(|_| lacks_credentials);
        // Only a reading role is denied a write to the workspace, and it should not have tried.
        let is_own_fault =
            |it: &SandboxDenial| matches!(it, SandboxDenial::Write(path) if path.starts_with(root));
        if let Some(denial) = denial.filter(|it| !is_own_fault(it)).or_else(closed) {
            call.outcome = Err(Failure::new(FailureKind::Sandbox, denial.to_string()));
            call.denial = Some(denial);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_line_is_known_by_the_program_that_it_starts() {
        for (line, expected) in [
            ("/usr/bin/gemini --acp", Some("gemini")),
            ("claude-agent-acp", Some("claude")),
            ("npx -y @scope/codex-acp@1", Some("codex")),
            ("my-tool --model claude-opus", None),
            ("codexter", None),
            ("npx", None),
        ] {
            let mut words = line.split(' ').map(String::from);
            let (program, args) = (words.next().unwrap(), words.collect());
            let cli = AgentKind::Acp(args).cli(Path::new(&program));
            assert_eq!(cli.map(|it| it.name), expected, "{line}");
        }
    }
}
