//! What becomes of the files when a run stops.

use super::Engine;
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::gates::testbed::Monitor;
use crate::pipeline::State;
use crate::pipeline::event::{Ending, Outcome};

impl Engine<'_, '_> {
    pub(super) fn close(&self, result: Result<Ending>) -> Ending {
        let (workspace, state) = (&self.testbed.workspace, self.recorder.state());
        // Whatever broke, and in whatever words, a full disk is the thing to mend.
        let blame_disk = |error: Error| match workspace.check_free_space() {
            Err(full) if error.kind == ErrorKind::Failed => Error { hint: full.hint, ..error },
            _ => error,
        };
        let mut ending = result.unwrap_or_else(|error| Ending::of(&blame_disk(error)));
        if ending.state == Outcome::Rejected {
            ending.hint = state.hint_at_remedies(&self.kit.config);
        }
        let is_for_reading = ending.state == Outcome::Paused
            && (state.pause_due().is_some() || !state.start.place.in_place);
        if is_for_reading {
            let left = workspace.restore(&state.progress.tree);
            ending.is_tidy = left.and_then(|()| workspace.detach_at(state.tip().0)).is_ok();
        } else if state.start.place.in_place
            && let Err(error) = self.hand_back(ending.state, &state)
            && ending.state.is_final()
        {
            ending = Ending::of(&error);
        }
        ending
    }

    /// The checkout's ignored build output is that of the last attempt, which the user does not get.
    pub(super) fn rebuild_checkout(&mut self, state: &State) -> Result<()> {
        let log = self.log(Role::Tester, "log")?;
        let mut monitor = Monitor { log, on_start: &|_| {}, on_activity: &|_| {} };
        self.testbed.prepare(&state.start.base_tree, &mut monitor).map(drop)
    }

    fn hand_back(&self, outcome: Outcome, state: &State) -> Result<()> {
        let workspace = &self.testbed.workspace;
        // Until then, nothing says which of the checkout's untracked files are the user's.
        if workspace.set_up_for().is_none() {
            return Ok(());
        }
        let found = workspace.snapshot()?;
        if !outcome.is_final() && found != state.progress.tree {
            self.history(state).keep(&found, "Unfinished work")?;
        }
        let wanted =
            if outcome == Outcome::Accepted { Some(state.branch()) } else { self.origin.clone() };
        let commit = wanted
            .as_ref()
            .map(|branch| workspace.repository().reference(&format!("refs/heads/{branch}")));
        match commit.transpose()?.flatten() {
            Some(commit) => workspace.hand_back(&commit, wanted.as_deref())?,
            None => workspace.hand_back(&state.start.base, None)?,
        }
        workspace.place.remove(workspace.repository())
    }
}
