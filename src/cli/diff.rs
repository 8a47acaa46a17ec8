//! `karajan diff`: prints a run's change, or its last attempt.

use serde_json::json;

use super::context::RunArg;
use crate::error::Result;
use crate::pipeline::RunStatus;
use crate::secrets;
use crate::ui::{self, Verbosity};

pub fn diff(run: &RunArg, output: Verbosity) -> Result<()> {
    let (project, run) = run.load()?;
    run.register_copied_secrets(&project)?;
    let mut patch = run.diff(&project.repository)?;
    // Only an accepted change is known to add no secret.
    if run.status() != RunStatus::Accepted
        && let std::borrow::Cow::Owned(redacted) = secrets::redact(&String::from_utf8_lossy(&patch))
    {
        patch = redacted.into_bytes();
    }
    if output.json {
        let (base, tree) = (&run.state.start.base, &run.state.progress.tree);
        let diff = String::from_utf8_lossy(&patch);
        let value = json!({"run": run.folder.id, "base": base, "tree": tree, "diff": diff});
        return ui::print_json(&value);
    }
    ui::print_patch(&patch);
    Ok(())
}
