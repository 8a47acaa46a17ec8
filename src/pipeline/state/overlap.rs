//! The rules of the overlap, in which the reading roles have their turns while the baseline is
//! still being measured.

use super::{Stage, State, Trigger};
use crate::roles::Question;

impl State {
    /// Whether a reading role may be called before the baseline has ended, once the tests are seen
    /// to load.
    ///
    /// If an old failure rejects the run, or the base is known to be broken, the baseline's result
    /// is needed first. In place, there is only the checkout to work in, and a follow-up run's
    /// roles must not read a copy of the base.
    pub fn may_overlap(&self) -> bool {
        let start = &self.start;
        let needs_result = start.blocks_old_failures || start.has_broken_base;
        if needs_result || start.location.in_place || start.parent.is_some() {
            return false;
        }
        let mut ahead = self.clone();
        let trigger = ahead.after_tests_loaded(Vec::new());
        ahead.advance(trigger);
        *self.stage() == Stage::Baseline && ahead.overlapping_question().is_some()
    }

    /// The question that can be asked now, although the baseline has not ended.
    pub fn overlapping_question(&self) -> Option<Question> {
        use Question::{Design, Plan, Research, Triage};
        let Stage::Ask(question @ (Triage | Research | Design | Plan)) = self.stage() else {
            return None;
        };
        let is_pausing = self.pause_due().is_some() || self.open_question().is_some();
        (self.is_baseline_due && !is_pausing).then_some(*question)
    }

    /// Lets the run go on to its first role. The baseline stays due until its own event.
    pub(super) fn after_tests_loaded(&mut self, commands: Vec<String>) -> Trigger {
        // The baseline may have ended just before this event was recorded.
        if *self.stage() != Stage::Baseline {
            return Trigger::Nothing;
        }
        self.test_commands = commands;
        self.is_baseline_due = true;
        self.leave_baseline_stage()
    }
}
