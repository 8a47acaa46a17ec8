//! `karajan stop`: interrupts a live run, and waits until it has stopped.

use serde_json::json;

use super::context;
use crate::error::Result;
use crate::pipeline::{LiveWork, Run, RunStatus, StopProgress};
use crate::proof::Mark;
use crate::store::{RunFolder, Store};
use crate::ui::{Page, Verbosity};

/// The arguments of `karajan stop`.
#[derive(clap::Args)]
pub struct StopArgs {
    /// A run's id, or the start of one [default: the run that is live]
    #[arg(value_name = "RUN")]
    id: Option<String>,
}

pub fn stop(args: &StopArgs, output: Verbosity) -> Result<()> {
    let store = Store::of(&context::project()?.dir());
    let named = args.id.as_deref().map(|id| store.find(Some(id))).transpose()?;
    let mut page = Page::default();
    let Some(work) = LiveWork::find(&store, named.as_ref())? else {
        match &named {
            Some(run) => page.line(format!("Run {} is not live{}.", run.id, how_it_stands(run))),
            None => page.line("No run is live."),
        };
        return page.print_or_json(&json!({"stopped": [], "is_batch": false}), output.json);
    };
    let runs = work.runs_at_work();
    let progress = work.stop()?;
    if let Some(held) = work.runs.first().filter(|_| runs.is_empty() && !work.is_batch()) {
        let status = how_it_stands(held);
        page.marked(Mark::Good, format!("Stopped the command that held run {}{status}.", held.id));
    }
    for &run in &runs {
        page.marked(Mark::Good, format!("Stopped run {}{}.", run.id, how_it_stands(run)));
        let is_unfinished = |run: Run| run.state.verdict().is_none();
        if !work.is_batch() && Run::load(run.clone()).is_ok_and(is_unfinished) {
            page.suggestion(format!("karajan resume {}", run.id), "go on");
        }
    }
    if work.is_batch() {
        page.marked(Mark::Good, "Stopped the whole batch. The same `karajan batch` resumes it.");
    }
    if progress == StopProgress::WaitsForEditor {
        let notice = "The plan is open in an editor, which is left alone. Its command ends once you close that.";
        page.marked(Mark::Weak, notice);
    }
    // A command that only watches an accepted run is known by that run.
    let named = if runs.is_empty() { Vec::from_iter(work.runs.first()) } else { runs };
    let ids: Vec<_> = named.iter().map(|run| &run.id).collect();
    page.print_or_json(&json!({"stopped": ids, "is_batch": work.is_batch()}), output.json)
}

/// The end of a sentence that gives the run's status, or nothing if the run cannot be read.
fn how_it_stands(folder: &RunFolder) -> String {
    match Run::load(folder.clone()).map(|run| run.status()) {
        Ok(RunStatus::Failed) => "; it has failed".into(),
        Ok(status) => format!("; it is {status}"),
        Err(_) => String::new(),
    }
}
