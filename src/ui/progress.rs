//! Shows a run as it goes: a checklist on stderr and, on a terminal, live lines below it.

use std::cell::RefCell;
use std::io::IsTerminal;

use super::event_lines::{EventLine, describe_event};
use super::run_lines::LiveLines;
use super::terminal::{BOLD, Page, print_bytes};
use crate::config::Role;
use crate::pipeline::{Event, JournalEntry, State, Watcher};
use crate::proof::Mark;
use crate::text;

pub(super) const LABEL_WIDTH: usize = 12;

/// The output that `--quiet` and `--json` ask for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Verbosity {
    /// Whether to leave out the progress on stderr.
    pub quiet: bool,
    /// Whether stdout gets JSON. For a run, that is the lines of its journal.
    pub json: bool,
}

impl Verbosity {
    /// Whether to draw live lines. They need a person at a terminal, and no other output that would
    /// run through them.
    pub(super) fn is_live(self) -> bool {
        std::io::stderr().is_terminal()
            && std::env::var_os("CI").is_none()
            && !self.quiet
            && !self.json
            && !super::trace::is_on()
    }
}

/// The display of one run as it goes.
pub struct ProgressDisplay {
    verbosity: Verbosity,
    /// The live lines, or `None` if they are not drawn.
    live: Option<LiveLines>,
    /// How many of the run's notices have been shown. It is `None` until the first event, so that a
    /// resumed run does not repeat its earlier notices.
    notices_shown: Option<usize>,
    /// The number of the last step whose heading was printed.
    step_shown: u32,
    /// Whether the researcher's line has been shown, for a call or in place of one.
    is_researcher_shown: bool,
    /// What [`Self::doing`] said last, which it does not repeat.
    last_activity: RefCell<String>,
}

impl ProgressDisplay {
    pub fn new(verbosity: Verbosity) -> Self {
        let live = verbosity.is_live().then(LiveLines::new);
        Self {
            verbosity,
            live,
            notices_shown: None,
            step_shown: 0,
            is_researcher_shown: false,
            last_activity: RefCell::default(),
        }
    }

    /// Shows what is being done, for a command that has no journal, such as `verify`.
    pub fn doing(&self, what: &str) {
        match &self.live {
            Some(live) => live.show_own_work(what),
            None if self.last_activity.replace(what.to_owned()) == what => {}
            None => self.show(Page::default().aside(format!("{what}…"))),
        }
    }

    fn show(&self, page: &Page) {
        match &self.live {
            Some(live) => live.print_above(page),
            None if !self.verbosity.quiet => page.print_to_stderr(),
            None => {}
        }
    }

    /// Adds the heading of the run or of a new step, if the event begins one.
    fn write_headings(&mut self, page: &mut Page, event: &Event, state: &State) {
        match event {
            Event::Started(_) | Event::Resumed(_) => {
                let verb = if matches!(event, Event::Started(_)) { "Run" } else { "Resuming" };
                page.styled(BOLD, format!("{verb} {}", state.start.run));
                page.line(format!("  {}", text::first_words(&state.start.title, 42)));
            }
            Event::Began { role, step, .. } if role.edits_files() && state.step_count() > 1 => {
                let is_new = self.step_shown != *step && !state.progress.work.is_whole_change;
                if is_new && let Some(current) = state.plan.get(*step as usize - 1) {
                    self.step_shown = *step;
                    let title = text::first_words(&current.title, 60);
                    page.heading(format!("Step {step} of {}: {title}", state.step_count()));
                }
            }
            _ => {}
        }
        // With no live line, this is the only sign of life during a long call.
        if let (None, Event::Began { role, agent: Some(agent), .. }) = (&self.live, event) {
            page.aside(format!("  {role:LABEL_WIDTH$} asking {agent}…"));
        }
    }

    /// Says once that the researcher is skipped, when the run comes to the architect without one.
    fn write_skipped_researcher(&mut self, page: &mut Page, event: &Event, state: &State) {
        self.is_researcher_shown |= matches!(event, Event::Resumed(_)) && state.route.is_some();
        let is_skipped = state.skips_researcher() && state.stage().role() == Some(Role::Architect);
        if is_skipped && !std::mem::replace(&mut self.is_researcher_shown, true) {
            page.mark(Mark::Note).styled(BOLD, format!("{:LABEL_WIDTH$} ", Role::Researcher));
            page.line("skipped: there is no code to read");
        }
    }
}

impl Watcher for ProgressDisplay {
    fn event(&mut self, line: &str, entry: &JournalEntry, state: &State) {
        if self.verbosity.json {
            print_bytes(format!("{line}\n").as_bytes());
        }
        let mut page = Page::default();
        self.write_headings(&mut page, &entry.event, state);
        if let Some(EventLine { label, statement, aside }) = describe_event(&entry.event) {
            let racer = entry.racer.and_then(|racer| state.start.racers.get(racer.wrapping_sub(1)));
            let aside = aside.or(racer.map(ToString::to_string));
            page.mark(statement.mark).styled(BOLD, format!("{label:LABEL_WIDTH$} ")).hang_here();
            let width = if aside.is_some() { 18 } else { 0 };
            page.styled(anstyle::Style::new(), format!("{:width$}", statement.text));
            page.aside(aside.map(|aside| format!("  {aside}")).unwrap_or_default());
            page.items(LABEL_WIDTH + 3, &statement.items);
        }
        self.write_skipped_researcher(&mut page, &entry.event, state);
        let is_notice = matches!(entry.event, Event::Notice { .. });
        let old = state.notices.len().saturating_sub(is_notice.into());
        page.marked_each(Mark::Weak, state.notices.iter().skip(self.notices_shown.unwrap_or(old)));
        self.notices_shown = Some(state.notices.len());
        if let Some(live) = &mut self.live {
            live.follow(entry, state);
        }
        // Who gets the code, and whose key pays, is more than progress.
        if self.verbosity.quiet && matches!(entry.event, Event::Agents { .. }) {
            return page.print_to_stderr();
        }
        self.show(&page);
    }

    fn activity(&mut self, racer: Option<usize>, role: Role, text: &str) {
        self.live.iter().for_each(|live| live.show_activity(racer, role, text));
    }
}
