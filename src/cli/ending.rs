//! What follows every stop of a run: its report, its pull request, the summary, and tidying up.

use super::github;
use crate::error::Result;
use crate::gates::proof::Mark;
use crate::pipeline::{self, Outcome, Stopped};
use crate::store::{Artifact, Store};
use crate::ui::{self, Page, Progress, Report, Verbosity};
use crate::workspace::Project;

pub fn finish(
    mut stopped: Stopped,
    project: &Project,
    keep_runs: usize,
    output: Verbosity,
) -> Result<u8> {
    let report = Report::of(&stopped.run)?.to_markdown();
    let written = stopped.run.folder.write(Artifact::Report.file_name(), &report);
    let summary = ui::of_run(&stopped.run);
    if !output.quiet {
        Page::default().line("").print_to_stderr();
    }
    // Anything but a verdict is trouble, and belongs with the errors.
    if output.json || !stopped.ending.state.is_final() {
        summary.print_to_stderr()
    } else {
        summary.print()
    }
    if !stopped.ending.state.is_final() {
        return Ok(stopped.ending.exit_code);
    }
    written?;
    let state = &stopped.run.state;
    if let Some(wish) =
        state.start.pull_request.as_ref().filter(|_| stopped.ending.state == Outcome::Accepted)
        && !state.is_published()
    {
        let url = github::publish(project, state, wish, &report)?;
        stopped.record_published(url, &mut Progress::new(Verbosity { quiet: false, ..output }))?;
    }
    if let Err(error) = pipeline::tidy(&Store::of(&project.dir()), &project.repository, keep_runs) {
        Page::default()
            .marked(Mark::Weak, format!("could not tidy up old runs: {error}"))
            .print_to_stderr();
    }
    Ok(stopped.ending.exit_code)
}
