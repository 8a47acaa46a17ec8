//! The rules of one step: whose turn it is, until the tests have gone from red to green.

use super::{CurrentWork, RunProgress, Stage, State, Trigger};
use crate::config::Role;
use crate::pipeline::Screening;
use crate::proof::{Fault, Objection, ProofResult, RedPreview, Retirement, needs_coders_rows};
use crate::roles::{ArbiterRequest, CoderReply, Complaint, Ruling, StepKind, WriterReply};
use crate::workspace::TreeId;

/// The start of the waiver for a change that no test can show.
pub(super) const UNTESTABLE: &str = "the change is untestable: ";

impl State {
    /// Makes the next step the current work, and returns the role that has its first turn.
    pub(super) fn begin_step(&mut self) -> Role {
        let step = self.step();
        let has_writer = step.kind == StepKind::Behavior;
        let waiver = (step.kind == StepKind::Refactor).then(|| match self.step_count() {
            1 => "the change is a refactor".to_owned(),
            _ => format!("step {} is a refactor", self.step_number()),
        });
        let frozen_tree = self.progress.tree.clone();
        self.progress.work =
            CurrentWork { frozen_tree, has_writer, waiver, ..CurrentWork::default() };
        self.progress.last_failure = None;
        self.progress.handover.new_tests.clear();
        self.progress.lines.round = None;

        if self.progress.steps_done == 0 {
            self.before_coder = (!has_writer).then(|| self.progress.clone());
        }
        self.progress.work.first_editor()
    }

    /// Records a turn of the test writer, with all that its reply declares.
    pub(super) fn after_tests(&mut self, reply: WriterReply, tree: TreeId) -> Trigger {
        self.note_covers(&reply.covers);
        if let Some(trigger) = self.after_gap_tests(&reply, &tree) {
            return trigger;
        }
        self.progress.lines.writers_trees.push(tree.clone());
        self.progress.retired.extend(reply.retired);
        let request = reply.untestable.map(|reason| ArbiterRequest::Untestable { reason });
        self.after_edit(Role::TestWriter, tree, reply.summary, request)
    }

    /// Records a turn of the coder, with all that its reply declares.
    pub(super) fn after_code(&mut self, reply: CoderReply, tree: TreeId) -> Trigger {
        let CoderReply { summary, dispute, blocked, exception, .. } = reply;
        let reason = &mut self.progress.exceptions.coders_reason;
        *reason = exception.or(reason.take());
        let request =
            dispute.map(|it| ArbiterRequest::Dispute { test: it.test, reason: it.reason });
        let edited = self.after_edit(Role::Coder, tree, summary, request);
        let reason = blocked.map(|why| format!("the coder says that it is blocked: {why}"));
        reason.map_or(edited, |reason| Trigger::GaveUp { role: Role::Coder, reason })
    }

    /// Records an attempt of the test writer or the coder, and any request that came with it.
    pub(super) fn after_edit(
        &mut self,
        role: Role,
        tree: TreeId,
        summary: String,
        request: Option<ArbiterRequest>,
    ) -> Trigger {
        self.progress.tree = tree;
        self.keep_reply(role, &summary);
        let work = &mut self.progress.work;
        *work.attempts.entry(role).or_default() += 1;
        work.complaints.remove(&role);
        work.has_writer |= role == Role::TestWriter;
        work.coder_is_due &= role != Role::Coder;
        work.last_editor = Some(role);
        work.explanation = Some(summary);
        work.request = request;
        work.answered_notes = work.failure_notes.take();
        work.needs_coders_rows = false;
        work.objections.clear();
        Trigger::Edited(role)
    }

    pub(super) fn after_screening(&mut self, screening: Screening) -> Trigger {
        let Screening { role, secrets, excluded, frozen_files, tree_if_refused, gap_tests, .. } =
            screening;
        if role == Role::TestWriter {
            self.progress.handover.new_tests = screening.new_tests;
        }
        if let Some(trigger) = gap_tests.and_then(|tests| self.keep_gap_tests(tests)) {
            return trigger;
        }
        let objections = [secrets, excluded].concat();
        if !objections.is_empty() {
            self.send_objections_to(role, objections)
        } else if !frozen_files.is_empty() {
            self.progress.work.tree_if_refused = tree_if_refused;
            Trigger::ArbiterAsked(ArbiterRequest::Edit { role, files: frozen_files })
        } else {
            self.accept_edit(role)
        }
    }

    fn send_objections_to(&mut self, role: Role, objections: Vec<Objection>) -> Trigger {
        let complaints: Vec<Complaint> = objections.iter().map(Into::into).collect();
        self.progress.work.objections = objections;
        if role == Role::TestWriter
            && let Some(trigger) = self.fault_writer(complaints.clone())
        {
            return trigger;
        }
        self.send_back(complaints.into_iter().map(|it| (role, it)).collect())
    }

    /// Takes an edit that is within the rules, and turns to any request that came with it.
    fn accept_edit(&mut self, role: Role) -> Trigger {
        let RunProgress { work, tree, .. } = &mut self.progress;
        if role == Role::TestWriter {
            work.frozen_tree = tree.clone();
        }
        match work.request.take() {
            // No ruling could help: without waivers, only a change with no source can pass.
            Some(ArbiterRequest::Untestable { reason }) if !self.start.allows_waivers => {
                self.waive(&reason)
            }
            Some(request) => Trigger::ArbiterAsked(request),
            None => Trigger::EditAccepted(role),
        }
    }

    /// Waives red for a change that cannot be tested.
    fn waive(&mut self, reason: &str) -> Trigger {
        self.progress.work.waiver = Some(format!("{UNTESTABLE}{reason}"));
        Trigger::TestsReady
    }

