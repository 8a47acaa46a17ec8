//! What git shows in a workspace to agents and to the user: its HEAD and its own index.

use std::os::unix::fs::MetadataExt;
use std::sync::{MutexGuard, PoisonError};

use super::leftovers::remove;
use super::{CommitId, Workspace};
use crate::error::Result;
use crate::process;

/// Where HEAD was last left.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Detachment {
    commit: CommitId,
    /// The inode and time of change of HEAD and the index. git replaces a file when it writes one.
    stamps: [Option<(u64, i64, i64)>; 2],
}

impl Workspace {
    /// Gives agents a `git status` and a `git diff` that start from `commit`. No file changes.
    pub fn detach_at(&self, commit: &CommitId) -> Result<()> {
        if !self.place.in_place {
            if *self.last_detachment() == Some(self.detachment(commit)) {
                return Ok(());
            }
            for lock in ["index.lock", "HEAD.lock"] {
                remove(&self.place.git_dir(self.repository()).join(lock))?;
            }
        }
        let git = &self.public_git;
        let move_head = || git.run(&["update-ref", "--no-deref", "HEAD", &commit.0]);
        // The first keeps the index's cache of file times, but balks at what an agent hid in it.
        let reset_index = || {
            let reset = git.run(&["read-tree", "--reset", &commit.0]);
            reset.or_else(|_| git.run(&["read-tree", &commit.0]))
        };
        let (moved, reset) = process::both(move_head, reset_index);
        moved.and(reset)?;
        self.note_detached_at(commit);
        Ok(())
    }

    /// Leaves the user's checkout clean, on `branch` or else detached at `commit`.
    pub fn hand_back(&self, commit: &CommitId, branch: Option<&str>) -> Result<()> {
        self.restore(&self.repository().tree_of(commit)?)?;
        self.detach_at(commit)?;
        if let Some(branch) = branch {
            self.public_git.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")])?;
        }
        self.public_git.ask(&["update-index", "-q", "--refresh"]).map(drop)
    }

    pub(super) fn note_detached_at(&self, commit: &CommitId) {
        *self.last_detachment() = Some(self.detachment(commit));
    }

    fn last_detachment(&self) -> MutexGuard<'_, Option<Detachment>> {
        self.detached.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn detachment(&self, commit: &CommitId) -> Detachment {
        let git_dir = self.place.git_dir(self.repository());
        let stamp = |name| {
            git_dir.join(name).metadata().ok().map(|it| (it.ino(), it.ctime(), it.ctime_nsec()))
        };
        Detachment { commit: commit.clone(), stamps: ["HEAD", "index"].map(stamp) }
    }
}
