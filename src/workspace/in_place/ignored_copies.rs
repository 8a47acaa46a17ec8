//! Copies of the ignored files in a checkout's tracked folders, for a run in place.
//!
//! If an agent deletes or moves a tracked folder, the ignored files in it go too, and no tree can
//! restore them.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::store::{is_real_folder, remove_entry};
use crate::workspace::backup::LARGEST_IN_GIT;
use crate::workspace::files::{files_under, paths_under};
use crate::workspace::location::create_private_folder;
use crate::workspace::{Backup, Workspace, WorkspaceLocation};

/// The folder that holds the copies. The stored name is kept for compatibility.
const FOLDER: &str = "spares";
/// How many files are copied at most. More than that is data or build output, and copying it would
/// hold up every run.
const MOST_FILES: usize = 5000;
/// How many bytes are copied at most, for the same reason.
const MOST_BYTES: u64 = 64 << 20;

/// A file's inode, size and time of writing, which a move leaves as they are.
type FileIdentity = (u64, u64, i64, i64);

/// Copies of the user's ignored files, with the identities by which the originals are recognised
/// after a move.
#[derive(Debug)]
pub struct IgnoredCopies {
    folder: PathBuf,
    /// The ignored files and folders that have copies, from the checkout's root.
    tops: Vec<PathBuf>,
    /// The identities of the ignored files, including those that have no copy.
    identities: HashSet<FileIdentity>,
}

impl IgnoredCopies {
    /// Copies the ignored files of the checkout, other than dependencies and caches. Single files
    /// come before folders, in case the limits are reached.
    pub fn make(workspace: &Workspace) -> Result<Self> {
        let (Workspace { root, location, untracked, .. }, rules) = (workspace, workspace.rules());
        let is_replaceable = |path: &Path| {
            path.ancestors()
                .any(|it| rules.is_always_ignored(it) || rules.is_dependency_or_cache(root, it))
        };
        let mut tops: Vec<_> =
            untracked.kept.iter().filter(|it| !is_replaceable(it)).cloned().collect();
        tops.sort_by_cached_key(|top| is_real_folder(&root.join(top)));
        let folder = location.dir.join(FOLDER);
        let mut identities = HashSet::new();
        let mut room = MOST_BYTES;
        let files =
            tops.iter().flat_map(|top| files_under(&root.join(top)).map(move |it| (top, it)));
        for (top, file) in files.take(MOST_FILES) {
            let (Ok(found), Ok(path)) = (file.metadata(), file.path().strip_prefix(root)) else {
                continue;
            };
            identities.insert(identity(&found));
            if is_nested(top) && found.is_file() && found.len() <= room.min(LARGEST_IN_GIT) {
                let copy = folder.join(path);
                copy.parent().map(create_private_folder).transpose()?;
                // A file that cannot be read is no reason to refuse the run.
                if reflink_copy::reflink_or_copy(file.path(), copy).is_ok() {
                    room -= found.len();
                }
            }
        }
        tops.retain(|top| is_nested(top));
        Ok(Self { folder, tops, identities })
    }

    /// Whether `file` is one of the user's ignored files, under whatever name it has now.
    pub fn knows(&self, file: &Path) -> bool {
        file.symlink_metadata().is_ok_and(|it| self.identities.contains(&identity(&it)))
    }

    /// The path and the copy of each ignored file or folder whose tracked folder is gone.
    pub fn lost(&self, root: &Path) -> Vec<(PathBuf, PathBuf)> {
        let lost = self.tops.iter().filter(|top| has_lost_its_folder(root, top));
        let copies = lost.map(|top| (top.clone(), self.folder.join(top)));
        copies.filter(|(_, copy)| copy.exists()).collect()
    }
}

/// Moves an earlier process's copies to the backup, for each ignored file whose tracked folder is
/// gone.
pub fn back_up(backup: &Backup, root: &Path, location: &WorkspaceLocation) -> Result<()> {
    let folder = location.dir.join(FOLDER);
    for path in paths_under(&folder, &folder).iter().filter(|it| has_lost_its_folder(root, it)) {
        backup.take(&folder.join(path), path)?;
    }
    remove_entry(&folder)
}

fn has_lost_its_folder(root: &Path, path: &Path) -> bool {
    path.parent().is_some_and(|folder| !is_real_folder(&root.join(folder)))
}

/// Whether `path` is inside a folder, and so could be deleted with it.
fn is_nested(path: &Path) -> bool {
    path.components().count() > 1
}

fn identity(file: &Metadata) -> FileIdentity {
    (file.ino(), file.len(), file.mtime(), file.mtime_nsec())
}
