//! How the user steers a stopped run: back to a role, with a note, or by editing its files.

use super::{Assessment, FollowUp, HeldOutState, RunProgress, Stage, State, Trigger};
use crate::config::Role;
use crate::error::{Error, Result};
use crate::pipeline::{Resumption, RoleAssignments};
use crate::proof::Evidence;
use crate::roles::{Complaint, Step};
use crate::workspace::TreeId;

const NOTE_IS_WAIVED: &str = "what a later note asked for is not proved either";

impl State {
    /// Checks `resume --from`. A run can go back to a role, but never skip ahead to one.
    pub fn check_rewind(&self, role: Role) -> Result<()> {
        let is_reached = match role {
            Role::Arbiter => {
                let problem =
                    "the arbiter only rules on what the test writer or the coder asks for";
                return Err(Error::usage(problem, "use `--from coder` or `--from test-writer`"));
            }
            Role::Triage => self.has_baseline() || self.is_baseline_due,
            Role::Researcher => self.route.is_some(),
            Role::Architect | Role::Planner => {
                self.route.is_some() && self.stage().role().is_none_or(|now| now >= role)
            }
            Role::TestWriter => self.has_steps(),
            Role::Examiner => {
                let work = self.before_coder.as_ref().map(|progress| &progress.work);
                work.is_some_and(|work| work.held_out == HeldOutState::Hidden)
            }
            Role::Coder => self.has_steps() && self.before_coder.is_some(),
            Role::TestRun => self.progress.tree != self.start.base_tree,
            Role::Quality | Role::Reviewer | Role::Security => self.are_steps_done(),
        };
        if is_reached {
            return Ok(());
        }
        let problem = format!("run {} has not come as far as the {role}", self.start.run);
        Err(Error::usage(problem, "resume without --from, or from an earlier role"))
    }

    /// Whether the run has got past its baseline, and that has ended.
    pub fn has_baseline(&self) -> bool {
        !self.is_baseline_due && *self.stage().retry().unwrap_or(self.stage()) != Stage::Baseline
    }

    /// Whether the run has got past triage and planning, to its first step.
    pub(super) fn has_steps(&self) -> bool {
        self.route.is_some() && self.stage().role().is_none_or(|role| role > Role::Planner)
    }

    /// Applies all that the user asked for on resuming, and advances the stage after each part.
    pub fn after_resume(&mut self, mut resume: Resumption) {
        self.ending = None;
        self.resume_dialogue(&mut resume);
        self.start.proves_lines |= resume.proves_lines;
        self.reopen_unchecked_lines();
        if let Some(requirements) = resume.requirements {
            self.requirements = requirements;
        }
        self.start.sandbox.clone_from(&resume.sandbox);
        self.racer_states.values_mut().for_each(|racer_state| racer_state.running.clear());
        self.pause_after = resume.pause_after.or(self.pause_after);
        if let Some(assignments) = resume.assignments {
            self.reassign(assignments);
        }
        let is_untouched = self.has_steps()
            && self.progress.steps_done == 0
            && self.progress.work.attempts.is_empty();
        match resume.route {
            Some(route) if resume.from.is_some() => self.route = Some(route),
            Some(route) if is_untouched || !self.has_steps() => {
                let trigger = self.take_route(route);
                self.advance(trigger);
            }
            _ => {}
        }
        if let Some(plan) = resume.plan {
            self.replace_plan(plan.steps, is_untouched);
        }
        if let Some(role) = resume.from {
            let trigger = self.rewind(role);
            self.advance(trigger);
        }
        if let Some(note) = resume.note {
            self.take_note(note);
        }
        self.take_flags(&resume.flags);
        if let Some(new) = &resume.new_settings {
            self.take_settings(new);
        }
    }

    /// Gives the roles other agents. A new coder ends a race, and a rejected run gets fresh
    /// iterations.
    fn reassign(&mut self, assignments: RoleAssignments) {
        if assignments.of(Role::Coder) != self.start.assignments.of(Role::Coder) {
            self.start.racers.clear();
            self.racer_states.clear();
        }
        for racer_state in self.racer_states.values_mut() {
            let racer = racer_state.start.assignments.of(Role::Coder).to_vec();
            racer_state.start.assignments = assignments.clone();
            racer_state.start.assignments.set(Role::Coder, racer);
        }
        self.start.assignments = assignments;
        self.progress.stuck.clear();
        self.retry_if_rejected();
    }

    /// Takes the plan as the user edited it. Steps that are done stay done, so only the current one
    /// and those after it can change.
    fn replace_plan(&mut self, steps: Vec<Step>, is_untouched: bool) {
        let was_built = self.are_steps_done();
        self.plan = steps;
        let is_between_steps = is_untouched || (was_built && *self.tip().1 == self.progress.tree);
        if is_between_steps && !self.are_steps_done() {
            self.advance(Trigger::Planned);
        } else if self.are_steps_done() && !was_built {
            self.progress.tree = self.tip().1.clone();
            self.racer_states.clear();
            self.advance(Trigger::PlanShortened);
        }
    }

