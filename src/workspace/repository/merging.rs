//! Merges commits and copies them onto others, without an index or a working tree.

use super::git::{failure, first_line};
use crate::error::Result;
use crate::workspace::{CommitId, Repository, TreeId};

/// The result of merging two commits.
#[derive(Debug, Clone, Default)]
pub struct MergedTree {
    /// The merged tree. A text file that is in conflict has git's markers in it, whose labels are
    /// the ids of the two commits.
    pub tree: TreeId,
    /// The paths that are in conflict.
    pub conflicts: Vec<String>,
    /// What git says of each conflict. There may be one without a path, as for a moved folder.
    pub messages: Vec<String>,
}

impl MergedTree {
    pub fn is_clean(&self) -> bool {
        self.conflicts.is_empty() && self.messages.is_empty()
    }
}

/// One commit of a range, with what is needed to copy it or to name it.
#[derive(Debug, Clone)]
pub struct LoggedCommit {
    pub id: CommitId,
    pub parent: CommitId,
    pub author: String,
    email: String,
    date: String,
    pub message: String,
}

impl Repository {
    /// Whether `commit` is `descendant` or is in its history.
    pub fn is_ancestor(&self, commit: &CommitId, descendant: &CommitId) -> Result<bool> {
        Ok(self.git.ask(&["merge-base", "--is-ancestor", &commit.0, &descendant.0])?.is_some())
    }

    /// Merges two commits as `git merge` would, with `ours` checked out.
    pub fn merge_commits(&self, ours: &CommitId, theirs: &CommitId) -> Result<MergedTree> {
        let args = ["merge-tree", "--write-tree", "-z", "--name-only", &ours.0, &theirs.0];
        let output = self.git.setting("merge.conflictStyle=merge").command(&args).output(&[])?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let mut fields = listing.split('\0');
        let tree = TreeId(fields.next().unwrap_or_default().to_owned());
        if tree.0.is_empty() || !matches!(output.status.code(), Some(0 | 1)) {
            return Err(failure("merge-tree", &output));
        }
        let conflicts = fields.by_ref().take_while(|it| !it.is_empty()).map(Into::into).collect();
        let messages = fields.filter(|it| it.starts_with("CONFLICT (") && it.contains("): "));
        Ok(MergedTree { tree, conflicts, messages: messages.map(|it| it.trim().into()).collect() })
    }

    /// Two commits with these trees and `base` as their parent. Merging them merges the trees from
    /// that base, which git before 2.40 cannot be told in another way.
    pub fn commits_from(&self, base: &CommitId, trees: [&TreeId; 2]) -> Result<[CommitId; 2]> {
        Ok([self.commit(trees[0], base, "Ours")?, self.commit(trees[1], base, "Theirs")?])
    }

    /// The commits that `tip` has and none of `known` has, without merges and with parents first.
    pub fn log(&self, tip: &CommitId, known: &[&CommitId]) -> Result<Vec<LoggedCommit>> {
        let format = "--format=%H%n%P%n%an%n%ae%n%aI%n%B";
        let flags = ["--reverse", "--topo-order", "--no-merges", "--no-show-signature"];
        let mut args = [&["log", "-z", "--encoding=UTF-8", format], &flags[..]].concat();
        args.extend([&tip.0, "--not"].into_iter().chain(known.iter().map(|it| &*it.0)));
        let listing = self.git.run(&[&args[..], &["--"]].concat())?;
        let read = |record: &str| {
            let mut lines = record.splitn(6, '\n').map(str::to_owned);
            Some(LoggedCommit {
                id: CommitId(lines.next()?),
                parent: CommitId(lines.next().filter(|it| !it.is_empty())?),
                author: lines.next()?,
                email: lines.next()?,
                date: lines.next()?,
                message: lines.next()?,
            })
        };
        Ok(String::from_utf8_lossy(&listing).split('\0').filter_map(read).collect())
    }

    /// Creates a commit with the author, the date and the message of `original`.
    pub fn copy_commit(
        &self,
        original: &LoggedCommit,
        tree: &TreeId,
        parent: &CommitId,
    ) -> Result<CommitId> {
        let LoggedCommit { author, email, date, message, .. } = original;
        let git = self.git.env("GIT_AUTHOR_NAME", author).env("GIT_AUTHOR_EMAIL", email);
        let git = git.env("GIT_AUTHOR_DATE", date);
        let args = ["commit-tree", "--no-gpg-sign", &tree.0, "-p", &parent.0];
        let commit = git.feed(&args, message.as_bytes()).or_else(|_| {
            // The usual cause is that git knows no name for the user.
            let git = git.env("GIT_COMMITTER_NAME", "Karajan");
            git.env("GIT_COMMITTER_EMAIL", "karajan@localhost").feed(&args, message.as_bytes())
        })?;
        Ok(CommitId(first_line(&commit)))
    }
}
