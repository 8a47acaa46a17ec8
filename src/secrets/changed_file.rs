//! A file of a change, as the secret scan and the analysers see it.

use std::ops::Range;
use std::sync::Arc;

/// A file that exists in the new tree. Paths are from the repository's root.
#[derive(Debug, Clone, Default)]
pub struct ChangedFile {
    pub path: String,
    /// At the base; `None` if the file is new.
    pub old_path: Option<String>,
    /// Empty for a binary or huge file.
    pub text: Arc<str>,
    /// The runs of added lines, in order and counted from 1.
    pub added: Vec<Range<usize>>,
    /// For a binary or huge file: the secrets that it gained, or why it could not be searched.
    pub streamed: Option<Result<Vec<Secret>, String>>,
}

/// Where something that looks like a secret stands. The secret itself is not kept.
#[derive(Debug, Clone)]
pub struct Secret {
    pub id: String,
    pub line: Option<u64>,
    pub rule: &'static str,
    pub description: String,
    /// Whether only its place speaks for it, so that a test or an example may have made it up.
    pub is_by_context: bool,
}

impl ChangedFile {
    /// One of which every line is added.
    pub fn new(path: &str, text: &str) -> Self {
        let added = std::iter::once(1..usize::MAX).collect();
        Self { path: path.into(), text: text.into(), added, ..Self::default() }
    }

    /// The one at `path`, among files that are sorted by theirs.
    pub fn find<'a>(files: &'a [Self], path: &str) -> Option<&'a Self> {
        files.get(files.binary_search_by(|file| file.path.as_str().cmp(path)).ok()?)
    }

    pub fn adds_line(&self, line: u64) -> bool {
        let run = self.added.partition_point(|lines| lines.end as u64 <= line);
        self.added.get(run).is_some_and(|lines| lines.start as u64 <= line)
    }

    /// The number and the text of each added line.
    pub fn added_lines(&self) -> impl Iterator<Item = (u64, &str)> {
        (1..).zip(self.text.lines()).filter(|&(number, _)| self.adds_line(number))
    }
}
