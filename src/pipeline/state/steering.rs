//! How the user steers a stopped run: back to a role, with a note, or by editing its files.

use super::step::turn_of;
use super::{Assessment, FollowUp, HeldOutState, RunProgress, Stage, State};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::pipeline::RoleAssignments;
use crate::pipeline::event::Resumption;
use crate::proof::Evidence;
use crate::roles::{ArbiterRequest, Complaint, Question, Route, Step};
use crate::workspace::TreeId;

const NOTE_IS_WAIVED: &str = "what a later note asked for is not proved either";

impl State {
    /// A run can go back to a role, but never skip ahead to one.
    pub fn check_rewind(&self, role: Role) -> Result<()> {
        let is_reached = match role {
            Role::Arbiter => {
                let problem =
                    "the arbiter only rules on what the test writer or the coder asks for";
                return Err(Error::usage(problem, "use `--from coder` or `--from test-writer`"));
            }
            Role::Triage => self.is_measured(),
            Role::Researcher => self.route.is_some(),
            Role::Architect | Role::Planner => {
                self.route.is_some() && self.stage.role().is_none_or(|now| now >= role)
            }
            Role::TestWriter => self.has_steps(),
            Role::Examiner => {
                self.before_coder.as_ref().is_some_and(|it| it.work.held_out == HeldOutState::Held)
            }
            Role::Coder => self.has_steps() && self.before_coder.is_some(),
            Role::Tester => self.progress.tree != self.start.base_tree,
            Role::Quality | Role::Reviewer | Role::Security => self.is_built(),
        };
        is_reached.then_some(()).ok_or_else(|| {
            Error::usage(
                format!("run {} has not come as far as the {role}", self.start.run),
                "resume without --from, or from an earlier role",
            )
        })
    }

    pub fn is_measured(&self) -> bool {
        !matches!(&self.stage, Stage::Baseline)
            && !matches!(&self.stage, Stage::Reject { retry, .. } if **retry == Stage::Baseline)
    }

    pub(super) fn has_steps(&self) -> bool {
        self.route.is_some() && self.stage.role().is_none_or(|role| role > Role::Planner)
    }

    /// Whether every step has been committed.
    fn is_built(&self) -> bool {
        self.progress.steps_done >= self.step_count()
    }

    pub(super) fn after_resume(&mut self, resume: Resumption) {
        self.ending = None;
        self.start.sandbox.clone_from(&resume.sandbox);
        self.lanes.values_mut().for_each(|lane| lane.running.clear());
        self.pause_after = resume.pause_after.or(self.pause_after);
        if let Some(assignments) = resume.assignments {
            self.reassign(assignments);
        }
        let is_untouched = self.has_steps()
            && self.progress.steps_done == 0
            && self.progress.work.attempts.is_empty();
        match resume.route {
            Some(route) if resume.from.is_some() => self.route = Some(route),
            Some(route) if is_untouched || !self.has_steps() => self.take_route(route),
            _ => {}
        }
        if let Some(plan) = resume.plan {
            self.replace_plan(plan.steps, is_untouched);
        }
        if let Some(role) = resume.from {
            self.rewind(role);
        }
        if let Some(note) = resume.note {
            self.take_note(note);
        }
        self.take_flags(&resume.flags);
        resume.new_settings.iter().for_each(|new| self.take_settings(new));
    }

    /// A new coder ends a race. New agents get a fresh start on a rejected run.
    fn reassign(&mut self, assignments: RoleAssignments) {
        if assignments.of(Role::Coder) != self.start.assignments.of(Role::Coder) {
            self.start.racers.clear();
            self.lanes.clear();
        }
        for lane in self.lanes.values_mut() {
            let racer = lane.start.assignments.of(Role::Coder).to_vec();
            lane.start.assignments = assignments.clone();
            lane.start.assignments.set(Role::Coder, racer);
        }
        self.start.assignments = assignments;
        self.progress.stuck.clear();
        if let Stage::Reject { retry, .. } = self.stage.clone() {
            self.grant_more_iterations();
            self.stage = *retry;
        }
    }

    /// Steps that are done stay done, so only those from the one in hand onwards can change.
    fn replace_plan(&mut self, steps: Vec<Step>, is_untouched: bool) {
        let was_built = self.is_built();
        self.plan = steps;
        let is_between_steps = is_untouched || (was_built && *self.tip().1 == self.progress.tree);
        if is_between_steps && !self.is_built() {
            self.begin_step();
        } else if self.is_built() && !was_built {
            self.progress.tree = self.tip().1.clone();
            self.lanes.clear();
            self.begin_revision();
        }
    }

