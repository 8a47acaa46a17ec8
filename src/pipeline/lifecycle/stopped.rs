//! What follows every ending of a run: its report and its pull request.

use tracing::debug;

use crate::error::{Result, exit};
use crate::pipeline::{
    Event, Presenter, Recorder, Run, RunEnding, RunRepository, UsageTracker, Watcher, forge,
};
use crate::store::{Artifact, RunFolder, RunLock};
use crate::workspace::Project;

/// The file that a run's folder has from when a process begins to work on the run until the user's
/// hook is told that it has stopped. If the process is killed in between, `resume` makes up for it.
pub const HOOK_DUE_FILE: &str = "hook-due";

/// A run that has come to an ending and is still locked, so that nobody else can resume it yet.
pub struct StoppedRun {
    pub run: Run,
    pub ending: RunEnding,
    /// The usage limits and the spending that the run knew of, for when it goes on at once.
    pub tracker: UsageTracker,
    /// Whether the user's hook is to be told of this stop.
    pub is_hook_due: bool,
    lock: RunLock,
}

impl StoppedRun {
    pub fn new(folder: RunFolder, ending: RunEnding, lock: RunLock) -> Result<Self> {
        let mut run = Run::load(folder)?;
        // A full disk may have kept the ending out of the journal.
        run.state.ending = Some(ending.clone());
        Ok(Self { run, ending, tracker: UsageTracker::default(), is_hook_due: true, lock })
    }

    pub fn with_tracker(self, tracker: UsageTracker) -> Self {
        Self { tracker, ..self }
    }

    /// A run that had its verdict before this process locked it. It has not stopped anew, so the
    /// hook is due only if it was missed, or if the pull request is tried again.
    pub fn with_earlier_verdict(
        folder: RunFolder,
        ending: RunEnding,
        lock: RunLock,
    ) -> Result<Self> {
        let was_missed = folder.path(HOOK_DUE_FILE).exists();
        let stopped = Self::new(folder, ending, lock)?;
        Ok(Self { is_hook_due: was_missed || stopped.run.is_pull_request_due(), ..stopped })
    }

    /// Unlocks the run. If the hook is due, it returns the run as `status` would now read it.
    pub fn release(self) -> Option<Run> {
        let _ = std::fs::remove_file(self.run.folder.path(HOOK_DUE_FILE));
        let stored = || Run::load(self.run.folder.clone()).unwrap_or_else(|_| self.run.clone());
        let mut run = self.is_hook_due.then(stored)?;
        run.is_live = false;
        Some(run)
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

impl Run {
    /// The run as it is now, if another command has resumed or published it since it was read.
    pub fn if_taken_further(&self) -> Option<Self> {
        let now = Self::load(self.folder.clone()).ok()?;
        let is_progress =
            |event: &Event| matches!(event, Event::Resumed(_) | Event::Published { .. });
        let is_further =
            now.entries.get(self.entries.len()..)?.iter().any(|it| is_progress(&it.event));
        debug!(is_further, "looked whether another command has taken the run further");
        is_further.then_some(now)
    }

    /// The exit code of the command that last worked on the run, unless that was killed or is still
    /// at work.
    pub fn last_exit_code(&self) -> Option<u8> {
        let ending = self.state.ending.as_ref()?;
        Some(if self.is_pull_request_due() { exit::FAILED } else { ending.exit_code })
    }
}
