//! What follows every ending of a run: its report and its pull request.

use crate::error::Result;
use crate::pipeline::{
    Event, Presenter, Recorder, Run, RunEnding, RunRepository, UsageTracker, Watcher, forge,
};
use crate::store::{Artifact, RunFolder, RunLock};
use crate::workspace::Project;

/// A run that has come to an ending and is still locked, so that nobody else can resume it yet.
pub struct StoppedRun {
    pub run: Run,
    pub ending: RunEnding,
    /// The usage limits and the spending that the run knew of, for when it goes on at once.
    pub tracker: UsageTracker,
    lock: RunLock,
}

impl StoppedRun {
    pub fn new(folder: RunFolder, ending: RunEnding, lock: RunLock) -> Result<Self> {
        let mut run = Run::load(folder)?;
        // A full disk may have kept the ending out of the journal.
        run.state.ending = Some(ending.clone());
        Ok(Self { run, ending, tracker: UsageTracker::default(), lock })
    }

    pub fn with_tracker(self, tracker: UsageTracker) -> Self {
        Self { tracker, ..self }
    }

    /// Writes `report.md`, and opens the pull request if one is due.
    pub fn deliver(
        &mut self,
        project: &Project,
        watcher: &mut dyn Watcher,
        presenter: Presenter,
    ) -> Result<()> {
        let (report, Run { folder, state, .. }) = ((presenter.report)(&self.run)?, &self.run);
        let git = RunRepository { repository: &project.repository, state };
        let written = git.write_artifact(folder, Artifact::Report, report.as_bytes());
        let announce = || self.recorder(watcher)?.announce(git.backup().saved_as_files());
        let told = written.and_then(|was_edited| was_edited.then(announce).transpose());
        // A run that a full disk stopped has said so already.
        if self.ending.outcome.is_final() {
            told?;
        }
        if self.run.is_pull_request_due() {
            let url = forge::publish(project, &self.run, &report, presenter.warn)?;
            self.recorder(watcher)?.record(Event::Published { url })?;
            self.run = Run::load(folder.clone())?;
        }
        Ok(())
    }

    fn recorder<'a>(&'a self, watcher: &'a mut dyn Watcher) -> Result<Recorder<'a>> {
        Recorder::open(&self.run.folder, &self.lock, self.run.state.clone(), watcher)
    }
}
