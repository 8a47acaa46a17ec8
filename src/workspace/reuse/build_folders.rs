//! Removes from the build folders whatever must not decide a test run or be seen by an agent.
//!
//! This file knows who wrote each file. Which files belong together, and what they were built from,
//! is known to the language's `review` hook.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{Metadata, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{CacheLedger, text_of};
use crate::error::Result;
use crate::store::{Confined, remove_entry};
use crate::workspace::BuildFolder;
use crate::workspace::files::{has_below, stamp};

/// A stamp for each file and folder, by its path from the repository's root.
pub(super) type FolderStamps = BTreeMap<String, u64>;

/// Why a build folder is reviewed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewOccasion {
    /// An agent or the user has had the files, and the same run goes on. Only what they wrote has
    /// to go, with whatever is of no use without it.
    AfterAgent,
    /// A new workspace has taken the folder over. Only the compiler's own work on the files that
    /// are checked out now may stay. With `keeps_history`, so may its record of earlier versions.
    NextCommand { keeps_history: bool },
}

/// Who wrote a file in a build folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileOrigin {
    /// It passed an earlier review, and has not changed since.
    Reviewed,
    /// One of Karajan's own children made it, which may have been a test and not the compiler.
    Built,
    /// It passed an earlier review, and then one of Karajan's own children changed it.
    Rewritten,
    /// An agent, the user or an unknown process wrote it.
    Foreign,
}

/// The contents of a build folder, for a language to review. Paths are from the repository's root.
pub struct BuildFolderReview<'a> {
    pub root: &'a Path,
    pub folder: &'a BuildFolder,
    pub occasion: ReviewOccasion,
    /// Every file and folder, the build folder itself among them.
    pub files: BTreeMap<PathBuf, (Metadata, FileOrigin)>,
    /// The files that were known, and have been changed or removed.
    pub damaged: BTreeSet<PathBuf>,
}

/// A language's decision on a build folder.
pub struct KeptBuilds {
    /// The files and folders that stay. The folders above them stay too.
    pub paths: BTreeSet<PathBuf>,
    /// Whether something is lost that the compiler does not make again for the tests, such as a
    /// program that `workspace.build` made.
    pub has_lost_output: bool,
}

/// The stamps of all that is in the build folders.
pub(super) fn stamps(root: &Path, folders: &[BuildFolder]) -> FolderStamps {
    let files = folders.iter().flat_map(|folder| contents(root, folder));
    files.filter_map(|(path, found)| Some((text_of(&path)?, stamp_of(&found)))).collect()
}

impl CacheLedger {
    /// Removes what the languages do not keep. Returns whether any output was lost.
    pub(super) fn review_build_folders(&self, occasion: ReviewOccasion) -> Result<bool> {
        let mut has_lost_output = false;
        for folder in &self.build_folders {
            let review = self.compare(folder, occasion);
            let kept = (folder.review)(&review);
            has_lost_output |= kept.has_lost_output;
            let mut removed = 0;
            for (path, (found, _)) in &review.files {
                if !kept.paths.contains(path) && !has_below(&kept.paths, path) {
                    remove_entry(&self.root.join(path))?;
                    removed += 1;
                } else if found.is_dir() && found.mode() & 0o700 != 0o700 {
                    fs_err::set_permissions(self.root.join(path), Permissions::from_mode(0o700))?;
                }
            }
            if folder.kept_part.is_some() && occasion != ReviewOccasion::AfterAgent {
                // The folder above the kept part goes too, if it is empty.
                let _ = Confined::to(&self.root).locate(&folder.path).and_then(std::fs::remove_dir);
            }
            let (name, count) = (folder.path.display(), review.files.len());
            tracing::debug!("{removed} of {count} entries of {name} are removed: {occasion:?}");
        }
        Ok(has_lost_output)
    }

    /// Compares a build folder with the stamps of what Karajan's children left in it.
    fn compare<'a>(
        &'a self,
        folder: &'a BuildFolder,
        occasion: ReviewOccasion,
    ) -> BuildFolderReview<'a> {
        let built = &self.record.built;
        let inherited =
            Some(&self.record.inherited).filter(|_| occasion != ReviewOccasion::AfterAgent);
        let with_origin = |(path, found): (PathBuf, Metadata)| {
            let (key, now) = (path.to_str().unwrap_or_default(), stamp_of(&found));
            let origin = match inherited.and_then(|it| it.get(key)) {
                _ if built.get(key) != Some(&now) => FileOrigin::Foreign,
                Some(then) if *then == now => FileOrigin::Reviewed,
                Some(_) => FileOrigin::Rewritten,
                None => FileOrigin::Built,
            };
            (path, (found, origin))
        };
        let files: BTreeMap<_, _> = contents(&self.root, folder).map(with_origin).collect();
        let is_intact = |path: &PathBuf| {
            matches!(files.get(path), Some((_, FileOrigin::Reviewed | FileOrigin::Built)))
        };
        let known = built.keys().chain(inherited.into_iter().flat_map(BTreeMap::keys));
        let known = known.map(PathBuf::from).filter(|path| path.starts_with(&folder.path));
        let damaged = known.filter(|path| !is_intact(path)).collect();
        BuildFolderReview { root: &self.root, folder, occasion, files, damaged }
    }
}

/// The kept part of a build folder and all that is in it, unless a link is on the way to it.
fn contents(root: &Path, folder: &BuildFolder) -> impl Iterator<Item = (PathBuf, Metadata)> {
    let top = root.join(folder.kept_path());
    let top = Confined::to(root).locate(&top).ok().filter(|real| *real == top);
    let entries = top.into_iter().flat_map(|top| WalkDir::new(top).follow_root_links(false));
    entries.flatten().filter_map(move |entry| {
        Some((entry.path().strip_prefix(root).ok()?.to_owned(), entry.metadata().ok()?))
    })
}

/// A folder's stamp stays the same while files come and go in it.
fn stamp_of(found: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    (found.mode(), (!found.is_dir()).then(|| stamp(found))).hash(&mut hasher);
    hasher.finish()
}
