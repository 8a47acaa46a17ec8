//! Runs an installer or a build in the workspace, with its output in the tester's log.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use super::{ProgressSink, TreeBuilder};
use crate::config::Role;
use crate::error::Result;
use crate::process::{Command, Deadlines, Environment, Flow, Observer, Refusal, Stream, Tail};
use crate::text;

const OUTPUT_LIMIT: usize = 4000;

/// A shell command, and where it runs.
#[derive(Debug, Clone, Default)]
pub(super) struct Step {
    pub script: String,
    /// From the repository's root.
    pub dir: PathBuf,
    pub env: Environment,
    /// It installs what the base asks for, which may be private, and so gets the user's credentials.
    pub has_credentials: bool,
}

impl Step {
    pub fn new(script: impl Into<String>, dir: impl AsRef<Path>) -> Self {
        Self { script: script.into(), dir: dir.as_ref().into(), ..Self::default() }
    }

    pub fn env(mut self, variables: &[(&str, &str)]) -> Self {
        variables.iter().for_each(|(name, value)| self.env.set(name, value));
        self
    }
}

/// How a step ended.
#[derive(Debug, Clone)]
pub(super) struct StepResult {
    pub is_success: bool,
    pub script: String,
    /// The exit code or the like, and then the end of the output.
    pub outcome: String,
    /// What the sandbox denied it, if it failed.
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
    /// `what` names the step to the user. It has as long as the tests have. A failure that the
    /// sandbox caused is an error, since it says nothing about the tree.
    pub(super) fn run(
        &self,
        what: &str,
        step: &Step,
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

    pub(super) fn run_within(
        &self,
        deadlines: Deadlines,
        what: &str,
        step: &Step,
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
        self.workspace.check_free_space()?;
        let outcome =
            format!("{}:\n{}", exit.ending, text::printable(output.tail.text().trim_end()));
        let refusal = if exit.success() { None } else { env.refusal_in(&outcome) };
        Ok(StepResult { is_success: exit.success(), script: step.script.clone(), outcome, refusal })
    }
}

/// A path as one word of a shell command.
pub(super) fn quoted(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into_owned()
}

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
