//! Shows a run as it goes: a checklist on stderr and, on a terminal, live lines below it.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::event_lines::{EventLine, describe_event};
use super::terminal::{BOLD, Page, print_bytes};
use crate::config::Role;
use crate::pipeline::{Event, JournalEntry, State, Watcher};
use crate::proof::Mark;
use crate::text;

const LABEL_WIDTH: usize = 12;
/// How often a spinner is redrawn.
pub(super) const TICK: Duration = Duration::from_millis(120);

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
}

/// The lines that are redrawn: one for each working role, and one for the roles to come.
struct LiveLines {
    lines: MultiProgress,
    /// The line of each working role, by racer and role.
    roles: BTreeMap<(Option<usize>, Role), ProgressBar>,
    /// The last line, which lists the roles to come.
    upcoming: ProgressBar,
}

impl ProgressDisplay {
    pub fn new(verbosity: Verbosity) -> Self {
        let live = verbosity.is_live().then(LiveLines::new);
        Self { verbosity, live, notices_shown: None, step_shown: 0, is_researcher_shown: false }
    }

    /// Shows what is being done, for a command that has no journal, such as `verify`.
    pub fn doing(&self, what: &str) {
        match &self.live {
            Some(live) => live.upcoming.set_message(format!("{what}…")),
            None => self.show(Page::default().aside(format!("{what}…"))),
        }
    }

    fn show(&self, page: &Page) {
        match &self.live {
            Some(live) => live.lines.suspend(|| page.print_to_stderr()),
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
                page.line(format!("  {}", text::headline(&state.start.title, 42)));
            }
            Event::Began { role, step, .. } if role.edits_files() && state.step_count() > 1 => {
                let is_new = self.step_shown != *step && !state.progress.work.is_whole_change;
                if is_new && let Some(current) = state.plan.get(*step as usize - 1) {
                    self.step_shown = *step;
                    let title = text::headline(&current.title, 60);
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
            page.mark(statement.mark).styled(BOLD, format!("{label:LABEL_WIDTH$} "));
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
        self.show(&page);
    }

    fn activity(&mut self, racer: Option<usize>, role: Role, text: &str) {
        if let Some(line) = self.live.as_ref().and_then(|live| live.roles.get(&(racer, role))) {
            line.set_message(text::headline(text, 200));
        }
    }
}

impl LiveLines {
    fn new() -> Self {
        let lines = super::live_lines::on_stderr(true);
        let upcoming = lines.add(ProgressBar::no_length().with_style(style("  {wide_msg:.dim}")));
        Self { lines, roles: BTreeMap::new(), upcoming }
    }

    /// Updates the lines after an event: removes those of finished roles, and adds one for a role
    /// that starts.
    fn follow(&mut self, entry: &JournalEntry, state: &State) {
        let (starting, agent) = match &entry.event {
            Event::Began { role, agent, .. } => (Some(*role), agent.as_ref()),
            Event::Waiting { role, .. } => (Some(*role), None),
            _ => (None, None),
        };
        let is_over = |&(racer, role): &(Option<usize>, Role), _: &mut _| {
            (racer, Some(role)) == (entry.racer, starting)
                || !state.at_work().any(|it| (it.0, it.1) == (racer, role))
        };
        for (_, line) in self.roles.extract_if(.., is_over) {
            line.finish_and_clear();
            self.lines.remove(&line);
        }
        if let Some(role) = starting {
            let agent = agent.map(|agent| format!(" {agent}")).unwrap_or_default();
            let line = self.lines.insert_before(&self.upcoming, spinner());
            line.set_prefix(text::printable(&format!("{role:LABEL_WIDTH$}{agent}")));
            line.enable_steady_tick(TICK);
            self.roles.insert((entry.racer, role), line);
        }
        let to_come: Vec<_> =
            state.roles_to_come().iter().map(|role| format!("○ {role}")).collect();
        self.upcoming.set_message(to_come.join("  "));
    }
}

impl Drop for LiveLines {
    fn drop(&mut self) {
        self.roles.values().chain([&self.upcoming]).for_each(ProgressBar::finish_and_clear);
    }
}

/// A live line with a spinner. It is hidden until it is added to a set of lines.
pub(super) fn spinner() -> ProgressBar {
    let line = ProgressBar::with_draw_target(None, ProgressDrawTarget::hidden());
    line.with_style(style("{spinner:.cyan} {prefix} {elapsed:.dim} {wide_msg:.dim}"))
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}
