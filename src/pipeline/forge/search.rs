//! The search of the remotes for a branch that has a run's starting point.

use std::collections::BTreeMap;

use tracing::debug;

use super::address::is_url;
use super::{Destination, fork};
use crate::error::{Error, Result};
use crate::pipeline::StartingPoint;
use crate::text;
use crate::workspace::{CommitId, Repository};

/// A remote's name, and the name of a branch there.
type RemoteBranch = (String, String);

/// The search for a [`Destination`]. It asks each remote for its branches only once.
pub(super) struct DestinationSearch<'a> {
    repository: &'a Repository,
    start: &'a StartingPoint,
    /// The default remote: `origin`, or else the first one.
    usual_remote: String,
    /// The branches of each remote that has been asked.
    listings: BTreeMap<String, BTreeMap<String, CommitId>>,
}

impl<'a> DestinationSearch<'a> {
    pub fn new(repository: &'a Repository, start: &'a StartingPoint) -> Result<Self> {
        let remotes = repository.remotes()?;
        let usual = remotes.iter().find(|name| *name == "origin").or(remotes.first()).cloned();
        let usual_remote = usual.ok_or_else(|| {
            let hint = "add one with `git remote add origin URL`";
            Error::usage("this repository has no remote to push to", hint)
        })?;
        Ok(Self { repository, start, usual_remote, listings: BTreeMap::new() })
    }

    /// A branch of the fork's parent if the user works in a fork, or else one of their own remote.
    pub fn find(&mut self) -> Result<Destination> {
        let (start, usual) = (self.start, self.usual_remote.clone());
        let tracked =
            self.repository.remote_branch_of(start.reference.as_deref().unwrap_or_default())?;
        if tracked.is_none()
            && let Some(destination) = self.in_parent()?
        {
            return Ok(destination);
        }
        let (remote, branch) = match (start.branch(), tracked) {
            (Some(branch), _) => self.for_local_branch(branch)?,
            (None, Some((remote, branch))) => self.for_remote_branch(&remote, &branch)?,
            (None, None) => self.for_commit(usual)?,
        };
        let push_remote = match self.chosen_push_remote()?.filter(|it| *it != remote) {
            Some(chosen) => chosen,
            None => self.push_remote_for(&remote)?,
        };
        Ok(Destination { remote, branch, push_remote })
    }

    /// The remote that gets the run's branch, unless the user has chosen another than `remote`.
    fn push_remote_for(&self, remote: &str) -> Result<String> {
        // Whoever has chosen `remote` itself wants no fork that merely happens to be the usual one.
        let usual = if self.chosen_push_remote()?.is_some() { remote } else { &self.usual_remote };
        Ok(fork::fork_of(self.repository, remote, usual)?.unwrap_or_else(|| remote.into()))
    }

    /// The branch of the parent that has the starting point, if the user fetches from a fork and
    /// pushes to it. The parent may lack commits that the fork has.
    fn in_parent(&mut self) -> Result<Option<Destination>> {
        let branch = self.start.branch();
        let upstream = branch.map(|it| self.upstream(it)).transpose()?.flatten();
        let (home, name) = upstream.unzip();
        let push_remote = home.unwrap_or_else(|| self.usual_remote.clone());
        if self.chosen_push_remote()?.is_some_and(|it| it != push_remote) {
            return Ok(None);
        }
        let Some(remote) = fork::parent_of(self.repository, &push_remote)? else { return Ok(None) };
        match self.branches(&remote) {
            // The user has never told git how to reach a parent that is only a URL.
            Err(error) if error.is_interrupt() || !is_url(&remote) => return Err(error),
            Err(error) => {
                debug!("the fork's parent is left out: {error}");
                return Ok(None);
            }
            Ok(_) => {}
        }
        let mut names = Vec::from_iter(name.into_iter().chain(branch.map(str::to_owned)));
        if branch.is_none() {
            match self.for_commit(remote.clone()) {
                Err(error) if error.is_interrupt() => return Err(error),
                found => names.extend(found.map(|(_, name)| name)),
            }
        }
        for branch in names {
            if self.count_missing(&remote, &branch)? == Some(0) {
                return Ok(Some(Destination { remote, branch, push_remote }));
            }
        }
        debug!("no branch of the fork's parent has {}", self.start.name());
        Ok(None)
    }

    /// The destination for a local branch: its upstream, or else a branch of the same name. Both
    /// are tried, since a branch that was made from `origin/main` keeps that upstream even after it
    /// has been pushed under its own name.
    fn for_local_branch(&mut self, branch: &str) -> Result<RemoteBranch> {
        let upstream = self.upstream(branch)?;
        let home = upstream.as_ref().map_or(&self.usual_remote, |(remote, _)| remote).clone();
        let push_remote =
            self.chosen_push_remote()?.map_or_else(|| self.push_remote_for(&home), Ok)?;
        let namesakes =
            [home.clone(), push_remote.clone()].map(|remote| (remote, branch.to_owned()));
        let mut nearest = None;
        for (remote, name) in upstream.into_iter().chain(namesakes) {
            match self.count_missing(&remote, &name)? {
                Some(0) => return Ok((remote, name)),
                Some(count) if nearest.as_ref().is_none_or(|(least, _)| count < *least) => {
                    nearest = Some((count, format!("{remote}/{name}")));
                }
                _ => {}
            }
        }
        let push = format!("push it first, with `git push {push_remote} {branch}`");
        Err(match nearest {
            Some((count, there)) => Error::usage(
                self.would_publish(count, &there),
                format!("{push}, or run `git fetch` and start with `--base-branch {there}`"),
            ),
            None => Error::usage(
                format!("`{branch}` is not on {push_remote}, so no pull request can aim at it"),
                match self.base_in_parent(home, &push_remote)? {
                    Some(base) => format!(
                        "start with `--base-branch {base}` for a pull request in the parent; for \
                         one in the fork, {push}"
                    ),
                    None => format!("{push}, or name a branch that is there with --base-branch"),
                },
            ),
        })
    }

