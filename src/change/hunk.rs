//! The runs of lines in which two versions of a text differ.

use std::ops::Range;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

/// The time limit for a diff. After it, the rest of the file is taken as one hunk.
const LONGEST_SEARCH: Duration = Duration::from_secs(2);

/// A run of old lines and the new lines that replace them, counted from 1. An empty range stands
/// before the line that it starts at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The hunks between two texts, in order, and with an unchanged line between any two.
pub fn between(old: &str, new: &str) -> Vec<Hunk> {
    // A new or a removed file is one hunk, however many lines it has.
    if old.is_empty() != new.is_empty() {
        return vec![Hunk { old: 1..old.lines().count() + 1, new: 1..new.lines().count() + 1 }];
    }
    let diff = TextDiff::configure().timeout(LONGEST_SEARCH).diff_lines(old, new);
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut old_line, mut new_line) = (1, 1);
    for op in diff.ops() {
        let old = old_line..old_line + op.old_range().len();
        let new = new_line..new_line + op.new_range().len();
        old_line = old.end;
        new_line = new.end;
        match hunks.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == old.start => {
                last.old.end = old.end;
                last.new.end = new.end;
            }
            _ => hunks.push(Hunk { old, new }),
        }
    }
    hunks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_have_the_lines_of_both_sides() {
        assert_eq!(
            between("a\nb\nc\nd\ne\n", "a\nB\nB\nc\ne\nf\n"),
            [(2..3, 2..4), (4..5, 5..5), (6..6, 6..7)].map(|(old, new)| Hunk { old, new })
        );
    }
}
