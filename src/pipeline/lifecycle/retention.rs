//! Keeps old runs from filling the disk, without losing anything that exists nowhere else.

use std::collections::HashSet;

use serde::Serialize;

use crate::error::Result;
use crate::pipeline::batch::leave_receipt;
use crate::pipeline::engine::remove_private_folders;
use crate::pipeline::git::backup::{NoWatcher, back_up_after_verdict};
use crate::pipeline::{Run, RunOutcome, RunRepository, State};
use crate::process::{InheritedLock, StopTarget};
use crate::store::{RunFolder, RunLock, Store};
use crate::workspace::{BackupGuard, OrphanedRun, PoolCleanup, Project, Repository};

/// The result of `clean`: what it removed, and what it kept.
#[derive(Debug, Clone, Default, Serialize)]
pub struct CleanupResult {
    /// The ids of the removed runs.
    pub removed: Vec<String>,
    pub kept: Vec<KeptRun>,
    pub freed_bytes: u64,
    /// The work that was found in workspaces and set aside, each with where it is now.
    pub set_aside: Vec<String>,
    /// The references and folders that were deleted although they may have held work.
    pub deleted: Vec<String>,
    /// The workspaces that were kept for reuse.
    pub free_workspaces: PoolCleanup,
}

/// A run that was not removed, and why.
#[derive(Debug, Clone, Serialize)]
pub struct KeptRun {
    pub run: String,
    pub reason: &'static str,
}

/// Removes the runs with these ids, or else all: first those that have a folder, and then those
/// that have lost it. Without ids, it also removes the workspaces that were kept for reuse.
pub fn clean(project: &Project, ids: &[String], force: bool) -> Result<CleanupResult> {
    let store = Store::of(&project.dir());
    let is_named = |run: &str, id: &String| run.starts_with(id.trim_start_matches("karajan/"));
    let lost = project.repository.orphaned_runs()?;
    let is_one_lost = |id: &String| lost.keys().filter(|run| is_named(run, id)).count() == 1;
    let (mut runs, mut lost_ids) = (Vec::new(), Vec::new());
    for id in ids {
        match store.find(Some(id)) {
            Err(_) if is_one_lost(id) => lost_ids.push(id),
            found => runs.push(found?),
        }
    }
    if ids.is_empty() {
        runs = store.runs()?;
    }
    for run in &runs {
        InheritedLock::end_orphans(&run.path(InheritedLock::FILE_NAME));
    }
    // What is saved from a workspace must not take a copied file's secrets into git.
    let loaded = runs.iter().filter_map(|folder| Run::load(folder.clone()).ok());
    for run in loaded.filter(|run| run.state.start.location.dir.exists()) {
        let _ = run.register_copied_secrets(project);
    }
    let mut result = remove_runs(&runs, &project.repository, force)?;
    for (run, remains) in lost {
        if ids.is_empty() || lost_ids.iter().any(|id| is_named(&run, id)) {
            result.remove_lost(run, &remains, &project.repository, force)?;
        }
    }
    if ids.is_empty() {
        result.free_workspaces = project.remove_free_workspaces()?;
    }
    Ok(result)
}

/// Removes the runs beyond the newest `keep`, and compresses finished ones. It is called after a
/// run, and its error is the text of a warning.
pub fn prune_runs(project: &Project, keep: usize) -> Result<(), String> {
    compress_and_remove(&Store::of(&project.dir()), &project.repository, keep)
        .map_err(|error| format!("could not tidy up old runs: {error}"))
}

/// Removes the runs beyond `keep`, and compresses the finished ones except the newest.
fn compress_and_remove(store: &Store, repository: &Repository, keep: usize) -> Result<()> {
    let runs = store.runs()?;
    let (recent, old) = runs.split_at(keep.max(1).min(runs.len()));
    let in_review = runs_in_review(&runs, old, repository);
    let done = old.iter().filter(|folder| !in_review.contains(&folder.id));
    remove_runs(&done.cloned().collect::<Vec<_>>(), repository, false)?;
    for folder in recent.iter().chain(old).skip(1).filter(|folder| folder.is_worth_compressing()) {
        if let Some(lock) = folder.try_lock()?
            && Run::load(folder.clone()).is_ok_and(|run| run.state.verdict().is_some())
        {
            folder.compress(&lock)?;
        }
    }
    store.remove_old_cache();
    Ok(())
}

/// The ids of the newest accepted runs of the pull requests that are not seen to be merged, which
/// `sync` and `revise` need. `all` is only read if one of `old` has a pull request.
fn runs_in_review(all: &[RunFolder], old: &[RunFolder], repository: &Repository) -> Vec<String> {
    let has_pull_request = |run: &Run| run.state.pull_request_url().is_some();
    if !old.iter().cloned().flat_map(Run::load).any(|run| has_pull_request(&run)) {
        return Vec::new();
    }
    let (mut runs, mut branches): (Vec<_>, _) =
        (all.iter().cloned().flat_map(Run::load).collect(), HashSet::new());
    runs.retain(|run| run.state.verdict() == Some(RunOutcome::Accepted));
    let newest = runs.iter().zip(Run::are_merged(&runs, repository));
    let newest = newest.filter(|(run, _)| branches.insert(run.state.branch()));
    let open = newest.filter(|(run, is_merged)| has_pull_request(run) && *is_merged != Some(true));
    open.map(|(run, _)| run.folder.id.clone()).collect()
}

