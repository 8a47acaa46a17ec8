//! Finds a project's test suites, and runs one of them in a checkout.
//!
//! Start at [`detect_suites`] and [`run_suite`]. `script/` splits a test command into its shell
//! commands. `junit` and `exit_code` read the commands that start no known runner.

mod detect;
mod discovery;
mod exit_code;
mod installed;
mod junit;
#[cfg(test)]
mod live;
mod one_file;
#[cfg(all(test, feature = "outside-tools"))]
#[path = "../../../tests/full/one_file_commands.rs"]
mod one_file_commands;
mod run;
#[cfg(all(test, feature = "outside-tools"))]
#[path = "../../../tests/full/runner_hints.rs"]
mod runner_hints;
#[cfg(all(test, feature = "outside-tools"))]
#[path = "../../../tests/full/runner_listings.rs"]
mod runner_listings;
#[cfg(all(test, feature = "outside-tools"))]
#[path = "../../../tests/full/runner_reports.rs"]
mod runner_reports;
mod script;
#[cfg(test)]
mod tests;

pub use detect::detect_suites;
pub use installed::check_installed;
pub use one_file::one_file_commands;
pub use run::run_suite;
