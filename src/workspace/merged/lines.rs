//! Recognises an edit of a file in another version of that file, which may have other edits too.
//! Blank lines and spaces at the end of a line do not count.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffTag};

/// How many bytes of two texts are compared at once, in the search for where they differ.
const BLOCK: usize = 256;

/// A line, and whether an edit adds it or removes it.
pub(super) type TalliedLine = (String, bool);

/// The lines that an edit makes more frequent or less frequent, wherever they stand. Comparing
/// tallies is quick, and rules out nearly every version that lacks an edit.
#[derive(Debug, Default)]
pub(super) struct LineTally(HashSet<TalliedLine>);

impl LineTally {
    pub fn between(old: &str, new: &str) -> Self {
        let mut counts = HashMap::<&str, i64>::new();
        for (text, step) in differing_parts(old, new).into_iter().zip([-1, 1]) {
            lines_of(text).into_iter().for_each(|line| *counts.entry(line).or_default() += step);
        }
        let changed = counts.into_iter().filter(|(_, count)| *count != 0);
        Self(changed.map(|(line, count)| (line.to_owned(), count > 0)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, line: &TalliedLine) -> bool {
        self.0.contains(line)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// A few lines that any branch with this edit must have gained, or else lost. The longest are
    /// taken, since another edit in the same commit may cancel out a common line such as `}`.
    pub fn distinctive_lines(&self) -> Vec<&TalliedLine> {
        let has_additions = self.0.iter().any(|(_, is_added)| *is_added);
        let mut lines: Vec<_> = self.0.iter().filter(|it| it.1 == has_additions).collect();
        lines.sort_by_key(|(line, _)| (std::cmp::Reverse(line.trim_start().len()), line));
        lines.truncate(lines.len().div_ceil(2).min(3));
        lines
    }
}

/// An edit of a file, with the places of its hunks.
pub(super) struct LineEdit<'a> {
    /// The lines of the edited file, with an empty one at each end for the file's start and end.
    lines: Vec<&'a str>,
    /// The range of `lines` that each hunk wrote. It is empty for a deletion.
    hunks: Vec<std::ops::Range<usize>>,
    /// The lines of which the edit left no copy.
    gone: HashSet<&'a str>,
}

impl<'a> LineEdit<'a> {
    pub fn between(old: &'a str, new: &'a str) -> Self {
        let (old, lines) = (framed_lines(old), framed_lines(new));
        let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &lines);
        let hunks = steps.iter().filter(|it| it.tag() != DiffTag::Equal).map(|it| it.new_range());
        let kept: HashSet<_> = lines.iter().collect();
        let gone = old.iter().copied().filter(|line| !kept.contains(line)).collect();
        Self { hunks: hunks.collect(), gone, lines }
    }

    /// Whether `text` has every hunk in its place. Another edit may stand next to a hunk on one
    /// side, as when two branches have appended to the same file.
    pub fn is_in(&self, text: &str) -> bool {
        let lines = framed_lines(text);
        let has = |start: usize, end: usize| {
            let wanted = self.lines.get(start..end).filter(|it| !it.is_empty());
            wanted.is_some_and(|wanted| lines.windows(wanted.len()).any(|it| it == wanted))
        };
        let is_placed = |hunk: &std::ops::Range<usize>| {
            let (before, after) = (hunk.start.saturating_sub(1), hunk.end + 1);
            if hunk.is_empty() {
                has(before, after)
            } else {
                has(before, hunk.end) || has(hunk.start, after)
            }
        };
        self.hunks.iter().all(is_placed) && !lines.iter().any(|line| self.gone.contains(line))
    }
}

fn lines_of(text: &str) -> Vec<&str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

fn framed_lines(text: &str) -> Vec<&str> {
    [&[""], &lines_of(text)[..], &[""]].concat()
}

/// The two texts without most of the whole lines that both begin with and end with.
fn differing_parts<'a>(old: &'a str, new: &'a str) -> [&'a str; 2] {
    let is_break = |byte: &u8| *byte == b'\n';
    let blocks = old.as_bytes().chunks_exact(BLOCK).zip(new.as_bytes().chunks_exact(BLOCK));
    let same = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let start = old.as_bytes()[..same].iter().rposition(is_break).map_or(0, |it| it + 1);
    let (old, new) = (&old[start..], &new[start..]);
    let blocks = old.as_bytes().rchunks_exact(BLOCK).zip(new.as_bytes().rchunks_exact(BLOCK));
    let same = BLOCK * blocks.take_while(|(a, b)| a == b).count();
    let tail =
        old.as_bytes()[old.len() - same..].iter().position(is_break).map_or(0, |it| same - it);
    [&old[..old.len() - tail], &new[..new.len() - tail]]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_is_found_beside_others_and_only_in_its_place() {
        let lines = |text: &str| text.replace(' ', "\n");
        for (old, new, version, is_in) in [
            ("a b c", "a X c", "z a X c d", true),
            ("a b", "a b X", "a b Y X", true),
            ("a b", "a b X", "a b X Y", true),
            ("a b c d", "a c d", "a c d e", true),
            ("a b c d", "a X b c d", "a b c X d", false),
            ("a b c", "a X c", "a X b c", false),
            ("a b c b", "a c b", "a b c", false),
            ("a b c d", "a X b c Y d", "a X b c d", false),
        ] {
            let found = LineEdit::between(&lines(old), &lines(new)).is_in(&lines(version));
            assert_eq!(found, is_in, "{old} to {new} in {version}");
        }
    }

    proptest::proptest! {
        #[test]
        fn skipping_the_common_ends_changes_no_tally(
            ends in "([aé]{0,90}\n){0,9}", old in "[abé\n]{0,9}", new in "[abé\n]{0,9}",
        ) {
            let [old, new] = [old, new].map(|it| format!("{ends}{it}{ends}"));
            let count = |text: &str, line: &str| lines_of(text).iter().filter(|it| **it == line).count();
            let tally = LineTally::between(&old, &new);
            for line in [lines_of(&old), lines_of(&new)].concat() {
                let (before, after) = (count(&old, line), count(&new, line));
                assert_eq!(tally.has(&(line.into(), true)), after > before);
                assert_eq!(tally.has(&(line.into(), false)), after < before);
            }
        }
    }
}
