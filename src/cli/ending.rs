//! What follows every stop of a run: its report, its pull request, the summary, and tidying up.

use super::github;
use crate::error::Result;
use crate::pipeline::{self, RunOutcome, StoppedRun, Watcher};
use crate::proof::Mark;
use crate::store::Store;
use crate::ui::{self, Page, ProgressDisplay, RunReport, Verbosity};
use crate::workspace::Project;

pub fn finish(
    mut stopped: StoppedRun,
    project: &Project,
    keep_runs: usize,
    output: Verbosity,
) -> Result<u8> {
    let summary = ui::of_run(&stopped.run);
    if !output.quiet {
        Page::default().line("").print_to_stderr();
    }
    // Anything but a verdict is trouble, and belongs with the errors.
    if output.json || !stopped.ending.state.is_final() {
        summary.print_to_stderr();
    } else {
        summary.print();
    }
    deliver(
        &mut stopped,
        project,
        &mut ProgressDisplay::new(Verbosity { quiet: false, ..output }),
    )?;
    if stopped.ending.state.is_final() {
        tidy(project, keep_runs);
    }
    Ok(stopped.ending.exit_code)
}

/// Writes the report, and opens the pull request if one was asked for.
pub fn deliver(
    stopped: &mut StoppedRun,
    project: &Project,
    watcher: &mut dyn Watcher,
) -> Result<()> {
    let report = RunReport::of(&stopped.run)?.to_markdown();
    let written = stopped.write_report(&report, &project.repository, watcher);
    // A run that a full disk stopped has said so already.
    if stopped.ending.state.is_final() {
        written?;
    }
    let state = &stopped.run.state;
    let is_due = stopped.ending.state == RunOutcome::Accepted && !state.is_published();
    match state.start.pull_request.as_ref().filter(|_| is_due) {
        Some(wanted) => {
            let url = github::publish(project, &stopped.run, wanted, &report)?;
            stopped.record_published(url, watcher)
        }
        None => Ok(()),
    }
}

pub fn tidy(project: &Project, keep_runs: usize) {
    if let Err(error) = pipeline::tidy(&Store::of(&project.dir()), &project.repository, keep_runs) {
        Page::default()
            .marked(Mark::Weak, format!("could not tidy up old runs: {error}"))
            .print_to_stderr();
    }
}
