//! Where a workspace is on the disk, and how it is removed.
//!
//! Start at [`WorkspaceLocation`]. `ownership.rs` says which run a workspace belongs to, and
//! `orphans.rs` finds the workspaces whose runs are gone. `slot.rs` and `pool.rs` give a
//! workspace's files a stable path.

pub(super) mod orphans;
mod ownership;
pub(super) mod pool;
pub(super) mod slot;
pub(super) mod temporary;

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Repository;
use crate::error::{Error, Result};
use crate::store::{self, remove_entry};

/// The name of the folder that holds all workspaces.
const PARENT: &str = "karajan-workspaces";
/// The path of that folder under `XDG_STATE_HOME`, if that is set.
const STATE_PARENT: &str = "karajan/workspaces";
/// The file that lists a workspace's untracked files. It is written last, so a workspace without it
/// is half made. The stored name is kept for compatibility.
pub(super) const UNTRACKED_RECORD: &str = "leftovers.json";
/// Karajan's own index of the workspace's files.
pub(super) const INDEX: &str = "index";

/// Where one workspace is on the disk.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct WorkspaceLocation {
    /// The workspace's own folder. It holds the index, scratch files and, unless in place, a git
    /// directory and either the checked-out files or a link to them.
    #[serde(rename = "home")] // The stored name, kept for compatibility.
    pub dir: PathBuf,
    /// Whether the files are the user's own checkout.
    pub in_place: bool,
}

impl WorkspaceLocation {
    /// The folder for new workspaces. It survives a reboot, and by default no folder on the way to
    /// it is hidden: web servers and glob libraries refuse the files under a hidden folder.
    pub fn parent_folder() -> Result<PathBuf> {
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from);
        if let Some(state) = state.filter(|folder| folder.is_absolute()) {
            return Ok(state.join(STATE_PARENT));
        }
        let home = home_folder()?;
        let real = home.canonicalize().unwrap_or_else(|_| home.clone());
        let is_hidden = real.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let shared = if is_hidden { shared_folder(&home) } else { None };
        Ok(shared.unwrap_or(home).join(PARENT))
    }

    /// The folders that may hold workspaces: the current one, and the one that earlier releases
    /// used.
    pub(super) fn parent_folders() -> Result<Vec<PathBuf>> {
        let old = home_folder().map(|home| home.join(".local/state").join(STATE_PARENT));
        Ok(std::iter::once(Self::parent_folder()?).chain(old).collect())
    }

    /// The location for the workspace of run `id`. Only its parent folder is created.
    pub fn new(id: &str, in_place: bool) -> Result<Self> {
        let parent = Self::parent_folder()?;
        create_private_folder(&parent)?;
        Ok(Self { dir: fs_err::canonicalize(parent)?.join(id), in_place })
    }

    /// Makes sure that this is where run `id` has its workspace on this machine. A location that
    /// was read from a journal may name any folder.
    pub fn confine(&mut self, id: &str) -> Result<()> {
        let is_ours = |parent: &&str| self.dir.ends_with(Path::new(parent).join(id));
        if !([PARENT, STATE_PARENT].iter().any(is_ours) && self.dir.exists()) {
            let used = Self::parent_folders()?.into_iter().find(|it| it.join(id).exists());
            let parent = used.map_or_else(Self::parent_folder, Ok)?;
            self.dir = parent.canonicalize().unwrap_or(parent).join(id);
        }
        Ok(())
    }

    /// Whether the file system keeps the modes of files. It does if `dir`, which was created
    /// private, still is.
    pub(super) fn has_file_modes(&self) -> bool {
        self.dir.metadata().is_ok_and(|folder| folder.mode() & 0o077 == 0)
    }

    /// The location of a racer's workspace, beside this one.
    pub fn of_racer(&self, racer: usize) -> Self {
        Self { dir: self.dir.with_added_extension(racer.to_string()), in_place: false }
    }

    /// The top of the workspace's files.
    pub fn root(&self, repository: &Repository) -> PathBuf {
        if self.in_place {
            return repository.root.clone();
        }
        self.slot().map_or_else(|| self.own_root(), |slot| slot.root())
    }

    /// The place of the files, or of the link to them, in the workspace's own folder.
    fn own_root(&self) -> PathBuf {
        self.dir.join(self.name())
    }

    /// The folder that holds the top of the files, unless in place.
    pub(super) fn above_root(&self) -> PathBuf {
        self.slot().map_or_else(|| self.dir.clone(), |slot| slot.dir)
    }

    /// Whether the workspace was set up completely.
    pub fn is_complete(&self) -> bool {
        self.dir.join(UNTRACKED_RECORD).exists()
    }

    /// Deletes the workspace and saves nothing. Where the user may have worked, use
    /// [`super::BackupGuard::remove`].
    pub fn remove(&self, repository: &Repository) -> Result<()> {
        let slot = self.slot();
        let discarded = self.discard()?;
        self.unregister(repository)?;
        slot.map(|slot| slot.remove_if(pool::is_useless)).transpose()?;
        remove_entry(&discarded)
    }

    /// Ends the workspace in one step, so that a crash leaves no half of it to be searched for the
    /// user's work. Returns where its own folder is now, for the caller to remove.
    pub(super) fn discard(&self) -> Result<PathBuf> {
        let discarded = self.dir.with_added_extension("discarded");
        remove_entry(&discarded)?;
        if std::fs::rename(&self.dir, &discarded).is_err() {
            remove_entry(&self.dir.join(UNTRACKED_RECORD))?;
            remove_entry(&self.dir)?;
        }
        Ok(discarded)
    }

    /// Removes the linked worktree that earlier releases registered in the user's repository.
    /// `git worktree remove` would take the files too, so it is not used.
    pub(super) fn unregister(&self, repository: &Repository) -> Result<()> {
        remove_entry(&self.registration(repository))
    }

    /// The folder of that linked worktree in the user's git directory.
    pub(super) fn registration(&self, repository: &Repository) -> PathBuf {
        repository.common_dir.join("worktrees").join(self.name())
    }

    fn name(&self) -> String {
        format!("karajan-{}", self.dir.file_name().unwrap_or_default().display())
    }

    /// The workspace's own git directory, which agents and tests may write. There is none in place.
    pub fn git_dir(&self) -> PathBuf {
        self.dir.join("git")
    }
}

fn home_folder() -> Result<PathBuf> {
    etcetera::home_dir().map_err(|error| {
        Error::usage(format!("no folder for worktrees: {error}"), "set HOME or XDG_STATE_HOME")
    })
}

/// A private folder in `/var/tmp` for the owner of `home`, unless someone else has taken its name.
fn shared_folder(home: &Path) -> Option<PathBuf> {
    let owner = home.metadata().ok()?.uid();
    let folder = PathBuf::from(format!("/var/tmp/karajan-{owner}"));
    create_private_folder(&folder).ok()?;
    let found = folder.symlink_metadata().ok()?;
    (found.is_dir() && found.uid() == owner && found.mode() & 0o077 == 0).then_some(folder)
}

/// [`store::create_private_folder`], with a hint on where else workspaces can go.
pub(super) fn create_private_folder(path: &Path) -> Result<()> {
    let hint = "free some space, or set XDG_STATE_HOME to a folder that you can write to";
    store::create_private_folder(path).map_err(|error| error.hint(hint))
}
