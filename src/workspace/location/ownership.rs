//! Which run a workspace belongs to, so that a copy of a repository does not use the original's
//! workspaces.
//!
//! Ownership goes by inode, because a repository's path can change. A renamed folder keeps its
//! inode, and a copy gets a new one.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::{self, entries, read_json, write_atomically, write_json};
use crate::workspace::repository::to_path;
use crate::workspace::{Repository, WorkspaceLocation};

const OWNER_FILE: &str = "owner.json";
/// What stands between the run's id and a number, in the name of a copied run's workspace.
const COPY: &str = "-copy-";
/// The file in a copied run's folder that has that number, so that the workspace is found after a
/// move.
const COPY_FILE: &str = "copy.txt";

/// A folder's device and inode.
type FolderId = (u64, u64);

/// The run's folder and the repository that last worked in a workspace.
#[derive(PartialEq, Serialize, Deserialize)]
struct Owner {
    /// The path of the run's folder.
    path: String,
    folder: Option<FolderId>,
    repository: Option<FolderId>,
}

impl WorkspaceLocation {
    /// Notes that this workspace belongs to the run in `folder`.
    pub fn claim(&self, folder: &Path, repository: &Repository) -> Result<()> {
        let owner = Owner {
            path: folder.to_string_lossy().into_owned(),
            folder: folder_id(folder),
            repository: folder_id(&repository.common_dir),
        };
        if self.owner().as_ref() == Some(&owner) {
            return Ok(());
        }
        let name = self.dir.file_name().unwrap_or_default().to_string_lossy();
        // A racer's name has an extension.
        if let Some((_, number)) = name.split_once(COPY).filter(|_| !name.contains('.')) {
            write_atomically(&folder.join(COPY_FILE), number.as_bytes())?;
        }
        write_json(&self.dir.join(OWNER_FILE), &owner)
    }

    /// If the repository was copied, gives the copied run in `folder` a new workspace path. Returns
    /// the original's location for as long as the copy has not made its own workspace.
    pub fn separate_from_original(&mut self, folder: &Path) -> Option<Self> {
        let (_, inode) = folder_id(folder)?;
        let name = self.dir.file_name()?.display().to_string();
        let of_copy = |number: u64| self.dir.with_file_name(format!("{name}{COPY}{number:x}"));
        let noted = std::fs::read_to_string(folder.join(COPY_FILE)).ok();
        let noted = noted.and_then(|number| u64::from_str_radix(&number, 16).ok());
        let (own, last_used) = (of_copy(inode), noted.map(of_copy));
        if own.exists() {
            self.dir = own;
            return None;
        }
        if let Some(dir) = last_used {
            self.dir = dir;
        }
        let original = self.belongs_to_another_run(folder).then(|| self.clone())?;
        self.dir = own;
        Some(original)
    }

    /// Whether the workspace's owner is a run folder that still exists, and is not `folder`.
    fn belongs_to_another_run(&self, folder: &Path) -> bool {
        let Some(owner) = self.owner() else {
            let is_in_git_dir = folder.ancestors().any(|it| it.ends_with(store::STORAGE_FOLDER));
            let is_other = |git_dir: PathBuf| git_dir.exists() && !folder.starts_with(git_dir);
            return is_in_git_dir && self.object_source().is_some_and(is_other);
        };
        let (then, now) = (owner.folder.unwrap_or_default(), folder_id(folder).unwrap_or_default());
        if then == now || owner.path == folder.to_string_lossy() {
            return false;
        }
        // A move by way of a copy, as between file systems, leaves no original behind.
        let original = Path::new(&owner.path);
        original.exists() || was_renamed(original, then)
    }

    fn owner(&self) -> Option<Owner> {
        read_json(&self.dir.join(OWNER_FILE))
    }

    /// The git directory whose objects the workspace uses. It is the only sign of the owner that
    /// earlier releases left.
    fn object_source(&self) -> Option<PathBuf> {
        let read = |file: PathBuf| {
            let text = file.is_file().then(|| std::fs::read(&file).ok())??;
            let line = text.trim_ascii_end();
            Some(to_path(line.strip_prefix(b"gitdir: ").unwrap_or(line)))
        };
        if let Some(objects) = read(self.git_dir().join("objects/info/alternates")) {
            return objects.parent().map(Into::into);
        }
        let linked = read(self.own_root().join(".git"))?;
        linked.parent().filter(|it| it.ends_with("worktrees"))?.parent().map(Into::into)
    }

    pub(super) fn belongs_to(&self, repository: &Repository) -> bool {
        match self.owner() {
            Some(owner) => owner.repository == folder_id(&repository.common_dir),
            None => self.object_source().as_ref() == Some(&repository.common_dir),
        }
    }
}

/// Whether the folder that was at `path` is still there, with one folder on the way to it renamed.
fn was_renamed(path: &Path, folder: FolderId) -> bool {
    let Some(parent) = path.ancestors().find(|it| it.exists()) else { return false };
    let rest: PathBuf = path.iter().skip(parent.iter().count() + 1).collect();
    entries(parent).any(|renamed| folder_id(&renamed.join(&rest)) == Some(folder))
}

fn folder_id(folder: &Path) -> Option<FolderId> {
    folder.metadata().ok().map(|it| (it.dev(), it.ino()))
}
