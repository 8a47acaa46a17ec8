//! The files in a workspace that belong to no git tree: dependencies, build output and what tests
//! write.
//!
//! Start at [`UntrackedFiles`], which records the files that a restore keeps and those that a
//! snapshot leaves out.

pub(super) mod copying;
mod generated;
pub(super) mod installed;
pub(super) mod output;
mod rewritten;
mod setup;
pub(super) mod stamps;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize, Serializer};

use super::files::has_below;
use super::{TreeId, Workspace};
use crate::error::Result;
use crate::store::{Confined, is_real_folder};

/// The record of a workspace's untracked files: which of them outlast a restore, and which are
/// never part of a change.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct UntrackedFiles {
    /// The dependencies and caches. All else that is untracked is removed, unless it is `built`.
    #[serde(serialize_with = "text_only")]
    pub kept: BTreeSet<PathBuf>,
    /// The *by-products*: untracked files that the set-up or the base's own tests write. They are
    /// never taken for an agent's work.
    #[serde(serialize_with = "text_only")]
    pub by_products: BTreeSet<PathBuf>,
    /// The tree whose manifests the last set-up followed.
    pub set_up_for: Option<TreeId>,
    /// The tree that the workspace was created at. Earlier releases did not record it.
    pub base: Option<TreeId>,
    /// The base with the manifests of the checkout, if dependencies were taken from there.
    #[serde(rename = "seeded_for")] // The stored name, kept for compatibility.
    pub checkout_manifests: Option<TreeId>,
    /// The current build's output, file by file, and every folder above it.
    #[serde(default, serialize_with = "text_only")]
    pub built: BTreeSet<PathBuf>,
    /// Ignored code that every tree gets from the checkout.
    #[serde(default, serialize_with = "text_only")]
    pub generated: BTreeSet<PathBuf>,
    /// Tracked files that the base's tests write to.
    #[serde(default, serialize_with = "text_only")]
    pub rewritten: BTreeSet<PathBuf>,
}

impl Workspace {
    /// Lets the untracked `path` outlast every restore.
    pub(super) fn keep(&mut self, path: &Path) {
        match self.files().resolve(path).and_then(std::fs::read_dir) {
            Ok(packages) if self.rules().holds_packages(path) => {
                self.untracked.kept.extend(packages.flatten().map(|it| path.join(it.file_name())));
            }
            _ => drop(self.untracked.kept.insert(path.into())),
        }
    }

    /// Lets the untracked `path` outlast every restore, and keeps it out of every change.
    pub(super) fn keep_as_by_product(&mut self, path: &Path) {
        self.keep(path);
        self.untracked.by_products.insert(path.into());
    }
}

impl UntrackedFiles {
    pub fn is_kept(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.kept.contains(ancestor))
    }

    pub fn is_by_product(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.by_products.contains(ancestor))
    }

    /// Whether the folder `path` holds something that is kept.
    pub fn has_kept_in(&self, path: &Path) -> bool {
        has_below(&self.kept, path)
    }

    /// Clears the untracked file or folder at `path`, except for what is kept or built in it.
    /// `clear` gets each thing that has to go, by its path from `root` and by its real path.
    pub fn sweep(
        &self,
        root: &Path,
        path: &Path,
        clear: &dyn Fn(&Path, &Path) -> Result<()>,
    ) -> Result<()> {
        if self.is_kept(path) {
            return Ok(());
        }
        let Ok(full_path) = Confined::to(root).locate(path) else { return Ok(()) };
        let is_folder = is_real_folder(&full_path);
        let is_built = self.built.contains(path);
        if !is_folder {
            return if is_built { Ok(()) } else { clear(path, &full_path) };
        }
        if !(is_built || self.has_kept_in(path)) {
            return clear(path, &full_path);
        }
        for entry in fs_err::read_dir(full_path)? {
            self.sweep(root, &path.join(entry?.file_name()), clear)?;
        }
        Ok(())
    }
}

/// Serializes only the paths that are UTF-8, since JSON cannot hold the others. In the user's
/// checkout, those are found again on `resume`.
fn text_only<S: Serializer>(paths: &BTreeSet<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().filter_map(|path| path.to_str()))
}
