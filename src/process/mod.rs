//! The only place that starts a child process.
//!
//! Start at [`Command`]. [`Command::supervise`] runs a child under a `keeper` process, which makes
//! sure that no descendant outlives it; `reaper` and `orphans` clean up if the keeper or Karajan is
//! killed. `confinement/` is the system's sandbox, and `interrupt` handles Ctrl-C.
//! `docs/processes.md` has the whole design.

mod child_activity;
mod clock;
mod command;
mod confinement;
mod coprocess;
mod descendants;
mod environment;
mod exit;
mod inherited_lock;
mod interrupt;
mod keeper;
mod keyboard;
mod lines;
mod observer;
mod orphans;
mod package_manager;
mod reaper;
mod stdin_pipe;
mod stop_target;
mod supervisor;
mod threads;
mod watchdog;

pub use child_activity::ChildActivityCounter;
pub use clock::Moment;
pub use command::{Command, hide_from_children};
pub use confinement::{Access, Policy, SandboxDenial, mentions_denial, try_confinement};
pub use coprocess::Coprocess;
pub use environment::Environment;
pub use exit::{Captured, Ending, Exit};
pub use inherited_lock::InheritedLock;
pub use interrupt::{
    check_interrupt, check_interrupt_outside_clean_up, clean_up, defer_interrupts,
    despite_interrupt, listen_for_interrupts, sleep,
};
pub use keeper::run_if_keeper;
pub use keyboard::{Keyboard, TypedText, open_in_editor};
pub use lines::{Lines, Tail};
pub use observer::{Flow, Observer, Stream};
pub use reaper::{run_if_reaper, with_reaper};
pub use stdin_pipe::StdinPipe;
pub use stop_target::{StopTarget, TargetProcess};
pub use supervisor::Deadlines;
pub use threads::{both, side_by_side};
