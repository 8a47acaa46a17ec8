//! Submodules in a workspace, checked out from the user's clones of them, with no network. Like the
//! workspace, each has a git directory of its own, from which Karajan's git takes no settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use super::git_dir::GitDir;
use crate::error::Result;
use crate::store::{is_real_folder, remove_entry};
use crate::workspace::repository::Git;
use crate::workspace::{CommitId, Repository, Workspace, WorkspaceLocation};

/// The folder, beside the workspace and laid out like it, that has Karajan's index of each
/// submodule in the place of its `.git`.
pub const INDEXES: &str = "submodules";

/// The submodules that have been checked out, nested ones too, by their folders in the workspace.
#[derive(Debug, Default)]
pub struct Submodules(BTreeMap<PathBuf, SubmoduleCheckout>);

/// One checked-out submodule, with Karajan's git for it and the git directory that everyone else
/// sees.
#[derive(Debug)]
struct SubmoduleCheckout {
    git: Git,
    index: PathBuf,
    git_dir: GitDir,
}

/// The submodules in the index of `git`: each one's path and commit.
pub fn list(git: &Git) -> Result<BTreeMap<PathBuf, CommitId>> {
    if !git.dir.join(".gitmodules").exists() {
        return Ok(BTreeMap::new());
    }
    let modules = git.entries()?.into_iter().filter(|(_, it)| !it.entry.is_blob());
    Ok(modules.map(|(path, it)| (path, CommitId(it.entry.object))).collect())
}

/// The submodules that any process checked out at `location`: each one's folder, and Karajan's
/// index of it.
pub fn checked_out(location: &WorkspaceLocation) -> Vec<(PathBuf, PathBuf)> {
    indexes_in(&location.dir, &location.above_root())
}

/// [`checked_out`] for a workspace with this own folder, whose root is in `above_root`.
pub fn indexes_in(own_folder: &Path, above_root: &Path) -> Vec<(PathBuf, PathBuf)> {
    let indexes = own_folder.join(INDEXES);
    let files = crate::workspace::files::files_under(&indexes).map(walkdir::DirEntry::into_path);
    let with_folder = |index: PathBuf| {
        Some((above_root.join(index.parent()?.strip_prefix(&indexes).ok()?), index))
    };
    files.filter(|file| file.ends_with(".git")).filter_map(with_folder).collect()
}

impl Workspace {
    /// Checks out every submodule. That also undoes edits inside them, which no commit of the outer
    /// repository could deliver. A submodule that the user has not checked out is left to
    /// `workspace.setup`.
    pub(in crate::workspace) fn check_out_submodules(&self) -> Result<()> {
        let Some(mut git_dir) = self.own_git_dir() else { return Ok(()) };
        let mut submodules = self.submodules.lock().unwrap_or_else(PoisonError::into_inner);
        git_dir.keeps_modules =
            submodules.check_out(&self.git, &self.repository().root, &self.location)?;
        Ok(())
    }

    /// Rewrites the submodules' git directories. Call it before git compares files that a child may
    /// have touched: to learn a submodule's HEAD, git parses its configuration, and gives up on one
    /// that is damaged.
    pub(super) fn reset_submodules_git_dirs(&self) -> Result<()> {
        let mut submodules = self.submodules.lock().unwrap_or_else(PoisonError::into_inner);
        let mut present = submodules.0.iter_mut().filter(|(folder, _)| self.is_real_folder(folder));
        present.try_for_each(|(_, checkout)| checkout.git_dir.reset())
    }

    /// Removes the git directories of the submodules that an earlier process checked out, since
    /// they may be damaged. The next restore makes them again.
    pub(super) fn remove_submodules_git_dirs(&self) -> Result<()> {
        let mut present =
            checked_out(&self.location).into_iter().filter(|it| self.is_real_folder(&it.0));
        present.try_for_each(|(folder, _)| remove_entry(&folder.join(".git")))
    }

    /// Whether `folder` is a folder with no link on the way to it.
    fn is_real_folder(&self, folder: &Path) -> bool {
        folder.ancestors().take_while(|it| it.starts_with(&self.root)).all(is_real_folder)
    }
}

impl Submodules {
    /// Checks out the submodules in the index of `git`, nested ones too. Returns whether the user
    /// lacks any of them.
    fn check_out(
        &mut self,
        git: &Git,
        users_root: &Path,
        location: &WorkspaceLocation,
    ) -> Result<bool> {
        let mut lacks_any = false;
        for (path, commit) in list(git)? {
            let (theirs, ours) = (users_root.join(&path), git.dir.join(&path));
            make_real_folder(&git.dir, &path)?;
            if !theirs.join(".git").exists() {
                lacks_any = true;
                remove_dead_pointer(&ours)?;
                continue;
            }
            let mut checkout = match self.0.remove(&ours) {
                Some(checkout) => checkout,
                None => {
                    let repository = Repository::around(&theirs, git.rules)?;
                    SubmoduleCheckout::new(&repository, &ours, location)?
                }
            };
            checkout.git.run(&["read-tree", "--reset", "-u", &commit.0])?;
            let mut clean =
                ["clean", "--quiet", "--force", "--force", "-d"].map(String::from).to_vec();
            // Bytecode goes even if it is ignored, since it could be that of another commit.
            clean.extend(git.rules.words(|it| it.bytecode).map(|it| format!("--exclude=!{it}")));
            checkout.git.run(&clean)?;
            if !checkout.git_dir.is_at(&commit) {
                checkout.git_dir.set_head(&commit, &checkout.index)?;
            }
            checkout.git_dir.keeps_modules = self.check_out(&checkout.git, &theirs, location)?;
            checkout.git_dir.reset()?;
            self.0.insert(ours, checkout);
        }
        Ok(lacks_any)
    }
}

impl SubmoduleCheckout {
    fn new(repository: &Repository, ours: &Path, location: &WorkspaceLocation) -> Result<Self> {
        let inside = ours.strip_prefix(location.above_root()).unwrap_or(ours);
        let folder = location.dir.join(INDEXES).join(inside);
        fs_err::create_dir_all(&folder)?;
        // No folder that git tracks has this name, so none for a nested submodule is in the way.
        let index = folder.join(".git");
        remove_entry(&index.with_added_extension("lock"))?;
        let (git, git_dir, _) =
            repository.prepare_git_dir(ours, ours.join(".git"), location.has_file_modes())?;
        let git = git.shared_with_children();
        Ok(Self { git: git.with_index(&index).with_index_checksum(), index, git_dir })
    }
}

/// Makes `path` a folder under `root` that no link leads to.
fn make_real_folder(root: &Path, path: &Path) -> Result<()> {
    let mut folder = root.to_owned();
    for name in path {
        folder.push(name);
        if !is_real_folder(&folder) {
            remove_entry(&folder)?;
            fs_err::create_dir(&folder)?;
        }
    }
    Ok(())
}

/// Removes a submodule's `.git` file if its repository is gone, since `git status` would fail on
/// it.
fn remove_dead_pointer(submodule: &Path) -> Result<()> {
    let pointer = submodule.join(".git");
    if !pointer.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(());
    }
    let text = std::fs::read_to_string(&pointer).unwrap_or_default();
    let target = text.trim_end().strip_prefix("gitdir: ");
    let is_alive = target.is_some_and(|it| submodule.join(it).exists());
    if is_alive { Ok(()) } else { remove_entry(&pointer) }
}
