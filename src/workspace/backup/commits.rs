//! The commits and stashes that were made in a stopped workspace's own git directory.
//!
//! Every reset empties that directory's store, so each commit in it is new, whether or not a name
//! leads to it. git reads a copy of the objects, and nothing else that a child could have written.

use std::path::{Path, PathBuf};

use super::search::BackupSearch;
use crate::error::Result;
use crate::store::is_real_folder;
use crate::workspace::files::{files_under, size_of};
use crate::workspace::repository::Git;
use crate::workspace::{BackupGuard, CommitId};

/// The most bytes of objects that are imported. A git directory that holds more is moved to the
/// backup whole, and stays out of the user's `.git`.
const LARGEST_STORE: u64 = 64 << 20;

/// Saves the commits that were made in the workspace since Karajan left.
pub fn save(search: &BackupSearch) -> Result<()> {
    let BackupSearch { guard, location, .. } = search;
    // A linked worktree of an earlier release has its commits in the user's store already.
    let head = std::fs::read_to_string(location.registration(&guard.repository).join("HEAD"));
    if let Ok(id) = head.as_deref().map(str::trim)
        && !id.is_empty()
        && id.bytes().all(|byte| byte.is_ascii_hexdigit())
    {
        guard.backup.keep_commit(&CommitId(id.into()), &guard.commits)?;
    }
    let git_dir = location.git_dir();
    if !is_real_folder(&git_dir) || !objects(&git_dir).any(|file| search.is_new(&file)) {
        return Ok(());
    }
    let may_import = !guard.is_confidential && size_of(&git_dir.join("objects")) <= LARGEST_STORE;
    if may_import && import(guard, &git_dir, &location.dir).unwrap_or(false) {
        return Ok(());
    }
    guard.backup.take(&git_dir, Path::new("worktree.git")).map(drop)
}

/// The files that hold the objects of a git directory.
pub fn objects(git_dir: &Path) -> impl Iterator<Item = PathBuf> {
    let store = git_dir.join("objects");
    let files = files_under(&store).filter(|file| file.file_type().is_file() && file.depth() == 2);
    files.map(walkdir::DirEntry::into_path).filter(move |it| !it.starts_with(store.join("info")))
}

/// Adds the commits to the backup's reference. Returns false if they do not belong in the user's
/// repository.
fn import(guard: &BackupGuard, git_dir: &Path, scratch_parent: &Path) -> Result<bool> {
    let (store, git) = (tempfile::tempdir_in(scratch_parent)?, &guard.repository.git);
    for file in objects(git_dir) {
        let Ok(path) = file.strip_prefix(git_dir.join("objects")) else { continue };
        let copy = store.path().join(path);
        copy.parent().map(fs_err::create_dir_all).transpose()?;
        fs_err::copy(&file, copy)?;
    }
    let own = git.env("GIT_OBJECT_DIRECTORY", store.path());
    let format = "--batch-check=%(objectsize) %(objecttype) %(objectname)";
    let listing = own.lines(&["cat-file", "--batch-all-objects", format])?;
    let commits: Vec<_> =
        listing.iter().filter_map(|it| Some(it.split_once(" commit ")?.1)).collect();
    if commits.is_empty() {
        return Ok(true);
    }
    let sizes = listing.iter().filter_map(|line| line.split(' ').next()?.parse::<u64>().ok());
    if sizes.fold(0, u64::saturating_add) > LARGEST_STORE {
        return Ok(false);
    }
    let both = git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", store.path());
    let tips = both.lines(&[&["merge-base", "--independent"], &commits[..]].concat())?;
    let mut args = vec!["rev-list", "--objects"];
    args.extend(tips.iter().map(String::as_str).chain(["--not", "--glob=refs/*"]));
    let wanted = both.run(&args)?;
    let content = own.run(&["cat-file", "--batch-all-objects", "--batch"])?;
    if has_ignored_file(git, &wanted)?
        || (guard.backup.holds_secret)(&String::from_utf8_lossy(&content))
    {
        return Ok(false);
    }
    let pack = both.feed(&["pack-objects", "--stdout", "-q"], &wanted)?;
    // Unpacking works out each object's name again, so a forged one displaces nothing.
    git.feed(&["unpack-objects", "-q"], &pack)?;
    for tip in tips {
        guard.backup.keep_commit(&CommitId(tip), &guard.commits)?;
    }
    Ok(true)
}

/// Whether the checkout ignores a path in this listing of objects, as after `git stash --all`.
fn has_ignored_file(git: &Git, objects: &[u8]) -> Result<bool> {
    let lines = objects.split(|&byte| byte == b'\n');
    let paths = lines.filter_map(|line| line.splitn(2, |&byte| byte == b' ').nth(1));
    let paths = paths.filter(|path| !path.is_empty());
    let input: Vec<u8> = paths.flat_map(|path| [b"./", path, b"\0"].concat()).collect();
    let check = git.env("GIT_LITERAL_PATHSPECS", "0").command(&["check-ignore", "-z", "--stdin"]);
    Ok(!check.output(&input)?.stdout.is_empty())
}
