//! The rules for held-out tests: written before the code, and run only once it has passed.

use super::{Exam, Stage, State};
use crate::config::Role;
use crate::proof::HeldOutFailure;
use crate::roles::{Complaint, Petition};
use crate::workspace::TreeId;

impl State {
    pub(super) fn needs_exam(&self) -> bool {
        let work = &self.progress.work;
        let is_first_chance = work.exam == Exam::Unwritten && self.is_before_coder();
        self.start.is_thorough && is_first_chance && work.waiver.is_none()
    }

    pub(super) fn after_exam(
        &mut self,
        tree: TreeId,
        files: Vec<String>,
        mistake: Option<HeldOutFailure>,
    ) {
        let progress = &mut self.progress;
        let has_changed = progress.work.exam != Exam::Held || progress.tree != tree;
        let green = std::mem::replace(&mut progress.tree, tree.clone());
        progress.work.approved = tree;
        progress.work.exam_files = files;
        let Some(HeldOutFailure { objection, without }) = mistake else {
            self.close_exam();
            self.stage = if has_changed { Stage::Green } else { Stage::Commit };
            return;
        };
        if progress.work.exam == Exam::Held {
            progress.work.exam = Exam::Open(green);
        }
        progress.work.put_back = without;
        let failure = format!("{objection}\n{}", objection.detail);
        self.stage = Stage::Arbitrate(Petition::Drop { test: objection.subject, failure });
    }

    /// One test that is right sends the code back. The others that fail can be disputed like any.
    pub(super) fn after_exam_ruling(&mut self, is_dropped: bool, test: &str, failure: &str) {
        if is_dropped {
            self.progress.tree = self.progress.work.put_back.clone();
            self.stage = Stage::Exam;
        } else {
            self.close_exam();
            let what =
                format!("{test} fails; it was held out until now, and the arbiter upholds it");
            self.send_back(vec![(Role::Coder, Complaint::new(what, failure))]);
        }
    }

    fn close_exam(&mut self) {
        let progress = &mut self.progress;
        progress.work.exam = Exam::Over;
        progress.exam_files.append(&mut progress.work.exam_files);
    }
}
