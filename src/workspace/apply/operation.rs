//! One operation on a file of the checkout, and how it is undone.
//!
//! Undoing goes by what is on the disk, so it can follow a kill at any instant, and be done twice.

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::AGAIN;
use super::files::{self, FileDigest, failure, look};
use super::staging::Staging;
use crate::error::{Error, Result};

/// One action at one path of the checkout.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct FileOperation {
    /// The path in the checkout. It is not a `PathBuf`, which JSON holds only if it is UTF-8.
    path: OsString,
    pub action: FileAction,
}

/// What an operation does, with what it needs to be undone.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) enum FileAction {
    Write { old: Option<FileDigest>, new: FileDigest },
    Remove { old: FileDigest },
    MakeFolder,
    RemoveFolder { mode: u32 },
}

impl FileOperation {
    pub fn new(path: &Path, action: FileAction) -> Self {
        Self { path: path.into(), action }
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    pub fn is_of_file(&self) -> bool {
        matches!(self.action, FileAction::Write { .. } | FileAction::Remove { .. })
    }

    /// Whether git could check out the operation's path. A plan is a file, which anyone may have
    /// written.
    pub fn is_in_checkout(&self) -> bool {
        let is_plain =
            |it| matches!(it, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
        !self.path.is_empty() && self.path().components().all(is_plain)
    }

    /// Carries the operation out. A file that it replaces or removes is saved first.
    pub fn take(&self, staging: &Staging) -> Result<()> {
        let (path, file) = (self.path(), staging.root.join(self.path()));
        let save = |by: fn(&Path, &Path) -> io::Result<()>| {
            fs::create_dir_all(staging.old(path.parent().unwrap_or(Path::new(""))))?;
            by(&file, &staging.old(path))
        };
        match self.action {
            FileAction::Write { old, .. } => {
                self.expect(staging, old)?;
                let saved = old.map_or(Ok(()), |_| save(files::duplicate));
                let written = saved.and_then(|()| files::transfer(&staging.incoming(path), &file));
                written.map_err(failure("write", path))
            }
            FileAction::Remove { old } => {
                self.expect(staging, Some(old))?;
                save(files::transfer).map_err(failure("remove", path))
            }
            FileAction::MakeFolder => fs::create_dir(&file).map_err(failure("make", path)),
            FileAction::RemoveFolder { .. } => {
                fs::remove_dir(&file).map_err(failure("remove", path))
            }
        }
    }

    /// Fails unless the file is still as it was when it was merged.
    fn expect(&self, staging: &Staging, old: Option<FileDigest>) -> Result<()> {
        if FileDigest::of(staging.root, self.path())? == old {
            return Ok(());
        }
        let problem = format!("{} was edited while `apply` was at work", self.path().display());
        Err(Error::failed(problem).hint(format!("let whatever writes to it finish, {AGAIN}")))
    }

    /// Undoes the operation, if it was carried out. Returns false if the file has been edited
    /// since, and so is left as it is.
    pub fn undo(&self, staging: &Staging) -> Result<bool> {
        let (path, file) = (self.path(), staging.root.join(self.path()));
        let has_folder = || {
            let folder = look(staging.root, path.parent().unwrap_or(Path::new("")));
            folder.is_ok_and(|found| found.is_some_and(|it| it.is_dir()))
        };
        let is_vacant = || has_folder() && file.symlink_metadata().is_err();
        if has_folder() {
            let _ = fs::remove_file(files::partial_copy(&file));
        }
        let (saved, incoming) = (staging.old(path), staging.incoming(path));
        let is_saved = has_file(&staging.old(""), path);
        let put_back = || files::transfer(&saved, &file).map_err(failure("put back", path));
        let holds = |content| FileDigest::of(staging.root, path).map(|found| found == content);
        match self.action {
            FileAction::Write { .. } if has_file(&staging.incoming(""), path) => {}
            FileAction::Write { old, .. } if holds(old)? => {}
            FileAction::Write { new, .. } if !holds(Some(new))? => return Ok(false),
            FileAction::Write { old: Some(_), .. } if !is_saved => return Ok(false),
            FileAction::Write { old: Some(_), .. } => put_back()?,
            FileAction::Write { old: None, .. } => {
                // A file that is among the incoming files marks its operation as not done.
                let removed = fs::rename(&file, incoming).or_else(|_| fs::remove_file(&file));
                removed.map_err(failure("remove", path))?;
            }
            FileAction::Remove { .. } if !is_saved => {}
            FileAction::Remove { .. } if is_vacant() => put_back()?,
            FileAction::Remove { old } if holds(Some(old))? => {}
            FileAction::Remove { .. } => return Ok(false),
            // It stays if anyone has put a file there.
            FileAction::MakeFolder if has_folder() => drop(fs::remove_dir(&file)),
            FileAction::RemoveFolder { mode } if is_vacant() => fs::create_dir(&file)
                .and_then(|()| fs::set_permissions(&file, Permissions::from_mode(mode)))
                .map_err(failure("put back", path))?,
            FileAction::MakeFolder | FileAction::RemoveFolder { .. } => {}
        }
        if is_saved && self.is_of_file() {
            // Only the earlier versions of edited files are to be kept.
            let _ = fs::remove_file(saved);
        }
        Ok(true)
    }
}

fn has_file(root: &Path, path: &Path) -> bool {
    look(root, path).is_ok_and(|found| found.is_some_and(|it| !it.is_dir()))
}
