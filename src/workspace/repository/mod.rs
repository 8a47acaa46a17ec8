//! Runs git on the user's repository.
//!
//! Start at [`Repository`]. This file has its commits and references, and each other file adds the
//! methods for one topic. [`Git`] is how the commands are run.

mod attributes;
mod checkout;
mod git;
pub(super) mod git_config;
mod index;
pub(super) mod merging;
pub(super) mod objects;
mod pipes;
pub(super) mod plumbing;
mod quarantine;
pub(super) mod recent;
mod remotes;
mod search;
mod test_lock;
pub(super) mod trailers;
mod workspace_git;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use self::git::{Git, failure, fields, first_line, path_list, to_path};
pub(super) use self::index::{IndexEntry, copy_index, is_nested_repository, is_present};
use self::plumbing::Plumbing;
use super::{CommitId, TreeId, WorkspaceRuleSet};
use crate::error::{Error, Result};
use crate::process::Environment;

const OLDEST_GIT: (u32, u32) = (2, 38);
const INSTALL_GIT: &str = "install git 2.38 or newer";

/// The user's git repository, as seen from one of its checkouts.
#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the user's checkout.
    pub root: PathBuf,
    /// The git directory of this checkout.
    pub(super) git_dir: PathBuf,
    /// The git directory that all the repository's worktrees share.
    pub(super) common_dir: PathBuf,
    pub(super) git: Git,
    pub(super) plumbing: Arc<Plumbing>,
    /// The folder of the quarantine that new objects go to, or `None` if they go among the user's.
    pub quarantine: Option<PathBuf>,
}

impl Repository {
    /// The repository that holds `dir`. `rules` tell its dependencies and tools' files from the
    /// user's work.
    pub fn around(dir: &Path, rules: WorkspaceRuleSet) -> Result<Self> {
        if Environment::default().find_program("git", dir).is_none() {
            return Err(Error::usage("git is not on PATH", INSTALL_GIT));
        }
        let folders = ["--show-toplevel", "--git-dir", "--git-common-dir"];
        let args = [&["rev-parse", "--path-format=absolute"], &folders[..]].concat();
        let output = Git::new(dir).run(&args).map_err(|error| {
            if error.message.contains("not a git repository") {
                let problem = format!("{} is not in a git repository", dir.display());
                let hint = "go to your project, or run `git init` and make a first commit";
                Error::usage(problem, hint)
            } else {
                Error::usage(error, "run Karajan in a checkout where `git status` works")
            }
        })?;
        let mut lines = output.split(|&byte| byte == b'\n');
        let mut next = || to_path(lines.next().unwrap_or_default());
        let (root, git_dir, common_dir) = (next(), next(), next());
        let mut git = Git::new(&root);
        git.rules = rules;
        let plumbing = Arc::new(Plumbing::new(&git));
        Ok(Self { plumbing, git, root, git_dir, common_dir, quarantine: None })
    }

    /// Makes the files in `dir` the first commit of a new repository. The result has the rules of
    /// no language.
    pub fn create(dir: &Path) -> Result<Self> {
        let git =
            Git::new(dir).setting("user.name=Karajan").setting("user.email=karajan@localhost");
        git.run(&["init", "--quiet", "--initial-branch=main"])?;
        git.setting("core.fsyncMethod=fsync").run(&["add", "--all", "--force"])?;
        git.run(&["commit", "--quiet", "--no-gpg-sign", "--message=Start"])?;
        Self::around(dir, WorkspaceRuleSet::default())
    }

    pub(super) fn rules(&self) -> WorkspaceRuleSet {
        self.git.rules
    }

    /// The commit that HEAD names. Fails if there is none yet.
    pub fn head(&self) -> Result<CommitId> {
        // This is the first command that an old git fails at, so the version is checked only after
        // a failure.
        let head = self.reference("HEAD").or_else(|error| self.git_version().and(Err(error)))?;
        let hint = "make one to start from: `git add -A && git commit -m \"Start\"`";
        head.ok_or_else(|| Error::usage("this repository has no commit yet", hint))
    }

    /// The commit of a reference, given by its full name.
    pub fn reference(&self, name: &str) -> Result<Option<CommitId>> {
        let found = self.plumbing.find(&format!("{name}^{{commit}}"))?;
        Ok(found.map(|commit| CommitId(commit.id)))
    }

