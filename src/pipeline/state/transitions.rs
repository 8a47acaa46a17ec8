//! The order of the pipeline: every way in which a run gets from one [`Stage`] to the next.
//!
//! The other files of this folder record what an event says, and return a [`Trigger`]. Only this
//! file can change the stage. If all goes well, a run takes this path:
//!
//! ```text
//! Baseline → Triage → (Research → Design → Plan)         on the feature and refactor routes
//! for each step:
//!     (Tests → ScreenEdit → PreviewRed → [HeldOutTests]) if the step changes behaviour
//!     Code → ScreenEdit → Prove → [RunHeldOutTests] → Commit
//! (Prove → Commit)                                       the whole change, after several steps
//! Analyse → ProveLines → [Mutate] → Review → Accept      [ ] only with --thorough
//! ```
//!
//! A slow baseline lets the run go on to `Triage` before it has ended, by the rules in
//! `overlap.rs`. The engine does no stage after `Plan` until it has.
//!
//! If an analyser or a review objects, `review.rs` makes the whole change the current work, and
//! sends it to the coder, or to the test writer for a finding in a test file. The run then goes
//! through every stage from `ScreenEdit` on again, for up to `max_iterations` rounds. The new
//! commit replaces the last one.
//!
//! A run of `sync` goes from `Baseline` straight to such a revision, by the rules in `follow_up.rs`.
//!
//! If `ProveLines` finds gaps that a test could close, `gap_round.rs` begins such a revision with
//! the test writer, once. If that goes wrong, `DropGapTests` returns to the tree before it.

use super::{Assessment, HeldOutState, Stage, State, Trigger};
use crate::config::Role;
use crate::roles::{ArbiterRequest, Question};

const BLOCKED: &str = "tests fail before any change, and tests.known_failures is \"block\"";
const NOT_CHECKED: &str = "some lines were not checked, and tests.unproved is \"block\"";

/// The stage that a run is at. Its field is private, so that no other file can assign it.
#[derive(Debug, Clone, Default)]
pub(super) struct CurrentStage(Stage);

impl State {
    /// The stage that is to be done next.
    pub fn stage(&self) -> &Stage {
        &self.stage.0
    }

    /// Moves to the stage that the trigger leads to.
    pub(super) fn advance(&mut self, trigger: Trigger) {
        self.stage.0 = self.next_stage(trigger);
    }

    /// The table of transitions, in the order in which a run meets them.
    fn next_stage(&mut self, trigger: Trigger) -> Stage {
        use Trigger::*;
        let (now, work) = (self.stage().clone(), &self.progress.work);
        match trigger {
            // From the task to a plan.
            BaselineBlocked => reject(BLOCKED, now),
            BaselineMeasured => Stage::Ask(Question::Triage),
            RouteChosen if self.skips_researcher() => Stage::Ask(Question::Design),
            RouteChosen if self.has_long_route() => Stage::Ask(Question::Research),
            Researched => Stage::Ask(Question::Design),
            Designed => Stage::Ask(Question::Plan),
            RouteChosen | Planned => turn_of(self.begin_step()),

            // One step, from red to green.
            Edited(role) => Stage::ScreenEdit(role),
            EditAccepted(Role::Coder) => Stage::Prove,
            EditAccepted(_) if !work.is_whole_change && work.waiver.is_none() => Stage::PreviewRed,
            EditAccepted(_) | TestsReady => self.stage_after_tests(),
            CodeFailedTests => Stage::Ask(Question::FailureNotes),
            CodePassed if work.held_out == HeldOutState::Hidden => Stage::RunHeldOutTests,
            HeldOutTestDropped => Stage::RunHeldOutTests,
            HeldOutTestsPassed { has_changed: true } => Stage::Prove,
            CodePassed | HeldOutTestsPassed { .. } => Stage::Commit,
            Committed if !self.are_steps_done() => turn_of(self.begin_step()),

            // The whole change, from its last commit to the verdict.
            Committed if self.needs_whole_proof() => self.prove_whole_change(),
            Committed => Stage::Analyse,
            GapRoundLeft if self.progress.has_outdated_proof => self.prove_whole_change(),
            ChecksPassed | GapRoundLeft => self.stage_after_checks(),
            GapRoundFailed(reason) => Stage::DropGapTests(reason),
            LinesNotChecked => reject(NOT_CHECKED, Stage::ProveLines),
            Reviewed if self.open_reviews().is_empty() => self.stage_after_reviews(),
            Approved => Stage::Accept,

            // Going back, and the arbiter. Any gate can lead here.
            SentTo(role) => turn_of(role),
            GaveUp { role, reason } => self.stage_after_giving_up(role, &reason),
            ArbiterAsked(request) => Stage::Arbitrate(request),
            ExceptionGranted { is_suppression: true } => Stage::Analyse,
            ExceptionGranted { is_suppression: false } => Stage::Prove,

            // A race. The winner's tree is proved once more, in the run's own worktree.
            RaceWon => Stage::Prove,
            RaceLost(retry) => reject("no racer passed the gates", retry),

            // What the user does between two processes.
            Retried => now.retry().unwrap_or(&now).clone(),
            // An edit that has not been screened yet, such as a blocked coder's, is screened first.
            ProofVoided if !self.is_proved() => {
                work.last_editor.map_or(Stage::Prove, Stage::ScreenEdit)
            }
            ProofVoided | PlanShortened => self.prove_whole_change(),
            UserEdited { was_proved } => self.stage_after_users_edit(now, was_proved),

            Reviewed | Nothing => now,
        }
    }

