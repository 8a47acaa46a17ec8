//! Karajan drives AI coding CLIs from a task to a branch whose tests it saw go from red to green.
//!
//! `docs/architecture.md` is the map.

mod agents;
mod config;
mod error;
mod gates;
mod process;
mod store;
mod text;
mod workspace;

use std::process::ExitCode;

fn main() -> ExitCode {
    process::run_if_keeper().unwrap_or(ExitCode::SUCCESS)
}
