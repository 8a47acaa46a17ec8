//! The commit that `sync` moves a branch onto.

use tracing::debug;

use crate::error::{Error, Result};
use crate::pipeline::{Destination, Predecessor, PullRequest, Run, StartingPoint};
use crate::store::Store;
use crate::text;
use crate::workspace::{Project, Repository};

const NAME_IT: &str = "name the branch to move onto, as in `karajan sync --onto main`";

/// The new base of a `sync`, and what follows from it for the pull request.
pub(super) struct SyncTarget {
    pub point: StartingPoint,
    /// Its name in messages, such as `main`.
    pub name: String,
    /// Whether the user named it with `--onto`.
    pub is_named: bool,
    /// The predecessors that the run still builds on.
    pub after: Vec<String>,
    pub pull_request: Option<PullRequest>,
    /// Whether the pull request is to aim at another branch than it does.
    pub retargets: bool,
    /// Whether that branch is in the parent of the fork that has the pull request, so that a new
    /// one is opened.
    pub leaves_fork: bool,
    pub notices: Vec<String>,
}

impl SyncTarget {
    /// The run's own base, for a `sync` that only takes in other people's commits.
    pub fn unmoved(repository: &Repository, run: &Run) -> Result<Self> {
        let start = &run.state.start;
        let point = StartingPoint::of_run(repository, start)?;
        Ok(Self {
            name: short_name(&point),
            point,
            is_named: false,
            after: start.after.clone(),
            pull_request: start.pull_request.clone(),
            retargets: false,
            leaves_fork: false,
            notices: Vec::new(),
        })
    }

    /// What `onto` names, or else the newest commit of the branch that the run started from. With a
    /// pull request, that branch is the remote's, so that a push publishes nothing else. `aimed_at`
    /// is the branch that the pull request aims at, if GitHub has said.
    pub fn find(
        project: &Project,
        run: &Run,
        onto: Option<&str>,
        aimed_at: Option<String>,
    ) -> Result<Self> {
        let repository = &project.repository;
        let mut target = Self::unmoved(repository, run)?;
        let mut destination = destination_of(repository, run)?;
        let old_aim = aimed_at.or(destination.as_ref().map(|it| it.branch.clone()));
        if let Some(name) = onto {
            target.move_to_named(repository, name, destination.as_mut())?;
        } else {
            let origin = run_that_chose_the_base(project, run)?;
            let theirs = destination_of(repository, &origin)?;
            target.after.clone_from(&origin.state.start.after);
            target.point.reference =
                StartingPoint::of_run(repository, &origin.state.start)?.reference;
            match &mut destination {
                Some(ours) => {
                    // Someone may have aimed the pull request elsewhere.
                    if let Some(moved) = old_aim.clone().filter(|it| *it != ours.branch) {
                        ours.branch = moved;
                    } else if let Some(theirs) = theirs {
                        target.leaves_fork = ours.aim_like(repository, theirs)?;
                    }
                    target.move_to_remote(repository, ours)?;
                }
                None => target.move_to_newest(repository, run.state.start.parent.is_some())?,
            }
        }
        target.retargets = destination.as_ref().map(|it| &it.branch) != old_aim.as_ref();
        target.pull_request = target.pull_request.map(|it| PullRequest { destination, ..it });
        debug!("the run moves onto {}, at {}", target.name, target.point.commit);
        Ok(target)
    }

    fn move_to_named(
        &mut self,
        repository: &Repository,
        name: &str,
        destination: Option<&mut Destination>,
    ) -> Result<()> {
        let named = StartingPoint::find(repository, Some(name))?;
        let is_branch = named.reference.as_deref().is_some_and(|it| !it.starts_with("refs/tags/"));
        match destination {
            Some(ours) if is_branch => {
                let found = Destination::find(repository, &named)?;
                self.leaves_fork = ours.aim_like(repository, found.clone())?;
                if ours.remote != found.remote {
                    ours.confirm(repository, &named)?;
                }
            }
            Some(ours) => ours.confirm(repository, &named)?,
            None => {}
        }
        (self.name, self.is_named) = (short_name(&named), true);
        self.point.commit = named.commit;
        if is_branch && named.reference != self.point.reference {
            self.point.reference = named.reference;
            self.after.clear();
        }
        Ok(())
    }

