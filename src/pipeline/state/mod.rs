//! The state machine: where a run stands, and what comes next. The state is a pure function of the
//! journal, so nothing in this folder touches a file, a process or the clock.
//!
//! Start with `transitions.rs`, which has the order of the pipeline. `events.rs` hands each event
//! to the file that records its facts.

mod commits;
mod decision;
mod dialogue;
mod events;
mod exceptions;
mod follow_up;
mod follow_up_words;
mod formatting;
mod gap_fallback;
mod gap_round;
mod handover;
mod held_out;
mod lines;
mod overlap;
mod progress;
mod race;
mod review;
mod send_back;
mod sessions;
mod settings;
mod spending;
mod stage;
mod steering;
mod step;
#[cfg(test)]
mod tests;
mod transitions;
mod trigger;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::event::ReplyRecord;
use super::{Destination, RacerStanding, RunEnding, RunOutcome, RunStart};
use crate::config::{AgentName, Role};
use crate::proof::{RedStatus, Retirement};
use crate::roles::{Question, Route, Step, StepKind, is_called};
use crate::workspace::{CommitId, TreeId};
use dialogue::Dialogue;
pub use gap_round::GapRound;
use lines::LineProgress;
pub use progress::{Assessment, CurrentWork, FollowUp, HeldOutState, RunProgress, StepCommit};
pub use sessions::LastSession;
pub use settings::OutdatedSetup;
pub use spending::{RunSpending, Spending};
pub use stage::Stage;
use transitions::CurrentStage;
use trigger::Trigger;

/// All that is known of a run, as the fold of its journal.
#[derive(Debug, Clone, Default)]
pub struct State {
    pub start: RunStart,
    pub started_at: Timestamp,
    stage: CurrentStage,
    /// How the run last ended, or `None` if it has been started or resumed since.
    pub ending: Option<RunEnding>,
    /// Whether the run has ever been accepted. If so, the branch keeps that result until another is
    /// accepted.
    pub was_accepted: bool,
    /// The roles that are working, each with its process id once it has one.
    pub running: BTreeMap<Role, Option<u32>>,
    /// The calls that have ended, and whose files are still to be stored.
    pub replies: Vec<ReplyRecord>,
    /// The session of each role's last call, while it may be continued.
    pub sessions: BTreeMap<Role, LastSession>,
    /// When the last call ended.
    pub replied_at: Timestamp,
    /// The part of the run's preparation that new settings have made outdated.
    pub outdated: OutdatedSetup,
    /// Whether the run went on to its reading roles before the baseline ended, and it still has not.
    pub is_baseline_due: bool,
    /// The role to pause after, until that pause has happened.
    pub pause_after: Option<Role>,
    /// The notes that the user has added with `resume --note`. An answer comes with its question.
    pub guidance: Vec<String>,
    dialogue: Dialogue,
    pub test_commands: Vec<String>,
    /// How a writing role runs one test file, in words for its prompt.
    pub one_file_commands: Vec<String>,
    /// The tests that already fail on the base.
    pub old_failures: Vec<String>,
    pub route: Option<Route>,
    /// The agents that passed the last pre-flight check, if that was recorded.
    callable_agents: Option<Vec<AgentName>>,
    /// The things that the task asks for, as triage listed them.
    pub requirements: Vec<String>,
    /// The planner's steps. Without any, the task is the one step.
    pub plan: Vec<Step>,
    pub progress: RunProgress,
    /// The progress just before the coder's first turn, where `--from coder` starts again.
    pub before_coder: Option<RunProgress>,
    /// Every commit that the branch has been given.
    pub own_commits: Vec<CommitId>,
    /// The state of each racer, by its number: a copy of this state that the racer's events
    /// advance.
    pub racer_states: BTreeMap<usize, State>,
    /// The racer's result, if this is a racer's state and the racer has finished.
    pub standing: Option<RacerStanding>,
    pub spending: RunSpending,
    /// The warnings that the run has given.
    pub notices: Vec<String>,
    /// The reference and the folder in which work that may be the user's was set aside, if any was.
    pub backup_locations: BTreeSet<String>,
    /// The commit that was pushed, and the address of its pull request.
    pub published: Option<(CommitId, String)>,
}

