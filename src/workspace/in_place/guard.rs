//! What a run in place remembers about the user's checkout, so that it can tell its own changes
//! from anyone else's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use super::authorship::Authorship;
use super::ignored_copies::IgnoredCopies;
use crate::error::{Error, Result};
use crate::store::{is_real_folder, remove_entry};
use crate::workspace::files::{files_under, have_same_content};
use crate::workspace::{
    Backup, BackupGuard, CommitId, Repository, TreeId, Workspace, WorkspaceRuleSet,
};

/// The state of a run in place, by which it saves the user's files before it overwrites them.
#[derive(Debug)]
pub struct CheckoutGuard {
    /// Where the user's files are saved.
    pub backup: Backup,
    pub ignored_copies: IgnoredCopies,
    rules: WorkspaceRuleSet,
    /// The user's branches, as they were at the start.
    branches: Vec<String>,
    state: Mutex<GuardState>,
}

/// The part of a [`CheckoutGuard`] that changes during a run.
#[derive(Debug, Default)]
pub struct GuardState {
    pub head: Head,
    /// The commits that HEAD can leave without any loss.
    pub own_commits: Vec<CommitId>,
    /// Whether an agent may be editing, so that a snapshot is that agent's attempt.
    pub is_agent_editing: bool,
    /// Whether the user has gone to another branch or commit. From then on, the run changes nothing
    /// in the checkout.
    has_left: bool,
    /// The modification time and the tree of the user's index, when it was last read.
    pub staged: (Option<SystemTime>, Option<TreeId>),
    pub authorship: Authorship,
    /// For each untracked path that was moved out of the checkout, the path of each of its copies
    /// in the backup.
    swept: BTreeMap<PathBuf, Vec<PathBuf>>,
    /// The user's ignored files that were in the way of a tree's files, each with its path in the
    /// backup.
    displaced: Vec<(PathBuf, PathBuf)>,
}

/// The branch and the commit that the checkout's HEAD names.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<CommitId>,
}

impl Head {
    fn of(repository: &Repository) -> Result<Self> {
        Ok(Self { branch: repository.current_branch()?, commit: repository.reference("HEAD")? })
    }
}

impl CheckoutGuard {
    pub fn new(workspace: &Workspace, backup_guard: &BackupGuard) -> Result<Self> {
        let repository = workspace.repository();
        let list = ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"];
        let (head, own_commits) = (Head::of(repository)?, backup_guard.commits.clone());
        Ok(Self {
            backup: backup_guard.backup.clone(),
            ignored_copies: IgnoredCopies::make(workspace)?,
            rules: workspace.rules(),
            branches: repository.git.lines(&list)?,
            state: Mutex::new(GuardState { head, own_commits, ..GuardState::default() }),
        })
    }

    pub fn state(&self) -> MutexGuard<'_, GuardState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Fails once the user has switched the checkout to another branch or commit. A new commit on
    /// top of the run's commit is allowed. So are an editing agent's commits, resets and new
    /// branches.
    pub fn check_head(&self, repository: &Repository) -> Result<()> {
        let (now, mut state) = (Head::of(repository)?, self.state());
        let old = &state.head;
        let is_harmless = match (&now.branch, state.is_agent_editing) {
            _ if now == *old => true,
            (None, true) => true,
            (Some(branch), true) => now.commit == old.commit || !self.branches.contains(branch),
            (None, false) if old.branch.is_none() => {
                match old.commit.as_ref().zip(now.commit.as_ref()) {
                    Some((old, new)) => repository.merge_base(old, new)?.as_ref() == Some(old),
                    None => false,
                }
            }
            (_, false) => false,
        };
        state.has_left |= !is_harmless;
        if state.has_left {
            let place = now.branch.unwrap_or_else(|| "another commit".into());
            let problem = format!("your checkout was moved to {place} while the run worked in it");
            return Err(Error::failed(format!("{problem}, so it was left as it is"))
                .hint("commit or stash what `git status` shows, then resume"));
        }
        state.head = now;
        Ok(())
    }

    /// Moves an untracked file or folder out of the checkout, to the backup. `path` is from `root`,
    /// and `file` is its real path. Only caches are deleted.
    pub fn sweep(&self, root: &Path, path: &Path, file: &Path) -> Result<()> {
        let is_always_ignored = |path: &Path| self.rules.is_always_ignored(path);
        let is_cache = |file: &Path| {
            file.strip_prefix(root).is_ok_and(|it| it.ancestors().any(is_always_ignored))
        };
        let is_empty = || files_under(file).all(|it| is_cache(it.path()));
        if is_cache(file) || (is_real_folder(file) && is_empty()) {
            return remove_entry(file);
        }
        if file.symlink_metadata().is_err() {
            return Ok(());
        }
        let mut state = self.state();
        // An agent that edits may run the tests too.
        if !state.is_agent_editing {
            state.authorship.note_times(root, file);
        }
        let saved = self.backup.take(file, path)?;
        state.swept.entry(path.into()).or_default().push(saved);
        Ok(())
    }

    /// Moves `file`, the user's ignored `path`, to the backup until there is room for it again.
    pub fn displace(&self, path: &Path, file: &Path) -> Result<()> {
        if self.rules.is_bytecode(path) {
            return remove_entry(file);
        }
        let saved = self.backup.take(file, path)?;
        self.state().displaced.push((path.into(), saved));
        Ok(())
    }
}

impl Workspace {
    /// Notes that an agent which edits is about to start. Until the next restore, edits count as
    /// that agent's.
    pub fn begin_agent_edits(&self) -> Result<()> {
        if let Some(guard) = &self.guard {
            guard.state().is_agent_editing = true;
        }
        self.expose_caches()
    }

    /// Whether the user has taken the checkout to another branch or commit.
    pub fn is_left_to_user(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.state().has_left)
    }

    /// Puts the user's ignored files back where there is room, deletes duplicates from the backup,
    /// and sets apart what the tests and the build were seen to write. Call it when a run in place
    /// stops.
    pub fn tidy_backup(&self) -> Result<()> {
        let Some(guard) = &self.guard else { return Ok(()) };
        let mut state = guard.state();
        for (path, saved) in std::mem::take(&mut state.displaced) {
            if let Ok(target) = self.files().locate(&path)
                && target.parent().is_some_and(is_real_folder)
                && target.symlink_metadata().is_err()
            {
                guard.backup.give_back(&saved, &target)?;
            }
        }
        let mut versions = BTreeMap::<PathBuf, Vec<(PathBuf, PathBuf)>>::new();
        for (top, copies) in std::mem::take(&mut state.swept) {
            for copy in &copies {
                for file in files_under(copy) {
                    let Ok(inside) = file.path().strip_prefix(copy) else { continue };
                    let path = top.join(inside).components().collect();
                    versions.entry(path).or_default().push((top.clone(), file.into_path()));
                }
            }
        }
        for (path, copies) in versions {
            let in_checkout = self.root.join(&path);
            let mut last = in_checkout.clone();
            for (top, saved) in &copies {
                if have_same_content(saved, &last) || have_same_content(saved, &in_checkout) {
                    guard.backup.delete(saved)?;
                } else if state.authorship.is_output(top, &path, copies.len()) {
                    last = guard.backup.mark_output(saved, &path)?;
                } else {
                    last.clone_from(saved);
                }
            }
        }
        Ok(())
    }
}
