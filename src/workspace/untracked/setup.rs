//! Learns which untracked files belong to a workspace: its dependencies and its tests' by-products.

use crate::error::Result;
use crate::store::write_json;
use crate::workspace::place::UNTRACKED_RECORD;
use crate::workspace::worktree::scan::Scan;
use crate::workspace::{BuildFolder, DependencyStore, TreeId, Workspace};

impl Workspace {
    /// Whatever is untracked now, and is no build output, was seeded or installed, and stays.
    pub fn finish_setup(&mut self, tree: &TreeId) -> Result<()> {
        self.untracked.set_up_for = Some(tree.clone());
        let earlier = self.cache().scan.take();
        let scan = self.scan(earlier)?;
        if !self.place.in_place {
            self.record_new_files(&scan)?;
        }
        for path in &scan.strays {
            if !self.untracked.built.contains(path) && !self.rules().is_bytecode(path) {
                self.keep(path);
            }
        }
        self.cache().scan = Some(scan);
        self.save()
    }

    /// Call after the base's tests ran: what they wrote is no part of any change.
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

    fn record_new_files(&mut self, scan: &Scan) -> Result<bool> {
        let paths = self.new_files(scan)?;
        for path in &paths {
            self.untracked.by_products.insert(path.clone());
            if let Some(DependencyStore::LockFile(_)) = self.rules().store_at(&self.root, path) {
                self.keep(path);
            }
        }
        Ok(!paths.is_empty())
    }

    /// For a workspace in which the base's tests have not run.
    pub fn inherit_by_products(&mut self, other: &Self) -> Result<()> {
        let (ours, theirs) = (&mut self.untracked, &other.untracked);
        ours.by_products.extend(theirs.by_products.iter().cloned());
        ours.generated.extend(theirs.generated.iter().cloned());
        ours.rewritten.extend(theirs.rewritten.iter().cloned());
        if !self.untracked.generated.is_empty() {
            self.cache().scan = None;
        }
        self.copy_samples(other)
    }

    /// The tree whose manifests the installed dependencies follow.
    pub fn set_up_for(&self) -> Option<&TreeId> {
        self.untracked.set_up_for.as_ref()
    }

    /// Call after an agent changed a manifest: what it installed for that stays.
    pub fn keep_installed_dependencies(&mut self) -> Result<()> {
        for path in self.git.untracked()? {
            if self.rules().store_at(&self.root, &path).is_some() && self.files().has(&path) {
                self.keep(&path);
            }
        }
        self.save()
    }

    pub(in crate::workspace) fn save(&self) -> Result<()> {
        write_json(&self.place.home.join(UNTRACKED_RECORD), &self.untracked)
    }

    pub(in crate::workspace) fn build_folders(&self) -> Vec<BuildFolder> {
        let finders = self.rules().all(|it| it.build_folders);
        finders.flat_map(|find| find(&self.project, &self.root)).collect()
    }

    /// Earlier releases kept whatever the set-up made, of which the build output is now made for each tree.
    pub(in crate::workspace) fn release_old_setup_output(&mut self) {
        let (rules, build_folders) = (self.rules(), self.build_folders());
        self.untracked.kept.retain(|path| {
            build_folders.iter().any(|it| path.starts_with(&it.path))
                || path.ancestors().any(|it| rules.is_dependency_or_cache(&self.root, it))
        });
        self.untracked.base = self.untracked.set_up_for.clone();
    }

    /// In the user's own checkout, every ignored file may be theirs, whatever becomes of `.gitignore`.
    pub(in crate::workspace) fn keep_ignored_files(&mut self) -> Result<()> {
        for path in self.git.list_files(&["--others", "--ignored", "--directory"])? {
            self.keep_as_by_product(&path);
        }
        Ok(())
    }
}