impl State {
    /// The name of the run's branch. A follow-up run has its parent's.
    pub fn branch(&self) -> String {
        let inherited = self.start.parent.as_deref().map(|parent| parent.branch.clone());
        inherited.unwrap_or_else(|| format!("karajan/{}", self.start.run))
    }

    /// Where the run's pull request goes, if it is to have one and that is stored.
    pub fn destination(&self) -> Option<&Destination> {
        self.start.pull_request.as_ref()?.destination.as_ref()
    }

    /// The reference that keeps every attempt from git's garbage collection. It is not directly
    /// under `refs/karajan/`, since git would then take the branch's name to mean it.
    pub fn attempts_reference(&self) -> String {
        format!("refs/karajan/attempts/{}", self.start.run)
    }

    /// The reference that keeps what may be the user's own work. Only `clean --force` deletes it.
    pub fn backup_reference(&self) -> String {
        format!("refs/karajan/kept/{}", self.start.run)
    }

    /// The newest commit that passed, and its tree.
    pub fn tip(&self) -> (&CommitId, &TreeId) {
        let base = (&self.start.base, &self.start.base_tree);
        self.progress.commits.last().map_or(base, |commit| (&commit.id, &commit.tree))
    }

    /// The tree on whose source a test must be red: the base, or for a follow-up the accepted tree.
    /// [`crate::proof::Claim`] compares the three bases.
    pub fn red_base(&self) -> &TreeId {
        self.progress.follow_up.as_ref().map_or(&self.start.base_tree, |it| &it.base)
    }

    /// The tests that were retired since [`Self::red_base`].
    pub fn retirements(&self) -> &[Retirement] {
        let earlier = self.progress.follow_up.as_ref().map_or(0, |it| it.earlier_retirements);
        self.progress.retired.get(earlier..).unwrap_or_default()
    }

    /// The tree that the current work began on: the last commit for a step, and [`Self::red_base`]
    /// for a revision.
    pub fn step_base(&self) -> &TreeId {
        if self.progress.work.is_whole_change { self.red_base() } else { self.tip().1 }
    }

    pub fn step_count(&self) -> usize {
        self.plan.len().max(1)
    }

    /// Whether every step has been committed.
    fn are_steps_done(&self) -> bool {
        self.progress.steps_done >= self.step_count()
    }

    /// The number of the current step, counting from 1. Once all steps are done, it is the last
    /// step's number.
    pub fn step_number(&self) -> u32 {
        u32::try_from((self.progress.steps_done + 1).min(self.step_count())).unwrap_or(u32::MAX)
    }

    /// The current step. On the refactor route, no step changes behaviour.
    pub fn step(&self) -> Step {
        let kind =
            if self.route == Some(Route::Chore) { StepKind::Chore } else { StepKind::Behavior };
        let whole_task = || Step { title: self.start.title.clone(), kind, ..Step::default() };
        let mut step =
            self.plan.get(self.step_number() as usize - 1).cloned().unwrap_or_else(whole_task);
        if self.route == Some(Route::Refactor) && step.kind == StepKind::Behavior {
            step.kind = StepKind::Refactor;
        }
        step
    }

    /// The number of the role's next call in the current step, counting from 1.
    pub fn attempt_of(&self, role: Role) -> u32 {
        1 + self.progress.calls.get(&(self.step_number(), role)).unwrap_or(&0)
    }

    /// Whether the run may still call the role, as far as is known before it goes on.
    pub fn may_call(&self, role: Role) -> bool {
        let is_past = match self.stage() {
            Stage::Accept => true,
            Stage::Baseline => false,
            stage => role < Role::TestWriter && stage.role().is_none_or(|now| now > role),
        };
        !is_past && is_called(role, self.route, self.start.is_thorough)
    }

    /// The agents that may still play the role, in the order in which they are tried.
    pub fn agents_for(&self, role: Role) -> Vec<AgentName> {
        let is_stuck = |agent: &AgentName| self.progress.stuck.contains(&(role, agent.clone()));
        self.start.assignments.of(role).iter().filter(|agent| !is_stuck(agent)).cloned().collect()
    }