    /// The stage once the step has its tests. Where the code may be there already, the tests are
    /// run before a coder is called.
    fn stage_after_tests(&mut self) -> Stage {
        if self.needs_held_out_tests() {
            return Stage::Ask(Question::HeldOutTests);
        }
        self.keep_progress_before_coder();
        let work = &self.progress.work;
        let has_code = work.may_have_code || !self.is_before_coder();
        let is_coders_turn =
            self.has_attempts_left(Role::Coder) && (work.coder_is_due || !has_code);
        if is_coders_turn { Stage::Ask(Question::Code) } else { Stage::Prove }
    }

    /// The first of the stages after the analysers that the committed change still needs.
    fn stage_after_checks(&mut self) -> Stage {
        if self.needs_line_proof() {
            Stage::ProveLines
        } else if let Some(trigger) = self.weigh_lines() {
            self.next_stage(trigger)
        } else if self.start.is_thorough && self.progress.assessment.mutants.is_none() {
            Stage::Mutate
        } else if self.open_reviews().is_empty() {
            self.stage_after_reviews()
        } else {
            Stage::Review
        }
    }

    fn stage_after_reviews(&mut self) -> Stage {
        let trigger = self.weigh_reviews();
        self.next_stage(trigger)
    }

    /// Rejects the run, unless only a gap round has failed and the tree before it has no known bug.
    fn stage_after_giving_up(&self, role: Role, reason: &str) -> Stage {
        match self.droppable_gap_round() {
            Some(_) => Stage::DropGapTests(self.why_gap_round_failed(reason)),
            None => reject(reason, turn_of(role)),
        }
    }

    fn prove_whole_change(&mut self) -> Stage {
        self.work_on_whole_change();
        Stage::Prove
    }

    /// Takes the run back to the first gate that has judged the tree before the user's edit.
    fn stage_after_users_edit(&mut self, now: Stage, was_proved: bool) -> Stage {
        use ArbiterRequest::{Allow, Drop, Edit};
        use Stage::*;
        match now {
            Analyse | ProveLines | Mutate | Review | Accept | Arbitrate(Allow { .. })
                if was_proved =>
            {
                self.progress.assessment = Assessment::default();
                self.prove_whole_change()
            }
            Commit | RunHeldOutTests | Ask(Question::FailureNotes) | Arbitrate(Allow { .. }) => {
                Prove
            }
            DropGapTests(_) => ScreenEdit(Role::TestWriter),
            Arbitrate(Drop { .. }) => RunHeldOutTests,
            Arbitrate(Edit { role, .. }) => ScreenEdit(role),
            _ => now,
        }
    }

    /// Whether a gate's result led to the current stage, so that new settings invalidate the stage
    /// too.
    pub(super) fn is_stage_based_on_gate_result(&self) -> bool {
        use Stage::*;
        let (work, assessment) = (&self.progress.work, &self.progress.assessment);
        match self.stage() {
            Ask(Question::Tests | Question::Code) if self.is_proved() => {
                assessment.analysis.is_some() && assessment.review.is_none()
            }
            Ask(Question::Code) if self.is_racing() && !self.racer_states.is_empty() => false,
            Ask(Question::Code) if self.is_before_coder() => {
                work.last_editor == Some(Role::TestWriter)
            }
            Ask(Question::Tests | Question::Code) => !work.objections.is_empty(),
            Ask(Question::HeldOutTests | Question::FailureNotes)
            | Arbitrate(ArbiterRequest::Allow { .. }) => true,
            RunHeldOutTests => work.held_out == HeldOutState::Hidden,
            Commit | Analyse | ProveLines | Mutate | Review | Accept => true,
            Baseline | Ask(_) | ScreenEdit(_) | Arbitrate(_) => false,
            PreviewRed | Prove | DropGapTests(_) | Reject { .. } => false,
        }
    }
}

/// The stage at which a role's turn begins.
fn turn_of(role: Role) -> Stage {
    use Role::*;
    match role {
        Triage | Researcher | Architect | Planner | TestWriter | Examiner | Coder => {
            Question::first_for(role).map_or(Stage::Analyse, Stage::Ask)
        }
        // These roles judge a finished change, and that begins with the analysers.
        Arbiter | TestRun | Quality | Reviewer | Security => Stage::Analyse,
    }
}

fn reject(reason: &str, retry: Stage) -> Stage {
    Stage::Reject { reason: reason.into(), retry: Box::new(retry) }
}
