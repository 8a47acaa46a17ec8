//! Tells whether a change has been merged into a branch: by a merge, a fast-forward, a rebase or a
//! squash, and also if the branch has changed the same lines since.
//!
//! Start at [`Repository::are_merged`]. `graph.rs` answers for a change whose own commits are in the
//! branch. Any other change is looked for in the versions that its files have had since its base,
//! which `versions.rs` lists and `lines.rs` compares. git starts a few times in all, however many
//! changes are asked about.

mod graph;
mod lines;
#[cfg(test)]
mod tests;
mod versions;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tracing::debug;

use self::graph::CommitGraph;
use self::versions::{BranchVersions, FileEvidence};
use super::repository::plumbing::Plumbing;
use super::{CommitId, Repository, TreeId};
use crate::error::Result;

/// How many of a branch's commits since a change's base are searched, beginning with the oldest.
const MOST_SEARCHED: usize = 5000;

/// A change that has been committed: all that differs between `base` and `tip`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommittedChange {
    pub base: CommitId,
    pub tip: CommitId,
    /// The tree of `tip`, by which a squash can be recognised even after git has discarded `tip`.
    pub tree: TreeId,
}

/// What the commits alone say of one change.
enum GraphEvidence {
    /// The answer, which is `None` if it cannot be known.
    Settled(Option<bool>),
    /// The change's own commits are not in the branch, which has these commits since its base.
    Later(Vec<usize>),
}

impl Repository {
    /// Whether `change` has been merged into the history of `target`, or `None` if git cannot tell.
    pub fn is_merged(&self, change: &CommittedChange, target: &CommitId) -> Option<bool> {
        self.are_merged(&[(change, target)]).pop().flatten()
    }

    /// [`Self::is_merged`] for many pairs of a change and a target at once.
    pub fn are_merged(&self, pairs: &[(&CommittedChange, &CommitId)]) -> Vec<Option<bool>> {
        // A partial clone would otherwise download the objects that it lacks.
        let git = self.git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "");
        let offline = Self { plumbing: Arc::new(Plumbing::new(&git)), git, ..self.clone() };
        offline.search_targets(pairs).unwrap_or_else(|error| {
            debug!("what is merged stays unknown: {error}");
            vec![None; pairs.len()]
        })
    }

    fn search_targets(&self, pairs: &[(&CommittedChange, &CommitId)]) -> Result<Vec<Option<bool>>> {
        let graph = CommitGraph::read(self, pairs)?;
        let evidence = graph.weigh(pairs);
        let searched = evidence.iter().flat_map(|it| match it {
            GraphEvidence::Settled(_) => &[][..],
            GraphEvidence::Later(commits) => &commits[..commits.len().min(MOST_SEARCHED)],
        });
        let mut versions = BranchVersions::read(self, &graph, searched.copied())?;
        let answer = |(&(change, target), evidence): (&(&CommittedChange, &CommitId), _)| {
            let answer = match evidence {
                GraphEvidence::Settled(answer) => answer,
                GraphEvidence::Later(commits) => self
                    .search_files(change, &commits, &mut versions)
                    .inspect_err(|error| debug!("the files were not compared: {error}"))
                    .unwrap_or(None)
                    .filter(|&is_merged| is_merged || commits.len() <= MOST_SEARCHED),
            };
            debug!(%change.tip, %target, ?answer, "looked for a merge");
            answer
        };
        Ok(pairs.iter().zip(evidence).map(answer).collect())
    }

    /// Looks for each file's part of the change in these commits. If only some files have theirs,
    /// and the others were changed in another way, a conflict may have been resolved there.
    fn search_files(
        &self,
        change: &CommittedChange,
        commits: &[usize],
        versions: &mut BranchVersions,
    ) -> Result<Option<bool>> {
        let differences = self.differences(&self.tree_of(&change.base)?, &change.tree)?;
        // A change that never came near the branch is told without reading any file.
        if differences.iter().any(|it| !versions.is_touched(it, commits)) {
            return Ok(Some(false));
        }
        let mut found = Vec::new();
        for difference in &differences {
            found.push(versions.weigh(difference, commits)?);
        }
        let all_are = |wanted| found.iter().all(|it| *it == wanted);
        Ok(match (all_are(FileEvidence::Present), all_are(FileEvidence::Absent)) {
            (true, false) => Some(true),
            (false, true) => Some(false),
            _ => None,
        })
    }
}
