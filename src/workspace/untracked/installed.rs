//! The folders of installed dependencies, of which a workspace can keep several sets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::store::{Confined, entries, remove_entry};
use crate::workspace::{DependencyStore, TreeId, Workspace, WorkspaceRuleSet};

/// The folder in the workspace's directory for the sets that are not in use.
pub(in crate::workspace) const STORED_SETS: &str = "dependencies";

impl Workspace {
    /// The path of each `node_modules`, virtual environment and the like, from the repository's
    /// root.
    pub fn dependency_folders(&self) -> Vec<PathBuf> {
        let folders = outermost_paths(&self.untracked.kept, self.rules());
        let is_there = |path: &PathBuf| {
            self.rules().store_at(&self.root, path).is_some()
                && self.files().resolve(path).is_ok_and(|it| it.is_dir())
        };
        folders.into_iter().filter(is_there).collect()
    }

    /// The tree that the workspace was created at.
    pub fn base(&self) -> Option<&TreeId> {
        self.untracked.base.as_ref().or(self.set_up_for())
    }

    /// A tree with the manifests that the user's checkout had when its dependencies were taken.
    pub fn checkout_manifests(&self) -> Option<&TreeId> {
        self.untracked.checkout_manifests.as_ref().or(self.base())
    }

    /// Where the set called `name` lies while it is not in use. It is laid out like the workspace.
    pub fn stored_dependencies(&self, name: &str) -> PathBuf {
        self.location.dir.join(STORED_SETS).join(name)
    }

    /// Moves `folders` out of the workspace, as the set called `name`.
    pub fn store_dependencies(&self, folders: &[PathBuf], name: &str) -> Result<()> {
        let store = self.stored_dependencies(name);
        remove_entry(&store)?;
        folders.iter().try_for_each(|folder| move_folder(&self.root, &store, folder))
    }

    /// Moves the set called `name` back into the workspace.
    pub fn bring_back_dependencies(&mut self, folders: &[PathBuf], name: &str) -> Result<()> {
        let store = self.stored_dependencies(name);
        folders.iter().try_for_each(|folder| move_folder(&store, &self.root, folder))?;
        self.keep_folders(folders)
    }

    /// Copies the set called `name` into the workspace, for an install to start from.
    pub fn copy_dependencies(&mut self, folders: &[PathBuf], name: &str) -> Result<()> {
        let store = self.stored_dependencies(name);
        // The copy follows a folder that is itself a link.
        for folder in folders.iter().filter(|folder| Confined::to(&store).has(folder)) {
            self.copy_from(&store, folder)?;
        }
        self.keep_folders(folders)
    }

    pub fn remove_dependencies(&self, folders: &[PathBuf]) -> Result<()> {
        folders.iter().try_for_each(|folder| self.files().remove(folder))
    }

    /// Drops every set and copies the checkout's dependencies again, after a process died while
    /// moving them.
    pub fn reset_dependencies(&mut self) -> Result<()> {
        remove_entry(&self.location.dir.join(STORED_SETS))?;
        self.remove_dependencies(&self.dependency_folders())?;
        let users = self.repository().dependencies(&self.repository().git.untracked()?);
        let copied = self.take_checkouts_dependencies(&users)?;
        if let Some(base) = self.base().cloned() {
            self.note_checkouts_manifests(&base)?;
        }
        self.keep_folders(&copied)
    }

    /// Points the layered folders of every set at the checkout, which may have been moved. Nothing
    /// else holds its path, since the git directories are made afresh whenever a workspace is
    /// opened.
    pub(in crate::workspace) fn follow_checkout(&self) -> Result<()> {
        for top in entries(&self.location.dir.join(STORED_SETS)).chain([self.root.clone()]) {
            for path in &self.untracked.kept {
                if let Some(DependencyStore::Layered(layer)) = self.rules().store_at(&top, path) {
                    (layer.follow_checkout)(Confined::to(&top), path, &self.repository().root)?;
                }
            }
        }
        Ok(())
    }

    /// Records the manifests that the checkout has now, for [`Self::checkout_manifests`].
    pub(in crate::workspace) fn note_checkouts_manifests(&mut self, base: &TreeId) -> Result<()> {
        let repository = self.repository();
        let mut edits = Vec::new();
        for path in repository.git.list_files(&["--cached", "--others"])? {
            let file = repository.root.join(&path);
            if self.rules().is_manifest(&path)
                && !file.is_symlink()
                && let Ok(text) = std::fs::read_to_string(file)
                && repository.file_in(base, &path.to_string_lossy())?.as_deref()
                    != Some(text.as_bytes())
            {
                edits.push((path, Some(repository.store_file(&text, None)?)));
            }
        }
        self.untracked.checkout_manifests = Some(self.edit_tree(base, &edits)?);
        Ok(())
    }

    pub(in crate::workspace) fn keep_folders(&mut self, folders: &[PathBuf]) -> Result<()> {
        folders.iter().for_each(|folder| self.keep_as_by_product(folder));
        self.cache().scan = None;
        self.save()
    }
}

/// The `kept` paths, with each folder of packages in the place of what is in it.
pub(in crate::workspace) fn outermost_paths(
    kept: &BTreeSet<PathBuf>,
    rules: WorkspaceRuleSet,
) -> BTreeSet<PathBuf> {
    let outermost = |path: &PathBuf| {
        let store = path.ancestors().filter(|it| rules.holds_packages(it)).last();
        store.unwrap_or(path).components().collect::<PathBuf>()
    };
    kept.iter().map(outermost).collect()
}

fn move_folder(from: &Path, to: &Path, folder: &Path) -> Result<()> {
    Ok(fs_err::rename(Confined::to(from).locate(folder)?, Confined::to(to).make_way(folder)?)?)
}
