//! The stored form of the events. `pipeline/event.rs` says what their fields mean.

use std::path::PathBuf;

use jiff::Timestamp;

use super::answers::{Answer, Failure, Plan, Route, Tokens, Usage};
use super::findings::{Analysis, FirstLook, Mistake, Objection, Survey, Verdict};
use super::mirror::{Wire, mirror};
use crate::config::{AgentName, Role};
use crate::pipeline::{self, RoleAssignments, event};
use crate::workspace::{self, CommitId, TreeId};

mirror! {
    struct JournalEntry = event::JournalEntry {
        at: Timestamp,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        racer: Option<usize>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        suspended_ms: Option<u64>,
        #[serde(flatten)]
        event: Event,
    }

    #[serde(tag = "event")]
    enum Event = event::Event {
        Started(start: RunStart),
        Resumed(resume: Resumption),
        Began { role: Role, step: u32, attempt: u32, agent: Option<AgentName> },
        Spawned { role: Role, pid: u32 },
        Replied(reply: Reply),
        Called(call: Call),
        Baseline { commands: Vec<String>, passed: usize, failures: Vec<String> },
        Screened(screening: Screening),
        Red { tree: TreeId, #[serde(flatten)] look: FirstLook, has_source: bool },
        Green { tree: TreeId, #[serde(flatten)] verdict: Verdict, is_early: bool },
        Examined { tree: TreeId, files: Vec<String>, mistake: Option<Mistake> },
        Finished(standing: RacerStanding),
        Raced { standings: Vec<RacerStanding> },
        Mutated(survey: Survey),
        Committed { commit: CommitId },
        Analysed {
            #[serde(flatten)] analysis: Analysis,
            test_files: Vec<String>,
            #[serde(default)] allowed: Vec<String>
        },
        Edited { tree: TreeId, approved: TreeId },
        Waiting { role: Role, until: Timestamp, reason: String },
        Notice {
            message: String,
            #[serde(default, skip_serializing_if = "Option::is_none")] kept_in: Option<String>
        },
        Ended(ending: RunEnding),
        Published { url: String },
    }

    struct RunStart = event::RunStart {
        format: u32,
        version: String,
        run: String,
        title: String,
        base: CommitId,
        base_tree: TreeId,
        origin: Option<String>,
        place: Place,
        #[serde(rename = "casting")]
        assignments: RoleAssignments,
        route: Option<Route>,
        pause_after: Option<Role>,
        max_iterations: u32,
        allows_waivers: bool,
        blocks_old_failures: bool,
        pull_request: Option<PullRequest>,
        is_thorough: bool,
        racers: Vec<AgentName>,
        batch: Option<String>,
        #[serde(default)]
        has_broken_base: bool,
        #[serde(default)]
        allows_appeals: bool,
        sandbox: Option<String>,
    }

    struct Place = workspace::WorkspacePlace { home: PathBuf, in_place: bool, }

    struct PullRequest = event::PullRequest {
        base: Option<String>,
        issue: Option<u64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        destination: Option<Destination>,
    }

    struct Destination = pipeline::Destination { remote: String, branch: String, push_remote: String, }

    struct Resumption = event::Resumption {
        from: Option<Role>,
        note: Option<String>,
        pause_after: Option<Role>,
        #[serde(rename = "casting")]
        assignments: Option<RoleAssignments>,
        route: Option<Route>,
        plan: Option<Plan>,
        #[serde(default)]
        flags: ExceptionFlags,
        sandbox: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        kept_settings: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        new_settings: Option<NewSettings>,
    }

    struct NewSettings = event::NewSettings {
        keys: Vec<String>,
        voids_proof: bool,
        voids_workspace: bool,
        max_iterations: u32,
        allows_waivers: bool,
        blocks_old_failures: bool,
    }

    #[derive(Default)]
    struct ExceptionFlags = pipeline::ExceptionFlags { is_refactor: bool, retired: Vec<String>, allowed: Vec<String>, }

    struct CallHeader = event::CallHeader {
        role: Role,
        agent: AgentName,
        step: u32,
        attempt: u32,
        exit_code: Option<i32>,
        duration_ms: u64,
    }

    struct Reply = event::ReplyRecord {
        #[serde(flatten)]
        header: CallHeader,
        // Not flattened: a script that adds up every line's `cost_usd` must count a call once.
        usage: Usage,
        answer: Option<Answer>,
        failure: Option<Failure>,
        text: Option<String>,
    }

    struct Call = event::CallRecord {
        #[serde(flatten)]
        header: CallHeader,
        #[serde(flatten)]
        usage: Usage,
        tree_before: TreeId,
        tree_after: TreeId,
        answer: Option<Answer>,
        failure: Option<Failure>,
    }

    struct Screening = event::Screening {
        role: Role,
        secrets: Vec<Objection>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        refused: Vec<Objection>,
        frozen: Vec<String>,
        put_back: TreeId,
    }

    struct RacerStanding = event::RacerStanding {
        number: usize,
        agent: AgentName,
        failure: Option<String>,
        findings: usize,
        blocking: usize,
        changed_lines: usize,
        spending: Spending,
    }

    struct Spending = pipeline::Spending {
        agents: Vec<AgentName>,
        calls: u32,
        duration_ms: u64,
        tokens: Option<Tokens>,
        cost_usd: Option<f64>,
        calls_without_tokens: u32,
        calls_without_cost: u32,
    }

    struct RunEnding = event::RunEnding {
        state: RunOutcome,
        exit_code: u8,
        reason: String,
        hint: Option<String>,
        is_tidy: bool,
    }

    enum RunOutcome = event::RunOutcome { Accepted, Rejected, Failed, Paused, Interrupted, }
}
