//! `revise`: makes a run for the open feedback on an accepted run's pull request.

use super::heads::{BranchHeads, remote_of_branch};
use super::sync::sync_to;
use super::target::SyncTarget;
use super::{
    FollowUpOutcome, FollowUpRequest, FollowUpStart, IdleReason, Lineage, RunParent, handled_keys,
    parent_of,
};
use crate::error::{Error, Result};
use crate::pipeline::forge::{OpenFeedback, PullRequestApi, github};
use crate::pipeline::{Destination, PullRequest, Run, RunStatus, StartingPoint, State, Watcher};
use crate::roles::Feedback;
use crate::store::RunFolder;
use crate::text;
use crate::workspace::{CommitId, Project, Repository};

/// One step of `revise`.
pub struct ReviseStep {
    pub outcome: FollowUpOutcome,
    /// Whether it only pushed an earlier result, so that the feedback is still to be read.
    pub is_preliminary: bool,
}

/// An open pull request with its feedback, and its branch as it is now.
struct ReviewedBranch {
    url: String,
    destination: Destination,
    found: BranchHeads,
    open: OpenFeedback,
}

/// Acts on the feedback on the pull request of the run in `folder`. Whatever an earlier command left
/// unfinished comes first. With `is_watching`, failed checks wait until the others have ended, so
/// that one run takes them all.
pub fn revise(
    request: &FollowUpRequest,
    folder: &RunFolder,
    is_watching: bool,
    watcher: &mut dyn Watcher,
) -> Result<ReviseStep> {
    let (lineage, project) = (Lineage::of(folder)?, request.project);
    let (accepted, repository) = (&lineage.accepted, &project.repository);
    let step = |outcome| Ok(ReviseStep { outcome, is_preliminary: false });
    github::check_installed(project)?;
    let api = find_pull_request(repository, accepted)?;
    let status = |api: &PullRequestApi| api.status().or_else(|it| api.check_login().and(Err(it)));
    let status = api.as_ref().map(status).transpose()?;
    if let Some(why) = status.as_ref().and_then(|it| it.why_ended()) {
        return step(FollowUpOutcome::Idle(IdleReason::over(accepted, why)));
    }
    let Some((api, status)) = api.zip(status).filter(|_| !accepted.is_pull_request_due()) else {
        let (target, is_preliminary) =
            (SyncTarget::unmoved(repository, accepted)?, !accepted.state.is_revising());
        return Ok(ReviseStep {
            outcome: sync_to(request, lineage, target, watcher)?,
            is_preliminary,
        });
    };
    let mut branch = ReviewedBranch::read(request, &accepted.state, &api, status.target.clone())?;
    if let Some(run) = branch.run_to_continue(&lineage) {
        return step(request.resume(run, watcher)?);
    }
    if status.has_conflicts() {
        let notice = format!(
            "the pull request conflicts with {}; `karajan sync` resolves that",
            status.target
        );
        branch.open.notices.push(notice);
    }
    let OpenFeedback { items, notices, running_checks } = &branch.open;
    let awaits_checks = is_watching && *running_checks > 0 && items.iter().all(|it| it.is_check);
    if items.is_empty() || awaits_checks {
        let reason = match running_checks {
            0 => "the pull request has no new comment and no new failed check".to_owned(),
            _ => format!(
                "there is no new comment, with {} still running",
                text::count(*running_checks, "check")
            ),
        };
        let idle = IdleReason { notices: notices.clone(), ..IdleReason::new(accepted, reason) };
        return step(FollowUpOutcome::Idle(idle));
    }
    step(request.launch(accepted, branch.into_start(project, accepted)?, watcher)?)
}

/// The run's pull request, which the user may have opened by hand. It is `None` if the run is still
/// to open it.
fn find_pull_request<'a>(
    repository: &'a Repository,
    run: &Run,
) -> Result<Option<PullRequestApi<'a>>> {
    let (id, branch) = (&run.folder.id, run.state.branch());
    let url = match run.state.pull_request_url() {
        Some(url) => url.to_owned(),
        None if run.is_pull_request_due() => return Ok(None),
        None => github::find_pull_request(repository, &push_remote(repository, &run.state)?, &branch)?.ok_or_else(|| {
            let hint = format!(
                "push {branch} and open one, or ask for more with `karajan resume {id} --note \"…\"`"
            );
            Error::usage(format!("run {id} has no open pull request"), hint)
        })?,
    };
    PullRequestApi::at(repository, &url).map(Some)
}