    /// The commit that any revision of the user's names, such as `HEAD~2` or a tag.
    pub fn resolve(&self, revision: &str) -> Result<Option<CommitId>> {
        let commit = format!("{revision}^{{commit}}");
        let found =
            self.git.ask(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit])?;
        Ok(found.map(CommitId))
    }

    pub fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        let tree = self.plumbing.find(&format!("{commit}^{{tree}}"))?;
        let missing = || Error::failed(format!("the repository has no commit {commit}"));
        tree.map(|tree| TreeId(tree.id)).ok_or_else(missing)
    }

    /// The commits that `tip` has and `start` has not, oldest first.
    pub fn commits_after(&self, start: &CommitId, tip: &CommitId) -> Result<Vec<CommitId>> {
        let listing =
            self.git.lines(&["rev-list", "--reverse", &format!("{start}..{tip}"), "--"])?;
        Ok(listing.into_iter().map(CommitId).collect())
    }

    pub fn has_tree(&self, tree: &TreeId) -> Result<bool> {
        Ok(self.plumbing.find(&tree.0)?.is_some())
    }

    pub fn merge_base(&self, a: &CommitId, b: &CommitId) -> Result<Option<CommitId>> {
        Ok(self.git.ask(&["merge-base", &a.0, &b.0])?.map(CommitId))
    }

    /// The branch that is checked out, or `None` when HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let reference = self.git.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(reference.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// The branch that work is usually merged into, if one stands out.
    pub fn default_branch(&self) -> Result<Option<String>> {
        let args = ["symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD"];
        if let Some(remote) = self.git.ask(&args)? {
            return Ok(Some(remote));
        }
        for name in ["main", "master", "develop", "trunk", "origin/main", "origin/master"] {
            if self.resolve(name)?.is_some() {
                return Ok(Some(name.to_owned()));
            }
        }
        Ok(None)
    }

    /// The workspace that has `branch` checked out.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<PathBuf>> {
        let reference = format!("refs/heads/{branch}");
        let path = self.git.line(&["for-each-ref", "--format=%(worktreepath)", &reference])?;
        Ok((!path.is_empty()).then(|| path.into()))
    }

    /// How many branches and tags have the commit, counting no further than two.
    pub fn count_holders(&self, commit: &CommitId) -> Result<usize> {
        let mut args = vec!["for-each-ref", "--count=2", "--contains", &commit.0];
        args.extend(["refs/heads", "refs/remotes", "refs/tags"]);
        let listing = self.git.command(&args).output(&[])?.stdout;
        Ok(String::from_utf8_lossy(&listing).lines().count())
    }

    /// Creates a commit and moves no reference. No hook runs and nothing is signed: either could
    /// hang, or change the tree that was tested.
    pub fn commit(&self, tree: &TreeId, parent: &CommitId, message: &str) -> Result<CommitId> {
        self.commit_on(tree, &[parent], message)
    }

    /// [`Self::commit`] with any number of parents.
    pub fn commit_on(
        &self,
        tree: &TreeId,
        parents: &[&CommitId],
        message: &str,
    ) -> Result<CommitId> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", &tree.0];
        args.extend(parents.iter().flat_map(|parent| ["-p", &parent.0]));
        let message = message.replace('\0', "");
        let commit = self.git.feed(&args, message.as_bytes()).or_else(|_| {
            // The usual cause is that git knows no name for the user.
            let nameless = ["AUTHOR", "COMMITTER"].iter().fold(self.git.clone(), |git, who| {
                git.env(&format!("GIT_{who}_NAME"), "Karajan")
                    .env(&format!("GIT_{who}_EMAIL"), "karajan@localhost")
            });
            nameless.feed(&args, message.as_bytes())
        })?;
        Ok(CommitId(first_line(&commit)))
    }

    pub fn set_reference(&self, name: &str, commit: &CommitId) -> Result<()> {
        if self.reference(name)?.as_ref() == Some(commit) {
            return Ok(());
        }
        self.git.run(&["update-ref", "--no-deref", name, &commit.0]).map(drop)
    }

    /// Sets or deletes a reference that others may write too, and fails unless it is still at
    /// `old`. `None` stands for no reference.
    pub fn swap_reference(
        &self,
        name: &str,
        old: Option<&CommitId>,
        new: Option<&CommitId>,
    ) -> Result<()> {
        let git = self.git.setting("core.packedRefsTimeout=10000");
        let old = old.map_or("", |old| &old.0);
        let change = new.map_or(["-d", name], |new| [name, &new.0]);
        git.run(&[&["update-ref", "--no-deref"], &change[..], &[old]].concat()).map(drop)
    }

    pub fn delete_reference(&self, name: &str) -> Result<()> {
        // Deleting locks `packed-refs`, which other runs want too.
        let git = self.git.setting("core.packedRefsTimeout=10000");
        git.run(&["update-ref", "--no-deref", "-d", name]).map(drop)
    }

    /// Removes git's lock on a reference. Only the caller may write that reference, so any lock on
    /// it was left by a dead process.
    pub fn break_lock_on(&self, name: &str) {
        let _ = std::fs::remove_file(self.common_dir.join(format!("{name}.lock")));
    }

    /// The version of git. Fails if it is too old.
    pub fn git_version(&self) -> Result<String> {
        let version = self.git.line(&["--version"])?.trim_start_matches("git version ").to_owned();
        if release_of(&version).is_some_and(|found| found < OLDEST_GIT) {
            return Err(Error::usage(format!("git {version} is too old"), INSTALL_GIT));
        }
        Ok(version)
    }
}

/// The first two numbers of a version of git.
fn release_of(version: &str) -> Option<(u32, u32)> {
    let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(0));
    numbers.next().zip(numbers.next())
}
