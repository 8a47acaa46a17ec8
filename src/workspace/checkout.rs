//! The user's own checkout: read as a tree, and written to only by `apply`.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{Git, fields, first_line};
use super::index::{copy_index, is_nested_repository};
use super::{CommitId, Repository, TreeId};
use crate::error::{Error, Result};
use crate::process;

impl Repository {
    /// The paths that are staged, edited or untracked.
    pub fn uncommitted_work(&self) -> Result<Vec<PathBuf>> {
        let status =
            ["status", "--porcelain", "-z", "--no-renames", "-uno", "--ignore-submodules=all"];
        let untracked = ["--others", "--directory", "--no-empty-directory"];
        let (status, untracked) =
            process::both(|| self.git.run(&status), || self.git.list_files(&untracked));
        let status = status?;
        let edited =
            fields(&status).filter_map(|line| Some(OsStr::from_bytes(line.get(3..)?).into()));

        Ok(edited.chain(untracked?).collect())
    }

    /// Held by the one run that works in this checkout.
    pub fn reserve_checkout(&self) -> Result<std::fs::File> {
        let folder = fs_err::File::open(&self.root)?.into_file();
        folder.try_lock().map_err(|_| {
            Error::usage("another run is at work in this checkout", "wait, or drop --in-place")
        })?;
        Ok(folder)
    }

    /// The checkout as it is, uncommitted work included. The user's index is only read.
    pub fn working_tree(&self) -> Result<TreeId> {
        self.working_tree_without(&[])
    }

    /// The same without these untracked files, which git then does not store either.
    pub fn working_tree_without(&self, left_out: &[PathBuf]) -> Result<TreeId> {
        let scratch = tempfile::tempdir()?;
        self.index_working_tree(scratch.path(), left_out).map(|(_, tree)| tree)
    }

    /// Merges the change from `base` to `result` into the checkout's files, or changes nothing.
    /// Returns how many files changed.
    pub fn apply(&self, base: &CommitId, result: &TreeId) -> Result<usize> {
        let scratch = tempfile::tempdir()?;
        let (git, current) = self.index_working_tree(scratch.path(), &[])?;
        let ours = self.commit(&current, base, "The checkout")?;
        let theirs = self.commit(result, base, "The run")?;
        let args =
            ["merge-tree", "--write-tree", "--name-only", "--no-messages", &ours.0, &theirs.0];
        let merge = self.git.command(&args).output(&[])?;
        let mut conflicts: Vec<String> =
            String::from_utf8_lossy(&merge.stdout).lines().skip(1).map(str::to_owned).collect();
        if !merge.status.success() && conflicts.is_empty() {
            let cause = String::from_utf8_lossy(&merge.stderr);
            return Err(Error::failed(format!("`git merge-tree` failed: {}", cause.trim())));
        }
        let merged = TreeId(first_line(&merge.stdout));
        let differences = self.differences(&current, &merged)?;
        // git would overwrite an ignored file without a word.
        let is_replaced =
            |path: &Path| differences.iter().any(|it| it.old.is_some() && it.path == path);
        let is_occupied = |path: &Path, wanted: &Path| {
            let found = self.root.join(path).symlink_metadata();
            found.is_ok_and(|found| path == wanted || !found.is_dir()) && !is_replaced(path)
        };
        let added = differences.iter().filter(|it| it.old.is_none()).map(|it| it.path.as_path());
        let in_the_way = added.filter_map(|path| path.ancestors().find(|it| is_occupied(it, path)));
        conflicts.extend(in_the_way.map(|path| path.display().to_string()));
        if !conflicts.is_empty() {
            return Err(Error::conflict(format!(
                "nothing was applied, because the run and your checkout both changed {}",
                conflicts.join(", ")
            )));
        }
        git.run(&["read-tree", "-m", "-u", &current.0, &merged.0])?;
        Ok(differences.len())
    }

    fn index_working_tree(&self, scratch: &Path, left_out: &[PathBuf]) -> Result<(Git, TreeId)> {
        let index = scratch.join("index");
        let git = self.git.with_index(&index);
        if self.git_dir.join("index").exists() {
            copy_index(&self.git_dir.join("index"), &index)?;
        }
        // Files that git was told not to look at are part of the working tree all the same.
        let listing = git.run(&["ls-files", "-z", "-v"])?;
        let hidden: Vec<PathBuf> = fields(&listing)
            .filter(|line| !line.starts_with(b"H"))
            .filter_map(|line| Some(OsStr::from_bytes(line.get(2..)?).into()))
            .filter(|path| self.root.join(path).exists())
            .collect();
        for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
            // This fails for a file with a merge conflict, which is not hidden in the first place.
            let _ = git.feed_paths(&["update-index", flag, "-z", "--stdin"], &hidden);
        }
        let mut changed = git.without_untouched(git.list_files(&["--modified", "--others"])?)?;
        let left_out: HashSet<_> = left_out.iter().collect();
        changed.retain(|path| !is_nested_repository(path) && !left_out.contains(path));
        let tree = git.record(&changed)?;
        Ok((git, tree))
    }
}
