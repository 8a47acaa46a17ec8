//! Publishes an accepted run: pushes its branch, and opens its pull request.
//!
//! Start with [`publish`]. `destination.rs` finds the branch to aim at, and `github.rs` runs `gh`.
//! `update.rs` publishes a follow-up run instead. `feedback.rs` gathers what `revise` acts on, through
//! `api.rs`.

mod api;
mod check_runs;
mod comments;
pub(super) mod dependent;
mod destination;
mod feedback;
pub mod github;
mod trust;
mod update;

pub(super) use self::api::{PullRequestApi, PullRequestState, PullRequestStatus};
pub use self::destination::Destination;
pub(super) use self::feedback::OpenFeedback;
use super::git::secret_scan::scan_before_push;
use super::{Run, StartingPoint};
use crate::error::{Error, Result};
use crate::workspace::{Project, Repository};

/// Pushes the run's commits, and returns the address of its pull request.
pub fn publish(project: &Project, run: &Run, report: &str, warn: fn(String)) -> Result<String> {
    scan_before_push(project, run)?;
    let retry = format!("the branch is safe; `karajan resume {}` tries again", run.folder.id);
    let state = &run.state;
    let published = match state.pull_request_url().filter(|_| state.start.parent.is_some()) {
        Some(url) => {
            update::update_pull_request(project, state, [url, report], warn).map(|()| url.into())
        }
        None => push(&project.repository, run, warn)
            .and_then(|it| github::open_pull_request(project, state, &it, report)),
    };
    published.map_err(|error| if error.hint.is_some() { error } else { error.hint(retry) })
}

/// Checks once more what the remote has, and pushes the accepted commit.
fn push(repository: &Repository, run: &Run, warn: fn(String)) -> Result<Destination> {
    let state = &run.state;
    let (branch, tip) = (state.branch(), state.tip().0);
    let start = StartingPoint::of_run(repository, &state.start)?;
    let mut destination = match state.start.pull_request.clone().and_then(|it| it.destination) {
        Some(destination) => destination,
        None => Destination::find(repository, &start).map_err(as_push_failure)?,
    };
    let pushed = repository.fetch_branch(&destination.push_remote, &branch)?;
    pushed
        .iter()
        .try_for_each(|commit| update::check_nothing_was_added(repository, state, commit))?;
    let published = state.published.as_ref().map(|(commit, _)| commit);
    // While the pull request's branch is there, the remote has all that lies below it.
    if pushed.is_none() || published.is_none() {
        match dependent::prepare_destination(repository, run, &destination)
            .map_err(as_push_failure)?
        {
            Some(merged_into) => destination = merged_into,
            None => destination.confirm(repository, &start).map_err(as_push_failure)?,
        }
    }
    // A revision may replace what this run pushed, and nothing that anyone added to it.
    repository.push(&destination.push_remote, &branch, tip, pushed.as_ref().or(published))?;
    if repository.reference(&format!("refs/heads/{branch}"))?.is_some_and(|it| it != *tip) {
        warn(format!("{branch} has changed since the run; only the run's commits were pushed"));
    }
    Ok(destination)
}

/// Turns a usage error into a failure. Once the run is accepted, a hint on how to start one is of
/// no use, and exit code 2 would be wrong.
fn as_push_failure(error: Error) -> Error {
    if error.is_interrupt() { error } else { Error::failed(format!("nothing was pushed: {error}")) }
}
