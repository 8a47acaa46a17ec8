//! The trailers of commit messages, such as `Signed-off-by: Ann`.

use super::git::fields;
use crate::error::Result;
use crate::workspace::{CommitId, Repository};

/// One `key: value` line from the end of a commit's message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trailer {
    /// The commit's id, abbreviated for people.
    pub commit: String,
    pub key: String,
    pub value: String,
}

impl Repository {
    /// The trailers of the commits that `HEAD` has and `base` has not, oldest first.
    pub fn trailers(&self, base: &CommitId) -> Result<Vec<Trailer>> {
        let format = "--format=%x00%H%n%(trailers:only,unfold)";
        let range = format!("{base}..HEAD");
        let list = ["rev-list", "--reverse", "--no-commit-header", "--encoding=UTF-8"];
        let args = [&list[..], &[format, &range, "--"]].concat();
        let output = self.git.setting("trailer.separators=:").run(&args)?;
        Ok(fields(&output).flat_map(|commit| read(&String::from_utf8_lossy(commit))).collect())
    }
}

/// Reads a commit's id, followed by a line for each trailer.
fn read(text: &str) -> Vec<Trailer> {
    let (commit, lines) = text.split_once('\n').unwrap_or_default();
    let trailer = |(key, value): (&str, &str)| Trailer {
        commit: format!("{commit:.12}"),
        key: key.trim().into(),
        value: value.trim().into(),
    };
    lines.lines().filter_map(|line| line.split_once(':')).map(trailer).collect()
}
