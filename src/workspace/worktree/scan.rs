//! How a workspace's files differ from its index.
//!
//! Looking at every file is the one cost that grows with a repository, so a scan is used again for
//! as long as no child has run.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::process::{self, ChildRunCounter};
use crate::store;
use crate::workspace::Workspace;

/// The modified and untracked files of a workspace, as of one moment.
#[derive(Debug)]
pub struct Scan {
    child_runs: ChildRunCounter,
    pub modified: Vec<PathBuf>,
    /// Untracked files and folders, ignored or not, that no sweep has let stay.
    pub strays: Vec<PathBuf>,
    /// Whether what git does not list is in order too: submodules, and the files borrowed.
    pub is_restored: bool,
}

impl Scan {
    /// Of files that were just checked out.
    pub fn restored() -> Self {
        let child_runs = ChildRunCounter::now();
        Self { child_runs, modified: Vec::new(), strays: Vec::new(), is_restored: true }
    }

    pub fn is_current(&self) -> bool {
        self.child_runs == ChildRunCounter::now()
    }

    /// What is left once `recorded` is in the index, if that can be told without looking again.
    /// It cannot where a folder came or went, since git lists an untracked one as a whole.
    pub fn after_recording(mut self, recorded: &[PathBuf], root: &Path) -> Option<Self> {
        let listed: HashSet<_> = self.modified.iter().chain(&self.strays).collect();
        let is_file = |path| root.join(path).symlink_metadata().is_ok_and(|it| it.is_file());
        if !recorded.iter().all(|path| listed.contains(path) && is_file(path)) {
            return None;
        }
        let recorded: HashSet<_> = recorded.iter().collect();
        self.modified.retain(|path| !recorded.contains(path));
        self.strays.retain(|path| !recorded.contains(path));
        Some(self)
    }
}

impl Workspace {
    /// `earlier` if it still holds, else a new one.
    pub(in crate::workspace) fn scan(&self, earlier: Option<Scan>) -> Result<Scan> {
        if let Some(scan) = earlier.filter(Scan::is_current) {
            return Ok(scan);
        }
        let child_runs = ChildRunCounter::now();
        self.reset_submodules_git_dirs()?;
        let (modified, strays) = process::both(|| self.git.modified(), || self.git.untracked());
        Ok(Scan { child_runs, modified: modified?, strays: strays?, is_restored: false })
    }

    /// The untracked files that may be someone's work: not ignored, no litter and no by-product.
    pub(in crate::workspace) fn new_files(&self, scan: &Scan) -> Result<Vec<PathBuf>> {
        let own_folder = self.dir.join(store::FOLDER_NAME);
        let is_known = |path: &PathBuf| {
            self.untracked.is_by_product(path) || self.root.join(path) == own_folder
        };
        // A folder that took a tracked file's place shows only as that file, modified.
        let hides_files = |path: &PathBuf| self.root.join(path).is_dir();
        if scan.strays.iter().all(is_known) && !scan.modified.iter().any(hides_files) {
            return Ok(Vec::new());
        }
        let mut files = self.git.list_files(&["--others"])?;
        files.retain(|it| !self.untracked.is_by_product(it) && !self.untracked.built.contains(it));
        files.retain(|it| self.root.join(it) != own_folder && !self.displaces_copy(it));
        Ok(files)
    }

    /// Whether `path` is a link out of the workspace, where a restore needs a folder for a file from
    /// the checkout. Delivered, it would replace that folder of the user's.
    fn displaces_copy(&self, path: &Path) -> bool {
        let mut copies = self.copied_files.iter().chain(&self.untracked.generated);
        self.root.join(path).is_symlink()
            && copies.any(|copy| copy.starts_with(path))
            && !self.files().has(path)
    }
}
