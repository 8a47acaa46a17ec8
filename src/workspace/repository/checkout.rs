//! The user's own checkout, read as a tree.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::git::{Git, fields, to_path};
use super::index::{copy_index, is_nested_repository};
use crate::error::{Error, Result};
use crate::workspace::admission::candidates::ChangeInspector;
use crate::workspace::admission::{Admission, ExcludedPath, ExclusionCause, Staged};
use crate::workspace::{Repository, TreeId};
use crate::{process, text};

const MOST_NAMED: usize = 10;

/// The user's checkout, read as a change to some base.
pub struct WorkingChange {
    /// The files as a tree. If any path is excluded, it has only what the user has staged.
    pub tree: TreeId,
    pub excluded: Vec<ExcludedPath>,
    /// A sentence that names the untracked build products, which are left out without an objection.
    pub notice: Option<String>,
}

impl Repository {
    /// The paths that are staged, edited or untracked.
    pub fn uncommitted_work(&self) -> Result<Vec<PathBuf>> {
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all"];
        let untracked = ["--others", "--directory", "--no-empty-directory"];
        let (status, untracked) =
            process::both(|| self.git.run(&status), || self.git.list_files(&untracked));
        let status = status?;
        let edited = fields(&status).filter_map(|line| line.get(3..).map(to_path));
        Ok(edited.chain(untracked?).collect())
    }

    /// Locks the checkout for one run in place or one `apply`, until the file is dropped.
    pub fn reserve_checkout(&self) -> Result<std::fs::File> {
        let folder = fs_err::File::open(&self.root)?.into_file();
        folder.try_lock().map_err(|_| {
            Error::usage("another run is at work in this checkout", "wait, or drop --in-place")
        })?;
        Ok(folder)
    }

    #[cfg(test)]
    pub fn working_tree(&self) -> Result<TreeId> {
        let scratch = tempfile::tempdir()?;
        let (git, changed) = self.unstaged_paths(scratch.path(), &[])?;
        git.record(&changed)
    }

    /// The checkout as a change to `base`, uncommitted work included, but for the untracked files
    /// that are `left_out`. git stores neither those files nor excluded ones. The user's index is
    /// only read.
    pub fn working_change(&self, base: &TreeId, left_out: &[PathBuf]) -> Result<WorkingChange> {
        let scratch = tempfile::tempdir()?;
        let (git, changed) = self.unstaged_paths(scratch.path(), left_out)?;
        let Admission { mut admitted, mut excluded, .. } =
            ChangeInspector { repository: self, git: &git, base }.admit(changed, Staged::Judged)?;
        let is_left_behind =
            |it: &mut ExcludedPath| it.cause == ExclusionCause::Product && !it.is_staged;
        let products = excluded.extract_if(.., is_left_behind).map(|it| it.path);
        let products = text::bounded(products.collect::<Vec<_>>(), MOST_NAMED).join(", ");
        let notice = (!products.is_empty())
            .then(|| format!("untracked build products and core dumps are left out: {products}"));
        if !excluded.is_empty() {
            // The change will be rejected, so its files need not be stored. Files with a merge
            // conflict must be, or git could not write a tree.
            let unmerged = git.paths(&["diff-files", "-z", "--name-only", "--diff-filter=U"])?;
            admitted.retain(|path| unmerged.contains(path));
        }
        Ok(WorkingChange { tree: git.record(&admitted)?, excluded, notice })
    }

    /// Returns git with a copy of the user's index in `scratch`, and the paths at which the
    /// checkout differs from that index.
    fn unstaged_paths(&self, scratch: &Path, left_out: &[PathBuf]) -> Result<(Git, Vec<PathBuf>)> {
        let index = scratch.join("index");
        let git = self.git.with_index(&index);
        if self.git_dir.join("index").exists() {
            copy_index(&self.git_dir.join("index"), &index)?;
        }
        // Files that git was told not to look at are part of the working tree all the same.
        let hidden = git.entries()?.into_iter().filter(|(_, it)| it.is_hidden).map(|it| it.0);
        let hidden: Vec<_> = hidden.filter(|path| self.root.join(path).exists()).collect();
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            // This fails for a file with a merge conflict, which is not hidden in the first place.
            let _ = git.feed_paths(&["update-index", flag, "-z", "--stdin"], &hidden);
        }
        let mut changed = git.without_untouched(git.list_files(&["--modified", "--others"])?)?;
        let left_out: HashSet<_> = left_out.iter().collect();
        changed.retain(|path| !is_nested_repository(path) && !left_out.contains(path));
        Ok((git, changed))
    }
}
