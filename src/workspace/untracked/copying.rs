//! Copies into a workspace what the user's checkout has and git does not.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::process;
use crate::text::{self, path::join};
use crate::workspace::files::copy_file;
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
    /// Gives the workspace the dependencies among the checkout's `untracked` paths. Returns the
    /// paths that it made.
    pub(in crate::workspace) fn take_checkouts_dependencies(
        &self,
        untracked: Vec<PathBuf>,
    ) -> Result<Vec<PathBuf>> {
        let (users_root, mut copied) = (&self.repository().root, Vec::new());
        for path in untracked {
            match self.rules().store_at(users_root, &path) {
                None => continue,
                Some(_) if self.root.join(&path).exists() => continue,
                Some(DependencyStore::Layered(it)) => (it.create)(users_root, &self.root, &path)?,
                Some(_) => self.copy_from(users_root, &path)?,
            }
            copied.push(path);
        }
        Ok(copied)
    }

    /// Copies the file or folder at `path` under `source` to the same path in the workspace. Links
    /// stay links, and one that leads into `source` is pointed at the workspace.
    pub(in crate::workspace) fn copy_from(&self, source: &Path, path: &Path) -> Result<()> {
        let path: PathBuf = path.components().collect();
        self.files().make_way(&path)?;
        // A top that is itself a link is followed, or the copy would lead back to the user's files.
        let top = source.join(&path);
        for entry in WalkDir::new(&top).into_iter().flatten() {
            process::check_interrupt()?;
            let target = relocate(entry.path(), source, &self.root);
            if entry.file_type().is_dir() || (entry.depth() == 0 && top.is_dir()) {
                fs_err::create_dir_all(target)?;
            } else if entry.file_type().is_file() || (entry.depth() == 0 && top.is_file()) {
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
