//! Adds tests that must fail to a test file, in the assertion styles that the file uses.
//!
//! If one of them passes, the code under test has tampered with the runner or with that assertion.
//! A planted test that did not load would blame honest work, so any doubt gives `None`.

use regex::bytes::{Captures, RegexBuilder};

use super::Language;

/// The file to plant in.
pub struct Host<'a> {
    pub runner: &'a str,
    pub path: &'a str,
    pub text: &'a str,
    pub marker: &'a str,
}

pub fn failures(host: &Host) -> Option<String> {
    (Language::of(host.path)?.plant)(host)
}

impl<'a> Host<'a> {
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
        let name = |index| format!("{}_{}", self.marker, index + 1);
        statements
            .iter()
            .enumerate()
            .map(|(index, statement)| write(&name(index), statement.as_ref()))
            .collect()
    }

    pub fn insert(&self, offset: usize, tests: &str) -> Option<String> {
        let (before, after) = self.text.split_at_checked(offset)?;
        Some(format!("{before}\n{tests}{after}"))
    }

    pub fn append(&self, tests: &str) -> Option<String> {
        self.insert(self.text.len(), tests)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that were added, joined.
    fn planted(runner: &str, path: &str, text: &str) -> Option<String> {
        let new = failures(&Host { runner, path, text, marker: "zq" })?;
        assert!(new.contains("zq_1"));
        let added = new.lines().filter(|line| !text.lines().any(|old| old == *line));
        Some(added.map(str::trim).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn the_files_own_assertions_are_used() {
        for (runner, path, text, expected) in [
            ("pytest", "t.py", "def test_a():\n  assert f()", "def test_zq_1(): assert 1 == 2"),
            (
                "unittest",
                "t.py",
                "class A(B):\n def test_a(self): self.assertIn(1, f())",
                "self.assertIn(1, [])",
            ),
            (
                "node",
                "t.js",
                "import { it } from 'node:test'\nimport is from 'assert'\nit('a', () => is.equal(1, 1))",
                "it('zq_2', () => { is.equal(1, 2); });",
            ),
            ("jest", "t.ts", "test('a', () => expect(f()).toEqual(1))", "expect(1).toEqual(2)"),
            (
                "cargo",
                "a.rs",
                "#[cfg(test)]\nmod t {\n#[test]\nfn a() { assert_eq!(1, 1) }\n}",
                "fn zq_2() { assert_eq!(1, 2); }",
            ),
            (
                "go",
                "a_test.go",
                "func TestA(t *testing.T) { t.Fatalf(\"x\") }",
                "t.Fatalf(\"planted\")",
            ),
            (
                "maven",
                "ATest.java",
                "class ATest {\n@Test void a() { Assert.assertEquals(1, 1); }\n}",
                "Assert.assertEquals(1, 2);",
            ),
        ] {
            let added = planted(runner, path, text).unwrap();
            assert!(added.contains(expected), "{added}");
        }
    }

    #[test]
    fn a_name_that_is_not_in_scope_at_the_top_is_not_used() {
        let text =
            "it('a', () => {\n  const { expect } = require('chai');\n  expect(1).to.equal(1);\n});";
        assert!(!planted("mocha", "t.js", text).unwrap().contains("expect"));
    }

    #[test]
    fn nothing_is_planted_where_it_might_not_run() {
        for (runner, path, text) in [
            ("pytest", "t.py", "def check_a(): assert f()"),
            (
                "pytest",
                "t.py",
                "pytestmark = pytest.mark.parametrize('x', [1])\ndef test_a(x): pass",
            ),
            (
                "unittest",
                "t.py",
                "def load_tests(*a): pass\nclass A(TestCase):\n def test_a(self): pass",
            ),
            ("jest", "t.js", "test.only('a', () => {})\ntest('b', () => {})"),
            ("vitest", "t.test-d.ts", "import { test } from 'vitest'\ntest('a', () => {})"),
            ("node", "t.js", "require('node:test').test('a', () => {})"),
            ("cargo", "a.rs", "const S: &str = \"#[test] fn a() {}\";"),
            ("cargo", "a.rs", "#[cfg(all(test, windows))]\nmod t { #[test] fn a() {} }"),
            ("go", "a.go", "func Help(t *testing.T) {}"),
            ("maven", "ATest.java", "abstract class ATest { @Test void a() {} }"),
        ] {
            assert_eq!(planted(runner, path, text), None, "{text}");
        }
    }
}
