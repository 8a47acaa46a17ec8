//! Puts the gaps of a gap round into words for the test writer, with the lines that they name.

use std::collections::HashMap;

use crate::error::Result;
use crate::pipeline::State;
use crate::pipeline::state::GapRound;
use crate::proof::{Unproved, UnprovedReason};
use crate::roles::{Complaint, MOST_ITEMS};
use crate::workspace::Repository;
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
    let mut texts = HashMap::new();
    for path in gaps.iter().take(MOST_ITEMS).filter_map(|gap| gap.file.as_deref()) {
        if !texts.contains_key(path) {
            let bytes = repository.small_file_in(&round.proved.tree, path, LARGEST_FILE)?;
            let text = bytes.map(|it| text::decode(&it)).filter(|it| !it.contains('\0'));
            texts.insert(path, secrets::redact(&text.unwrap_or_default()).into_owned());
        }
    }
    let describe = |(index, gap): (usize, &Unproved)| {
        let text = gap.file.as_deref().and_then(|it| texts.get(it)).filter(|_| index < MOST_ITEMS);
        let lines = text.map(|text| quote(gap, text)).unwrap_or_default();
        Complaint::new(text::headline(&in_words(gap, state), LONGEST_TEXT), lines)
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

/// The gap's lines in `text`, each after its number.
fn quote(gap: &Unproved, text: &str) -> String {
    let (Some(start), Some(end)) = (gap.start, gap.end) else { return String::new() };
    let lines = (1..=end).zip(text.lines()).skip(start.saturating_sub(1));
    let lines = lines.map(|(number, line)| format!("{number}: {line}"));
    text::excerpt(&text::bounded(lines, MOST_LINES).join("\n"), LONGEST_TEXT)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quoted(lines: [usize; 2], text: &str) -> String {
        quote(&Unproved::at("a", lines, UnprovedReason::Untested, ""), text)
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
