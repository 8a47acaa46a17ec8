//! What `run`, `resume` and `demo` do once the run has stopped.

use std::ops::ControlFlow;

use super::conversation;
use crate::error::Result;
use crate::pipeline::{self, Run, RunStatus, StoppedRun};
use crate::proof::Mark;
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
    show_summary(&stopped.run, output);
    let was_due = stopped.run.is_pull_request_due();
    let never_quiet = Verbosity { quiet: false, ..output };
    let delivered = stopped.deliver(project, &mut ProgressDisplay::new(never_quiet), PRESENTER);
    if was_due && delivered.is_ok() && !stopped.run.state.start.location.in_place {
        ui::published_page(&stopped.run).print_to_stderr();
    }
    if delivered.is_ok() && stopped.ending.outcome.is_final() {
        pipeline::prune_runs(project, keep_runs).unwrap_or_else(ui::warn);
    }
    let (exit_code, events) = (stopped.ending.exit_code, stopped.run.entries.len());
    let later = super::hook::on_stop(stopped, project, output);
    later.and_then(|run| after_hook(&run, events, output)).map_or(delivered.map(|()| exit_code), Ok)
}

/// Shows where a run stands that the hook has taken beyond its first `events`. Returns its exit
/// code, if it has come to an ending.
pub fn after_hook(run: &Run, events: usize, output: Verbosity) -> Option<u8> {
    if output.json {
        let journal = run.folder.read_journal::<serde_json::Value>().unwrap_or_default();
        for event in journal.iter().skip(events) {
            ui::print_bytes(format!("{event}\n").as_bytes());
        }
    }
    Page::default().marked(Mark::Note, "hooks.on_stop has resumed the run").print_to_stderr();
    show_summary(run, output);
    run.last_exit_code()
}

fn show_summary(run: &Run, output: Verbosity) {
    let summary = ui::run_summary(run);
    if !output.quiet {
        Page::default().line("").print_to_stderr();
    }
    // Only a verdict goes to stdout. Any other ending belongs with the errors.
    if output.json || !matches!(run.status(), RunStatus::Accepted | RunStatus::Rejected) {
        ui::plan_page(run).print_to_stderr();
        summary.print_to_stderr();
    } else {
        summary.print();
    }
}