    fn move_to_remote(&mut self, repository: &Repository, destination: &Destination) -> Result<()> {
        let (remote, branch) = (&destination.remote, destination.branch.as_str());
        let gone =
            || Error::usage(format!("{remote} no longer has the branch `{branch}`"), NAME_IT);
        self.point.commit = repository.fetch_branch(remote, branch)?.ok_or_else(gone)?;
        self.name = branch.to_owned();
        if self.point.branch() != Some(branch) {
            self.point.reference = Some(destination.reference());
        } else if let Some(local) = repository.reference(&format!("refs/heads/{branch}"))?
            && let count @ 1.. = repository.count_commits_beyond(&local, &self.point.commit)?
        {
            let commits = text::count(count, "commit");
            self.notices.push(format!(
                "your {branch} has {commits} that {remote} lacks, which the sync leaves out"
            ));
        }
        Ok(())
    }

    /// Moves to the newest commit of the reference that the run started from.
    fn move_to_newest(&mut self, repository: &Repository, is_follow_up: bool) -> Result<()> {
        let reference = self.point.reference.clone().filter(|it| !it.starts_with("refs/tags/"));
        let reference = reference
            .ok_or_else(|| Error::usage("the run did not start from one branch", NAME_IT))?;
        self.name = short_name(&self.point);
        let gone = || {
            Error::usage(format!("the run started from `{}`, which is gone", self.name), NAME_IT)
        };
        let mut newest = repository.reference(&reference)?.ok_or_else(gone)?;
        if let Some((remote, branch)) = repository.remote_branch_of(&reference)? {
            match repository.fetch_branch(&remote, &branch) {
                Ok(fetched) => newest = fetched.ok_or_else(gone)?,
                Err(error) if error.is_interrupt() => return Err(error),
                Err(error) => self
                    .notices
                    .push(format!("{} is taken as it was last fetched: {error}", self.name)),
            }
        } else if let Some(upstream) =
            repository.full_name(&format!("{}@{{upstream}}", self.name))?
            && let Some(commit) = repository.reference(&upstream)?
            && !repository.is_ancestor(&commit, &newest)?
        {
            let upstream = upstream.splitn(3, '/').last().unwrap_or_default();
            self.notices.push(format!(
                "{upstream} has commits that {} lacks; `--onto {upstream}` takes them",
                self.name
            ));
        }
        // An earlier `--onto` may have gone further than the branch has.
        if !(is_follow_up && repository.is_ancestor(&newest, &self.point.commit)?) {
            self.point.commit = newest;
        }
        Ok(())
    }
}

/// Where the run's pull request goes, if it is to have one.
fn destination_of(repository: &Repository, run: &Run) -> Result<Option<Destination>> {
    let Some(request) = &run.state.start.pull_request else { return Ok(None) };
    let find =
        || Destination::find(repository, &StartingPoint::of_run(repository, &run.state.start)?);
    request.destination.clone().map_or_else(find, Ok).map(Some)
}

/// The run itself, or once all its predecessors have been merged, the earliest of them. Their work
/// is then on the branch that this one started from.
fn run_that_chose_the_base(project: &Project, run: &Run) -> Result<Run> {
    let (store, mut predecessors) = (Store::of(&project.dir()), Vec::new());
    for id in run.state.start.after.iter().filter(|id| **id < run.folder.id) {
        let Ok(first) = store.find(Some(id)).and_then(Run::load) else { return Ok(run.clone()) };
        let newest = first.newest_follow_up()?.unwrap_or(first);
        if !is_merged(project, &newest)? {
            return Ok(run.clone());
        }
        predecessors.push(newest);
    }
    predecessors.first().map_or_else(|| Ok(run.clone()), |it| run_that_chose_the_base(project, it))
}

/// Whether the run's change is in the newest commit of the branch that it would be moved onto.
fn is_merged(project: &Project, run: &Run) -> Result<bool> {
    match SyncTarget::find(project, run, None, None) {
        Ok(target) => Predecessor::of(run)?.is_in(&project.repository, &target.point.commit),
        Err(error) if error.is_interrupt() => Err(error),
        Err(_) => Ok(false),
    }
}

fn short_name(point: &StartingPoint) -> String {
    point.name().replace('`', "")
}
