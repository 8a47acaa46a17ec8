//! The repository's remotes: how they are set up, what they have, and pushing to them.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::error::{Error, Result};
use crate::process::Command;
use crate::text;
use crate::workspace::{CommitId, Repository};

const TIMEOUT: Duration = Duration::from_secs(300);

impl Repository {
    /// The names of the remotes.
    pub fn remotes(&self) -> Result<Vec<String>> {
        self.git.lines(&["remote"])
    }

    /// Each local and remote-tracking branch by its full name, with its commit and the full name of
    /// its upstream, which is empty if it has none.
    pub fn branches(&self) -> Result<BTreeMap<String, (CommitId, String)>> {
        let format = "--format=%(refname) %(objectname) %(upstream)";
        let listing = self.git.lines(&["for-each-ref", format, "refs/heads", "refs/remotes"])?;
        let read = |line: &String| {
            let mut words = line.split(' ').map(str::to_owned);
            Some((words.next()?, (CommitId(words.next()?), words.next()?)))
        };
        Ok(listing.iter().filter_map(read).collect())
    }

    /// A value of git's configuration.
    pub fn config_value(&self, key: &str) -> Result<Option<String>> {
        self.git.ask(&["config", "--get", key])
    }

    /// A remote's URL after `url.*.insteadOf` has been applied. The remote is not contacted.
    pub fn expanded_url(&self, remote: &str) -> Result<String> {
        self.git.line(&["ls-remote", "--get-url", "--", remote])
    }

    /// The full name of the reference that the user means. `None` for a commit's id or the like.
    pub fn full_name(&self, revision: &str) -> Result<Option<String>> {
        let flags = ["rev-parse", "--verify", "--quiet", "--symbolic-full-name"];
        let name = self.git.ask(&[&flags[..], &["--end-of-options", revision]].concat())?;
        Ok(name.filter(|name| name.starts_with("refs/")))
    }

    /// The whole message of a commit.
    pub fn message_of(&self, commit: &CommitId) -> Result<String> {
        let object = self.git.run(&["cat-file", "commit", &commit.0])?;
        Ok(String::from_utf8_lossy(&object).split_once("\n\n").unwrap_or_default().1.to_owned())
    }

    /// The branches that the remote has now, with their commits. It is asked, since a
    /// remote-tracking branch says only what it had once.
    pub fn remote_branches(&self, remote: &str) -> Result<BTreeMap<String, CommitId>> {
        let listing = self.contact(&[], "ls-remote", &["--heads", "--", remote])?;
        let branches = listing.lines().filter_map(|line| line.split_once("\trefs/heads/"));
        Ok(branches.map(|(commit, name)| (name.to_owned(), CommitId(commit.into()))).collect())
    }

    /// The branch that the remote's `HEAD` names.
    pub fn remote_default_branch(&self, remote: &str) -> Result<Option<String>> {
        let listing = self.contact(&[], "ls-remote", &["--symref", "--", remote, "HEAD"])?;
        let name = |line: &str| {
            Some(line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD")?.to_owned())
        };
        Ok(listing.lines().find_map(name))
    }

    /// The remote's branches that had the commit when they were last fetched.
    pub fn fetched_branches_with(&self, remote: &str, commit: &CommitId) -> Result<Vec<String>> {
        let prefix = format!("refs/remotes/{remote}/");
        let args = ["for-each-ref", "--format=%(refname)", "--contains", &commit.0, &prefix];
        let names = self.git.lines(&args)?;
        Ok(names.iter().filter_map(|name| Some(name.strip_prefix(&prefix)?.into())).collect())
    }

    /// Downloads the commits of a remote's branch, unless its `tip` is here already. No reference
    /// changes, not even `FETCH_HEAD`.
    pub fn fetch_if_missing(&self, remote: &str, branch: &str, tip: &CommitId) -> Result<()> {
        if self.resolve(&tip.0)?.is_some() {
            return Ok(());
        }
        let no_refs = ["--quiet", "--refmap=", "--no-tags", "--no-prune", "--no-write-fetch-head"];
        let no_extras = ["--no-recurse-submodules", "--no-auto-maintenance"];
        let reference = format!("refs/heads/{branch}");
        let args = [&no_refs[..], &no_extras, &["--", remote, &reference]].concat();
        self.contact(&[], "fetch", &args).map(drop)
    }

    /// The commit of a remote's branch, which is downloaded if need be, or `None` if the remote has
    /// no such branch.
    pub fn fetch_branch(&self, remote: &str, branch: &str) -> Result<Option<CommitId>> {
        let Some(tip) = self.remote_branches(remote)?.remove(branch) else { return Ok(None) };
        self.fetch_if_missing(remote, branch, &tip)?;
        Ok(Some(tip))
    }

    /// The remote and its branch that a full name such as `refs/remotes/origin/main` stands for.
    pub fn remote_branch_of(&self, reference: &str) -> Result<Option<(String, String)>> {
        let Some(name) = reference.strip_prefix("refs/remotes/") else { return Ok(None) };
        let split = |remote: String| {
            let branch = name.strip_prefix(&remote)?.strip_prefix('/')?.to_owned();
            Some((remote, branch))
        };
        // A remote's name may have a slash in it.
        Ok(self.remotes()?.into_iter().filter_map(split).max_by_key(|(remote, _)| remote.len()))
    }

    /// How many commits `commit` has in its history that `other` has not.
    pub fn count_commits_beyond(&self, commit: &CommitId, other: &CommitId) -> Result<usize> {
        let count = self.git.line(&["rev-list", "--count", &format!("{other}..{commit}"), "--"])?;
        count.parse().map_err(|_| Error::failed(format!("`git rev-list` counted `{count}`")))
    }

    /// Pushes one commit to one branch, and nothing that the user's settings would send with it: no
    /// tag, no submodule and no other branch. It may replace the commit `replaced`, and no other.
    pub fn push(
        &self,
        remote: &str,
        branch: &str,
        commit: &CommitId,
        replaced: Option<&CommitId>,
    ) -> Result<()> {
        let lease = replaced.map(|old| format!("--force-with-lease=refs/heads/{branch}:{old}"));
        self.push_with(lease.as_deref().as_slice(), remote, branch, commit)
    }

    /// Does all of [`Self::push`] but send anything, and runs no hook. A server checks the right to
    /// push before it is sent anything.
    pub fn try_push(&self, remote: &str, branch: &str, commit: &CommitId) -> Result<()> {
        self.push_with(&["--dry-run", "--no-verify"], remote, branch, commit)
    }

    fn push_with(
        &self,
        flags: &[&str],
        remote: &str,
        branch: &str,
        commit: &CommitId,
    ) -> Result<()> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        let mut args = vec!["--no-follow-tags", "--recurse-submodules=no"];
        args.extend(flags.iter().copied().chain(["--", remote, &refspec]));
        self.contact(&["-c", &format!("remote.{remote}.mirror=false")], "push", &args).map(drop)
    }

    /// Runs git with the user's own settings and hooks, and under a time limit, since a server or
    /// a credential helper can hang.
    fn contact(&self, options: &[&str], verb: &str, args: &[&str]) -> Result<String> {
        let git = Command::new("git", &self.root).env("GIT_TERMINAL_PROMPT", "0");
        let output = git.args(options).arg(verb).args(args).capture(TIMEOUT)?;
        if output.exit.success() {
            return Ok(output.stdout);
        }
        let cause = text::excerpt(&output.stderr, 1000);
        Err(Error::failed(format!("`git {verb}` {}: {cause}", output.exit.ending)))
    }
}
