//! Runs a plan in one shell, which prints a note before and after each command to show its
//! progress.
//!
//! Using one shell keeps whatever a command does to it: the folder, variables, traps and background
//! jobs.

use super::{ClippedText, FailedCommand, ScriptAction, ScriptAction::*, ScriptPlan, clip_message};
use crate::process::{Ending, Moment};

/// The bytes that are kept from each end of a command's output.
const KEPT_FROM_EACH_END: usize = 8 << 10;

/// The state of a plan that is running: the current command, and what the finished ones showed.
#[derive(Default)]
pub struct ScriptProgress {
    commands: Vec<(ScriptAction, String)>,
    /// The word that begins each of the shell's notes.
    marker: String,
    /// The command that is running.
    current: Option<(ScriptAction, String)>,
    /// What the current command has printed, unless it runs tests.
    pub output: ClippedText,
    tests_exit_code: Option<i32>,
    pub tests_ended_at: Option<Moment>,
    /// The command at which the test run ended before its tests had begun, if it did.
    stop: Option<FailedCommand>,
    pub failed_checks: Vec<FailedCommand>,
}

impl ScriptProgress {
    /// The progress of `plan`, with the command `runner` in the runner's place. `marker` is a shell
    /// word that no program would print.
    pub fn new(plan: &ScriptPlan, runner: &str, marker: &str) -> Self {
        let mut commands = plan.commands.clone();
        let places = commands.iter_mut().filter(|(action, _)| *action == Runner);
        places.for_each(|(_, text)| *text = runner.into());
        Self { commands, marker: marker.into(), ..Self::default() }
    }

    /// The shell text for all the commands, or `None` if the runner runs alone.
    pub fn script(&self) -> Option<String> {
        let marker = &self.marker;
        let shell_text = |(index, (action, text)): (usize, &(ScriptAction, String))| {
            let (open, close, last) = match action {
                Enter => return "( :\n".into(),
                Leave => return ") || exit\n".into(),
                Check | Runner => ('(', ')', ""),
                Try => ('{', '}', ""),
                _ => ('{', '}', "[ $karajan_code = 0 ] || exit $karajan_code"),
            };
            format!(
                "echo {marker} {index}; karajan_code=0\n{open} {text}\n{close} || karajan_code=$?\n\
                 echo {marker} {index} $karajan_code; {last}\n"
            )
        };
        (!self.commands.is_empty())
            .then(|| self.commands.iter().enumerate().map(shell_text).collect())
    }

    /// Splits a line into what a program printed, and the shell's note after it, if there is one.
    pub fn split<'a>(&self, line: &'a str) -> (&'a str, Option<&'a str>) {
        let found = line.split_once(&self.marker).filter(|_| !self.commands.is_empty());
        found.map_or((line, None), |(text, note)| (text, Some(note)))
    }

    /// Takes in a note of the shell: a command's index, and after that command also its exit code.
    /// Returns the text of a command that is starting.
    pub fn note(&mut self, note: &str) -> Option<&str> {
        let mut numbers = note.split_whitespace();
        let index: usize = numbers.next()?.parse().ok()?;
        if let Some(code) = numbers.next() {
            self.end_step(Ending::Exited(code.parse().ok()?));
            return None;
        }
        self.current = self.commands.get(index).cloned();
        self.output = ClippedText::keeping(KEPT_FROM_EACH_END);
        Some(&self.current.as_ref()?.1)
    }

    /// Whether what is printed now comes from the tests.
    pub fn is_in_tests(&self) -> bool {
        self.commands.is_empty() || matches!(self.current, Some((Runner | EarlierTests, _)))
    }

    /// Ends the plan, given how the shell ended. Returns how the tests ended, and the command at
    /// which the script stopped if it never reached them.
    pub fn finish(&mut self, shell: Ending) -> (Ending, Option<FailedCommand>) {
        if self.is_in_tests() {
            return (shell, None);
        }
        if let Some(code) = self.tests_exit_code {
            if shell != Ending::Exited(0) {
                self.end_step(shell);
            }
            return (Ending::Exited(code), None);
        }
        let command = self.current.as_ref().map_or("sh", |current| &current.1).into();
        let unfinished = FailedCommand { command, output: self.output.as_str().into() };
        (shell, Some(self.stop.take().unwrap_or(unfinished)))
    }

    fn end_step(&mut self, ending: Ending) {
        let Some((action, command)) = self.current.take() else { return };
        let output = self.output.as_str();
        if matches!(action, Runner | EarlierTests) {
            self.tests_ended_at = Some(Moment::now());
        }
        match (action, ending) {
            (Runner, Ending::Exited(code)) => self.tests_exit_code = Some(code),
            (Try, _) | (_, Ending::Exited(0)) => {}
            (EarlierTests, Ending::Exited(code)) => self.tests_exit_code = Some(code),
            (Prepare, _) if self.tests_exit_code.is_none() => {
                self.stop = Some(FailedCommand { command, output: output.into() });
            }
            _ => {
                let output = clip_message(&format!("{output}It {ending}."));
                self.failed_checks.push(FailedCommand { command, output });
            }
        }
    }
}
