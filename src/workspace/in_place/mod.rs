//! Runs in place, where the workspace is the user's own checkout. The user may be at work in it at
//! any moment, so each operation first saves what it would overwrite.
//!
//! Start at [`Workspace::restore_checkout`]. [`CheckoutGuard`] holds what such a run remembers.

mod authorship;
pub(super) mod guard;
pub(super) mod ignored_copies;
mod left_behind;
mod replacing;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use self::guard::CheckoutGuard;
use super::backup::MOST_IN_GIT;
use super::location::INDEX;
use super::repository::{copy_index, fields, is_nested_repository, is_present};
use super::worktree::{scan::Scan, submodules, trees::TreeCache};
use super::{Repository, TreeId, Workspace};
use crate::error::{Error, Result};
use crate::store::{is_real_folder, remove_entry};

/// The copy of Karajan's index that is being changed.
const NEXT_INDEX: &str = "next-index";

/// What git keeps in its directory while a command waits for the user, with that command.
const UNFINISHED: &[(&str, &str)] = &[
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("BISECT_LOG", "bisect"),
];

/// What the caller of [`Workspace::back_up_edits`] is about to do to the files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    Read,
    Overwrite,
}

impl Repository {
    /// Refuses a checkout that looks clean, but that a run could not give back as it found it.
    pub fn check_fit_for_run_in_place(&self) -> Result<()> {
        if let Some((_, verb)) = UNFINISHED.iter().find(|(it, _)| self.git_dir.join(it).exists()) {
            let problem = format!("a run in place cannot start in the middle of a `git {verb}`");
            return Err(Error::usage(problem, "finish or abort that first, or drop --in-place"));
        }
        if self.git.ask(&["config", "--bool", "core.sparseCheckout"])?.as_deref() == Some("true") {
            let hint = "drop --in-place, or run `git sparse-checkout disable`";
            return Err(Error::usage("a run in place cannot work in a sparse checkout", hint));
        }
        let Some(path) = self.hidden_edits()?.into_iter().next() else { return Ok(()) };
        Err(Error::usage(
            format!(
                "a run in place would overwrite your changes to {}, which skip-worktree or \
                 assume-unchanged hides from git",
                path.display()
            ),
            "drop --in-place, or clear the flag with `git update-index` and stash the changes",
        ))
    }

    /// The files that differ from the index although git was told not to look at them.
    fn hidden_edits(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git.run(&["ls-files", "-z", "-v", "--stage"])?;
        let hidden = fields(&listing).filter(|line| !line.starts_with(b"H"));
        let entries = hidden.filter_map(|line| line.get(2..)).filter(|it| !it.starts_with(b"16"));
        let input: Vec<u8> = entries.flat_map(|entry| [entry, b"\0"].concat()).collect();
        if input.is_empty() {
            return Ok(Vec::new());
        }
        let scratch = tempfile::tempdir()?;
        let git = self.git.with_index(&scratch.path().join(INDEX));
        git.feed(&["update-index", "-z", "--index-info"], &input)?;
        git.without_untouched(git.paths(&["ls-files", "-z", "--modified"])?)
    }
}

impl Workspace {
    /// [`Workspace::restore`] for a run in place.
    pub(super) fn restore_checkout(&self, guard: &CheckoutGuard, tree: &TreeId) -> Result<()> {
        // Reading roles run in parallel, and can get here at the same moment.
        static LOCK: Mutex<()> = Mutex::new(());
        let _lock = LOCK.lock().unwrap_or_else(PoisonError::into_inner);
        self.clear_handoff()?;
        let is_restored = {
            let cache = self.cache();
            cache.tree.as_ref() == Some(tree)
                && cache.scan.as_ref().is_some_and(|it| it.is_current() && it.is_restored)
        };
        if !is_restored {
            // git can fail to read a file that is being saved.
            let check_out = || self.check_out_over(guard, tree);
            check_out().or_else(|_| check_out()).or_else(|_| check_out())?;
            let sweep = |path: &Path, file: &Path| guard.sweep(&self.root, path, file);
            for path in self.git.untracked()? {
                self.untracked.sweep(&self.root, &path, &sweep)?;
            }
            self.restore_untracked(tree)?;
            *self.cache() = TreeCache { tree: Some(tree.clone()), scan: Some(Scan::restored()) };
        }
        guard.state().is_agent_editing = false;
        Ok(())
    }

