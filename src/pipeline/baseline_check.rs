//! A run's baseline without the run, for `doctor`.

use super::engine::IF_TO_BE_REPAIRED;
use crate::building::{ProgressSink, TreeBuilder};
use crate::change::Changes;
use crate::checks;
use crate::config::Config;
use crate::error::Result;
use crate::judge::{Baseline, Judge, Measurement, no_baseline};
use crate::sandbox::Sandbox;
use crate::secrets;
use crate::store::Log;
use crate::workspace::{Project, TemporaryPlace, Workspace};

/// Runs the tests of `HEAD` in a workspace of their own. It fails as a run's baseline would.
pub fn check_baseline(
    project: &Project,
    config: &Config,
    sandbox: &Sandbox,
    on_activity: &dyn Fn(&str),
) -> Result<Measurement> {
    let head = project.repository.head()?;
    let (base, changes) = (project.repository.tree_of(&head)?, Changes::new(project, config)?);
    checks::learn_copied(project, config, &base)?;
    let temporary = TemporaryPlace::new(&project.repository)?;
    let mut log = Log::open(&temporary.log, config.limits.max_artifact_size.as_u64())?
        .masked(secrets::mask_output);
    log.line(&format!("Trying the tests of {head}"))?;
    let mut sink = ProgressSink { log, on_start: &|_| {}, on_activity };
    let workspace = Workspace::create(project, &temporary.place, &head, &config.workspace.copy)?;
    let mut builder = TreeBuilder::new(workspace, config, sandbox)?;
    builder.set_up(&base, &mut sink)?;
    let Baseline { measurement, defects } =
        Judge::new(&mut builder, &changes, &mut sink, None).baseline(&base, None)?;
    defects.first().map_or(Ok(measurement), |it| Err(no_baseline(it, Some(IF_TO_BE_REPAIRED))))
}
