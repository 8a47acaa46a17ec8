//! Folders as text, to tell that nothing in them has changed.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::fs::MetadataExt;

use walkdir::{DirEntry, WalkDir};

use super::Sandbox;

impl Sandbox {
    /// A line for all that is below a folder of the checkout, with its mode and a hash of its content.
    pub fn files(&self, folder: &str) -> String {
        let describe = |entry: DirEntry| {
            let content = entry.file_type().is_file().then(|| std::fs::read(entry.path()).ok());
            let hash = BuildHasherDefault::<DefaultHasher>::default()
                .hash_one((content, std::fs::read_link(entry.path()).ok()));
            let path = entry.path().strip_prefix(&self.repo).unwrap();
            format!("{path:?} {:o} {hash:x}", entry.metadata().unwrap().mode())
        };
        let entries = WalkDir::new(self.repo.join(folder)).sort_by_file_name().into_iter();
        entries.flatten().map(describe).collect::<Vec<_>>().join("\n")
    }
}
