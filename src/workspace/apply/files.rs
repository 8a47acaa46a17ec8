//! Single files: told from their earlier selves, and moved or copied in one step.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::AGAIN;
use crate::error::{Error, Result};
use crate::store::if_found;
use crate::workspace::files::content_hash;

/// A copy has this name, beside its destination, until it is whole.
const PARTIAL: &str = ".karajan-apply.partial";

/// What a file or a link holds. Its times are no part of that.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct FileDigest {
    is_link: bool,
    is_executable: bool,
    /// If another release hashes otherwise, it takes the file for edited and leaves it alone.
    hash: u64,
}

impl FileDigest {
    /// `None` if there is no file or link at `path`.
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

/// What is at `path`, without following a link there or on the way from `root`.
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

/// Renames, also to another file system. `to` is never missing or half written.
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

/// Where a copy to `to` that was cut short has left its part.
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

/// The error for a file operation of which the user knows only `path`.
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
