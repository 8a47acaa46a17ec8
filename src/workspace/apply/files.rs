//! Operations on single files: noticing an edit, and moving or copying in one step.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::AGAIN;
use crate::error::{Error, Result};
use crate::store::if_found;
use crate::workspace::files::content_hash;

/// The name that a copy has, beside its destination, until it is complete.
const PARTIAL: &str = ".karajan-apply.partial";

/// A digest of what a file or a link holds, by which an edit is noticed. The file's times are no
/// part of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FileDigest {
    is_link: bool,
    is_executable: bool,
    /// The hash of the content. A release that hashes otherwise takes the file for edited, and so
    /// leaves it alone.
    hash: u64,
}

impl FileDigest {
    /// The digest of the file or link at `path` under `root`, or `None` if there is none.
    pub fn of(root: &Path, path: &Path) -> Result<Option<Self>> {
        let found = look(root, path).map_err(failure("read", path))?;
        let found = found.filter(|it| it.is_file() || it.is_symlink());
        found.map(|it| Self::read(&root.join(path), &it)).transpose().map_err(failure("read", path))
    }

    fn read(file: &Path, found: &Metadata) -> io::Result<Self> {
        let is_link = found.is_symlink();
        let is_executable = !is_link && found.mode() & 0o100 != 0;
        Ok(Self { is_link, is_executable, hash: content_hash(file, is_link)? })
    }
}

/// The metadata of what is at `path`, without following a link there or on the way from `root`.
pub(super) fn look(root: &Path, path: &Path) -> io::Result<Option<Metadata>> {
    let (mut full_path, mut found) = (root.to_owned(), Some(root.metadata()?));
    for name in path {
        if !found.is_some_and(|it| it.is_dir()) {
            return Ok(None);
        }
        full_path.push(name);
        found = if_found(full_path.symlink_metadata())?;
    }
    Ok(found)
}

/// Whether the folders list `path` with these very letters, on a file system that may ignore case.
pub(super) fn is_spelled_so(root: &Path, path: &Path) -> bool {
    path.ancestors().filter_map(|it| it.parent().zip(it.file_name())).all(|(folder, name)| {
        let mut entries = fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name() == name)
    })
}

pub(super) fn without_case(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

/// Moves a file, across file systems too. `to` is never missing or half written.
pub(super) fn transfer(from: &Path, to: &Path) -> io::Result<()> {
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            copy(from, to).and_then(|()| fs::remove_file(from))
        }
        renamed => renamed,
    }
}

/// Gives a file a second name, which takes no room where the file system has hard links.
pub(super) fn duplicate(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| copy(from, to))
}

/// The file that a copy to `to` leaves behind if it is cut short.
pub(super) fn partial_copy(to: &Path) -> PathBuf {
    to.with_file_name(PARTIAL)
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let (partial, found) = (partial_copy(to), from.symlink_metadata()?);
    let write = || {
        if found.is_symlink() {
            return std::os::unix::fs::symlink(fs::read_link(from)?, &partial);
        }
        let mut copy = File::create_new(&partial)?;
        copy.set_permissions(found.permissions())?;
        io::copy(&mut File::open(from)?, &mut copy)?;
        copy.set_modified(found.modified()?)?;
        copy.sync_all()
    };
    write().and_then(|()| fs::rename(&partial, to)).inspect_err(|_| drop(fs::remove_file(&partial)))
}

/// Words the error of a file operation in terms of `path`, the only path that the user knows.
pub(super) fn failure(verb: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        let error = Error::failed(format!("could not {verb} {}: {cause}", path.display()));
        match cause.kind() {
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                let access = if verb == "read" { "readable" } else { "writable" };
                error.hint(format!("make it and its folder {access}, {AGAIN}"))
            }
            _ => error,
        }
    }
}
