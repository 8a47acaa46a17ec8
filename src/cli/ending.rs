//! What `run`, `resume` and `demo` do once the run has stopped.

use std::ops::ControlFlow;

use super::conversation;
use crate::error::Result;
use crate::pipeline::{self, StoppedRun};
use crate::ui::{self, PRESENTER, Page, ProgressDisplay, Verbosity};
use crate::workspace::Project;

/// Shows the summary, delivers the result, tidies up and runs the user's hook. Returns the run's
/// exit code. On a terminal, a run that waits for the user first goes on for as long as they answer.
pub fn finish(
    stopped: StoppedRun,
    project: &Project,
    keep_runs: usize,
    output: Verbosity,
) -> Result<u8> {
    let mut stopped = match conversation::go_on_with_user(stopped, project, output)? {
        ControlFlow::Continue(stopped) => stopped,
        ControlFlow::Break(exit_code) => return Ok(exit_code),
    };
    let summary = ui::run_summary(&stopped.run);
    if !output.quiet {
        Page::default().line("").print_to_stderr();
    }
    // Only a verdict goes to stdout. Any other ending belongs with the errors.
    if output.json || !stopped.ending.outcome.is_final() {
        ui::plan_page(&stopped.run).print_to_stderr();
        summary.print_to_stderr();
    } else {
        summary.print();
    }
    let never_quiet = Verbosity { quiet: false, ..output };
    let delivered = stopped.deliver(project, &mut ProgressDisplay::new(never_quiet), PRESENTER);
    if delivered.is_ok() && stopped.ending.outcome.is_final() {
        pipeline::prune_runs(project, keep_runs).unwrap_or_else(ui::warn);
    }
    let exit_code = stopped.ending.exit_code;
    super::hook::on_stop(stopped, project, output);
    delivered.map(|()| exit_code)
}
