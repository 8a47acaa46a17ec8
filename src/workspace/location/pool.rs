//! Chooses a slot for a new workspace, and keeps the free slots within their cap on disk space.

use std::cmp::Reverse;
use std::path::Path;

use serde::Serialize;

use super::WorkspaceLocation;
use super::slot::{FreeSlotNote, PREFIX, Slot, SlotState};
use super::temporary::TemporaryLocation;
use crate::error::Result;
use crate::store::file_name;
use crate::text::stable_hash;
use crate::workspace::Project;
use crate::workspace::files::size_of;

/// The most slots of one project. A workspace that finds none has its files in its own folder.
const MOST_SLOTS: usize = 64;

/// The free workspaces that `clean` removed, and those of other repositories, which it left.
#[derive(Debug, Clone, Default, Serialize)]
pub struct PoolCleanup {
    pub removed: usize,
    pub freed_bytes: u64,
    pub others: usize,
    pub others_bytes: u64,
}

impl Project {
    /// The start of the names of this project's slots. A repository's linked worktrees share them.
    fn slot_prefix(&self) -> String {
        let place = self.repository.common_dir.join(&self.prefix);
        let hash = stable_hash(place.as_os_str().as_encoded_bytes().iter().copied());
        format!("{PREFIX}{:012x}-", hash >> 16)
    }

    /// Removes the free workspaces of this project's repository, and those that serve none.
    pub fn remove_free_workspaces(&self) -> Result<PoolCleanup> {
        let is_own =
            |note: &FreeSlotNote| self.repository.common_dir == Path::new(&note.repository);
        let should_go = |state: &SlotState| {
            is_useless(state) || matches!(state, SlotState::Free(note) if is_own(note))
        };
        TemporaryLocation::remove_abandoned(&self.repository)?;
        let mut result = PoolCleanup::default();
        let mut parents = WorkspaceLocation::parent_folders()?;
        parents.dedup();
        for slot in parents.iter().flat_map(|it| Slot::all_in(it)) {
            let size = match slot.state() {
                SlotState::Held => continue,
                SlotState::Free(note) => note.size,
                SlotState::Abandoned => size_of(&slot.dir),
            };
            if slot.remove_if(should_go)? {
                result.removed += 1;
                result.freed_bytes += size;
            } else {
                result.others += 1;
                result.others_bytes += size;
            }
        }
        Ok(result)
    }
}

impl WorkspaceLocation {
    /// Gives this new workspace a slot: a free one of `project` if there is one, and otherwise an
    /// empty one. With a `cap` of 0 it takes none, and removes the project's free slots.
    pub(in crate::workspace) fn take_slot(&self, project: &Project, cap: u64) -> Result<()> {
        let prefix = project.slot_prefix();
        let mut free = free_slots(self.dir.parent().unwrap_or(&self.dir));
        free.retain(|(slot, _)| file_name(&slot.dir).starts_with(&prefix));
        if cap == 0 {
            tracing::debug!("workspaces are not reused, since their cap is 0");
            return free.iter().try_for_each(|(slot, _)| slot.remove_if(is_free).map(drop));
        }
        // The order is the same each time, since some caches outside the workspace go by its path.
        let is_of_other_checkout = |it: &FreeSlotNote| project.repository.root != it.checkout;
        free.sort_by_key(|(slot, note)| (is_of_other_checkout(note), slot.dir.clone()));
        let numbered = |number| Slot { dir: self.dir.with_file_name(format!("{prefix}{number}")) };
        for slot in free.into_iter().map(|it| it.0).chain((1..=MOST_SLOTS).map(numbered)) {
            if slot.give_to(self)? {
                tracing::debug!("the workspace's files are in {}", slot.dir.display());
                break;
            }
        }
        Ok(())
    }
}

/// Removes the slots in `parent` that serve no repository. Then removes free slots until the rest
/// fit in `cap` bytes: any that is too large by itself, and then the least recently used.
pub(in crate::workspace) fn trim(parent: &Path, cap: u64) -> Result<()> {
    Slot::all_in(parent).try_for_each(|slot| slot.remove_if(is_useless).map(drop))?;
    let mut free = free_slots(parent);
    free.sort_by_key(|(_, note)| (note.size > cap, Reverse(note.released_at)));
    let mut total = 0u64;
    for (slot, note) in free {
        total = total.saturating_add(note.size);
        if total > cap && slot.remove_if(is_free)? {
            tracing::debug!("{} was removed to stay within {cap} bytes", slot.dir.display());
        }
    }
    Ok(())
}

fn free_slots(parent: &Path) -> Vec<(Slot, FreeSlotNote)> {
    let with_note = |slot: Slot| match slot.state() {
        SlotState::Free(note) => Some((slot, note)),
        SlotState::Held | SlotState::Abandoned => None,
    };
    Slot::all_in(parent).filter_map(with_note).collect()
}

fn is_free(state: &SlotState) -> bool {
    matches!(state, SlotState::Free(_))
}

/// Whether no workspace will ever use what a slot in this state holds.
pub(super) fn is_useless(state: &SlotState) -> bool {
    match state {
        SlotState::Held => false,
        SlotState::Free(note) => !Path::new(&note.repository).exists(),
        SlotState::Abandoned => true,
    }
}
