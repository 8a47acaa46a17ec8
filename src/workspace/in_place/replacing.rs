//! Changes files in the user's checkout without overwriting one.
//!
//! The user can save a file just after Karajan has looked at it. So the old file is renamed away
//! and examined afterwards, and the new one takes its name only if the name is still free.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::guard::CheckoutGuard;
use crate::error::{Error, Result};
use crate::workspace::files::content_hash;
use crate::workspace::location::INDEX;
use crate::workspace::repository::{Git, is_present};
use crate::workspace::{Difference, TreeId, Workspace};

/// How often another program may recreate a file that is being replaced, before the run gives up.
const MOST_TRIES: usize = 20;

/// One change of the checkout's files, which moves each old file to the backup.
struct Replacement<'a> {
    workspace: &'a Workspace,
    guard: &'a CheckoutGuard,
    /// The path of each file that was moved, and where it is now.
    moved: Vec<(PathBuf, PathBuf)>,
}

impl Workspace {
    /// Takes the checkout and Karajan's index from `current` to `tree`, where these differ.
    pub(super) fn replace_files(
        &self,
        guard: &CheckoutGuard,
        current: &TreeId,
        tree: &TreeId,
    ) -> Result<()> {
        let differences = self.repository().differences(current, tree)?;
        let next = self.next_index()?;
        let git = self.git.with_index(&next);
        git.run(&["read-tree", "--reset", &tree.0])?;
        let old = differences.iter().filter(|it| it.had_file());
        let old: Vec<_> = old.map(|it| it.path.as_path()).collect();
        self.replacing(guard, &old, |it| it.apply(&git, &differences))?;
        Ok(fs_err::rename(next, self.location.dir.join(INDEX))?)
    }

    /// Removes the tracked files among `paths`. A file that differs from the index stays in the
    /// backup.
    pub(in crate::workspace) fn withdraw_files<'a>(
        &self,
        guard: &CheckoutGuard,
        paths: impl Iterator<Item = &'a Path>,
    ) -> Result<()> {
        let tracked: HashSet<_> = self.git.paths(&["ls-files", "-z"])?.into_iter().collect();
        let paths: Vec<_> =
            paths.filter(|it| tracked.contains(*it) && self.root.join(it).is_file()).collect();
        self.replacing(guard, &paths, |it| paths.iter().try_for_each(|path| it.move_away(path)))
    }

    /// Runs `change`, and then deletes from the backup each of the `old` files that nobody had
    /// edited.
    fn replacing(
        &self,
        guard: &CheckoutGuard,
        old: &[&Path],
        change: impl FnOnce(&mut Replacement) -> Result<()>,
    ) -> Result<()> {
        // Read before git looks, so that a save at any later moment shows as a difference.
        let read =
            |path: &&Path| Some((path.to_path_buf(), digest(&self.files().locate(path).ok()?)?));
        let mut expected: HashSet<_> = old.iter().filter_map(read).collect();
        let modified: HashSet<_> =
            self.git.without_untouched(self.git.modified()?)?.into_iter().collect();
        expected.retain(|(path, _)| !modified.contains(path));
        let mut replacement = Replacement { workspace: self, guard, moved: Vec::new() };
        let changed = change(&mut replacement);
        for (path, saved) in replacement.moved {
            if digest(&saved).is_some_and(|found| expected.contains(&(path, found))) {
                guard.backup.delete(&saved)?;
            }
        }
        changed
    }
}

impl Replacement<'_> {
    /// Removes and writes the files of `differences`. `git` has the index of the new tree.
    fn apply(&mut self, git: &Git, differences: &[Difference]) -> Result<()> {
        let (written, others): (Vec<_>, Vec<_>) = differences.iter().partition(|it| it.has_file());
        for gone in others.iter().filter(|it| it.old.is_some()) {
            if gone.had_file() {
                self.move_away(&gone.path)?;
            }
            if gone.new.is_none() {
                self.remove_empty_folders(&gone.path);
            }
        }
        for submodule in others.iter().filter(|it| it.new.is_some()) {
            self.workspace.files().make_folder(&submodule.path)?;
        }
        // The attributes in the checkout decide how git writes the other files.
        let (attributes, rest): (Vec<_>, Vec<_>) =
            written.iter().map(|it| it.path.clone()).partition(|it| it.ends_with(".gitattributes"));
        for paths in [attributes, rest] {
            let drafts = self.workspace.scratch()?;
            let prefix = format!("--prefix={}/", drafts.path().display());
            git.feed_paths(&["checkout-index", &prefix, "-z", "--stdin"], &paths)?;
            paths.iter().try_for_each(|path| self.install(&drafts.path().join(path), path))?;
        }
        Ok(())
    }

    fn move_away(&mut self, path: &Path) -> Result<()> {
        if is_present(&self.workspace.root, path) {
            self.take(&self.workspace.files().locate(path)?, path)?;
        }
        Ok(())
    }

    /// Moves `file`, which is the checkout's `path`, to the backup if it exists.
    fn take(&mut self, file: &Path, path: &Path) -> Result<()> {
        if file.symlink_metadata().is_ok() {
            self.moved.push((path.into(), self.guard.backup.take(file, path)?));
        }
        Ok(())
    }

    /// Puts a copy of `draft` at `path`, after moving away whatever is there.
    fn install(&mut self, draft: &Path, path: &Path) -> Result<()> {
        let files = self.workspace.files();
        let folder = files.make_folder(path.parent().unwrap_or(Path::new("")))?;
        let target = files.locate(path)?;
        // The copy is made beside its destination, since a rename cannot cross file systems.
        let mut ready = tempfile::Builder::new()
            .prefix(".karajan-")
            .make_in(folder, |name| match draft.read_link() {
                Ok(link) => std::os::unix::fs::symlink(link, name),
                Err(_) => fs_err::copy(draft, name).map(drop),
            })?
            .into_temp_path();
        for _ in 0..MOST_TRIES {
            self.take(&target, path)?;
            match ready.persist_noclobber(&target) {
                Ok(()) => return Ok(()),
                Err(it) if it.error.kind() == ErrorKind::AlreadyExists => ready = it.path,
                Err(it) => {
                    let problem = format!("could not write {}: {}", path.display(), it.error);
                    return Err(Error::failed(problem));
                }
            }
        }
        let problem =
            format!("could not replace {}: another program keeps writing it", path.display());
        Err(Error::failed(problem).hint("stop that program, then resume"))
    }

    /// Removes `path` and the folders above it where they are empty, except the one that the user
    /// started Karajan in.
    fn remove_empty_folders(&self, path: &Path) {
        let here = std::env::current_dir().unwrap_or_default();
        let folders = path.ancestors().filter(|it| !it.as_os_str().is_empty());
        for folder in folders.filter_map(|it| self.workspace.files().locate(it).ok()) {
            if folder != here {
                let _ = std::fs::remove_dir(folder);
            }
        }
    }
}

/// Whether `file` is a link, and a hash of what it holds. `None` if it is neither a file nor a
/// link.
fn digest(file: &Path) -> Option<(bool, u64)> {
    let found = file.symlink_metadata().ok().filter(|it| it.is_file() || it.is_symlink())?;
    Some((found.is_symlink(), content_hash(file, found.is_symlink()).ok()?))
}
