//! Notices which installed dependencies an agent has edited, and puts the checkout's in their place.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::CacheLedger;
use super::dependencies::stamp_of_copy;
use crate::error::Result;
use crate::store::Confined;
use crate::workspace::files::stamp;
use crate::workspace::untracked::installed::outermost_paths;
use crate::workspace::untracked::stamps::parts_of;
use crate::workspace::{DependencyStore, TreeId, Workspace, WorkspaceRuleSet};

/// Some parts of the dependencies, by the folder or file that holds them.
pub type PartsByStore = BTreeMap<PathBuf, BTreeSet<PathBuf>>;

/// The state of each part of a workspace's dependencies, by the part's path.
pub(super) type PartStates = BTreeMap<String, PartState>;

/// The hashes of one part. Its bytecode has one of its own, since it can simply be removed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct PartState {
    store: String,
    files: u64,
    bytecode: u64,
}

impl CacheLedger {
    /// Stamps the dependencies, unless earlier stamps are still waiting to be compared.
    pub(super) fn stamp_dependencies(&mut self) {
        if self.record.unedited.is_none() {
            self.record.unedited = Some(self.part_states());
        }
    }

    /// The state of each part that outlasts a restore. Lock files and tools' caches are left out.
    fn part_states(&self) -> PartStates {
        let mut states = PartStates::new();
        for store in outermost_paths(&self.kept, self.rules) {
            let kind = self.rules.store_at(&self.root, &store);
            if matches!(kind, None | Some(DependencyStore::LockFile(_))) {
                continue;
            }
            for part in parts_of(&self.root, &store) {
                let is_kept = part.ancestors().any(|it| self.kept.contains(it));
                let is_there = self.root.join(&part).symlink_metadata().is_ok();
                if is_kept && is_there && !self.rules.is_store_cache(&part) {
                    let (files, bytecode) = hashes_of(&self.root, &part, self.rules);
                    let store = store.to_string_lossy().into();
                    states.insert(
                        part.to_string_lossy().into(),
                        PartState { store, files, bytecode },
                    );
                }
            }
        }
        states
    }
}

impl Workspace {
    /// The parts of the dependencies that were changed, added or removed since an agent or the user
    /// got the files. It removes the bytecode that they wrote there.
    pub fn edited_dependencies(&self) -> PartsByStore {
        let mut edited = PartsByStore::new();
        let Some(ledger) = self.ledger() else { return edited };
        let Some(before) = &ledger.record.unedited else { return edited };
        let now = ledger.part_states();
        for (part, state) in now.iter().chain(before.iter().filter(|it| !now.contains_key(it.0))) {
            match before.get(part).zip(now.get(part)).filter(|(a, b)| a.files == b.files) {
                Some((a, b)) if a.bytecode == b.bytecode => {}
                Some(_) if stamp_of_copy(&self.root, Path::new(part), ledger.rules).is_some() => {}
                _ => {
                    edited.entry(state.store.clone().into()).or_default().insert(part.into());
                }
            }
        }
        edited
    }

    /// Notes that the [`Self::edited_dependencies`] have been dealt with.
    pub fn trust_dependencies(&self) -> Result<()> {
        let Some(mut ledger) = self.ledger() else { return Ok(()) };
        if ledger.record.unedited.take().is_some() { ledger.save() } else { Ok(()) }
    }

    /// The tree that the workspace was last read as, or set to.
    pub fn last_tree(&self) -> Result<TreeId> {
        self.git.record(&[])
    }

    /// Whether the folder at `store` is a layer over the checkout's, which is made only as a whole.
    pub fn is_layer(&self, store: &Path) -> bool {
        let is_in =
            |root| matches!(self.rules().store_at(root, store), Some(DependencyStore::Layered(_)));
        is_in(&self.root) || is_in(&self.repository().root)
    }

    /// Whether the layer at `store` has an install of the project itself that Karajan cannot repeat.
    pub fn has_projects_programs(&self, store: &Path) -> bool {
        matches!(self.rules().store_at(&self.root, store), Some(DependencyStore::Layered(it))
            if (it.has_projects_programs)(&self.root.join(store)))
    }

    /// Moves the dependencies at `path` to the same path under `aside`. What is there already wins.
    pub fn move_dependency_out(&self, path: &Path, aside: &Path) -> Result<()> {
        let found = self.files().locate(path).ok().filter(|it| it.symlink_metadata().is_ok());
        match found {
            Some(found) if aside.join(path).symlink_metadata().is_err() => {
                Ok(fs_err::rename(found, Confined::to(aside).make_way(path)?)?)
            }
            Some(_) => self.files().remove(path),
            None => Ok(()),
        }
    }

    /// Moves back those parts of `store` under `aside` that `may_stay`, over the workspace's own.
    /// Returns their paths.
    pub fn move_dependencies_in(
        &mut self,
        store: &Path,
        aside: &Path,
        may_stay: impl Fn(&Path) -> bool,
    ) -> Result<BTreeSet<PathBuf>> {
        let mut moved = BTreeSet::new();
        for part in parts_of(aside, store).into_iter().filter(|it| may_stay(it)) {
            let found = Confined::to(aside).locate(&part).ok();
            if let Some(found) = found.filter(|it| it.symlink_metadata().is_ok()) {
                fs_err::rename(found, self.files().make_way(&part)?)?;
                moved.insert(part);
            }
        }
        self.keep_folders(&[store.into()]).map(|()| moved)
    }

    /// Copies from the checkout whatever the workspace lacks in these `stores`.
    pub fn refill_dependencies(&mut self, stores: &[PathBuf]) -> Result<()> {
        self.ledger().into_iter().for_each(|mut it| it.record.install = None);
        let mut untracked = self.repository().git.untracked()?;
        untracked.retain(|it| stores.contains(it));
        let copied =
            self.take_checkouts_dependencies(&self.repository().dependencies(&untracked))?;
        self.keep_folders(&copied)
    }
}

/// A hash of the stamps of a part's files, and another of those of its bytecode.
fn hashes_of(root: &Path, part: &Path, rules: WorkspaceRuleSet) -> (u64, u64) {
    let (mut files, mut bytecode) = (DefaultHasher::new(), DefaultHasher::new());
    let walk = WalkDir::new(root.join(part)).follow_root_links(false).sort_by_file_name();
    let is_cache = |it: &walkdir::DirEntry| {
        it.file_name().as_encoded_bytes().starts_with(b".") && rules.is_store_cache(it.path())
    };
    let mut bytecode_folder = None::<PathBuf>;
    for entry in walk.into_iter().filter_entry(|it| !is_cache(it)).flatten() {
        let path = entry.path();
        bytecode_folder.take_if(|folder| !path.starts_with(folder));
        if entry.file_type().is_dir() {
            bytecode_folder =
                bytecode_folder.or_else(|| rules.is_bytecode(path).then(|| path.into()));
            continue;
        }
        let state = entry.metadata().ok().map(|it| (it.mode(), stamp(&it)));
        let hasher = if bytecode_folder.is_some() { &mut bytecode } else { &mut files };
        (path.strip_prefix(root).ok(), state).hash(hasher);
    }
    (files.finish(), bytecode.finish())
}
