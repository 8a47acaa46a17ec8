//! How a workspace's files differ from its index.
//!
//! Looking at every file is the one cost that grows with a repository, so a scan is used again for
//! as long as no child has run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::process::{self, ChildActivityCounter};
use crate::store;
use crate::workspace::Workspace;

/// The modified and untracked files of a workspace, as of one moment.
#[derive(Debug)]
pub struct Scan {
    /// The counter's reading at that moment.
    child_activity: ChildActivityCounter,
    /// The tracked files that differ from the index, or are gone.
    pub modified: Vec<PathBuf>,
    /// The untracked files and folders, ignored or not, that no restore has decided to keep.
    pub untracked: Vec<PathBuf>,
    /// Whether the submodules and the copied files, which git does not list, are known to be
    /// restored too.
    pub is_restored: bool,
}

impl Scan {
    /// The scan of a workspace that was just restored.
    pub fn restored() -> Self {
        let child_activity = ChildActivityCounter::now();
        Self { child_activity, modified: Vec::new(), untracked: Vec::new(), is_restored: true }
    }

    /// Whether no child has run since, so that the scan still holds.
    pub fn is_current(&self) -> bool {
        self.child_activity == ChildActivityCounter::now()
    }

    /// The scan once `recorded` is in the index, or `None` if a folder was added or removed. That
    /// needs a new scan, since git lists an untracked folder as a whole.
    pub fn after_recording(mut self, recorded: &[PathBuf], root: &Path) -> Option<Self> {
        let listed: HashSet<_> = self.modified.iter().chain(&self.untracked).collect();
        let is_file = |path| root.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
        if !recorded.iter().all(|path| listed.contains(path) && is_file(path)) {
            return None;
        }
        let recorded: HashSet<_> = recorded.iter().collect();
        self.modified.retain(|path| !recorded.contains(path));
        self.untracked.retain(|path| !recorded.contains(path));
        Some(self)
    }
}

impl Workspace {
    /// Returns `earlier` if it still holds, and otherwise scans the files.
    pub(in crate::workspace) fn scan(&self, earlier: Option<Scan>) -> Result<Scan> {
        if let Some(scan) = earlier.filter(Scan::is_current) {
            return Ok(scan);
        }
        let child_activity = ChildActivityCounter::now();
        self.reset_submodules_git_dirs()?;
        let (modified, untracked) = process::both(|| self.git.modified(), || self.git.untracked());
        Ok(Scan { child_activity, modified: modified?, untracked: untracked?, is_restored: false })
    }

    /// The untracked files that may be someone's work: all but the ignored ones, by-products and
    /// build output.
    pub(in crate::workspace) fn new_files(&self, scan: &Scan) -> Result<Vec<PathBuf>> {
        let own_folder = self.dir.join(store::FOLDER_NAME);
        let is_known = |path: &PathBuf| {
            self.untracked.is_by_product(path) || self.root.join(path) == own_folder
        };
        // A folder that took a tracked file's place shows only as that file, modified.
        let hides_files = |path: &PathBuf| self.root.join(path).is_dir();
        if scan.untracked.iter().all(is_known) && !scan.modified.iter().any(hides_files) {
            return Ok(Vec::new());
        }
        let mut files = self.git.list_files(&["--others"])?;
        files.retain(|it| !self.untracked.is_by_product(it) && !self.untracked.built.contains(it));
        files.retain(|it| self.root.join(it) != own_folder && !self.displaces_copy(it));
        Ok(files)
    }

    /// Whether `path` is a link out of the workspace, where a restore needs a folder for a file
    /// from the checkout. If the link were delivered, it would replace that folder in the user's
    /// checkout.
    fn displaces_copy(&self, path: &Path) -> bool {
        let mut copies = self.copied_files.iter().chain(&self.untracked.generated);
        self.root.join(path).is_symlink()
            && copies.any(|copy| copy.starts_with(path))
            && !self.files().has(path)
    }
}