    /// Goes back to a role, for `--from`.
    fn rewind(&mut self, role: Role) -> Trigger {
        self.racer_states.clear();
        if role <= Role::Coder {
            return self.start_over_from(role);
        }
        self.grant_more_iterations();
        self.progress.as_follow_up.is_review_asked |= role >= Role::Reviewer;
        if role == Role::TestRun || !self.is_proved() {
            return Trigger::ProofVoided;
        }
        self.work_on_whole_change();
        let assessment = &mut self.progress.assessment;
        if role == Role::Quality {
            assessment.lines = None;
        }
        let analysis = assessment.analysis.as_ref();
        let has_passed = analysis.is_some_and(|it| !it.findings().any(|finding| finding.blocking));
        assessment.audit = None;
        if role != Role::Security {
            assessment.review = None;
        }
        let skips_analysers = role == Role::Reviewer && has_passed;
        if skips_analysers { Trigger::ChecksPassed } else { Trigger::SentTo(role) }
    }

    /// Discards all the code. The examiner and the coder start again from the first step's tests.
    fn start_over_from(&mut self, role: Role) -> Trigger {
        let with_tests = self.before_coder.take().filter(|_| role > Role::TestWriter);
        self.progress = self.first_progress();
        if let Some(trigger) = self.begin_sync() {
            return trigger;
        }
        let is_one_step = !self.has_long_route() && self.plan.len() <= 1;
        if role < Role::TestWriter || is_one_step {
            self.plan.clear();
        }
        if let Some(progress) = with_tests {
            self.before_coder = (role == Role::Coder).then(|| progress.clone());
            self.progress = progress;
        } else if role >= Role::TestWriter {
            return Trigger::Planned;
        }
        Trigger::SentTo(role)
    }

    /// Lets a rejected run go on, with a fresh set of iterations. Returns whether it was rejected.
    pub(super) fn retry_if_rejected(&mut self) -> bool {
        let is_rejected = self.stage().retry().is_some();
        if is_rejected {
            self.grant_more_iterations();
            self.advance(Trigger::Retried);
        }
        is_rejected
    }

    fn grant_more_iterations(&mut self) {
        let progress = &mut self.progress;
        progress.work.attempts.values_mut().for_each(|count| *count = 0);
        progress.failed_analyses = 0;
        progress.failed_reviews = 0;
        (progress.lines.times_blocked, progress.lines.blocked_tree) = (0, None);
        progress.last_failure = None;
        progress.stuck.clear();
    }

    /// Adds the user's note to the prompts, and grants fresh iterations. On an accepted run, it
    /// begins a follow-up.
    fn take_note(&mut self, note: String) {
        self.racer_states.values_mut().for_each(|racer| racer.guidance.push(note.clone()));
        self.guidance.push(note);
        // The user has had a say, so the arbiter may be asked again.
        self.progress.exceptions.refused.clear();
        self.grant_more_iterations();
        let is_accepted = *self.stage() == Stage::Accept;
        let trigger = if is_accepted { self.begin_follow_up() } else { Trigger::Retried };
        self.advance(trigger);
    }

    /// Begins further work on the accepted tree.
    fn begin_follow_up(&mut self) -> Trigger {
        self.progress.follow_up = None;
        self.progress.lines.gap_reply = None;
        self.work_on_whole_change();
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
        Trigger::SentTo(work.first_editor())
    }

    /// Takes the user's edit of the workspace. They may edit anything, frozen or not. Every gate
    /// then runs again.
    pub(super) fn after_users_edit(&mut self, tree: TreeId, frozen_tree: TreeId) -> Trigger {
        self.racer_states.clear();
        self.progress.as_follow_up.is_review_asked = true;
        let was_proved = self.is_proved();
        // The round ends, since returning from it would lose the user's edit. One that has not cost
        // a call yet can begin again, with the gaps that the edit leaves.
        let lines = &mut self.progress.lines;
        let is_round_unused = lines.round.take().is_some() && lines.gap_reply.is_none();
        let work = &mut self.progress.work;
        work.frozen_tree = frozen_tree;
        self.progress.tree = tree.clone();
        let is_before_any_code =
            work.last_editor != Some(Role::Coder) && self.progress.steps_done == 0;
        if is_before_any_code && let Some(progress) = &mut self.before_coder {
            progress.tree = tree.clone();
            progress.work.frozen_tree = tree;
        }
        if is_round_unused {
            self.progress.assessment = Assessment::default();
            return Trigger::ProofVoided;
        }
        Trigger::UserEdited { was_proved }
    }
}
