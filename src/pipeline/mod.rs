//! From a task to a branch.
//!
//! The journal's [`Event`]s fold into a [`State`], whose stage says what comes next. The engine does
//! that one thing, records what happened, and asks again. `docs/architecture.md` has the picture.

mod against_base;
mod batch;
mod branch;
mod casting;
mod destination;
mod engine;
mod event;
mod history;
mod inquiry;
mod kit;
mod launch;
mod lost_runs;
mod outgoing;
mod recorder;
mod rehearsal;
mod remedy;
mod resume;
mod retention;
mod run;
mod set_aside;
mod settings;
mod starting_point;
mod state;
mod stopped;
mod verify;
mod wire;

pub use batch::{Batch, Item, LARGEST_TASK, Receipt, Shard, explain_removed_run};
pub use casting::Casting;
pub use destination::Destination;
pub use engine::Pool;
pub use event::{CallRecord, Entry, Event, Outcome, PullRequest, Standing};
pub use inquiry::{Flags, Inquiry};
pub use launch::{Order, Preparation, suites_in_checkout};
pub use outgoing::scan_before_push;
pub use recorder::Watcher;
pub use rehearsal::rehearse_baseline;
pub use remedy::Remedy;
pub use resume::{Resumption, resume};
pub use retention::{Sweep, sweep, tidy};
pub use run::{Run, RunState};
pub use settings::kept_settings_notice;
pub use starting_point::StartingPoint;
pub use state::{Spending, Stage, State};
pub use stopped::Stopped;
pub use verify::{Verification, verify};
