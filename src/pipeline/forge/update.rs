//! Publishes a follow-up run on the pull request that its branch has already. Each part can be
//! repeated, so a kill between two of them loses nothing and doubles nothing.

use std::ops::Range;

use regex::regex;
use serde_json::json;
use tracing::debug;

use super::api::{PullRequestApi, PullRequestStatus};
use super::{Destination, as_push_failure};
use crate::error::{Error, Result};
use crate::pipeline::follow_up::prepared_answers;
use crate::pipeline::{RunParent, StartingPoint, State};
use crate::secrets;
use crate::workspace::{CommitId, Project, Repository};

/// Pushes the run's commits, answers the comments, and puts the new proof into the description.
pub(super) fn update_pull_request(
    project: &Project,
    state: &State,
    [url, report]: [&str; 2],
    warn: fn(String),
) -> Result<()> {
    let (Some(parent), Some(destination)) = (&state.start.parent, state.destination()) else {
        return Err(Error::failed("the run does not say where its branch is pushed to"));
    };
    let api = || PullRequestApi::at(project, url);
    let status = api().and_then(|api| api.status());
    if let Some(why) = status.as_ref().ok().and_then(PullRequestStatus::why_ended) {
        return Err(Error::failed(format!("nothing was pushed: {why}")));
    }
    push(&project.repository, state, parent, destination)?;
    if state.sync_plan().is_some_and(|plan| plan.retargets) {
        api()?.update(&json!({"base": destination.branch}))?;
    }
    let answers = prepared_answers(&project.repository, state)?;
    if !answers.is_empty() {
        api()?.post_answers(&answers)?;
    }
    let describe = |status: PullRequestStatus| {
        let body = with_proof_of(&secrets::mask_values(report), &status.body);
        api()?.update(&json!({"body": body}))
    };
    match status.and_then(describe) {
        Err(error) if error.is_interrupt() => return Err(error),
        Err(error) => warn(format!("the pull request's description keeps the old proof: {error}")),
        Ok(()) => {}
    }
    Ok(())
}

/// Pushes the accepted commit. It replaces only a commit that the run has taken in or has made.
fn push(
    repository: &Repository,
    state: &State,
    parent: &RunParent,
    destination: &Destination,
) -> Result<()> {
    let (remote, branch, tip) = (&destination.push_remote, &parent.branch, state.tip().0);
    let Some(pushed) = repository.fetch_branch(remote, branch)? else {
        return Err(Error::failed(format!("nothing was pushed: {remote} no longer has {branch}")));
    };
    let is_own = state.own_commits.contains(&pushed);
    if pushed == *tip || (!is_own && repository.is_ancestor(tip, &pushed)?) {
        debug!("{remote} has commit {tip} already");
        return Ok(());
    }
    check_nothing_was_added(repository, state, &pushed)?;
    if !repository.is_ancestor(&state.start.base, &pushed)? && parent.sync.is_some() {
        let start = StartingPoint::of_run(repository, &state.start)?;
        destination.confirm(repository, &start).map_err(as_push_failure)?;
    }
    repository.push(remote, branch, tip, Some(&pushed))
}

/// Fails if the remote's branch, which is at `pushed`, has commits that the run has not taken in.
pub(super) fn check_nothing_was_added(
    repository: &Repository,
    state: &State,
    pushed: &CommitId,
) -> Result<()> {
    if state.own_commits.contains(pushed) || repository.is_ancestor(pushed, state.tip().0)? {
        return Ok(());
    }
    let problem = format!("nothing was pushed: someone else has pushed to {}", state.branch());
    let hint = format!("`karajan sync {}` takes their commits in, and pushes", state.start.run);
    Err(Error::failed(problem).hint(hint))
}

/// The description with the proof of a new report in place of its own, or else at its end. The rest
/// stays, since people edit it.
fn with_proof_of(report: &str, description: &str) -> String {
    let proof = proof_in(report).map_or(report, |range| &report[range]);
    match proof_in(description) {
        Some(old) => [&description[..old.start], proof, &description[old.end..]].concat(),
        None => format!("{}\n\n{proof}\n", description.trim_end()),
    }
}

/// The part of a report from its verdict to its last line.
fn proof_in(report: &str) -> Option<Range<usize>> {
    let proof = regex!(r"(?msR)^## Verdict$.*^Made by Karajan: run [^\r\n]*");
    proof.find(report).map(|found| found.range())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_proof_of_a_description_is_replaced() {
        let report = "# Title\n\n## Verdict\n\nNew\n\nMade by Karajan: run `2`.\n";
        let edited = "Mine\r\n## Verdict\r\nOld\r\nMade by Karajan: run `1`.\r\n\r\nCloses #1";
        let proof = "## Verdict\n\nNew\n\nMade by Karajan: run `2`.";
        assert_eq!(with_proof_of(report, edited), format!("Mine\r\n{proof}\r\n\r\nCloses #1"));
        assert_eq!(with_proof_of(report, "Mine\n"), format!("Mine\n\n{proof}\n"));
    }
}
