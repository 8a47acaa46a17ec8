//! A workspace, read as a tree and set to any tree.
//!
//! It has an index of its own, so nothing that an agent does to git's index or HEAD can hide an edit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};

use super::index::is_nested_repository;
use super::leftovers::remove;
use super::scan::Scan;
use super::{Entry, TreeId, Workspace, dependencies, submodules};
use crate::error::Result;

/// Whatever changes the files takes this first, so after a failure nothing is taken for granted.
#[derive(Debug, Default)]
pub(super) struct Known {
    /// What the index holds, and the files held when they were last set or read.
    pub tree: Option<TreeId>,
    pub scan: Option<Scan>,
}

impl Workspace {
    pub(super) fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self) -> Result<TreeId> {
        let mut known = self.known();
        let Known { tree, scan } = std::mem::take(&mut *known);
        let scan = self.scan(scan.filter(|_| tree.is_some()))?;
        let changed = self.changed_files(&scan)?;
        let tree = match tree.filter(|_| changed.is_empty()) {
            Some(tree) => tree,
            None => self.git.record(&changed)?,
        };
        *known = Known { tree: Some(tree.clone()), scan: scan.without(&changed, &self.root) };
        Ok(tree)
    }

    fn changed_files(&self, scan: &Scan) -> Result<Vec<PathBuf>> {
        let mut changed = self.new_files(scan)?;
        if !self.place.in_place
            && let Some(nested) = changed.iter().find(|path| is_nested_repository(path))
            && self.root.join(nested).join(".git").symlink_metadata().is_ok()
        {
            // A scaffolding tool ran `git init`. Its files are the work; its repository is not.
            remove(&self.root.join(nested).join(".git"))?;
            return self.changed_files(scan);
        }
        changed
            .extend(scan.modified.iter().filter(|it| !self.leftovers.is_by_product(it)).cloned());
        let submodules = submodules::list(&self.git)?;
        changed.retain(|path| {
            !is_nested_repository(path) && !submodules.iter().any(|module| module.path == *path)
        });
        Ok(changed)
    }

    /// The new and edited text files of at most `limit` bytes. Unlike a snapshot, it stores nothing.
    pub fn edited_texts(&self, limit: usize) -> Result<BTreeMap<String, String>> {
        let read = |path: PathBuf| {
            let file = self.root.join(&path);
            file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= limit as u64)?;
            Some((path.into_os_string().into_string().ok()?, std::fs::read_to_string(file).ok()?))
        };
        let edited = self.git.list_files(&["--modified", "--others"])?.into_iter();
        Ok(edited.filter(|path| !self.leftovers.is_by_product(path)).filter_map(read).collect())
    }

    /// Afterwards the files are those of `tree`, the dependencies, and nothing else.
    /// A file that is rewritten gets a new time, so build tools notice.
    pub fn restore(&self, tree: &TreeId) -> Result<()> {
        let mut known = self.known();
        let Known { tree: before, scan } = std::mem::take(&mut *known);
        self.clear_handoff()?;
        let is_same = before.as_ref() == Some(tree);
        // A checkout looks at the tracked files anyway, so another tree calls for no scan.
        let scan = if is_same { Some(self.scan(scan)?) } else { scan.filter(Scan::is_current) };
        let check_out = || self.git.run(&["read-tree", "--reset", "-u", &tree.0]);
        match scan.filter(|scan| scan.modified.is_empty()) {
            Some(scan) if is_same && scan.is_restored => {}
            Some(scan) => {
                self.sweep(&scan.strays)?;
                if !is_same {
                    check_out()?;
                }
                self.restore_untracked()?;
            }
            None => {
                check_out()?;
                self.sweep(&self.git.untracked()?)?;
                self.restore_untracked()?;
            }
        }
        *known = Known { tree: Some(tree.clone()), scan: Some(Scan::restored()) };
        Ok(())
    }

    fn sweep(&self, strays: &[PathBuf]) -> Result<()> {
        strays.iter().try_for_each(|path| self.leftovers.sweep(&self.root, path))
    }

    pub(super) fn restore_untracked(&self) -> Result<()> {
        let users_root = &self.repository().root;
        fs_err::create_dir_all(&self.dir)?;
        if !self.place.in_place {
            submodules::check_out(&self.git, users_root)?;
        }
        self.borrowed.iter().try_for_each(|path| dependencies::copy(users_root, &self.root, path))
    }

    /// Makes the next [`Workspace::restore`] write these files from the repository, whatever
    /// a git filter made of them on the way in.
    pub fn discard<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
        self.known().tree = None;
        let files = paths.map(|path| self.root.join(path));
        let is_inside = |file: &PathBuf| file.canonicalize().is_ok_and(|real| real == *file);
        files.filter(|file| file.is_file() && is_inside(file)).try_for_each(|file| remove(&file))
    }

    /// `tree` with these paths replaced, or removed where the entry is `None`.
    pub fn edit_tree(&self, tree: &TreeId, edits: &[(PathBuf, Option<Entry>)]) -> Result<TreeId> {
        if edits.is_empty() {
            return Ok(tree.clone());
        }
        let scratch = self.scratch()?;
        self.repository().git.with_index(&scratch.path().join("index")).edit_tree(tree, edits)
    }
}
