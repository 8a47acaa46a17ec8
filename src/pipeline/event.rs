//! What can happen to a run. The state is a fold of these, and `wire/` has their stored form.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Destination, ExceptionFlags, Recipient, RoleAssignments, RunParent, Spending};
use crate::agents::{Failure, Usage};
use crate::checks::Analysis;
use crate::config::{AgentName, Role};
use crate::error::{Error, ErrorKind, exit};
use crate::proof::{
    CheckedRequirement, HeldOutFailure, LineProof, MutationReport, Objection, ProofResult,
    RedPreview,
};
use crate::roles::{Answer, Plan, Remarks, Route};
use crate::workspace::{CommitId, TreeId, WorkspaceLocation};

/// The version of the format of a run's folder.
pub const FORMAT: u32 = 1;
/// How many objections of one event keep their details in the journal.
const MOST_DETAILS: usize = 50;

/// One line of a run's journal: an event, its time, and the racer that it belongs to, if any.
#[derive(Debug, Clone)]
pub struct JournalEntry {
    pub at: Timestamp,
    /// The racer whose event this is, counting from 1, or `None` for the run's own.
    pub racer: Option<usize>,
    /// For how long Karajan was suspended or the machine asleep since the entry before.
    pub suspended_ms: Option<u64>,
    pub event: Event,
}

impl JournalEntry {
    /// The time for which Karajan ran between the entry before, at `earlier`, and this one.
    pub fn time_since(&self, earlier: Timestamp) -> std::time::Duration {
        let passed = std::time::Duration::try_from(self.at.duration_since(earlier));
        let suspended = std::time::Duration::from_millis(self.suspended_ms.unwrap_or(0));
        passed.unwrap_or_default().saturating_sub(suspended)
    }
}

/// Something that happened to a run.
#[derive(Debug, Clone)]
pub enum Event {
    /// The run was created. This is the first event of every journal.
    Started(RunStart),
    /// A process has resumed the stopped run.
    Resumed(Resumption),
    /// A role has begun its turn. `agent` is `None` for a role that Karajan plays itself.
    Began { role: Role, step: u32, attempt: u32, agent: Option<AgentName> },
    /// A role has started a child process.
    Spawned { role: Role, pid: u32 },
    /// An agent's call has ended. The files that it left are not stored yet.
    Replied(ReplyRecord),
    /// An agent's call is complete, and its files are stored.
    Called(CallRecord),
    /// The base's tests have loaded and are still running, so the reading roles may begin.
    TestsLoaded { commands: Vec<String> },
    /// The tests were run on the base.
    Baseline {
        commands: Vec<String>,
        /// How a writing role runs one test file, in words for its prompt.
        one_file_commands: Vec<String>,
        passed: usize,
        failures: Vec<String>,
    },
    /// An edit was screened for secrets, excluded files and frozen files.
    Screened(Screening),
    /// The new tests were run before there was any code. The journal calls this event `red`.
    RedPreviewed {
        tree: TreeId,
        preview: RedPreview,
        /// Whether the source differs from the base's already.
        has_source: bool,
    },
    /// The whole proof was run on an attempt, whether or not it holds. The journal calls this event
    /// `green`.
    ProofFinished {
        tree: TreeId,
        proof: ProofResult,
        /// Whether it was run before the coder's first turn, in case the code was there already.
        is_early: bool,
    },
    /// The held-out tests were run on the code that had passed the others.
    HeldOutTestsRan {
        /// The tree with the held-out tests added.
        tree: TreeId,
        files: Vec<String>,
        failure: Option<HeldOutFailure>,
    },
    /// A racer has passed the gates or has been rejected.
    Finished(RacerStanding),
    /// A race is over. The standings are ranked, so any winner comes first.
    Raced { standings: Vec<RacerStanding> },
    /// Mutants of the changed functions were tried.
    Mutated(MutationReport),
    /// A step or a revision was committed. If it changed nothing, this is the commit before it.
    Committed { commit: CommitId },
    /// The run's commits were made anew with other messages. These are all of them, oldest first.
    Reworded { commits: Vec<CommitId> },
    /// The linters and the scanners were run on the whole change.
    Analysed {
        analysis: Analysis,
        /// The changed files whose findings go to the test writer.
        test_files: Vec<String>,
        /// The suppressions that were allowed.
        allowed: Vec<String>,
        /// Whether findings in tests wait until the source has none. Earlier releases called the
        /// test writer first.
        is_coder_first: bool,
    },
    /// The line proof was run on the whole change. The journal calls this event `lines`.
    LinesProved { tree: TreeId, lines: LineProof, requirements: Vec<CheckedRequirement> },
    /// The gap round went wrong, and the run is back at the tree that was proved before it.
    GapTestsDropped { reason: String },
    /// The project's formatter has dealt with the newest attempt.
    Formatted {
        tree: TreeId,
        /// The tree that frozen files are compared with, with the formatter's edits made in it too.
        frozen_tree: TreeId,
        /// The files of the change that are left unformatted, each with the reason.
        unformatted: std::collections::BTreeMap<String, String>,
    },
    /// The first tests of a project that had none have chosen how its tests are run.
    RunnerChosen { commands: Vec<String>, one_file_commands: Vec<String> },
    /// The user changed the workspace during a pause.
    Edited {
        tree: TreeId,
        /// The tree that frozen files are compared with, with the user's edits made in it too.
        frozen_tree: TreeId,
    },
    /// No agent is available for the role until this time.
    Waiting { role: Role, until: Timestamp, reason: String },
    /// The user was told which agents and vendors may be sent the code.
    Agents { recipients: Vec<Recipient> },
    /// The user was warned of something.
    Notice {
        message: String,
        /// The reference or the folder that holds the work, if the notice is about work that was
        /// set aside.
        backup_location: Option<String>,
    },
    /// A process has stopped working on the run.
    Ended(RunEnding),
    /// The branch was pushed, and has a pull request at this address.
    Published { url: String },
}