    /// The value of `--base-branch` that leads to a fork's parent, if a branch there has the
    /// starting point. It is the commit if git has no name for that branch.
    fn base_in_parent(&mut self, home: String, push_remote: &str) -> Result<Option<String>> {
        let parent =
            if home == push_remote { fork::parent_of(self.repository, &home)? } else { Some(home) };
        let (remote, branch) = match parent.map(|it| self.for_commit(it)) {
            Some(Ok(found)) => found,
            Some(Err(error)) if error.is_interrupt() => return Err(error),
            _ => return Ok(None),
        };
        let name = format!("{remote}/{branch}");
        let is_known = !is_url(&remote)
            && self.repository.reference(&format!("refs/remotes/{name}"))?.is_some();
        Ok(Some(if is_known { name } else { format!("{:.12}", self.start.commit) }))
    }

    /// This very branch, if it has the starting point.
    pub fn for_remote_branch(&mut self, remote: &str, branch: &str) -> Result<RemoteBranch> {
        let problem = match self.count_missing(remote, branch)? {
            Some(0) => return Ok((remote.into(), branch.into())),
            Some(count) => self.would_publish(count, &format!("`{branch}` on {remote} now")),
            None => format!("{remote} no longer has the branch `{branch}`"),
        };
        let hint =
            format!("run `git fetch --prune {remote}`, and start from a branch as it is now");
        Err(Error::usage(problem, hint))
    }

    /// The destination for a detached `HEAD`, a tag or a commit. It is the one branch that is at
    /// the commit, or else the default branch if it has the commit, or else the only branch that
    /// has it.
    fn for_commit(&mut self, remote: String) -> Result<RemoteBranch> {
        let commit = &self.start.commit;
        // A run that changed nothing has its branch at its base.
        let is_users = |name: &String| !name.starts_with("karajan/");
        let tips = self.branches(&remote)?.iter().filter(|(_, tip)| *tip == commit);
        let mut holders: Vec<_> = tips.map(|(name, _)| name.clone()).filter(is_users).collect();
        if holders.len() != 1
            && let Some(default) = self.repository.remote_default_branch(&remote)?
            && self.count_missing(&remote, &default)? == Some(0)
        {
            return Ok((remote, default));
        }
        if holders.is_empty() {
            for name in self.repository.fetched_branches_with(&remote, commit)? {
                if is_users(&name) && self.count_missing(&remote, &name)? == Some(0) {
                    holders.push(name);
                }
            }
        }
        let place = match &holders[..] {
            [only] => return Ok((remote, only.clone())),
            [] => format!("no known branch of {remote}"),
            _ => format!("several branches of {remote} ({})", text::bounded(holders, 5).join(", ")),
        };
        Err(Error::usage(
            format!("{} is on {place}, so --pr has no branch to aim at", self.start.name()),
            format!("name the branch, as in `--base-branch {remote}/BRANCH`"),
        ))
    }

    fn would_publish(&self, count: usize, there: &str) -> String {
        let (start, commits) = (self.start.name(), text::count(count, "commit"));
        format!("{start} has {commits} that {there} lacks, which --pr would publish")
    }

    /// How many commits of the starting point the remote's branch lacks, or `None` if the remote
    /// has no such branch.
    fn count_missing(&mut self, remote: &str, branch: &str) -> Result<Option<usize>> {
        let Some(tip) = self.branches(remote)?.get(branch).cloned() else { return Ok(None) };
        self.repository
            .fetch_if_missing(remote, branch, &tip)
            .map_err(|it| no_answer(remote, it))?;
        self.repository.count_commits_beyond(&self.start.commit, &tip).map(Some)
    }

    fn branches(&mut self, remote: &str) -> Result<&BTreeMap<String, CommitId>> {
        if !self.listings.contains_key(remote) {
            let listing = self.repository.remote_branches(remote);
            self.listings.insert(remote.into(), listing.map_err(|it| no_answer(remote, it))?);
        }
        Ok(self.listings.entry(remote.into()).or_default())
    }

    /// The branch's upstream, or `None` if it has none or that is another local branch.
    fn upstream(&self, branch: &str) -> Result<Option<RemoteBranch>> {
        let value = |key| self.repository.config_value(&format!("branch.{branch}.{key}"));
        let name = value("merge")?.and_then(|it| Some(it.strip_prefix("refs/heads/")?.to_owned()));
        Ok(value("remote")?.filter(|remote| remote != ".").zip(name))
    }

    /// The remote that the user has told git to push to, whichever they fetch from.
    fn chosen_push_remote(&self) -> Result<Option<String>> {
        let of_branch = self.start.branch().map(|branch| format!("branch.{branch}.pushRemote"));
        for key in of_branch.as_deref().into_iter().chain(["remote.pushDefault"]) {
            if let Some(remote) = self.repository.config_value(key)?.filter(|it| it != ".") {
                return Ok(Some(remote));
            }
        }
        Ok(None)
    }
}

/// Turns a failure to reach the remote into a usage error that says why it matters.
fn no_answer(remote: &str, error: Error) -> Error {
    if error.is_interrupt() {
        return error;
    }
    Error::usage(
        format!("could not learn what {remote} has, and so what --pr would publish: {error}"),
        format!("make `git fetch {remote}` work without a prompt"),
    )
}