    /// Whether some test has to go from red to green even if no source changes.
    pub fn expects_red(&self) -> bool {
        let (work, evidence) = (&self.progress.work, self.progress.own_evidence());
        if work.is_whole_change {
            !evidence.red_green.is_empty() && evidence.red_status != Some(RedStatus::NotNeeded)
        } else {
            self.step().kind == StepKind::Behavior
                && work.waiver.is_none()
                && !self.progress.as_follow_up.may_add_only_tests
                && evidence.red_green.is_empty()
        }
    }

    /// Whether the coder has had no turn yet in the current step.
    pub fn is_before_coder(&self) -> bool {
        let work = &self.progress.work;
        !work.is_whole_change && !work.attempts.contains_key(&Role::Coder)
    }

    /// Whether the change had a red test, or `None` while any part of the change is unproved.
    pub fn red_status(&self) -> Option<RedStatus> {
        let is_proved = self.are_steps_done() && *self.tip().1 == self.progress.tree;
        if is_proved && !self.progress.has_outdated_proof {
            self.progress.evidence.red_status
        } else {
            None
        }
    }

    /// Whether all steps are committed, and the proof holds for the newest tree.
    pub fn is_proved(&self) -> bool {
        self.red_status().is_some()
    }

    /// The reviews that the committed change still needs.
    pub fn open_reviews(&self) -> Vec<Question> {
        if self.has_nothing_to_review() {
            return Vec::new();
        }
        let Assessment { review, audit, .. } = &self.progress.assessment;
        let needs_audit = audit.is_none() && self.has_long_route();
        let review = review.is_none().then_some(Question::Review);
        review.into_iter().chain(needs_audit.then_some(Question::Audit)).collect()
    }

    /// Whether the workspace has the only copy of a finished call's edits.
    pub fn has_unstored_files(&self) -> bool {
        self.replies.iter().any(|reply| reply.header.role.edits_files())
    }

    /// Whether a call has ended without its files being stored, in the run or in any of its racers.
    pub fn has_pending_replies(&self) -> bool {
        self.racer_states.values().chain([self]).any(|it| !it.replies.is_empty())
    }

    /// `Accepted` or `Rejected` if that is how the run last ended, and otherwise `None`.
    pub fn verdict(&self) -> Option<RunOutcome> {
        self.ending.as_ref().map(|ending| ending.outcome).filter(|outcome| outcome.is_final())
    }

    /// Whether the newest commit has been pushed and has its pull request.
    pub fn is_published(&self) -> bool {
        self.published.as_ref().is_some_and(|(commit, _)| commit == self.tip().0)
    }

    /// Whether the route has a researcher, for whom there is no code to read.
    pub fn skips_researcher(&self) -> bool {
        self.start.skips_researcher && self.route.is_some_and(Route::is_long)
    }

    /// The roles that will have a turn, if all goes well from here.
    pub fn roles_to_come(&self) -> Vec<Role> {
        let is_to_come = |role: &Role| {
            let is_later = self.stage().role().is_some_and(|now| *role > now);
            let is_optional =
                *role == Role::Arbiter || (*role == Role::Examiner && !self.start.is_thorough);
            let is_skipped = (*role == Role::Researcher && self.skips_researcher())
                || (!Route::SimpleFix.has(*role) && !self.has_long_route());
            let has_begun = self.at_work().any(|(_, at_work, _)| at_work == *role)
                || (*role == Role::Security && *self.stage() == Stage::Review);
            is_later
                && !has_begun
                && !is_optional
                && !is_skipped
                && self.route.is_some_and(|route| route.has(*role))
        };
        Role::ALL.into_iter().filter(is_to_come).collect()
    }

    /// The role to pause after, once the run is past it. A role that the route skips counts too.
    /// An open question comes first.
    pub fn pause_due(&self) -> Option<Role> {
        let is_past =
            |role: &Role| *self.stage() == Stage::Accept || self.stage().role() > Some(*role);
        self.pause_after.filter(|role| is_past(role) && self.open_question().is_none())
    }
}
