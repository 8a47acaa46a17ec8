//! The files that agents edit and tests run on: how they are checked out, and found again.
//!
//! Start at [`Workspace`]. `trees.rs` has its two main operations, `snapshot` and `restore`.

mod confinement;
mod export;
pub(super) mod git_dir;
mod handoff;
mod head;
pub(super) mod readers;
pub(super) mod scan;
pub(super) mod submodules;
pub(super) mod trees;
mod variables;

use std::path::PathBuf;
use std::sync::Mutex;

use tempfile::TempDir;

use self::git_dir::GitDir;
use self::scan::Scan;
use self::submodules::Submodules;
use self::trees::TreeCache;
use super::DependencyStore::Layered;
use super::backup::guard::{BackupGuard, StopMarker};
use super::in_place::guard::CheckoutGuard;
use super::location::{INDEX, UNTRACKED_RECORD, create_private_folder};
use super::repository::{Git, git_config::GitConfig};
use super::reuse::CacheLedger;
use super::untracked::UntrackedFiles;
use super::untracked::stamps::CheckoutDependencies;
use super::{CommitId, Project, Repository, TreeId, WorkspaceLocation, WorkspaceRuleSet};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::sandbox::Sandbox;
use crate::store::{Confined, is_real_folder, read_json, remove_entry};

const SCRATCH: &str = "scratch";
const LEAST_FREE_SPACE: u128 = 256 << 10;

/// A copy of the repository's files, or in place the checkout itself, that can be read as a git
/// tree and set to any tree.
#[derive(Debug)]
pub struct Workspace {
    pub project: Project,
    pub location: WorkspaceLocation,
    /// The top of the files, which stands for the repository's root.
    pub root: PathBuf,
    /// The project's folder, where agents and tests start.
    pub dir: PathBuf,
    /// Karajan's own git. It uses the user's git directory and an index of its own, and so nothing
    /// that an agent can write.
    pub(super) git: Git,
    /// The git directory that `.git` leads to, for agents and tests. `None` in place.
    pub(super) git_dir: Option<Mutex<GitDir>>,
    pub(super) submodules: Mutex<Submodules>,
    pub(super) untracked: UntrackedFiles,
    pub(super) cache: Mutex<TreeCache>,
    /// The user's files that `workspace.copy` names.
    pub copied_files: Vec<PathBuf>,
    pub sandbox: Sandbox,
    /// Whether the user's git settings mention signing commits or tags.
    pub(super) user_signs: bool,
    /// A hash of the user's git settings that convert files when they are checked out.
    pub(super) conversion_stamp: u64,
    /// What is known about the caches. `None` in place, where they are the user's.
    pub(super) ledger: Option<Mutex<CacheLedger>>,
    /// In place, the guard that saves the user's work before anything overwrites it.
    pub(super) guard: Option<CheckoutGuard>,
    /// In a run's workspace, the marker that records when this process stopped working there.
    pub(super) stop_marker: Option<StopMarker>,
}

impl Workspace {
    /// Opens the workspace that an earlier process left, after saving the user's work in it.
    /// Returns `None` if it is incomplete. Unless it is in place, its git directory is made afresh,
    /// with HEAD at `commit`.
    pub fn open(
        project: &Project,
        location: &WorkspaceLocation,
        commit: &CommitId,
        config: &Config,
        backup_guard: &BackupGuard,
    ) -> Result<Option<Self>> {
        backup_guard.back_up(location)?;
        let Some(untracked) = read_json(&location.dir.join(UNTRACKED_RECORD)) else {
            return Ok(None);
        };
        let mut workspace = Self::at(project, location, &config.workspace.copy)?;
        workspace.untracked = untracked;
        for stale in ["index.lock", SCRATCH, readers::READERS] {
            remove_entry(&location.dir.join(stale))?;
        }
        if location.in_place {
            workspace.keep_ignored_files()?;
        } else if workspace.untracked.base.is_none() {
            workspace.release_old_setup_output();
        }
        let is_complete = is_real_folder(&workspace.root)
            && location.dir.join(INDEX).exists()
            && workspace.git.ask(&["write-tree"]).is_ok_and(|tree| tree.is_some());
        if is_complete && !location.in_place {
            workspace.reopen_ledger(config)?;
            workspace.follow_checkout()?;
            workspace.remove_submodules_git_dirs()?;
            workspace.detach_at(commit)?;
            location.unregister(&project.repository)?;
        }
        Ok(is_complete.then_some(workspace))
    }

    /// Checks out `commit` and copies the dependencies from the checkout, as far as the last
    /// workspace of this project has not left them.
    /// [`Workspace::finish_setup`] completes the workspace.
    pub fn create(
        project: &Project,
        location: &WorkspaceLocation,
        commit: &CommitId,
        config: &Config,
    ) -> Result<Self> {
        location.remove(&project.repository)?;
        create_private_folder(&location.dir)?;
        if !location.in_place {
            location.take_slot(project, config.limits.max_workspace_cache.as_u64())?;
        }
        let mut workspace = Self::at(project, location, &config.workspace.copy)?;
        let tree = project.repository.tree_of(commit)?;
        workspace.untracked.base = Some(tree.clone());
        if location.in_place {
            workspace.git.run(&["read-tree", &commit.0])?;
            workspace.git.ask(&["update-index", "-q", "--refresh"])?;
            workspace.keep_ignored_files()?;
            return Ok(workspace);
        }
        let users = workspace.take_over_files(commit, config)?;
        let copied_nothing = workspace.take_untracked_files(&tree, &users)?.is_empty()
            && workspace.untracked.generated.is_empty()
            && !workspace.has_finished_install();
        workspace.note_dependencies_stamp(&users);
        *workspace.cache() =
            TreeCache { tree: Some(tree), scan: copied_nothing.then(Scan::restored) };
        Ok(workspace)
    }

