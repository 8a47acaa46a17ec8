//! The commands of a test script that run before and after its runner, and what the failure of each
//! one means.

use ScriptAction::*;

/// The way in which one command of a plan is run, and what follows if it fails.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScriptAction {
    /// Starts the subshell of a package script.
    Enter,
    /// Ends the subshell of a package script.
    Leave,
    /// Runs a command that the later ones need, so its failure ends the test run.
    Prepare,
    /// Runs a command whose failure the script ignores.
    Try,
    /// Runs a command whose failure is reported, and after which the script goes on.
    Check,
    /// Runs a test command that is not the script's last, in a script that is judged by one exit
    /// code or one report.
    EarlierTests,
    /// Runs the command that is given to [`super::TestJob::execute`].
    Runner,
}

/// The commands of one test run, with their shell text. Without any, the runner's command runs
/// alone.
#[derive(Debug, Clone, Default)]
pub struct ScriptPlan {
    pub commands: Vec<(ScriptAction, String)>,
}

impl ScriptPlan {
    /// A plan of the commands that have an action. It is empty if only the runner would be left.
    pub fn new(commands: impl Iterator<Item = (Option<ScriptAction>, String)>) -> Self {
        let commands = Vec::from_iter(commands.filter_map(|(action, text)| Some((action?, text))));
        let is_bare = |action| matches!(action, Enter | Leave | Runner);
        let has_work = !commands.iter().all(|(action, _)| is_bare(*action));
        Self { commands: if has_work { commands } else { Vec::new() } }
    }

    pub fn without_script_checks(&self) -> Self {
        let kept = self.commands.iter().filter(|(action, _)| *action != Check);
        Self::new(kept.map(|(action, text)| (Some(*action), text.clone())))
    }

    /// Whether a command before the runner could install it, or change where it is looked for.
    pub fn prepares(&self) -> bool {
        let actions = self.commands.iter().map(|(action, _)| *action);
        let mut before = actions.take_while(|action| *action != Runner);
        before.any(|action| matches!(action, Prepare | Try))
    }
}
