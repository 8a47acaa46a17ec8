//! Copies into a workspace what the user's checkout has and git does not.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

use super::stamps::CheckoutDependencies;
use crate::error::{Error, Result};
use crate::process;
use crate::text::{self, path::join};
use crate::workspace::files::{copy_file, have_same_content, is_backdated};
use crate::workspace::{DependencyStore, Project, Workspace};

impl Project {
    /// The untracked files of the user's checkout that `workspace.copy` and `.workspaceinclude`
    /// name.
    pub fn files_to_copy(&self, patterns: &[String]) -> Result<Vec<PathBuf>> {
        let git = &self.repository.git;
        let mut files = Vec::new();
        if let Ok(included) = text::read(&self.repository.root.join(".worktreeinclude")) {
            let mut args = vec!["ls-files", "-z", "--others", "--ignored"];
            let patterns =
                included.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
            args.extend(patterns.flat_map(|pattern| ["-x", pattern]));
            if args.contains(&"-x") {
                files = git.paths(&args)?;
            }
        }
        if !patterns.is_empty() {
            let wanted = glob_set(&self.prefix, patterns)?;
            let untracked = git.paths(&["ls-files", "-z", "--others"])?.into_iter();
            files.extend(untracked.filter(|path| path.ancestors().any(|it| wanted.is_match(it))));
        }
        Ok(files)
    }
}

fn glob_set(prefix: &str, patterns: &[String]) -> Result<GlobSet> {
    let bad = |error| Error::usage(format!("workspace.copy: {error}"), "correct the pattern");
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let Some(path) = join(&globset::escape(prefix), pattern.trim_start_matches('/')) else {
            let problem = format!("workspace.copy: `{pattern}` is outside the repository");
            return Err(Error::usage(problem, "fetch it with `workspace.setup` instead"));
        };
        let glob = GlobBuilder::new(&path).literal_separator(true).build();
        set.add(glob.map_err(bad)?);
    }
    set.build().map_err(bad)
}

impl Workspace {
    /// Gives the workspace those of the `users` dependencies that it lacks. Returns the paths of
    /// all their folders and files.
    pub(in crate::workspace) fn take_checkouts_dependencies(
        &self,
        users: &CheckoutDependencies,
    ) -> Result<Vec<PathBuf>> {
        let (users_root, mut taken) = (&self.repository().root, Vec::new());
        for path in &users.stores {
            match self.rules().store_at(users_root, path) {
                _ if self.is_tracked_in_base(path)? => continue,
                Some(DependencyStore::Layered(_)) if self.root.join(path).exists() => {}
                Some(DependencyStore::Layered(it)) => (it.create)(users_root, &self.root, path)?,
                _ if users_root.join(path).is_dir() => drop(self.files().make_folder(path)?),
                _ => {}
            }
            for (part, stamp) in users.parts.iter().filter(|(part, _)| part.starts_with(path)) {
                self.copy_part(part, *stamp, part == path)?;
            }
            taken.push(path.clone());
        }
        Ok(taken)
    }

    pub(in crate::workspace) fn is_tracked_in_base(&self, path: &Path) -> Result<bool> {
        self.base().map_or(Ok(false), |base| self.repository().has_path(base, path))
    }

    /// Copies one of the checkout's untracked files, unless the workspace has an exact copy. A new
    /// copy would make a compiler build again whatever includes the file.
    pub(in crate::workspace) fn refresh_copy(&self, path: &Path) -> Result<()> {
        let (users_root, copy) = (&self.repository().root, self.root.join(path));
        let original = users_root.join(path);
        let both = copy.symlink_metadata().ok().zip(original.symlink_metadata().ok());
        let is_exact = both.is_some_and(|(ours, theirs)| {
            ours.is_file()
                && ours.nlink() == 1
                && ours.mode() == theirs.mode()
                && !is_backdated(&ours)
        }) && self.files().resolve(path).is_ok_and(|real| real == copy)
            && have_same_content(&copy, &original);
        if is_exact { Ok(()) } else { self.copy_from(users_root, path) }
    }

    /// Copies the file or folder at `path` under `source` to the same path in the workspace. Links
    /// stay links, and one that leads into `source` is pointed at the workspace. If `path` is
    /// itself a link, it is followed, or the copy would lead back to the user's files.
    pub(in crate::workspace) fn copy_from(&self, source: &Path, path: &Path) -> Result<()> {
        let follows_link = true;
        self.copy_entry(source, path, follows_link)
    }

    /// [`Self::copy_from`], with a choice of whether a link at `path` itself is followed.
    pub(in crate::workspace) fn copy_entry(
        &self,
        source: &Path,
        path: &Path,
        follows_link: bool,
    ) -> Result<()> {
        let path: PathBuf = path.components().collect();
        self.files().make_way(&path)?;
        let top = source.join(&path);
        for entry in WalkDir::new(&top).follow_root_links(follows_link).into_iter().flatten() {
            process::check_interrupt()?;
            let target = relocate(entry.path(), source, &self.root);
            let is_followed = follows_link && entry.depth() == 0;
            if entry.file_type().is_dir() || (is_followed && top.is_dir()) {
                fs_err::create_dir_all(target)?;
            } else if entry.file_type().is_file() || (is_followed && top.is_file()) {
                copy_file(entry.path(), &target)?;
                let mut menders = self.rules().all(|it| it.relocate_copy);
                menders.try_for_each(|mend| mend(&target, source, &self.root))?;
            } else if entry.path_is_symlink() {
                let destination = relocate(&fs_err::read_link(entry.path())?, source, &self.root);
                fs_err::os::unix::fs::symlink(destination, target)?;
            }
        }
        Ok(())
    }
}

/// The place under `to` of a path under `from`. Any other path stays as it is.
pub fn relocate(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.into(), |it| to.join(it).components().collect())
}
