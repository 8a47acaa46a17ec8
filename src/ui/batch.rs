//! A batch as it goes: a line for each run at work, and one for each that has stopped.

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget};

use super::progress::{TICK, spinner};
use super::{Page, Verbosity};
use crate::config::Role;
use crate::pipeline::{Event, JournalEntry, State, Watcher};
use crate::proof::Mark;
use crate::text;

pub struct BatchDisplay {
    lines: MultiProgress,
    verbosity: Verbosity,
}

/// Follows one run of a batch.
pub struct BatchLine<'a> {
    display: &'a BatchDisplay,
    line: ProgressBar,
    label: String,
}

impl BatchDisplay {
    pub fn new(verbosity: Verbosity) -> Self {
        let lines = if verbosity.is_live() {
            super::live_lines::on_stderr()
        } else {
            MultiProgress::with_draw_target(ProgressDrawTarget::hidden())
        };
        Self { lines, verbosity }
    }

    pub fn row(&self, number: usize, task: &str) -> BatchLine<'_> {
        let (line, label) =
            (self.lines.add(spinner()), format!("{number:>2}. {}", text::headline(task, 30)));
        line.set_prefix(format!("{label:35}"));
        line.enable_steady_tick(TICK);
        BatchLine { display: self, line, label }
    }
}

impl BatchLine<'_> {
    fn say(&self, mark: Mark, text: &str) {
        if !self.display.verbosity.quiet {
            let mut page = Page::default();
            page.marked(mark, format!("{:35} {text}", self.label));
            self.display.lines.suspend(|| page.print_to_stderr());
        }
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
            Event::Notice { message, .. } | Event::Waiting { reason: message, .. } => {
                self.say(Mark::Weak, message);
            }
            Event::Ended(ending) => self.say(
                if ending.exit_code == 0 { Mark::Good } else { Mark::Bad },
                &text::headline(&ending.reason, 200),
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
