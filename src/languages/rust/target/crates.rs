//! Finds the folder that the relative paths in a unit's list of sources start from.
//!
//! Crates outside a Cargo workspace share one `target`, and most of them have a `src/lib.rs`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::store::Confined;
use crate::workspace::BuildFolderReview;

pub(super) const MANIFEST: &str = "Cargo.toml";
/// How far below a project's folder its crates are looked for.
const DEEPEST_CRATE: usize = 4;

/// The folders with a manifest whose crates may be built into one `target`.
#[derive(Default)]
pub(super) struct CrateFolders {
    /// Those that lie in no other.
    outermost: Vec<PathBuf>,
    /// Those of the packages, by the package's name.
    packages: HashMap<String, Vec<PathBuf>>,
}

impl CrateFolders {
    pub fn find(review: &BuildFolderReview) -> Self {
        let (target, mut found) = (review.root.join(&review.folder.path), Self::default());
        if review.files.is_empty() {
            return found;
        }
        let walk = WalkDir::new(target.parent().unwrap_or(review.root)).max_depth(DEEPEST_CRATE);
        let is_folder = |it: &DirEntry| {
            it.file_type().is_dir() && (it.depth() == 0 || !is_hidden(it)) && it.path() != target
        };
        for folder in walk.into_iter().filter_entry(is_folder).flatten().map(DirEntry::into_path) {
            let Ok(text) = Confined::to(review.root).read_text(folder.join(MANIFEST)) else {
                continue;
            };
            if !found.outermost.iter().any(|it| folder.starts_with(it)) {
                found.outermost.push(folder.clone());
            }
            let manifest = text.parse::<toml::Table>().unwrap_or_default();
            if let Some(name) = manifest.get("package").and_then(|it| it.get("name")?.as_str()) {
                found.packages.entry(name.into()).or_default().push(folder);
            }
        }
        found
    }

    /// The folders in which Cargo may have started the compiler, if it named this `source` of the
    /// package called `name`.
    pub fn starting_folders(&self, name: &str, source: &Path) -> Vec<&Path> {
        let mut possible = Vec::new();
        for package in
            self.packages.get(name).into_iter().flatten().filter(|_| source.is_relative())
        {
            let is_start =
                |it: &&Path| it.join(MANIFEST).exists() && it.join(source).starts_with(package);
            possible.extend(package.ancestors().filter(is_start));
        }
        possible.retain(|it| it.join(source).exists());
        if possible.is_empty() {
            let outermost = self.outermost.iter().map(PathBuf::as_path);
            possible.extend(outermost.filter(|it| it.join(source).exists()));
        }
        possible
    }
}

pub(super) fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
