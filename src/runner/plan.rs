//! The steps of a test script that run around its runner, and what the failure of each one means.

use StepAction::*;

/// The way in which one step of a plan is run, and what follows if it fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StepAction {
    /// Starts the subshell of a package script.
    Enter,
    /// Ends the subshell of a package script.
    Leave,
    /// Runs a step that the later ones need, so its failure ends the run.
    Prepare,
    /// Runs a step whose failure the script ignores.
    Try,
    /// Runs a step whose failure is reported, and after which the run goes on.
    Check,
    /// Runs tests that come before the last ones, in a command that is read as a whole.
    EarlierTests,
    /// Runs the command that is given to [`super::TestJob::execute`].
    Runner,
}

/// The steps of one run, with their shell text. Without any, the runner's command runs alone.
#[derive(Debug, Clone, Default)]
pub struct ScriptPlan {
    pub steps: Vec<(StepAction, String)>,
}

impl ScriptPlan {
    /// A plan of the steps that have an action. It is empty if only the runner would be left.
    pub fn new(steps: impl Iterator<Item = (Option<StepAction>, String)>) -> Self {
        let steps: Vec<_> = steps.filter_map(|(action, text)| Some((action?, text))).collect();
        let is_bare = |action| matches!(action, Enter | Leave | Runner);
        let has_work = !steps.iter().all(|(action, _)| is_bare(*action));
        Self { steps: if has_work { steps } else { Vec::new() } }
    }

    pub fn without_checks(&self) -> Self {
        let kept = self.steps.iter().filter(|(action, _)| *action != Check);
        Self::new(kept.map(|(action, text)| (Some(*action), text.clone())))
    }

    /// Whether a step before the runner could install it, or change where it is looked for.
    pub fn prepares(&self) -> bool {
        let actions = self.steps.iter().map(|(action, _)| *action);
        let mut before = actions.take_while(|action| *action != Runner);
        before.any(|action| matches!(action, Prepare | Try))
    }
}
