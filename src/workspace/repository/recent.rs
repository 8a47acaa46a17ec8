//! The newest commits of a history, as a person would skim them.

use super::git::fields;
use crate::error::Result;
use crate::workspace::{CommitId, Repository};

/// A commit's author and subject.
pub struct RecentCommit {
    /// The author's name and address.
    pub author: String,
    pub subject: String,
}

impl Repository {
    /// The `most` newest commits that `tip` has, less the merges.
    pub fn recent_commits(&self, tip: &CommitId, most: usize) -> Result<Vec<RecentCommit>> {
        let list = ["rev-list", "--no-merges", "--no-commit-header", "--encoding=UTF-8"];
        let most = format!("--max-count={most}");
        let args = [&list[..], &["--format=%x00%an <%ae>%n%s", &most, &tip.0, "--"]].concat();
        let read = |entry: &[u8]| {
            let entry = String::from_utf8_lossy(entry);
            let (author, subject) = entry.split_once('\n')?;
            Some(RecentCommit { author: author.into(), subject: subject.trim().into() })
        };
        Ok(fields(&self.git.run(&args)?).filter_map(read).collect())
    }
}
