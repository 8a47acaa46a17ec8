//! Decides which of the last workspace's dependencies need not be copied or installed again.
//!
//! Each part of a dependency folder is judged by itself. A cache that a tool writes there therefore
//! costs only a new copy of that cache.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{CacheRecord, text_of};
use crate::config::Config;
use crate::error::Result;
use crate::store::{self, Confined, entries, remove_entry};
use crate::workspace::files::stamp;
use crate::workspace::machine_stamp;
use crate::workspace::untracked::installed::STORED_SETS;
use crate::workspace::untracked::stamps::{CheckoutDependencies, PartStamps, parts_of};
use crate::workspace::{Workspace, WorkspaceRuleSet};

/// The stamps of one part of the user's dependencies and of its copy, from when it was copied.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct CopiedPart {
    original: u64,
    copy: u64,
}

/// What `workspace.setup` installed, in a workspace where it did nothing else.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FinishedInstall {
    /// A hash of the command and of all that it is known to have read.
    inputs: u64,
    /// The stamp of each part that is not a plain copy, or `None` for a copy that it removed.
    pub parts: BTreeMap<String, Option<u64>>,
}

impl Workspace {
    /// A hash of the dependencies and the files that this workspace took from the checkout. It is
    /// the same from one command to the next, unless the user changes those.
    pub fn dependencies_stamp(&self) -> u64 {
        let noted = self.ledger().and_then(|it| it.record.dependencies_stamp);
        noted.unwrap_or_else(|| match self.repository().git.untracked() {
            Ok(untracked) => self.stamp_with_files(&self.repository().dependencies(&untracked)),
            // This stamp equals no other.
            Err(_) => fastrand::u64(..),
        })
    }

    fn stamp_with_files(&self, users: &CheckoutDependencies) -> u64 {
        users.stamp ^ self.repository().stamp_of_files(&self.copied_files)
    }

    /// Fixes [`Self::dependencies_stamp`], once a new workspace has all its files from the
    /// checkout.
    pub(in crate::workspace) fn note_dependencies_stamp(&self, users: &CheckoutDependencies) {
        let generated = Vec::from_iter(self.untracked.generated.iter().cloned());
        let generated = self.repository().stamp_of_files(&generated).rotate_left(1);
        let stamp = self.stamp_with_files(users) ^ generated;
        self.ledger().into_iter().for_each(|mut it| it.record.dependencies_stamp = Some(stamp));
    }

    /// Leaves in `record` only the parts that have changed neither here nor in the checkout.
    pub(super) fn forget_changed_dependencies(
        &self,
        record: &mut CacheRecord,
        users: &CheckoutDependencies,
        config: &Config,
    ) -> Result<()> {
        let count = record.copies.len();
        record.copies.retain(|part, then| users.parts.get(Path::new(part)) == Some(&then.original));
        record.forget_changed_parts(&self.root, self.rules());
        tracing::debug!("{} parts of the dependencies have changed", count - record.copies.len());
        for store in &users.stores {
            if self.is_tracked_in_base(store)? {
                record.copies.retain(|part, _| !Path::new(part).starts_with(store));
            }
        }
        let inputs = self.install_inputs(self.stamp_with_files(users), config);
        record.install.take_if(|install| Some(install.inputs) != inputs);
        Ok(())
    }

    /// Copies one part of the user's dependencies, unless the workspace has it, or has an install
    /// that removed it.
    pub(in crate::workspace) fn copy_part(
        &self,
        part: &Path,
        original: u64,
        is_store: bool,
    ) -> Result<()> {
        let is_in_install = |it: &FinishedInstall| it.parts.contains_key(&*part.to_string_lossy());
        if self.root.join(part).symlink_metadata().is_ok()
            || self.ledger().is_some_and(|it| it.record.install.as_ref().is_some_and(is_in_install))
        {
            return Ok(());
        }
        self.copy_entry(&self.repository().root, part, is_store)?;
        let copy = stamp_of_copy(&self.root, part, self.rules());
        if let (Some(mut ledger), Some(part), Some(copy)) = (self.ledger(), text_of(part), copy) {
            ledger.record.copies.insert(part, CopiedPart { original, copy });
        }
        Ok(())
    }

    /// Whether this new workspace has all that `workspace.setup` would install for its base.
    pub fn has_finished_install(&self) -> bool {
        self.ledger().is_some_and(|it| it.record.install.is_some())
    }

