//! The index and the objects that a merge is made with, in place of the user's.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::staging::Staging;
use crate::error::Result;
use crate::workspace::repository::{Git, IndexEntry, copy_index};
use crate::workspace::{Repository, TreeEntry, TreeId};

/// The user's repository, with a copy of its index and an object store that has the user's as an
/// alternate, both in `staging`.
pub(super) fn scratch_repository(users: &Repository, staging: &Staging) -> Result<Repository> {
    let index = staging.path("index");
    if users.git_dir.join("index").exists() {
        copy_index(&users.git_dir.join("index"), &index)?;
    }
    let settings = ["core.sparseCheckout=false", "index.sparse=false", "core.fsync=none"];
    let git = settings.into_iter().fold(users.git.with_index(&index), |git, it| git.setting(it));
    users.writing_to(&staging.path("objects"), &git)
}

/// The entries of the index. Files with a merge conflict are taken out of it first, since no tree
/// can hold them.
pub(super) fn read_index(git: &Git) -> Result<BTreeMap<PathBuf, IndexEntry>> {
    let mut entries = git.entries()?;
    let unmerged: Vec<_> = entries.extract_if(.., |it| it.1.is_unmerged).map(|it| it.0).collect();
    git.feed_paths(&["update-index", "--force-remove", "-z", "--stdin"], &unmerged)?;
    Ok(entries.into_iter().collect())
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
