//! What a run writes to the user's repository: one branch, and one reference that keeps attempts.

use super::{Outcome, Stage, State};
use crate::error::{Error, Result};
use crate::workspace::{CommitId, Repository, TreeId};
use crate::{process, text};

pub(super) struct History<'a> {
    pub repository: &'a Repository,
    pub state: &'a State,
}

impl History<'_> {
    /// A racer's tree joins the others at [`Self::end_quarantine`].
    pub fn keep(&self, tree: &TreeId, title: &str) -> Result<()> {
        match self.repository.quarantine() {
            Some(quarantine) => self.repository.hold(quarantine, tree, self.state.tip().1, title),
            None => self.chain(&self.state.attempts_reference(), tree, title),
        }
    }

    /// For when no racer is left to read the others' attempts.
    pub fn end_quarantine(&self) -> Result<()> {
        let keep = |tree: &TreeId, title: &str| self.keep(tree, title);
        self.repository.release_quarantine(&self.state.start.run, keep)
    }

    /// For what may be the user's. Returns a notice of where it is.
    pub fn set_aside(&self, tree: &TreeId, what: &str) -> Result<String> {
        let reference = self.state.kept_reference();
        self.chain(&reference, tree, what)?;
        Ok(format!("{what} were set aside in {reference}"))
    }

    /// Commits the tree on top of those before it, so that `git log` shows them all.
    fn chain(&self, reference: &str, tree: &TreeId, title: &str) -> Result<()> {
        let parent = self.repository.reference(reference)?;
        let commit = self.repository.commit(
            tree,
            parent.as_ref().unwrap_or(&self.state.start.base),
            title,
        )?;
        self.repository.set_reference(reference, &commit)
    }

    /// After a verdict. A rejected run's attempts stay, since they are all that it has to show.
    pub fn tidy_up(&self) -> Result<()> {
        let is_accepted =
            self.state.ending.as_ref().is_some_and(|it| it.state == Outcome::Accepted);
        let settle = || if is_accepted { self.forget_attempts() } else { self.end_quarantine() };
        let (removed, settled) = process::both(|| self.remove_workspaces(), settle);
        removed.and(settled)
    }

    pub fn remove_workspaces(&self) -> Result<()> {
        self.remove_racers_workspaces()?;
        self.state.start.place.remove(self.repository)
    }

    pub fn remove_racers_workspaces(&self) -> Result<()> {
        let start = &self.state.start;
        (1..=start.racers.len())
            .try_for_each(|racer| start.place.of_racer(racer).remove(self.repository))
    }

    pub fn forget_attempts(&self) -> Result<()> {
        self.repository.discard_quarantine(&self.state.start.run)?;
        self.repository.break_lock_on(&self.state.attempts_reference());
        self.repository.delete_reference(&self.state.attempts_reference())
    }

    /// The commit of the tree that has just passed.
    pub fn commit(&self) -> Result<CommitId> {
        let State { progress, start, .. } = self.state;
        let (tip, tip_tree) = self.state.tip();
        if *tip_tree == progress.tree {
            return Ok(tip.clone());
        }
        let below = progress.commits.get(..self.state.commits_kept()).and_then(<[_]>::last);
        let parent = below.map_or(&start.base, |it| &it.id);
        self.repository.commit(&progress.tree, parent, &self.message())
    }

    /// The task's title is the user's, and may close an issue. A planner's words may not.
    fn message(&self) -> String {
        let (step, start) = (self.state.commit_subject(), &self.state.start);
        let mut subject = text::headline(&step.title, 72);
        if step.title != start.title {
            subject = text::without_directives(&subject);
        }
        let description = text::without_directives(step.description.trim());
        let paragraphs = [subject, description, format!("Karajan-Run: {}\n", start.run)];
        paragraphs.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n\n")
    }

    pub fn move_branch(&self) -> Result<()> {
        if self.state.was_accepted && self.state.stage != Stage::Accept {
            return Ok(());
        }
        self.repository.set_reference(&self.branch_reference(), self.state.tip().0)
    }

    /// Refuses to go on if moving the branch could cost the user anything.
    pub fn check_branch_is_ours(&self) -> Result<()> {
        let branch = self.state.branch();
        for reference in
            [self.branch_reference(), self.state.attempts_reference(), self.state.kept_reference()]
        {
            self.repository.break_lock_on(&reference);
        }
        let commit = self.repository.reference(&self.branch_reference())?;
        if commit.is_some_and(|commit| !self.state.own_commits.contains(&commit)) {
            return Err(Error::usage(
                format!("the branch {branch} has commits that the run did not make"),
                format!("keep them under another name, with `git branch -m {branch} NAME`"),
            ));
        }
        let is_ours = |path: &_| self.state.start.place.in_place && *path == self.repository.root;
        match self.repository.checkout_of(&branch)? {
            Some(path) if !is_ours(&path) => Err(Error::usage(
                format!("the branch {branch} is checked out in {}", path.display()),
                "switch to another branch there first",
            )),
            _ => Ok(()),
        }
    }

    pub fn branch_reference(&self) -> String {
        format!("refs/heads/{}", self.state.branch())
    }
}
