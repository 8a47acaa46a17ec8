//! The parts of the sequence that read the change: the secret scan, the linters and the scanners.

use std::sync::Mutex;

use crate::building::TreeBuilder;
use crate::change::{Change, ChangeStore};
use crate::checks::{Analysis, AnalysisRequest, Finding, RunningChecks, SecretScan};
use crate::config::Config;
use crate::error::Result;
use crate::proof::{Fault, Objection};
use crate::store::Log;
use crate::workspace::TreeId;

/// Runs the linters and the security scanners on the change from `base` to `tree`. Each of the two
/// groups writes to its own log.
pub fn run_checks(
    builder: &TreeBuilder,
    changes: &ChangeStore,
    [base, tree]: [&TreeId; 2],
    logs: [Log; 2],
    on_start: &(dyn Fn(u32) + Sync),
    on_activity: &(dyn Fn(&str) + Sync),
) -> Result<Analysis> {
    let workspace = &builder.workspace;
    workspace.restore(tree)?;
    let (env, config, logs) = (workspace.environment(), builder.config, logs.map(Mutex::new));
    let change = &changes.between(base, tree)?;
    let running = RunningChecks::new(on_activity);
    AnalysisRequest { workspace, env, config, base, tree, change, logs, on_start, running }
        .analyse()
}

/// An objection for each secret that a change adds.
pub fn leaked_secrets(change: &Change, config: &Config) -> Vec<Objection> {
    let objection = |Finding { file, line, message, .. }| {
        let file = file.unwrap_or_default();
        Objection::new(Fault::Secret, format!("{file}:{}", line.unwrap_or(1)), message)
    };
    SecretScan::of(change, &config.security).leaks.into_iter().map(objection).collect()
}
