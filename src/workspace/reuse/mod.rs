//! What one workspace leaves to the next, and how Karajan knows that nobody has changed it.
//!
//! Three things pass on: the tracked files, the copies of the user's dependencies, and the build
//! folders. All else is removed. Start at [`CacheLedger`], which has the stamps of what passes on.
//!
//! | File | Job |
//! |---|---|
//! | `handover.rs` | Takes over the files in a slot, and hands them back |
//! | `sweep.rs` | Removes whatever does not pass on |
//! | `dependencies.rs` | Decides which dependencies pass on |
//! | `edits.rs` | Notices the dependencies that an agent has edited |
//! | `build_folders.rs` | Removes the builds that cannot be trusted |
//! | `test_caches.rs` | The caches that test runs share within one command |

pub(super) mod build_folders;
mod dependencies;
pub(super) mod edits;
mod handover;
mod sweep;
mod test_caches;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use self::build_folders::{FolderStamps, ReviewOccasion};
use self::dependencies::{CopiedPart, FinishedInstall};
use self::edits::PartStates;
use self::test_caches::TestCacheState;
use super::location::slot::is_at;
use super::{BuildFolder, Workspace, WorkspaceRuleSet};
use crate::config::Config;
use crate::error::Result;
use crate::store::{read_json, write_json};

/// The file that holds the [`CacheRecord`].
const RECORD: &str = "caches.json";

/// The stored part of a [`CacheLedger`].
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct CacheRecord {
    /// The disk space that free workspaces may take, in bytes.
    cap: u64,
    /// Whether the last process that worked here finished this record. One that is killed does not.
    is_closed: bool,
    /// Whether the workspace is a run's, so that agents may work in it.
    is_for_agents: bool,
    /// A hash of the settings and attributes with which git wrote the tracked files.
    checkout_settings: u64,
    /// The tracked files that someone else wrote, which may differ from what git would write.
    edited: BTreeSet<String>,
    /// The value of [`Workspace::dependencies_stamp`].
    dependencies_stamp: Option<u64>,
    copies: BTreeMap<String, CopiedPart>,
    install: Option<FinishedInstall>,
    /// The dependencies as they were before an agent or the user got the files, until their edits
    /// have been dealt with.
    unedited: Option<PartStates>,
    build_folders: BTreeSet<String>,
    /// The build folders' files as Karajan's own children last left them.
    built: FolderStamps,
    /// Those files that came from an earlier workspace, as they were then.
    inherited: FolderStamps,
}

/// What is known about the caches in one workspace. Dropping it completes the stored record.
#[derive(Debug)]
pub(super) struct CacheLedger {
    record: CacheRecord,
    root: PathBuf,
    /// The workspace's own folder. It is kept open, to tell it from a new one at the same path.
    dir: (PathBuf, std::fs::File),
    build_folders: Vec<BuildFolder>,
    rules: WorkspaceRuleSet,
    /// The untracked paths that outlast a restore, as they were last saved.
    kept: BTreeSet<PathBuf>,
    /// Whether an agent or the user has had the files since the caches were last checked.
    is_exposed: bool,
    /// The files that were checked out afresh since anyone else had them. `None` stands for all.
    checked_out: Option<BTreeSet<PathBuf>>,
    /// Whether something that the set-up or a build may have made was removed from a build folder.
    has_lost_output: bool,
    test_caches: TestCacheState,
}

impl CacheLedger {
    fn save(&self) -> Result<()> {
        write_json(&self.dir.0.join(RECORD), &self.record)
    }

    /// Stamps the build folders, unless someone else may have written to them.
    fn stamp_own_builds(&mut self) {
        if !self.is_exposed {
            self.record.built = build_folders::stamps(&self.root, &self.build_folders);
        }
    }
}

impl Drop for CacheLedger {
    fn drop(&mut self) {
        if !std::thread::panicking() && is_at(&self.dir.1, &self.dir.0) {
            self.stamp_own_builds();
            if self.record.is_for_agents {
                self.stamp_dependencies();
            }
            self.record.is_closed = true;
            // Without the record, the workspace is not reused.
            let _ = self.save();
        }
    }
}

