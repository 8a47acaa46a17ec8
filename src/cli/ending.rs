//! What `run`, `resume` and `demo` do once the run has stopped.

use crate::error::Result;
use crate::pipeline::{self, StoppedRun};
use crate::ui::{self, PRESENTER, Page, ProgressDisplay, Verbosity};
use crate::workspace::Project;

/// Shows the summary, delivers the result and tidies up. Returns the run's exit code.
pub fn finish(
    mut stopped: StoppedRun,
    project: &Project,
    keep_runs: usize,
    output: Verbosity,
) -> Result<u8> {
    let summary = ui::run_summary(&stopped.run);
    if !output.quiet {
        Page::default().line("").print_to_stderr();
    }
    // Only a verdict goes to stdout. Any other ending belongs with the errors.
    if output.json || !stopped.ending.outcome.is_final() {
        summary.print_to_stderr();
    } else {
        summary.print();
    }
    let never_quiet = Verbosity { quiet: false, ..output };
    stopped.deliver(project, &mut ProgressDisplay::new(never_quiet), PRESENTER)?;
    if stopped.ending.outcome.is_final() {
        pipeline::prune_runs(project, keep_runs).unwrap_or_else(ui::warn);
    }
    Ok(stopped.ending.exit_code)
}
