//! Finds the predecessors of a run whose changes the user's checkout lacks, for `karajan apply`.

use std::collections::BTreeSet;

use tracing::debug;

use super::predecessors::Predecessor;
use crate::error::Result;
use crate::pipeline::Run;
use crate::workspace::{Applier, Repository};

/// The predecessors, direct or not, whose changes were not found in the checkout.
#[derive(Debug, Default)]
pub struct MissingPredecessors {
    /// The ids of those that have to be applied first, in that order.
    pub absent: Vec<String>,
    /// The ids of those of which it cannot be told.
    pub unknown: Vec<String>,
    /// The ids of all that have been looked for.
    seen: BTreeSet<String>,
}

impl MissingPredecessors {
    pub fn of(run: &Run, repository: &Repository, applier: &Applier) -> Result<Self> {
        let mut missing = Self::default();
        missing.look_below(run, repository, applier)?;
        debug!(?missing, "looked for the run's predecessors in the checkout");
        Ok(missing)
    }

    /// Looks for the predecessors of `run`, and for theirs if they are not found.
    fn look_below(&mut self, run: &Run, repository: &Repository, applier: &Applier) -> Result<()> {
        let start = &run.state.start;
        let Some(head) = repository.reference("HEAD")? else { return Ok(()) };
        if start.after.is_empty() || repository.is_ancestor(&start.base, &head)? {
            return Ok(());
        }
        for id in &start.after {
            if !self.seen.insert(id.clone()) {
                continue;
            }
            let Ok(named) = run.folder.store.find(Some(id)).and_then(Run::load) else {
                self.unknown.push(id.clone());
                continue;
            };
            let newest = named.newest_follow_up()?.unwrap_or(named);
            let predecessor = Predecessor::of(&newest)?;
            let change = &predecessor.change;
            if predecessor.is_in(repository, &head)? {
                continue;
            }
            let is_kept = repository.has_tree(&change.tree)?;
            let look = || applier.has_change(&change.base, &change.tree);
            let is_there = is_kept.then(look).transpose()?.flatten();
            if is_there != Some(true) {
                let before = self.absent.len();
                self.look_below(&newest, repository, applier)?;
                // A change conflicts with a checkout that lacks what it was built on.
                let is_absent = is_there.is_some() || self.absent.len() > before;
                let list = if is_absent { &mut self.absent } else { &mut self.unknown };
                list.push(predecessor.run);
            }
        }
        Ok(())
    }
}
