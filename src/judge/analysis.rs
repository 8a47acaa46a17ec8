//! The parts of the sequence that read the change: the secret scan, the linters and the scanners.

use crate::building::TreeBuilder;
use crate::change::{Change, Changes};
use crate::checks::{Analysis, Job, analyse};
use crate::config::Config;
use crate::error::Result;
use crate::proof::{Fault, Objection};
use crate::secrets::Leak;
use crate::store::Log;
use crate::workspace::TreeId;

/// Runs the quality gate and the security scans, each with its log.
pub fn run_checks(
    builder: &TreeBuilder,
    changes: &Changes,
    [base, tree]: [&TreeId; 2],
    [mut quality_log, mut security_log]: [Log; 2],
    on_start: &(dyn Fn(u32) + Sync),
) -> Result<Analysis> {
    let workspace = &builder.workspace;
    workspace.restore(tree)?;
    analyse(Job {
        workspace,
        base,
        tree,
        changed: changes.between(base, tree)?.additions(),
        config: builder.config,
        cache: &workspace.place.home.join("analysis"),
        quality_log: &mut quality_log,
        security_log: &mut security_log,
        on_start,
    })
}

/// The secrets that a change adds.
pub fn leaked_secrets(change: &Change, config: &Config) -> Vec<Objection> {
    let objection = |Leak { file, line, message, .. }| {
        Objection::new(Fault::Secret, format!("{file}:{}", line.unwrap_or(1)), message)
    };
    change.leaks(&config.security).into_iter().map(objection).collect()
}