    pub(super) fn check_out(&self, commit: &CommitId) -> Result<()> {
        fs_err::create_dir_all(&self.root)?;
        let git = self.git.with_index_checksum();
        git.run(&["read-tree", "--reset", "-u", &commit.0]).map_err(explain_checkout)?;
        let Some(mut git_dir) = self.own_git_dir() else { return Ok(()) };
        git_dir.set_head(commit, &self.location.dir.join(INDEX))?;
        git_dir.reset()
    }

    /// Copies what the workspace needs of the user's untracked files. Returns the paths that it
    /// made.
    fn take_untracked_files(
        &mut self,
        base: &TreeId,
        users: &CheckoutDependencies,
    ) -> Result<Vec<PathBuf>> {
        let mut copied = self.take_checkouts_dependencies(users)?;
        let has_packages = |it: &PathBuf| self.repository().root.join(it).is_dir();
        let may_be_elsewhere =
            |store: &_| matches!(store, Layered(it) if (it.has_dependencies)(&self.dir));
        let mut stores = self.rules().all(|it| it.stores);
        if copied.iter().any(has_packages) || stores.any(may_be_elsewhere) {
            self.note_checkouts_manifests(base)?;
        }
        self.untracked.generated.extend(self.declared_generated_files());
        self.restore_untracked(base)?;
        copied.extend(self.copied_files.iter().cloned());
        self.untracked.by_products.extend(copied.iter().cloned());
        for folder in self.build_folders() {
            match folder.kept_part {
                Some(_) => self.keep(&folder.kept_path()),
                None => self.keep_as_by_product(&folder.path),
            }
        }
        Ok(copied)
    }

    /// A workspace for `location`, without touching any file there.
    fn at(project: &Project, location: &WorkspaceLocation, copy: &[String]) -> Result<Self> {
        let repository = &project.repository;
        let root = location.root(repository);
        let (git, git_dir, config) = if location.in_place {
            (repository.git_for(&root), None, GitConfig::read(repository)?)
        } else {
            let (git, git_dir, config) =
                repository.prepare_git_dir(&root, location.git_dir(), location.has_file_modes())?;
            (git, Some(Mutex::new(git_dir)), config)
        };
        let git = git.shared_with_children();
        let copied_files =
            if location.in_place { Vec::new() } else { project.files_to_copy(copy)? };
        Ok(Self {
            project: project.clone(),
            location: location.clone(),
            dir: project.dir_under(&root),
            // The checksum of a large index takes time, and only `git fsck` would verify it.
            git: git.with_index(&location.dir.join(INDEX)).setting("index.skipHash=true"),
            git_dir,
            submodules: Mutex::default(),
            root,
            untracked: UntrackedFiles::default(),
            cache: Mutex::default(),
            copied_files,
            sandbox: Sandbox::default(),
            user_signs: config.mentions_signing,
            conversion_stamp: config.conversion_stamp(),
            ledger: None,
            guard: None,
            stop_marker: None,
        })
    }

    pub fn repository(&self) -> &Repository {
        &self.project.repository
    }

    /// The workspace's files. Read and write them only through this, since a child may have left
    /// links among them.
    pub fn files(&self) -> Confined<'_> {
        Confined::to(&self.root)
    }

    pub(super) fn rules(&self) -> WorkspaceRuleSet {
        self.git.rules
    }

    /// The folder for temporary folders, outside the tree. What a crash leaves there is removed on
    /// `resume`.
    pub fn scratch_parent(&self) -> Result<PathBuf> {
        Confined::to(&self.location.dir).make_folder(SCRATCH)?;
        Ok(self.location.dir.join(SCRATCH))
    }

    /// An empty folder, removed when dropped.
    pub fn scratch(&self) -> Result<TempDir> {
        Ok(tempfile::tempdir_in(self.scratch_parent()?)?)
    }

    /// Fails if the disk is nearly full, so that a child's failure is not blamed on the tree.
    pub fn check_free_space(&self) -> Result<()> {
        let disk = nix::sys::statvfs::statvfs(&self.root).map_err(std::io::Error::from)?;
        let free = u128::from(disk.blocks_available()) * u128::from(disk.fragment_size());
        // Some network file systems report no size at all.
        if disk.blocks() > 0 && free < LEAST_FREE_SPACE {
            let problem = format!("No space left on device at {}", self.root.display());
            return Err(Error::failed(problem));
        }
        Ok(())
    }
}

/// Adds a hint to the error of a checkout that a missing filter made fail.
fn explain_checkout(error: Error) -> Error {
    let is_about_filter = ["filter", "not found"].iter().any(|word| error.message.contains(word));
    if error.hint.is_none() && is_about_filter {
        let problem = format!("could not check the files out: {error}");
        return Error::usage(problem, "install the program that the filter needs, such as git-lfs");
    }
    error
}
