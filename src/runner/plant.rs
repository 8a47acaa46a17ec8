//! Adds tests that must fail to a test file, in the assertion styles that the file uses.
//!
//! If one of them passes, the code under test has tampered with the runner or with that assertion.
//! A planted test that did not load would blame honest work, so any doubt gives `None`.

use regex::bytes::{Captures, RegexBuilder};

/// A test file to which failing tests are to be added.
pub struct PlantTarget<'a> {
    /// The name of the suite's runner.
    pub runner: &'a str,
    pub path: &'a str,
    pub text: &'a str,
    /// A lower-case identifier that each added test has in its name.
    pub marker: &'a str,
}

impl<'a> PlantTarget<'a> {
    /// `\w` and `\b` are ASCII here: their Unicode forms are slow to compile.
    pub fn find(&self, pattern: &str) -> Option<Captures<'a>> {
        RegexBuilder::new(pattern).unicode(false).build().ok()?.captures(self.text.as_bytes())
    }

    pub fn matches(&self, pattern: &str) -> bool {
        self.find(pattern).is_some()
    }

    /// How the file first calls `method`: with what the pattern `owner` matches before it, or bare.
    pub fn callee(&self, owner: &str, method: &str) -> Option<&'a str> {
        if !self.text.contains(&format!("{method}(")) {
            return None;
        }
        let call = self.find(&format!(r"[^\w.)]((?:{owner})?{method})\("))?;
        self.text.get(call.get(1)?.range())
    }

    /// The failing statements whose sign the file shows.
    pub fn styles<'b>(&self, table: &'b [(&str, &str)]) -> impl Iterator<Item = &'b str> {
        table.iter().filter(|(sign, _)| self.text.contains(sign)).map(|(_, statement)| *statement)
    }

    /// One test for each statement, written by `write(name, statement)`.
    pub fn tests(
        &self,
        statements: &[impl AsRef<str>],
        write: impl Fn(&str, &str) -> String,
    ) -> String {
        let name = |number| format!("{}_{number}", self.marker);
        statements
            .iter()
            .zip(1..)
            .map(|(body, number)| write(&name(number), body.as_ref()))
            .collect()
    }

    /// The file's text, with the tests put in at a byte offset.
    pub fn insert(&self, offset: usize, tests: &str) -> Option<String> {
        let (before, after) = self.text.split_at_checked(offset)?;
        Some(format!("{before}\n{tests}{after}"))
    }

    pub fn append(&self, tests: &str) -> Option<String> {
        self.insert(self.text.len(), tests)
    }
}
