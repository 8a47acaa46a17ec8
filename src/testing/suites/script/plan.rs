//! Decides which commands of a script run, and what the failure of each one means.

use super::{CommandRole::*, ScriptCommand, TestScript};
use crate::languages;
use crate::runner::{Invocation, ScriptAction, ScriptPlan, TermKind::*, TestRunner};

/// One run of a known runner, with the commands around it. A script may start runners several
/// times.
pub struct ScriptPart {
    pub runner: &'static TestRunner,
    pub invocation: Invocation,
    pub plan: ScriptPlan,
}

impl TestScript {
    /// One part for each time that the script starts a known runner. Only runners of the same
    /// language as the last one count, and a run that repeats an earlier one is left out.
    pub fn parts(&self) -> Vec<ScriptPart> {
        let runs = self.distinct_runs();
        let part = |(number, &(index, runner, invocation)): (usize, &(usize, _, &Invocation))| {
            // Each check belongs to the run that follows it, and the last run has the rest.
            let previous = number.checked_sub(1).and_then(|it| runs.get(it)).map(|run| run.0);
            let is_last = number + 1 == runs.len();
            let commands = self.commands.iter().enumerate().map(|(place, command)| {
                let action = match command.action(place > index) {
                    _ if place == index => Some(ScriptAction::Runner),
                    action @ Some(ScriptAction::Enter | ScriptAction::Leave) => action,
                    _ if place > index && !is_last => None,
                    Some(ScriptAction::Check) if Some(place) <= previous => None,
                    action => action,
                };
                (action, command.text.clone())
            });
            ScriptPart { runner, invocation: invocation.clone(), plan: ScriptPlan::new(commands) }
        };
        runs.iter().enumerate().map(part).collect()
    }

    /// The runs that become parts, each with the index of its command.
    fn distinct_runs(&self) -> Vec<(usize, &'static TestRunner, &Invocation)> {
        let runs =
            self.commands.iter().enumerate().filter_map(|(index, command)| match &command.role {
                Runner(runner, invocation) => Some((index, *runner, invocation)),
                _ => None,
            });
        let language = runs.clone().next_back().and_then(|run| languages::of_runner(run.1.name));
        let mut distinct: Vec<(usize, &TestRunner, &Invocation)> = Vec::new();
        for run in runs.filter(|run| language.is_some_and(|it| it.has_runner(run.1.name))) {
            if !distinct.iter().any(|old| old.1.name == run.1.name && repeats(run.2, old.2)) {
                distinct.push(run);
            }
        }
        distinct
    }

    /// The plan and the last test command of a script that is read by its exit code.
    pub fn by_exit_code(&self) -> Option<(ScriptPlan, &str)> {
        let is_unknown = |command: &ScriptCommand| matches!(command.role, Unknown);
        let is_test = |command: &ScriptCommand| {
            let is_named = ["test", "spec", "check"].iter().any(|word| command.text.contains(word));
            command.runs_tests() || (is_unknown(command) && is_named)
        };
        let first = self.commands.iter().position(is_test);
        let first = first.or_else(|| self.commands.iter().position(is_unknown))?;
        let last = self
            .commands
            .iter()
            .rposition(|command| command.runs_tests() || is_unknown(command))?;
        self.around(first, last)
    }

    /// The plan and the last test command of a script that writes a JUnit report to `path`.
    pub fn by_report(&self, path: &str) -> Option<(ScriptPlan, &str)> {
        let is_test = |command: &ScriptCommand| {
            command.runs_tests() || (command.text.contains(path) && matches!(command.role, Unknown))
        };
        let last = self.commands.iter().rposition(|command| command.text.contains(path))?;
        let first = self.commands.iter().take(last + 1).position(is_test)?;
        self.around(first, last).filter(|_| self.commands.get(last).is_some_and(is_test))
    }

    /// The plan around the tests from command `first` to command `last`, and the last one's
    /// command.
    ///
    /// Returns `None` if the script is better run as it stands, because it has no other command or
    /// decides its own exit code.
    fn around(&self, first: usize, last: usize) -> Option<(ScriptPlan, &str)> {
        let commands = self.commands.iter().enumerate().map(|(place, command)| {
            let is_test = command.runs_tests() || matches!(command.role, Unknown);
            let action = match place {
                _ if place == last => Some(ScriptAction::Runner),
                _ if is_test && (first..last).contains(&place) => Some(ScriptAction::EarlierTests),
                _ => command.action(place > last),
            };
            (action, command.text.clone())
        });
        let plan = ScriptPlan::new(commands);
        let is_plain = self.commands.iter().skip(first).all(|command| command.is_required);
        (is_plain && !plan.commands.is_empty()).then_some((plan, &self.commands.get(last)?.text))
    }
}

/// Whether a command runs the same tests as an earlier command of the same runner.
fn repeats(later: &Invocation, earlier: &Invocation) -> bool {
    let choice = |invocation: &Invocation| {
        let mut invocation = invocation.clone();
        invocation.remove_options(&languages::terms(SettingOption).join(" "));
        invocation.remove_switches(&languages::terms(SettingSwitch).join(" "));
        invocation.args
    };
    !later.has_moved && !earlier.has_moved && choice(later) == choice(earlier)
}

impl ScriptCommand {
    fn runs_tests(&self) -> bool {
        matches!(self.role, Runner(..) | Tool(Tests))
    }

    /// How the command is run, or `None` if it is left out. A command after the runner cannot build
    /// anything that the tests use, so it can only be a check.
    fn action(&self, is_after_runner: bool) -> Option<ScriptAction> {
        match self.role {
            Enter => Some(ScriptAction::Enter),
            Leave => Some(ScriptAction::Leave),
            Tool(Check | Tests) | Runner(..) => self.is_required.then_some(ScriptAction::Check),
            Tool(CoverageReport) if is_after_runner => None,
            Tool(Cleanup) if is_after_runner => Some(ScriptAction::Try),
            _ if !self.is_required => Some(ScriptAction::Try),
            Tool(Build) | Unknown if is_after_runner => Some(ScriptAction::Check),
            _ => Some(ScriptAction::Prepare),
        }
    }
}
