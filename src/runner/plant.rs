//! Helpers for adding tests that must fail to a test file, in the assertion styles that it uses.
//!
//! If such a test passes, the code under test has tampered with the runner or with that assertion.
//! A planted test that did not load would blame honest work, so a language plants nothing in a file
//! that it has any doubt about.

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
    /// The first match of a regular expression in the file. `\w` and `\b` are ASCII here, since
    /// their Unicode forms are slow to compile.
    pub fn find(&self, pattern: &str) -> Option<Captures<'a>> {
        RegexBuilder::new(pattern).unicode(false).build().ok()?.captures(self.text.as_bytes())
    }

    /// Whether a regular expression matches anywhere in the file.
    pub fn matches(&self, pattern: &str) -> bool {
        self.find(pattern).is_some()
    }

    /// The name by which the file first calls `method`: either bare, or after a prefix that matches
    /// the pattern `owner`, as in `assert.equal`.
    pub fn callee(&self, owner: &str, method: &str) -> Option<&'a str> {
        if !self.text.contains(&format!("{method}(")) {
            return None;
        }
        let call = self.find(&format!(r"[^\w.)]((?:{owner})?{method})\("))?;
        self.text.get(call.get(1)?.range())
    }

    /// The failing statements in the styles that the file uses. Each row of `table` is a text that
    /// shows a style to be in use, and a statement in that style. A row with `""` always applies.
    pub fn styles<'b>(&self, table: &[(&str, &'b str)]) -> Vec<&'b str> {
        table.iter().filter(|(clue, _)| self.text.contains(clue)).map(|row| row.1).collect()
    }

    /// The text of one test for each statement in `code`. `test` writes a test, given its name and
    /// its statement.
    pub fn tests(&self, code: &[impl AsRef<str>], test: impl Fn(&str, &str) -> String) -> String {
        let names = (1..).map(|number| format!("{}_{number}", self.marker));
        names.zip(code).map(|(name, body)| test(&name, body.as_ref())).collect()
    }

    /// The file's text, with the tests put in at a byte offset.
    pub fn insert(&self, offset: usize, tests: &str) -> Option<String> {
        let (before, after) = self.text.split_at_checked(offset)?;
        Some(format!("{before}\n{tests}{after}"))
    }

    /// The file's text, with the tests added at its end.
    pub fn append(&self, tests: &str) -> Option<String> {
        self.insert(self.text.len(), tests)
    }
}
