//! `sync`: puts an accepted run's branch on a newer base, and takes in what others added to it.

use tracing::debug;

use super::heads::{BranchHeads, remote_of_branch};
use super::target::SyncTarget;
use super::{
    FollowUpOutcome, FollowUpRequest, FollowUpStart, IdleReason, Lineage, RunParent, SyncPlan,
    parent_of,
};
use crate::error::{Error, Result};
use crate::pipeline::forge::{PullRequestApi, PullRequestState, PullRequestStatus};
use crate::pipeline::{Destination, Run, RunStatus, StartingPoint, State, Watcher};
use crate::store::RunFolder;
use crate::workspace::{CommitId, MergedTree, Project, Repository};

/// Moves the branch of the run in `folder` onto `onto`, or else onto the newest commit of the branch
/// that it started from, and proves it again.
pub fn sync(
    request: &FollowUpRequest,
    folder: &RunFolder,
    onto: Option<&str>,
    watcher: &mut dyn Watcher,
) -> Result<FollowUpOutcome> {
    let lineage = Lineage::of(folder)?;
    let (accepted, project) = (&lineage.accepted, request.project);
    let status = pull_request_status(project, &accepted.state)?;
    let find_target =
        || SyncTarget::find(project, accepted, onto, status.as_ref().map(|it| it.target.clone()));
    let target = match status.as_ref().map(|it| (it.state, it.why_ended().unwrap_or_default())) {
        Some((PullRequestState::Merged, why)) => {
            return Ok(FollowUpOutcome::Idle(IdleReason::over(accepted, why)));
        }
        Some((PullRequestState::Closed, why)) => {
            // GitHub closes a pull request in a fork when the branch that it aims at is deleted.
            let is_stacked = accepted.state.destination().is_some_and(Destination::is_stacked);
            let target = is_stacked.then(find_target).transpose()?.filter(|it| it.leaves_fork);
            target.ok_or_else(|| Error::usage(why, "reopen it, if the change is still wanted"))?
        }
        _ => find_target()?,
    };
    sync_to(request, lineage, target, watcher)
}

/// Moves the branch onto a target that has been found.
pub(super) fn sync_to(
    request: &FollowUpRequest,
    lineage: Lineage,
    target: SyncTarget,
    watcher: &mut dyn Watcher,
) -> Result<FollowUpOutcome> {
    let (accepted, repository) = (&lineage.accepted, &request.project.repository);
    let (state, onto) = (&accepted.state, &target.point.commit);
    let found =
        BranchHeads::find(repository, state, remote_of_branch(repository, state)?.as_deref())?;
    if let Some(run) = run_to_continue(repository, &lineage, &found, &target)? {
        return request.resume(run, watcher);
    }
    let old_base = StartingPoint::of_run(repository, &state.start)?.commit;
    let notices = target.notices.clone();
    let idle = |reason| Ok(FollowUpOutcome::Idle(IdleReason { notices, ..reason }));
    if found.is_as_accepted(state) && old_base == *onto && !target.retargets {
        if accepted.is_pull_request_due() {
            return request.resume(&lineage.into_accepted(), watcher);
        }
        let reason = format!("{} is on the newest commit of {}", state.branch(), target.name);
        return idle(IdleReason::new(accepted, reason));
    }
    let (old_base, target) = match carry_uncommitted_work(repository, state, &old_base, onto)? {
        Some(commit) if found.pushed.is_none() => {
            let point = StartingPoint { commit, ..target.point.clone() };
            (state.start.base.clone(), SyncTarget { point, ..target })
        }
        _ => (old_base, target),
    };
    let onto = &target.point.commit;
    let parent = merge(request.project, accepted, &found, &old_base, &target)?;
    let is_clean = !parent.sync.as_ref().is_some_and(SyncPlan::has_conflicts);
    // The target may have changed the same lines since it got the change.
    let was_merged = || repository.is_merged(&state.committed_change(), onto) == Some(true);
    let has_change = if is_clean {
        parent.tree == repository.tree_of(onto)?
    } else {
        found.is_as_accepted(state) && was_merged()
    };
    if has_change {
        return idle(IdleReason::over(accepted, format!("{} has the change already", target.name)));
    }
    request.launch(accepted, start_at(target, parent), watcher)
}

/// The start of the run that takes `parent` to `target`.
fn start_at(target: SyncTarget, mut parent: RunParent) -> FollowUpStart {
    let SyncTarget { point, after, pull_request, mut notices, leaves_fork, .. } = target;
    if pull_request.is_none() && parent.pushed.is_some() {
        notices.push(format!("the run began without --pr, so push {} yourself", parent.branch));
    }
    if let Some(url) = parent.url.take_if(|_| leaves_fork) {
        notices.push(format!(
            "a pull request in the fork's parent replaces {url}, which you can close"
        ));
    }
    FollowUpStart { point, after, pull_request, parent, notices }
}

