//! Combines the results of several predecessors into one commit.
//!
//! After a squash or a `sync`, two results may have the same change in different commits. git would
//! then merge that change twice, and find it in conflict with whatever was built on it.

use tracing::debug;

use super::predecessors::{Predecessor, PredecessorResult};
use crate::error::{Error, Result};
use crate::pipeline::Run;
use crate::store::Store;
use crate::text;
use crate::workspace::{CommitId, CommittedChange, MergedTree, Repository};

/// How many of a result's newest commits are looked for in another result.
const MOST_COMPARED: usize = 50;

/// The combiner of the results that one run comes after.
pub(super) struct ResultCombiner<'a> {
    pub repository: &'a Repository,
    pub store: &'a Store,
    pub predecessors: &'a [Predecessor],
}

impl ResultCombiner<'_> {
    /// Adds a result to the list, in which none holds another.
    pub fn add(&self, results: &mut Vec<PredecessorResult>, new: PredecessorResult) -> Result<()> {
        for index in (0..results.len()).rev() {
            let (known, commit) = (&results[index].start.commit, &new.start.commit);
            let is_older = self.repository.is_ancestor(known, commit)? && known != commit;
            if !is_older && self.holds(known, commit)? {
                debug!("{} already holds the result of {}", results[index].name, new.name);
                return Ok(());
            }
            if is_older || self.holds(commit, known)? {
                debug!("{} already holds the result of {}", new.name, results[index].name);
                results.remove(index);
            }
        }
        results.push(new);
        Ok(())
    }

    /// Commits the merge of several results. A conflict is a usage error.
    pub fn merge(
        &self,
        first: &PredecessorResult,
        others: &[PredecessorResult],
    ) -> Result<CommitId> {
        let (mut commit, mut done) = (first.start.commit.clone(), vec![first]);
        for next in others {
            let merged = self.merge_two(&commit, &next.start.commit)?;
            if !merged.is_clean() {
                return Err(self.conflict(&done, next, merged));
            }
            let message = format!("Merge the results of {} and {}\n", names_of(&done), next.name);
            let parents = [&commit, &next.start.commit];
            commit = self.repository.commit_on(&merged.tree, &parents, &message)?;
            done.push(next);
        }
        Ok(commit)
    }

    /// Merges two commits. If one is built on work that the other holds in other commits, only what
    /// it adds to that work is merged.
    fn merge_two(&self, ours: &CommitId, theirs: &CommitId) -> Result<MergedTree> {
        let repository = self.repository;
        let shared = match self.newest_held(ours, theirs)? {
            None => self.newest_held(theirs, ours)?,
            found => found,
        };
        let Some(base) = shared else { return repository.merge_commits(ours, theirs) };
        debug!(%ours, %theirs, %base, "merging from the work that both hold");
        let trees = [&repository.tree_of(ours)?, &repository.tree_of(theirs)?];
        let [ours, theirs] = repository.commits_from(&base, trees)?;
        repository.merge_commits(&ours, &theirs)
    }

    /// Whether `holder` has all the work of `commit`, in its history or by content.
    fn holds(&self, holder: &CommitId, commit: &CommitId) -> Result<bool> {
        if self.repository.is_ancestor(commit, holder)? {
            return Ok(true);
        }
        let Some(base) = self.repository.merge_base(commit, holder)? else { return Ok(false) };
        let (tip, tree) = (commit.clone(), self.repository.tree_of(commit)?);
        Ok(self.repository.is_merged(&CommittedChange { base, tip, tree }, holder) == Some(true))
    }

    /// The newest commit in the history of `other` that is not in that of `holder`, and whose work
    /// `holder` has all the same.
    fn newest_held(&self, holder: &CommitId, other: &CommitId) -> Result<Option<CommitId>> {
        let (log, replaced) = (self.repository.log(other, &[holder])?, self.replaced_in(holder)?);
        // The log leaves out merges, so those are found as parents.
        let mut commits = Vec::from_iter(log.iter().rev().flat_map(|it| [&it.id, &it.parent]));
        commits.dedup();
        for commit in commits.into_iter().take(MOST_COMPARED) {
            if !self.repository.is_ancestor(commit, holder)?
                && (replaced.contains(commit) || self.holds(holder, commit)?)
            {
                return Ok(Some(commit.clone()));
            }
        }
        Ok(None)
    }

    /// The results that the predecessors were built on, and of which `holder` has a later version.
    /// A `sync` that resolved a conflict may have left nothing of their content.
    fn replaced_in(&self, holder: &CommitId) -> Result<Vec<CommitId>> {
        let mut ids = Vec::from_iter(self.predecessors.iter().map(|it| it.run.clone()));
        let (mut replaced, mut next) = (Vec::new(), 0);
        while let Some(id) = ids.get(next) {
            next += 1;
            let Ok(run) = self.store.find(Some(id)).and_then(Run::load) else { continue };
            if let Some(later) = run.newest_follow_up()?
                && self.repository.is_ancestor(later.state.tip().0, holder).unwrap_or(false)
            {
                replaced.push(run.state.tip().0.clone());
            }
            let earlier = run.state.start.after.into_iter().filter(|it| !ids.contains(it));
            ids.extend(Vec::from_iter(earlier));
        }
        Ok(replaced)
    }

    /// The error for a result that conflicts with the merge of those that are `done`.
    fn conflict(
        &self,
        done: &[&PredecessorResult],
        next: &PredecessorResult,
        merged: MergedTree,
    ) -> Error {
        let places = if merged.conflicts.is_empty() { merged.messages } else { merged.conflicts };
        let conflicts = |it: &&PredecessorResult| {
            self.merge_two(&it.start.commit, &next.start.commit).is_ok_and(|it| !it.is_clean())
        };
        let rival = done.iter().copied().find(conflicts).or(done.last().copied()).unwrap_or(next);
        // Only a result that is still on its run's own branch can be moved.
        let is_movable = self.predecessors.iter().any(|it| it.change.tip == next.start.commit);
        let (moved, onto) = if is_movable { (next, rival) } else { (rival, next) };
        let branch = onto.start.name().replace('`', "").replace("commit ", "");
        let (names, places) = (names_of(done), text::enumeration(places, 10));
        Error::usage(
            format!("the results of {names} and {} conflict in {places}", next.name),
            format!(
                "have the coder resolve that, with `karajan sync {} --onto {branch}`",
                moved.name
            ),
        )
    }
}

fn names_of(results: &[&PredecessorResult]) -> String {
    Vec::from_iter(results.iter().map(|it| it.name.as_str())).join(", ")
}
