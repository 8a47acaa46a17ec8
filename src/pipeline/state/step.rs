//! The rules of one step: whose turn it is, until the tests have gone from red to green.

use std::collections::HashSet;

use super::{CurrentWork, HeldOutState, RunProgress, Stage, State};
use crate::config::Role;
use crate::pipeline::event::Screening;
use crate::proof::{Fault, Objection, RedPreview, Retirement, Verdict};
use crate::roles::{ArbiterRequest, Complaint, Question, Ruling, StepKind};
use crate::text;
use crate::workspace::TreeId;

/// A complaint, and who has to answer it.
pub(super) type Feedback = (Role, Complaint);

impl State {
    pub(super) fn begin_step(&mut self) {
        let step = self.step();
        let has_writer = step.kind == StepKind::Behavior;
        let waiver = (step.kind == StepKind::Refactor).then(|| match self.step_count() {
            1 => "the change is a refactor".to_owned(),
            _ => format!("step {} is a refactor", self.step_number()),
        });
        let approved = self.progress.tree.clone();
        self.progress.work = CurrentWork { approved, has_writer, waiver, ..CurrentWork::default() };
        self.progress.last_failure = None;
        self.stage = turn_of(if has_writer { Role::TestWriter } else { Role::Coder });
        if self.progress.steps_done == 0 {
            self.before_coder = (!has_writer).then(|| self.progress.clone());
        }
    }

    pub(super) fn after_edit(
        &mut self,
        role: Role,
        tree: TreeId,
        summary: String,
        request: Option<ArbiterRequest>,
    ) {
        self.progress.tree = tree;
        let work = &mut self.progress.work;
        *work.attempts.entry(role).or_default() += 1;
        work.complaints.remove(&role);
        work.has_writer |= role == Role::TestWriter;
        work.coder_is_due &= role != Role::Coder;
        (work.last_editor, work.explanation, work.request) = (Some(role), Some(summary), request);
        work.advice = None;
        work.objections.clear();
        self.stage = Stage::Screen(role);
    }

    pub(super) fn after_screening(
        &mut self,
        Screening { role, secrets, refused, frozen, put_back }: Screening,
    ) {
        let objections = [secrets, refused].concat();
        if !objections.is_empty() {
            self.send_back(objections.iter().map(|it| (role, it.into())).collect());
            self.progress.work.objections = objections;
        } else if !frozen.is_empty() {
            self.progress.work.put_back = put_back;
            self.stage = Stage::Arbitrate(ArbiterRequest::Edit { role, files: frozen });
        } else {
            self.accept_edit(role);
        }
    }

    /// The role's edit is within the rules, so the tests get their say.
    fn accept_edit(&mut self, role: Role) {
        let RunProgress { work, tree, .. } = &mut self.progress;
        if role == Role::TestWriter {
            work.approved = tree.clone();
        }
        self.stage = match work.request.take() {
            // No ruling could help: without waivers, only a change with no source can pass.
            Some(ArbiterRequest::Untestable { reason }) if !self.start.allows_waivers => {
                return self.waive(&reason);
            }
            Some(request) => Stage::Arbitrate(request),
            None if role == Role::Coder => Stage::Green,
            None if work.is_revision || work.waiver.is_some() => return self.after_tests(),
            None => Stage::Red,
        };
    }

    fn waive(&mut self, reason: &str) {
        self.progress.work.waiver = Some(format!("the change is untestable: {reason}"));
        self.after_tests();
    }

    pub(super) fn after_ruling(&mut self, ruling: Ruling) {
        let Stage::Arbitrate(request) = self.stage.clone() else { return };
        let (role, Ruling { granted, reason }) = (request.requester(), ruling.clone());
        self.progress.rulings.push((request.clone(), ruling.clone()));
        let RunProgress { work, tree, retired, .. } = &mut self.progress;
        if !granted
            && !matches!(request, ArbiterRequest::Drop { .. } | ArbiterRequest::Allow { .. })
        {
            let mut refusal = format!("the arbiter refused {request}");
            if matches!(request, ArbiterRequest::Edit { .. }) {
                *tree = work.put_back.clone();
                refusal += ", which was undone";
            }
            work.complaints.entry(role).or_default().push(Complaint::new(refusal, reason));
            return self.accept_edit(role);
        }
        match request {
            ArbiterRequest::Edit { files, .. } => {
                work.approved = tree.clone();
                let leave = |test| Retirement { test, reason: reason.clone(), whole_file: true };
                retired.extend(files.into_iter().map(leave));
                self.accept_edit(role);
            }
            ArbiterRequest::Drop { test, failure } => {
                self.after_held_out_ruling(granted, &test, &failure)
            }
            ArbiterRequest::Allow { violations, .. } => {
                self.after_exception_ruling(violations, ruling)
            }
            ArbiterRequest::Untestable { reason } => self.waive(&reason),
            ArbiterRequest::Dispute { test, reason: case } => {
                // A wrong test costs neither role an attempt, as often as attempts are allowed.
                if work.disputes_upheld < self.start.max_iterations {
                    work.disputes_upheld += 1;
                    work.attempts.values_mut().for_each(|count| *count = count.saturating_sub(1));
                }
                let detail = format!("The coder: {case}\nThe arbiter: {reason}");
                self.send_back(vec![(
                    Role::TestWriter,
                    Complaint::new(format!("{test} is wrong"), detail),
                )]);
            }
        }
    }

