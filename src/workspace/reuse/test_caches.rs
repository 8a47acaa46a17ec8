//! The caches that the test runs of one command share: bytecode, and what runners keep in the
//! temporary folder.
//!
//! The tests can write these caches, so they last only until an agent gets the files, they never
//! reach the next workspace, and the base is never tested with what a change's tests wrote.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::process::Environment;
use crate::store::remove_entry;
use crate::workspace::files::files_under;
use crate::workspace::{TreeId, Workspace};

/// The folder, in the workspace's own, for the caches that runners keep in the temporary folder.
const TEMP_CACHES: &str = "temp-caches";

/// Which trees the test caches were made from.
#[derive(Debug, Default)]
pub(super) struct TestCacheState {
    /// The last restored tree that was not the base.
    last_change: Option<TreeId>,
    /// Whether the workspace is at that tree.
    is_at_change: bool,
    has_bytecode: bool,
    /// Whether the next restore has to remove all bytecode.
    is_bytecode_spoiled: bool,
}

impl TestCacheState {
    pub fn spoil_bytecode(&mut self) {
        self.is_bytecode_spoiled = true;
    }
}

impl Workspace {
    /// The environment for a test run of Karajan's own, which may write the test caches.
    pub fn testing_environment(&self) -> Environment {
        let mut env = self.environment();
        let state = self.ledger().map(|it| it.test_caches.is_at_change);
        if let Some(folder) = state.map(|is_at_change| self.temp_caches(is_at_change)) {
            self.rules()
                .all(|it| it.test_caches)
                .for_each(|it| (it.enable)(&mut env, self, &folder));
        }
        env
    }

    fn temp_caches(&self, is_for_change: bool) -> PathBuf {
        self.location.dir.join(TEMP_CACHES).join(if is_for_change { "change" } else { "base" })
    }

    /// Removes the runners' caches, which may hold the text of held-out tests.
    pub(super) fn remove_temp_caches(&self) -> Result<()> {
        remove_entry(&self.location.dir.join(TEMP_CACHES))
    }

    /// Gives up the test caches that do not hold for `tree`, which is about to be restored. Returns
    /// whether the last restore left any bytecode.
    pub(in crate::workspace) fn switch_test_caches(&self, tree: &TreeId) -> Result<bool> {
        let Some(mut ledger) = self.ledger() else { return Ok(false) };
        let (state, is_change) = (&mut ledger.test_caches, self.base() != Some(tree));
        state.is_bytecode_spoiled |= state.is_at_change && !is_change;
        state.is_at_change = is_change;
        let folder = self.temp_caches(true);
        if is_change
            && let Some(last) = state.last_change.replace(tree.clone())
            && folder.exists()
        {
            let spoils = |path: &Path| {
                self.rules().all(|it| it.test_caches).any(|it| (it.is_spoiled_by)(path))
            };
            if self.repository().differences(&last, tree)?.iter().any(|it| spoils(&it.path)) {
                tracing::debug!("the runners' caches do not hold for tree {tree:.12}");
                remove_entry(&folder)?;
            }
        }
        Ok(state.has_bytecode)
    }

    /// Has the next restore remove all bytecode, which an agent would see as untracked files.
    pub fn give_up_bytecode(&self) {
        let has_bytecode = self.ledger().is_some_and(|mut ledger| {
            ledger.test_caches.spoil_bytecode();
            ledger.test_caches.has_bytecode
        });
        if has_bytecode {
            self.cache().scan = None;
        }
    }

    /// Removes from these folders of bytecode each file that is not newer than its source. Call it
    /// once the files are restored. An interpreter would compare only sizes and whole seconds.
    pub(in crate::workspace) fn remove_stale_bytecode(&self, folders: &[PathBuf]) -> Result<()> {
        let is_spoiled = self.ledger().is_none_or(|mut ledger| {
            ledger.test_caches.has_bytecode = !folders.is_empty();
            std::mem::take(&mut ledger.test_caches.is_bytecode_spoiled)
        });
        for folder in folders {
            if is_spoiled {
                self.files().remove(folder)?;
                continue;
            }
            let Ok(folder) = self.files().locate(folder) else { continue };
            for file in files_under(&folder).filter(|it| !self.is_newer_than_source(it.path())) {
                remove_entry(file.path())?;
            }
        }
        Ok(())
    }

    fn is_newer_than_source(&self, bytecode: &Path) -> bool {
        let changed_at = |file: &Path| {
            let found = file.symlink_metadata().ok().filter(|it| it.is_file())?;
            Some((found.ctime(), found.ctime_nsec()))
        };
        // A link on the way to a source file may lead elsewhere in the next tree.
        let is_direct = |source: &PathBuf| {
            !source.starts_with(&self.root) || source.canonicalize().is_ok_and(|it| it == *source)
        };
        let source = self.rules().all(|it| it.test_caches).find_map(|it| (it.source_of)(bytecode));
        let source = source.filter(is_direct).and_then(|it| changed_at(&it));
        source.zip(changed_at(bytecode)).is_some_and(|(source, bytecode)| source < bytecode)
    }
}
