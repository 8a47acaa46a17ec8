//! The quality gate and the security scans. They judge only what a change adds.
//!
//! `plan` picks the checks, and `session` runs them on the change and on the base. What they say
//! there are *remarks*; `judge` makes *findings* of those that the change is to blame for.
//! `docs/quality-and-security.md` is the manual.

mod bench;
mod change;
mod check;
mod exit_code;
mod export;
mod finding;
mod folder;
mod judge;
mod novelty;
mod output;
mod plan;
mod quality;
#[cfg(test)]
mod recordings;
mod remark;
mod sarif;
mod security;
mod session;
mod sonar;
mod suppressions;
mod tool;
mod validation;

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use bench::Gate;
use change::Change;
pub use export::to_sarif;
pub use finding::{Analysis, CheckResult, Finding, Status};
use plan::Survey;
pub use plan::{Planned, check_settings, planned};
use session::Session;

pub use crate::config::Severity;
use crate::config::{Config, Role};
use crate::error::Result;
use crate::secrets::{self, ChangedFile};
use crate::store::Log;
use crate::workspace::{TreeId, Workspace};

pub struct Job<'a> {
    /// At `tree` on entry. It may be left at `base`.
    pub workspace: &'a Workspace,
    pub base: &'a TreeId,
    pub tree: &'a TreeId,
    /// Sorted by path.
    pub changed: &'a [ChangedFile],
    pub config: &'a Config,
    /// A private folder that lasts for the run, for the base's findings. It need not exist.
    pub cache: &'a Path,
    pub quality_log: &'a mut Log,
    pub security_log: &'a mut Log,
    pub on_start: &'a (dyn Fn(u32) + Sync),
}

/// Fails if a tool that the user configured cannot do its work.
pub fn analyse(job: Job) -> Result<Analysis> {
    let Job { workspace, base, tree, changed, config, cache, on_start, .. } = job;
    let change = &Change::between(workspace.repository(), base, tree)?;
    let env = &workspace.environment();
    let project = Path::new(&workspace.project.prefix);
    let checks =
        Survey { root: &workspace.root, project, env, config, change: Some(change) }.checks()?;

    let (quality_log, security_log) = (shared(job.quality_log), shared(job.security_log));
    let token = config.quality.sonar.as_ref().and_then(sonar::token);
    let token = token.as_deref();
    let gate = |role, log| Gate { log, timeout: config.limits.timeout_for(role), on_start, token };
    let (quality, security) =
        (gate(Role::Quality, &quality_log), gate(Role::Security, &security_log));
    let session =
        Session { workspace, env, config, base, tree, change, changed, cache, quality, security };

    let leaks = secrets::scan(changed, &config.security).into_iter().map(Finding::from);
    let leaks = CheckResult::of(secrets::CHECK, leaks.collect()).with_gap(secrets::gap(changed));
    let mut analysis = Analysis { quality: Vec::new(), security: vec![leaks] };
    for (check, result) in checks.iter().zip(session.run(&checks)?) {
        if check.is_security {
            analysis.security.push(result);
        } else {
            analysis.quality.push(result);
        }
    }
    let policy = config.quality.suppressions;
    analysis.quality.push(suppressions::check(change, changed, &checks, policy)?);
    Ok(analysis)
}

/// Lets several checks write to one log, an entry at a time.
fn shared(log: &mut Log) -> impl Fn(&str) -> Result<()> + Sync {
    let log = Mutex::new(log);
    move |entry| log.lock().unwrap_or_else(PoisonError::into_inner).line(entry)
}
