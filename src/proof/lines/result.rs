//! The result of the line proof: which changed lines a test proves, and which it does not.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// What the line proof found in one change. Its fields are keys of the JSON output.
///
/// Paths are from the repository's root. Lines are those of the delivered file, count from 1, and
/// include `end`. A deletion has the line where it was, and a deleted file has line 1. A changed
/// line that is in none of the lists was left alone, as comments and imports are.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LineProof {
    /// How many pieces the change has and how many were proved, or `None` if the line proof has not
    /// run.
    pub pieces: Option<PieceCount>,
    /// Everything that a person should read, in the order of files and lines.
    pub unproved: Vec<Unproved>,
    /// The lines that a test proves. An entry of `unproved` may name them too, as for a stub that a
    /// test expects, and then that entry counts.
    pub proved: Vec<ProvedLines>,
    /// The code that no test proves, and that few projects would test.
    pub tolerated: Vec<ToleratedLines>,
}

/// The number of a change's pieces, less the tolerated ones, and how many of them a test proves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PieceCount {
    pub total: usize,
    pub proved: usize,
}

/// A part of a change, or of its task, that no test proves.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unproved {
    /// The file. Like the lines, it is `None` for what has no place, such as a requirement.
    pub file: Option<String>,
    pub start: Option<usize>,
    pub end: Option<usize>,
    pub reason: UnprovedReason,
    /// What is wrong, as a clause: "no test fails without `refund()`".
    pub detail: String,
    /// For a changed expectation, the name of its test, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

/// The reason why a part of a change counts as unproved.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum UnprovedReason {
    /// No test failed when the lines were undone or broken.
    Untested,
    /// The lines could not be tried, for example because the time ran out.
    NotChecked,
    /// The code stands in for work that was not done.
    Stub,
    /// A scratch file or a debug print was left behind.
    Litter,
    /// The code imports a module that is gone, or a package that no manifest declares.
    Import,
    /// A catch-all swallows errors.
    Swallowed,
    /// The code repeats the tests' inputs.
    Fitted,
    /// A test reads the text of the source, instead of running it.
    ReadsSource,
    /// An old test expects another value now.
    Expectation,
    /// A new test fails by itself or in another order.
    Order,
    /// No test that went from red to green covers something that the task asks for.
    Requirement,
}

/// Changed lines without which a test failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProvedLines {
    pub file: String,
    pub start: usize,
    pub end: usize,
    /// The id of the test.
    pub test: String,
}

/// Changed lines that no test proves, and that are shown without counting as unproved.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToleratedLines {
    pub file: String,
    pub start: usize,
    pub end: usize,
    /// What the lines are, as a phrase: "a defensive check".
    pub detail: String,
}

impl LineProof {
    /// Adds entries to `unproved`, and keeps that list in order. An entry that says what is wrong
    /// with some lines replaces one that only calls the same lines untested or not checked.
    pub fn add(&mut self, entries: Vec<Unproved>) {
        let is_explained = |old: &Unproved| {
            old.reason <= UnprovedReason::NotChecked && entries.iter().any(|new| new.covers(old))
        };
        self.unproved.retain(|old| !is_explained(old));
        self.unproved.extend(entries);
        self.unproved.sort_by_cached_key(|it| (it.file.is_none(), it.file.clone(), it.start));
        self.unproved.dedup();
    }
}

impl Unproved {
    /// An entry for the lines from `start` to `end` of a file.
    pub fn at(
        file: &str,
        [start, end]: [usize; 2],
        reason: UnprovedReason,
        detail: impl Into<String>,
    ) -> Self {
        let (file, start, end) = (Some(file.to_owned()), Some(start), Some(end));
        Self { file, start, end, reason, detail: detail.into(), test: None }
    }

    /// An entry that has no file and no lines.
    pub fn without_place(reason: UnprovedReason, detail: impl Into<String>) -> Self {
        Self { file: None, start: None, end: None, reason, detail: detail.into(), test: None }
    }

    /// The file and the lines, as in `shop/price.py:7-8`.
    pub fn place(&self) -> Option<String> {
        Some(place(self.file.as_deref()?, self.start?, self.end?))
    }

    /// Whether this entry names all the lines that `other` names.
    fn covers(&self, other: &Self) -> bool {
        self.file.is_some()
            && self.file == other.file
            && self.start <= other.start
            && other.end <= self.end
    }
}

fn place(file: &str, start: usize, end: usize) -> String {
    if start == end { format!("{file}:{start}") } else { format!("{file}:{start}-{end}") }
}

impl Display for Unproved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let detail = &self.detail;
        match (self.place(), self.reason) {
            (Some(place), UnprovedReason::NotChecked) => {
                write!(f, "{place}: not checked: {detail}")
            }
            (Some(place), _) => write!(f, "{place}: {detail}"),
            (None, UnprovedReason::Requirement) => {
                write!(f, "no test went from red to green for this requirement: {detail}")
            }
            (None, _) => f.write_str(detail),
        }
    }
}

impl Display for ToleratedLines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", place(&self.file, self.start, self.end), self.detail)
    }
}
