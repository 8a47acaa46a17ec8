//! Where a run stands. It is a pure function of the journal: nothing in this folder touches a
//! file, a process or the clock.

mod events;
mod exam;
mod ledger;
mod race;
mod review;
mod steering;
mod step;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub use self::ledger::{Ledger, Spending};
use super::event::{Ending, Standing, Start};
use crate::config::{AgentName, Role};
use crate::gates::analysis::Analysis;
use crate::gates::proof::{Evidence, Proof, Retirement, Survey};
use crate::roles::{Complaint, Petition, Question, Review, Route, Ruling, Step, StepKind};
use crate::workspace::{CommitId, TreeId};

/// What is to be done next.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Baseline,
    Ask(Question),
    /// Look at this role's edit for secrets and frozen files.
    Screen(Role),
    Arbitrate(Petition),
    Red,
    Green,
    /// Run the held-out tests.
    Exam,
    Commit,
    Analyse,
    Mutate,
    /// The reviewer and the security agent, side by side.
    Review,
    Accept,
    /// With more iterations, the run would go on at `retry`.
    Reject {
        reason: String,
        retry: Box<Stage>,
    },
}

impl Stage {
    /// The role whose turn this is part of.
    pub fn role(&self) -> Option<Role> {
        Some(match self {
            Self::Ask(Question::Advice) | Self::Green | Self::Exam | Self::Commit => Role::Tester,
            Self::Ask(question) => question.role(),
            Self::Screen(role) => *role,
            Self::Arbitrate(petition) => petition.petitioner(),
            Self::Red => Role::TestWriter,
            Self::Analyse | Self::Mutate => Role::Quality,
            Self::Review => Role::Reviewer,
            Self::Baseline | Self::Accept | Self::Reject { .. } => return None,
        })
    }
}

#[derive(Debug, Clone, Default)]
pub struct State {
    pub start: Start,
    pub started_at: Timestamp,
    pub stage: Stage,
    pub ending: Option<Ending>,
    /// Then the branch keeps that result until another is accepted.
    pub was_accepted: bool,
    /// The roles at work, each with its process once there is one.
    pub running: BTreeMap<Role, Option<u32>>,
    pub pause_after: Option<Role>,
    pub guidance: Vec<String>,
    pub test_commands: Vec<String>,
    pub old_failures: Vec<String>,
    pub route: Option<Route>,
    /// The planner's steps. Without any, the task is the one step.
    pub plan: Vec<Step>,
    pub progress: Progress,
    /// Where `--from coder` starts again.
    pub before_coder: Option<Progress>,
    /// Every commit that the branch has been given.
    pub own_commits: Vec<CommitId>,
    /// In a race, the run as each racer has taken it further, by the racer's number.
    pub lanes: BTreeMap<usize, State>,
    /// Of a lane that has finished.
    pub standing: Option<Standing>,
    pub ledger: Ledger,
    pub notices: Vec<String>,
    /// The commit that was pushed, and the address of its pull request.
    pub published: Option<(CommitId, String)>,
}

/// What has been built and judged so far.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// The newest attempt.
    pub tree: TreeId,
    /// One for each finished step that changed something, oldest first.
    pub commits: Vec<Commit>,
    pub steps_done: usize,
    pub work: Work,
    /// Of the finished steps together.
    pub evidence: Evidence,
    pub retired: Vec<Retirement>,
    pub rulings: Vec<(Petition, Ruling)>,
    /// The files of held-out tests that have joined the others.
    pub exam_files: Vec<String>,
    /// One for each step that was raced.
    pub races: Vec<Vec<Standing>>,
    pub judgement: Judgement,
    pub failed_analyses: u32,
    pub failed_reviews: u32,
    /// A secret got into a commit, so the steps' commits must give way to one.
    pub must_squash: bool,
    /// The finished calls, by step and role.
    pub calls: BTreeMap<(u32, Role), u32>,
    pub last_agents: BTreeMap<Role, AgentName>,
    pub last_setback: Option<(Role, TreeId, Vec<String>)>,
    /// Agents that handed in the same failure twice.
    pub stuck: Vec<(Role, AgentName)>,
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: CommitId,
    pub tree: TreeId,
    pub step: Step,
}

/// The step, or the revision of the whole change, that is in hand.
#[derive(Debug, Clone, Default)]
pub struct Work {
    pub is_revision: bool,
    /// The tree that the freeze is judged against.
    pub approved: TreeId,
    pub put_back: TreeId,
    pub has_writer: bool,
    pub attempts: BTreeMap<Role, u32>,
    pub disputes_upheld: u32,
    pub last_editor: Option<Role>,
    pub explanation: Option<String>,
    /// Waits until the edit that came with it has been screened.
    pub petition: Option<Petition>,
    pub waiver: Option<String>,
    pub red: Vec<Complaint>,
    pub complaints: BTreeMap<Role, Vec<Complaint>>,
    /// The coder has a turn coming, whatever the tests say.
    pub coder_is_due: bool,
    pub advice: Option<String>,
    /// The code may have been written along with the tests.
    pub ran_ahead: bool,
    pub exam: Exam,
    pub exam_files: Vec<String>,
    pub evidence: Evidence,
}