/// An earlier `sync` that has stopped on its way, or that was rejected for the same commits.
fn run_to_continue<'l>(
    repository: &Repository,
    lineage: &'l Lineage,
    found: &BranchHeads,
    target: &SyncTarget,
) -> Result<Option<&'l Run>> {
    let Some((run, earlier)) = lineage.unfinished("sync", found) else { return Ok(None) };
    let has_same_base =
        StartingPoint::of_run(repository, &run.state.start)?.commit == target.point.commit;
    let is_same_work = match run.status() {
        RunStatus::Rejected => has_same_base && earlier.pushed == found.pushed,
        _ => has_same_base || !target.is_named,
    };
    Ok(is_same_work.then_some(run))
}

/// The commit of `--include-uncommitted` on top of `onto`, so that it stays the base and no part of
/// the change. It is `None` if the run has no such commit, or if that conflicts with `onto`.
fn carry_uncommitted_work(
    repository: &Repository,
    state: &State,
    old_base: &CommitId,
    onto: &CommitId,
) -> Result<Option<CommitId>> {
    let work = &state.start.base;
    if work == old_base {
        return Ok(None);
    }
    let [ours, theirs] = sides_to_merge(repository, work, onto, Some(old_base))?;
    let merged = repository.merge_commits(&ours, &theirs)?;
    if !merged.is_clean() {
        Ok(None)
    } else if merged.tree == repository.tree_of(onto)? {
        Ok(Some(onto.clone()))
    } else {
        repository.commit(&merged.tree, onto, &repository.message_of(work)?).map(Some)
    }
}

/// Where the run's pull request stands, if it has one and GitHub says. `sync` can do without.
fn pull_request_status(project: &Project, state: &State) -> Result<Option<PullRequestStatus>> {
    let Some(url) = state.pull_request_url() else { return Ok(None) };
    match PullRequestApi::at(&project.repository, url).and_then(|api| api.status()) {
        Err(error) if !error.is_interrupt() => {
            debug!("the pull request is taken to be open, with its old target: {error}");
            Ok(None)
        }
        status => status.map(Some),
    }
}

/// Merges the branch with the target, and decides how the result is to be committed.
///
/// Commits are copied onto the new base only if nobody else can have them or has made them, or if
/// the new base lacks the old one, so that a merge would bring the old one along.
fn merge(
    project: &Project,
    accepted: &Run,
    found: &BranchHeads,
    old_base: &CommitId,
    target: &SyncTarget,
) -> Result<RunParent> {
    let (repository, state, onto) = (&project.repository, &accepted.state, &target.point.commit);
    let (head, of_heads) = found.merged(repository, state)?;
    let leaves_old_base =
        !repository.is_ancestor(old_base, onto)? && repository.is_ancestor(old_base, &head)?;
    let is_private = found.pushed.is_none()
        && found.is_as_accepted(state)
        && found.other_commits(repository, &[old_base])?.is_empty();
    if leaves_old_base && !of_heads.is_clean() {
        let problem =
            format!("{} has diverged from the pushed branch, with conflicts", state.branch());
        return Err(Error::usage(problem, "merge the two with `git pull`, and sync again"));
    }
    let sides = sides_to_merge(repository, &head, onto, leaves_old_base.then_some(old_base))?;
    let MergedTree { tree, conflicts, messages } =
        repository.merge_commits(&sides[0], &sides[1])?;
    let mut plan = SyncPlan {
        onto: target.name.clone(),
        rebased_from: (leaves_old_base || is_private).then(|| old_base.clone()),
        conflicts: [of_heads.conflicts, conflicts].concat(),
        messages: [of_heads.messages, messages].concat(),
        labels: found.heads.iter().chain(&sides).cloned().collect(),
        retargets: target.retargets,
    };
    plan.conflicts.sort();
    plan.conflicts.dedup();
    if plan.has_conflicts() {
        let [ours, theirs] = &sides;
        plan.messages
            .push(format!("This branch is commit {ours}, and {} is {theirs}.", target.name));
    }
    debug!("the plan of the sync is {plan:?}");
    let parent = parent_of(accepted, project, found)?;
    Ok(RunParent {
        heads: if leaves_old_base { vec![head] } else { parent.heads },
        tree,
        other_commits: found.other_commits(repository, &[state.tip().0, onto])?,
        sync: Some(plan),
        ..parent
    })
}

/// The two commits whose merge has the branch's change on `onto`. With an `old_base`, nothing that
/// the branch has from that base comes along.
fn sides_to_merge(
    repository: &Repository,
    head: &CommitId,
    onto: &CommitId,
    old_base: Option<&CommitId>,
) -> Result<[CommitId; 2]> {
    let Some(base) = old_base else { return Ok([head.clone(), onto.clone()]) };
    repository.commits_from(base, [&repository.tree_of(head)?, &repository.tree_of(onto)?])
}
