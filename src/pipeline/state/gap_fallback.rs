//! The way back from a gap round, to the tree that was proved before it.

use std::sync::Arc;

use super::{Assessment, LineProgress, State, Trigger};

impl State {
    pub(super) fn after_gap_tests_dropped(&mut self, reason: &str) -> Trigger {
        self.notices.push(format!("the gap round was given up, and none of it is kept: {reason}"));
        self.return_to_proved_tree()
    }

    /// Ends the round, and keeps of it only the count of calls and what the test writer said.
    pub(super) fn return_to_proved_tree(&mut self) -> Trigger {
        let Some(round) = self.progress.lines.round.take() else { return Trigger::Nothing };
        let has_requirement = round.has_requirement();
        let left = std::mem::replace(&mut self.progress, Arc::unwrap_or_clone(round.proved));
        let LineProgress { covers, gap_reply, .. } = left.lines;
        let progress = &mut self.progress;
        if has_requirement && covers != progress.lines.covers {
            // The requirements are checked again, which runs no test.
            progress.assessment.lines = None;
        }
        progress.calls = left.calls;
        progress.lines.covers = covers;
        progress.lines.gap_reply = gap_reply.or(Some(String::new()));
        Trigger::GapRoundLeft
    }

    /// Discards the line proof for new settings. A round that has cost a call goes on, and if it is
    /// dropped, the tree before it is proved again.
    pub(super) fn void_line_proof(&mut self) {
        let lines = &mut self.progress.lines;
        lines.last = None;
        lines.round.take_if(|_| lines.gap_reply.is_none());
        if let Some(round) = &mut lines.round {
            let proved = Arc::make_mut(&mut round.proved);
            proved.has_outdated_proof = true;
            proved.assessment = Assessment::default();
            (proved.follow_up, proved.lines.last) = (None, None);
        }
    }
}
