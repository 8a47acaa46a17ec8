//! Saves whatever may be the user's work, before a run overwrites or removes it. The screen and the
//! manual call this "setting aside".
//!
//! Start at [`Backup`]. It keeps edits and commits under one git reference. Files that are ignored,
//! large or confidential go into a folder beside the workspace instead. A stopped workspace is
//! opened or removed through a [`guard::BackupGuard`], which first backs up what `search.rs` and
//! `commits.rs` find there.

mod commits;
pub(super) mod guard;
mod search;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use walkdir::WalkDir;

use crate::error::Result;
use crate::store::{self, remove_entry};
use crate::text;
use crate::workspace::admission::products::Product;
use crate::workspace::files::{files_under, have_same_content, paths_under};
use crate::workspace::{CommitId, Repository, TreeId, WorkspaceLocation};

/// The size of the largest file that is saved in the user's `.git`. A larger one is saved in the
/// folder.
pub const LARGEST_IN_GIT: u64 = 16 << 20;
/// How many files are saved in git at once. If there are more, they all go to the folder.
pub const MOST_IN_GIT: usize = 2000;
/// The part of the folder for what tests and builds wrote. It causes no notice.
const OUTPUT: &str = "output";
const MOST_NAMES: usize = 5;

/// The reference and the folder in which one run sets the user's work aside. Neither exists before
/// something is put there.
#[derive(Debug, Clone)]
pub struct Backup {
    repository: Repository,
    reference: String,
    /// The commit on which the reference's chain starts.
    base: CommitId,
    /// The folder for files. It holds folders `1`, `2` and so on, so that each version of a file
    /// can have its own path.
    folder: PathBuf,
    /// Whether a text holds a secret from one of the user's ignored files.
    pub(super) holds_secret: fn(&str) -> bool,
}

/// A description of something that was set aside, for the user.
#[derive(Debug)]
pub struct BackupItem {
    /// What it is, in the plural, such as "edits in your checkout (a.txt)".
    pub what: String,
    /// The reference or the folder that has it.
    pub location: String,
}

impl Backup {
    /// The backup of a run. `location` is the workspace of the run, or of one of its racers.
    pub fn new(
        repository: &Repository,
        reference: String,
        base: &CommitId,
        location: &WorkspaceLocation,
        holds_secret: fn(&str) -> bool,
    ) -> Self {
        let folder = folder_of(location);
        Self { repository: repository.clone(), reference, base: base.clone(), folder, holds_secret }
    }

    /// Whether `file` may be saved in git, from where a mirror push would publish it.
    pub(in crate::workspace) fn is_fit_for_git(&self, file: &Path) -> bool {
        let Some(found) = file.symlink_metadata().ok().filter(|it| it.is_file()) else {
            return true;
        };
        let is_unfit = |bytes: Vec<u8>| {
            Product::of(&bytes).is_some() || (self.holds_secret)(&String::from_utf8_lossy(&bytes))
        };
        found.len() <= LARGEST_IN_GIT && !std::fs::read(file).is_ok_and(is_unfit)
    }

    /// Saves `tree`, unless it is here already. `what` and `paths` say what it is saved for, in the
    /// commit's title.
    pub fn keep_tree(&self, tree: &TreeId, what: &str, paths: &[PathBuf]) -> Result<()> {
        // Reading roles run in parallel, and can get here at the same moment.
        static LOCK: Mutex<()> = Mutex::new(());
        let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        if self.log("%T")?.contains(&tree.0) {
            return Ok(());
        }
        self.append(tree, None, &format!("{what}{}", in_brackets(paths)))
    }

    /// Saves `commit` with its history, unless it is reachable from a reference or from one of the
    /// run's `own` commits.
    pub(in crate::workspace) fn keep_commit(
        &self,
        commit: &CommitId,
        own: &[CommitId],
    ) -> Result<()> {
        let mut args = vec!["rev-list", "--ignore-missing", "-1", &commit.0, "--not"];
        args.extend(own.iter().map(|it| it.0.as_str()).chain(["--glob=refs/*"]));
        if self.repository.git.run(&args)?.is_empty() {
            return Ok(());
        }
        let subject = text::headline(&self.repository.message_of(commit)?, 60);
        let title = format!("the commits up to {commit:.12} ({subject})");
        self.append(&self.repository.tree_of(commit)?, Some(commit), &title)
    }

