//! The difference between two trees, file by file, with each file's part in the proof.
//!
//! Start at [`Change`] and [`ChangedFile`]. [`ChangeStore`] computes and caches them: `blob_cache`
//! reads the files, and `classifier` gives each its [`FileKind`].

mod added_secrets;
mod auxiliary;
mod bare_code;
mod blob_cache;
mod case_files;
mod classifier;
mod data_files;
mod encoding;
mod file;
mod formats;
mod freeze;
mod has_code;
mod hunk;
mod inert;
mod kind;
mod new_tests;
mod patterns;
mod product_imports;
mod renames;
mod reported;
#[cfg(test)]
pub mod samples;
mod scripts;
mod store;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;
use std::sync::OnceLock;

pub use bare_code::bare_code;
use blob_cache::BlobCache;
use classifier::Classifier;
pub use file::ChangedFile;
pub use freeze::undo_frozen_edits;
pub use has_code::has_code;
pub use hunk::{Hunk, between as hunks_between};
pub use kind::{FileKind, names_tests};
pub use renames::Renames;
pub use store::ChangeStore;
pub use version::Version;

use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::process::check_interrupt;
use crate::text::{self, path::join_inside};
use crate::workspace::{Repository, TreeEdit, TreeId};

/// Every file in which two trees differ.
pub struct Change {
    pub files: Vec<ChangedFile>,
    /// The position of each path in `files`.
    positions: BTreeMap<String, usize>,
    repository: Repository,
    has_source: bool,
    renames: OnceLock<Renames>,
}

impl Change {
    fn between(
        repository: &Repository,
        classifier: &Classifier,
        blobs: &mut BlobCache,
        [from, to]: &[TreeId; 2],
    ) -> Result<Self> {
        let (mut files, differences) = (Vec::new(), repository.differences(from, to)?);
        let versions = blobs.read(repository, &differences)?;
        for (difference, [old, new]) in differences.into_iter().zip(versions) {
            check_interrupt()?;
            // A move is listed as the removal, then the addition.
            let origin = difference.moved_from.and(files.last());
            files.push(ChangedFile::new(difference.path, old, new, origin));
        }
        let kinds = classifier.kinds_of(&files)?;
        for (file, kind) in files.iter_mut().zip(kinds) {
            check_interrupt()?;
            file.kind = kind;
            file.is_inert = classifier.is_inert(file)?;
            tracing::debug!(?kind, "{} differs in {from:.12}..{to:.12}", file.path);
        }
        let positions = files.iter().map(|file| file.path.clone()).zip(0..).collect();
        let has_source = files.iter().any(ChangedFile::changes_source);
        let (repository, renames) = (repository.clone(), OnceLock::new());
        Ok(Self { files, positions, repository, has_source, renames })
    }

    /// Whether each file has the kind that `classifier` gives it.
    fn fits(&self, classifier: &Classifier) -> Result<bool> {
        let kinds = classifier.kinds_of(&self.files)?;
        Ok(self.files.iter().map(|file| file.kind).eq(kinds))
    }

    /// Whether any edit may make the product behave differently.
    pub fn has_source(&self) -> bool {
        self.has_source
    }

    pub fn has_manifest(&self) -> bool {
        self.files_of_kind(FileKind::Manifest).next().is_some()
    }

    /// Whether any test, test data or setting of a runner changed.
    pub fn has_test_side(&self) -> bool {
        self.files.iter().any(|file| file.changes_test_side() || file.changes_runner())
    }

    pub fn files_of_kind(&self, kind: FileKind) -> impl Iterator<Item = &ChangedFile> {
        self.files.iter().filter(move |file| file.kind == kind)
    }

    /// The files for which [`ChangedFile::changes_source`] holds.
    pub fn changed_sources(&self) -> impl Iterator<Item = &ChangedFile> {
        self.files.iter().filter(|file| file.changes_source())
    }

    /// The files for which [`ChangedFile::changes_tests`] holds.
    pub fn changed_tests(&self) -> impl Iterator<Item = &ChangedFile> {
        self.files.iter().filter(|file| file.changes_tests())
    }

    /// The paths of the files in the new tree whose tests changed.
    pub fn test_files(&self) -> Vec<String> {
        self.changed_tests().filter(|it| it.new.is_some()).map(|it| it.path.clone()).collect()
    }

    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.files.get(*self.positions.get(path)?)
    }

    /// The file at `path`, and those in the folder at `path`.
    pub fn files_under<'a>(
        &'a self,
        path: &str,
    ) -> impl Iterator<Item = &'a ChangedFile> + use<'a> {
        let prefix = join_inside(path, "");
        let from_here = self.positions.range(prefix.clone()..).map(|(_, &it)| &self.files[it]);
        let inside = from_here.take_while(move |it| it.path.starts_with(&prefix));
        self.file(path).into_iter().chain(inside)
    }

    /// The old text of a file, even one that the limits on the whole change left unread. It is
    /// empty for a file that is new, or too large by itself.
    pub fn old_text(&self, file: &ChangedFile) -> Result<String> {
        let entries = Vec::from_iter(file.old.iter().map(|old| &old.entry));
        let bytes = self.repository.contents(&entries, LARGEST_TEXT)?.pop().flatten();
        Ok(text::decode(&bytes.unwrap_or_default()))
    }

    /// The file's version in the old tree, under its old path if it moved.
    pub fn old_version(&self, file: &ChangedFile) -> Option<&Version> {
        self.file(file.old_path()?)?.old.as_ref()
    }

    /// The file that an old file was moved to, or the file itself if it was not moved.
    pub fn successor_of<'a>(&'a self, file: &'a ChangedFile) -> &'a ChangedFile {
        let next = self.positions.get(&file.path).and_then(|position| self.files.get(position + 1));
        next.filter(|next| next.moved_from.as_ref() == Some(&file.path)).unwrap_or(file)
    }

    /// The edits that give the old tree the new test side of the `wanted` files.
    pub fn new_test_edits(
        &self,
        repository: &Repository,
        wanted: impl Fn(&ChangedFile) -> bool,
    ) -> Result<Vec<TreeEdit>> {
        let edit = |file: &ChangedFile| match file.kind {
            FileKind::Test | FileKind::TestData | FileKind::RunnerConfig => Ok(Some(file.redo())),
            // New tests may need new dependencies. With no source, the manifest is the change.
            FileKind::Manifest if self.has_source || file.changes_runner() => Ok(Some(file.redo())),
            _ => file.with_tests_of(repository, file.old.as_ref(), file.new.as_ref()),
        };
        self.files.iter().filter(|it| wanted(it)).filter_map(|it| edit(it).transpose()).collect()
    }

    /// The edits that give the new tree the old test side of the `wanted` files.
    pub fn old_test_edits(
        &self,
        repository: &Repository,
        wanted: impl Fn(&ChangedFile) -> bool,
    ) -> Result<Vec<TreeEdit>> {
        let edit = |file: &ChangedFile| match file.kind {
            FileKind::Test | FileKind::TestData | FileKind::RunnerConfig => Ok(Some(file.undo())),
            _ => file.with_tests_of(repository, file.new.as_ref(), file.old.as_ref()),
        };
        self.files.iter().filter(|it| wanted(it)).filter_map(|it| edit(it).transpose()).collect()
    }
}
