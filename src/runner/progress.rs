//! Runs a plan in one shell, and learns from lines in the output which step is running.
//!
//! One shell keeps whatever a step does to it: the folder, variables, traps and background jobs.

use super::{ClippedText, FailedStep, ScriptPlan, StepAction, clip_message};
use crate::process::{Ending, Moment};

const KEPT_FROM_EACH_END: usize = 8 << 10;

/// The state of a plan that is running: the current step, and what the finished ones showed.
#[derive(Default)]
pub struct ScriptProgress {
    steps: Vec<(StepAction, String)>,
    /// Begins the lines that the shell prints before and after each step.
    marker: String,
    current: Option<usize>,
    /// What the current step has printed, unless it runs tests.
    pub output: ClippedText,
    tests_exit_code: Option<i32>,
    pub tests_ended_at: Option<Moment>,
    /// The step at which the run ended before its tests had begun.
    stop: Option<FailedStep>,
    pub failed_checks: Vec<FailedStep>,
}

impl ScriptProgress {
    /// `marker` is a shell word that no program would print.
    pub fn new(plan: &ScriptPlan, runner: &str, marker: &str) -> Self {
        let mut steps = plan.steps.clone();
        let places = steps.iter_mut().filter(|(action, _)| *action == StepAction::Runner);
        places.for_each(|(_, text)| *text = runner.into());
        Self { steps, marker: marker.into(), ..Self::default() }
    }

    /// The shell text for all the steps, or `None` if the runner runs alone.
    pub fn script(&self) -> Option<String> {
        let marker = &self.marker;
        let step = |(index, (action, text)): (usize, &(StepAction, String))| {
            let (open, close, last) = match action {
                StepAction::Enter => return "( :\n".into(),
                StepAction::Leave => return ") || exit\n".into(),
                StepAction::Check | StepAction::Runner => ('(', ')', ""),
                StepAction::Try => ('{', '}', ""),
                _ => ('{', '}', "[ $karajan_code = 0 ] || exit $karajan_code"),
            };
            format!(
                "echo {marker} {index}; karajan_code=0\n{open} {text}\n{close} || karajan_code=$?\n\
                 echo {marker} {index} $karajan_code; {last}\n"
            )
        };
        (!self.steps.is_empty()).then(|| self.steps.iter().enumerate().map(step).collect())
    }

    /// Splits a line into what a program printed, and the shell's note after it.
    pub fn split<'a>(&self, line: &'a str) -> (&'a str, Option<&'a str>) {
        let found = line.split_once(&self.marker).filter(|_| !self.steps.is_empty());
        found.map_or((line, None), |(text, note)| (text, Some(note)))
    }

    /// Takes in the shell's note. Returns the command that it announces, if any.
    pub fn note(&mut self, note: &str) -> Option<&str> {
        let mut numbers = note.split_whitespace();
        let index: usize = numbers.next()?.parse().ok()?;
        if let Some(code) = numbers.next() {
            self.end_step(Ending::Exited(code.parse().ok()?));
            return None;
        }
        (self.current, self.output) = (Some(index), ClippedText::keeping(KEPT_FROM_EACH_END));
        self.steps.get(index).map(|(_, text)| text.as_str())
    }

    /// Whether what is printed now comes from the tests.
    pub fn is_in_tests(&self) -> bool {
        let action = self.current.and_then(|index| self.steps.get(index)).map(|step| step.0);
        self.steps.is_empty()
            || matches!(action, Some(StepAction::Runner | StepAction::EarlierTests))
    }

    /// How the tests ended, given how the shell did, or else where the run stopped before them.
    pub fn finish(&mut self, shell: Ending) -> (Ending, Option<FailedStep>) {
        if self.is_in_tests() {
            return (shell, None);
        }
        if let Some(code) = self.tests_exit_code {
            if shell != Ending::Exited(0) {
                self.end_step(shell);
            }
            return (Ending::Exited(code), None);
        }
        let step = self.current.and_then(|index| self.steps.get(index));
        let command = step.map_or("sh", |step| &step.1).into();
        let unfinished = FailedStep { command, output: self.output.as_str().into() };
        (shell, Some(self.stop.take().unwrap_or(unfinished)))
    }

    fn end_step(&mut self, ending: Ending) {
        let Some((action, text)) = self.current.take().and_then(|it| self.steps.get(it)) else {
            return;
        };
        let (command, output) = (text.clone(), self.output.as_str());
        if matches!(action, StepAction::Runner | StepAction::EarlierTests) {
            self.tests_ended_at = Some(Moment::now());
        }
        match (action, ending) {
            (StepAction::Runner, Ending::Exited(code)) => self.tests_exit_code = Some(code),
            (StepAction::Try, _) | (_, Ending::Exited(0)) => {}
            (StepAction::EarlierTests, Ending::Exited(code)) => self.tests_exit_code = Some(code),
            (StepAction::Prepare, _) if self.tests_exit_code.is_none() => {
                self.stop = Some(FailedStep { command, output: output.into() });
            }
            _ => {
                let output = clip_message(&format!("{output}It {ending}."));
                self.failed_checks.push(FailedStep { command, output });
            }
        }
    }
}
