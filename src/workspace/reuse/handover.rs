//! Takes over the files that an earlier workspace left in a slot, and leaves them to the next.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use super::build_folders::{self, ReviewOccasion};
use super::sweep::Sweep;
use super::{CacheRecord, RECORD};
use crate::config::Config;
use crate::error::Result;
use crate::process;
use crate::store::{Confined, if_found, is_real_folder, read_json, remove_entry};
use crate::workspace::files::size_of;
use crate::workspace::location::slot::{FreeSlotNote, Slot};
use crate::workspace::location::{INDEX, pool};
use crate::workspace::untracked::stamps::CheckoutDependencies;
use crate::workspace::worktree::submodules;
use crate::workspace::{CommitId, Repository, Workspace, WorkspaceLocation};

/// What a free slot has of its last workspace's own folder. The indexes say which tracked files
/// need not be written again.
const PASSED_ON: [&str; 3] = [INDEX, submodules::INDEXES, RECORD];

impl Workspace {
    /// Checks out `commit` in a new workspace, over the files in its slot if there are any. Of all
    /// else, only intact dependencies and builds stay. Returns the checkout's dependencies.
    pub(in crate::workspace) fn take_over_files(
        &mut self,
        commit: &CommitId,
        config: &Config,
    ) -> Result<CheckoutDependencies> {
        let (earlier, repository) = (self.earlier_record()?, self.repository());
        let look_at_checkout = || repository.git.untracked().map(|it| repository.dependencies(&it));
        let (checked_out, users) = process::both(|| self.check_out(commit), look_at_checkout);
        let (users, is_reused) = (users?, earlier.is_some());
        let kept = checked_out.and_then(|()| match earlier {
            Some(earlier) => self.keep_intact_caches(earlier, commit, &users, config),
            None => Ok(CacheRecord::default()),
        });
        let kept = match kept {
            Err(error) if is_reused && !error.is_interrupt() => {
                tracing::debug!("the files of the last workspace are given up: {error}");
                self.remove_files()?;
                self.check_out(commit).map(|()| CacheRecord::default())?
            }
            kept => kept?,
        };
        // The record of a compiler's incremental work has the last code that it saw.
        let is_for_agents = !self.location.is_temporary();
        let keeps_history = !kept.is_for_agents && !is_for_agents;
        let (cap, checkout_settings) =
            (config.limits.max_workspace_cache.as_u64(), self.checkout_settings()?);
        let edited = BTreeSet::new();
        self.start_ledger(
            CacheRecord { cap, is_for_agents, checkout_settings, edited, unedited: None, ..kept },
            false,
        )?;
        if is_reused {
            // A crate in a submodule is judged by its files.
            self.check_out_submodules()?;
        }
        if let Some(mut ledger) = self.ledger().filter(|_| is_reused) {
            ledger.review_build_folders(ReviewOccasion::NextCommand { keeps_history })?;
            ledger.record.inherited = build_folders::stamps(&self.root, &ledger.build_folders);
            ledger.record.built = ledger.record.inherited.clone();
        }
        Ok(users)
    }

    /// The record of the last workspace in this one's slot, whose indexes become this one's. If
    /// there is no record, the slot is emptied.
    fn earlier_record(&self) -> Result<Option<CacheRecord>> {
        let Some(slot) = self.location.slot() else { return Ok(None) };
        move_passed_on(&slot.dir, &self.location.dir)?;
        slot.remove_strays()?;
        let file = self.location.dir.join(RECORD);
        let record = read_json(&file).filter(|_| is_real_folder(&self.root));
        remove_entry(&file)?;
        if record.is_none() {
            self.remove_files()?;
        }
        Ok(record)
    }

    fn remove_files(&self) -> Result<()> {
        let indexes = PASSED_ON.map(|name| self.location.dir.join(name));
        indexes.iter().chain([&self.root]).try_for_each(|it| remove_entry(it))
    }

