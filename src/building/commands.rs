//! Runs an installer or a build in the workspace, with its output in the tester's log.

use std::fmt::{self, Display};

use super::{ProgressSink, TreeBuilder};
use crate::config::Role;
use crate::error::Result;
use crate::languages::build::BuildCommand;
use crate::process::{Command, Deadlines, Flow, SandboxDenial, Stream, Tail};
use crate::text;

/// How many bytes from the end of a command's output are kept for messages.
const OUTPUT_LIMIT: usize = 4000;

/// The result of running one install or build command.
#[derive(Debug, Clone)]
pub(super) struct CommandResult {
    pub is_success: bool,
    pub script: String,
    /// How the command ended, such as its exit code, and then the end of its output.
    pub outcome: String,
    /// What the sandbox denied the command, if it failed.
    pub denial: Option<SandboxDenial>,
}

impl CommandResult {
    /// The command, and the line of its output that is most likely to say why it failed.
    pub fn summary(&self) -> String {
        let lines = || self.outcome.lines().skip(1).filter(|line| !line.trim().is_empty());
        let error = lines().find(|line| line.to_lowercase().contains("err"));
        let cause = error.or_else(|| lines().last()).unwrap_or(&self.outcome);
        let denial = self.denial.iter().map(|it| format!("; {}", it.with_remedy()));
        let (script, cause) = (text::headline(&self.script, 80), text::headline(cause, 160));
        format!("`{script}`: {cause}{}", denial.collect::<String>())
    }
}

impl Display for CommandResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.script, self.outcome)
    }
}

impl TreeBuilder<'_> {
    /// Runs `command` with the time limit of the tests. `what` names the command to the user. A
    /// failure that the sandbox surely caused is an error, since it says nothing about the tree.
    pub(super) fn run(
        &self,
        what: &str,
        command: &BuildCommand,
        sink: &mut ProgressSink,
    ) -> Result<CommandResult> {
        let limit = self.config.limits.timeout_for(Role::TestRun);
        let mut result = self.run_within(limit.into(), what, command, sink)?;
        match result.denial.take() {
            Some(denial) if denial.is_certain() => return Err(denial.error(what)),
            Some(denial) => result.outcome += &format!("\nNote: {}.", denial.with_remedy()),
            None => {}
        }
        Ok(result)
    }

    /// Runs `command` within `deadlines`, and leaves a denial by the sandbox for the caller to
    /// judge.
    pub(super) fn run_within(
        &self,
        deadlines: Deadlines,
        what: &str,
        command: &BuildCommand,
        sink: &mut ProgressSink,
    ) -> Result<CommandResult> {
        (sink.on_activity)(&format!("running {what}"));
        sink.log.line(&format!("\n=== {what} ===\n$ {}", command.script))?;
        let dir = self.workspace.files().make_folder(&command.dir)?;
        let env = if command.has_credentials {
            self.workspace.installing_environment()
        } else {
            self.workspace.environment()
        };
        let shell = Command::shell(&command.script, &dir).envs(&env);
        let mut tail = Tail::new(OUTPUT_LIMIT);
        let on_output = |_: Stream, bytes: &[u8]| {
            tail.push(bytes);
            sink.log.write(bytes).map(|()| Flow::Continue)
        };
        let mut observer = (sink.on_start, on_output);
        let exit = shell.envs(&command.env).merge_stderr().supervise(deadlines, &mut observer)?;
        tracing::debug!("{what} {}: {}", exit.ending, command.script);
        self.workspace.check_free_space()?;
        let outcome = format!("{}:\n{}", exit.ending, text::printable(tail.text().trim_end()));
        let denial = if exit.success() { None } else { env.denial_in(&outcome) };
        let script = command.script.clone();
        Ok(CommandResult { is_success: exit.success(), script, outcome, denial })
    }
}
