//! Adds tests that must fail to a test file, in the assertion styles that the file uses.
//!
//! If one of them passes, the code under test has tampered with the runner or with that assertion.
//! A planted test that did not load would blame honest work, so any doubt gives `None`.

mod go;
mod java;
mod javascript;
mod python;
mod rust;

use regex::Regex;

use super::Language;

/// The file to plant in.
pub struct Host<'a> {
    pub runner: &'a str,
    pub path: &'a str,
    pub text: &'a str,
    pub marker: &'a str,
}

pub fn failures(host: &Host) -> Option<(String, usize)> {
    match Language::of(host.path)? {
        Language::Python => python::plant(host),
        Language::Rust => rust::plant(host),
        Language::JavaScript => javascript::plant(host),
        Language::Go => go::plant(host),
        Language::Java => java::plant(host),
    }
}

impl<'a> Host<'a> {
    fn find(&self, pattern: &str) -> Option<regex::Captures<'a>> {
        Regex::new(pattern).ok()?.captures(self.text)
    }

    fn matches(&self, pattern: &str) -> bool {
        self.find(pattern).is_some()
    }

    /// The failing statements whose sign the file shows.
    fn styles<'b>(&self, table: &'b [(&str, &str)]) -> impl Iterator<Item = &'b str> {
        table.iter().filter(|(sign, _)| self.text.contains(sign)).map(|(_, statement)| *statement)
    }

    /// One test for each statement, written by `write(name, statement)`.
    fn tests(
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

    fn insert(&self, offset: usize, tests: &str) -> Option<String> {
        let (before, after) = self.text.split_at_checked(offset)?;
        Some(format!("{before}\n{tests}{after}"))
    }

    fn append(&self, tests: &str) -> Option<String> {
        self.insert(self.text.len(), tests)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that were added, joined.
    fn planted(runner: &str, path: &str, text: &str) -> Option<String> {
        let (new, count) = failures(&Host { runner, path, text, marker: "zq" })?;
        assert!((1..=count).all(|number| new.contains(&format!("zq_{number}"))));
        assert!(!new.contains(&format!("zq_{}", count + 1)));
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
