//! Hashes that tell whether installed dependencies have changed, without reading their files.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::store::{entries, file_name, is_real_folder};
use crate::workspace::files::{content_hash, stamp};
use crate::workspace::{DependencyStore, Repository};

/// A stamp for each *part* of some dependencies, by its path from the repository's root. A part is
/// one entry of a dependency folder, such as a package, or else a single file.
pub type PartStamps = BTreeMap<PathBuf, u64>;

/// The dependencies that the user's checkout has, as of one moment.
#[derive(Debug, Default)]
pub(in crate::workspace) struct CheckoutDependencies {
    /// The dependency folders and files, in git's order.
    pub stores: Vec<PathBuf>,
    /// The parts that a workspace gets copies of.
    pub parts: PartStamps,
    /// A hash of all the dependencies, without the caches that tools write among them.
    pub stamp: u64,
}

impl Repository {
    /// Looks at the dependencies among the checkout's `untracked` paths.
    pub(in crate::workspace) fn dependencies(&self, untracked: &[PathBuf]) -> CheckoutDependencies {
        let (mut found, mut hasher) = (CheckoutDependencies::default(), DefaultHasher::new());
        for path in untracked {
            let Some(store) = self.rules().store_at(&self.root, path) else { continue };
            found.stores.push(path.components().collect());
            for part in parts_of(&self.root, path) {
                let is_top = part == *path;
                let stamp = self.stamp_of_original(&part, is_top);
                if !self.rules().is_store_cache(&part) {
                    (&part, stamp).hash(&mut hasher);
                }
                if !matches!(store, DependencyStore::Layered(_)) {
                    found.parts.insert(part, stamp);
                }
            }
        }
        CheckoutDependencies { stamp: hasher.finish(), ..found }
    }

    /// A hash of the paths and the contents of these files of the checkout.
    pub fn stamp_of_files(&self, paths: &[PathBuf]) -> u64 {
        let mut hasher = DefaultHasher::new();
        for path in paths {
            let file = self.root.join(path);
            (path, file.is_file().then(|| content_hash(&file, false).ok())).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// The stamp of a part in the checkout. A file with several links is known by its time of
    /// modification, since a package manager changes its other time whenever it links the file into
    /// another project.
    fn stamp_of_original(&self, part: &Path, follows_link: bool) -> u64 {
        let mut hasher = DefaultHasher::new();
        let walk = WalkDir::new(self.root.join(part)).follow_root_links(follows_link);
        let walk = walk.sort_by_file_name().into_iter();
        for entry in walk.filter_entry(|it| !self.rules().is_bytecode(it.path())).flatten() {
            let file = match entry.depth() {
                0 if follows_link => entry.path().metadata().ok(),
                _ => entry.metadata().ok(),
            };
            let state = file.filter(|it| !it.is_dir()).map(|it| match it.nlink() {
                1 => stamp(&it),
                _ => (it.ino(), it.len(), it.mtime(), it.mtime_nsec()),
            });
            (entry.path(), state).hash(&mut hasher);
        }
        hasher.finish()
    }
}

/// The parts of the dependency folder or file at `store` under `root`, sorted.
pub(in crate::workspace) fn parts_of(root: &Path, store: &Path) -> Vec<PathBuf> {
    let top = root.join(store);
    if !top.is_dir() {
        return vec![store.into()];
    }
    // A scope, such as `@babel`, holds packages that are installed one by one.
    let packages = |entry: PathBuf| {
        let is_scope = file_name(&entry).starts_with('@') && is_real_folder(&entry);
        if is_scope { entries(&entry).collect() } else { vec![entry] }
    };
    let found = entries(&top).flat_map(packages);
    let mut parts: Vec<_> =
        found.filter_map(|it| Some(store.join(it.strip_prefix(&top).ok()?))).collect();
    parts.sort();
    parts
}
