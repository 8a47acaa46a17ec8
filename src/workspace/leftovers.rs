//! Files in a working tree that belong to no git tree: which to overlook, keep or remove.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize, Serializer};

use super::TreeId;
use crate::error::Result;
use crate::store::Confined;
pub(super) use crate::store::remove_entry as remove;

/// What running tests leaves behind is no part of a change, even in a project with no `.gitignore`.
pub(super) const LITTER: &[&str] = &[
    "*.egg-info/",
    "*.pyc",
    ".DS_Store",
    ".aider*",
    ".coverage",
    ".hypothesis/",
    ".karajan/",
    ".mypy_cache/",
    ".pytest_cache/",
    ".ruff_cache/",
    ".tox/",
    ".venv/",
    "__pycache__/",
    "node_modules",
    "**/target/.rustc_info.json",
    "**/target/CACHEDIR.TAG",
    "**/target/debug/",
    "**/target/nextest/",
    "**/target/tmp/",
];

/// Whether [`LITTER`] names `path` itself, whatever the folders above it are.
pub(super) fn is_litter(path: &Path) -> bool {
    static PATTERNS: LazyLock<GlobSet> = LazyLock::new(|| {
        let globs = LITTER.iter().flat_map(|pattern| {
            let name = pattern.trim_start_matches("**/").trim_end_matches('/');
            GlobBuilder::new(&format!("**/{name}")).literal_separator(true).build()
        });
        GlobSet::new(globs).unwrap_or_default()
    });
    PATTERNS.is_match(path.components().as_path())
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Leftovers {
    /// Dependencies and caches. All else that is untracked is removed, unless it is `built`.
    #[serde(serialize_with = "text_only")]
    kept: BTreeSet<PathBuf>,
    /// What the set-up and the base's own tests write. It is never taken for an agent's work.
    #[serde(serialize_with = "text_only")]
    by_products: BTreeSet<PathBuf>,
    pub set_up_for: Option<TreeId>,
    /// The tree that the workspace was created at. Earlier releases did not record it.
    pub base: Option<TreeId>,
    /// The base with the manifests of the checkout, if dependencies were taken from there.
    pub seeded_for: Option<TreeId>,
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

impl Leftovers {
    /// `node_modules` is kept package by package, so that one which no manifest asks for is not.
    pub fn keep(&mut self, root: &Path, path: &Path) {
        match Confined::to(root).resolve(path).and_then(std::fs::read_dir) {
            Ok(packages) if path.ends_with("node_modules") => {
                self.kept.extend(packages.flatten().map(|package| path.join(package.file_name())));
            }
            _ => drop(self.kept.insert(path.into())),
        }
    }

    pub fn kept(&self) -> impl Iterator<Item = &PathBuf> {
        self.kept.iter()
    }

    pub fn is_kept(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.kept.contains(ancestor))
    }

    pub fn keep_only(&mut self, is_wanted: impl Fn(&Path) -> bool) {
        self.kept.retain(|path| is_wanted(path));
    }

    pub fn overlook(&mut self, path: &Path) {
        self.by_products.insert(path.into());
    }

    pub fn overlook_like(&mut self, other: &Self) {
        self.by_products.extend(other.by_products.iter().cloned());
        self.generated.extend(other.generated.iter().cloned());
        self.rewritten.extend(other.rewritten.iter().cloned());
    }

    pub fn is_by_product(&self, path: &Path) -> bool {
        path.ancestors().any(|ancestor| self.by_products.contains(ancestor))
    }

    /// Whether the folder `path` holds something that is kept.
    pub fn has_kept_in(&self, path: &Path) -> bool {
        let mut later = self.kept.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        later.next().is_some_and(|kept| kept.starts_with(path))
    }

    /// Removes an untracked file or folder, except for what is kept or built in it.
    pub fn sweep(&self, root: &Path, path: &Path) -> Result<()> {
        self.sweep_with(root, path, &|_, full_path| remove(full_path))
    }

    /// The same, where `clear` gets each thing that has to go, from the root and by its real path.
    pub fn sweep_with(
        &self,
        root: &Path,
        path: &Path,
        clear: &dyn Fn(&Path, &Path) -> Result<()>,
    ) -> Result<()> {
        if self.is_kept(path) {
            return Ok(());
        }
        let Ok(full_path) = Confined::to(root).locate(path) else { return Ok(()) };
        let is_folder = full_path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        let is_built = self.built.contains(path);
        if !is_folder {
            return if is_built { Ok(()) } else { clear(path, &full_path) };
        }
        if !(is_built || self.has_kept_in(path)) {
            return clear(path, &full_path);
        }
        for entry in fs_err::read_dir(full_path)? {
            self.sweep_with(root, &path.join(entry?.file_name()), clear)?;
        }
        Ok(())
    }
}

/// JSON cannot hold the other names. In the user's checkout, they are found again on `resume`.
fn text_only<S: Serializer>(paths: &BTreeSet<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().filter_map(|path| path.to_str()))
}
