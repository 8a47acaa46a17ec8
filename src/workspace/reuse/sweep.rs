//! Removes from a workspace's files all that must not pass to the next workspace.
//!
//! It walks the files itself, since git shows no pipe, no `.git` in a tracked folder and no
//! permission but the executable bit.

use std::collections::BTreeSet;
use std::fs::{Metadata, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::store::{is_real_folder, remove_entry};
use crate::workspace::Repository;
use crate::workspace::files::has_below;
use crate::workspace::location::INDEX;
use crate::workspace::worktree::submodules;

/// One walk over a workspace's files that removes all but the listed ones.
pub(super) struct Sweep<'a> {
    root: &'a Path,
    /// The workspace's own folder, which has the indexes.
    own_folder: &'a Path,
    /// The untracked files and folders that stay as they are.
    kept: BTreeSet<PathBuf>,
    /// The files that stay if they are such as git writes.
    tracked: BTreeSet<PathBuf>,
    /// The permissions that a new folder gets.
    folder_mode: u32,
}

impl<'a> Sweep<'a> {
    pub fn new(root: &'a Path, own_folder: &'a Path, kept: BTreeSet<PathBuf>) -> Result<Self> {
        let probe = own_folder.join("new-folder");
        fs_err::create_dir_all(&probe)?;
        let folder_mode = fs_err::metadata(&probe)?.mode() & 0o777;
        remove_entry(&probe)?;
        Ok(Self { root, own_folder, kept, tracked: BTreeSet::new(), folder_mode })
    }

    /// Spares the files in the index, and those of the submodules that the user has checked out.
    pub fn keep_tracked_files(&mut self, repository: &Repository) -> Result<()> {
        let above = self.root.parent().unwrap_or(self.root);
        let mut indexes = submodules::indexes_in(self.own_folder, above);
        indexes.push((self.root.into(), self.own_folder.join(INDEX)));
        // Each submodule comes after the repository that holds it.
        indexes.sort();
        let mut repositories = BTreeSet::from([PathBuf::new()]);
        for (folder, index) in &indexes {
            let top = folder.strip_prefix(self.root).unwrap_or(folder);
            if !repositories.contains(top) || !repository.root.join(top).join(".git").exists() {
                remove_entry(index)?;
                continue;
            }
            for (path, found) in repository.git_for(self.root).with_index(index).entries()? {
                let set = if found.entry.is_blob() { &mut self.tracked } else { &mut repositories };
                set.insert(top.join(path));
            }
        }
        Ok(())
    }

    pub fn run(&self) -> Result<()> {
        if !is_real_folder(self.root) {
            return Err(Error::failed(format!("{} is no folder", self.root.display())));
        }
        let mut folders = vec![PathBuf::new()];
        while let Some(folder) = folders.pop() {
            let full_path = self.root.join(&folder);
            if fs_err::metadata(&full_path)?.mode() & 0o777 != self.folder_mode {
                fs_err::set_permissions(&full_path, Permissions::from_mode(self.folder_mode))?;
            }
            for entry in fs_err::read_dir(&full_path)?.collect::<Result<Vec<_>, _>>()? {
                let (path, found) = (folder.join(entry.file_name()), entry.metadata()?);
                if self.kept.contains(&path) || self.is_as_checked_out(&path, &found) {
                    continue;
                }
                if found.is_dir()
                    && (has_below(&self.tracked, &path) || has_below(&self.kept, &path))
                {
                    folders.push(path);
                } else {
                    remove_entry(&entry.path())?;
                }
            }
        }
        Ok(())
    }

    /// Whether `path` is tracked, and has no further link and no permissions of someone's choice.
    fn is_as_checked_out(&self, path: &Path, found: &Metadata) -> bool {
        let modes = [self.folder_mode, self.folder_mode & 0o666];
        let is_plain =
            found.is_file() && found.nlink() == 1 && modes.contains(&(found.mode() & 0o7777));
        (is_plain || found.is_symlink()) && self.tracked.contains(path)
    }
}
