//! Keeps old runs from filling the disk, without losing anything that exists nowhere else.

use std::cmp::Reverse;

use serde::Serialize;

use super::batch::leave_receipt;
use super::history::RunHistory;
use super::saved_work::{NoWatcher, rescue_after_verdict};
use super::{Run, RunOutcome};
use crate::error::Result;
use crate::store::{RunFolder, RunLock, Store};
use crate::workspace::Repository;

const BASELINES_KEPT: usize = 10;

#[derive(Debug, Clone, Default, Serialize)]
pub struct CleanupResult {
    pub removed: Vec<String>,
    pub kept: Vec<KeptRun>,
    pub freed_bytes: u64,
    /// What was found in workspaces and saved, each with its place.
    pub set_aside: Vec<String>,
    /// The references and folders that were deleted although they may have held work.
    pub deleted: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct KeptRun {
    pub run: String,
    pub reason: &'static str,
}

/// After a run: compresses the finished ones but the newest, and removes those beyond `keep`.
pub fn tidy(store: &Store, repository: &Repository, keep: usize) -> Result<()> {
    let runs = store.runs()?;
    let (recent, old) = runs.split_at(keep.max(1).min(runs.len()));
    sweep(old, repository, false)?;
    for folder in recent.iter().chain(old).skip(1).filter(|folder| folder.is_worth_compressing()) {
        if let Some(lock) = folder.try_lock()?
            && Run::load(folder.clone()).is_ok_and(|run| run.state.verdict().is_some())
        {
            folder.compress(&lock)?;
        }
    }
    let cached = std::fs::read_dir(store.cache_path("")).into_iter().flatten().flatten();
    let mut cached: Vec<_> = cached.filter(|file| file.file_name() != ".gitignore").collect();
    cached.sort_by_cached_key(|file| Reverse(file.metadata().and_then(|it| it.modified()).ok()));
    for file in cached.iter().skip(BASELINES_KEPT) {
        // Another run may be tidying too.
        let _ = std::fs::remove_file(file.path());
    }
    Ok(())
}

/// Removes these runs' folders, worktrees and attempts. A branch with work on it always stays.
pub fn sweep(runs: &[RunFolder], repository: &Repository, force: bool) -> Result<CleanupResult> {
    let mut sweep = CleanupResult::default();
    for folder in runs.iter().filter(|folder| folder.dir.exists()) {
        let lock = folder.try_lock()?;
        let run = Run::load(folder.clone());
        if let (Some(lock), Ok(run), false) = (&lock, &run, force) {
            rescue_after_verdict(run, repository, lock, &mut NoWatcher)?;
        }
        let reason = match (&lock, &run) {
            (None, _) => Some("it is running"),
            _ if force => None,
            (_, Ok(run)) => reason_to_keep(run, repository)?,
            (_, Err(_))
                if folder.read_journal::<serde::de::IgnoredAny>().is_ok_and(|it| it.is_empty()) =>
            {
                None
            }
            (_, Err(_)) => Some("it cannot be read"),
        };
        if let Some(reason) = reason {
            sweep.kept.push(KeptRun { run: folder.id.clone(), reason });
        } else if let Some(lock) = &lock {
            sweep.freed_bytes += folder.size();
            remove(folder, run.ok(), repository, lock, &mut sweep)?;
            sweep.removed.push(folder.id.clone());
        }
    }
    Ok(sweep)
}

fn reason_to_keep(run: &Run, repository: &Repository) -> Result<Option<&'static str>> {
    let state = &run.state;
    let shelf = RunHistory { repository, state }.shelf();
    if !shelf.contents()?.is_empty() {
        return Ok(Some("it holds edits that were set aside"));
    }
    if shelf.has_output() {
        return Ok(Some(
            "it holds test or build output from your checkout, which may include edits",
        ));
    }
    if run.is_pull_request_due() {
        return Ok(Some("its pull request is still to open"));
    }
    Ok(match state.verdict() {
        Some(RunOutcome::Accepted) => {
            (repository.count_holders(state.tip().0)? == 0).then_some("its result is on no branch")
        }
        Some(RunOutcome::Rejected) => {
            let is_elsewhere = state.progress.tree == *state.tip().1
                && repository.count_holders(state.tip().0)? > 0;
            (!is_elsewhere).then_some("its last attempt is on no branch")
        }
        _ => Some("it can be resumed"),
    })
}

/// Its shelf stays if the workspaces added to that. `sweep` is told either way.
fn remove(
    folder: &RunFolder,
    run: Option<Run>,
    repository: &Repository,
    lock: &RunLock,
    sweep: &mut CleanupResult,
) -> Result<()> {
    if let Some(run @ Run { state, .. }) = &run {
        let history = RunHistory { repository, state };
        leave_receipt(run, folder.store())?;
        let shelf = history.shelf();
        let before = shelf.extent()?;
        history.remove_workspaces()?;
        history.forget_attempts()?;
        if shelf.extent()? == before {
            sweep.deleted.extend(shelf.places()?);
            shelf.discard()?;
        } else {
            sweep.set_aside.extend(shelf.contents()?.iter().map(ToString::to_string));
        }
        let branch = history.branch_reference();
        let is_empty = repository.reference(&branch)?.as_ref() == Some(&state.start.base);
        if is_empty
            && repository.checkout_of(&state.branch())?.is_none()
            && repository.count_holders(&state.start.base)? > 1
        {
            repository.swap_reference(&branch, Some(&state.start.base), None)?;
        }
    }
    folder.remove(lock)
}