    pub(super) fn after_red(&mut self, tree: TreeId, look: &RedPreview, has_source: bool) {
        self.progress.work.approved = tree.clone();
        self.progress.tree = tree;
        self.progress.work.objections = look.objections.clone();
        if !look.objections.is_empty() {
            return self.send_back(
                look.objections.iter().map(|it| (Role::TestWriter, it.into())).collect(),
            );
        }
        self.progress.work.red = look.red.iter().map(Complaint::from).collect();
        self.progress.work.ran_ahead = has_source && !look.red.is_empty();
        self.after_tests();
    }

    /// Where the code may be there already, the tests are asked before a coder is paid.
    pub(super) fn after_tests(&mut self) {
        if self.needs_held_out_tests() {
            self.stage = Stage::Ask(Question::Exam);
            return;
        }
        let work = &self.progress.work;
        let has_code = work.ran_ahead || !self.is_before_coder();
        // Also after a dispute, or `--from coder` would bring a wrong test back.
        if self.progress.steps_done == 0 {
            let mut progress = self.progress.clone();
            progress.work.attempts.remove(&Role::Coder);
            self.before_coder = Some(progress);
        }
        let can_try = self.has_attempts_left(Role::Coder);
        self.stage = if can_try && (work.coder_is_due || !has_code) {
            turn_of(Role::Coder)
        } else {
            Stage::Green
        };
    }

    pub(super) fn after_green(&mut self, tree: TreeId, Verdict { objections, evidence }: Verdict) {
        self.progress.tree = tree;
        self.progress.work.objections = objections.clone();
        if objections.is_empty() {
            self.progress.work.complaints.clear();
            self.progress.work.evidence = evidence;
            self.stage = if self.progress.work.held_out == HeldOutState::Held {
                Stage::HeldOutTests
            } else {
                Stage::Commit
            };
            return;
        }
        if self.is_before_coder() && objections.iter().all(|it| it.fault.is_test_failure()) {
            self.progress.work.red = objections.iter().map(Complaint::from).collect();
            self.stage = turn_of(Role::Coder);
            return;
        }
        let ground = |it: &Objection| (it.violation.clone(), format!("{it}: {}", it.detail));
        if !self.request_exception(objections.iter().map(ground).collect()) {
            self.send_back_for_objections();
        }
    }

    pub(super) fn send_back_for_objections(&mut self) {
        let objections = &self.progress.work.objections;
        let has_failed = objections.iter().any(|objection| objection.fault.is_test_failure());
        self.send_back(objections.iter().map(|it| (self.who_answers_for(it), it.into())).collect());
        if has_failed
            && self.stage == turn_of(Role::Coder)
            && self.progress.work.last_editor == Some(Role::Coder)
        {
            self.stage = Stage::Ask(Question::Advice);
        }
    }

    fn who_answers_for(&self, objection: &Objection) -> Role {
        let work = &self.progress.work;
        // This is how a chore that touches source becomes a fix.
        let lacks_tests =
            matches!(objection.fault, Fault::NeverRed | Fault::NoTests) && work.waiver.is_none();
        if lacks_tests || (work.has_writer && objection.fault.is_in_tests()) {
            Role::TestWriter
        } else {
            Role::Coder
        }
    }

    fn has_attempts_left(&self, role: Role) -> bool {
        self.progress.work.attempts.get(&role).is_none_or(|&made| made < self.start.max_iterations)
    }

    /// Gives the next turn to the first role that is blamed, unless that is hopeless.
    pub(super) fn send_back(&mut self, feedback: Vec<Feedback>) {
        let role = feedback.iter().map(|(role, _)| *role).min().unwrap_or(Role::Coder);
        let subjects: Vec<String> = feedback.iter().map(|(_, it)| it.what.clone()).collect();
        let RunProgress { work, tree, last_failure, .. } = &mut self.progress;
        work.coder_is_due = feedback.iter().any(|(role, _)| *role == Role::Coder);
        for (role, complaint) in feedback {
            work.complaints.entry(role).or_default().push(complaint);
        }
        work.complaints.values_mut().for_each(keep_newest_of_each);
        let failure = (work.last_editor == Some(role)).then(|| (role, tree.clone(), subjects));
        let is_repeated = failure.is_some() && failure == *last_failure;
        *last_failure = failure;
        self.stage = turn_of(role);
        if !self.has_attempts_left(role) {
            let attempts = text::count(self.start.max_iterations as usize, "attempt");
            self.reject(
                format!("a gate still objects after the {role}'s {attempts}"),
                turn_of(role),
            );
        } else if is_repeated {
            self.give_up_on_agent(role);
        }
    }

    fn give_up_on_agent(&mut self, role: Role) {
        let reason = format!("the {role} handed in the same tree with the same failures twice");
        let agent = self.progress.last_agents.get(&role).cloned();
        self.progress.stuck.extend(agent.map(|agent| (role, agent)));
        self.progress.last_failure = None;
        match self.agents_for(role).first() {
            Some(next) => self.notices.push(format!("{reason}, so {next} takes over")),
            None => self.reject(reason, turn_of(role)),
        }
    }
}

/// Drops a complaint that a later one repeats.
fn keep_newest_of_each(complaints: &mut Vec<Complaint>) {
    let mut seen = HashSet::new();
    complaints.reverse();
    complaints.retain(|complaint| seen.insert(complaint.what.clone()));
    complaints.reverse();
}

pub(super) fn turn_of(role: Role) -> Stage {
    Stage::Ask(if role == Role::TestWriter { Question::Tests } else { Question::Code })
}