/// Removes these runs' folders, worktrees and attempts. A branch with work on it always stays.
fn remove_runs(runs: &[RunFolder], repository: &Repository, force: bool) -> Result<CleanupResult> {
    let mut result = CleanupResult::default();
    for folder in runs.iter().filter(|folder| folder.dir.exists()) {
        // A process that waits for news of a run is registered for it without holding its lock.
        let lock = folder.try_lock()?.filter(|_| !StopTarget::is_registered(&folder.dir));
        let run = Run::load(folder.clone());
        if let (Some(lock), Ok(run), false) = (&lock, &run, force) {
            back_up_after_verdict(run, repository, lock, &mut NoWatcher)?;
        }
        let reason = match (&lock, &run) {
            (None, _) => Some("it is running"),
            _ if force => None,
            (_, Ok(run)) => reason_to_keep(run, repository)?,
            (_, Err(_)) => Run::has_begun(folder).then_some("it cannot be read"),
        };
        if let Some(reason) = reason {
            result.kept.push(KeptRun { run: folder.id.clone(), reason });
        } else if let Some(lock) = &lock {
            result.freed_bytes += folder.size();
            remove(folder, run.ok(), repository, lock, &mut result)?;
            result.removed.push(folder.id.clone());
        }
    }
    Ok(result)
}

/// Why the run must not be removed without `--force`, or `None` if nothing would be lost.
fn reason_to_keep(run: &Run, repository: &Repository) -> Result<Option<&'static str>> {
    let state = &run.state;
    let backup = RunRepository { repository, state }.backup();
    if !backup.contents()?.is_empty() {
        return Ok(Some("it holds edits that were set aside"));
    }
    if backup.has_output() {
        let reason = "it holds test or build output from your checkout, which may include edits";
        return Ok(Some(reason));
    }
    if run.is_pull_request_due() {
        return Ok(Some("its pull request is still to open"));
    }
    Ok(match state.verdict() {
        Some(RunOutcome::Accepted) => {
            let is_held = repository.count_holders(state.tip().0)? > 0;
            (!is_held && run.newest_follow_up()?.is_none()).then_some("its result is on no branch")
        }
        Some(RunOutcome::Rejected) => {
            let is_elsewhere = state.progress.tree == *state.tip().1
                && repository.count_holders(state.tip().0)? > 0;
            (!is_elsewhere).then_some("its last attempt is on no branch")
        }
        _ => Some("it can be resumed"),
    })
}

/// Removes one run. Its backup is deleted too, unless removing the workspaces has just added to the
/// backup. Either outcome is noted in `result`.
fn remove(
    folder: &RunFolder,
    run: Option<Run>,
    repository: &Repository,
    lock: &RunLock,
    result: &mut CleanupResult,
) -> Result<()> {
    if let Some(run @ Run { state, .. }) = &run {
        let git = RunRepository { repository, state };
        leave_receipt(run, &folder.store)?;
        let backup = git.backup();
        let before = backup.extent()?;
        git.remove_workspaces()?;
        git.forget_attempts()?;
        if backup.extent()? == before {
            result.deleted.extend(backup.locations()?);
            backup.discard()?;
        } else {
            result.set_aside.extend(backup.contents()?.iter().map(ToString::to_string));
        }
        let branch = git.branch_reference();
        let is_empty = repository.reference(&branch)?.as_ref() == Some(&state.start.base);
        if is_empty
            && repository.checkout_of(&state.branch())?.is_none()
            && repository.count_holders(&state.start.base)? > 1
        {
            repository.swap_reference(&branch, Some(&state.start.base), None)?;
        }
    }
    remove_private_folders(folder)?;
    folder.remove(lock)
}

impl CleanupResult {
    /// Removes the workspaces and references of a run whose journal is gone. That takes `force`,
    /// since nothing says whether its work exists elsewhere. Edits in its workspaces are set aside
    /// first, as for any run.
    fn remove_lost(
        &mut self,
        run: String,
        remains: &OrphanedRun,
        repository: &Repository,
        force: bool,
    ) -> Result<()> {
        if !force {
            let reason = "its journal is gone, and its workspace or attempts may hold work";
            self.kept.push(KeptRun { run, reason });
            return Ok(());
        }
        for reference in &remains.references {
            repository.delete_reference(reference)?;
            self.deleted.push(reference.clone());
        }
        for location in &remains.locations {
            let mut state = State::default();
            state.start.run = run.clone();
            state.start.location = location.clone();
            state.start.base = repository.head()?;
            state.start.base_tree = repository.tree_of(&state.start.base)?;
            state.progress.tree = state.start.base_tree.clone();
            let backup_guard = RunRepository { repository, state: &state }.backup_guard(None)?;
            // Nothing says which of its files hold secrets, so they stay out of git.
            let backup_guard = BackupGuard { is_confidential: true, ..backup_guard };
            backup_guard.remove(location)?;
            for saved in backup_guard.backup.contents()?.iter().map(ToString::to_string) {
                if !self.set_aside.contains(&saved) {
                    self.set_aside.push(saved);
                }
            }
        }
        repository.discard_quarantine(&run)?;
        self.removed.push(run);
        Ok(())
    }
}