    pub(super) fn after_ruling(&mut self, ruling: Ruling) -> Trigger {
        let Stage::Arbitrate(request) = self.stage().clone() else { return Trigger::Nothing };
        let (role, Ruling { granted, reason }) = (request.requester(), ruling.clone());
        self.progress.rulings.push((request.clone(), ruling.clone()));
        let RunProgress { work, tree, retired, .. } = &mut self.progress;
        match request {
            ArbiterRequest::Allow { violations, .. } => self.rule_on_exception(violations, ruling),
            ArbiterRequest::Drop { .. } if granted => {
                *tree = work.tree_if_refused.clone();
                Trigger::HeldOutTestDropped
            }
            ArbiterRequest::Drop { test, failure } => self.uphold_held_out_test(&test, &failure),
            _ if !granted => {
                let mut refusal = format!("the arbiter refused {request}");
                if matches!(request, ArbiterRequest::Edit { .. }) {
                    *tree = work.tree_if_refused.clone();
                    refusal += ", which was undone";
                }
                work.complaints.entry(role).or_default().push(Complaint::new(refusal, reason));
                self.accept_edit(role)
            }
            ArbiterRequest::Edit { files, .. } => {
                work.frozen_tree = tree.clone();
                let retire = |test| Retirement { test, reason: reason.clone(), whole_file: true };
                retired.extend(files.into_iter().map(retire));
                self.accept_edit(role)
            }
            ArbiterRequest::Untestable { reason } => self.waive(&reason),
            ArbiterRequest::Dispute { test, reason: case } => {
                // A wrong test costs neither role an attempt, up to `max_iterations` times.
                if work.disputes_upheld < self.start.max_iterations {
                    work.disputes_upheld += 1;
                    work.attempts.values_mut().for_each(|count| *count = count.saturating_sub(1));
                }
                let detail = format!("The coder: {case}\nThe arbiter: {reason}");
                let complaint = Complaint::new(format!("{test} is wrong"), detail);
                let in_gap_round = self.uphold_gap_dispute(&test, &complaint);
                in_gap_round.unwrap_or_else(|| self.send_back(vec![(Role::TestWriter, complaint)]))
            }
        }
    }

    pub(super) fn after_red_preview(
        &mut self,
        tree: TreeId,
        preview: RedPreview,
        has_source: bool,
    ) -> Trigger {
        self.progress.tree = tree.clone();
        let is_stopped =
            !preview.objections.is_empty() && !self.takes_passing_tests(&preview.objections);
        let work = &mut self.progress.work;
        work.frozen_tree = tree;
        if is_stopped {
            return self.send_objections_to(Role::TestWriter, preview.objections);
        }
        work.objections.clear();
        work.failing_tests = preview.failing_tests.iter().map(Complaint::from).collect();
        work.may_have_code = has_source && !work.failing_tests.is_empty();
        Trigger::TestsReady
    }

    /// Keeps the first step's tests for `--from coder`. This is done again after a dispute, since
    /// `--from coder` would otherwise restore the disputed test.
    pub(super) fn keep_progress_before_coder(&mut self) {
        if self.progress.steps_done == 0 {
            let mut progress = self.progress.clone();
            progress.work.attempts.remove(&Role::Coder);
            self.before_coder = Some(progress);
        }
    }

    pub(super) fn after_proof(&mut self, tree: TreeId, proof: ProofResult) -> Trigger {
        let ProofResult { objections, evidence } = proof;
        self.progress.tree = tree;
        self.progress.work.objections = objections.clone();
        self.note_mended_tests();
        if objections.is_empty() {
            self.progress.work.complaints.clear();
            self.progress.work.evidence = evidence;
            return Trigger::CodePassed;
        }
        // Rows that other tests need are no new cases, so the edit is screened again without them.
        if objections.iter().any(needs_coders_rows)
            && !std::mem::replace(&mut self.progress.work.needs_coders_rows, true)
        {
            self.progress.work.objections.clear();
            return Trigger::Edited(Role::Coder);
        }
        // The proof ran before the coder's turn, in case the code existed already. It does not, and
        // that costs nobody an attempt.
        if self.is_before_coder() && objections.iter().all(|it| it.fault.is_test_failure()) {
            self.progress.work.failing_tests = objections.iter().map(Complaint::from).collect();
            return Trigger::SentTo(Role::Coder);
        }
        if let Some(trigger) = self.give_up_if_redundant().or_else(|| self.weigh_gap_objections()) {
            return trigger;
        }
        let gate_objection =
            |it: &Objection| (it.violation.clone(), format!("{it}: {}", it.detail));
        let request = self.request_exception(objections.iter().map(gate_objection).collect());
        request.unwrap_or_else(|| self.send_back_for_objections())
    }

    /// Sends the work back for the proof's objections, each to the role that answers for it.
    pub(super) fn send_back_for_objections(&mut self) -> Trigger {
        let CurrentWork { objections, last_editor, .. } = &self.progress.work;
        let has_failed = *last_editor == Some(Role::Coder)
            && objections.iter().any(|objection| objection.fault.is_test_failure());
        let feedback = objections.iter().map(|it| (self.who_answers_for(it), it.into())).collect();
        match self.send_back(feedback) {
            Trigger::SentTo(Role::Coder) if has_failed => Trigger::CodeFailedTests,
            trigger => trigger,
        }
    }

    fn who_answers_for(&self, objection: &Objection) -> Role {
        let work = &self.progress.work;
        // This is how a chore that touches source becomes a fix.
        let lacks_tests =
            matches!(objection.fault, Fault::NeverRed | Fault::NoTests) && work.waiver.is_none();
        let is_in_tests = work.has_writer && objection.fault.is_in_tests();
        if lacks_tests || is_in_tests { Role::TestWriter } else { Role::Coder }
    }
}
