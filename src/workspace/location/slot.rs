//! The folders with stable paths, in which the files of one workspace after another lie.
//!
//! A workspace's own folder is new for each run, and has all of Karajan's state. Only its files are
//! in a slot. The two name each other by links, and a slot is held for as long as both links exist.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use fs_err::os::unix::fs::symlink;
use serde::{Deserialize, Serialize};

use super::{WorkspaceLocation, create_private_folder};
use crate::error::Result;
use crate::store::{entries, file_name, if_found, read_json, remove_entry, write_json};

/// The start of the name of every slot.
pub(super) const PREFIX: &str = "reused-";
/// The link whose text is the name of the holder's folder.
const HOLDER: &str = "holder";
/// The file with the [`FreeSlotNote`]. It is written last, so only a slot that has it is reused.
const NOTE: &str = "free.json";

/// A folder with a stable path for a workspace's files, since compilers' caches depend on the path.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(in crate::workspace) struct Slot {
    pub dir: PathBuf,
}

/// What decides how long a free slot stays on the disk.
#[derive(Debug, Serialize, Deserialize)]
pub(in crate::workspace) struct FreeSlotNote {
    /// The git directory of the repository that the slot serves.
    pub repository: OsString,
    /// The checkout whose dependencies it has.
    pub checkout: OsString,
    pub size: u64,
    pub released_at: jiff::Timestamp,
}

/// Who may use a slot.
#[derive(Debug)]
pub(super) enum SlotState {
    /// A workspace has its files there, whether its run is working or stopped.
    Held,
    Free(FreeSlotNote),
    /// Its workspace is gone without having handed it back, so nothing in it is trusted.
    Abandoned,
}

impl Slot {
    /// The slots in `parent`, of all repositories.
    pub(super) fn all_in(parent: &Path) -> impl Iterator<Item = Self> + use<> {
        entries(parent).filter(|it| file_name(it).starts_with(PREFIX)).map(|dir| Self { dir })
    }

    /// The top of the files. Its name is unique, since tools name containers and the like after it.
    pub fn root(&self) -> PathBuf {
        self.dir.join(file_name(&self.dir).replacen(PREFIX, "karajan-", 1))
    }

    /// Waits for the lock under which a slot changes its state. Returns `None` if the slot is gone,
    /// or the file system has no locks.
    pub fn lock(&self) -> Option<File> {
        let folder = File::open(&self.dir).ok()?;
        folder.lock().ok()?;
        is_at(&folder, &self.dir).then_some(folder)
    }

    pub(super) fn state(&self) -> SlotState {
        let is_held = match if_found(self.dir.join(HOLDER).read_link()) {
            Ok(Some(name)) => {
                let dir = self.dir.with_file_name(name);
                let link = WorkspaceLocation { dir, in_place: false }.own_root();
                let leads_here = |it: PathBuf| it.ends_with(self.path_from_parent());
                // A slot that cannot be looked at may hold the user's edits.
                if_found(link.symlink_metadata()).is_err() || link.read_link().is_ok_and(leads_here)
            }
            Ok(None) => {
                return read_json(&self.dir.join(NOTE))
                    .map_or(SlotState::Abandoned, SlotState::Free);
            }
            Err(_) => true,
        };
        if is_held { SlotState::Held } else { SlotState::Abandoned }
    }

    /// Gives the slot to `location`, unless it is held. Returns whether it did.
    pub(super) fn give_to(&self, location: &WorkspaceLocation) -> Result<bool> {
        create_private_folder(&self.dir)?;
        let Some(_lock) = self.lock() else { return Ok(false) };
        match self.state() {
            SlotState::Held => return Ok(false),
            SlotState::Free(_) => remove_entry(&self.dir.join(NOTE))?,
            SlotState::Abandoned => entries(&self.dir).try_for_each(|it| remove_entry(&it))?,
        }
        symlink(Path::new("..").join(self.path_from_parent()), location.own_root())?;
        symlink(location.dir.file_name().unwrap_or_default(), self.dir.join(HOLDER))?;
        Ok(true)
    }

    /// Makes the slot free. The caller has its lock.
    pub fn set_free(&self, note: &FreeSlotNote) -> Result<()> {
        write_json(&self.dir.join(NOTE), note)?;
        remove_entry(&self.dir.join(HOLDER))
    }

    /// Removes whatever lies beside the files. Tools look for their settings in the folders above a
    /// project, and without a sandbox an agent can write there.
    pub fn remove_strays(&self) -> Result<()> {
        let is_stray = |path: &PathBuf| !path.ends_with(HOLDER) && *path != self.root();
        entries(&self.dir).filter(is_stray).try_for_each(|it| remove_entry(&it))
    }

    /// Removes the slot if its state is one that `should_go`. Returns whether it did.
    pub(super) fn remove_if(&self, should_go: impl Fn(&SlotState) -> bool) -> Result<bool> {
        let lock = should_go(&self.state()).then(|| self.lock()).flatten();
        if lock.is_none() || !should_go(&self.state()) {
            return Ok(false);
        }
        remove_entry(&self.dir.join(NOTE))?;
        remove_entry(&self.dir).map(|()| true)
    }

    fn path_from_parent(&self) -> PathBuf {
        Path::new(file_name(&self.dir)).join(file_name(&self.root()))
    }
}

impl WorkspaceLocation {
    /// The slot that has this workspace's files, or `None` if they are in its own folder.
    pub(in crate::workspace) fn slot(&self) -> Option<Slot> {
        let link = self.own_root().read_link().ok()?;
        let name =
            link.parent()?.file_name().filter(|it| file_name(it.as_ref()).starts_with(PREFIX))?;
        let slot = Slot { dir: self.dir.with_file_name(name) };
        let holder = slot.dir.join(HOLDER).read_link().ok()?;
        (Some(holder.as_os_str()) == self.dir.file_name()).then_some(slot)
    }
}

/// Whether the open `folder` is still the one at `path`.
pub(in crate::workspace) fn is_at(folder: &File, path: &Path) -> bool {
    let both = folder.metadata().ok().zip(path.symlink_metadata().ok());
    both.is_some_and(|(open, found)| (open.dev(), open.ino()) == (found.dev(), found.ino()))
}
