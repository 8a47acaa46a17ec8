//! What can happen to a run. The state is a fold of these, and `wire/` has their stored form.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Destination, ExceptionFlags, RoleAssignments, Spending};
use crate::agents::{Failure, Usage};
use crate::checks::Analysis;
use crate::config::{AgentName, Role};
use crate::error::{Error, ErrorKind, exit};
use crate::proof::{HeldOutFailure, MutationReport, Objection, RedPreview, Verdict};
use crate::roles::{Answer, Plan, Route};
use crate::workspace::{CommitId, TreeId, WorkspacePlace};

/// The version of everything in a run's folder.
pub const FORMAT: u32 = 1;
const MOST_DETAILS: usize = 50;

/// One line of a run's journal: an event, and when and in which lane it happened.
#[derive(Debug, Clone)]
pub struct JournalEntry {
    pub at: Timestamp,
    /// Counts from 1. Only in a race.
    pub racer: Option<usize>,
    /// For how long Karajan was suspended or the machine asleep since the entry before.
    pub suspended_ms: Option<u64>,
    pub event: Event,
}

impl JournalEntry {
    /// The time between `earlier`, which is that of the entry before, and this one, in which
    /// Karajan ran.
    pub fn time_since(&self, earlier: Timestamp) -> std::time::Duration {
        let passed = std::time::Duration::try_from(self.at.duration_since(earlier));
        let suspended = std::time::Duration::from_millis(self.suspended_ms.unwrap_or(0));
        passed.unwrap_or_default().saturating_sub(suspended)
    }
}

/// Something that happened to a run.
#[derive(Debug, Clone)]
pub enum Event {
    Started(RunStart),
    Resumed(Resumption),
    Began {
        role: Role,
        step: u32,
        attempt: u32,
        agent: Option<AgentName>,
    },
    Spawned {
        role: Role,
        pid: u32,
    },
    Replied(ReplyRecord),
    Called(CallRecord),
    /// The tests on the base.
    Baseline {
        commands: Vec<String>,
        passed: usize,
        failures: Vec<String>,
    },
    Screened(Screening),
    Red {
        tree: TreeId,
        look: RedPreview,
        /// Whether the source differs from the base's already.
        has_source: bool,
    },
    Green {
        tree: TreeId,
        verdict: Verdict,
        /// Tried before the coder's first turn, in case the code was there already.
        is_early: bool,
    },
    /// The held-out tests were run on the code that had passed the others.
    Examined {
        /// With those tests in it.
        tree: TreeId,
        files: Vec<String>,
        mistake: Option<HeldOutFailure>,
    },
    /// A racer has come as far as it will.
    Finished(RacerStanding),
    /// The winner, if there is one, comes first.
    Raced {
        standings: Vec<RacerStanding>,
    },
    Mutated(MutationReport),
    /// A step is done. If it changed nothing, this is the commit before it.
    Committed {
        commit: CommitId,
    },
    Analysed {
        analysis: Analysis,
        /// The changed files whose findings go to the test writer.
        test_files: Vec<String>,
        /// The suppressions that were let pass.
        allowed: Vec<String>,
    },
    /// The user changed the worktree during a pause.
    Edited {
        tree: TreeId,
        /// The tree that the freeze is judged against, with the same edits.
        approved: TreeId,
    },
    Waiting {
        role: Role,
        until: Timestamp,
        reason: String,
    },
    Notice {
        message: String,
        /// The reference or the folder, if it tells of work that was set aside.
        kept_in: Option<String>,
    },
    Ended(RunEnding),
    Published {
        url: String,
    },
}

/// What a run is given when it starts. It has all that the state machine needs of the settings.
#[derive(Debug, Clone, Default)]
pub struct RunStart {
    pub format: u32,
    pub version: String,
    pub run: String,
    /// The task's first line.
    pub title: String,
    pub base: CommitId,
    pub base_tree: TreeId,
    /// The branch that the user was on.
    pub origin: Option<String>,
    pub place: WorkspacePlace,
    pub assignments: RoleAssignments,
    pub route: Option<Route>,
    pub pause_after: Option<Role>,
    pub max_iterations: u32,
    pub allows_waivers: bool,
    pub blocks_old_failures: bool,
    pub pull_request: Option<PullRequest>,
    pub is_thorough: bool,
    /// The coders, if they race.
    pub racers: Vec<AgentName>,
    /// The list that the task is from.
    pub batch: Option<String>,
    /// Whether the task is to repair a suite that cannot run, so that no baseline is demanded.
    pub has_broken_base: bool,
    /// Whether a violation can go to the arbiter. An older run replays by the rules that it had.
    pub allows_appeals: bool,
    /// The mechanism that confines the run's children, since it was last started or resumed.
    pub sandbox: Option<String>,
}

/// The pull request that `--pr` asks for.
#[derive(Debug, Clone, Default)]
pub struct PullRequest {
    /// `--base-branch`, as it was typed.
    pub base: Option<String>,
    /// The issue that it closes.
    pub issue: Option<u64>,
    /// `None` in a run that an older version began. Then it is looked for before the push.
    pub destination: Option<Destination>,
}

