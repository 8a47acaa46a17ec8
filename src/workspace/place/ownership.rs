//! Which run a workspace belongs to. That tells a repository from a copy of it, and finds the
//! workspaces whose runs are gone.
//!
//! Paths cannot say, since repositories are moved. A folder's inode can: a rename keeps it, and a
//! copy gets another.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::{self, entries, id_at_start, read_json, write_atomically, write_json};
use crate::workspace::repository::{fields, to_path};
use crate::workspace::{Repository, WorkspacePlace};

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

/// The workspaces and references that are left of a run whose journal is gone.
#[derive(Debug, Default)]
pub struct OrphanedRun {
    pub places: Vec<WorkspacePlace>,
    pub references: Vec<String>,
}

impl WorkspacePlace {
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
        let name = self.home.file_name().unwrap_or_default().to_string_lossy();
        // A racer's name has an extension.
        if let Some((_, number)) = name.split_once(COPY).filter(|_| !name.contains('.')) {
            write_atomically(&folder.join(COPY_FILE), number.as_bytes())?;
        }
        write_json(&self.home.join(OWNER_FILE), &owner)
    }

    /// Gives the run in `folder` a place of its own, if it is a copy of the run that has this one.
    /// Returns the original's place for as long as the copy has not made its own workspace.
    pub fn leave_to_original(&mut self, folder: &Path) -> Option<Self> {
        let (_, inode) = folder_id(folder)?;
        let name = self.home.file_name()?.display().to_string();
        let of_copy = |number: u64| self.home.with_file_name(format!("{name}{COPY}{number:x}"));
        let noted = std::fs::read_to_string(folder.join(COPY_FILE)).ok();
        let noted = noted.and_then(|number| u64::from_str_radix(&number, 16).ok());
        let (own, last_used) = (of_copy(inode), noted.map(of_copy));
        if own.exists() {
            self.home = own;
            return None;
        }
        if let Some(home) = last_used {
            self.home = home;
        }
        let original = self.is_anothers(folder).then(|| self.clone())?;
        self.home = own;
        Some(original)
    }

    /// Whether the workspace belongs to another run's folder than `folder`, which still exists.
    fn is_anothers(&self, folder: &Path) -> bool {
        let Some(owner) = self.owner() else {
            let is_in_git_dir = folder.ancestors().any(|it| it.ends_with(store::STORAGE_FOLDER));
            let is_other = |git_dir: PathBuf| git_dir.exists() && !folder.starts_with(git_dir);
            return is_in_git_dir && self.lender().is_some_and(is_other);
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
        read_json(&self.home.join(OWNER_FILE))
    }

    /// The git directory whose objects the workspace uses. It is the only sign of the owner that
    /// earlier releases left.
    fn lender(&self) -> Option<PathBuf> {
        let read = |file: PathBuf| {
            let text = file.is_file().then(|| std::fs::read(&file).ok())??;
            let line = text.trim_ascii_end();
            Some(to_path(line.strip_prefix(b"gitdir: ").unwrap_or(line)))
        };
        if let Some(objects) = read(self.git_dir().join("objects/info/alternates")) {
            return objects.parent().map(Into::into);
        }
        let linked = read(self.home.join(self.name()).join(".git"))?;
        linked.parent().filter(|it| it.ends_with("worktrees"))?.parent().map(Into::into)
    }

    fn belongs_to(&self, repository: &Repository) -> bool {
        match self.owner() {
            Some(owner) => owner.repository == folder_id(&repository.common_dir),
            None => self.lender().as_ref() == Some(&repository.common_dir),
        }
    }
}

impl Repository {
    /// The runs that have left workspaces, references or racers' objects in this repository, and
    /// have no folder in any of its checkouts and projects. They are listed by id.
    pub fn orphaned_runs(&self) -> Result<BTreeMap<String, OrphanedRun>> {
        let mut lost = BTreeMap::<String, OrphanedRun>::new();
        let names = self.git.lines(&["for-each-ref", "--format=%(refname)", "refs/karajan"])?;
        // What was set aside and has outlived its run is for the user to delete.
        for name in names.iter().filter(|name| !name.starts_with("refs/karajan/kept/")) {
            if let Some(id) = name.split('/').find_map(id_at_start) {
                lost.entry(id.into()).or_default().references.push(name.into());
            }
        }
        for (id, home) in WorkspacePlace::parent_folders()?.iter().flat_map(|it| runs_in(it)) {
            let place = WorkspacePlace { home, in_place: false };
            if place.belongs_to(self) {
                lost.entry(id).or_default().places.push(place);
            }
        }
        for (id, _) in runs_in(&self.quarantines()) {
            lost.entry(id).or_default();
        }
        // Asked last, since a run that starts meanwhile has its folder before anything else.
        let known = if lost.is_empty() { BTreeSet::new() } else { self.known_runs()? };
        lost.retain(|id, _| !known.contains(id));
        Ok(lost)
    }

    /// The ids of the runs that have a folder in any checkout and project of this repository.
    fn known_runs(&self) -> Result<BTreeSet<String>> {
        let mut folders: Vec<_> =
            self.storage_folders().iter().flat_map(|it| entries(it)).collect();
        // The runs of an earlier release, and those that the user has linked elsewhere.
        let checkouts = self.git.run(&["worktree", "list", "--porcelain", "-z"])?;
        let checkouts = fields(&checkouts).filter_map(|it| it.strip_prefix(b"worktree "));
        for checkout in checkouts.map(to_path).chain([self.root.clone()]) {
            let list = ["ls-files", "-z", "--cached", "--others", "--directory"];
            let paths = self.git.in_folder(&checkout).paths(&list).unwrap_or_default();
            let tops = paths.iter().filter_map(|path| {
                path.ancestors().find(|folder| folder.ends_with(store::FOLDER_NAME))
            });
            let tops: BTreeSet<_> = tops.collect();
            folders.extend(tops.into_iter().map(|top| checkout.join(top).join("runs")));
        }
        Ok(folders.iter().flat_map(|it| runs_in(it)).map(|(id, _)| id).collect())
    }

    /// The folders in which the runs of each checkout lie.
    pub(in crate::workspace) fn storage_folders(&self) -> Vec<PathBuf> {
        let linked = entries(&self.common_dir.join("worktrees"));
        let others = linked.map(|it| it.join(store::STORAGE_FOLDER)).filter(|it| it.exists());
        let own = [&self.common_dir, &self.git_dir].map(|it| it.join(store::STORAGE_FOLDER));
        others.chain(own).collect()
    }
}

/// Whether the folder that was at `path` is still there, with one folder on the way to it renamed.
fn was_renamed(path: &Path, folder: FolderId) -> bool {
    let Some(parent) = path.ancestors().find(|it| it.exists()) else { return false };
    let rest: PathBuf = path.iter().skip(parent.iter().count() + 1).collect();
    entries(parent).any(|renamed| folder_id(&renamed.join(&rest)) == Some(folder))
}

/// The folders in `parent` that are named after a run, each with that run's id.
fn runs_in(parent: &Path) -> Vec<(String, PathBuf)> {
    let with_id = |path: PathBuf| Some((id_at_start(path.file_name()?.to_str()?)?.into(), path));
    entries(parent).filter(|path| path.is_dir()).filter_map(with_id).collect()
}

fn folder_id(folder: &Path) -> Option<FolderId> {
    folder.metadata().ok().map(|it| (it.dev(), it.ino()))
}
