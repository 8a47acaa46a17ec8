//! The overlap: the reading roles have their turns while the baseline is still being measured.
//!
//! The tests keep the run's workspace, which so gets the warm build and the record of by-products.
//! The reading roles work on another thread, in a [`ReadersCopy`]. The stage ends only when both
//! have stopped, so no other stage ever runs beside the baseline.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use tracing::debug;

use super::Engine;
use super::calls::AgentCaller;
use super::files::RunFiles;
use crate::agents::{CallResult, FailureKind};
use crate::config::Role;
use crate::error::{Error, ErrorKind, Result};
use crate::pipeline::{Event, Recorder, RunContext, State};
use crate::process::{self, Moment};
use crate::roles::Question;
use crate::runner::LoadWatch;
use crate::workspace::{ReadersCopy, Workspace, WorkspaceLocation};

/// How long the tests must go on after they have loaded. A baseline that ends sooner is waited
/// for, since a second checkout would gain nothing.
const HEAD_START: Duration = Duration::from_secs(2);
/// How often the signs of the tests are looked at.
const TICK: Duration = Duration::from_millis(100);
const REPLIES_ARE_KEPT: &str =
    "the replies so far are kept; after a change of karajan.toml, resume with --new-settings";

/// What the thread of the reading roles shares with the thread of the baseline.
pub(super) struct Overlap<'o, 'w> {
    context: &'o RunContext,
    recorder: Recorder<'w>,
    /// The location of the run's own workspace.
    location: WorkspaceLocation,
    load_watch: LoadWatch,
    /// Whether the baseline is fit to go on with, once it has ended.
    is_baseline_fit: OnceLock<bool>,
    /// Whether an agent has crashed in the readers' copy.
    has_crashed: AtomicBool,
}

impl Engine<'_, '_> {
    /// Measures the base, and asks the reading roles meanwhile. A call that is running when the
    /// baseline ends is left to finish, since it would otherwise be paid for twice.
    pub(super) fn measure_baseline_beside_readers(&mut self, state: &State) -> Result<()> {
        let overlap = &Overlap {
            context: self.context,
            recorder: self.recorder.clone(),
            location: self.builder.workspace.location.clone(),
            load_watch: LoadWatch::default(),
            is_baseline_fit: OnceLock::new(),
            has_crashed: AtomicBool::new(false),
        };
        // Nothing is sent. The channel closes when the baseline ends, which ends the other's wait.
        let (measuring, baseline_end) = mpsc::channel();
        let measure = || {
            let measured =
                self.as_watched_tester(state, Some(&overlap.load_watch), Self::measure_baseline);
            overlap.note_baseline(&measured);
            drop(measuring);
            measured
        };
        let (measured, asked) = process::both(measure, move || overlap.ask_readers(&baseline_end));
        measured.map_err(|error| overlap.with_hint_to_resume(error))?;
        self.move_branch(state)?;
        match asked {
            // The next stage asks again, in the run's workspace. That has the dependencies, and is
            // where the user may work while the run waits for a usage limit.
            Err(error) if error.kind == ErrorKind::Paused || overlap.has_crashed() => {
                debug!("the reading roles have left the overlap: {error}");
                Ok(())
            }
            asked => asked,
        }
    }
}

impl Overlap<'_, '_> {
    /// Fails if no further call may begin in the readers' copy.
    pub fn check_before_call(&self) -> Result<()> {
        if self.is_baseline_fit.get() == Some(&false) {
            return Err(Error::paused("the baseline has failed"));
        }
        if self.has_crashed() {
            return Err(Error::paused("an agent crashed, and may need the project's dependencies"));
        }
        Ok(())
    }

    /// Takes note of a call in `readers`. Paths in its reply are changed to those of the run's
    /// workspace, where the later roles will look for the files.
    pub fn after_call(&self, call: &mut CallResult, readers: &Workspace) {
        match &mut call.outcome {
            Ok(reply) => {
                let own_root = self.location.root(readers.repository());
                if let (Some(from), Some(to)) = (readers.root.to_str(), own_root.to_str()) {
                    *reply = reply.replace(from, to);
                }
            }
            Err(it) => self.has_crashed.store(it.kind == FailureKind::Crash, Ordering::SeqCst),
        }
    }

    fn has_crashed(&self) -> bool {
        self.has_crashed.load(Ordering::SeqCst)
    }

    /// Adds to the error of a broken base that the run is worth resuming, if it has paid for a call.
    fn with_hint_to_resume(&self, error: Error) -> Error {
        if error.kind != ErrorKind::Usage || self.recorder.spending().total.calls == 0 {
            return error;
        }
        let hint = format!("{}\n{REPLIES_ARE_KEPT}", error.hint.as_deref().unwrap_or_default());
        error.hint(hint)
    }

    fn note_baseline(&self, measured: &Result<()>) {
        self.is_baseline_fit.get_or_init(|| measured.is_ok());
        if let Err(error) = measured {
            debug!("the baseline has failed, so no further call begins");
            self.recorder.activity(Role::TestRun, &format!("stopping after this call: {error}"));
        }
    }

    /// Waits until the tests have loaded, and then asks one reading role after another for as long
    /// as the baseline runs.
    fn ask_readers(&self, baseline_end: &Receiver<()>) -> Result<()> {
        let Some(commands) = self.wait_for_tests_to_load(baseline_end)? else { return Ok(()) };
        let (context, recorder) = (self.context, &self.recorder);
        let RunContext { project, config, sandbox, .. } = context;
        let (base, copy) = (&recorder.state().start.base, &config.workspace.copy);
        let workspace = match ReadersCopy::create(project, &self.location, base, copy, sandbox) {
            Ok(workspace) => workspace,
            Err(error) => {
                debug!("the reading roles wait, since their copy could not be made: {error}");
                return Ok(());
            }
        };
        if self.is_baseline_fit.get().is_some() {
            return Ok(());
        }
        recorder.record(Event::TestsLoaded { commands })?;
        let files = &RunFiles::new(recorder.clone(), workspace.repository(), config);
        let (workspace, overlap) = (&*workspace, Some(self));
        let caller = AgentCaller { context, recorder, files, workspace, no_wait: true, overlap };
        loop {
            let state = recorder.state();
            match state.overlapping_question().filter(|it| !self.needs_old_failures(*it)) {
                Some(question) => caller.ask(&[question], &state)?,
                None => return Ok(()),
            }
        }
    }

    /// Returns the test commands once the tests have loaded and have had their head start, or
    /// `None` if the baseline ends first.
    fn wait_for_tests_to_load(&self, baseline_end: &Receiver<()>) -> Result<Option<Vec<String>>> {
        let mut loaded_at = None;
        while baseline_end.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            process::check_interrupt()?;
            let Some(commands) = self.load_watch.loaded_commands() else { continue };
            if loaded_at.get_or_insert_with(Moment::now).elapsed() >= HEAD_START {
                debug!("the tests load and are still running, so the reading roles begin");
                return Ok(Some(commands));
            }
        }
        Ok(None)
    }

    /// Whether the question has to wait for the baseline's list of failed tests. The researcher
    /// waits only if that list is known to have something in it.
    fn needs_old_failures(&self, question: Question) -> bool {
        let is_needed = self.context.templates.own_mentions(question, "old_failures")
            || (question == Question::Research && self.load_watch.has_failure());
        if is_needed {
            debug!("the {} waits for the baseline, to be told which tests fail", question.role());
        }
        is_needed
    }
}
