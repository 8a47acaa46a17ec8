//! A report as one static page, with no script and nothing to fetch.

use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::report::Report;
use crate::error::{Error, Result};
use crate::gates::secrets;
use crate::text;

/// A browser needs many seconds to lay out more.
const DIFF_LIMIT: usize = 1 << 20;

impl Report {
    pub fn to_html(&self, diff: &str) -> Result<String> {
        let lines = classify(&secrets::redact(&text::excerpt(diff, DIFF_LIMIT)));
        let environment = Environment::new();
        // The name's ending turns escaping on.
        environment
            .render_named_str(
                "report.html",
                include_str!("report.html"),
                context! { report => Serde(self), diff => Serde(lines) },
            )
            .map_err(|error| Error::failed(format!("could not make the page: {error}")))
    }
}

/// Each line with its CSS class.
fn classify(diff: &str) -> Vec<(&'static str, String)> {
    // In a hunk, `--- a` is the removal of the line `-- a`.
    let mut is_in_hunk = false;
    let mut class_of = |line: &str| match line.as_bytes() {
        _ if line.starts_with("diff --git") => {
            is_in_hunk = false;
            "file"
        }
        [b'@', b'@', ..] => {
            is_in_hunk = true;
            "note"
        }
        _ if !is_in_hunk => "note",
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    };
    diff.lines().map(|line| (class_of(line), spelled_out(line))).collect()
}

/// Whoever reads a change has to see its control characters, so they are not just dropped.
fn spelled_out(line: &str) -> String {
    let spell = |c: char| match c.is_ascii_graphic() || !text::printable(&c.to_string()).is_empty()
    {
        true => c.to_string(),
        false => c.escape_unicode().to_string(),
    };
    line.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_cannot_pass_for_a_header_or_hide_anything() {
        let lines = classify("diff --git a b\n--- a\n@@ -1 +1 @@\n--- a\n+++ \x1b]é\u{202e}\tb\n");
        let classes: Vec<_> = lines.iter().map(|(class, _)| *class).collect();
        assert_eq!(classes, ["file", "note", "note", "removed", "added"]);
        assert_eq!(lines[4].1, "+++ \\u{1b}]é\\u{202e}\tb");
    }
}
