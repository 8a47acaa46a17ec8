//! The display of a batch: a line for each run while it works, and a table at the end.

use indicatif::{MultiProgress, ProgressBar};

use super::live_lines::{TICK, spinner};
use super::{Page, Verbosity, figures, live_lines};
use crate::config::Role;
use crate::error::exit;
use crate::pipeline::{Event, ItemResult, JournalEntry, RunStatus, State, Watcher};
use crate::proof::{Mark, RedStatus};
use crate::text;

/// The live lines of a batch, one for each run that is working.
pub struct BatchDisplay {
    lines: MultiProgress,
    verbosity: Verbosity,
}

/// The line that follows one run of a batch.
pub struct BatchLine<'a> {
    display: &'a BatchDisplay,
    line: ProgressBar,
    label: String,
}

impl BatchDisplay {
    pub fn new(verbosity: Verbosity) -> Self {
        Self { lines: live_lines::on_stderr(verbosity.is_live()), verbosity }
    }

    /// Adds a live line for the item with this number. Dropping the result removes the line.
    pub fn line(&self, number: usize, task: &str) -> BatchLine<'_> {
        let (line, label) =
            (self.lines.add(spinner()), format!("{number:>2}. {}", text::first_words(task, 30)));
        line.set_prefix(format!("{label:35}"));
        line.enable_steady_tick(TICK);
        BatchLine { display: self, line, label }
    }
}

impl BatchLine<'_> {
    /// Prints a permanent line about this run above the live lines, unless `--quiet` is set.
    fn say(&self, mark: Mark, text: &str) {
        if !self.display.verbosity.quiet {
            self.print(mark, text);
        }
    }

    fn print(&self, mark: Mark, text: &str) {
        let mut page = Page::default();
        page.marked(mark, format!("{:35} {text}", self.label));
        self.display.lines.suspend(|| page.print_to_stderr());
    }
}

impl Watcher for BatchLine<'_> {
    fn event(&mut self, _line: &str, entry: &JournalEntry, _state: &State) {
        match &entry.event {
            Event::Began { role, .. } if self.display.verbosity.is_live() => {
                self.line.set_message(role.name());
            }
            Event::Began { role, agent: Some(agent), .. } => {
                self.say(Mark::Note, &format!("{role}: asking {agent}…"));
            }
            Event::Resumed(resume) if !resume.kept_settings.is_empty() => {
                self.say(Mark::Weak, &crate::pipeline::kept_settings_notice(&resume.kept_settings));
            }
            Event::Agents { recipients } => {
                self.print(Mark::Note, &super::describe_recipients(recipients).text);
            }
            Event::Notice { message, .. } | Event::Waiting { reason: message, .. } => {
                self.say(Mark::Weak, message);
            }
            Event::Ended(ending) => self.say(
                match ending.exit_code {
                    exit::ACCEPTED => Mark::Good,
                    exit::PAUSED => Mark::Weak,
                    _ => Mark::Bad,
                },
                &text::first_words(&ending.reason, 200),
            ),
            _ => {}
        }
    }

    fn activity(&mut self, _racer: Option<usize>, role: Role, text: &str) {
        self.line.set_message(format!("{role}: {}", text::headline(text, 200)));
    }
}

impl Drop for BatchLine<'_> {
    fn drop(&mut self) {
        self.line.finish_and_clear();
        self.display.lines.remove(&self.line);
    }
}

/// The table that a batch ends with: one row for each item, and then the totals.
pub fn batch_table(rows: &[ItemResult]) -> Page {
    let mut page = Page::default();
    page.line("");
    for row in rows {
        let is_waived = row.red_status == Some(RedStatus::Waived);
        let mark = match row.exit_code {
            Some(exit::ACCEPTED) if is_waived || !row.lines.unproved.is_empty() => Mark::Weak,
            Some(exit::ACCEPTED) => Mark::Good,
            Some(_) => Mark::Bad,
            None => Mark::Note,
        };
        let state = match row.status {
            Some(RunStatus::Accepted) if is_waived => "waived".into(),
            Some(state) => state.to_string(),
            None if !row.waits_for.is_empty() => "waiting".into(),
            None => "not started".into(),
        };
        let (run, cost) = (row.run.as_deref().unwrap_or_default(), figures::cost(&row.usage));
        let (number, title) = (row.number, text::first_words(&row.title, 29));
        page.marked(mark, format!("{number:>2}. {run:21}  {state:11} {cost:>7}  {title}"));
        if let Some(summary) = row.lines.summary() {
            page.line(format!("      {}", summary.text)).items(8, &summary.items);
        }
        if let Some(question) = &row.question {
            page.quoted(6, question);
            page.suggestion(format!("    karajan resume {run} --note \"…\""), "answer it");
        }
        for line in row.error.iter().chain(&row.hint) {
            page.line(format!("      {line}"));
        }
    }
    let accepted = rows.iter().filter(|row| row.status == Some(RunStatus::Accepted)).count();
    page.heading(format!("{accepted} of {} accepted", text::count(rows.len(), "task")));
    let removed = rows.iter().filter(|row| row.is_removed).count();
    if removed > 0 {
        page.aside(format!(
            "Removed by `clean` or limits.keep_runs: {}. In place of `apply`, use \
             `git merge karajan/ID`.",
            text::count(removed, "run")
        ));
    }
    if rows.iter().any(|row| row.exit_code.is_none_or(|code| code > exit::REJECTED)) {
        page.aside("The same command resumes the rest.");
    }
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_tells_a_waived_run_and_an_item_that_was_not_started() {
        let row = |state, proof, exit_code| {
            let mut row = ItemResult::default();
            row.status = state;
            row.red_status = proof;
            row.exit_code = exit_code;
            row
        };
        let waived = row(Some(RunStatus::Accepted), Some(RedStatus::Waived), Some(exit::ACCEPTED));
        let table = format!("{:?}", batch_table(&[waived, row(None, None, None)]));
        for words in ["waived", "not started", "1 of 2 tasks accepted", "resumes the rest"] {
            assert!(table.contains(words), "{table}");
        }
    }
}
