//! The folders of installed dependencies, of which a worktree can keep several sets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::leftovers::remove;
use super::{TreeId, Workspace, dependencies, is_manifest};
use crate::error::Result;
use crate::store::Confined;

pub(super) const STORED_SETS: &str = "dependencies";

impl Workspace {
    /// Each `node_modules`, virtual environment and the like, from the repository's root.
    pub fn dependency_folders(&self) -> Vec<PathBuf> {
        let outermost = |path: &PathBuf| {
            let modules = path.ancestors().filter(|it| it.ends_with("node_modules")).last();
            modules.unwrap_or(path).components().collect::<PathBuf>()
        };
        let folders: BTreeSet<_> = self.leftovers.kept().map(outermost).collect();
        let is_there = |path: &PathBuf| {
            dependencies::is_dependency_folder(&self.root, path)
                && self.files().resolve(path).is_ok_and(|it| it.is_dir())
        };
        folders.into_iter().filter(is_there).collect()
    }

    /// The tree that the workspace was created at.
    pub fn base(&self) -> Option<&TreeId> {
        self.leftovers.base.as_ref().or(self.set_up_for())
    }

    /// A tree with the manifests that the user's checkout had when its dependencies were taken.
    pub fn seeded_for(&self) -> Option<&TreeId> {
        self.leftovers.seeded_for.as_ref().or(self.base())
    }

    /// Where the set called `name` lies while it is not in use. It is laid out like the worktree.
    pub fn stored_dependencies(&self, name: &str) -> PathBuf {
        self.place.home.join(STORED_SETS).join(name)
    }

    /// Moves `folders` out of the worktree, as the set called `name`.
    pub fn store_dependencies(&self, folders: &[PathBuf], name: &str) -> Result<()> {
        let store = self.stored_dependencies(name);
        remove(&store)?;
        folders.iter().try_for_each(|folder| move_folder(&self.root, &store, folder))
    }

    /// Moves the set called `name` back.
    pub fn bring_back_dependencies(&mut self, folders: &[PathBuf], name: &str) -> Result<()> {
        let store = self.stored_dependencies(name);
        folders.iter().try_for_each(|folder| move_folder(&store, &self.root, folder))?;
        self.keep_folders(folders)
    }

    /// Copies the set called `name` into the worktree, for an install to start from.
    pub fn copy_dependencies(&mut self, folders: &[PathBuf], name: &str) -> Result<()> {
        let store = self.stored_dependencies(name);
        // The copy follows a folder that is itself a link.
        for folder in folders.iter().filter(|folder| Confined::to(&store).has(folder)) {
            dependencies::copy(&store, &self.root, folder)?;
        }
        self.keep_folders(folders)
    }

    pub fn remove_dependencies(&self, folders: &[PathBuf]) -> Result<()> {
        folders.iter().try_for_each(|folder| self.files().remove(folder))
    }

    /// Drops every set and takes the checkout's again, after a process died while moving them.
    pub fn seed_again(&mut self) -> Result<()> {
        remove(&self.place.home.join(STORED_SETS))?;
        self.remove_dependencies(&self.dependency_folders())?;
        let repository = self.repository();
        let seeded = dependencies::seed(&repository.root, &self.root, repository.git.untracked()?)?;
        if let Some(base) = self.base().cloned() {
            self.note_checkouts_manifests(&base)?;
        }
        self.keep_folders(&seeded)
    }

    pub(super) fn note_checkouts_manifests(&mut self, base: &TreeId) -> Result<()> {
        let repository = self.repository();
        let mut edits = Vec::new();
        for path in repository.git.list_files(&["--cached", "--others"])? {
            let file = repository.root.join(&path);
            if is_manifest(&path)
                && !file.is_symlink()
                && let Ok(text) = std::fs::read_to_string(file)
                && repository.file_in(base, &path.to_string_lossy())?.as_deref()
                    != Some(text.as_bytes())
            {
                edits.push((path, Some(repository.store_file(&text, None)?)));
            }
        }
        self.leftovers.seeded_for = Some(self.edit_tree(base, &edits)?);
        Ok(())
    }

    fn keep_folders(&mut self, folders: &[PathBuf]) -> Result<()> {
        for folder in folders {
            self.leftovers.keep(&self.root, folder);
            self.leftovers.overlook(folder);
        }
        self.known().scan = None;
        self.save()
    }
}

fn move_folder(from: &Path, to: &Path, folder: &Path) -> Result<()> {
    Ok(fs_err::rename(Confined::to(from).locate(folder)?, Confined::to(to).make_way(folder)?)?)
}