/// The remote that has the branch of a pull request that the user opened by hand.
fn push_remote(repository: &Repository, state: &State) -> Result<String> {
    let known = remote_of_branch(repository, state)?;
    Ok(known.or(repository.config_value("remote.pushDefault")?).unwrap_or_else(|| "origin".into()))
}

impl ReviewedBranch {
    /// `target` is the branch that the pull request aims at.
    fn read(
        request: &FollowUpRequest,
        state: &State,
        api: &PullRequestApi,
        target: String,
    ) -> Result<Self> {
        let repository = &request.project.repository;
        let destination = match state.destination() {
            Some(known) => Destination { branch: target, ..known.clone() },
            None => {
                let push_remote = push_remote(repository, state)?;
                Destination { remote: api.remote(&push_remote)?, branch: target, push_remote }
            }
        };
        let found = BranchHeads::find(repository, state, Some(&destination.push_remote))?;
        let pushed = found.pushed.as_ref().ok_or_else(|| {
            let (remote, branch) = (&destination.push_remote, state.branch());
            let hint = format!("push it, with `git push {remote} {branch}`");
            Error::usage(format!("{remote} does not have the branch {branch}"), hint)
        })?;
        let bots = request.layers.config()?.revise.bots;
        let open = api.feedback(pushed, &handled_keys(state), &bots)?;
        Ok(Self { url: api.url.clone(), destination, found, open })
    }

    /// An earlier `revise` that has stopped on its way, or that was rejected for the same feedback.
    fn run_to_continue<'l>(&self, lineage: &'l Lineage) -> Option<&'l Run> {
        let (run, earlier) = lineage.unfinished("revise", &self.found)?;
        let keys =
            |items: &[Feedback]| items.iter().flat_map(|it| it.keys.clone()).collect::<Vec<_>>();
        let has_same_feedback = keys(&earlier.feedback) == keys(&self.open.items)
            && earlier.pushed == self.found.pushed;
        (run.status() != RunStatus::Rejected || has_same_feedback).then_some(run)
    }

    fn into_start(self, project: &Project, accepted: &Run) -> Result<FollowUpStart> {
        let (repository, state, found) = (&project.repository, &accepted.state, &self.found);
        let (head, merge) = found.merged(repository, state)?;
        let is_on_top = found.pushed.as_ref().map(|it| repository.is_ancestor(it, &head));
        if !merge.is_clean() || is_on_top.transpose()? == Some(false) {
            let problem = format!("your {} and the pushed one have diverged", state.branch());
            return Err(Error::usage(problem, "bring them together with `karajan sync`"));
        }
        let reference = StartingPoint::of_run(repository, &state.start)?.reference;
        let original_branch = state.start.original_branch.clone();
        let point = StartingPoint {
            commit: self.base_of(&head, repository, state)?,
            reference,
            original_branch,
        };
        let mut parent = RunParent {
            other_commits: found.other_commits(repository, &[state.tip().0, &point.commit])?,
            heads: vec![head],
            tree: merge.tree,
            url: Some(self.url),
            feedback: self.open.items,
            ..parent_of(accepted, project, found)?
        };
        parent.inherited.is_proved =
            parent.tree == *state.tip().1 && point.commit == state.start.base;
        let request = state.start.pull_request.clone().unwrap_or_default();
        let pull_request = Some(PullRequest { destination: Some(self.destination), ..request });
        let (after, notices) = (state.start.after.clone(), self.open.notices);
        Ok(FollowUpStart { point, after, pull_request, parent, notices })
    }

    /// The base of the change at `head`. It is the run's, unless someone has merged a newer commit
    /// of the target into the branch, or has rebased the branch.
    fn base_of(&self, head: &CommitId, repository: &Repository, state: &State) -> Result<CommitId> {
        let (Destination { remote, branch, .. }, base) = (&self.destination, &state.start.base);
        if self.found.is_as_accepted(state) {
            return Ok(base.clone());
        }
        let target = repository.fetch_branch(remote, branch)?;
        let fork = target.map(|target| repository.merge_base(head, &target)).transpose()?.flatten();
        Ok(match fork {
            Some(fork) if repository.is_ancestor(base, &fork)? => fork,
            Some(fork) if !repository.is_ancestor(base, head)? => fork,
            _ => base.clone(),
        })
    }
}
