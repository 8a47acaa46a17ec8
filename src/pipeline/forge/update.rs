//! Publishes a follow-up run on the pull request that its branch has already. Each part can be
//! repeated, so a kill between two of them loses nothing and doubles nothing.

use serde_json::json;

use super::api::{PullRequestApi, PullRequestStatus};
use super::description;
use super::push::push;
use crate::error::{Error, Result};
use crate::pipeline::Run;
use crate::pipeline::follow_up::prepared_answers;
use crate::workspace::Repository;

/// Pushes the run's commits, answers the comments, and puts the new proof into the description.
pub(super) fn update_pull_request(
    repository: &Repository,
    run: &Run,
    [url, report]: [&str; 2],
    warn: fn(String),
) -> Result<()> {
    let api = || PullRequestApi::at(repository, url);
    let status = api().and_then(|api| api.status());
    if let Some(why) = status.as_ref().ok().and_then(PullRequestStatus::why_ended) {
        return Err(Error::failed(format!("nothing was pushed: {why}")));
    }
    let destination = push(repository, run, warn)?;
    if run.state.sync_plan().is_some_and(|plan| plan.retargets) {
        api()?.update(&json!({"base": destination.branch}))?;
    }
    let answers = prepared_answers(repository, &run.state)?;
    if !answers.is_empty() {
        api()?.post_answers(&answers)?;
    }
    let body = status.and_then(|status| description::with_proof_of(report, &status.body));
    describe(repository, url, body, warn)
}

/// Gives an open pull request a new description. The commits have been pushed by then, so a failure
/// is only a warning.
pub(super) fn describe(
    repository: &Repository,
    url: &str,
    body: Result<String>,
    warn: fn(String),
) -> Result<()> {
    match body.and_then(|body| PullRequestApi::at(repository, url)?.update(&json!({"body": body})))
    {
        Err(error) if error.is_interrupt() => return Err(error),
        Err(error) => warn(format!("the pull request's description keeps the old proof: {error}")),
        Ok(()) => {}
    }
    Ok(())
}
