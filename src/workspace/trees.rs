//! A workspace, read as a tree and set to any tree.
//!
//! It has an index of its own, so nothing that an agent does to git's index or HEAD can hide an
//! edit. Looking at every file is the one cost that grows with a repository, so it is skipped
//! where no child has run since the last look.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{MutexGuard, PoisonError};

use super::checkout::{is_nested_repository, list_files, record};
use super::git::fields;
use super::leftovers::remove;
use super::worktree::HANDOFF;
use super::{CommitId, Entry, TreeId, Workspace, dependencies, submodules};
use crate::error::Result;
use crate::process::Era;
use crate::store;

#[derive(Debug, Default)]
pub(super) struct Known {
    /// What the private index holds.
    tree: Option<TreeId>,
    /// When the tracked files last matched it.
    matched: Option<Era>,
    /// When there was last no stray file beside them.
    swept: Option<Era>,
    /// Where agents were last left to find HEAD, and git's files as they were then.
    detached: Option<(CommitId, Stamps)>,
}

/// Inodes and times of change. git replaces a file whenever it writes one.
type Stamps = [Option<(u64, i64, i64)>; 2];

impl Workspace {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn note_checkout(&self, tree: TreeId, commit: &CommitId) {
        let detached = Some((commit.clone(), self.stamps()));
        *self.known() =
            Known { tree: Some(tree), matched: Some(Era::now()), swept: None, detached };
    }

    pub(super) fn note_swept(&self) {
        self.known().swept = Some(Era::now());
    }

    fn stamps(&self) -> Stamps {
        let git_dir = self.place.git_dir(self.repository());
        let stamp = |name| {
            git_dir.join(name).metadata().ok().map(|it| (it.ino(), it.ctime(), it.ctime_nsec()))
        };
        ["HEAD", "index"].map(stamp)
    }

    pub fn snapshot(&self) -> Result<TreeId> {
        let (now, mut known) = (Era::now(), self.known());
        let before = known.tree.take();
        if let Some(tree) =
            before.as_ref().filter(|_| known.matched == Some(now) && known.swept == Some(now))
        {
            return Ok(known.tree.insert(tree.clone()).clone());
        }
        let (changed, is_complete) = self.changed_files()?;
        let tree = match before.filter(|_| changed.is_empty()) {
            Some(tree) => tree,
            None => record(&self.git, &changed)?,
        };
        known.matched = is_complete.then_some(now);
        Ok(known.tree.insert(tree).clone())
    }

    /// Also says whether that is all of them, with none left out as no part of the work.
    fn changed_files(&self) -> Result<(Vec<PathBuf>, bool)> {
        let mut changed = list_files(&self.git, &["--modified", "--others"])?;
        let count = changed.len();
        changed.retain(|path| !self.leftovers.is_by_product(path));
        if !self.place.in_place
            && let Some(nested) = changed.iter().find(|path| is_nested_repository(path))
            && self.root.join(nested).join(".git").symlink_metadata().is_ok()
        {
            // A scaffolding tool ran `git init`. Its files are the work; its repository is not.
            remove(&self.root.join(nested).join(".git"))?;
            return self.changed_files();
        }
        let submodules = submodules::list(&self.git)?;
        changed.retain(|path| {
            !is_nested_repository(path) && !submodules.iter().any(|module| module.path == *path)
        });
        let is_complete = changed.len() == count;
        Ok((changed, is_complete))
    }