    /// Adds a commit of `tree` to the reference's chain, with `merged` as its second parent.
    fn append(&self, tree: &TreeId, merged: Option<&CommitId>, title: &str) -> Result<()> {
        let old = self.repository.reference(&self.reference)?;
        let parents: Vec<_> =
            std::iter::once(old.as_ref().unwrap_or(&self.base)).chain(merged).collect();
        let commit = self.repository.commit_on(tree, &parents, title)?;
        self.repository.swap_reference(&self.reference, old.as_ref(), Some(&commit))
    }

    /// A line in this format for each commit of the chain, oldest first.
    fn log(&self, format: &str) -> Result<Vec<String>> {
        let Some(tip) = self.repository.reference(&self.reference)? else { return Ok(Vec::new()) };
        let (format, range) = (format!("--format={format}"), format!("{}..{tip}", self.base));
        let args = ["rev-list", "--first-parent", "--reverse", "--no-commit-header"];
        self.repository.git.lines(&[&args[..], &[&format, &range, "--"]].concat())
    }

    /// Moves the file or folder at `source` here, under the name `path`. Returns its new path.
    pub(in crate::workspace) fn take(&self, source: &Path, path: &Path) -> Result<PathBuf> {
        let target = free_path(&self.folder, path)?;
        move_entry(source, &target).map(|()| target)
    }

    /// Copies a file that has to stay where it is, unless the same content is here already under
    /// `path`.
    pub fn copy(&self, source: &Path, path: &Path) -> Result<()> {
        if self.numbered_folders().any(|numbered| have_same_content(source, &numbered.join(path))) {
            return Ok(());
        }
        copy_entry(source, &free_path(&self.folder, path)?)
    }

    /// Moves `saved`, a path that [`Backup::take`] returned, to `target`.
    pub(in crate::workspace) fn give_back(&self, saved: &Path, target: &Path) -> Result<()> {
        move_entry(saved, target)?;
        self.delete(saved)
    }

    /// Deletes a file that [`Backup::take`] returned, and of which there is another copy.
    pub(in crate::workspace) fn delete(&self, saved: &Path) -> Result<()> {
        remove_entry(saved)?;
        let above = saved.ancestors().skip(1).take_while(|it| it.starts_with(&self.folder));
        // Only an empty folder can be removed in this way.
        above.for_each(|folder| drop(std::fs::remove_dir(folder)));
        Ok(())
    }

    /// Moves `saved`, which was taken as `path`, among the output of tests and builds. Returns its
    /// new path.
    pub(in crate::workspace) fn mark_output(&self, saved: &Path, path: &Path) -> Result<PathBuf> {
        let target = free_path(&self.folder.join(OUTPUT), path)?;
        self.give_back(saved, &target).map(|()| target)
    }

    /// Whether the backup has files that seem to be the output of tests or builds. The user may
    /// still have written some of them.
    pub fn has_output(&self) -> bool {
        files_under(&self.folder.join(OUTPUT)).next().is_some()
    }

    /// The names of the reference and of the folder, leaving out either if it is empty.
    pub fn locations(&self) -> Result<Vec<String>> {
        let reference = self.repository.reference(&self.reference)?.map(|_| self.reference.clone());
        let folder = files_under(&self.folder).next().map(|_| self.folder.display().to_string());
        Ok(reference.into_iter().chain(folder).collect())
    }

    fn numbered_folders(&self) -> impl Iterator<Item = PathBuf> {
        store::entries(&self.folder).filter(|numbered| !numbered.ends_with(OUTPUT))
    }

    /// The items under the reference, oldest first.
    pub fn saved_in_git(&self) -> Result<Vec<BackupItem>> {
        let saved = |what| BackupItem { what, location: self.reference.clone() };
        Ok(self.log("%s")?.into_iter().map(saved).collect())
    }

