//! Replaces parts of a text.

use std::ops::Range;

/// The bytes to replace, and their replacement.
pub type Splice = (Range<usize>, String);

/// The text with these splices made. A splice that begins inside another is dropped, since its text
/// is gone.
pub fn apply(original: &str, splices: impl IntoIterator<Item = Splice>) -> String {
    let mut splices = Vec::from_iter(splices);
    splices.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut text, mut position) = (String::new(), 0);
    for (bytes, replacement) in &splices {
        if let Some(before) = original.get(position..bytes.start) {
            text.extend([before, replacement]);
            position = bytes.end;
        }
    }
    text + original.get(position..).unwrap_or_default()
}
