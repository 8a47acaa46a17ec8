//! The index and the objects that a merge is made with, in place of the user's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::staging::Staging;
use crate::error::Result;
use crate::workspace::repository::git::{Git, fields};
use crate::workspace::repository::index::copy_index;
use crate::workspace::{Repository, TreeEntry, TreeId};

/// A file in the user's index.
pub(super) struct IndexEntry {
    pub entry: TreeEntry,
    /// Whether it has the skip-worktree flag, so that being missing does not make it deleted.
    pub is_skipped: bool,
    /// Whether it has that flag or assume-unchanged.
    pub is_hidden: bool,
}

/// `users`, with a copy of its index and a store of objects that borrows theirs.
pub(super) fn scratch_repository(users: &Repository, staging: &Staging) -> Result<Repository> {
    let index = staging.path("index");
    if users.git_dir.join("index").exists() {
        copy_index(&users.git_dir.join("index"), &index)?;
    }
    let settings = ["core.sparseCheckout=false", "index.sparse=false", "core.fsync=none"];
    let git = settings.into_iter().fold(users.git.with_index(&index), |git, it| git.setting(it));
    users.writing_to(&staging.path("objects"), &git)
}

/// Files with a merge conflict are taken out of the index, since no tree can hold them.
pub(super) fn read_index(git: &Git) -> Result<BTreeMap<PathBuf, IndexEntry>> {
    let (mut tracked, mut unmerged) = (BTreeMap::new(), Vec::new());
    for line in fields(&git.run(&["ls-files", "-z", "-v", "--stage"])?) {
        let mut halves = line.splitn(2, |&byte| byte == b'\t');
        let header = String::from_utf8_lossy(halves.next().unwrap_or_default());
        let path = PathBuf::from(OsStr::from_bytes(halves.next().unwrap_or_default()));
        if let [tag, mode, object, "0"] = header.split(' ').collect::<Vec<_>>()[..]
            && let Some(entry) = TreeEntry::listed(mode, object)
        {
            let (is_skipped, is_hidden) = (tag.eq_ignore_ascii_case("S"), tag != "H");
            tracked.insert(path, IndexEntry { entry, is_skipped, is_hidden });
        } else {
            unmerged.push(path);
        }
    }
    git.feed_paths(&["update-index", "--force-remove", "-z", "--stdin"], &unmerged)?;
    Ok(tracked)
}

/// [`Git::set_entries`] with the removals first, since a file may make way for a folder.
pub(super) fn set_entries(
    git: &Git,
    mut entries: Vec<(&PathBuf, Option<&TreeEntry>)>,
    any_id: &TreeId,
) -> Result<()> {
    entries.sort_by_key(|(_, entry)| entry.is_some());
    git.set_entries(entries, any_id)
}
