//! The difference between two trees, file by file, with each file's part in the proof.

mod bare_code;
mod changes;
mod encoding;
mod file;
mod freeze;
mod hunk;
mod kind;
mod layout;
mod manifest;
mod renames;
#[cfg(test)]
mod samples;
mod version;

use std::collections::HashMap;
use std::path::PathBuf;

pub use changes::Changes;
pub use file::File;
pub use hunk::Hunk;
pub use kind::Kind;
use layout::Layout;
pub use renames::Renames;
pub use version::Version;

use crate::error::Result;
use crate::gates::ChangedFile;
use crate::workspace::{Entry, Repository, TreeId};

/// A larger file is compared by its id alone.
const LARGEST_FILE: usize = 4 << 20;

/// A path and what a tree should hold there.
pub type Edit = (PathBuf, Option<Entry>);

/// Every file in which two trees differ.
pub struct Change {
    pub files: Vec<File>,
    /// The place of each path in `files`.
    positions: HashMap<String, usize>,
}

impl Change {
    fn between(layout: &Layout, from: &TreeId, to: &TreeId) -> Result<Self> {
        let repository = layout.repository;
        let differences = repository.differences(from, to)?;
        let entries: Vec<&Entry> =
            differences.iter().flat_map(|it| it.old.iter().chain(&it.new)).collect();
        let mut contents = repository.contents(&entries, LARGEST_FILE)?.into_iter();
        let mut files = Vec::new();
        for difference in differences {
            let path = difference.path.to_string_lossy().into_owned();
            let mut read = |entry| Version::new(&path, entry, contents.next().flatten());
            let (old, new) = (difference.old.map(&mut read), difference.new.map(&mut read));
            let tree = if new.is_some() { to } else { from };
            let kind = layout.kind_of(&path, new.as_ref().or(old.as_ref()), old.is_none(), tree)?;
            // A move is listed as the removal, then the addition.
            let origin = difference.moved_from.and(files.last());
            files.push(File::new(difference.path, kind, old, new, origin));
        }
        let positions = files.iter().map(|file| file.path.clone()).zip(0..).collect();
        Ok(Self { files, positions })
    }

    pub fn has_source(&self) -> bool {
        self.files.iter().any(File::changes_source)
    }

    pub fn has_manifest(&self) -> bool {
        self.files.iter().any(|file| file.kind == Kind::Manifest)
    }

    pub fn has_test_side(&self) -> bool {
        self.files.iter().any(|file| file.changes_test_side() || file.changes_runner())
    }

    /// The files of the new tree whose tests changed.
    pub fn test_files(&self) -> Vec<String> {
        let files = self.files.iter().filter(|file| file.new.is_some() && file.changes_tests());
        files.map(|file| file.path.clone()).collect()
    }

    pub fn file(&self, path: &str) -> Option<&File> {
        self.files.get(*self.positions.get(path)?)
    }

    /// Where an old file is now: the file that it was moved to, or else itself.
    pub fn successor_of<'a>(&'a self, file: &'a File) -> &'a File {
        let next = self.positions.get(&file.path).and_then(|position| self.files.get(position + 1));
        next.filter(|next| next.moved_from.as_ref() == Some(&file.path)).unwrap_or(file)
    }

    /// What turns the old tree into one with the new test side and the old everything else.
    pub fn overlay(&self, repository: &Repository) -> Result<Vec<Edit>> {
        // New tests may need new dependencies. With no source beside it, a manifest is the change.
        let with_manifests = self.has_source();
        let takes = |file: &File| match file.kind {
            Kind::Manifest => with_manifests || file.changes_runner(),
            kind => kind.is_test_side() || kind == Kind::RunnerConfig,
        };
        self.edits(repository, takes, |file| (file.old.as_ref(), file.new.as_ref()))
    }

    /// What turns the new tree into one with the old test side and the new everything else.
    pub fn underlay(&self, repository: &Repository) -> Result<Vec<Edit>> {
        let takes = |file: &File| file.kind.is_test_side() || file.kind == Kind::RunnerConfig;
        self.edits(repository, takes, |file| (file.new.as_ref(), file.old.as_ref()))
    }

    /// `sides` gives the version that is edited, then the one that gives its tests.
    fn edits(
        &self,
        repository: &Repository,
        takes_whole: impl Fn(&File) -> bool,
        sides: impl Fn(&File) -> (Option<&Version>, Option<&Version>),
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

    /// The change as the scanners see it.
    pub fn additions(&self) -> Vec<ChangedFile> {
        let describe = |file: &File| ChangedFile {
            path: file.path.clone(),
            old_path: file.moved_from.clone().or(file.old.as_ref().map(|_| file.path.clone())),
            text: file.new.as_ref().and_then(|new| new.text.clone()).unwrap_or_default(),
            added: file.added_text().map(|(number, line)| (number, line.to_owned())).collect(),
        };
        self.files.iter().filter(|file| file.new.is_some()).map(describe).collect()
    }
}
