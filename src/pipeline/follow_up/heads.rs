//! A run's branch as it is now, here and on the remote. Others may have added commits to either.

use tracing::debug;

use crate::error::{Error, Result};
use crate::pipeline::State;
use crate::pipeline::git::RUN_TRAILER;
use crate::text;
use crate::workspace::{CommitId, LoggedCommit, MergedTree, Repository};

/// The commits of a run's branch that a follow-up run has to build on.
pub(super) struct BranchHeads {
    /// The commit of the local branch, unless that was deleted.
    pub local: Option<CommitId>,
    /// The commit of the branch on the remote, if it is there.
    pub pushed: Option<CommitId>,
    /// One commit that has all the work, or the pushed and the local one if they have diverged.
    pub heads: Vec<CommitId>,
}

impl BranchHeads {
    /// Looks at the local branch, and asks `remote` for its own.
    pub fn find(repository: &Repository, state: &State, remote: Option<&str>) -> Result<Self> {
        let (branch, tip) = (state.branch(), state.tip().0);
        let local = repository.reference(&format!("refs/heads/{branch}"))?;
        let fetch = |remote| repository.fetch_branch(remote, &branch);
        let pushed = remote.map(fetch).transpose()?.flatten();
        if repository.resolve(&tip.to_string())?.is_none() {
            let problem =
                format!("the repository no longer has the commit of run {}", state.start.run);
            return Err(Error::usage(problem, "start a new run"));
        }
        let is_new = |commit: &&CommitId| !state.own_commits.contains(commit);
        let here = local.as_ref().filter(is_new).unwrap_or(tip);
        let heads = match pushed.as_ref().filter(is_new) {
            None => vec![here],
            // If all that is here was pushed, then whoever rewrote it there had seen it.
            Some(there) if here == tip && state.is_published() => vec![there],
            Some(there) if repository.is_ancestor(here, there)? => vec![there],
            Some(there) if repository.is_ancestor(there, here)? => vec![here],
            Some(there) => vec![there, here],
        };
        debug!("{branch} is at {local:?} here and at {pushed:?} on the remote, so at {heads:?}");
        let heads = heads.into_iter().cloned().collect();
        Ok(Self { local, pushed, heads })
    }

    /// Whether the branch has exactly the run's result.
    pub fn is_as_accepted(&self, state: &State) -> bool {
        self.heads == [state.tip().0.clone()]
    }

    /// One commit with the work of all the heads, and the merge that gave its tree. If that has
    /// conflicts, the commit is only of use for further merges.
    pub fn merged(&self, repository: &Repository, state: &State) -> Result<(CommitId, MergedTree)> {
        let [there, here] = &self.heads[..] else {
            let head = self.heads.first().unwrap_or(state.tip().0).clone();
            let tree = repository.tree_of(&head)?;
            return Ok((head, MergedTree { tree, ..MergedTree::default() }));
        };
        let merge = repository.merge_commits(there, here)?;
        let (branch, run) = (state.branch(), &state.start.run);
        let message = format!("Merge the pushed commits of {branch}\n\n{RUN_TRAILER} {run}\n");
        Ok((repository.commit_on(&merge.tree, &[there, here], &message)?, merge))
    }

    /// The commits that Karajan did not make, and that none of `known` has, each in a line.
    pub fn other_commits(
        &self,
        repository: &Repository,
        known: &[&CommitId],
    ) -> Result<Vec<String>> {
        let describe = |it: LoggedCommit| {
            let (subject, author) =
                (text::headline(&it.message, 100), text::headline(&it.author, 60));
            format!("{:.7} {subject} ({author})", it.id)
        };
        let (mut known, mut lines) = (known.to_vec(), Vec::new());
        for head in &self.heads {
            let commits = repository.log(head, &known)?.into_iter();
            lines.extend(commits.filter(|it| !it.message.contains(RUN_TRAILER)).map(describe));
            known.push(head);
        }
        Ok(lines)
    }
}

/// The remote that has the run's branch: the one that it was pushed to for its pull request, or one
/// that the user has pushed it to.
pub(super) fn remote_of_branch(repository: &Repository, state: &State) -> Result<Option<String>> {
    if let Some(destination) = state.destination() {
        return Ok(Some(destination.push_remote.clone()));
    }
    for remote in repository.remotes()? {
        if repository.reference(&format!("refs/remotes/{remote}/{}", state.branch()))?.is_some() {
            return Ok(Some(remote));
        }
    }
    Ok(None)
}
