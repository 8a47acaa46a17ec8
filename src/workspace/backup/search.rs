//! Finds and saves the user's work in a stopped run's workspace.
//!
//! Start at [`save_work`]. The search uses the workspace's git directory, index and records, but
//! needs none of them. If any is missing, it saves more files, to be safe.

use std::collections::{BTreeSet, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::guard::STOPPED;
use super::{LARGEST_IN_GIT, MOST_IN_GIT, commits};
use crate::error::Result;
use crate::store::{Confined, is_real_folder, read_json, remove_entry};
use crate::workspace::covering::uncover;
use crate::workspace::files::{have_same_content, size_of};
use crate::workspace::location::{INDEX, UNTRACKED_RECORD};
use crate::workspace::repository::{Git, copy_index, is_nested_repository};
use crate::workspace::untracked::UntrackedFiles;
use crate::workspace::worktree::submodules;
use crate::workspace::{BackupGuard, WorkspaceLocation};

/// The time of a file's last change, in seconds and nanoseconds by the file system's clock.
type ChangeTime = (i64, i64);

/// One search of a workspace for the user's work.
pub(super) struct BackupSearch<'a> {
    pub guard: &'a BackupGuard,
    pub location: &'a WorkspaceLocation,
    root: PathBuf,
    /// When Karajan stopped working in the workspace, if that is known.
    stopped: Option<ChangeTime>,
    /// The workspace's record of its untracked files, or `None` if that is lost or damaged.
    untracked: Option<UntrackedFiles>,
}

/// Saves the user's commits and files from the workspace at `location`. If the files cannot be
/// sorted out, the whole workspace is moved to the backup.
pub(super) fn save_work(guard: &BackupGuard, location: &WorkspaceLocation) -> Result<()> {
    let replied = guard.replied_at.map(|at| (at.as_second(), at.subsec_nanosecond().into()));
    let search = BackupSearch {
        guard,
        location,
        root: location.root(&guard.repository),
        stopped: replied.or_else(|| changed_at(&location.dir.join(STOPPED))),
        untracked: read_json(&location.dir.join(UNTRACKED_RECORD)),
    };
    uncover(&search.root, &location.dir);
    commits::save(&search)?;
    if !is_real_folder(&search.root) || !search.is_anything_touched() {
        return Ok(());
    }
    match search.save_files() {
        // An error with a hint, such as a full disk, is one that the user can mend.
        Err(error) if !error.is_interrupt() && error.hint.is_none() => {
            remove_entry(&location.dir.join(UNTRACKED_RECORD))?;
            guard.backup.take(&search.root, Path::new("worktree")).map(drop)
        }
        saved => saved,
    }
}

