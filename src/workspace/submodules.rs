//! Submodules in a worktree, cloned from the user's own: no network, and no change to their config.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::git::{Git, fields};
use crate::error::Result;

#[derive(Debug)]
pub(super) struct Submodule {
    pub path: PathBuf,
    commit: String,
}

/// Those in the index of `git`.
pub(super) fn list(git: &Git) -> Result<Vec<Submodule>> {
    if !git.dir().join(".gitmodules").exists() {
        return Ok(Vec::new());
    }
    let listing = git.run(&["ls-files", "-z", "--stage"])?;
    let read = |line: &[u8]| {
        let line = line.strip_prefix(b"160000 ")?;
        let commit = String::from_utf8_lossy(line.split(|&byte| byte == b' ').next()?).into_owned();
        let path = line.splitn(2, |&byte| byte == b'\t').nth(1)?;
        Some(Submodule { path: OsStr::from_bytes(path).into(), commit })
    };
    Ok(fields(&listing).filter_map(read).collect())
}

/// Also undoes edits inside them, which no commit of the outer repository could deliver.
/// One that the user has not checked out stays empty here too.
pub(super) fn check_out(git: &Git, users_root: &Path) -> Result<()> {
    for Submodule { path, commit } in list(git)? {
        let (theirs, ours) = (users_root.join(&path), git.dir().join(&path));
        if !theirs.join(".git").exists() {
            continue;
        }
        if !ours.join(".git").exists() {
            let clone = ["clone", "--quiet", "--shared", "--no-checkout", "--"].map(OsStr::new);
            Git::new(users_root)
                .run(&[&clone[..], &[theirs.as_os_str(), ours.as_os_str()]].concat())?;
        }
        let inner = Git::new(&ours);
        inner.run(&["checkout", "--quiet", "--force", "--detach", &commit])?;
        inner.run(&["clean", "--quiet", "--force", "-d"])?;
        check_out(&inner, &theirs)?;
    }
    Ok(())
}
