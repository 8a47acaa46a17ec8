//! The user's own checkout, read as a tree.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::git::fields;
use super::index::{copy_index, is_nested_repository};
use super::{Repository, TreeId};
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

    #[cfg(test)]
    pub fn working_tree(&self) -> Result<TreeId> {
        self.working_tree_without(&[])
    }

    /// The checkout as it is, uncommitted work included, but for these untracked files, which git
    /// then does not store either. The user's index is only read.
    pub fn working_tree_without(&self, left_out: &[PathBuf]) -> Result<TreeId> {
        let scratch = tempfile::tempdir()?;
        let index = scratch.path().join("index");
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
        git.record(&changed)
    }
}
