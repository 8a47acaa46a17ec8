//! A run that has come to an ending, and is still in hand.

use super::event::RunEnding;
use super::history::RunHistory;
use super::recorder::Recorder;
use super::{Event, Run, Watcher};
use crate::error::Result;
use crate::store::{Artifact, RunFolder, RunLock};
use crate::workspace::Repository;

/// Nobody else can resume it while this lives.
pub struct StoppedRun {
    pub run: Run,
    pub ending: RunEnding,
    lock: RunLock,
}

impl StoppedRun {
    pub(super) fn new(folder: RunFolder, ending: RunEnding, lock: RunLock) -> Result<Self> {
        let mut run = Run::load(folder)?;
        // A full disk can keep it out of the journal.
        run.state.ending = Some(ending.clone());
        Ok(Self { run, ending, lock })
    }

    /// Writes `report.md`, and tells of an edited one that had to be set aside.
    pub fn write_report(
        &self,
        report: &str,
        repository: &Repository,
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        let Run { folder, state, .. } = &self.run;
        let history = RunHistory { repository, state };
        if !history.write_artifact(folder, Artifact::Report, report.as_bytes())? {
            return Ok(());
        }
        let recorder = Recorder::new(folder.open_journal(&self.lock)?, state.clone(), watcher);
        recorder.announce(history.shelf().saved_as_files())
    }

    /// Puts the pull request on the record.
    pub fn record_published(&mut self, url: String, watcher: &mut dyn Watcher) -> Result<()> {
        let folder = self.run.folder.clone();
        let recorder =
            Recorder::new(folder.open_journal(&self.lock)?, self.run.state.clone(), watcher);
        recorder.record(Event::Published { url })?;
        self.run = Run::load(folder)?;
        Ok(())
    }
}