    /// The new and edited text files of at most `limit` bytes. Unlike a snapshot, it stores nothing.
    pub fn edited_texts(&self, limit: usize) -> Result<BTreeMap<String, String>> {
        let read = |path: PathBuf| {
            let file = self.root.join(&path);
            file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= limit as u64)?;
            Some((path.into_os_string().into_string().ok()?, std::fs::read_to_string(file).ok()?))
        };
        let edited = list_files(&self.git, &["--modified", "--others"])?.into_iter();
        Ok(edited.filter(|path| !self.leftovers.is_by_product(path)).filter_map(read).collect())
    }

    /// Afterwards the files are those of `tree`, the dependencies, and nothing else.
    /// A file that is rewritten gets a new time, so build tools notice.
    pub fn restore(&self, tree: &TreeId) -> Result<()> {
        let (now, mut known) = (Era::now(), self.known());
        let is_same = known.tree.take().as_ref() == Some(tree);
        let (has_matched, is_swept) = (known.matched == Some(now), known.swept == Some(now));
        remove(&self.dir.join(store::FOLDER_NAME).join(HANDOFF))?;
        if !(is_same && has_matched && is_swept) {
            let strays = if is_same { self.strays(!has_matched)? } else { None };
            let strays = match strays {
                Some(strays) => strays,
                None => {
                    self.git.run(&["read-tree", "--reset", "-u", &tree.0])?;
                    if is_swept { Vec::new() } else { self.strays(false)?.unwrap_or_default() }
                }
            };
            strays.iter().try_for_each(|path| self.leftovers.sweep(&self.root, path))?;
            self.restore_untracked()?;
        }
        (known.tree, known.matched, known.swept) = (Some(tree.clone()), Some(now), Some(now));
        Ok(())
    }

    /// Everything untracked, in one pass. `None` if tracked files were to be checked, and differ.
    fn strays(&self, check_tracked: bool) -> Result<Option<Vec<PathBuf>>> {
        let mut args = vec!["ls-files", "-z", "-t", "--others", "--directory"];
        args.extend(check_tracked.then_some("--modified"));
        let listing = self.git.run(&args)?;
        Ok(fields(&listing)
            .map(|line| Some(OsStr::from_bytes(line.strip_prefix(b"? ")?).into()))
            .collect())
    }

    fn restore_untracked(&self) -> Result<()> {
        fs_err::create_dir_all(&self.dir)?;
        if !self.place.in_place {
            submodules::check_out(&self.git, &self.repository().root)?;
        }
        self.borrow_files()
    }

    /// Makes the next [`Workspace::restore`] write these files from the repository, whatever
    /// a git filter made of them on the way in.
    pub fn discard<'a>(&self, paths: impl Iterator<Item = &'a Path>) -> Result<()> {
        self.known().tree = None;
        let files = paths.map(|path| self.root.join(path));
        let is_inside = |file: &PathBuf| file.canonicalize().is_ok_and(|real| real == *file);
        files.filter(|file| file.is_file() && is_inside(file)).try_for_each(|file| remove(&file))
    }

    pub(super) fn borrow_files(&self) -> Result<()> {
        let users_root = &self.repository().root;
        self.borrowed.iter().try_for_each(|path| dependencies::copy(users_root, &self.root, path))
    }

    pub fn edit_tree(&self, tree: &TreeId, edits: &[(PathBuf, Option<Entry>)]) -> Result<TreeId> {
        self.repository().edit_tree(tree, edits, &self.scratch()?.path().join("index"))
    }

    /// Gives agents a `git status` and a `git diff` that start from `commit`. No file changes.
    pub fn detach_at(&self, commit: &CommitId) -> Result<()> {
        if !self.place.in_place {
            if self.known().detached == Some((commit.clone(), self.stamps())) {
                return Ok(());
            }
            for lock in ["index.lock", "HEAD.lock"] {
                remove(&self.place.git_dir(self.repository()).join(lock))?;
            }
        }
        self.public_git.run(&["update-ref", "--no-deref", "HEAD", &commit.0])?;
        // The first keeps the index's cache of file times, but balks at what an agent hid in it.
        let read = self.public_git.run(&["read-tree", "--reset", &commit.0]);
        read.or_else(|_| self.public_git.run(&["read-tree", &commit.0]))?;
        self.known().detached = Some((commit.clone(), self.stamps()));
        Ok(())
    }

    /// Leaves the user's checkout clean, on `branch` or else detached at `commit`.
    pub fn hand_back(&self, commit: &CommitId, branch: Option<&str>) -> Result<()> {
        self.restore(&self.repository().tree_of(commit)?)?;
        self.detach_at(commit)?;
        if let Some(branch) = branch {
            self.public_git.run(&["symbolic-ref", "HEAD", &format!("refs/heads/{branch}")])?;
        }
        self.public_git.ask(&["update-index", "-q", "--refresh"]).map(drop)
    }
}