    /// One item for all the files in the folder, if there are any.
    pub fn saved_as_files(&self) -> Option<BackupItem> {
        let paths: BTreeSet<_> =
            self.numbered_folders().flat_map(|it| paths_under(&it, &it)).collect();
        let paths = Vec::from_iter(paths);
        (!paths.is_empty()).then(|| BackupItem {
            what: format!("files that may be yours{}", in_brackets(&paths)),
            location: self.folder.display().to_string(),
        })
    }

    /// Every item that is here. They are read from the disk, so that the user is told of each item
    /// even after a crash.
    pub fn contents(&self) -> Result<Vec<BackupItem>> {
        Ok(self.saved_in_git()?.into_iter().chain(self.saved_as_files()).collect())
    }

    /// A value that changes whenever something is added to the backup.
    pub fn extent(&self) -> Result<(Option<CommitId>, usize)> {
        Ok((self.repository.reference(&self.reference)?, files_under(&self.folder).count()))
    }

    /// Deletes everything here, for good.
    pub fn discard(&self) -> Result<()> {
        self.repository.delete_reference(&self.reference)?;
        remove_entry(&self.folder)
    }
}

impl std::fmt::Display for BackupItem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} were set aside in {}", self.what, self.location)
    }
}

fn folder_of(location: &WorkspaceLocation) -> PathBuf {
    location.dir.with_extension("kept")
}

/// [`Backup::take`] for the run that has the workspace at `location`.
pub fn take_for(location: &WorkspaceLocation, source: &Path, path: &Path) -> Result<()> {
    move_entry(source, &free_path(&folder_of(location), path)?)
}

/// " (a, b and 3 more)", or nothing for no path.
fn in_brackets(paths: &[PathBuf]) -> String {
    let names = paths.iter().map(|path| text::headline(&path.to_string_lossy(), 100));
    let names = text::enumeration(names, MOST_NAMES);
    if paths.is_empty() { String::new() } else { format!(" ({names})") }
}

/// The full path for `path` in the first numbered folder under `top` where it is free. Its parent
/// folders are created.
fn free_path(top: &Path, path: &Path) -> Result<PathBuf> {
    let path: PathBuf = path.components().collect();
    let has_room = |numbered: &PathBuf| {
        let is_free = |part: &Path| match numbered.join(part).symlink_metadata() {
            Ok(found) => found.is_dir() && part != path,
            Err(_) => true,
        };
        path.ancestors().all(is_free)
    };
    let numbered = (1..u32::MAX).map(|number| top.join(number.to_string())).find(has_room);
    let target = numbered.unwrap_or_else(|| top.into()).join(&path);
    target.parent().map(crate::workspace::location::create_private_folder).transpose()?;
    Ok(target)
}

/// Moves a file or a folder, across file systems too.
fn move_entry(from: &Path, to: &Path) -> Result<()> {
    match fs_err::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let parent = from.parent().unwrap_or(from);
            // Renamed first, so that a save during the copy makes a new file and is not removed.
            let beside = tempfile::Builder::new().prefix(".karajan-").tempdir_in(parent)?.keep();
            let held = beside.join(from.file_name().unwrap_or_default());
            fs_err::rename(from, &held)?;
            if let Err(error) = copy_entry(&held, to) {
                if from.symlink_metadata().is_err() && std::fs::rename(&held, from).is_ok() {
                    remove_entry(&beside)?;
                }
                return Err(error);
            }
            remove_entry(&beside)
        }
        moved => Ok(moved?),
    }
}

/// Copies a file or a folder, and syncs each file. Links stay links. Pipes and sockets hold
/// nothing, and are left out.
fn copy_entry(from: &Path, to: &Path) -> Result<()> {
    for entry in WalkDir::new(from).follow_root_links(false) {
        let entry = entry.map_err(std::io::Error::from)?;
        let inside = entry.path().strip_prefix(from).unwrap_or(Path::new(""));
        let target: PathBuf = to.join(inside).components().collect();
        if entry.path_is_symlink() {
            fs_err::os::unix::fs::symlink(fs_err::read_link(entry.path())?, target)?;
        } else if entry.file_type().is_dir() {
            fs_err::create_dir(target)?;
        } else if entry.file_type().is_file() {
            fs_err::copy(entry.path(), &target)?;
            fs_err::File::open(target)?.sync_all()?;
        }
    }
    Ok(())
}
