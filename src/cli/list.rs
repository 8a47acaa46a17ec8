//! `karajan list`: prints a row for each of the project's runs.

use super::{context, status};
use crate::error::Result;
use crate::pipeline::{Run, RunStatus};
use crate::proof::{Mark, RedStatus};
use crate::store::Store;
use crate::text;
use crate::ui::{self, Page, Verbosity};

pub fn list(output: Verbosity) -> Result<()> {
    let project = context::project()?;
    let (mut page, mut values) = (Page::default(), Vec::new());
    let folders = Store::of(&project.dir()).runs()?.into_iter();
    // One damaged run must not hide the others.
    let runs: Vec<_> = folders.filter_map(|it| Run::load(it).map_err(ui::warn).ok()).collect();
    for (run, is_merged) in runs.iter().zip(Run::are_merged(&runs, &project.repository)) {
        values.push(status::describe_with(run, &project, is_merged));
        write_row(run, is_merged == Some(true), &mut page);
        if let Some((role, question)) = run.state.open_question() {
            page.quoted(4, &format!("{} asks: {question}", role.in_sentence()));
        }
        let wrong_files = run.wrong_files(&project.repository);
        page.marked_each(Mark::Bad, ui::wrong_checkout_warning(run, &wrong_files));
    }
    if values.is_empty() {
        page.line("This project has no runs.").suggestion("karajan run --task \"…\"", "start one");
    }
    page.print_or_json(&values, output.json)
}

fn write_row(run: &Run, is_merged: bool, page: &mut Page) {
    let state = &run.state;
    let (mark, word) = match run.status() {
        RunStatus::Accepted if state.red_status() == Some(RedStatus::Waived) => {
            (Mark::Weak, "waived".into())
        }
        RunStatus::Accepted => (Mark::Good, run.status().to_string()),
        RunStatus::Rejected | RunStatus::Failed => (Mark::Bad, run.status().to_string()),
        other => (Mark::Note, other.to_string()),
    };
    let word = if is_merged { "merged".into() } else { word };
    let (age, cost) = (ui::age(state.started_at), ui::cost(&state.spending.total));
    let command = state.start.parent.as_deref().map(|it| format!("{}: ", it.command()));
    let title = text::first_words(&(command.unwrap_or_default() + &state.start.title), 24);
    page.marked(mark, format!("{}  {word:11} {age:8} {cost:>7}  {title}", run.folder.id));
}
