//! The commit that a run starts from, and the branch that it was found on.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::pipeline::RunStart;
use crate::process;
use crate::workspace::{CommitId, Repository};

/// The commit that runs start from. It is looked up once, so that what the user checks out later
/// does not count. A batch stores it too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct StartingPoint {
    pub commit: CommitId,
    /// The full name of the branch or tag that gave the commit. `None` for a detached `HEAD`, or
    /// for a commit that was given by its id.
    pub reference: Option<String>,
    /// The branch that the user was on.
    #[serde(rename = "origin")]
    pub original_branch: Option<String>,
}

impl StartingPoint {
    /// The starting point that `base` names, or else `HEAD`.
    pub fn find(repository: &Repository, base: Option<&str>) -> Result<Self> {
        let find_commit = || match base {
            Some(name) => repository.resolve(name)?.ok_or_else(|| {
                Error::usage(format!("`{name}` is no branch or commit"), "see `git branch --all`")
            }),
            None => repository.head(),
        };
        let (commit, original_branch) = process::both(find_commit, || repository.current_branch());
        let (commit, original_branch) = (commit?, original_branch?);
        let reference = reference_of(repository, base, original_branch.as_deref())?;
        Ok(Self { commit, reference, original_branch })
    }

    /// The starting point of a run that has begun. The commit of `--include-uncommitted` is the
    /// run's own, so such a run started from that commit's parent.
    pub fn of_run(repository: &Repository, start: &RunStart) -> Result<Self> {
        let branch = start.parent.as_ref().map(|parent| parent.branch.as_str());
        let first_run = branch.map_or(&*start.run, |it| it.trim_start_matches("karajan/"));
        let is_own = repository.message_of(&start.base)? == uncommitted_work_message(first_run);
        let parent = if is_own { repository.resolve(&format!("{}^", start.base))? } else { None };
        let base = start.pull_request.as_ref().and_then(|it| it.base.as_deref());
        let reference = if start.base_reference.is_some() || !start.after.is_empty() {
            start.base_reference.clone()
        } else {
            reference_of(repository, base, start.original_branch.as_deref())?
        };
        let commit = parent.unwrap_or_else(|| start.base.clone());
        Ok(Self { commit, reference, original_branch: start.original_branch.clone() })
    }

    /// The name of the local branch that gave the commit, if one did.
    pub fn branch(&self) -> Option<&str> {
        self.reference.as_deref()?.strip_prefix("refs/heads/")
    }

    /// Its name in messages: "`main`", or "commit 0123456789ab" if no reference gave it.
    pub fn name(&self) -> String {
        let short = self.reference.as_deref().and_then(|name| name.splitn(3, '/').nth(2));
        short.map_or_else(|| format!("commit {:.12}", self.commit), |name| format!("`{name}`"))
    }
}

/// The message of the commit that `--include-uncommitted` makes.
pub fn uncommitted_work_message(run: &str) -> String {
    format!("Uncommitted work\n\nKarajan-Run: {run}\n")
}

/// The full name of `base`, or else of the branch that the user was on.
fn reference_of(
    repository: &Repository,
    base: Option<&str>,
    original_branch: Option<&str>,
) -> Result<Option<String>> {
    let of_branch = original_branch.map(|branch| format!("refs/heads/{branch}"));
    base.map_or(Ok(of_branch), |name| repository.full_name(name))
}
