//! Opens or removes a workspace that an earlier process left, in which the user may have worked
//! since. Whatever the run does not have is saved first.

use std::path::PathBuf;

use crate::config::Config;
use crate::error::Result;
use crate::store::remove_entry;
use crate::workspace::in_place::{guard::CheckoutGuard, ignored_copies};
use crate::workspace::{
    Backup, CommitId, Project, Repository, TreeId, Workspace, WorkspaceLocation,
};

/// An empty file beside a workspace, whose time says when a process stopped working there. What has
/// not changed since then is not the user's. A process that is killed does not write it.
pub const STOPPED: &str = "stopped";

/// A guard that backs up anything in a stopped workspace that is not in the run's trees or commits.
#[derive(Debug, Clone)]
pub struct BackupGuard {
    /// The repository that has the workspace's trees, which for a racer is a quarantine.
    pub repository: Repository,
    pub backup: Backup,
    /// The trees that the run keeps, starting with the one that it continues from.
    pub trees: Vec<TreeId>,
    /// The run's own commits.
    pub commits: Vec<CommitId>,
    /// Whether the files may be held-out tests or a racer's attempt, which must stay out of git.
    pub is_confidential: bool,
    /// Whether the caller takes a snapshot into the run, so the files in the snapshot need no
    /// backup.
    pub adopts_edits: bool,
    /// The end of an agent's call whose edits are not stored yet. Edits from before then are the
    /// agent's, and need no backup.
    pub replied_at: Option<jiff::Timestamp>,
}

/// A guard that creates the file [`STOPPED`] when it is dropped.
#[derive(Debug)]
pub struct StopMarker(PathBuf);

impl Drop for StopMarker {
    fn drop(&mut self) {
        // Without the mark, more is saved than need be.
        let _ = std::fs::File::create(&self.0);
    }
}

impl BackupGuard {
    /// Saves whatever is at `location` that the run does not have. It is safe to repeat.
    pub fn back_up(&self, location: &WorkspaceLocation) -> Result<()> {
        if location.in_place {
            ignored_copies::back_up(&self.backup, &self.repository.root, location)
        } else {
            super::search::save_work(self, location)
        }
    }

    /// Removes the workspace at `location`, once what may be the user's is saved.
    pub fn remove(&self, location: &WorkspaceLocation) -> Result<()> {
        self.back_up(location)?;
        location.remove(&self.repository)
    }

    /// Like [`Self::remove`], but leaves the workspace's caches to the next one.
    pub fn release(&self, location: &WorkspaceLocation) -> Result<()> {
        self.back_up(location)?;
        location.release(&self.repository)
    }
}

impl Workspace {
    /// The workspace for a run to work in: the one at `location` with HEAD at `tip`, or a new one
    /// at `start` if the old one is incomplete.
    pub fn take_over(
        project: &Project,
        location: &WorkspaceLocation,
        [tip, start]: [&CommitId; 2],
        config: &Config,
        backup_guard: &BackupGuard,
    ) -> Result<Self> {
        // If the checkout is on a branch, the run handed it back, and there is no workspace to
        // reopen.
        let existing = if location.in_place && project.repository.current_branch()?.is_some() {
            backup_guard.back_up(location)?;
            None
        } else {
            Self::open(project, location, tip, config, backup_guard)?
        };
        let mut workspace =
            existing.map_or_else(|| Self::create(project, location, start, config), Ok)?;
        if location.in_place {
            workspace.guard = Some(CheckoutGuard::new(&workspace, backup_guard)?);
        } else {
            let mark = location.dir.join(STOPPED);
            remove_entry(&mark)?;
            workspace.stop_marker = Some(StopMarker(mark));
        }
        Ok(workspace)
    }
}