/// What the user changed about a run on resuming it.
#[derive(Debug, Clone, Default)]
pub struct Resumption {
    pub from: Option<Role>,
    pub note: Option<String>,
    pub pause_after: Option<Role>,
    pub assignments: Option<RoleAssignments>,
    /// As the user edited it.
    pub route: Option<Route>,
    /// As the user edited it.
    pub plan: Option<Plan>,
    pub flags: ExceptionFlags,
    pub sandbox: Option<String>,
    /// The keys and templates that the user has changed, and that the run keeps as they were.
    pub kept_settings: Vec<String>,
    pub new_settings: Option<NewSettings>,
}

/// What `--new-settings` changed.
#[derive(Debug, Clone)]
pub struct NewSettings {
    pub keys: Vec<String>,
    /// Whether the gates may now judge otherwise.
    pub voids_proof: bool,
    /// Whether a workspace is now set up otherwise.
    pub voids_workspace: bool,
    pub max_iterations: u32,
    pub allows_waivers: bool,
    pub blocks_old_failures: bool,
}

/// Who was called for what, and how the agent's process ended. Both records of a call begin with
/// it.
#[derive(Debug, Clone)]
pub struct CallHeader {
    pub role: Role,
    pub agent: AgentName,
    pub step: u32,
    pub attempt: u32,
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
}

/// A call that has ended and is paid for, before its files are stored. A [`CallRecord`] follows.
#[derive(Debug, Clone)]
pub struct ReplyRecord {
    pub header: CallHeader,
    pub usage: Usage,
    pub answer: Option<Answer>,
    pub failure: Option<Failure>,
    /// The reply itself, where that is the role's artifact.
    pub text: Option<String>,
}

impl ReplyRecord {
    pub fn to_call(&self, tree_before: TreeId, tree_after: TreeId) -> CallRecord {
        let Self { header, usage, answer, failure, .. } = self.clone();
        CallRecord { header, usage, tree_before, tree_after, answer, failure }
    }
}

/// A call that is complete, with an answer or a failure and with its files stored. It is never
/// made again.
#[derive(Debug, Clone)]
pub struct CallRecord {
    pub header: CallHeader,
    pub usage: Usage,
    pub tree_before: TreeId,
    pub tree_after: TreeId,
    pub answer: Option<Answer>,
    pub failure: Option<Failure>,
}

/// How one racer did, by which the racers are ranked.
#[derive(Debug, Clone)]
pub struct RacerStanding {
    /// The racer's number.
    pub number: usize,
    pub agent: AgentName,
    /// Why it did not pass the gates.
    pub failure: Option<String>,
    pub findings: usize,
    /// Of those findings.
    pub blocking: usize,
    pub changed_lines: usize,
    pub spending: Spending,
}

/// What is wrong with an edit before any test is run: secrets, refused files and frozen files.
#[derive(Debug, Clone)]
pub struct Screening {
    pub role: Role,
    pub secrets: Vec<Objection>,
    /// The files that were left out of the tree, since they may not be stored.
    pub refused: Vec<Objection>,
    /// The frozen files that were edited.
    pub frozen: Vec<String>,
    /// The tree without those edits.
    pub put_back: TreeId,
}

/// How and why a process stopped working on a run.
#[derive(Debug, Clone)]
pub struct RunEnding {
    pub state: RunOutcome,
    pub exit_code: u8,
    pub reason: String,
    pub hint: Option<String>,
    /// The worktree was left at the run's tree, so any later difference is the user's.
    pub is_tidy: bool,
}

/// How a run ended. A batch's own file stores it too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    Accepted,
    Rejected,
    Failed,
    Paused,
    Interrupted,
}

impl Event {
    /// The same with details for the first objections only. The tester's log has all the output.
    pub(super) fn abridged(mut self) -> Self {
        let lists = match &mut self {
            Self::Red { look, .. } => vec![&mut look.red, &mut look.objections],
            Self::Green { verdict, .. } => vec![&mut verdict.objections],
            _ => Vec::new(),
        };
        for objection in lists.into_iter().flat_map(|list| list.iter_mut().skip(MOST_DETAILS)) {
            objection.detail.clear();
        }
        self
    }
}

impl RunEnding {
    pub(super) fn verdict(state: RunOutcome, reason: &str) -> Self {
        let exit_code = state.verdict_code();
        Self { state, exit_code, reason: reason.to_owned(), hint: None, is_tidy: false }
    }

    pub(super) fn of(error: &Error) -> Self {
        let state = match error.kind {
            ErrorKind::Paused => RunOutcome::Paused,
            ErrorKind::Interrupted(_) => RunOutcome::Interrupted,
            ErrorKind::Usage | ErrorKind::Failed | ErrorKind::Conflict => RunOutcome::Failed,
        };
        let Error { message, hint, .. } = error.clone();
        Self { state, exit_code: error.exit_code(), reason: message, hint, is_tidy: false }
    }
}

impl RunOutcome {
    /// Whether the gates have given their verdict.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Accepted | Self::Rejected)
    }

    /// The exit code of a verdict. Any other ending has its error's.
    pub fn verdict_code(self) -> u8 {
        if self == Self::Accepted { exit::ACCEPTED } else { exit::REJECTED }
    }
}
