//! The security scanners that Karajan knows.

mod advisory;
mod bandit;
mod cargo_audit;
mod gitleaks;
mod npm_audit;
mod osv_scanner;
mod pip_audit;
mod semgrep;

use std::path::{Path, PathBuf};

use super::check::{Check, Method};
use super::tool::{Subject, Tool};

pub(super) const TOOLS: &[Tool] = &[
    osv_scanner::TOOL,
    cargo_audit::TOOL,
    npm_audit::TOOL,
    pip_audit::TOOL,
    semgrep::TOOL,
    bandit::TOOL,
    gitleaks::TOOL,
];

/// osv-scanner does the work of the other audits, so they stand in only where it is missing.
pub(super) fn choose_audits(checks: &mut Vec<Check>, files: &[PathBuf]) {
    let is_audit = |check: &Check| check.subject() == Subject::Dependencies;
    let is_general = |check: &Check| is_audit(check) && check.name == osv_scanner::TOOL.name;
    let Some(general) = checks.iter().find(|check| is_general(check)) else { return };
    let has_stand_in = checks.iter().any(|it| is_audit(it) && it.problem.is_none());
    // With no audit installed at all, one line that says so is enough.
    let prefers_general = general.problem.is_none() || !has_stand_in;
    let reads = |check: &Check, file: &Path| {
        is_audit(check) && matches!(check.method, Method::Tool(tool) if tool.reads(file))
    };
    // Its line also stays for a lock file that no other audit reads.
    let is_its_alone = |file: &PathBuf| {
        reads(general, file) && !checks.iter().any(|it| !is_general(it) && reads(it, file))
    };
    let keeps_general = prefers_general || files.iter().any(is_its_alone);
    checks.retain(|it| {
        let is_chosen = if is_general(it) { keeps_general } else { !prefers_general };
        it.is_configured || !is_audit(it) || is_chosen
    });
}
