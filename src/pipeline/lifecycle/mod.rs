//! The life of a run around the engine: how it starts, is resumed, is delivered and is removed.
//!
//! Start with `launch.rs`, and then `resume.rs`. Both hand the run to the engine and return the
//! `StoppedRun` of `stopped.rs`, which writes the report and opens the pull request.
//! `retention.rs` removes old runs.

pub mod launch;
pub mod resume;
pub mod retention;
pub mod settings;
pub mod starting_point;
pub mod stopped;
