//! From a task to a branch.
//!
//! The journal's [`Event`]s fold into a [`State`], whose stage says what comes next. The engine does
//! that one thing, records what happened, and asks again. `docs/architecture.md` has the picture.

mod artifacts;
mod briefing;
mod calls;
mod casting;
mod engine;
mod event;
mod gates;
mod history;
mod launch;
mod ledger;
mod recorder;
mod resume;
mod retention;
mod rewind;
mod roster;
mod run;
mod state;
mod transitions;
mod verify;

pub use casting::Casting;
pub use event::{CallRecord, Entry, Event, Outcome, PullRequest};
pub use launch::{Order, Preparation, Stopped, suites_in_checkout};
pub use ledger::Spending;
pub use recorder::Watcher;
pub use resume::{Resumption, resume};
pub use retention::{sweep, tidy};
pub use run::{Run, RunState};
pub use state::{Stage, State};
pub use verify::{Inquiry, Verification, verify};