    /// The stamps of all dependencies and caches. Returns `None` if the workspace has any other
    /// untracked file that is not from the checkout, or is one whose install cannot pass on.
    pub fn installed_parts(&self) -> Result<Option<PartStamps>> {
        // A set-up may clone submodules into the git directory, which does not pass on.
        if self.location.slot().is_none() || self.root.join(".gitmodules").exists() {
            return Ok(None);
        }
        let (rules, mut parts) = (self.rules(), PartStamps::new());
        for top in self.git.untracked()? {
            let mut from_checkout = self.copied_files.iter().chain(&self.untracked.generated);
            if rules.is_bytecode(&top) || top.ends_with(store::FOLDER_NAME) {
                continue;
            } else if rules.is_dependency_or_cache(&self.root, &top) {
                let stamped =
                    |it: PathBuf| Some((it.clone(), stamp_of_copy(&self.root, &it, rules)?));
                parts.extend(parts_of(&self.root, &top).into_iter().filter_map(stamped));
            } else if !from_checkout.any(|it| it.starts_with(&top)) {
                return Ok(None);
            }
        }
        Ok(Some(parts))
    }

    /// Records what the first `workspace.setup` installed, given the [`Self::installed_parts`] from
    /// `before` it. A command that installed nothing here must be there for some other effect, so
    /// it is not recorded.
    pub fn note_finished_install(&self, before: &PartStamps, config: &Config) -> Result<()> {
        let Some(after) = self.installed_parts()?.filter(|after| after != before) else {
            return Ok(());
        };
        let users = self.repository().dependencies(&self.repository().git.untracked()?);
        let inputs = self.install_inputs(self.stamp_with_files(&users), config);
        let (Some(mut ledger), Some(inputs)) = (self.ledger(), inputs) else { return Ok(()) };
        let copies = &mut ledger.record.copies;
        let is_plain_copy = |part: &PathBuf| {
            let copied = copies.get(&*part.to_string_lossy());
            copied.is_some_and(|it| after.get(part) == Some(&it.copy))
        };
        let own = before.keys().chain(after.keys()).filter(|part| !is_plain_copy(part));
        let parts: Option<BTreeMap<_, _>> =
            own.map(|part| Some((text_of(part)?, after.get(part).copied()))).collect();
        copies.retain(|part, _| parts.as_ref().is_none_or(|it| !it.contains_key(part)));
        ledger.record.install = parts.map(|parts| FinishedInstall { inputs, parts });
        Ok(())
    }

    /// A hash of `workspace.setup`, the base, the variables, the programs that the command names,
    /// and the stamp of what the workspace takes `from_checkout`.
    fn install_inputs(&self, from_checkout: u64, config: &Config) -> Option<u64> {
        let (command, mut hasher) = (config.workspace.setup.as_ref()?, DefaultHasher::new());
        (machine_stamp([command.as_str()]), &self.base()?.0, from_checkout).hash(&mut hasher);
        Some(hasher.finish())
    }
}

impl CacheRecord {
    /// Forgets the copies that have changed under `root`, and the install if any of it has.
    pub(super) fn forget_changed_parts(&mut self, root: &Path, rules: WorkspaceRuleSet) {
        let stamp_of = |part: &str| stamp_of_copy(root, Path::new(part), rules);
        self.copies.retain(|part, then| stamp_of(part) == Some(then.copy));
        self.install.take_if(|it| it.parts.iter().any(|(part, then)| stamp_of(part) != *then));
    }

    /// Moves back under `root` the copies that were set aside in `own_folder`, while a tree with
    /// other dependencies was tested.
    pub(super) fn bring_back_copies(
        &self,
        own_folder: &Path,
        root: &Path,
        rules: WorkspaceRuleSet,
    ) -> Result<()> {
        for set in entries(&own_folder.join(STORED_SETS)) {
            for (part, then) in &self.copies {
                if stamp_of_copy(&set, Path::new(part), rules) == Some(then.copy) {
                    fs_err::rename(set.join(part), Confined::to(root).make_way(part)?)?;
                }
            }
        }
        Ok(())
    }
}

/// A hash of the names, the permissions and the times of change of all that is in `part`, or `None`
/// if it is not there or cannot be read. It removes any bytecode, which a test run may have
/// written.
pub(super) fn stamp_of_copy(root: &Path, part: &Path, rules: WorkspaceRuleSet) -> Option<u64> {
    let (top, mut hasher) = (root.join(part), DefaultHasher::new());
    Confined::to(root).locate(part).ok().filter(|real| *real == top)?;
    let mut walk = WalkDir::new(&top).follow_root_links(false).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.ok()?;
        let found = entry.metadata().ok()?;
        if found.is_dir() && entry.depth() > 0 && rules.is_bytecode(entry.path()) {
            walk.skip_current_dir();
            remove_entry(entry.path()).ok()?;
            continue;
        }
        let state = (!found.is_dir()).then(|| stamp(&found));
        (entry.path().strip_prefix(root).ok()?, found.mode(), state).hash(&mut hasher);
    }
    Some(hasher.finish())
}
