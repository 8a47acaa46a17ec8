//! The change that is being judged, and the files on either side of it.

use std::path::{Path, PathBuf};

use super::finding::Remark;
use crate::error::Result;
use crate::text;
use crate::workspace::{Difference, Entry, Repository, TreeId};

const LARGEST_FILE: usize = 4 << 20;

/// A file that exists in the new tree. Paths are from the repository's root.
#[derive(Debug, Clone, Default)]
pub struct ChangedFile {
    pub path: String,
    /// At the base; `None` if the file is new.
    pub old_path: Option<String>,
    /// The number and the text of each added line.
    pub added: Vec<(usize, String)>,
}

impl ChangedFile {
    /// Whether the change wrote what the remark points at.
    pub(super) fn adds(&self, remark: &Remark) -> bool {
        let has_line = |line| self.added.iter().any(|&(number, _)| number as u64 == line);
        remark.file.as_ref() == Some(&self.path) && remark.line.is_none_or(has_line)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Base,
    New,
}

pub(super) struct Change<'a> {
    repository: &'a Repository,
    base: &'a TreeId,
    /// Unlike the changed files, these include what was deleted.
    differences: Vec<Difference>,
}

impl<'a> Change<'a> {
    pub fn between(repository: &'a Repository, base: &'a TreeId, tree: &TreeId) -> Result<Self> {
        Ok(Self { repository, base, differences: repository.differences(base, tree)? })
    }

    /// The paths that differ and exist on this side.
    pub fn paths(&self, side: Side) -> impl Iterator<Item = &Path> {
        self.entries(side).map(|(path, _)| path)
    }

    /// Those of them that are neither links nor submodules.
    pub fn plain_files(&self, side: Side) -> impl Iterator<Item = &Path> {
        self.entries(side).filter(|(_, entry)| entry.is_plain_file()).map(|(path, _)| path)
    }

    /// The text of those of them that are `wanted`.
    pub fn texts(
        &self,
        side: Side,
        wanted: impl Fn(&Path) -> bool,
    ) -> Result<Vec<(&Path, String)>> {
        let (paths, entries): (Vec<_>, Vec<_>) =
            self.entries(side).filter(|(path, _)| wanted(path)).unzip();
        let contents = self.repository.contents(&entries, LARGEST_FILE)?;
        let files = paths.into_iter().zip(contents);
        Ok(files.filter_map(|(path, bytes)| Some((path, text::decode(&bytes?)))).collect())
    }

    fn entries(&self, side: Side) -> impl Iterator<Item = (&Path, &Entry)> {
        self.differences.iter().filter_map(move |difference| {
            let entry = if side == Side::Base { &difference.old } else { &difference.new };
            Some((difference.path.as_path(), entry.as_ref()?))
        })
    }

    fn difference_at(&self, path: &Path) -> Option<&Difference> {
        self.differences.iter().find(|difference| difference.path == path)
    }
}

/// A folder to look for a tool's configuration in.
#[derive(Clone, Copy)]
pub(super) struct Folder<'a> {
    pub root: &'a Path,
    /// From the root.
    pub path: &'a Path,
    /// Shows the folder as it was before this change, rather than as it is on disk.
    pub before: Option<&'a Change<'a>>,
}

impl<'a> Folder<'a> {
    pub fn on_disk(root: &'a Path, path: &'a Path) -> Self {
        Self { root, path, before: None }
    }

    /// This folder and those above it, as far as the root.
    pub fn upwards(&self) -> impl Iterator<Item = Self> {
        self.path.ancestors().map(|path| Self { path, ..*self })
    }

    pub fn has(&self, name: &str) -> bool {
        let path = self.path.join(name);
        match self.before.and_then(|change| change.difference_at(&path)) {
            Some(difference) => difference.old.is_some(),
            None => self.root.join(path).exists(),
        }
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.has(name))
    }

    pub fn mentions(&self, name: &str, words: &str) -> bool {
        self.read(name).is_some_and(|text| text.contains(words))
    }

    fn read(&self, name: &str) -> Option<String> {
        let path = self.path.join(name);
        let bytes = match self.before.filter(|change| change.difference_at(&path).is_some()) {
            Some(change) => {
                change.repository.file_in(change.base, &path.to_string_lossy()).ok().flatten()
            }
            None => std::fs::read(self.root.join(path)).ok(),
        };
        bytes.map(|bytes| text::decode(&bytes))
    }

    /// Whether the project's own hooks, tasks or CI jobs have these words in them.
    pub fn automates(&self, any_of: &[&str]) -> bool {
        const WORKFLOWS: &str = ".github/workflows";
        let workflows = self.list(WORKFLOWS);
        [".pre-commit-config.yaml", ".gitlab-ci.yml", "Makefile", "justfile", "tox.ini"]
            .into_iter()
            .map(String::from)
            .chain(workflows.iter().map(|name| format!("{WORKFLOWS}/{name}")))
            .filter_map(|name| self.read(&name))
            .any(|text| any_of.iter().any(|words| text.contains(words)))
    }

    /// The names that are in a subfolder on disk.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.absolute().join(name)).into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    pub fn absolute(&self) -> PathBuf {
        // Collecting drops the slash that joining an empty path leaves.
        self.root.join(self.path).components().collect()
    }
}
