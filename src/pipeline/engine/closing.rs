//! What becomes of the files when a run stops.

use super::Engine;
use super::calls::UNFINISHED_TURN;
use crate::building::ProgressSink;
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{RunEnding, RunOutcome, Stage, State};
use crate::roles::Question;

impl Engine<'_, '_> {
    /// Turns the engine's result into the run's ending, and leaves the workspace fit for that:
    ///
    /// - After a pause, the workspace is set to the run's tree, for the user to read and edit. In
    ///   place, that is done only for `--pause-after`.
    /// - After any other stop in place, the user gets their checkout back.
    /// - After a failure or an interrupt, the files stay, and the ending records whether they are
    ///   the run's tree.
    ///
    /// A workspace that has the only copy of a call's work is not touched.
    pub(super) fn close(&self, result: Result<RunEnding>) -> RunEnding {
        let (workspace, state) = (&self.builder.workspace, self.recorder.state());
        // In place the user needs the checkout back, so storing the files is tried once more.
        let is_stored = !state.has_unstored_files()
            || (state.start.location.in_place && self.caller().store_replies().is_ok());
        if !is_stored && let Err(error) = &result {
            return RunEnding::of(error);
        }
        let state = self.recorder.state();
        // If the disk is full, that is the hint to give, whatever the error says.
        let blame_disk = |error: Error| match workspace.check_free_space() {
            Err(full) if error.kind == ErrorKind::Failed => Error { hint: full.hint, ..error },
            _ => error,
        };
        let mut ending = result.unwrap_or_else(|error| RunEnding::of(&blame_disk(error)));
        if ending.outcome == RunOutcome::Rejected {
            ending.hint = state.remedies_hint(&self.context.config);
        }
        let is_in_place = state.start.location.in_place;
        let is_left_for_user =
            ending.outcome == RunOutcome::Paused && (state.pause_due().is_some() || !is_in_place);
        if is_left_for_user {
            let restored = workspace.restore(&state.progress.tree);
            ending.is_at_runs_tree =
                restored.and_then(|()| workspace.detach_at(state.tip().0)).is_ok();
        } else if is_in_place {
            // An ending that is an error already keeps its own reason.
            if let Err(error) = self.hand_back(ending.outcome, &state)
                && ending.outcome.is_final()
            {
                ending = RunEnding::of(&error);
            }
        } else if !ending.outcome.is_final() {
            ending.is_at_runs_tree = self.is_at_runs_tree(&state).unwrap_or(false);
        }
        // Any saved file that is not known to be the tests' output stays in the backup, and the
        // user is told of it.
        let _ = workspace.tidy_backup();
        ending
    }

    /// Whether the workspace holds exactly the run's tree, so that `resume` can take any difference
    /// that it finds for an edit of the user's.
    fn is_at_runs_tree(&self, state: &State) -> Result<bool> {
        let workspace = &self.builder.workspace;
        // No snapshot is taken if it could hold files that the tests wrote and that are not known
        // yet, the held-out tests, or the edits of an agent that was cut short.
        if !state.has_baseline()
            || workspace.set_up_for().is_none()
            || *state.stage() == Stage::Ask(Question::HeldOutTests)
            || state.running.keys().any(|role| role.edits_files())
        {
            return Ok(false);
        }
        if state.running.is_empty() && matches!(state.stage(), Stage::Ask(_) | Stage::Review) {
            self.caller().save_edits_of_wait(state)?;
        }
        Ok(workspace.snapshot()? == state.progress.tree)
    }

    /// Builds the base again. The checkout's ignored build output is that of the last attempt,
    /// which the user does not get.
    pub(super) fn rebuild_checkout(&mut self, state: &State) -> Result<()> {
        let log = self.files.log(Role::TestRun, "log")?;
        let mut sink =
            ProgressSink { log, on_start: &|_| {}, on_activity: &|_| {}, load_watch: None };
        self.builder.prepare(&state.start.base_tree, &mut sink).map(drop)
    }

    /// Gives the user their checkout back after a run in place, and removes the run's own files.
    fn hand_back(&self, outcome: RunOutcome, state: &State) -> Result<()> {
        let workspace = &self.builder.workspace;
        let restored = self.put_checkout_back(outcome, state);
        // Where the user has taken the checkout elsewhere, `resume` starts from what it finds.
        if workspace.set_up_for().is_some() && (restored.is_ok() || workspace.is_left_to_user()) {
            workspace.location.remove(workspace.repository())?;
        }
        restored
    }

    /// Saves any unfinished edits, and checks out the accepted branch or else the one that the user
    /// was on.
    fn put_checkout_back(&self, outcome: RunOutcome, state: &State) -> Result<()> {
        let workspace = &self.builder.workspace;
        // Before the set-up has finished, nothing says which untracked files are the user's.
        if workspace.set_up_for().is_none() {
            return Ok(());
        }
        if state.stage().is_editing() {
            let found = workspace.snapshot()?;
            if found != state.progress.tree {
                self.git(state).keep_attempt(&found, "Unfinished work")?;
                self.git(state).save_edits(&found, UNFINISHED_TURN)?;
            }
        }
        let accepted = (outcome == RunOutcome::Accepted).then(|| state.branch());
        let wanted = accepted.or(self.original_branch.clone());
        let reference = |branch| workspace.repository().reference(&format!("refs/heads/{branch}"));
        match wanted.as_ref().map(reference).transpose()?.flatten() {
            Some(commit) => workspace.hand_back(&commit, wanted.as_deref()),
            None => workspace.hand_back(&state.start.base, None),
        }
    }
}
