//! The Rust compiler's errors, read from cargo's output.

use std::collections::HashSet;

use crate::runner::size::MOST_LOAD_ERRORS;
use crate::runner::{ClippedText, SuiteContext, TestReport};

/// The parser's errors have no code, except those about unterminated literals and comments.
const SYNTAX_ERRORS: &[&str] = &[
    "error: expected ",
    "error: mismatched closing delimiter",
    "error: missing ",
    "error: this file contains an unclosed delimiter",
    "error: unexpected ",
    "error: unknown start of token",
];

/// The compiler's errors, collected line by line.
#[derive(Default)]
pub struct RustcErrors {
    errors: Vec<ClippedText>,
    in_error: bool,
    build_failed: bool,
}

impl RustcErrors {
    pub fn line(&mut self, line: &str) {
        if line.starts_with("error: could not compile") {
            (self.build_failed, self.in_error) = (true, false);
        } else if line.starts_with("error") {
            self.in_error = self.errors.len() < MOST_LOAD_ERRORS;
            self.errors.extend(self.in_error.then(ClippedText::default));
        } else if line.is_empty() {
            self.in_error = false;
        }
        if let Some(error) = self.errors.last_mut().filter(|_| self.in_error) {
            error.push_line(line);
        }
    }

    /// `None` unless the build failed in the compiler.
    pub fn report(&self, context: &SuiteContext) -> Option<TestReport> {
        let mut report = TestReport::default();
        let mut seen = HashSet::new();
        // A library is compiled twice, with and without its tests.
        for message in self.errors.iter().map(ClippedText::as_str).filter(|text| seen.insert(*text))
        {
            let place = message.lines().find_map(|line| line.trim_start().strip_prefix("--> "));
            let Some(file) = place.and_then(|place| place.rsplitn(3, ':').last()) else { continue };
            let headline = message.lines().next().unwrap_or_default();
            let is_syntax = SYNTAX_ERRORS.iter().any(|start| headline.starts_with(start))
                || headline.contains("]: unterminated ");
            report.add_load_error(context.locate(file), message, is_syntax, context);
        }
        (self.build_failed && report.explains_a_failure()).then_some(report)
    }
}
