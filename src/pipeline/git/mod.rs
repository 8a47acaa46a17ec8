//! What a run writes to the user's repository.
//!
//! Start here, with the run's commits and the reference that keeps its attempts. `branch.rs` moves
//! the run's branch, `backup.rs` sets aside work that may be the user's, and `secret_scan.rs`
//! checks the commits that no gate has read. `message.rs` words the commits, and `convention.rs`
//! finds out how the repository words its own.

pub mod backup;
pub mod branch;
mod convention;
mod message;
pub mod secret_scan;
mod sync_commit;

use super::{RunOutcome, State};
use crate::error::Result;
use crate::workspace::{CommitId, Repository, TreeId};

/// The start of the trailer that each of Karajan's commits has.
pub const RUN_TRAILER: &str = "Karajan-Run:";

/// A run's part of the user's repository: its branch, its attempts, and any work that it has saved.
pub struct RunRepository<'a> {
    pub repository: &'a Repository,
    pub state: &'a State,
}

impl RunRepository<'_> {
    /// Commits the tree on top of the earlier attempts, so that git does not discard it. A racer's
    /// tree stays in quarantine until [`Self::end_quarantine`].
    pub fn keep_attempt(&self, tree: &TreeId, title: &str) -> Result<()> {
        let (repository, reference) = (self.repository, &self.state.attempts_reference());
        if let Some(quarantine) = repository.quarantine.as_deref() {
            return repository.hold(quarantine, tree, self.state.tip().1, title);
        }
        let parent = repository.reference(reference)?.unwrap_or(self.state.start.base.clone());
        repository.set_reference(reference, &repository.commit(tree, &parent, title)?)
    }

    /// Moves the racers' attempts into the repository. Call it only when no racer is left that
    /// could read the others' work.
    pub fn end_quarantine(&self) -> Result<()> {
        let keep = |tree: &TreeId, title: &str| self.keep_attempt(tree, title);
        self.repository.release_quarantine(&self.state.start.run, keep)
    }

    /// Removes what the run no longer needs after its verdict. A rejected run's attempts stay,
    /// since they are its only result.
    pub fn clean_up(&self) -> Result<()> {
        self.remove_workspaces()?;
        let is_accepted = self.state.verdict() == Some(RunOutcome::Accepted);
        if is_accepted { self.forget_attempts() } else { self.end_quarantine() }
    }

    /// Removes the workspaces of the run and its racers, after saving any work of the user's in
    /// them.
    pub fn remove_workspaces(&self) -> Result<()> {
        self.for_each_racer(|guard, racer_state| guard.remove(&racer_state.start.location))?;
        self.backup_guard(None)?.remove(&self.state.start.location)
    }

    /// Ends the racers' workspaces, and leaves their caches to later ones.
    pub fn release_racers_workspaces(&self) -> Result<()> {
        self.for_each_racer(|guard, racer_state| guard.release(&racer_state.start.location))
    }

    /// Deletes the reference that keeps the attempts, and the racers' quarantine.
    pub fn forget_attempts(&self) -> Result<()> {
        self.repository.discard_quarantine(&self.state.start.run)?;
        self.repository.break_lock_on(&self.state.attempts_reference());
        self.repository.delete_reference(&self.state.attempts_reference())
    }

    /// Commits the tree that has just passed. If nothing has changed, it returns the last commit.
    pub fn commit(&self, task: &str) -> Result<CommitId> {
        let State { progress, start, .. } = self.state;
        let (tip, tip_tree) = self.state.tip();
        if *tip_tree == progress.tree {
            return Ok(tip.clone());
        }
        if let Some(commit) = self.commit_sync()? {
            return Ok(commit);
        }
        let below = progress.commits.get(..self.state.commits_kept()).and_then(<[_]>::last);
        let parent = below.map_or(&start.base, |it| &it.id);
        self.repository.commit(&progress.tree, parent, &self.first_message(task))
    }
}