/// The facts with which a run starts, including all the settings that the state machine needs.
#[derive(Debug, Clone, Default)]
pub struct RunStart {
    /// The [`FORMAT`] that the run is stored in.
    pub format: u32,
    /// The version of Karajan that started it.
    pub version: String,
    /// The run's id.
    pub run: String,
    /// The task's first line.
    pub title: String,
    pub base: CommitId,
    pub base_tree: TreeId,
    /// The full name of the branch or tag that gave the base. It is `None` for a commit that was
    /// given by its id, for a merge of several predecessors, and in runs of earlier releases.
    pub base_reference: Option<String>,
    /// The ids of the run's predecessors, whose results it started from.
    pub after: Vec<String>,
    /// The accepted run that this one continues, if `sync` or `revise` began it.
    pub parent: Option<Box<RunParent>>,
    /// The branch that the user was on.
    pub original_branch: Option<String>,
    /// The location of the run's workspace.
    pub location: WorkspaceLocation,
    pub assignments: RoleAssignments,
    /// The route that the user named, or `None` to let triage choose.
    pub route: Option<Route>,
    pub pause_after: Option<Role>,
    /// Whether nobody can be asked, so that the roles decide what the task leaves open.
    pub assumes: bool,
    pub max_iterations: u32,
    /// Whether red may be waived, from `tests.waivers`.
    pub allows_waivers: bool,
    /// Whether a test that fails on the base rejects the run, from `tests.known_failures`.
    pub blocks_old_failures: bool,
    pub pull_request: Option<PullRequest>,
    pub is_thorough: bool,
    /// The coders that race, or none if there is no race.
    pub racers: Vec<AgentName>,
    /// The name of the list that the task is from, if the run is part of a batch.
    pub batch: Option<String>,
    /// Whether the task is to repair a suite that cannot run, so that no baseline is demanded.
    pub has_broken_base: bool,
    /// Whether the base has no code to read, so that the routes with a researcher go without one.
    pub skips_researcher: bool,
    /// Whether a broken source rule can go to the arbiter. It is false in runs of earlier releases,
    /// which must replay by the rules that they had.
    pub may_request_exceptions: bool,
    /// Whether the run has the line proof. A run of an earlier release replays without it, and has
    /// it from when it is resumed.
    pub proves_lines: bool,
    /// Whether anything that the line proof names rejects the run, from `tests.unproved`.
    pub blocks_unproved: bool,
    /// The mechanism that has confined the run's children since it was last started or resumed.
    pub sandbox: Option<String>,
}

