//! Where a workspace is, and how it is removed.

use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};

use super::Repository;
use super::leftovers::remove;
use crate::error::{Error, Result};

const PARENT: &str = "karajan/workspaces";
/// Written last, so a workspace without it is half made.
pub(super) const LEFTOVERS: &str = "leftovers.json";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Place {
    /// Holds the index, scratch files and, unless in place, the worktree.
    pub home: PathBuf,
    pub in_place: bool,
}

impl Place {
    /// Survives a reboot, and no test runner of the user's looks there.
    pub fn parent_folder() -> Result<PathBuf> {
        let folders = etcetera::choose_base_strategy().map_err(|error| {
            Error::usage(format!("no folder for worktrees: {error}"), "set HOME or XDG_STATE_HOME")
        })?;
        Ok(folders.state_dir().unwrap_or_else(|| folders.data_dir()).join(PARENT))
    }

    pub fn new(id: &str, in_place: bool) -> Result<Self> {
        let parent = Self::parent_folder()?;
        create_private_folder(&parent)?;
        Ok(Self { home: fs_err::canonicalize(parent)?.join(id), in_place })
    }

    /// Moves a place that is not run `id`'s on this machine to where that would be.
    pub fn confine(&mut self, id: &str) -> Result<()> {
        if !(self.home.ends_with(Path::new(PARENT).join(id)) && self.home.exists()) {
            let parent = Self::parent_folder()?;
            self.home = parent.canonicalize().unwrap_or(parent).join(id);
        }
        Ok(())
    }

    pub fn of_racer(&self, racer: usize) -> Self {
        Self { home: self.home.with_added_extension(racer.to_string()), in_place: false }
    }

    pub fn root(&self, repository: &Repository) -> PathBuf {
        if self.in_place { repository.root.clone() } else { self.home.join(self.name()) }
    }

    pub(super) fn create(&self) -> Result<()> {
        create_private_folder(&self.home)
    }

    pub fn is_whole(&self) -> bool {
        self.home.join(LEFTOVERS).exists()
    }

    /// By hand, because `git worktree remove` refuses one that is half made or has submodules.
    pub fn remove(&self, repository: &Repository) -> Result<()> {
        remove(&self.home.join(LEFTOVERS))?;
        {
            let _guard = lock_worktrees(repository)?;
            remove(&self.git_dir(repository))?;
        }
        remove(&self.home)
    }

    fn name(&self) -> String {
        format!("karajan-{}", self.home.file_name().unwrap_or_default().display())
    }

    pub(super) fn git_dir(&self, repository: &Repository) -> PathBuf {
        repository.common_dir.join("worktrees").join(self.name())
    }
}

fn create_private_folder(path: &Path) -> Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(|error| {
        Error::failed(format!("could not create {}: {error}", path.display()))
            .hint("free some space, or set XDG_STATE_HOME to a folder that you can write to")
    })
}

/// `git worktree add` trips over another worktree that is being added or removed.
pub(super) fn lock_worktrees(repository: &Repository) -> Result<std::fs::File> {
    let folder = fs_err::File::open(&repository.common_dir)?.into_file();
    folder.lock()?;
    Ok(folder)
}
