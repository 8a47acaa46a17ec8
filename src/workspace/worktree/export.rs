//! A copy of a workspace's tree with nothing else in it, for a tool that sends files elsewhere.

use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::process::{self, Environment};
use crate::workspace::Workspace;
use crate::workspace::files::copy_file;
use crate::workspace::repository::Git;

impl Workspace {
    /// Copies the files of the tree that the workspace is at, and of its submodules, into `folder`.
    /// Whatever is ignored or was copied in stays behind, as does a link that leads out of the
    /// copy.
    pub fn export(&self, folder: &Path) -> Result<()> {
        fs_err::create_dir_all(folder)?;
        let folder = fs_err::canonicalize(folder)?;
        let mut links = Vec::new();
        copy_tracked_files(&self.git, &self.environment(), &folder, &mut links)?;
        // The links come last, so that no file is written through one.
        for (destination, link) in &links {
            fs_err::os::unix::fs::symlink(destination, link)?;
        }
        for (_, link) in &links {
            if !link.canonicalize().is_ok_and(|real| real.starts_with(&folder)) {
                fs_err::remove_file(link)?;
            }
        }
        Ok(())
    }
}

/// Copies the files in the index of `git` to `folder`. Each link is not made but added to `links`,
/// as its destination and its path in `folder`. `confined` is for git in a submodule, whose
/// configuration a child can write.
fn copy_tracked_files(
    git: &Git,
    confined: &Environment,
    folder: &Path,
    links: &mut Vec<(PathBuf, PathBuf)>,
) -> Result<()> {
    let root = fs_err::canonicalize(&git.dir)?;
    for path in git.paths(&["ls-files", "-z", "--deduplicate"])? {
        process::check_interrupt()?;
        let (source, copy) = (root.join(&path), folder.join(&path));
        // An agent can write a submodule's index, and so name any path.
        let is_real = |folder: &Path| folder.canonicalize().is_ok_and(|real| real == folder);
        let is_inside = path.is_relative() && source.parent().is_some_and(is_real);
        // A sparse checkout lacks some of its files.
        let Some(found) = source.symlink_metadata().ok().filter(|_| is_inside) else { continue };
        fs_err::create_dir_all(copy.parent().unwrap_or(folder))?;
        if found.is_symlink() {
            links.push((fs_err::read_link(&source)?, copy));
        } else if found.is_file() {
            // On a file system that ignores case, two paths can be one file.
            let _ = std::fs::remove_file(&copy);
            copy_file(&source, &copy)?;
        } else if source.join(".git").exists() {
            let inner = Git::with_environment(&source, confined.clone()).shared_with_children();
            copy_tracked_files(&inner, confined, &copy, links)?;
        }
    }
    Ok(())
}