impl BackupSearch<'_> {
    /// Whether this file or folder may have changed since Karajan left.
    pub fn is_new(&self, full_path: &Path) -> bool {
        self.stopped.is_none() || changed_at(full_path) > self.stopped
    }

    /// Whether `path` in the workspace, or a folder above it, may have changed since Karajan left.
    /// Moving a folder in changes the time of none of the files in it.
    fn is_touched(&self, path: &Path) -> bool {
        let mut on_the_way = path.ancestors().filter(|it| !it.as_os_str().is_empty());
        on_the_way.any(|it| self.is_new(&self.root.join(it)))
    }

    /// Whether any file may have changed since Karajan left. It writes nothing, so an untouched
    /// workspace can be removed from a full disk.
    fn is_anything_touched(&self) -> bool {
        let is_skipped = |path: &Path| self.guard.repository.rules().is_always_ignored(path);
        self.walk(Path::new(""), is_skipped).any(|path| self.is_new(&self.root.join(path)))
    }

    /// The paths of `top` and of all under it, from the root, without what `is_skipped`.
    fn walk<'s>(
        &'s self,
        top: &Path,
        is_skipped: impl Fn(&Path) -> bool + 's,
    ) -> impl Iterator<Item = PathBuf> + 's {
        let inside = move |it: &Path| it.strip_prefix(&self.root).unwrap_or(it).to_owned();
        let top: PathBuf = self.root.join(top).components().collect();
        let entries = WalkDir::new(top).follow_root_links(false).into_iter();
        let entries = entries.filter_entry(move |it| !is_skipped(&inside(it.path())));
        entries.flatten().map(move |it| inside(it.path()))
    }

    fn save_files(&self) -> Result<()> {
        self.save_submodules()?;
        self.take_repository_in(Path::new(""))?;
        let scratch = tempfile::tempdir_in(&self.location.dir)?;
        let git = self.git_with_index(&scratch.path().join(INDEX))?;
        let modules = submodules::list(&git)?;
        let mut edited = git.without_untouched(git.modified()?)?;
        edited.retain(|path| !modules.contains_key(path));
        let added = self.added_files(&git)?;
        self.take_ignored_files(&git, &added)?;
        let is_changed = |path: &PathBuf| self.locate(path).is_none() || self.is_touched(path);
        let edits = edited.into_iter().chain(added).filter(is_changed).collect();
        self.save_edits(&git, edits)
    }

    /// git for the workspace, with a copy of Karajan's index at `index`, or with a new index if
    /// that is damaged.
    fn git_with_index(&self, index: &Path) -> Result<Git> {
        let (repository, location) = (&self.guard.repository, self.location);
        let has_file_modes = location.has_file_modes();
        let (git, ..) =
            repository.prepare_git_dir(&self.root, location.git_dir(), has_file_modes)?;
        let git = git.shared_with_children().with_index(index);
        if copy_index(&location.dir.join(INDEX), index).is_ok() && git.run(&["ls-files"]).is_ok() {
            return Ok(git);
        }
        remove_entry(index)?;
        for tree in &self.guard.trees {
            if repository.has_tree(tree)? {
                return git.run(&["read-tree", &tree.0]).map(|_| git);
            }
        }
        Ok(git)
    }

    /// The new files that a snapshot would hold.
    fn added_files(&self, git: &Git) -> Result<Vec<PathBuf>> {
        let mut added = git.list_files(&["--others"])?;
        let mut has_taken = false;
        for nested in added.iter().filter(|path| is_nested_repository(path)) {
            has_taken |= self.take_repository_in(nested)?;
        }
        if has_taken {
            return self.added_files(git);
        }
        // When the edits are adopted, the snapshot itself backs up any file that is too large.
        let largest = if self.guard.adopts_edits { u64::MAX } else { LARGEST_IN_GIT };
        added.retain(|path| {
            let is_work = match &self.untracked {
                Some(record) => !record.is_by_product(path) && !record.built.contains(path),
                // It may be one of `workspace.copy`, with secrets in it.
                None => !self.in_checkout(path).exists(),
            };
            is_work && (is_nested_repository(path) || size_of(&self.root.join(path)) <= largest)
        });
        Ok(added)
    }

    /// Moves a repository that someone made in `folder` to the backup. Returns whether there was
    /// one.
    fn take_repository_in(&self, folder: &Path) -> Result<bool> {
        let path = folder.join(".git");
        let found = self.locate(&path).filter(|it| is_real_folder(it) && self.is_touched(&path));
        let Some(repository) = found else { return Ok(false) };
        self.guard.backup.take(&repository, &path)?;
        Ok(true)
    }

    /// Moves to the backup the untracked files that no snapshot holds, which the next restore would
    /// remove.
    fn take_ignored_files(&self, git: &Git, added: &[PathBuf]) -> Result<()> {
        let added: HashSet<&Path> = added.iter().map(PathBuf::as_path).collect();
        let is_skipped = |path: &Path| {
            added.contains(path)
                || git.rules.is_always_ignored(path)
                || git.rules.is_dependency_or_cache(&self.root, path)
                || self.root.join(path).join("CACHEDIR.TAG").exists()
        };
        for top in git.untracked()? {
            for path in self.walk(&top, &is_skipped).collect::<Vec<_>>() {
                if let Some(file) = self.locate(&path).filter(|it| it.is_file() || it.is_symlink())
                    && self.may_be_users(&path, &file)
                {
                    self.guard.backup.take(&file, &path)?;
                }
            }
        }
        Ok(())
    }

    /// Whether an untracked file has changed since Karajan left, and is neither a tool's output nor
    /// a copy from the checkout.
    fn may_be_users(&self, path: &Path, file: &Path) -> bool {
        let original = self.in_checkout(path);
        let is_output = self.untracked.as_ref().is_some_and(|record| {
            let is_copy = original.exists();
            record.built.contains(path)
                || (!is_copy && (record.is_by_product(path) || record.is_kept(path)))
        });
        let original = original.canonicalize().ok().filter(|_| !file.is_symlink());
        let is_copy = original.map_or_else(
            || file.is_symlink() && self.in_checkout(path).is_symlink(),
            |original| have_same_content(file, &original),
        );
        !is_output && !is_copy && self.is_touched(path)
    }

    /// Saves `edits`, which are the new files and the tracked ones that differ from the index. They
    /// go into git where they may, and are otherwise copied as files.
    fn save_edits(&self, git: &Git, mut edits: Vec<PathBuf>) -> Result<()> {
        let BackupGuard { backup, adopts_edits, is_confidential, .. } = self.guard;
        let is_rewritten =
            |path: &PathBuf| self.untracked.as_ref().is_some_and(|it| it.rewritten.contains(path));
        edits.retain(|path| !is_nested_repository(path));
        let is_unfit =
            |path: &mut PathBuf| self.locate(path).is_some_and(|it| !backup.is_fit_for_git(&it));
        let mut as_files: Vec<_> = if *adopts_edits {
            // A snapshot leaves out an edit of the lines that the tests rewrite.
            edits.drain(..).filter(is_rewritten).collect()
        } else {
            edits.extract_if(.., is_unfit).collect()
        };
        if *is_confidential || edits.len() > MOST_IN_GIT || self.save_in_git(git, &edits).is_err() {
            as_files.extend(edits);
        }
        for path in as_files {
            if let Some(file) = self.locate(&path).filter(|it| !is_real_folder(it)) {
                backup.copy(&file, &path)?;
            }
        }
        Ok(())
    }

    /// Saves the files as a tree, unless the run's own trees have all the `edits`.
    fn save_in_git(&self, git: &Git, edits: &[PathBuf]) -> Result<()> {
        if edits.is_empty() {
            return Ok(());
        }
        let (found, repository) = (git.record(edits)?, &self.guard.repository);
        let mut unknown: BTreeSet<_> = edits.iter().cloned().collect();
        for tree in &self.guard.trees {
            let written = repository.written_between(tree, &found)?.into_iter();
            unknown = written.filter(|path| unknown.contains(path)).collect();
        }
        if unknown.is_empty() {
            return Ok(());
        }
        self.guard.backup.keep_tree(&found, "edits in the worktree", &Vec::from_iter(unknown))
    }

    /// Saves the edits and the commits inside submodules as files, since no tree can hold them.
    fn save_submodules(&self) -> Result<()> {
        let modules = submodules::checked_out(self.location);
        for (folder, index) in &modules {
            let Ok(top) = folder.strip_prefix(&self.root) else { continue };
            if Confined::to(&self.root).resolve(top).ok().as_ref() != Some(folder) {
                continue;
            }
            // Karajan writes its index after the files.
            let since = changed_at(index).max(self.stopped);
            let (dot_git, is_new) = (folder.join(".git"), |it: &Path| changed_at(it) > since);
            if is_real_folder(&dot_git) && commits::objects(&dot_git).any(|it| is_new(&it)) {
                self.guard.backup.take(&dot_git, &top.join(".git"))?;
            }
            // git gives up on a submodule whose settings are damaged. The next restore remakes it.
            remove_entry(&dot_git)?;
            let is_skipped = |path: &Path| {
                let is_nested = |(other, _): &(PathBuf, _)| *other == self.root.join(path);
                self.guard.repository.rules().is_always_ignored(path)
                    || (path != top && modules.iter().any(is_nested))
            };
            for path in self.walk(top, is_skipped) {
                let file = self.root.join(&path);
                if !is_real_folder(&file) && is_new(&file) {
                    self.guard.backup.copy(&file, &path)?;
                }
            }
        }
        Ok(())
    }

    /// The real path of `path`, or `None` if nothing is there or a link leads out of the workspace.
    fn locate(&self, path: &Path) -> Option<PathBuf> {
        Confined::to(&self.root).locate(path).ok().filter(|it| it.symlink_metadata().is_ok())
    }

    fn in_checkout(&self, path: &Path) -> PathBuf {
        self.guard.repository.root.join(path)
    }
}

/// The time of the last change at `path`. No program can set this time back, and a move changes it
/// too.
fn changed_at(path: &Path) -> Option<ChangeTime> {
    path.symlink_metadata().ok().map(|it| (it.ctime(), it.ctime_nsec()))
}
