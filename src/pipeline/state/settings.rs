//! The rules for new settings: what the gates said under the old ones no longer counts.

use super::{Assessment, State, Trigger};
use crate::pipeline::event::NewSettings;

/// The part of a run's preparation that new settings have made outdated, and that must be done
/// again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutdatedSetup {
    #[default]
    Nothing,
    /// The baseline.
    Baseline,
    /// The workspace's set-up, and then the baseline.
    Workspace,
}

impl State {
    /// Applies new settings to the run and its racers.
    pub(super) fn take_settings(&mut self, new: &NewSettings) {
        self.start.max_iterations = new.max_iterations;
        self.start.allows_waivers = new.allows_waivers;
        self.start.blocks_old_failures = new.blocks_old_failures;
        self.start.blocks_unproved = new.blocks_unproved;
        for racer_state in self.racer_states.values_mut() {
            racer_state.take_settings(new);
            // The run itself measures the base, and proves the winner's tree once more.
            racer_state.outdated = OutdatedSetup::Nothing;
            racer_state.standing = None;
        }
        // A longer time-out may be all that the last attempt needs.
        if self.retry_if_rejected() && !new.voids_proof && !self.progress.work.objections.is_empty()
        {
            self.advance(Trigger::ProofVoided);
        }
        if new.voids_proof {
            use OutdatedSetup::{Baseline, Workspace};
            let due = if new.voids_workspace { Workspace } else { Baseline };
            self.outdated = self.outdated.max(due);
            self.void_proof();
        } else if new.keys.iter().any(|key| key == "limits.proof_time") {
            self.prove_unchecked_lines();
        }
    }

    /// Takes a run that the line proof has sent back to that proof again, if it ran out of time.
    fn prove_unchecked_lines(&mut self) {
        let is_blocked = self.is_proved() && !self.blocking_lines().is_empty();
        if is_blocked && self.progress.lines.round.is_none() && self.reopen_unchecked_lines() {
            self.progress.assessment.lines = None;
            self.advance(Trigger::ChecksPassed);
        }
    }

    /// Discards what the gates have said, so that the change is judged again.
    fn void_proof(&mut self) {
        self.progress.last_failure = None;
        self.void_line_proof();
        if self.is_stage_based_on_gate_result() {
            if self.is_proved() {
                self.progress.follow_up = None;
                self.progress.assessment = Assessment::default();
            }
            self.advance(Trigger::ProofVoided);
        }
        self.progress.has_outdated_proof = self.progress.steps_done > 0;
    }
}
