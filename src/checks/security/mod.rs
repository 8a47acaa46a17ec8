//! The security scanners that Karajan knows, one file each, and the choice among those that audit
//! dependencies.

mod advisory;
mod bandit;
mod cargo_audit;
mod gitleaks;
mod npm_audit;
mod osv_scanner;
mod pip_audit;
mod semgrep;

use std::path::{Path, PathBuf};

use super::{Analyser, Check, CheckMethod, Subject};

pub(super) const ANALYSERS: &[Analyser] = &[
    osv_scanner::ANALYSER,
    cargo_audit::ANALYSER,
    npm_audit::ANALYSER,
    pip_audit::ANALYSER,
    semgrep::ANALYSER,
    bandit::ANALYSER,
    gitleaks::ANALYSER,
];

/// Drops the audits that are not needed. osv-scanner does the work of all the others, so they run
/// only where it is missing. An audit that the user configured always stays.
pub(super) fn choose_audits(checks: &mut Vec<Check>, files: &[PathBuf]) {
    let is_audit = |check: &Check| check.subject() == Subject::Dependencies;
    let is_general = |check: &Check| is_audit(check) && check.name == osv_scanner::ANALYSER.name;
    let Some(general) = checks.iter().find(|check| is_general(check)) else { return };
    let has_stand_in = checks.iter().any(|it| is_audit(it) && it.problem.is_none());
    // With no audit installed at all, one line that says so is enough.
    let prefers_general = general.problem.is_none() || !has_stand_in;
    let reads = |check: &Check, file: &Path| {
        is_audit(check) && matches!(check.method, CheckMethod::Analyser(tool) if tool.reads(file))
    };
    // A missing osv-scanner is still reported if it alone could read one of the lock files.
    let is_its_alone = |file: &PathBuf| {
        reads(general, file) && !checks.iter().any(|it| !is_general(it) && reads(it, file))
    };
    let keeps_general = prefers_general || files.iter().any(is_its_alone);
    checks.retain(|it| {
        let is_chosen = if is_general(it) { keeps_general } else { !prefers_general };
        it.is_configured || !is_audit(it) || is_chosen
    });
}
