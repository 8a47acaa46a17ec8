//! Follow-up runs: `sync` moves an accepted run's branch onto a newer base, and `revise` acts on its
//! pull request's feedback. Each is a new run with a parent, and delivers on the parent's branch.
//!
//! Start with `sync.rs` or `revise.rs`. Both find the newest accepted run of the branch in
//! `lineage.rs` and the branch's commits in `heads.rs`, and then fill in a [`RunParent`], from which
//! `state/follow_up.rs` goes on. `target.rs` finds the new base, and `answers.rs` words the answers.

mod answers;
mod heads;
mod lineage;
mod parent;
mod revise;
mod sync;
mod target;

pub(super) use self::answers::prepared_answers;
use self::heads::BranchHeads;
use self::lineage::Lineage;
pub use self::parent::{Inheritance, PreparedAnswer, RunParent, SyncPlan, TestedRequirement};
pub use self::revise::{ReviseStep, revise};
pub use self::sync::sync;
use super::lifecycle::settings::SettingsComparison;
use super::{
    PreparedRun, PullRequest, ResumeOptions, Run, RunOptions, RunRepository, StartingPoint, State,
    StoppedRun, UsageTracker, Watcher, resume,
};
use crate::config::{AgentName, Layers, Role};
use crate::error::Result;
use crate::roles::Route;
use crate::workspace::Project;

/// What `sync` and `revise` are given, apart from the run.
pub struct FollowUpRequest<'a> {
    pub project: &'a Project,
    /// The settings as they are now. The flags that the parent began with are added to them.
    pub layers: &'a Layers,
    /// The roles that are to go to another agent.
    pub reassign: Vec<(Role, AgentName)>,
    pub tracker: UsageTracker,
    /// Whether the roles decide for themselves instead of asking.
    pub assumes: bool,
}

/// What came of `sync` or `revise`.
pub enum FollowUpOutcome {
    /// A follow-up run was started or resumed, and has stopped.
    Stopped(Box<StoppedRun>),
    /// There was nothing to do, so no run was made.
    Idle(IdleReason),
}

/// Why `sync` or `revise` has nothing to do.
#[derive(Debug, Clone, Default, serde::Serialize)]
pub struct IdleReason {
    /// The id of the newest accepted run of the branch.
    pub run: String,
    pub reason: String,
    /// Whether the change has been merged or its pull request closed, so that this is for good.
    pub is_over: bool,
    /// What the user should know all the same.
    pub notices: Vec<String>,
}

/// Where a follow-up run starts, and where its pull request goes.
struct FollowUpStart {
    point: StartingPoint,
    /// The predecessors that the run still builds on.
    after: Vec<String>,
    pull_request: Option<PullRequest>,
    parent: RunParent,
    notices: Vec<String>,
}

impl IdleReason {
    fn new(run: &Run, reason: impl Into<String>) -> Self {
        Self { run: run.folder.id.clone(), reason: reason.into(), ..Self::default() }
    }

    fn over(run: &Run, reason: impl Into<String>) -> Self {
        Self { is_over: true, ..Self::new(run, reason) }
    }
}

impl FollowUpRequest<'_> {
    /// Goes on with a run that exists, so that nothing is paid for twice.
    fn resume(&self, run: &Run, watcher: &mut dyn Watcher) -> Result<FollowUpOutcome> {
        tracing::debug!("run {} is resumed instead of starting another", run.folder.id);
        let (reassign, tracker) = (self.reassign.clone(), self.tracker.clone());
        let mut options = ResumeOptions { reassign, tracker, ..ResumeOptions::default() };
        options.given.assumes = self.assumes && run.state.verdict().is_none();
        let stopped =
            resume(self.project.clone(), run.folder.clone(), self.layers, options, watcher);
        Ok(FollowUpOutcome::Stopped(Box::new(stopped?)))
    }

    /// Starts a follow-up run of `accepted`.
    fn launch(
        &self,
        accepted: &Run,
        start: FollowUpStart,
        watcher: &mut dyn Watcher,
    ) -> Result<FollowUpOutcome> {
        let FollowUpStart { point, after, pull_request, parent, notices } = start;
        let (project, earlier) = (self.project, &accepted.state.start);
        let mut ahead = State::default();
        ahead.own_commits.extend(parent.local.clone());
        ahead.start.parent = Some(Box::new(parent.clone()));
        RunRepository { repository: &project.repository, state: &ahead }.check_branch_can_move()?;
        let settings = SettingsComparison::compare(&accepted.folder, project, self.layers)?;
        let assignments = settings.reassign(&earlier.assignments, project)?;
        let mut assignments = assignments.unwrap_or_else(|| earlier.assignments.clone());
        self.reassign.iter().for_each(|(role, agent)| assignments.reassign(*role, agent));
        let options = RunOptions {
            task: accepted.exact_task()?,
            // A project without tests can only have chores.
            route: accepted.state.test_commands.is_empty().then_some(Route::Chore),
            start: Some(point),
            after,
            pull_request,
            is_thorough: parent.sync.is_none() && parent.inherited.is_thorough,
            has_broken_base: earlier.has_broken_base,
            assumes: self.assumes || earlier.assumes,
            assignments: Some(assignments),
            parent: Some(parent),
            tracker: self.tracker.clone(),
            ..RunOptions::default()
        };
        let mut prepared = PreparedRun::check(project.clone(), settings.into_current(), options)?;
        prepared.notices.extend(notices);
        Ok(FollowUpOutcome::Stopped(Box::new(prepared.launch(watcher)?)))
    }
}

/// The facts that every follow-up run of `accepted` begins with.
fn parent_of(accepted: &Run, project: &Project, found: &BranchHeads) -> Result<RunParent> {
    let state = &accepted.state;
    let is_due = accepted.is_pull_request_due();
    Ok(RunParent {
        run: accepted.folder.id.clone(),
        branch: state.branch(),
        heads: found.heads.clone(),
        local: found.local.clone(),
        pushed: found.pushed.clone(),
        url: state.pull_request_url().map(str::to_owned),
        handled: handled_keys(state),
        unsent: if is_due { prepared_answers(&project.repository, state)? } else { Vec::new() },
        inherited: Inheritance { changes: accepted.commit_messages()?, ..state.inheritance() },
        ..RunParent::default()
    })
}

/// The keys of all the comments and checks that the run and its ancestors have acted on.
fn handled_keys(state: &State) -> Vec<String> {
    let earlier = state.start.parent.iter().flat_map(|parent| &parent.handled);
    earlier.chain(state.feedback().iter().flat_map(|item| &item.keys)).cloned().collect()
}
