//! The pipeline: takes a task to a branch.
//!
//! A run is a journal of [`Event`]s, which fold into a [`State`] whose [`Stage`] says what comes
//! next. The engine does that one thing, records what happened, and asks the state again. So a
//! stopped run is resumed by reading its journal. `docs/architecture.md` has the picture.
//!
//! To follow a run, read these in order:
//!
//! 1. `lifecycle/` checks and creates a run, resumes it, delivers its result and removes it.
//! 2. `event.rs` lists all that can happen to a run.
//! 3. `state/` decides what comes next. Its `transitions.rs` has the order of the stages.
//! 4. `engine/` does each stage: it calls agents, and runs tests and analysers.
//!
//! These support them:
//!
//! - `recorder.rs` writes the journal, `run.rs` reads it back, and `wire/` is its format.
//! - `context.rs` holds a run's settings and agents, and `assignments.rs` the agents of each role.
//!   `lineup.rs` checks before any call that those can work.
//! - `git/` has what a run writes to git, and saves work that may be the user's.
//! - `exceptions/` has the flags, trailers and keys that let a change past a gate.
//! - `forge/` pushes an accepted run and opens its pull request.
//! - `follow_up/` begins the runs of `sync` and `revise`.
//! - `merged.rs` tells which runs have been merged, and `changes.rs` what their commits say.
//!
//! The rest serve one command each: `batch/`, `verify/`, `doctor/`, `demo.rs` and `logs.rs`.

mod assignments;
mod batch;
mod changes;
mod context;
mod demo;
mod doctor;
mod engine;
mod event;
mod exceptions;
mod follow_up;
mod forge;
mod git;
mod lifecycle;
mod lineup;
mod logs;
mod merged;
mod recorder;
mod run;
mod state;
mod verify;
mod wire;

pub use assignments::RoleAssignments;
pub use batch::{Batch, BatchScheduler, ItemResult, LARGEST_TASK, Shard, explain_removed_run};
use context::RunContext;
pub use context::survey_agents;
pub use demo::DemoScript;
pub use doctor::{DoctorCheck, NO_TESTS_YET, diagnose};
pub use engine::UsageTracker;
pub use event::{
    CallRecord, Event, JournalEntry, PullRequest, RacerStanding, Resumption, RunOutcome, Screening,
};
use event::{RunEnding, RunStart};
pub use exceptions::ExceptionFlags;
pub use exceptions::remedies::Remedy;
pub use follow_up::{
    FollowUpOutcome, FollowUpRequest, IdleReason, ReviseStep, RunParent, revise, sync,
};
use follow_up::{Inheritance, PreparedAnswer, SyncPlan, TestedRequirement};
pub use forge::{Destination, github};
use git::RunRepository;
pub use lifecycle::launch::{PreparedRun, RunOptions, suites_in_checkout};
pub use lifecycle::missing::MissingPredecessors;
pub use lifecycle::predecessors::Predecessor;
pub use lifecycle::resume::{ResumeOptions, resume};
pub use lifecycle::retention::{clean, prune_runs};
pub use lifecycle::settings::kept_settings_notice;
pub use lifecycle::starting_point::StartingPoint;
pub use lifecycle::stopped::StoppedRun;
pub use lifecycle::stopping::{LiveWork, StopProgress};
use lineup::Lineup;
pub use lineup::Recipient;
pub use logs::LogReader;
use recorder::Recorder;
pub use recorder::{Presenter, Watcher};
pub use run::{Run, RunStatus};
pub use state::{Spending, Stage, State};
pub use verify::{VerifyOptions, VerifyReport, verify};
