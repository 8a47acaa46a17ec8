//! The lines below a run's checklist, which show what is running just now.

use std::collections::{BTreeMap, BTreeSet};

use indicatif::{MultiProgress, ProgressBar};

use super::Page;
use super::live_lines::{self, TICK, spinner};
use super::progress::LABEL_WIDTH;
use crate::config::Role;
use crate::pipeline::{Event, JournalEntry, Stage, State};
use crate::{secrets, text};

/// A role, and the racer that it works for, if any.
type Worker = (Option<usize>, Role);

/// The lines that are redrawn: one for each working role, and one for the roles to come.
pub(super) struct LiveLines {
    lines: MultiProgress,
    roles: BTreeMap<Worker, ProgressBar>,
    /// The roles that wait for an agent to be available. The state counts none of them as working.
    waiting: BTreeSet<Worker>,
    /// The line for what Karajan does while no role works. It is empty otherwise.
    own_work: ProgressBar,
    /// The last line, which lists the roles to come.
    upcoming: ProgressBar,
}

impl LiveLines {
    pub fn new() -> Self {
        let lines = live_lines::on_stderr(true);
        let [own_work, upcoming] = [(); 2].map(|()| lines.add(live_lines::line("{msg}")));
        Self { lines, roles: BTreeMap::new(), waiting: BTreeSet::new(), own_work, upcoming }
    }

    pub fn print_above(&self, page: &Page) {
        self.lines.suspend(|| page.print_to_stderr());
    }

    /// Shows work that belongs to no role. An empty text removes its line.
    pub fn show_own_work(&self, what: &str) {
        let text = if what.is_empty() { String::new() } else { format!("  {what}…") };
        self.own_work.set_message(dimmed(&fitted(&text, 0)));
        self.own_work.force_draw();
    }

    /// Shows what a role is doing just now.
    pub fn show_activity(&self, racer: Option<usize>, role: Role, activity: &str) {
        if let Some(line) = self.roles.get(&(racer, role)) {
            // The spinner, the time and the spaces between them take the other columns.
            let taken = console::measure_text_width(&line.prefix()) + 7;
            line.set_message(fitted(&text::headline(activity, 400), taken));
        }
    }

    /// Updates the lines after an event: removes those of finished roles, and adds one for a role
    /// that starts.
    pub fn follow(&mut self, entry: &JournalEntry, state: &State) {
        let (starting, agent) = match &entry.event {
            Event::Began { role, agent, .. } => {
                self.waiting.remove(&(entry.racer, *role));
                (Some(*role), agent.as_ref())
            }
            Event::Waiting { role, .. } => {
                self.waiting.insert((entry.racer, *role));
                (Some(*role), None)
            }
            Event::Raced { .. } | Event::Ended(_) => {
                self.waiting.clear();
                (None, None)
            }
            _ => (None, None),
        };
        let is_over = |worker: &Worker, _: &mut _| {
            let is_at_work = state.at_work().any(|(racer, role, _)| (racer, role) == *worker);
            Some(*worker) == starting.map(|role| (entry.racer, role))
                || !(is_at_work || self.waiting.contains(worker))
        };
        for (_, line) in self.roles.extract_if(.., is_over) {
            line.finish_and_clear();
            self.lines.remove(&line);
        }
        if let Some(role) = starting {
            let racer = entry.racer.and_then(|racer| state.start.racers.get(racer.wrapping_sub(1)));
            let agent = agent.or(racer).map(|agent| format!(" {agent}")).unwrap_or_default();
            let line = self.lines.insert_before(&self.own_work, spinner());
            line.set_prefix(text::printable(&format!("{role:LABEL_WIDTH$}{agent}")));
            line.enable_steady_tick(TICK);
            self.roles.insert((entry.racer, role), line);
        }
        let is_going = state.ending.is_none();
        let to_come = state.roles_to_come().into_iter().filter(|_| is_going);
        // A space that does not break keeps each role with its circle if the line is cut.
        let to_come: String = to_come.map(|role| format!("  ○\u{a0}{role}")).collect();
        self.upcoming.set_message(dimmed(&fitted(&to_come, 0).replace('\u{a0}', " ")));
        let is_idle = is_going && self.roles.is_empty();
        self.show_own_work(if is_idle { own_work(&entry.event, state) } else { "" });
    }
}

impl Drop for LiveLines {
    fn drop(&mut self) {
        let lines = self.roles.values().chain([&self.own_work, &self.upcoming]);
        lines.for_each(ProgressBar::finish_and_clear);
    }
}

/// What Karajan does after this event, while no role works.
fn own_work(event: &Event, state: &State) -> &'static str {
    match (event, state.stage()) {
        (Event::Started(_) | Event::Resumed(_), _) | (_, Stage::Baseline) => {
            "preparing the workspace"
        }
        // The analysers have a line of their own, so this child is the formatter.
        (Event::Spawned { role: Role::Quality, .. }, _) => "formatting the edit",
        (_, Stage::ScreenEdit(_)) => "screening the edit",
        (_, Stage::Commit) => "committing",
        _ if state.is_racing() && state.racer_states.is_empty() => {
            "preparing the racers' workspaces"
        }
        _ => "",
    }
}

/// The text in a dim style. An empty one gets none, since the style alone would take a row.
fn dimmed(text: &str) -> String {
    if text.is_empty() {
        String::new()
    } else {
        console::style(text).for_stderr().dim().to_string()
    }
}

/// As many of a line's words as fit into the terminal, of which `taken` columns are not free.
fn fitted(line: &str, taken: usize) -> String {
    let room = usize::from(console::Term::stderr().size().1).saturating_sub(taken + 1);
    let line = text::printable(&secrets::redact(line)).replace(['\t', '\n'], " ");
    if console::measure_text_width(&line) <= room {
        return line;
    }
    let start = console::truncate_str(&line, room, "");
    let words = start.rsplit_once(' ').map(|(words, _)| words.trim_end());
    format!("{}…", words.filter(|it| it.len() >= start.len() / 2).unwrap_or(&start))
}