/// The pull request that `--pr` asks for.
#[derive(Debug, Clone, Default)]
pub struct PullRequest {
    /// The value of `--base-branch`, as it was typed.
    pub base: Option<String>,
    /// The issue that it closes.
    pub issue: Option<u64>,
    /// The repository that the issue was read from, as `HOST/OWNER/NAME`, if that is known.
    pub issue_repository: Option<String>,
    /// Where it goes. Earlier releases stored none, and then it is looked up before the push.
    pub destination: Option<Destination>,
}

/// What the user changed about a run on resuming it.
#[derive(Debug, Clone, Default)]
pub struct Resumption {
    /// The role to go back to.
    pub from: Option<Role>,
    pub note: Option<String>,
    /// Whether the roles decide from now on, the open question too.
    pub assumes: bool,
    pub pause_after: Option<Role>,
    /// The new agents of all roles, if any has changed.
    pub assignments: Option<RoleAssignments>,
    /// The route, if the user has edited it in triage's artifact.
    pub route: Option<Route>,
    /// The requirements, if the user has edited them in triage's artifact.
    pub requirements: Option<Vec<String>>,
    /// The plan, if the user has edited its artifact.
    pub plan: Option<Plan>,
    /// The design and the steps as the user left them, if they have asked for new ones.
    pub earlier_plan: Option<String>,
    pub flags: ExceptionFlags,
    /// The mechanism that confines the run's children from now on.
    pub sandbox: Option<String>,
    /// The keys and templates that the user has changed, and that the run keeps as they were.
    pub kept_settings: Vec<String>,
    pub new_settings: Option<NewSettings>,
    /// Whether the release that resumed the run has the line proof.
    pub proves_lines: bool,
}

/// The changes that `--new-settings` makes to a run.
#[derive(Debug, Clone)]
pub struct NewSettings {
    /// The keys and templates that have changed.
    pub keys: Vec<String>,
    /// Whether the gates may now judge differently, so that the change must be proved again.
    pub voids_proof: bool,
    /// Whether the workspace must be set up again.
    pub voids_workspace: bool,
    pub max_iterations: u32,
    pub allows_waivers: bool,
    pub blocks_old_failures: bool,
    pub blocks_unproved: bool,
}

/// The facts that both records of a call begin with: who was called for what, and how the agent's
/// process ended.
#[derive(Debug, Clone)]
pub struct CallHeader {
    pub role: Role,
    pub agent: AgentName,
    pub step: u32,
    pub attempt: u32,
    pub exit_code: Option<i32>,
    pub duration_ms: u64,
    /// The id of the agent's session, if it was kept for the role's next call.
    pub session_id: Option<String>,
    /// Whether the call continued the session of the role's last call.
    pub continues_session: bool,
}

/// The record of a call that has ended, before its files are stored. A [`CallRecord`] follows.
#[derive(Debug, Clone)]
pub struct ReplyRecord {
    pub header: CallHeader,
    pub usage: Usage,
    pub answer: Option<Answer>,
    pub remarks: Remarks,
    pub failure: Option<Failure>,
    /// The text of the reply, for the roles whose artifact it becomes.
    pub text: Option<String>,
}

impl ReplyRecord {
    /// The record of the same call once its files are stored.
    pub fn to_call(&self, tree_before: TreeId, tree_after: TreeId) -> CallRecord {
        let Self { header, usage, answer, remarks, failure, .. } = self.clone();
        CallRecord { header, usage, tree_before, tree_after, answer, remarks, failure }
    }
}

