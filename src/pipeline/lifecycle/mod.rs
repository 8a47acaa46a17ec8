//! The life of a run around the engine: how it starts, is resumed, is delivered and is removed.
//!
//! Start with `launch.rs`, and then `resume.rs`. Both hand the run to the engine and return the
//! `StoppedRun` of `stopped.rs`, which writes the report and opens the pull request.
//! `predecessors.rs` finds the start of a run that comes after others, and `combining.rs` merges their
//! results. `missing.rs` tells which of those a checkout lacks.
//! `stopping.rs` interrupts the run of another process, and `retention.rs` removes old runs.

mod combining;
pub mod launch;
pub mod missing;
pub mod predecessors;
pub mod resume;
pub mod retention;
pub mod settings;
pub mod starting_point;
pub mod stopped;
pub mod stopping;
