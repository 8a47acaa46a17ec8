//! The rules for new settings: what the gates said under the old ones no longer counts.

use super::{Assessment, HeldOutState, Stage, State};
use crate::config::Role;
use crate::pipeline::event::NewSettings;
use crate::roles::{ArbiterRequest, Question};

/// What has to be done again before the run goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outdated {
    #[default]
    Nothing,
    Baseline,
    /// Its set-up, and then the baseline.
    Workspace,
}

impl State {
    pub(super) fn take_settings(&mut self, new: &NewSettings) {
        self.start.max_iterations = new.max_iterations;
        self.start.allows_waivers = new.allows_waivers;
        self.start.blocks_old_failures = new.blocks_old_failures;
        for lane in self.lanes.values_mut() {
            lane.take_settings(new);
            // The run itself measures the base, and proves the winner's tree once more.
            (lane.outdated, lane.standing) = (Outdated::Nothing, None);
        }
        if let Stage::Reject { retry, .. } = self.stage.clone() {
            self.grant_more_iterations();
            self.stage = *retry;
            // A longer time-out may be all that the last attempt needs.
            if !new.voids_proof && !self.progress.work.objections.is_empty() {
                self.prove_again();
            }
        }
        if new.voids_proof {
            let due = if new.voids_workspace { Outdated::Workspace } else { Outdated::Baseline };
            self.outdated = self.outdated.max(due);
            self.void_proof();
        }
    }

    fn void_proof(&mut self) {
        let is_committed = self.proof().is_some();
        let (work, assessment) = (&self.progress.work, &self.progress.assessment);
        let is_owed = match &self.stage {
            // An agent's turn stands, unless it came of what a gate said.
            Stage::Ask(Question::Tests | Question::Code) if is_committed => {
                assessment.analysis.is_none() || assessment.review.is_some()
            }
            Stage::Ask(Question::Code) if self.is_racing() && !self.lanes.is_empty() => true,
            Stage::Ask(Question::Code) if self.is_before_coder() => {
                work.last_editor != Some(Role::TestWriter)
            }
            Stage::Ask(Question::Tests | Question::Code) => work.objections.is_empty(),
            Stage::Ask(Question::Exam | Question::Advice) => false,
            Stage::Arbitrate(ArbiterRequest::Allow { .. }) => false,
            Stage::HeldOutTests => work.held_out != HeldOutState::Held,
            Stage::Commit | Stage::Analyse | Stage::Mutate | Stage::Review | Stage::Accept => false,
            _ => true,
        };
        self.progress.last_failure = None;
        if !is_owed && is_committed {
            self.progress.follow_up = None;
            self.progress.assessment = Assessment::default();
            self.begin_revision();
        } else if !is_owed {
            self.prove_again();
        }
        self.progress.has_outdated_proof = self.progress.steps_done > 0;
    }

    /// The base has been measured, under the settings as they now are. `blocked` rejects the run.
    pub(super) fn after_any_baseline(&mut self, blocked: Option<&str>) {
        match blocked {
            Some(reason) => self.reject(reason.into(), self.stage.clone()),
            None => self.outdated = Outdated::Nothing,
        }
    }

    /// Whether the commits so far must be proved as a whole before anything else judges them.
    pub(super) fn must_renew_proof(&mut self) -> bool {
        let progress = &mut self.progress;
        if progress.has_outdated_proof {
            let was_whole = progress.follow_up.take().is_none() && progress.work.is_revision;
            progress.has_outdated_proof = !was_whole;
        }
        progress.has_outdated_proof
    }
}
