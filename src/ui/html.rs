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
        let diff = text::printable(&secrets::redact(&text::excerpt(diff, DIFF_LIMIT)));
        let lines: Vec<(&str, &str)> = diff.lines().map(|line| (class_of(line), line)).collect();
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

fn class_of(line: &str) -> &'static str {
    match line.as_bytes() {
        _ if line.starts_with("diff --git") => "file",
        _ if ["+++ ", "--- ", "@@ ", "index "].iter().any(|start| line.starts_with(start)) => {
            "note"
        }
        [b'+', ..] => "added",
        [b'-', ..] => "removed",
        _ => "",
    }
}
