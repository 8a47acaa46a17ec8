//! Prepares a diff for display, line by line.

use serde::Serialize;

use crate::text;

/// What a line of a diff is, which decides its colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DiffLineKind {
    /// The `diff --git` line that begins a file.
    File,
    /// Any other line of a file's header, or the `@@` line that begins a hunk.
    Note,
    Added,
    Removed,
    Context,
}

/// Splits a diff into lines, each with its kind and with its control characters escaped.
pub(super) fn classify(diff: &str) -> Vec<(DiffLineKind, String)> {
    // In a hunk, `--- a` is the removal of the line `-- a`.
    let mut is_in_hunk = false;
    let mut kind_of = |line: &str| match line.as_bytes() {
        _ if line.starts_with("diff --git") => {
            is_in_hunk = false;
            DiffLineKind::File
        }
        [b'@', b'@', ..] => {
            is_in_hunk = true;
            DiffLineKind::Note
        }
        _ if !is_in_hunk => DiffLineKind::Note,
        [b'+', ..] => DiffLineKind::Added,
        [b'-', ..] => DiffLineKind::Removed,
        _ => DiffLineKind::Context,
    };
    diff.lines().map(|line| (kind_of(line), escape_controls(line))).collect()
}

/// Escapes the line's control characters. Whoever reads a change has to see them, so they are not
/// dropped as in other output.
fn escape_controls(line: &str) -> String {
    let is_visible = |c: char| c.is_ascii_graphic() || !text::printable(&c.to_string()).is_empty();
    let escape = |c| if is_visible(c) { c.to_string() } else { c.escape_unicode().to_string() };
    line.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_cannot_pass_for_a_header_or_hide_anything() {
        let lines = classify("diff --git a b\n--- a\n@@ -1 +1 @@\n--- a\n+++ \x1b]é\u{202e}\tb\n");
        let classes: Vec<_> = lines.iter().map(|(class, _)| *class).collect();
        assert_eq!(
            classes,
            [
                DiffLineKind::File,
                DiffLineKind::Note,
                DiffLineKind::Note,
                DiffLineKind::Removed,
                DiffLineKind::Added
            ]
        );
        assert_eq!(lines[4].1, "+++ \\u{1b}]é\\u{202e}\tb");
    }
}
