//! Saves work that may be the user's, before a run overwrites or removes it.

use std::path::{Path, PathBuf};

use super::RunRepository;
use crate::error::Result;
use crate::pipeline::{Recorder, Run, Stage, State, Watcher};
use crate::roles::Question;
use crate::secrets;
use crate::store::{Artifact, FOLDER_NAME, RunFolder, RunLock};
use crate::workspace::{Backup, BackupGuard, Repository, TreeId};

impl RunRepository<'_> {
    /// The place where this run sets aside work that may be the user's.
    pub fn backup(&self) -> Backup {
        let (start, reference) = (&self.state.start, self.state.backup_reference());
        let is_secret = secrets::holds_copied_value;
        Backup::new(self.repository, reference, &start.base, &start.location, is_secret)
    }

    /// Writes an artifact. If the user has edited it, their version is set aside first, and the
    /// result is `true`.
    pub fn write_artifact(
        &self,
        folder: &RunFolder,
        artifact: Artifact,
        content: &[u8],
    ) -> Result<bool> {
        let mut was_edited = false;
        folder.write_artifact(artifact, content, |edited| {
            was_edited = true;
            self.backup().copy(edited, &Path::new(FOLDER_NAME).join(artifact.file_name()))
        })?;
        Ok(was_edited)
    }

    /// A [`Rescuer`] for the run's workspace, or for that racer's.
    pub fn backup_guard(&self, racer: Option<usize>) -> Result<BackupGuard> {
        let Self { repository, state } = *self;
        let run = &state.start.run;
        let is_there = racer.is_some() && state.start.location.dir.exists();
        let trees = [&state.progress.tree, state.tip().1, &state.start.base_tree];
        Ok(BackupGuard {
            repository: if is_there { repository.in_quarantine(run)? } else { repository.clone() },
            backup: self.backup(),
            trees: trees.map(Clone::clone).into(),
            commits: state.own_commits.clone(),
            is_confidential: racer.is_some()
                || *state.stage() == Stage::Ask(Question::HeldOutTests),
            adopts_edits: false,
            replied_at: state.has_unstored_files().then_some(state.replied_at),
        })
    }

    /// Saves the tree that was `found` in the workspace, unless it is the run's own tree.
    pub fn save_edits(&self, found: &TreeId, what: &str) -> Result<()> {
        let differences = self.repository.differences(&self.state.progress.tree, found)?;
        let paths: Vec<_> = differences.into_iter().map(|it| it.path).collect();
        if paths.is_empty() { Ok(()) } else { self.backup().keep_tree(found, what, &paths) }
    }

    /// Calls `visit` with the rescuer and the state of each racer.
    pub fn for_each_racer(&self, visit: impl Fn(BackupGuard, &State) -> Result<()>) -> Result<()> {
        (1..=self.state.start.racers.len()).try_for_each(|racer| {
            let state = &self.state.racer_state(racer);
            let git = RunRepository { repository: self.repository, state };
            visit(git.backup_guard(Some(racer))?, state)
        })
    }

    /// Saves what may be the user's work in any of the stopped run's workspaces, without removing
    /// them.
    pub fn back_up_work(&self) -> Result<()> {
        self.for_each_racer(|guard, racer_state| guard.back_up(&racer_state.start.location))?;
        self.backup_guard(None)?.back_up(&self.state.start.location)
    }

    /// Sets aside each attempt that changed a file which the result leaves alone.
    ///
    /// In place, what the user saves during an agent's turn becomes part of that attempt, and an
    /// accepted run's attempts are deleted.
    pub fn save_dropped_edits(&self) -> Result<()> {
        let (repository, start) = (self.repository, &self.state.start);
        let Some(last) = repository.reference(&self.state.attempts_reference())? else {
            return Ok(());
        };
        let delivered = repository.differences(&start.base_tree, self.state.tip().1)?;
        let mut seen: std::collections::HashSet<PathBuf> =
            delivered.into_iter().map(|it| it.path).collect();
        for attempt in repository.commits_after(&start.base, &last)?.iter().rev() {
            let tree = repository.tree_of(attempt)?;
            let differences = repository.differences(&start.base_tree, &tree)?.into_iter();
            let written = differences.filter(|it| it.new.is_some()).map(|it| it.path);
            let dropped: Vec<_> = written.filter(|path| seen.insert(path.clone())).collect();
            if !dropped.is_empty() {
                self.backup().keep_tree(&tree, "edits that were not delivered", &dropped)?;
            }
        }
        Ok(())
    }
}

/// Saves and announces the user's work in the workspaces of a run that was killed between its
/// verdict and their removal.
pub fn back_up_after_verdict(
    run: &Run,
    repository: &Repository,
    lock: &RunLock,
    watcher: &mut dyn Watcher,
) -> Result<()> {
    let git = RunRepository { repository, state: &run.state };
    if run.state.verdict().is_none() || !run.state.start.location.dir.exists() {
        return Ok(());
    }
    git.back_up_work()?;
    let saved = git.backup().contents()?;
    if saved.is_empty() {
        return Ok(());
    }
    run.folder.expand(lock)?;
    Recorder::open(&run.folder, lock, run.state.clone(), watcher)?.announce(saved)
}

/// A watcher for a run that is not on the screen.
pub struct NoWatcher;

impl Watcher for NoWatcher {}
