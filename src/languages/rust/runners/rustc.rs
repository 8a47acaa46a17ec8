//! The Rust compiler's errors, read from cargo's output.

use std::collections::HashSet;

use regex::regex;

use crate::runner::size::MOST_LOAD_ERRORS;
use crate::runner::{ClippedText, SuiteContext, TestReport};

/// The compiler's errors, collected line by line.
#[derive(Default)]
pub struct RustcErrors {
    errors: Vec<ClippedText>,
    /// Whether the last line belonged to an error, which goes on until an empty line.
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

    /// The errors as load errors, or `None` unless the build failed in the compiler.
    pub fn report(&self, context: &SuiteContext) -> Option<TestReport> {
        let mut report = TestReport::default();
        let mut seen = HashSet::new();
        // A library is compiled twice, with and without its tests.
        for message in self.errors.iter().map(ClippedText::as_str).filter(|it| seen.insert(*it)) {
            let place = message.lines().find_map(|line| line.trim_start().strip_prefix("--> "));
            let Some(file) = place.and_then(|place| place.rsplitn(3, ':').last()) else { continue };
            report.add_load_error(context.locate(file), message, is_syntax_error(message), context);
        }
        (self.build_failed && report.explains_a_failure()).then_some(report)
    }
}

/// Whether the compiler's error says that a file does not parse. The parser's errors have no code,
/// except those about unterminated literals and comments.
fn is_syntax_error(message: &str) -> bool {
    let delimiter = regex!("^error: (mismatched closing|this file contains an unclosed) delimiter");
    let token = regex!("^error: (expected |unexpected |missing |unknown start of token)");
    let unterminated = regex!(r"^.*\]: unterminated ");
    delimiter.is_match(message) || token.is_match(message) || unterminated.is_match(message)
}
