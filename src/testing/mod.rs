//! Runs tests on git trees, and remembers the results. It knows no rule of the proof.
//!
//! Start at [`TestExecutor`], which answers a [`TestRequest`] with [`TestResults`]. It runs suites
//! through a [`TestHost`]. `suites/` finds a project's suites, and runs one with its runner.

mod changing_ids;
mod executor;
mod history;
mod host;
mod memory;
mod outcome;
mod request;
mod results;
mod sandbox_denials;
mod selection;
mod shared;
mod suites;
#[cfg(test)]
pub mod table;

pub use changing_ids::{pair_changing_ids, shape_of};
pub use executor::TestExecutor;
pub use history::{PastOutcome, TestHistory};
pub use host::{TestHost, WorkspaceHost};
pub use memory::TestMemory;
pub use outcome::{NotRun, TestOutcome};
pub use request::{TestRequest, Variant};
pub use results::{
    SuiteReport, SuiteRun, TestResults, files_of, is_about, is_exit_code_only, is_of,
};
pub use suites::{check_installed, detect_suites, one_file_commands};
