//! The Rust compiler's errors, read from cargo's output.

use std::collections::HashSet;

use crate::runner::report::{Clipped, MOST_LOAD_ERRORS};
use crate::runner::{TestReport, Tree};

/// The parser's errors have no code, except those about unterminated literals and comments.
const SYNTAX_ERRORS: &[&str] = &[
    "error: expected ",
    "error: mismatched closing delimiter",
    "error: missing ",
    "error: this file contains an unclosed delimiter",
    "error: unexpected ",
    "error: unknown start of token",
];

#[derive(Default)]
pub struct Diagnostics {
    errors: Vec<Clipped>,
    in_error: bool,
    build_failed: bool,
}

impl Diagnostics {
    pub fn line(&mut self, line: &str) {
        if line.starts_with("error: could not compile") {
            (self.build_failed, self.in_error) = (true, false);
        } else if line.starts_with("error") {
            self.in_error = self.errors.len() < MOST_LOAD_ERRORS;
            self.errors.extend(self.in_error.then(Clipped::default));
        } else if line.is_empty() {
            self.in_error = false;
        }
        if let Some(error) = self.errors.last_mut().filter(|_| self.in_error) {
            error.push_line(line);
        }
    }

    /// `None` unless the build failed in the compiler.
    pub fn report(&self, tree: &Tree) -> Option<TestReport> {
        let mut report = TestReport::default();
        let mut seen = HashSet::new();
        // A library is compiled twice, with and without its tests.
        for message in self.errors.iter().map(Clipped::as_str).filter(|text| seen.insert(*text)) {
            let place = message.lines().find_map(|line| line.trim_start().strip_prefix("--> "));
            let Some(file) = place.and_then(|place| place.rsplitn(3, ':').last()) else { continue };
            let headline = message.lines().next().unwrap_or_default();
            let is_syntax = SYNTAX_ERRORS.iter().any(|start| headline.starts_with(start))
                || headline.contains("]: unterminated ");
            report.add_load_error(tree.locate(file), message, is_syntax);
        }
        (self.build_failed && report.explains_a_failure()).then_some(report)
    }
}
