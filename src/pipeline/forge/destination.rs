//! Where a pull request goes: to a remote's branch that has the run's starting point already.
//!
//! A push sends a commit's whole history. Only if the remote has all of it below the run's own
//! commits does `--pr` publish nothing else.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::address::{RepositoryAddress, is_url};
use super::search::DestinationSearch;
use crate::error::Result;
use crate::pipeline::StartingPoint;
use crate::workspace::Repository;

/// The branch that a pull request aims at, and the remote that gets the run's branch. A batch's
/// receipt stores it too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination {
    /// The remote that has `branch`. It is a URL for a fork's parent that the user has no remote
    /// for.
    pub remote: String,
    /// The branch's name on that remote, which may differ from the local one.
    pub branch: String,
    /// The remote that gets the run's branch. It differs from `remote` if the user pushes to a
    /// fork.
    pub push_remote: String,
}

impl Destination {
    /// Asks the remotes for a branch that has the starting point. It is a usage error if none has.
    pub fn find(repository: &Repository, start: &StartingPoint) -> Result<Self> {
        DestinationSearch::new(repository, start)?.find()
    }

    /// Fails unless the branch still has the starting point. It may have been rewritten or deleted.
    pub fn confirm(&self, repository: &Repository, start: &StartingPoint) -> Result<()> {
        let mut search = DestinationSearch::new(repository, start)?;
        search.for_remote_branch(&self.remote, &self.branch).map(drop)
    }

    /// Whether the pull request aims at another run's branch, beside which its own is pushed.
    pub fn is_stacked(&self) -> bool {
        self.remote == self.push_remote && self.branch.starts_with("karajan/")
    }

    /// Aims the pull request at the branch of `other`. GitHub cannot move one to another repository,
    /// so only one that was stacked in a fork follows `other` there, and has to be opened anew.
    /// Returns whether that is so.
    pub fn aim_like(&mut self, repository: &Repository, other: Self) -> Result<bool> {
        let address = |remote| RepositoryAddress::of_remote(repository, remote);
        let leaves = self.is_stacked()
            && self.remote != other.remote
            && address(&self.remote)?.zip(address(&other.remote)?).is_none_or(|(a, b)| a != b);
        tracing::debug!(leaves, "the pull request is to aim at {other}");
        if leaves {
            self.remote = other.remote;
        }
        self.branch = other.branch;
        Ok(leaves)
    }

    /// The full name under which git knows the branch. A remote that is only a URL has no tracking
    /// branches, so the local branch of that name stands for it.
    pub fn reference(&self) -> String {
        let Self { remote, branch, .. } = self;
        if is_url(remote) {
            format!("refs/heads/{branch}")
        } else {
            format!("refs/remotes/{remote}/{branch}")
        }
    }
}

/// The branch as `origin/main`, or as `owner/name:main` if there is no remote for it.
impl Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match RepositoryAddress::of_url(&self.remote) {
            Some(address) => write!(f, "{}:{}", address.short(), self.branch),
            None => write!(f, "{}/{}", self.remote, self.branch),
        }
    }
}
