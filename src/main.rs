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
    process::run_if_keeper().or_else(process::run_if_reaper).unwrap_or_else(|| {
        declare_variables(languages::SANDBOX_RULES);
        process::with_reaper(cli::main)
    })
}

/// Tells the layers below `languages` which of this process's variables need care.
fn declare_variables(languages: &[&sandbox::SandboxRules]) {
    let sessions = languages.iter().flat_map(|it| it.session_variables);
    process::hide_from_children(sessions.copied().collect());
    let credentials = languages.iter().flat_map(|it| it.credential_variables);
    for name in credentials.filter(|name| std::env::var_os(name).is_some()) {
        secrets::add_credential(name);
    }
}