    fn rewind(&mut self, role: Role) {
        self.lanes.clear();
        if role <= Role::Coder {
            return self.start_over_from(role);
        }
        self.grant_more_iterations();
        if role == Role::Tester || self.proof().is_none() {
            return self.prove_again();
        }
        self.begin_revision();
        let assessment = &mut self.progress.assessment;
        let has_passed =
            assessment.analysis.as_ref().is_some_and(|it| !it.findings().any(|it| it.blocking));
        assessment.audit = None;
        if role != Role::Security {
            assessment.review = None;
        }
        if role == Role::Reviewer && has_passed {
            self.begin_review()
        } else {
            self.stage = Stage::Analyse
        }
    }

    fn start_over_from(&mut self, role: Role) {
        let with_tests = self.before_coder.take().filter(|_| role > Role::TestWriter);
        self.progress =
            RunProgress { tree: self.start.base_tree.clone(), ..RunProgress::default() };
        if role < Role::TestWriter {
            self.plan.clear();
        }
        self.stage = match role {
            Role::Triage => Stage::Ask(Question::Triage),
            Role::Researcher => Stage::Ask(Question::Research),
            Role::Architect => Stage::Ask(Question::Design),
            Role::Planner => Stage::Ask(Question::Plan),
            _ => {
                if !self.route.is_some_and(Route::is_long) && self.plan.len() <= 1 {
                    self.plan.clear();
                }
                self.begin_step();
                let Some(progress) = with_tests else { return };
                self.before_coder = (role == Role::Coder).then(|| progress.clone());
                self.progress = progress;
                Stage::Ask(if role == Role::Coder { Question::Code } else { Question::Exam })
            }
        };
    }

    /// An edit that has not been screened yet, such as a blocked coder's, still has to be.
    pub(super) fn prove_again(&mut self) {
        if self.proof().is_some() {
            return self.begin_revision();
        }
        self.stage = self.progress.work.last_editor.map_or(Stage::Green, Stage::Screen);
    }

    pub(super) fn grant_more_iterations(&mut self) {
        let progress = &mut self.progress;
        progress.work.attempts.values_mut().for_each(|count| *count = 0);
        (progress.failed_analyses, progress.failed_reviews) = (0, 0);
        progress.last_failure = None;
        progress.stuck.clear();
    }

    fn take_note(&mut self, note: String) {
        self.lanes.values_mut().for_each(|lane| lane.guidance.push(note.clone()));
        self.guidance.push(note);
        self.progress.exceptions.reopen();
        self.grant_more_iterations();
        match self.stage.clone() {
            Stage::Reject { retry, .. } => self.stage = *retry,
            Stage::Accept => self.begin_follow_up(),
            _ => {}
        }
    }

    fn begin_follow_up(&mut self) {
        self.progress.follow_up = None;
        self.begin_revision();
        let RunProgress { work, tree, evidence, retired, follow_up, .. } = &mut self.progress;
        *follow_up = Some(FollowUp {
            base: tree.clone(),
            earlier: evidence.clone(),
            evidence: Evidence::default(),
            earlier_retirements: retired.len(),
        });
        let complaint =
            Complaint::new("the user asks for more; see the last addition to the task", "");
        work.complaints =
            [Role::TestWriter, Role::Coder].map(|role| (role, vec![complaint.clone()])).into();
        work.coder_is_due = true;
        work.waiver = work.waiver.as_ref().map(|_| NOTE_IS_WAIVED.into());
        self.stage = turn_of(if work.has_writer { Role::TestWriter } else { Role::Coder });
    }

    /// The user may edit anything, frozen or not. Every gate then runs again.
    pub(super) fn after_users_edit(&mut self, tree: TreeId, approved: TreeId) {
        self.lanes.clear();
        let was_proved = self.proof().is_some();
        let work = &mut self.progress.work;
        work.approved = approved;
        self.progress.tree = tree.clone();
        let is_before_any_code =
            work.last_editor != Some(Role::Coder) && self.progress.steps_done == 0;
        if is_before_any_code && let Some(progress) = &mut self.before_coder {
            (progress.tree, progress.work.approved) = (tree.clone(), tree);
        }
        match self.stage {
            Stage::Analyse
            | Stage::Mutate
            | Stage::Review
            | Stage::Accept
            | Stage::Arbitrate(ArbiterRequest::Allow { .. })
                if was_proved =>
            {
                self.progress.assessment = Assessment::default();
                self.begin_revision();
            }
            Stage::Arbitrate(ArbiterRequest::Drop { .. }) => self.stage = Stage::HeldOutTests,
            Stage::Commit
            | Stage::HeldOutTests
            | Stage::Ask(Question::Advice)
            | Stage::Arbitrate(ArbiterRequest::Allow { .. }) => self.stage = Stage::Green,
            Stage::Arbitrate(ArbiterRequest::Edit { role, .. }) => self.stage = Stage::Screen(role),
            _ => {}
        }
    }
}
