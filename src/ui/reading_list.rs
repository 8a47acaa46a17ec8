//! The list of what the line proof left unproved, with which a report begins.

use serde::Serialize;

use super::patch::escape_controls;
use crate::proof::{LineProof, Unproved};
use crate::text;

/// The most entries that a report holds.
const ENTRIES_LIMIT: usize = 200;
/// The most bytes of an entry's place, and of its detail.
const TEXT_LIMIT: usize = 300;

/// The unproved entries of a change, cut to size.
#[derive(Debug, Serialize)]
pub(super) struct ReadingList {
    /// The words that say how many pieces were proved.
    pub count: String,
    pub entries: Vec<ReadingEntry>,
    /// How many entries there were before the list was cut.
    pub total: usize,
}

/// One unproved entry, as a report shows it.
#[derive(Debug, Serialize)]
pub(super) struct ReadingEntry {
    /// The entry's index in `unproved`, by which the diff's note on it is found.
    pub index: usize,
    pub place: Option<String>,
    pub label: &'static str,
    pub detail: Vec<DetailPart>,
}

/// A part of an entry's detail: plain words, or a name that stood between backticks.
#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case", tag = "kind", content = "text")]
pub(super) enum DetailPart {
    Words(String),
    Code(String),
}

impl ReadingList {
    /// The list, or `None` if nothing is unproved.
    pub fn of(proof: &LineProof) -> Option<Self> {
        let entries = proof.reading_order().into_iter().take(ENTRIES_LIMIT);
        let entries: Vec<_> = entries.map(|(index, it)| ReadingEntry::of(index, it)).collect();
        let count = proof.summary().filter(|_| !entries.is_empty())?.text;
        Some(Self { count, entries, total: proof.unproved.len() })
    }
}

impl ReadingEntry {
    fn of(index: usize, entry: &Unproved) -> Self {
        // The end of a long path says the most, and has the lines.
        let end_of = |place: String| match place.len().checked_sub(TEXT_LIMIT) {
            Some(excess @ 1..) => format!("…{}", &place[place.ceil_char_boundary(excess)..]),
            _ => place,
        };
        let place = entry.place().map(|place| end_of(escape_controls(&place)));
        let detail = text::headline(&entry.detail.replace('\n', " "), TEXT_LIMIT);
        Self { index, place, label: entry.reason.label(), detail: split_at_backticks(&detail) }
    }
}

/// Splits a text into words and code. Unless its backticks are plain pairs, it is all words, so
/// that none is lost from code which has backticks of its own.
fn split_at_backticks(text: &str) -> Vec<DetailPart> {
    let parts: Vec<_> = text.split('`').collect();
    let is_plain = |(index, part): (usize, &&str)| {
        let (is_first, is_last) = (index == 0, index + 1 == parts.len());
        if index % 2 == 1 {
            !is_last && !part.is_empty() && part.trim() == *part
        } else if part.is_empty() {
            is_first || is_last
        } else {
            (is_first || part.starts_with([' ', ',', '.', ';', ':', ')']))
                && (is_last || part.ends_with([' ', '(']))
        }
    };
    if !parts.iter().enumerate().all(is_plain) {
        return vec![DetailPart::Words(text.into())];
    }
    let kinds = [DetailPart::Words, DetailPart::Code].into_iter().cycle();
    parts.into_iter().zip(kinds).map(|(part, kind)| kind(part.into())).collect()
}
