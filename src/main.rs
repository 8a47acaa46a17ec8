//! Karajan drives AI coding CLIs from a task to a branch whose tests it saw go from red to green.
//!
//! `docs/architecture.md` is the map.

mod agents;
mod building;
mod change;
mod checks;
mod cli;
mod config;
mod error;
mod judge;
mod languages;
mod limits;
mod pipeline;
mod process;
mod proof;
mod roles;
mod runner;
mod sandbox;
mod secrets;
mod store;
mod syntax;
mod testing;
mod text;
mod ui;
mod workspace;

use std::process::ExitCode;

fn main() -> ExitCode {
    process::run_if_keeper()
        .or_else(process::run_if_warden)
        .unwrap_or_else(|| process::with_warden(cli::main))
}
