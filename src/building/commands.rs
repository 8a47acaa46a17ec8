//! Runs an installer or a build in the workspace, with its output in the tester's log.

use std::fmt::{self, Display};

use super::{ProgressSink, TreeBuilder};
use crate::config::Role;
use crate::error::Result;
use crate::languages::build::BuildStep;
use crate::process::{Command, Deadlines, Flow, Observer, Refusal, Stream, Tail};
use crate::text;

/// How many bytes from the end of a step's output are kept for messages.
const OUTPUT_LIMIT: usize = 4000;

/// The result of running one install or build command.
#[derive(Debug, Clone)]
pub(super) struct StepResult {
    pub is_success: bool,
    pub script: String,
    /// How the command ended, such as its exit code, and then the end of its output.
    pub outcome: String,
    /// What the sandbox denied the command, if it failed.
    pub refusal: Option<Refusal>,
}

impl StepResult {
    /// The command, and the line of its output that is most likely to say why it failed.
    pub fn summary(&self) -> String {
        let lines = || self.outcome.lines().skip(1).filter(|line| !line.trim().is_empty());
        let error = lines().find(|line| line.to_lowercase().contains("err"));
        let cause = error.or_else(|| lines().last()).unwrap_or(&self.outcome);
        let refusal = self.refusal.iter().map(|it| format!("; {}", it.with_remedy()));
        let (script, cause) = (text::headline(&self.script, 80), text::headline(cause, 160));
        format!("`{script}`: {cause}{}", refusal.collect::<String>())
    }
}

impl Display for StepResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` {}", self.script, self.outcome)
    }
}

impl TreeBuilder<'_> {
    /// Runs `step` with the time limit of the tests. `what` names the step to the user. A failure
    /// that the sandbox surely caused is an error, since it says nothing about the tree.
    pub(super) fn run(
        &self,
        what: &str,
        step: &BuildStep,
        sink: &mut ProgressSink,
    ) -> Result<StepResult> {
        let limit = self.config.limits.timeout_for(Role::Tester);
        let mut result = self.run_within(limit.into(), what, step, sink)?;
        match result.refusal.take() {
            Some(refusal) if refusal.is_certain() => return Err(refusal.error(what)),
            Some(refusal) => result.outcome += &format!("\nNote: {}.", refusal.with_remedy()),
            None => {}
        }
        Ok(result)
    }

    /// Runs `step` within `deadlines`, and leaves a refusal by the sandbox for the caller to judge.
    pub(super) fn run_within(
        &self,
        deadlines: Deadlines,
        what: &str,
        step: &BuildStep,
        sink: &mut ProgressSink,
    ) -> Result<StepResult> {
        (sink.on_activity)(&format!("running {what}"));
        sink.log.line(&format!("\n=== {what} ===\n$ {}", step.script))?;
        let dir = self.workspace.files().make_folder(&step.dir)?;
        let env = if step.has_credentials {
            self.workspace.installing_environment()
        } else {
            self.workspace.environment()
        };
        let command = Command::shell(&step.script, &dir).envs(&env);
        let mut output = LoggedOutput { sink, tail: Tail::new(OUTPUT_LIMIT) };
        let exit = command.envs(&step.env).merge_stderr().supervise(deadlines, &mut output)?;
        tracing::debug!("{what} {}: {}", exit.ending, step.script);
        self.workspace.check_free_space()?;
        let outcome =
            format!("{}:\n{}", exit.ending, text::printable(output.tail.text().trim_end()));
        let refusal = if exit.success() { None } else { env.refusal_in(&outcome) };
        Ok(StepResult { is_success: exit.success(), script: step.script.clone(), outcome, refusal })
    }
}

/// An observer that writes the output of a step to the log, and keeps its end.
struct LoggedOutput<'a, 'm> {
    sink: &'a mut ProgressSink<'m>,
    tail: Tail,
}

impl Observer for LoggedOutput<'_, '_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        (self.sink.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, _: Stream, bytes: &[u8]) -> Result<Flow> {
        self.tail.push(bytes);
        self.sink.log.write(bytes).map(|()| Flow::Continue)
    }
}