/// Where the held-out tests of a step are.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Exam {
    #[default]
    Unwritten,
    Held,
    /// They are in the tree, on top of this one, and some may yet be dropped.
    Open(TreeId),
    Over,
}

/// The verdicts on the whole change, as last committed.
#[derive(Debug, Clone, Default)]
pub struct Judgement {
    pub analysis: Option<Analysis>,
    pub test_files: Vec<String>,
    pub survey: Option<Survey>,
    pub review: Option<Review>,
    pub audit: Option<Review>,
}

impl State {
    pub fn branch(&self) -> String {
        format!("karajan/{}", self.start.run)
    }

    /// Keeps every attempt from git's garbage collection. Directly under `refs/karajan/`, it would
    /// be what git takes the branch's name for.
    pub fn attempts_reference(&self) -> String {
        format!("refs/karajan/attempts/{}", self.start.run)
    }

    /// Keeps what may be the user's own work. Only `clean --force` deletes it.
    pub fn kept_reference(&self) -> String {
        format!("refs/karajan/kept/{}", self.start.run)
    }

    /// The newest commit that passed, and its tree.
    pub fn tip(&self) -> (&CommitId, &TreeId) {
        let base = (&self.start.base, &self.start.base_tree);
        self.progress.commits.last().map_or(base, |commit| (&commit.id, &commit.tree))
    }

    /// The tree that the work in hand is proved against.
    pub fn start_of_work(&self) -> &TreeId {
        if self.progress.work.is_revision { &self.start.base_tree } else { self.tip().1 }
    }

    pub fn step_count(&self) -> usize {
        self.plan.len().max(1)
    }

    pub fn step_number(&self) -> u32 {
        u32::try_from((self.progress.steps_done + 1).min(self.step_count())).unwrap_or(u32::MAX)
    }

    pub fn step(&self) -> Step {
        let whole_task = || Step {
            title: self.start.title.clone(),
            description: String::new(),
            kind: if self.route == Some(Route::Chore) {
                StepKind::Chore
            } else {
                StepKind::Behavior
            },
        };
        let mut step =
            self.plan.get(self.step_number() as usize - 1).cloned().unwrap_or_else(whole_task);
        if self.route == Some(Route::Refactor) && step.kind == StepKind::Behavior {
            step.kind = StepKind::Refactor;
        }
        step
    }

    pub fn attempt_of(&self, role: Role) -> u32 {
        1 + self.progress.calls.get(&(self.step_number(), role)).unwrap_or(&0)
    }

    /// In the order in which they are tried.
    pub fn agents_for(&self, role: Role) -> Vec<AgentName> {
        let is_stuck = |agent: &AgentName| self.progress.stuck.contains(&(role, agent.clone()));
        self.start.casting.of(role).iter().filter(|agent| !is_stuck(agent)).cloned().collect()
    }

    /// Whether some test has to go from red to green even if no source changes.
    pub fn expects_red(&self) -> bool {
        let Progress { work, evidence, .. } = &self.progress;
        match work.is_revision {
            true => !evidence.red_green.is_empty() && evidence.proof != Some(Proof::NotNeeded),
            false => {
                self.step().kind == StepKind::Behavior
                    && work.waiver.is_none()
                    && evidence.red_green.is_empty()
            }
        }
    }

    pub fn is_before_coder(&self) -> bool {
        let work = &self.progress.work;
        !work.is_revision && !work.attempts.contains_key(&Role::Coder)
    }

    /// `None` while any of the change is unproved.
    pub fn proof(&self) -> Option<Proof> {
        let is_proved =
            self.progress.steps_done >= self.step_count() && *self.tip().1 == self.progress.tree;
        self.progress.evidence.proof.filter(|_| is_proved)
    }

    /// The reviewing calls that the committed change still needs.
    pub fn open_reviews(&self) -> Vec<Question> {
        let Judgement { review, audit, .. } = &self.progress.judgement;
        let needs_audit = audit.is_none() && self.route.is_some_and(Route::is_long);
        let questions = [(Question::Review, review.is_none()), (Question::Audit, needs_audit)];
        questions
            .into_iter()
            .filter_map(|(question, is_open)| is_open.then_some(question))
            .collect()
    }

    pub fn is_published(&self) -> bool {
        self.published.as_ref().is_some_and(|(commit, _)| commit == self.tip().0)
    }

    /// If all goes well from here.
    pub fn roles_to_come(&self) -> Vec<Role> {
        let is_to_come = |role: &Role| {
            let is_later = self.stage.role().is_some_and(|now| *role > now);
            let is_optional =
                *role == Role::Arbiter || (*role == Role::Examiner && !self.start.is_thorough);
            is_later && !is_optional && self.route.is_some_and(|route| route.has(*role))
        };
        Role::ALL.into_iter().filter(is_to_come).collect()
    }

    /// The role to pause after, once the run is past it. A role that the route skips counts too.
    pub fn pause_due(&self) -> Option<Role> {
        let is_past = |role: &Role| self.stage == Stage::Accept || self.stage.role() > Some(*role);
        self.pause_after.filter(is_past)
    }
}
