//! Which steps of a script run, and what the failure of each one means.

use super::{Role, Script, Step};
use crate::runner::{Invocation, Language, Runner};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Enter,
    Leave,
    /// The steps after it need it, so its failure ends the run.
    Prepare,
    /// The script does not mind its failure.
    Try,
    Check,
    /// Tests that come before the last ones, in a command that is read as a whole.
    EarlierTests,
    /// The place of the command that is given to [`crate::runner::Job::execute`].
    Runner,
}

/// The steps of one run. Without any, the runner's command runs alone.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub(super) steps: Vec<(Action, String)>,
}

/// One run of a known runner. A script has several if it runs its tests in portions.
pub struct Part {
    pub runner: &'static Runner,
    pub invocation: Invocation,
    pub plan: Plan,
}

impl Plan {
    /// Leaves out the steps that have nothing to do, and the plan itself if only the runner is left.
    fn new(steps: impl Iterator<Item = (Option<Action>, String)>) -> Self {
        let steps: Vec<_> = steps.filter_map(|(action, text)| Some((action?, text))).collect();
        let is_bare = |action| matches!(action, Action::Enter | Action::Leave | Action::Runner);
        let has_work = !steps.iter().all(|(action, _)| is_bare(*action));
        Self { steps: if has_work { steps } else { Vec::new() } }
    }

    pub fn without_checks(&self) -> Self {
        let steps = self.steps.iter().cloned();
        Self::new(steps.map(|(action, text)| ((action != Action::Check).then_some(action), text)))
    }

    /// Whether a step before the runner could install it, or change where it is looked for.
    pub fn prepares(&self) -> bool {
        let actions = self.steps.iter().map(|(action, _)| *action);
        let mut before = actions.take_while(|action| *action != Action::Runner);
        before.any(|action| matches!(action, Action::Prepare | Action::Try))
    }
}

impl Script {
    /// A part for each known runner of the last one's language, unless it repeats an earlier one.
    pub fn parts(&self) -> Vec<Part> {
        let runs = self.distinct_runs();
        let part = |(number, &(index, runner, invocation)): (usize, &(usize, _, &Invocation))| {
            // Each check belongs to the run that follows it, and the last run has the rest.
            let previous = number.checked_sub(1).and_then(|it| runs.get(it)).map(|run| run.0);
            let is_last = number + 1 == runs.len();
            let steps = self.steps.iter().enumerate().map(|(place, step)| {
                let action = match step.action(place > index) {
                    _ if place == index => Some(Action::Runner),
                    action @ Some(Action::Enter | Action::Leave) => action,
                    _ if place > index && !is_last => None,
                    Some(Action::Check) if Some(place) <= previous => None,
                    action => action,
                };
                (action, step.text.clone())
            });
            Part { runner, invocation: invocation.clone(), plan: Plan::new(steps) }
        };
        runs.iter().enumerate().map(part).collect()
    }

    fn distinct_runs(&self) -> Vec<(usize, &'static Runner, &Invocation)> {
        let runs = self.steps.iter().enumerate().filter_map(|(index, step)| match &step.role {
            Role::Runner(runner, invocation) => Some((index, *runner, invocation)),
            _ => None,
        });
        let language = runs.clone().next_back().map(|run| Language::with_runner(run.1.name));
        let mut distinct: Vec<(usize, &Runner, &Invocation)> = Vec::new();
        for run in runs.filter(|run| Some(Language::with_runner(run.1.name)) == language) {
            if !distinct.iter().any(|old| old.1.name == run.1.name && run.2.repeats(old.2)) {
                distinct.push(run);
            }
        }
        distinct
    }

    /// The plan and the last test command of a script that is read by its exit code.
    pub fn by_exit_code(&self) -> Option<(Plan, &str)> {
        let is_unknown = |step: &Step| matches!(step.role, Role::Unknown);
        let is_test = |step: &Step| {
            let is_named = ["test", "spec", "check"].iter().any(|word| step.text.contains(word));
            step.runs_tests() || (is_unknown(step) && is_named)
        };
        let first = self.steps.iter().position(is_test);
        let first = first.or_else(|| self.steps.iter().position(is_unknown))?;
        let last = self.steps.iter().rposition(|step| step.runs_tests() || is_unknown(step))?;
        self.around(first, last)
    }

    /// The same for a script that writes a report to `path`.
    pub fn by_report(&self, path: &str) -> Option<(Plan, &str)> {
        let is_test = |step: &Step| {
            step.runs_tests() || (step.text.contains(path) && matches!(step.role, Role::Unknown))
        };
        let last = self.steps.iter().rposition(|step| step.text.contains(path))?;
        let first = self.steps.iter().take(last + 1).position(is_test)?;
        self.around(first, last).filter(|_| self.steps.get(last).is_some_and(is_test))
    }

    /// `None` if the command is better run as it stands: it has no other step, or it decides for
    /// itself what its exit code is.
    fn around(&self, first: usize, last: usize) -> Option<(Plan, &str)> {
        let steps = self.steps.iter().enumerate().map(|(place, step)| {
            let is_test = step.runs_tests() || matches!(step.role, Role::Unknown);
            let action = match place {
                _ if place == last => Some(Action::Runner),
                _ if is_test && (first..last).contains(&place) => Some(Action::EarlierTests),
                _ => step.action(place > last),
            };
            (action, step.text.clone())
        });
        let plan = Plan::new(steps);
        let is_plain = self.steps.iter().skip(first).all(|step| step.is_required);
        (is_plain && !plan.steps.is_empty()).then_some((plan, &self.steps.get(last)?.text))
    }
}

impl Step {
    fn runs_tests(&self) -> bool {
        matches!(self.role, Role::Runner(..) | Role::Tests)
    }

    /// `None` if the step is not run. Nothing after the runner builds what the tests use, so it
    /// can only check.
    fn action(&self, is_after_runner: bool) -> Option<Action> {
        match self.role {
            Role::Enter => Some(Action::Enter),
            Role::Leave => Some(Action::Leave),
            Role::Check | Role::Tests | Role::Runner(..) => {
                self.is_required.then_some(Action::Check)
            }
            Role::Publication if is_after_runner => None,
            Role::Cleanup if is_after_runner => Some(Action::Try),
            _ if !self.is_required => Some(Action::Try),
            Role::Build | Role::Unknown if is_after_runner => Some(Action::Check),
            _ => Some(Action::Prepare),
        }
    }
}
