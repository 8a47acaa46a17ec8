//! Listing, comparing and copying plain files, without git.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, BufRead, Read};
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::{Error, Result};

/// A file's inode, size and time of change. Every edit changes the stamp, since no program can set
/// the time of change back.
pub(super) type FileStamp = (u64, u64, i64, i64);

pub(super) fn stamp(file: &Metadata) -> FileStamp {
    (file.ino(), file.len(), file.ctime(), file.ctime_nsec())
}

/// Whether a file claims to be older than its last change, as after `touch -d`, `cp -p` or `mv`.
pub(super) fn is_backdated(file: &Metadata) -> bool {
    (file.mtime(), file.mtime_nsec()) < (file.ctime(), file.ctime_nsec())
}

/// A hash of a link's target, or else of a file's bytes.
pub(super) fn content_hash(file: &Path, is_link: bool) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    if is_link {
        hasher.write(file.read_link()?.as_os_str().as_bytes());
    } else {
        let (mut file, mut block) = (std::fs::File::open(file)?, Vec::new());
        while file.by_ref().take(1 << 16).read_to_end(&mut block)? > 0 {
            hasher.write(&block);
            block.clear();
        }
    }
    Ok(hasher.finish())
}

/// Copies a file without copying its blocks, where the file system can share them.
pub(super) fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let failure = |error| Error::failed(format!("could not copy {}: {error}", from.display()));
    reflink_copy::reflink_or_copy(from, to).map(drop).map_err(failure)
}

/// The paths of the [`files_under`] `top`, relative to `root`.
pub(super) fn paths_under(top: &Path, root: &Path) -> Vec<PathBuf> {
    files_under(top).filter_map(|it| Some(it.path().strip_prefix(root).ok()?.into())).collect()
}

/// Everything at or under `top` that is not a folder. No link is followed.
pub(super) fn files_under(top: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let entries = WalkDir::new(top).follow_root_links(false).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir())
}

/// Whether one of `paths` lies inside `folder`.
pub(super) fn has_below(paths: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    let mut later = paths.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
    later.next().is_some_and(|path| path.starts_with(folder))
}

/// The size in bytes of a file, or of all that is in a folder.
pub(super) fn size_of(top: &Path) -> u64 {
    files_under(top).filter_map(|file| file.metadata().ok()).map(|it| it.len()).sum()
}

/// Whether these are two plain files with the same bytes, or two links to the same place.
pub(super) fn have_same_content(a: &Path, b: &Path) -> bool {
    let compare = || -> io::Result<bool> {
        let (first, second) = (a.symlink_metadata()?, b.symlink_metadata()?);
        if !(first.is_file() && second.is_file() && first.len() == second.len()) {
            return Ok(a.read_link()? == b.read_link()?);
        }
        let open = |path| std::fs::File::open(path).map(io::BufReader::new);
        let (mut a, mut b) = (open(a)?, open(b)?);
        loop {
            let (left, right) = (a.fill_buf()?, b.fill_buf()?);
            let length = left.len().min(right.len());
            if length == 0 || left[..length] != right[..length] {
                return Ok(left.is_empty() && right.is_empty());
            }
            a.consume(length);
            b.consume(length);
        }
    };
    compare().unwrap_or(false)
}
