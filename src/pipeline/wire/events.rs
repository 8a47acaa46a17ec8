//! The stored form of the events. `pipeline/event.rs` says what their fields mean.

use std::path::PathBuf;

use jiff::Timestamp;

use super::answers::*;
use super::findings::*;
use super::lines::*;
use super::mirror::{Wire, mirror};
use super::parent::StoredRunParent;
use crate::config::{AgentName, Role};
use crate::pipeline::{self, Recipient, RoleAssignments, event};
use crate::workspace::{self, CommitId, TreeId};

mirror! {
    /// One line of the journal.
    struct StoredJournalEntry = event::JournalEntry {
        at: Timestamp,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        racer: Option<usize>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        suspended_ms: Option<u64>,
        #[serde(flatten)]
        event: StoredEvent,
    }

    /// An event, whose name is the line's `event` field.
    #[serde(tag = "event")]
    enum StoredEvent = event::Event {
        Started(start: StoredRunStart),
        Resumed(resume: StoredResumption),
        Began { role: Role, step: u32, attempt: u32, agent: Option<AgentName> },
        Spawned { role: Role, pid: u32 },
        Replied(reply: StoredReply),
        Called(call: StoredCall),
        TestsLoaded { commands: Vec<String> },
        Baseline {
            commands: Vec<String>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            one_file_commands: Vec<String>,
            passed: usize,
            failures: Vec<String>
        },
        Screened(screening: StoredScreening),
        #[serde(rename = "red")]
        RedPreviewed {
            tree: TreeId,
            #[serde(flatten)] preview: StoredRedPreview,
            has_source: bool
        },
        #[serde(rename = "green")]
        ProofFinished { tree: TreeId, #[serde(flatten)] proof: StoredProofResult, is_early: bool },
        #[serde(rename = "examined")]
        HeldOutTestsRan {
            tree: TreeId,
            files: Vec<String>,
            #[serde(rename = "mistake")] failure: Option<StoredHeldOutFailure>
        },
        Finished(standing: StoredRacerStanding),
        Raced { standings: Vec<StoredRacerStanding> },
        Mutated(mutants: StoredMutationReport),
        Committed { commit: CommitId },
        Reworded { commits: Vec<CommitId> },
        Analysed {
            #[serde(flatten)] analysis: StoredAnalysis,
            test_files: Vec<String>,
            #[serde(default)] allowed: Vec<String>,
            #[serde(default, rename = "coder_first")] is_coder_first: bool
        },
        #[serde(rename = "lines")]
        LinesProved {
            tree: TreeId,
            #[serde(flatten)] lines: StoredLineProof,
            #[serde(default)] requirements: Vec<StoredCheckedRequirement>
        },
        GapTestsDropped { reason: String },
        Formatted {
            tree: TreeId,
            #[serde(rename = "approved")] frozen_tree: TreeId,
            unformatted: std::collections::BTreeMap<String, String>
        },
        RunnerChosen { commands: Vec<String>, one_file_commands: Vec<String> },
        Edited { tree: TreeId, #[serde(rename = "approved")] frozen_tree: TreeId },
        Waiting { role: Role, until: Timestamp, reason: String },
        Agents { recipients: Vec<Recipient> },
        Notice {
            message: String,
            #[serde(rename = "kept_in", default, skip_serializing_if = "Option::is_none")]
            backup_location: Option<String>
        },
        Ended(ending: StoredRunEnding),
        Published { url: String },
    }

    /// The fields of the `started` event.
    struct StoredRunStart = event::RunStart {
        format: u32,
        version: String,
        run: String,
        title: String,
        base: CommitId,
        base_tree: TreeId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        base_reference: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        after: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        parent: Option<Box<StoredRunParent>>,
        #[serde(rename = "origin")]
        original_branch: Option<String>,
        #[serde(rename = "place")]
        location: StoredLocation,
        #[serde(rename = "casting")]
        assignments: RoleAssignments,
        route: Option<StoredRoute>,
        pause_after: Option<Role>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        assumes: bool,
        max_iterations: u32,
        allows_waivers: bool,
        blocks_old_failures: bool,
        pull_request: Option<StoredPullRequest>,
        is_thorough: bool,
        racers: Vec<AgentName>,
        batch: Option<String>,
        #[serde(default)]
        has_broken_base: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        skips_researcher: bool,
        #[serde(rename = "allows_appeals", default)]
        may_request_exceptions: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        proves_lines: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        blocks_unproved: bool,
        sandbox: Option<String>,
    }

    /// The location of a run's workspace.
    struct StoredLocation = workspace::WorkspaceLocation {
        #[serde(rename = "home")] dir: PathBuf, in_place: bool,
    }

    /// The pull request that `--pr` asks for.
    struct StoredPullRequest = event::PullRequest {
        base: Option<String>,
        issue: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        issue_repository: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        destination: Option<StoredDestination>,
    }

    /// The remote branch that a pull request aims at.
    struct StoredDestination = pipeline::Destination {
        remote: String,
        branch: String,
        push_remote: String,
    }

    /// The fields of the `resumed` event.
    struct StoredResumption = event::Resumption {
        from: Option<Role>,
        note: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        assumes: bool,
        pause_after: Option<Role>,
        #[serde(rename = "casting")]
        assignments: Option<RoleAssignments>,
        route: Option<StoredRoute>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        requirements: Option<Vec<String>>,
        plan: Option<StoredPlan>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        earlier_plan: Option<String>,
        #[serde(default)]
        flags: StoredExceptionFlags,
        sandbox: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept_settings: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        new_settings: Option<StoredNewSettings>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        proves_lines: bool,
    }

    /// The changes that `--new-settings` made.
    struct StoredNewSettings = event::NewSettings {
        keys: Vec<String>,
        voids_proof: bool,
        voids_workspace: bool,
        max_iterations: u32,
        allows_waivers: bool,
        blocks_old_failures: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        blocks_unproved: bool,
    }

    /// The flags `--refactor`, `--retire` and `--allow`, as given to `resume`.
    #[derive(Default)]
    struct StoredExceptionFlags = pipeline::ExceptionFlags {
        is_refactor: bool,
        retired: Vec<String>,
        allowed: Vec<String>,
    }

    /// The fields that `replied` and `called` both begin with.
    struct StoredCallHeader = event::CallHeader {
        role: Role,
        agent: AgentName,
        step: u32,
        attempt: u32,
        exit_code: Option<i32>,
        duration_ms: u64,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        session_id: Option<String>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        continues_session: bool,
    }

    /// The fields of the `replied` event.
    struct StoredReply = event::ReplyRecord {
        #[serde(flatten)]
        header: StoredCallHeader,
        // Not flattened: a script that adds up every line's `cost_usd` must count a call once.
        usage: StoredUsage,
        answer: Option<StoredAnswer>,
        #[serde(flatten)]
        remarks: StoredRemarks,
        failure: Option<StoredFailure>,
        text: Option<String>,
    }

    /// The fields of the `called` event.
    struct StoredCall = event::CallRecord {
        #[serde(flatten)]
        header: StoredCallHeader,
        #[serde(flatten)]
        usage: StoredUsage,
        tree_before: TreeId,
        tree_after: TreeId,
        answer: Option<StoredAnswer>,
        #[serde(flatten)]
        remarks: StoredRemarks,
        failure: Option<StoredFailure>,
    }

    /// The fields of the `screened` event.
    struct StoredScreening = event::Screening {
        role: Role,
        secrets: Vec<StoredObjection>,
        #[serde(rename = "refused", default, skip_serializing_if = "Vec::is_empty")]
        excluded: Vec<StoredObjection>,
        #[serde(rename = "frozen")]
        frozen_files: Vec<String>,
        #[serde(rename = "put_back")]
        tree_if_refused: TreeId,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        new_tests: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        gap_tests: Option<StoredGapTests>,
    }

    /// One racer's result, in the `finished` and `raced` events.
    struct StoredRacerStanding = event::RacerStanding {
        number: usize,
        agent: AgentName,
        failure: Option<String>,
        findings: usize,
        blocking: usize,
        changed_lines: usize,
        spending: StoredSpending,
    }

    /// The sum of what a racer's calls cost.
    struct StoredSpending = pipeline::Spending {
        agents: Vec<AgentName>,
        calls: u32,
        duration_ms: u64,
        tokens: Option<StoredTokens>,
        cost_usd: Option<f64>,
        calls_without_tokens: u32,
        calls_without_cost: u32,
    }

    /// The fields of the `ended` event.
    struct StoredRunEnding = event::RunEnding {
        #[serde(rename = "state")]
        outcome: StoredRunOutcome,
        exit_code: u8,
        reason: String,
        hint: Option<String>,
        #[serde(rename = "is_tidy")]
        is_at_runs_tree: bool,
    }

    /// The way in which a run ended.
    enum StoredRunOutcome = event::RunOutcome { Accepted, Rejected, Failed, Paused, Interrupted, }
}
