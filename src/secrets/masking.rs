//! Hides secrets in text that is shown or kept.

use std::borrow::Cow;
use std::ops::Range;

use super::known::{self, KnownValues};
use super::{MASK, find_patterns};

/// How much of a line without an end waits for more.
const LONGEST_WAIT: usize = 4 << 10;

/// Hides whatever looks like a secret, and every known value.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut ranges = places(&known::current(), text.as_bytes());
    ranges.extend(find_patterns(text).into_iter().map(|(range, _)| range));
    masked_text(text, ranges)
}

/// Hides only the known values, for text that must otherwise stay exact.
pub fn mask_values(text: &str) -> Cow<'_, str> {
    masked_text(text, places(&known::current(), text.as_bytes()))
}

/// [`mask_values`] for output that comes in pieces. Takes from `pending` what can be written now,
/// and leaves a line that has not ended, since half a value would not be known for one.
pub fn mask_output(pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
    take_masked(&known::current(), pending, is_last)
}

pub(super) fn take_masked(known: &KnownValues, pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
    if known.is_empty() {
        return std::mem::take(pending);
    }
    let line_start = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let least = if is_last { pending.len() } else { pending.len().saturating_sub(LONGEST_WAIT) };
    let mut end = line_start.max(least);
    if end == 0 {
        return Vec::new();
    }
    let mut ranges = merged(places(known, pending));
    ranges.retain(|range| range.start < end);
    end = ranges.last().map_or(end, |last| last.end.max(end));
    let ready = masked(&pending[..end], &ranges);
    pending.drain(..end);
    ready
}

fn places(known: &KnownValues, text: &[u8]) -> Vec<Range<usize>> {
    known.find(text).into_iter().map(|(range, _)| range).collect()
}

fn masked_text(text: &str, ranges: Vec<Range<usize>>) -> Cow<'_, str> {
    if ranges.is_empty() {
        return text.into();
    }
    String::from_utf8_lossy(&masked(text.as_bytes(), &merged(ranges))).into_owned().into()
}

/// In order, and without overlaps.
fn merged(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    ranges
}

fn masked(text: &[u8], ranges: &[Range<usize>]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for range in ranges {
        result.extend_from_slice(&text[copied..range.start]);
        result.extend_from_slice(MASK.as_bytes());
        copied = range.end;
    }
    result.extend_from_slice(&text[copied..]);
    result
}
