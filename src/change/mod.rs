//! The difference between two trees, file by file, with each file's part in the proof.

mod added_secrets;
mod auxiliary;
mod bare_code;
mod changes;
mod encoding;
mod file;
mod formats;
mod freeze;
mod hunk;
mod inert;
mod kind;
mod layout;
mod library;
mod patterns;
mod reach;
mod renames;
mod reported;
#[cfg(test)]
pub mod samples;
mod scripts;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use changes::Changes;
pub use file::ChangedFile;
pub use hunk::Hunk;
pub use kind::FileKind;
use layout::Layout;
use library::Library;
pub use renames::Renames;
pub use version::Version;

use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::process::check_interrupt;
use crate::text::{self, path::join_inside};
use crate::workspace::{Repository, TreeEntry, TreeId};

/// A path and what a tree should hold there.
pub type Edit = (PathBuf, Option<TreeEntry>);

/// Every file in which two trees differ.
pub struct Change {
    pub files: Vec<ChangedFile>,
    /// The place of each path in `files`.
    positions: BTreeMap<String, usize>,
    repository: Repository,
    has_source: bool,
}

impl Change {
    fn between(
        repository: &Repository,
        layout: &Layout,
        library: &mut Library,
        from: &TreeId,
        to: &TreeId,
    ) -> Result<Self> {
        let (mut files, differences) = (Vec::new(), repository.differences(from, to)?);
        let versions = library.read(repository, &differences)?;
        for (difference, [old, new]) in differences.into_iter().zip(versions) {
            check_interrupt()?;
            // A move is listed as the removal, then the addition.
            let origin = difference.moved_from.and(files.last());
            files.push(ChangedFile::new(difference.path, old, new, origin));
        }
        let kinds = layout.kinds_of(&files)?;
        for (file, kind) in files.iter_mut().zip(kinds) {
            check_interrupt()?;
            file.kind = kind;
            file.is_inert = layout.is_inert(file)?;
            tracing::debug!(?kind, "{} differs in {from:.12}..{to:.12}", file.path);
        }
        let positions = files.iter().map(|file| file.path.clone()).zip(0..).collect();
        let has_source = files.iter().any(ChangedFile::changes_source);
        Ok(Self { files, positions, repository: repository.clone(), has_source })
    }

    /// Whether each file has the kind that `layout` gives it.
    fn fits(&self, layout: &Layout) -> Result<bool> {
        Ok(layout.kinds_of(&self.files)?.into_iter().eq(self.files.iter().map(|file| file.kind)))
    }

    pub fn has_source(&self) -> bool {
        self.has_source
    }

    pub fn has_manifest(&self) -> bool {
        self.files.iter().any(|file| file.kind == FileKind::Manifest)
    }

    pub fn has_test_side(&self) -> bool {
        self.files.iter().any(|file| file.changes_test_side() || file.changes_runner())
    }

    /// The files of the new tree whose tests changed.
    pub fn test_files(&self) -> Vec<String> {
        let files = self.files.iter().filter(|file| file.new.is_some() && file.changes_tests());
        files.map(|file| file.path.clone()).collect()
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
        self.file(path)
            .into_iter()
            .chain(from_here.take_while(move |it| it.path.starts_with(&prefix)))
    }

    /// The old text of a file, even one that the limits on the whole change left unread. It is empty
    /// for a file that is new, or too large by itself.
    pub fn old_text(&self, file: &ChangedFile) -> Result<String> {
        let entries = Vec::from_iter(file.old.iter().map(|old| &old.entry));
        let bytes = self.repository.contents(&entries, LARGEST_TEXT)?.pop().flatten();
        Ok(text::decode(&bytes.unwrap_or_default()))
    }

    /// Where an old file is now: the file that it was moved to, or else itself.
    pub fn successor_of<'a>(&'a self, file: &'a ChangedFile) -> &'a ChangedFile {
        let next = self.positions.get(&file.path).and_then(|position| self.files.get(position + 1));
        next.filter(|next| next.moved_from.as_ref() == Some(&file.path)).unwrap_or(file)
    }

    /// What turns the old tree into one with the new test side and the old everything else.
    pub fn overlay(&self, repository: &Repository) -> Result<Vec<Edit>> {
        // New tests may need new dependencies. With no source beside it, a manifest is the change.
        let with_manifests = self.has_source();
        let takes = |file: &ChangedFile| match file.kind {
            FileKind::Manifest => with_manifests || file.changes_runner(),
            kind => kind.is_test_side() || kind == FileKind::RunnerConfig,
        };
        self.edits(repository, takes, |file| (file.old.as_ref(), file.new.as_ref()))
    }

    /// What turns the new tree into one with the old test side and the new everything else.
    pub fn underlay(&self, repository: &Repository) -> Result<Vec<Edit>> {
        let takes =
            |file: &ChangedFile| file.kind.is_test_side() || file.kind == FileKind::RunnerConfig;
        self.edits(repository, takes, |file| (file.new.as_ref(), file.old.as_ref()))
    }

    /// `sides` gives the version that is edited, then the one that gives its tests.
    fn edits(
        &self,
        repository: &Repository,
        takes_whole: impl Fn(&ChangedFile) -> bool,
        sides: impl Fn(&ChangedFile) -> (Option<&Version>, Option<&Version>),
    ) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for file in &self.files {
            let (host, donor) = sides(file);
            if takes_whole(file) {
                edits.push(file.set_to(donor));
            } else if file.changes_tests() {
                edits.extend(file.graft(repository, host, donor)?);
            }
        }
        Ok(edits)
    }
}