impl Workspace {
    /// The ledger, or `None` in place, where the caches are the user's own.
    fn ledger(&self) -> Option<MutexGuard<'_, CacheLedger>> {
        Some(self.ledger.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Starts the ledger of a workspace whose files are checked out.
    fn start_ledger(&mut self, record: CacheRecord, is_exposed: bool) -> Result<()> {
        let (build_folders, dir) = (self.build_folders(), self.location.dir.clone());
        let paths = build_folders.iter().filter_map(|it| text_of(&it.kept_path())).collect();
        let open_dir = fs_err::File::open(&dir)?.into_file();
        self.ledger = Some(Mutex::new(CacheLedger {
            record: CacheRecord { is_closed: false, build_folders: paths, ..record },
            root: self.root.clone(),
            dir: (dir, open_dir),
            build_folders,
            rules: self.rules(),
            kept: self.untracked.kept.clone(),
            is_exposed,
            checked_out: is_exposed.then(BTreeSet::new),
            has_lost_output: false,
            test_caches: TestCacheState::default(),
        }));
        Ok(())
    }

    /// Goes on with the ledger of an earlier process. Whatever has been built since that process
    /// last stamped the build folders is removed by the next restore.
    pub(super) fn reopen_ledger(&mut self, config: &Config) -> Result<()> {
        let record = read_json(&self.location.dir.join(RECORD)).unwrap_or_default();
        let cap = config.limits.max_workspace_cache.as_u64();
        self.start_ledger(CacheRecord { cap, is_for_agents: true, ..record }, true)?;
        self.remove_temp_caches()?;
        self.ledger().map_or(Ok(()), |ledger| ledger.save())
    }

    /// Notes that an agent is about to get the files. The next restore removes whatever it writes
    /// to a cache.
    pub(super) fn expose_caches(&self) -> Result<()> {
        let Some(mut ledger) = self.ledger() else { return Ok(()) };
        ledger.stamp_dependencies();
        if !ledger.is_exposed {
            ledger.stamp_own_builds();
            ledger.is_exposed = true;
            ledger.checked_out = Some(BTreeSet::new());
            self.remove_temp_caches()?;
        }
        ledger.save()
    }

    /// Tells the ledger which untracked paths outlast a restore now.
    pub(super) fn note_kept_paths(&self) {
        self.ledger().into_iter().for_each(|mut it| it.kept.clone_from(&self.untracked.kept));
    }

    /// Removes from the build folders what an agent or the user wrote there. Returns whether either
    /// has had the files since the last call.
    pub(super) fn discard_foreign_builds(&self) -> Result<bool> {
        let Some(mut ledger) = self.ledger().filter(|it| it.is_exposed) else { return Ok(false) };
        self.location.slot().map(|slot| slot.remove_strays()).transpose()?;
        ledger.has_lost_output |= ledger.review_build_folders(ReviewOccasion::AfterAgent)?;
        ledger.is_exposed = false;
        ledger.test_caches.spoil_bytecode();
        Ok(true)
    }

    /// Whether a restore since the last call has removed something from a build folder that the
    /// set-up or a build may have made.
    pub fn take_lost_output(&self) -> bool {
        self.ledger().is_some_and(|mut ledger| std::mem::take(&mut ledger.has_lost_output))
    }

    /// Notes that the index has taken these files as someone else wrote them.
    pub(super) fn note_edited(&self, paths: &[PathBuf]) {
        let Some(mut ledger) = self.ledger().filter(|_| !paths.is_empty()) else { return };
        ledger.record.edited.extend(paths.iter().filter_map(|it| text_of(it)));
        ledger.checked_out = Some(BTreeSet::new());
    }

    /// Whether someone but git may have written the file at `path`. It counts as git's from now on,
    /// so the caller must have it checked out again.
    pub(super) fn claim_for_checkout(&self, path: &Path) -> bool {
        let Some(mut ledger) = self.ledger() else { return true };
        ledger.record.edited.remove(&*path.to_string_lossy());
        ledger.checked_out.as_mut().is_some_and(|done| done.insert(path.into()))
    }
}

/// A path as JSON can hold it. A file with any other name has no stamp, and so is never trusted.
fn text_of(path: &Path) -> Option<String> {
    path.to_str().map(str::to_owned)
}
