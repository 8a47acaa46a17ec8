//! Puts the gaps of a gap round into words for the test writer, with the lines that they name.

use std::collections::HashMap;
use std::path::Path;

use crate::change::{Hunk, hunks_between};
use crate::error::Result;
use crate::pipeline::State;
use crate::pipeline::state::GapRound;
use crate::proof::{Unproved, UnprovedReason};
use crate::roles::{Complaint, MOST_ITEMS};
use crate::workspace::{Repository, TreeId};
use crate::{secrets, text};

/// The most lines that are quoted for one gap.
const MOST_LINES: usize = 30;
/// The most bytes of one gap's quotation, and of its description.
const LONGEST_TEXT: usize = 1500;
/// The most bytes of a file from which lines are quoted.
const LARGEST_FILE: usize = 4 << 20;

/// A complaint for each of the round's gaps. The requirements come first, since a long list is cut.
pub(super) fn describe_gaps(
    round: &GapRound,
    state: &State,
    repository: &Repository,
) -> Result<Vec<Complaint>> {
    let mut gaps = Vec::from_iter(&round.gaps);
    gaps.sort_by_key(|gap| gap.reason != UnprovedReason::Requirement);
    let (mut files, trees) = (HashMap::new(), [&state.start.base_tree, &round.proved.tree]);
    for path in gaps.iter().take(MOST_ITEMS).filter_map(|gap| gap.file.as_deref()) {
        if !files.contains_key(path) {
            files.insert(path, QuotedFile::read(repository, trees, path)?);
        }
    }
    let describe = |(index, gap): (usize, &Unproved)| {
        let file = gap.file.as_deref().and_then(|it| files.get(it)).filter(|_| index < MOST_ITEMS);
        let detail = match gap.reason {
            UnprovedReason::Requirement => round.proved.assessment.why_not_met(&gap.detail),
            _ => file.map(|file| file.quote(gap)).unwrap_or_default(),
        };
        Complaint::new(text::headline(&in_words(gap, state), LONGEST_TEXT), detail)
    };
    Ok(gaps.into_iter().enumerate().map(describe).collect())
}

fn in_words(gap: &Unproved, state: &State) -> String {
    let position = state.requirements.iter().position(|words| *words == gap.detail);
    match (gap.reason, position) {
        (UnprovedReason::Requirement, Some(index)) => format!(
            "requirement {} has no test in `covers` that went from failing to passing; name one, \
             or write one: {}",
            index + 1,
            gap.detail
        ),
        (UnprovedReason::Fitted, _) => format!("{gap}; test it with other inputs"),
        (UnprovedReason::ReadsSource, _) => format!("{gap}; have the test run the code instead"),
        (UnprovedReason::Order, _) => format!("{gap}; make the test independent of the others"),
        _ => gap.to_string(),
    }
}

/// A file that has a gap, as it is on the base and in the change.
#[derive(Default)]
struct QuotedFile {
    old: String,
    new: String,
    hunks: Vec<Hunk>,
}

impl QuotedFile {
    fn read(repository: &Repository, [base, tree]: [&TreeId; 2], path: &str) -> Result<Self> {
        let text_in = |tree| -> Result<Option<String>> {
            let bytes = repository.small_file_in(tree, path, LARGEST_FILE)?;
            let text = bytes.map(|it| text::decode(&it)).filter(|it| !it.contains('\0'));
            Ok(text.map(|it| secrets::redact(&it).into_owned()))
        };
        let new = text_in(tree)?;
        // A file that is too large or binary must not look as if it were deleted.
        if new.is_none() && repository.has_path(tree, Path::new(path))? {
            return Ok(Self::default());
        }
        Ok(Self::new(text_in(base)?.unwrap_or_default(), new.unwrap_or_default()))
    }

    fn new(old: String, new: String) -> Self {
        Self { hunks: hunks_between(&old, &new), old, new }
    }

    /// The gap's lines, each after its number. Before untested lines come any that the change has
    /// removed at that place, since the gap may be about those.
    fn quote(&self, gap: &Unproved) -> String {
        let (Some(start), Some(end)) = (gap.start, gap.end) else { return String::new() };
        let lines = (1..=end).zip(self.new.lines()).skip(start.saturating_sub(1));
        let lines = shortened(lines.map(|(number, line)| format!("{number}: {line}")));
        let is_untested = gap.reason == UnprovedReason::Untested;
        let removed = if is_untested { self.removed_at(start, end) } else { String::new() };
        [removed, lines].join("\n").trim_matches('\n').to_owned()
    }

    fn removed_at(&self, start: usize, end: usize) -> String {
        let old: Vec<_> = self.old.lines().collect();
        // A deletion stands between two lines, and may be named by either.
        let is_here = |Hunk { new, .. }: &&Hunk| {
            if new.is_empty() {
                (start..=end.saturating_add(1)).contains(&new.start)
            } else {
                new.start <= end && start < new.end
            }
        };
        let numbers = self.hunks.iter().filter(is_here).flat_map(|hunk| hunk.old.clone());
        let lines = numbers.filter_map(|number| old.get(number.checked_sub(1)?));
        shortened(lines.map(|line| format!("removed: {line}")))
    }
}

fn shortened(lines: impl Iterator<Item = String>) -> String {
    text::excerpt(&text::bounded(lines, MOST_LINES).join("\n"), LONGEST_TEXT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quoted(lines: [usize; 2], text: &str) -> String {
        quoted_after("", lines, text)
    }

    fn quoted_after(old: &str, lines: [usize; 2], new: &str) -> String {
        let gap = Unproved::at("a", lines, UnprovedReason::Untested, "");
        QuotedFile::new(old.into(), new.into()).quote(&gap)
    }

    #[test]
    fn the_lines_that_were_removed_at_the_place_are_quoted_too() {
        let (old, new) = ("a\nx\ny\nb\nc\nd\nz\n", "a\nb\nc\nd\n");
        assert_eq!(quoted_after(old, [2, 2], new), "removed: x\nremoved: y\n2: b");
        assert_eq!(quoted_after(old, [3, 3], new), "3: c");
        assert_eq!(quoted_after(old, [4, 4], new), "removed: z\n4: d");
        assert!(quoted_after(&"a\n".repeat(100), [1, 1], "").ends_with("removed: a\nand 70 more"));
    }

    #[test]
    fn exactly_the_named_lines_are_quoted() {
        assert_eq!(quoted([2, 3], "a\n  b\nc\nd\n"), "2:   b\n3: c");
        assert_eq!(quoted([5, 5], "a\n"), "");
    }

    #[test]
    fn a_long_quotation_is_cut() {
        assert!(quoted([1, 100], &"a\n".repeat(100)).ends_with("30: a\nand 70 more"));
        assert!(quoted([1, 1], &"a".repeat(100_000)).len() < 2 * LONGEST_TEXT);
    }
}
