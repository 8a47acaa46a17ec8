//! `karajan diff`: prints a run's change, or its last attempt.

use std::io::IsTerminal;

use serde_json::json;

use super::context::RunArg;
use crate::error::Result;
use crate::pipeline::RunStatus;
use crate::secrets;
use crate::ui::{self, Verbosity};

/// The arguments of `karajan diff`.
#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    run: RunArg,

    /// Mark each changed line as proved or not, even in a pipe; the output is then no patch
    #[arg(long, overrides_with = "no_marks")]
    marks: bool,

    /// Leave the marks out, even on a terminal
    #[arg(long)]
    no_marks: bool,
}

pub fn diff(args: &DiffArgs, output: Verbosity) -> Result<()> {
    let (project, run) = args.run.load()?;
    run.register_copied_secrets(&project)?;
    let mut patch = run.diff(&project.repository)?;
    if !output.json && (args.marks || std::io::stdout().is_terminal()) {
        let proof = (!args.no_marks).then(|| run.line_proof().unwrap_or_default());
        ui::diff_page(&String::from_utf8_lossy(&patch), proof.as_deref()).print_unwrapped();
        return Ok(());
    }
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
    ui::print_bytes(&patch);
    Ok(())
}
