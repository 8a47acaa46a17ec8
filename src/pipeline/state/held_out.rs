//! The rules for held-out tests: written before the code, and run only once it has passed.

use super::{HeldOutState, State, Trigger};
use crate::config::Role;
use crate::proof::HeldOutFailure;
use crate::roles::{ArbiterRequest, Complaint};
use crate::workspace::TreeId;

impl State {
    /// Whether the examiner is to write its tests now, before the coder's first turn.
    pub(super) fn needs_held_out_tests(&self) -> bool {
        let work = &self.progress.work;
        let is_first_chance = work.held_out == HeldOutState::Unwritten && self.is_before_coder();
        self.start.is_thorough && is_first_chance && work.waiver.is_none()
    }

    /// Records a run of the held-out tests. One that fails goes to the arbiter.
    pub(super) fn after_held_out(
        &mut self,
        tree: TreeId,
        files: Vec<String>,
        failure: Option<HeldOutFailure>,
    ) -> Trigger {
        let progress = &mut self.progress;
        let has_changed = progress.work.held_out != HeldOutState::Hidden || progress.tree != tree;
        let green = std::mem::replace(&mut progress.tree, tree.clone());
        progress.work.frozen_tree = tree;
        progress.work.held_out_files = files;
        let Some(HeldOutFailure { objection, without }) = failure else {
            self.release_held_out_tests();
            return Trigger::HeldOutTestsPassed { has_changed };
        };
        if progress.work.held_out == HeldOutState::Hidden {
            progress.work.held_out = HeldOutState::Revealed(green);
        }
        progress.work.tree_if_refused = without;
        let failure = format!("{objection}\n{}", objection.detail);
        Trigger::ArbiterAsked(ArbiterRequest::Drop { test: objection.subject, failure })
    }

    /// Sends the code back for a held-out test that the arbiter found right. Any others that fail
    /// become ordinary tests, which the coder can dispute.
    pub(super) fn uphold_held_out_test(&mut self, test: &str, failure: &str) -> Trigger {
        self.release_held_out_tests();
        let what = format!("{test} fails; it was held out until now, and the arbiter upholds it");
        self.send_back(vec![(Role::Coder, Complaint::new(what, failure))])
    }

    /// Makes the held-out tests ordinary tests of the change.
    fn release_held_out_tests(&mut self) {
        let progress = &mut self.progress;
        progress.work.held_out = HeldOutState::Released;
        progress.held_out_files.append(&mut progress.work.held_out_files);
    }
}
