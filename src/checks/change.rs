//! The change that is being judged, and the files on either side of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::limits::LARGEST_TEXT;
use crate::text;
use crate::workspace::{Difference, Entry, Repository, TreeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Base,
    New,
}

pub(super) struct Change<'a> {
    repository: &'a Repository,
    base: &'a TreeId,
    /// Unlike the changed files, these include what was deleted.
    differences: BTreeMap<PathBuf, Difference>,
}

impl<'a> Change<'a> {
    pub fn between(repository: &'a Repository, base: &'a TreeId, tree: &TreeId) -> Result<Self> {
        let differences = repository.differences(base, tree)?.into_iter();
        let differences = differences.map(|it| (it.path.clone(), it)).collect();
        Ok(Self { repository, base, differences })
    }

    /// The paths that differ and exist on this side.
    pub fn paths(&self, side: Side) -> impl Iterator<Item = &Path> {
        self.entries(side).map(|(path, _)| path)
    }

    /// Those of them that are neither links nor submodules.
    pub fn plain_files(&self, side: Side) -> impl Iterator<Item = &Path> {
        self.entries(side).filter(|(_, entry)| entry.is_plain_file()).map(|(path, _)| path)
    }

    /// The base's text of the files that differ and are `wanted`.
    pub fn old_texts(&self, wanted: impl Fn(&Path) -> bool) -> Result<Vec<(&Path, String)>> {
        let (paths, entries): (Vec<_>, Vec<_>) =
            self.entries(Side::Base).filter(|(path, _)| wanted(path)).unzip();
        let contents = self.repository.contents(&entries, LARGEST_TEXT)?;
        let files = paths.into_iter().zip(contents);
        Ok(files.filter_map(|(path, bytes)| Some((path, text::decode(&bytes?)))).collect())
    }

    pub fn old_content(&self, path: &Path) -> Option<Vec<u8>> {
        self.repository.file_in(self.base, &path.to_string_lossy()).ok().flatten()
    }

    pub fn touches(&self, file: &Path) -> bool {
        self.differences.contains_key(file)
    }

    /// The base's files at or under `path` that were edited or deleted.
    pub fn old_files_under(&self, path: &Path) -> impl Iterator<Item = &Path> {
        let from_here = self.differences.range(path.to_owned()..).map(|(_, it)| it);
        let under = from_here.take_while(move |it| it.path.starts_with(path));
        under.filter(|it| it.old.is_some()).map(|it| it.path.as_path())
    }

    fn entries(&self, side: Side) -> impl Iterator<Item = (&Path, &Entry)> {
        self.differences.values().filter_map(move |difference| {
            let entry = if side == Side::Base { &difference.old } else { &difference.new };
            Some((difference.path.as_path(), entry.as_ref()?))
        })
    }
}