    /// Saves the user's edits, and then makes the tracked files those of `tree`.
    fn check_out_over(&self, guard: &CheckoutGuard, tree: &TreeId) -> Result<()> {
        let current = self.back_up_edits(guard, Intent::Overwrite)?;
        if current == *tree {
            return Ok(());
        }
        *self.cache() = TreeCache::default();
        self.clear_the_way(guard, &current, tree)?;
        self.replace_files(guard, &current, tree)
    }

    /// In place, saves the edits that a snapshot is about to find, unless an agent is editing. They
    /// belong to no attempt, so they may be the user's.
    pub(super) fn back_up_before_snapshot(&self) -> Result<()> {
        let Some(guard) = &self.guard else { return Ok(()) };
        if guard.state().is_agent_editing {
            return guard.check_head(self.repository());
        }
        self.back_up_edits(guard, Intent::Read).map(drop)
    }

    /// In place, saves the edits at `paths` that were made between
    /// [`Self::back_up_before_snapshot`] and the snapshot `tree`.
    pub(super) fn back_up_late_edits(&self, tree: &TreeId, paths: &[PathBuf]) -> Result<()> {
        let Some(guard) = self.guard.as_ref().filter(|it| !it.state().is_agent_editing) else {
            return Ok(());
        };
        let is_fit = |path: &PathBuf| guard.backup.is_fit_for_git(&self.root.join(path));
        if (1..=MOST_IN_GIT).contains(&paths.len()) && paths.iter().all(is_fit) {
            return guard.backup.keep_tree(tree, "edits in your checkout", paths);
        }
        let mut present = paths.iter().filter(|path| is_present(&self.root, path));
        present.try_for_each(|path| guard.backup.copy(&self.root.join(path), path))
    }

    /// Saves every edit that Karajan's index does not have, and then records it there. Returns the
    /// index's tree. It fails if the user has switched to another branch or commit.
    pub(super) fn back_up_edits(&self, guard: &CheckoutGuard, intent: Intent) -> Result<TreeId> {
        guard.check_head(self.repository())?;
        for (path, copy) in guard.ignored_copies.lost(&self.root) {
            guard.displace(&path, &copy)?;
        }
        let cache = std::mem::take(&mut *self.cache()).tree;
        let mut tree = cache.map_or_else(|| self.git.write_tree(), Ok)?;
        let edits = self.edits_for_git(guard, intent)?;
        if !edits.is_empty() {
            // The index never holds an edit that is not saved, whenever the process dies.
            let next = self.next_index()?;
            let found = self.git.with_index(&next).record(&edits)?;
            let written = self.repository().written_between(&tree, &found)?;
            if !written.is_empty() {
                guard.backup.keep_tree(&found, "edits in your checkout", &written)?;
            }
            fs_err::rename(next, self.location.dir.join(INDEX))?;
            tree = found;
        }
        self.save_staged(guard, &tree)?;
        self.cache().tree = Some(tree.clone());
        Ok(tree)
    }

    /// A copy of Karajan's index, which is to be changed and then renamed into its place.
    pub(super) fn next_index(&self) -> Result<PathBuf> {
        let next = self.location.dir.join(NEXT_INDEX);
        remove_entry(&next.with_extension("lock"))?;
        copy_index(&self.location.dir.join(INDEX), &next).map(|()| next)
    }