    /// Removes all that the last workspace left and this one cannot trust, once `commit` has been
    /// checked out. Returns the record of what is left.
    fn keep_intact_caches(
        &self,
        mut record: CacheRecord,
        commit: &CommitId,
        users: &CheckoutDependencies,
        config: &Config,
    ) -> Result<CacheRecord> {
        self.forget_changed_dependencies(&mut record, users, config)?;
        let folders: BTreeSet<_> = self.build_folders().iter().map(|it| it.kept_path()).collect();
        record.build_folders.retain(|it| folders.contains(Path::new(it)));
        let mut sweep = Sweep::new(&self.root, &self.location.dir, record.kept_paths())?;
        if record.checkout_settings == self.checkout_settings()? {
            sweep.keep_tracked_files(self.repository())?;
        } else {
            tracing::debug!("all files are checked out again, since git's settings have changed");
        }
        sweep.run()?;
        self.check_out(commit)?;
        tracing::debug!(
            "the workspace is reused, with {} parts of dependencies",
            record.copies.len()
        );
        Ok(record)
    }

    /// A hash of all that decides how git writes a file, apart from the file's own content.
    fn checkout_settings(&self) -> Result<u64> {
        let mut hasher = DefaultHasher::new();
        let attributes = self.git.env("GIT_LITERAL_PATHSPECS", "0");
        attributes.run(&["ls-files", "-z", "--stage", "*.gitattributes"])?.hash(&mut hasher);
        std::fs::read(self.repository().common_dir.join("info/attributes")).ok().hash(&mut hasher);
        self.conversion_stamp.hash(&mut hasher);
        Ok(hasher.finish())
    }
}

impl CacheRecord {
    /// The untracked files and folders that pass on.
    fn kept_paths(&self) -> BTreeSet<PathBuf> {
        let installed = self.install.iter().flat_map(|it| it.parts.keys());
        self.copies.keys().chain(installed).chain(&self.build_folders).map(PathBuf::from).collect()
    }
}

impl WorkspaceLocation {
    /// Ends the workspace, and leaves its caches to the next one. It saves nothing, like
    /// [`Self::remove`], which it falls back on if the workspace was not closed properly.
    pub fn release(&self, repository: &Repository) -> Result<()> {
        let record = read_json::<CacheRecord>(&self.dir.join(RECORD));
        let record = record.filter(|it| it.is_closed && it.cap > 0 && self.is_complete());
        let slot = self.slot().and_then(|slot| Some((slot.lock()?, slot)));
        let (Some(record), Some((lock, slot))) = (record, slot) else {
            return self.remove(repository);
        };
        // From here on the workspace is gone, and only the lock keeps others out of its slot.
        let own_folder = self.discard()?;
        let cap = record.cap;
        if let Err(error) = hand_back(&slot, &own_folder, record, repository) {
            tracing::debug!("the workspace cannot be reused: {error}");
        }
        drop(lock);
        self.unregister(repository)?;
        remove_entry(&own_folder)?;
        // What cannot be removed now is removed after a later workspace, or by `clean`.
        let trimmed = pool::trim(self.dir.parent().unwrap_or(&self.dir), cap);
        trimmed.unwrap_or_else(|error| tracing::debug!("a free workspace stays: {error}"));
        Ok(())
    }
}

/// Removes from `slot` all that does not pass on, such as copied secrets, and makes it free.
fn hand_back(
    slot: &Slot,
    own_folder: &Path,
    mut record: CacheRecord,
    repository: &Repository,
) -> Result<()> {
    let root = slot.root();
    slot.remove_strays()?;
    record.bring_back_copies(own_folder, &root, repository.rules())?;
    if record.is_for_agents {
        record.forget_changed_parts(&root, repository.rules());
    }
    record.unedited = None;
    for path in std::mem::take(&mut record.edited) {
        Confined::to(&root).remove(path)?;
    }
    let mut sweep = Sweep::new(&root, own_folder, record.kept_paths())?;
    sweep.keep_tracked_files(repository)?;
    sweep.run()?;
    move_passed_on(own_folder, &slot.dir)?;
    slot.set_free(&FreeSlotNote {
        repository: repository.common_dir.clone().into(),
        checkout: repository.root.clone().into(),
        size: size_of(&slot.dir),
        released_at: jiff::Timestamp::now(),
    })
}

fn move_passed_on(from: &Path, to: &Path) -> Result<()> {
    for name in PASSED_ON {
        if_found(fs_err::rename(from.join(name), to.join(name)))?;
    }
    Ok(())
}
