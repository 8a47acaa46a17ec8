//! Records an event: in the journal, then in the state, then on the screen.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde_json::Value;

use super::state::RunSpending;
use super::{Event, JournalEntry, Run, State, wire};
use crate::config::Role;
use crate::error::Result;
use crate::process::Moment;
use crate::secrets;
use crate::store::{Journal, RunFolder, RunLock};
use crate::workspace::BackupItem;

/// The parts of the display that the pipeline calls, since it prints nothing itself.
#[derive(Clone, Copy)]
pub struct Presenter {
    /// Renders a run's report as Markdown.
    pub report: fn(&Run) -> Result<String>,
    /// Shows a warning that belongs in no journal.
    pub warn: fn(String),
}

/// A display that follows one run as it goes. By default it shows nothing.
pub trait Watcher: Send {
    /// Is called after each event. `line` is the entry as the journal has it, and `state` is the
    /// state after it.
    fn event(&mut self, _line: &str, _entry: &JournalEntry, _state: &State) {}

    /// Is called with what a role is doing just now, which is not recorded.
    fn activity(&mut self, _racer: Option<usize>, _role: Role, _text: &str) {}
}

/// The only way to add to a run's journal. Its clones share the journal and the state.
#[derive(Clone)]
pub(super) struct Recorder<'a> {
    pub folder: &'a RunFolder,
    parts: Arc<Mutex<RecorderState<'a>>>,
    /// The racer whose state and events this recorder reads and writes, or `None` for the run
    /// itself.
    pub racer: Option<usize>,
}

/// What the clones of a [`Recorder`] share.
struct RecorderState<'a> {
    journal: Journal,
    state: State,
    last_entry: Moment,
    watcher: &'a mut dyn Watcher,
}

impl<'a> Recorder<'a> {
    /// Opens the journal for appending. `state` is the fold of what it has already.
    pub fn open(
        folder: &'a RunFolder,
        lock: &RunLock,
        state: State,
        watcher: &'a mut dyn Watcher,
    ) -> Result<Self> {
        let journal = folder.open_journal(lock)?;
        let parts = RecorderState { journal, state, last_entry: Moment::now(), watcher };
        Ok(Self { folder, parts: Arc::new(Mutex::new(parts)), racer: None })
    }

    /// A recorder for this racer's events.
    pub fn of_racer(&self, racer: usize) -> Self {
        Self { racer: Some(racer), ..self.clone() }
    }

    /// A copy of the current state of the run, or of this recorder's racer.
    pub fn state(&self) -> State {
        let state = &self.parts().state;
        self.racer.map_or_else(|| state.clone(), |racer| state.racer_state(racer))
    }

    /// What the whole run has spent, even if this is a racer's recorder.
    pub fn spending(&self) -> RunSpending {
        self.parts().state.spending.clone()
    }

    /// Appends the event to the journal, applies it to the state, and shows it.
    pub fn record(&self, event: Event) -> Result<()> {
        let RecorderState { journal, state, last_entry, watcher } = &mut *self.parts();
        let (at, now) = (Timestamp::now(), Moment::now());
        let suspended_ms =
            now.suspended_since(*last_entry).and_then(|it| it.as_millis().try_into().ok());
        let entry = JournalEntry { at, racer: self.racer, suspended_ms, event: event.abridged() };
        let (line, entry) = wire::encode(entry)?;
        journal.append(&line)?;
        *last_entry = now;
        // These two need no sync, since they only describe processes, which a power cut ends
        // anyway.
        if !matches!(entry.event, Event::Began { .. } | Event::Spawned { .. }) {
            journal.sync()?;
        }
        state.apply(&entry);
        let next =
            || self.racer.map_or(state.stage().clone(), |it| state.racer_state(it).stage().clone());
        tracing::debug!(next = ?next(), "journalled {line}");
        watcher.event(&line, &entry, state);
        Ok(())
    }

    /// Records each of these notices that the run has not given yet.
    pub fn notify(&self, messages: impl IntoIterator<Item = String>) -> Result<()> {
        messages.into_iter().try_for_each(|message| self.record_once(message, None))
    }

    /// Tells the user where their work was saved, once for each place.
    pub fn announce(&self, saved: impl IntoIterator<Item = BackupItem>) -> Result<()> {
        let message = |it: &BackupItem| secrets::redact(&it.to_string()).into_owned();
        saved.into_iter().try_for_each(|it| self.record_once(message(&it), Some(it.location)))
    }

    fn record_once(&self, message: String, backup_location: Option<String>) -> Result<()> {
        let is_new = !self.parts().state.notices.contains(&message);
        if is_new { self.record(Event::Notice { message, backup_location }) } else { Ok(()) }
    }

    /// Records a child's process id. If the disk is full, the next event that matters will say so.
    pub fn spawned(&self, role: Role, pid: u32) {
        let _ = self.record(Event::Spawned { role, pid });
    }

    /// Shows what a role is doing just now, without recording it.
    pub fn activity(&self, role: Role, text: &str) {
        self.parts().watcher.activity(self.racer, role, &secrets::redact(text));
    }

    fn parts(&self) -> MutexGuard<'_, RecorderState<'a>> {
        self.parts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A copy of `item` with the secrets in all of its strings masked.
pub(super) fn redacted<T: serde::Serialize + serde::de::DeserializeOwned>(item: &T) -> Result<T> {
    fn redact(value: &mut Value) {
        match value {
            Value::String(text) => *text = secrets::redact(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(redact),
            Value::Object(fields) => fields.values_mut().for_each(redact),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(item)?;
    redact(&mut value);
    Ok(serde_json::from_value(value)?)
}