    /// The changed files that can be saved in git. Other changed files are moved to the backup if
    /// they are about to be overwritten.
    fn edits_for_git(&self, guard: &CheckoutGuard, intent: Intent) -> Result<Vec<PathBuf>> {
        let scan = self.scan(None)?;
        let mut edits = self.new_files(&scan)?;
        // A file that is left out here is untracked, so `CheckoutGuard::sweep` will back it up.
        edits.retain(|path| {
            let file = self.root.join(path);
            !is_nested_repository(path)
                && !guard.ignored_copies.knows(&file)
                && guard.backup.is_fit_for_git(&file)
        });
        if edits.len() > MOST_IN_GIT {
            edits.clear();
        }
        let modules = submodules::list(&self.git)?;
        let modified = self.git.without_untouched(scan.modified)?;
        for path in modified.into_iter().filter(|path| !modules.contains_key(path)) {
            let file = self.root.join(&path);
            let is_for_git = if is_real_folder(&file) {
                !file.join(".git").exists()
            } else {
                guard.backup.is_fit_for_git(&file)
                    && !self.untracked.is_by_product(&path)
                    && !self.is_rewritten_by_tests(&path)?
            };
            if !is_for_git && intent == Intent::Read {
                continue;
            }
            if !is_for_git && let Ok(file) = self.files().locate(&path) {
                guard.sweep(&self.root, &path, &file)?;
            }
            edits.push(path);
        }
        Ok(edits)
    }

    /// Saves what the user has staged, if it is neither in HEAD nor in `found`, the tree of the
    /// files.
    fn save_staged(&self, guard: &CheckoutGuard, found: &TreeId) -> Result<()> {
        let (repository, mut state) = (self.repository(), guard.state());
        let (index, copy) =
            (repository.git_dir.join(INDEX), self.location.dir.join("staged-index"));
        let time = index.metadata().and_then(|it| it.modified()).ok();
        let Some(head) = state.head.commit.clone().filter(|_| time != state.staged.0) else {
            return Ok(());
        };
        remove_entry(&copy.with_extension("lock"))?;
        // There is no tree during a conflict, whose sides are in commits anyway.
        let staged = match copy_index(&index, &copy) {
            Ok(()) => self.git.with_index(&copy).ask(&["write-tree"])?.map(TreeId),
            Err(_) => None,
        };
        if let Some(staged) = staged.as_ref().filter(|it| state.staged.1.as_ref() != Some(it))
            && !state.is_agent_editing
        {
            let unlike_files: HashSet<_> =
                repository.written_between(found, staged)?.into_iter().collect();
            let mut paths = repository.written_between(&repository.tree_of(&head)?, staged)?;
            paths.retain(|path| unlike_files.contains(path));
            if !paths.is_empty() {
                guard.backup.keep_tree(staged, "staged changes", &paths)?;
            }
        }
        state.staged = (time, staged);
        Ok(())
    }

    /// Moves to the backup whatever is untracked and stands where `tree` has a file or needs a
    /// folder. git would silently remove an ignored file there.
    fn clear_the_way(&self, guard: &CheckoutGuard, current: &TreeId, tree: &TreeId) -> Result<()> {
        let differences = self.repository().differences(current, tree)?;
        let tracked = differences.iter().filter(|it| it.had_file());
        let tracked: HashSet<&Path> = tracked.map(|it| it.path.as_path()).collect();
        let added = differences.iter().filter(|it| !tracked.contains(it.path.as_path()));
        for wanted in added.filter(|it| it.has_file()) {
            let mut on_the_way: Vec<_> = wanted.path.ancestors().collect();
            on_the_way.pop();
            let is_end =
                |path: &&Path| *path == wanted.path || !is_real_folder(&self.root.join(path));
            let Some(end) = on_the_way.into_iter().rev().find(is_end) else { continue };
            if tracked.contains(end) || self.root.join(end).symlink_metadata().is_err() {
                continue;
            }
            let has_tracked = tracked.iter().any(|path| path.starts_with(end));
            let mut obstacles = if has_tracked { self.git.untracked()? } else { vec![end.into()] };
            obstacles.retain(|path| path.starts_with(end));
            for path in obstacles {
                let file = self.files().locate(&path)?;
                if self.untracked.is_kept(&path) || self.untracked.has_kept_in(&path) {
                    guard.displace(&path, &file)?;
                } else {
                    guard.sweep(&self.root, &path, &file)?;
                }
            }
        }
        Ok(())
    }
}
