//! Pushes an accepted run's commit, for its first pull request or for one that is open.

use tracing::debug;

use super::{Destination, dependent};
use crate::error::{Error, Result};
use crate::pipeline::{Run, StartingPoint, State};
use crate::workspace::{CommitId, Repository};

/// Checks once more what the remote has, and pushes the accepted commit. It replaces only a commit
/// that the run has made or has taken in. Returns where the pull request is to aim.
pub(super) fn push(repository: &Repository, run: &Run, warn: fn(String)) -> Result<Destination> {
    let state = &run.state;
    let (branch, tip) = (state.branch(), state.tip().0);
    let start = StartingPoint::of_run(repository, &state.start)?;
    let mut destination = match state.destination() {
        Some(destination) => destination.clone(),
        None => Destination::find(repository, &start).map_err(as_push_failure)?,
    };
    let remote = destination.push_remote.clone();
    let pushed = repository.fetch_branch(&remote, &branch)?;
    let is_there = pushed.as_ref().map_or(Ok(false), |it| has_result(repository, state, it))?;
    if state.pull_request_url().is_none() {
        match dependent::prepare_destination(repository, run, &destination)
            .map_err(as_push_failure)?
        {
            Some(merged_into) => destination = merged_into,
            None => destination.confirm(repository, &start).map_err(as_push_failure)?,
        }
    } else {
        let gone = || Error::failed(format!("nothing was pushed: {remote} no longer has {branch}"));
        let pushed = pushed.as_ref().ok_or_else(gone)?;
        // The remote has all that lies below its branch, and only `sync` puts more there.
        if state.sync_plan().is_some() && !repository.is_ancestor(&state.start.base, pushed)? {
            destination.confirm(repository, &start).map_err(as_push_failure)?;
        }
    }
    if is_there {
        debug!("{remote} has commit {tip} already");
    } else {
        repository.push(&remote, &branch, tip, pushed.as_ref())?;
    }
    if repository.reference(&format!("refs/heads/{branch}"))?.is_some_and(|it| it != *tip) {
        warn(format!("{branch} has changed since the run; only the run's commits were pushed"));
    }
    Ok(destination)
}

/// Whether the remote's branch, which is at `pushed`, has the accepted commit. Fails if it lacks
/// that, and has commits that the run has not taken in.
fn has_result(repository: &Repository, state: &State, pushed: &CommitId) -> Result<bool> {
    let tip = state.tip().0;
    if state.own_commits.contains(pushed) || repository.is_ancestor(pushed, tip)? {
        return Ok(pushed == tip);
    }
    if repository.is_ancestor(tip, pushed)? {
        return Ok(true);
    }
    let problem = format!("nothing was pushed: someone else has pushed to {}", state.branch());
    let hint = format!("`karajan sync {}` takes their commits in, and pushes", state.start.run);
    Err(Error::failed(problem).hint(hint))
}

/// Turns a usage error into a failure. Once the run is accepted, a hint on how to start one is of
/// no use, and exit code 2 would be wrong.
fn as_push_failure(error: Error) -> Error {
    if error.is_interrupt() { error } else { Error::failed(format!("nothing was pushed: {error}")) }
}