/// The record of a complete call: its answer or its failure, and the tree that it left. Such a call
/// is never made again.
#[derive(Debug, Clone)]
pub struct CallRecord {
    pub header: CallHeader,
    pub usage: Usage,
    pub tree_before: TreeId,
    pub tree_after: TreeId,
    pub answer: Option<Answer>,
    pub remarks: Remarks,
    pub failure: Option<Failure>,
}

/// One racer's result, by which the racers are ranked.
#[derive(Debug, Clone)]
pub struct RacerStanding {
    /// The racer's number.
    pub number: usize,
    pub agent: AgentName,
    /// Why it did not pass the gates, or `None` if it did.
    pub failure: Option<String>,
    /// How many findings the analysers have in its change.
    pub findings: usize,
    /// How many of those findings block.
    pub blocking: usize,
    pub changed_lines: usize,
    pub spending: Spending,
}

/// The result of screening an edit, before any test is run: its secrets, the files that were
/// excluded, and the frozen files that it touches.
#[derive(Debug, Clone)]
pub struct Screening {
    pub role: Role,
    pub secrets: Vec<Objection>,
    /// The files that were left out of the tree, since they are too large or are build products.
    pub excluded: Vec<Objection>,
    /// The frozen files that were edited.
    pub frozen_files: Vec<String>,
    /// The tree without the edits of frozen files, which the run goes on from if the arbiter
    /// refuses them.
    pub tree_if_refused: TreeId,
    /// The tests that the test writer has added or edited since the last commit.
    pub new_tests: Vec<String>,
    /// What is left of the edit, if it is the test writer's in a gap round.
    pub gap_tests: Option<GapTests>,
}

/// The part of the test writer's edit that a gap round keeps.
#[derive(Debug, Clone)]
pub struct GapTests {
    /// The tree with that part of the edit.
    pub tree: TreeId,
    /// The source files and the linters' settings whose edits were undone.
    pub undone: Vec<String>,
    /// Whether a test file does not parse, so that no code could make it load.
    pub has_syntax_error: bool,
}

/// How and why a process stopped working on a run.
#[derive(Debug, Clone)]
pub struct RunEnding {
    pub outcome: RunOutcome,
    pub exit_code: u8,
    pub reason: String,
    pub hint: Option<String>,
    /// Whether the workspace was left at the run's tree, so that any later difference is the
    /// user's.
    pub is_at_runs_tree: bool,
}

/// The way in which a run ended. A batch's receipts store it too.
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
    /// Drops the details of all but the first objections. The tester's log has all the output.
    pub(super) fn abridged(mut self) -> Self {
        let lists = match &mut self {
            Self::RedPreviewed { preview, .. } => {
                vec![&mut preview.failing_tests, &mut preview.objections]
            }
            Self::ProofFinished { proof, .. } => vec![&mut proof.objections],
            _ => Vec::new(),
        };
        for objection in lists.into_iter().flat_map(|list| list.iter_mut().skip(MOST_DETAILS)) {
            objection.detail.clear();
        }
        self
    }
}

impl RunEnding {
    /// The ending of a run that was accepted or rejected.
    pub(super) fn verdict(outcome: RunOutcome, reason: &str) -> Self {
        let exit_code = outcome.verdict_code();
        Self { outcome, exit_code, reason: reason.to_owned(), hint: None, is_at_runs_tree: false }
    }

    /// The ending of a run that an error has stopped.
    pub(super) fn of(error: &Error) -> Self {
        let outcome = match error.kind {
            ErrorKind::Paused => RunOutcome::Paused,
            ErrorKind::Interrupted(_) => RunOutcome::Interrupted,
            ErrorKind::Usage | ErrorKind::Failed | ErrorKind::Conflict => RunOutcome::Failed,
        };
        let Error { message: reason, hint, .. } = error.clone();
        Self { outcome, exit_code: error.exit_code(), reason, hint, is_at_runs_tree: false }
    }
}

impl RunOutcome {
    /// Whether the gates have given their verdict.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Accepted | Self::Rejected)
    }

    /// The exit code of a verdict. Any other ending has the exit code of its error.
    pub fn verdict_code(self) -> u8 {
        if self == Self::Accepted { exit::ACCEPTED } else { exit::REJECTED }
    }
}
