//! Hides secrets in text that is shown or kept.

use std::borrow::Cow;
use std::ops::Range;

use super::known::{self, KnownValues};
use super::{MASK, find_patterns, merged};

/// The most bytes of an unfinished line that are held back until more arrives.
const LONGEST_WAIT: usize = 4 << 10;

/// Hides whatever looks like a secret, and every known value.
pub fn redact(text: &str) -> Cow<'_, str> {
    let known = known::current();
    let patterns = find_patterns(text).into_iter().map(|(range, _)| (range, None));
    masked_text(text, known.find(text.as_bytes()).into_iter().chain(patterns).collect())
}

/// Hides only the known values, for text that must otherwise stay exact.
pub fn mask_values(text: &str) -> Cow<'_, str> {
    masked_text(text, known::current().find(text.as_bytes()))
}

/// Like [`mask_values`], for output that comes in pieces. It takes from `pending` what can be
/// written now. An unfinished line stays there, since half a value would not be recognised.
pub fn mask_output(pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
    take_masked(&known::current(), pending, is_last)
}

/// Does the work of [`mask_output`] with the given values.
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
    let mut ranges = merged(known.find(pending));
    ranges.retain(|(range, _)| range.start < end);
    end = ranges.last().map_or(end, |(last, _)| last.end.max(end));
    let ready = masked(&pending[..end], &ranges);
    pending.drain(..end);
    ready
}

fn masked_text<T>(text: &str, found: Vec<(Range<usize>, T)>) -> Cow<'_, str> {
    if found.is_empty() {
        return text.into();
    }
    String::from_utf8_lossy(&masked(text.as_bytes(), &merged(found))).into_owned().into()
}

/// Replaces each of the ranges, which are in order and do not overlap, by the mask.
fn masked<T>(text: &[u8], found: &[(Range<usize>, T)]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::new(), 0);
    for (range, _) in found {
        result.extend_from_slice(&text[copied..range.start]);
        result.extend_from_slice(MASK.as_bytes());
        copied = range.end;
    }
    result.extend_from_slice(&text[copied..]);
    result
}
