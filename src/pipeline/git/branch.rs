//! The run's branch. The user may commit on it or check it out at any moment, so it moves only from
//! a commit of the run's own, and by compare-and-swap.

use super::RunRepository;
use crate::error::{Error, Result};
use crate::pipeline::{RunOutcome, Stage};
use crate::workspace::{CommitId, Repository};

/// Refuses a repository in which git could not make a run's branch.
pub fn check_room_for_branches(repository: &Repository) -> Result<()> {
    if repository.reference("refs/heads/karajan")?.is_none() {
        return Ok(());
    }
    let problem = "git cannot make the run's branch karajan/ID beside your branch `karajan`";
    Err(Error::usage(problem, "rename yours, with `git branch -m karajan NAME`"))
}

impl RunRepository<'_> {
    /// Moves the branch to the newest commit that passed. If that could lose any of the user's
    /// work, the branch stays and a notice is returned. For an accepted run, that is an error.
    pub fn move_branch(&self) -> Result<Option<String>> {
        let is_accepted = *self.state.stage() == Stage::Accept;
        let (reference, tip) = (self.branch_reference(), self.state.tip().0);
        let found = self.repository.reference(&reference)?;
        if (self.state.was_accepted && !is_accepted) || found.as_ref() == Some(tip) {
            return Ok(None);
        }
        if let Some(commit) = found.as_ref().filter(|it| !self.state.own_commits.contains(it))
            && self.repository.merge_base(commit, tip)?.as_ref() == Some(tip)
        {
            let branch = self.state.branch();
            return Ok(Some(format!("{branch} also has commits of yours, which were not tested")));
        }
        let Some(obstacle) = self.obstacle(found.as_ref())? else {
            return match self.repository.swap_reference(&reference, found.as_ref(), Some(tip)) {
                Err(_) if self.repository.reference(&reference)? != found => self.move_branch(),
                moved => moved.map(|()| None),
            };
        };
        let notice = format!("{obstacle}, so it was not moved");
        if is_accepted { Err(obstacle) } else { Ok(Some(notice)) }
    }

    /// Makes an accepted run's branch again if it was deleted, and then returns a notice.
    pub fn restore_branch(&self) -> Result<Option<String>> {
        let (reference, branch) = (self.branch_reference(), self.state.branch());
        let is_accepted = self.state.verdict() == Some(RunOutcome::Accepted);
        if !is_accepted || self.repository.reference(&reference)?.is_some() {
            return Ok(None);
        }
        let tip = self.state.tip().0;
        if self.repository.resolve(&tip.to_string())?.is_none() {
            let problem = format!(
                "the run was accepted, but its branch {branch} is gone, and so is its commit"
            );
            return Err(Error::usage(problem, "start a new run"));
        }
        check_room_for_branches(self.repository)?;
        self.repository.swap_reference(&reference, None, Some(tip))?;
        Ok(Some(format!("the branch {branch} had been deleted, and was restored at {tip:.12}")))
    }

    /// Fails if moving the branch could lose any of the user's work. It also removes the locks that
    /// a killed process left on the run's references.
    pub fn check_branch_is_ours(&self) -> Result<()> {
        let branch = self.branch_reference();
        for reference in [&branch, &self.state.attempts_reference(), &self.state.backup_reference()]
        {
            self.repository.break_lock_on(reference);
        }
        // A run that has passed every gate leaves alone a branch that has its result.
        let first = self.state.commits_before_rewording().and_then(<[_]>::last);
        let result = [self.state.tip().0].into_iter().chain(first);
        for commit in result.filter(|_| *self.state.stage() == Stage::Accept) {
            if self.branch_contains(commit)? {
                return Ok(());
            }
        }
        self.check_branch_can_move()
    }

    /// Fails if the branch is checked out, or has commits that the run does not know.
    pub fn check_branch_can_move(&self) -> Result<()> {
        let commit = self.repository.reference(&self.branch_reference())?;
        self.obstacle(commit.as_ref())?.map_or(Ok(()), Err)
    }

    /// The reason why the branch, which is at `commit`, must not be moved, if there is one.
    fn obstacle(&self, commit: Option<&CommitId>) -> Result<Option<Error>> {
        let branch = self.state.branch();
        let Some(commit) = commit else {
            return Ok(check_room_for_branches(self.repository).err());
        };
        if !self.state.own_commits.contains(commit) {
            return Ok(Some(Error::usage(
                format!("the branch {branch} has commits that the run did not make"),
                format!("keep them under another name, with `git branch -m {branch} NAME`"),
            )));
        }
        // A run in place takes the checkout off the branch before it moves the branch.
        let is_ours =
            |path: &_| self.state.start.location.in_place && *path == self.repository.root;
        Ok(self.repository.checkout_of(&branch)?.filter(|path| !is_ours(path)).map(|path| {
            let problem = format!("the branch {branch} is checked out in {}", path.display());
            Error::usage(problem, "switch to another branch there first")
        }))
    }

    /// Whether the branch is at this commit, or at one that was made on top of it.
    pub fn branch_contains(&self, commit: &CommitId) -> Result<bool> {
        let Some(found) = self.repository.reference(&self.branch_reference())? else {
            return Ok(false);
        };
        Ok(self.repository.merge_base(&found, commit)?.as_ref() == Some(commit))
    }

    /// The branch's full name, under `refs/heads/`.
    pub fn branch_reference(&self) -> String {
        format!("refs/heads/{}", self.state.branch())
    }
}
