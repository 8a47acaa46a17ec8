//! What git shows in a workspace to agents and to the user: its HEAD and its own index.

use std::sync::{MutexGuard, PoisonError};

use super::git_dir::GitDir;
use crate::error::Result;
use crate::store::remove_entry;
use crate::workspace::in_place::{Intent, guard::Head};
use crate::workspace::location::INDEX;
use crate::workspace::repository::{Git, copy_index};
use crate::workspace::{CommitId, Workspace};

impl Workspace {
    /// Gives agents a `git status` and a `git diff` that start from `commit`. No file changes.
    pub fn detach_at(&self, commit: &CommitId) -> Result<()> {
        let Some(mut git_dir) = self.own_git_dir() else { return self.detach_checkout_at(commit) };
        if !git_dir.is_at(commit) {
            let (own, index) =
                (self.location.dir.join(INDEX), self.location.dir.join("head-index"));
            remove_entry(&index.with_extension("lock"))?;
            if own.exists() {
                copy_index(&own, &index)?;
            }
            reset_index(&self.git.with_index(&index).with_index_checksum(), commit)?;
            git_dir.set_head(commit, &index)?;
        }
        git_dir.reset()
    }

    /// [`Self::detach_at`] for a run in place. HEAD and the index are the user's there, so what
    /// only they hold is saved first.
    fn detach_checkout_at(&self, commit: &CommitId) -> Result<()> {
        let Some(guard) = &self.guard else { return Ok(()) };
        self.back_up_edits(guard, Intent::Read)?;
        let mut state = guard.state();
        state.own_commits.push(commit.clone());
        let old = state.head.commit.clone();
        if let Some(old) = old.as_ref().filter(|it| !state.own_commits.contains(it)) {
            guard.backup.keep_commit(old, &state.own_commits)?;
        }
        let git = self.repository().git_for(&self.root);
        let mut args = vec!["update-ref", "--no-deref", "HEAD", &commit.0];
        args.extend(old.iter().map(|old| old.0.as_str()));
        git.run(&args)?;
        state.head = Head { branch: None, commit: Some(commit.clone()) };
        reset_index(&git, commit)
    }

    /// Ends a run in place: leaves the user's checkout clean, on `branch` or else detached at
    /// `commit`.
    pub fn hand_back(&self, commit: &CommitId, branch: Option<&str>) -> Result<()> {
        self.restore(&self.repository().tree_of(commit)?)?;
        self.detach_at(commit)?;
        let git = self.repository().git_for(&self.root);
        if let Some(branch) = branch {
            git.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")])?;
        }
        git.ask(&["update-index", "-q", "--refresh"]).map(drop)
    }

    /// The workspace's own git directory, or `None` in place, where the git directory is the
    /// user's.
    pub(super) fn own_git_dir(&self) -> Option<MutexGuard<'_, GitDir>> {
        Some(self.git_dir.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Sets the index to `commit`. `--reset` keeps the index's cache of file times, but fails on
/// entries that an agent has hidden, so a plain read is the fallback.
fn reset_index(git: &Git, commit: &CommitId) -> Result<()> {
    let reset = git.run(&["read-tree", "--reset", &commit.0]);
    reset.or_else(|_| git.run(&["read-tree", &commit.0])).map(drop)
}
