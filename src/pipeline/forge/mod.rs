//! Publishes an accepted run: pushes its branch, and opens its pull request.
//!
//! Start with [`publish`]. `destination.rs` finds the branch to aim at, with `fork.rs` in a fork, and
//! `preflight.rs` checks before any call that publishing can work. `push.rs` pushes, and `github.rs`
//! runs `gh`. `update.rs` publishes a follow-up run instead. `feedback.rs` gathers what `revise`
//! acts on, through `api.rs`.

mod account;
mod address;
mod api;
mod check_runs;
mod comments;
pub(super) mod dependent;
mod description;
mod destination;
mod feedback;
mod fork;
pub mod github;
mod hosted;
pub(super) mod preflight;
mod push;
mod search;
mod trust;
mod update;

pub(super) use self::api::{PullRequestApi, PullRequestState, PullRequestStatus};
pub use self::destination::Destination;
pub(super) use self::feedback::OpenFeedback;
use super::Run;
use super::git::secret_scan::scan_before_push;
use crate::error::Result;
use crate::workspace::Project;

/// Pushes the run's commits, and returns the address of its pull request.
pub fn publish(project: &Project, run: &Run, report: &str, warn: fn(String)) -> Result<String> {
    scan_before_push(project, run)?;
    let retry = format!("the branch is safe; `karajan resume {}` tries again", run.folder.id);
    let (repository, state) = (&project.repository, &run.state);
    let published = match state.pull_request_url().filter(|_| state.start.parent.is_some()) {
        Some(url) => {
            update::update_pull_request(repository, run, [url, report], warn).map(|()| url.into())
        }
        None => push::push(repository, run, warn)
            .and_then(|it| github::open_pull_request(repository, state, &it, report, warn)),
    };
    published.map_err(|error| if error.hint.is_some() { error } else { error.hint(retry) })
}
