//! From a task to a branch.
//!
//! The journal's [`Event`]s fold into a [`State`], whose stage says what comes next. The engine does
//! that one thing, records what happened, and asks again. `docs/architecture.md` has the picture.

mod against_base;
mod assignments;
mod baseline_check;
mod batch;
mod branch;
mod context;
mod declarations;
mod destination;
mod engine;
mod event;
mod history;
mod launch;
mod lost_runs;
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
pub use baseline_check::check_baseline;
pub use batch::{Batch, BatchItem, LARGEST_TASK, RunReceipt, Shard, explain_removed_run};
pub use declarations::{ExceptionFlags, VerifyOptions};
pub use destination::Destination;
pub use engine::UsageTracker;
pub use event::{CallRecord, Event, JournalEntry, PullRequest, RacerStanding, RunOutcome};
pub use launch::{PreparedRun, RunOptions, suites_in_checkout};
pub use outgoing::scan_before_push;
pub use overrides::Override;
pub use recorder::Watcher;
pub use resume::{ResumeOptions, resume};
pub use retention::{CleanupResult, sweep, tidy};
pub use run::{Run, RunState};
pub use settings::kept_settings_notice;
pub use starting_point::StartingPoint;
pub use state::{Spending, Stage, State};
pub use stopped::StoppedRun;
pub use verify::{Verification, verify};
