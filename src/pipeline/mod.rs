//! From a task to a branch.
//!
//! The journal's [`Event`]s fold into a [`State`], whose stage says what comes next. The engine does
//! that one thing, records what happened, and asks again. `docs/architecture.md` has the picture.

mod against_base;
mod assignments;

mod batch;
mod branch;
mod context;
mod declarations;
mod demo;
mod doctor;
mod engine;
mod event;
mod forge;
mod history;
mod launch;
mod logs;
mod outgoing;
mod overrides;
mod recorder;
mod resume;
mod retention;
mod run;
mod saved_work;
mod settings;
mod starting_point;
mod state;
mod stopped;
mod verify;
mod wire;

pub use assignments::RoleAssignments;

pub use batch::{Batch, BatchScheduler, ItemResult, LARGEST_TASK, Shard, explain_removed_run};
pub use declarations::{ExceptionFlags, VerifyOptions};
pub use demo::DemoScript;
pub use doctor::{DoctorCheck, diagnose};
pub use engine::UsageTracker;
pub use event::{
    CallRecord, Event, JournalEntry, PullRequest, RacerStanding, Resumption, RunOutcome, Screening,
};
pub use forge::{Destination, github};
pub use launch::{PreparedRun, RunOptions, suites_in_checkout};
pub use logs::LogReader;

pub use overrides::Override;
pub use recorder::{Presenter, Watcher};
pub use resume::{ResumeOptions, resume};
pub use retention::{clean, tidy};
pub use run::{Run, RunState};
pub use settings::kept_settings_notice;
pub use starting_point::StartingPoint;
pub use state::{Spending, Stage, State};
pub use stopped::StoppedRun;
pub use verify::{Verification, verify};
