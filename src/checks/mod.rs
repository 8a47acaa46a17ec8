//! The checks: the linters, the security scanners and the scan for secrets. They judge only what a
//! change adds.
//!
//! Start at [`AnalysisRequest::analyse`] in `request.rs`. `plan` picks the checks, and `request`
//! runs them on the change and on the base. What they say there are *diagnostics*; `blame` makes
//! *findings* of those that the change is to blame for. `quality/` and `security/` have a file for
//! each analyser that Karajan knows. `docs/quality-and-security.md` is the manual.
//!
//! `formatting/` runs the project's formatter, and `automation/` finds how a project runs a tool.

mod analyser;
mod automation;
mod blame;
mod check;
mod context;
mod copied_secrets;
mod diagnostic;
mod exit_code;
mod export;
mod finding;
mod folder;
mod formatting;
mod linting;
mod novelty;
mod other_checks;
mod output;
mod plan;
mod quality;
#[cfg(test)]
mod recordings;
mod request;
mod running;
mod sarif;
mod secret_scan;
mod security;
mod sonar;
mod suppressions;
mod type_checking;
mod validation;

use analyser::{Analyser, Subject};
use check::{Check, CheckMethod};
use context::{CheckContext, CheckedTree};
pub use copied_secrets::{register_copied_secrets, register_secrets_in};
use diagnostic::{Diagnostic, Gap};
pub use export::{sarif_uri, to_sarif};
pub use finding::{Analysis, CheckResult, CheckStatus, Finding};
use folder::Folder;
pub use formatting::{FormatRequest, FormatResult, planned_formatters};
use output::Output;
pub use plan::{PlannedCheck, check_settings, planned};
pub use request::AnalysisRequest;
pub use running::RunningChecks;
pub use secret_scan::SecretScan;

pub use crate::config::Severity;
