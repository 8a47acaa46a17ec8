//! Records which untracked files belong to a workspace: its dependencies and the files that its
//! tests write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::store::write_json;
use crate::workspace::location::UNTRACKED_RECORD;
use crate::workspace::worktree::scan::Scan;
use crate::workspace::{BuildFolder, DependencyStore, TreeId, Workspace};

impl Workspace {
    /// Records that the workspace is set up for `tree`. Whatever is untracked now, and is not build
    /// output, was copied or installed, and is kept from now on.
    pub fn finish_setup(&mut self, tree: &TreeId) -> Result<()> {
        self.untracked.set_up_for = Some(tree.clone());
        let earlier = self.cache().scan.take();
        let scan = self.scan(earlier)?;
        if !self.location.in_place {
            self.record_new_files(&scan)?;
        }
        // A build folder may be there from the last workspace, and only its kept part is to stay.
        let build_folders = self.build_folders();
        for path in &scan.untracked {
            let is_partly_kept =
                build_folders.iter().any(|it| it.kept_part.is_some() && it.path == *path);
            if !(self.untracked.built.contains(path)
                || self.rules().is_bytecode(path)
                || is_partly_kept)
            {
                self.keep(path);
            }
        }
        self.cache().scan = Some(scan);
        self.save()
    }

    /// Records that what the base's tests wrote is no part of any change. Call it after they ran.
    /// Returns whether there was anything new.
    pub fn record_by_products(&mut self) -> Result<bool> {
        let earlier = self.cache().scan.take();
        let scan = self.scan(earlier)?;
        let found_any = self.record_new_files(&scan)? | self.note_rewritten_files(&scan)?;
        self.cache().scan = Some(scan);
        self.note_bases_output()?;
        if found_any {
            self.save()?;
        }
        Ok(found_any)
    }

    /// Whether the tests that have just run wrote other files than [`Self::record_by_products`] has
    /// recorded, be it more or fewer.
    pub fn has_other_by_products(&self) -> Result<bool> {
        let earlier = self.cache().scan.take();
        let scan = self.scan(earlier)?;
        let rewritten = BTreeSet::from_iter(self.git.without_untouched(scan.modified.clone())?);
        let is_there = |path: &PathBuf| self.untracked.is_kept(path) || self.files().has(path);
        let has_any = !self.new_files(&scan)?.is_empty()
            || rewritten != self.untracked.rewritten
            || !self.untracked.by_products.iter().all(is_there);
        self.cache().scan = Some(scan);
        Ok(has_any)
    }

    /// Records the new files as by-products. Returns whether there were any.
    fn record_new_files(&mut self, scan: &Scan) -> Result<bool> {
        let paths = self.new_files(scan)?;
        paths.iter().for_each(|path| self.note_by_product(path));
        Ok(!paths.is_empty())
    }

    /// Keeps the untracked `path` out of every change. A lock file also outlasts every restore.
    pub fn note_by_product(&mut self, path: &Path) {
        self.untracked.by_products.insert(path.into());
        if let Some(DependencyStore::LockFile(_)) = self.rules().store_at(&self.root, path) {
            self.keep(path);
        }
    }

    /// The untracked files and folders that are kept out of every change.
    pub fn by_products(&self) -> impl Iterator<Item = &Path> {
        self.untracked.by_products.iter().map(PathBuf::as_path)
    }

    /// The tree whose manifests the installed dependencies follow.
    pub fn set_up_for(&self) -> Option<&TreeId> {
        self.untracked.set_up_for.as_ref()
    }

    /// Keeps the dependencies that have been installed since the set-up. Call it after a manifest
    /// changed.
    pub fn keep_installed_dependencies(&mut self) -> Result<()> {
        for path in self.git.untracked()? {
            if self.rules().store_at(&self.root, &path).is_some() && self.files().has(&path) {
                self.keep(&path);
            }
        }
        self.save()
    }

    /// Writes the record of untracked files to the disk.
    pub(in crate::workspace) fn save(&self) -> Result<()> {
        self.note_kept_paths();
        write_json(&self.location.dir.join(UNTRACKED_RECORD), &self.untracked)
    }

    pub(in crate::workspace) fn build_folders(&self) -> Vec<BuildFolder> {
        let finders = self.rules().all(|it| it.build_folders);
        finders.flat_map(|find| find(&self.project, &self.root)).collect()
    }

    /// Stops keeping build output in a workspace of an earlier release, which kept whatever the
    /// set-up made. Build output has to be made for each tree.
    pub(in crate::workspace) fn release_old_setup_output(&mut self) {
        let (rules, build_folders) = (self.rules(), self.build_folders());
        self.untracked.kept.retain(|path| {
            build_folders.iter().any(|it| path.starts_with(&it.path))
                || path.ancestors().any(|it| rules.is_dependency_or_cache(&self.root, it))
        });
        self.untracked.base = self.untracked.set_up_for.clone();
    }

    /// Keeps every ignored file of the user's own checkout. Any of them may be the user's, whatever
    /// becomes of `.gitignore`.
    pub(in crate::workspace) fn keep_ignored_files(&mut self) -> Result<()> {
        for path in self.git.list_files(&["--others", "--ignored", "--directory"])? {
            self.keep_as_by_product(&path);
        }
        Ok(())
    }
}
