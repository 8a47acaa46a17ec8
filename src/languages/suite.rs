//! A test suite, and the facts that follow from its runner's language. `testing::suites` finds and
//! runs suites.

use serde::{Deserialize, Serialize};

use super::test_rules;
use crate::runner::{Picking, PlantTarget, TestRules, TestRunner};
use crate::text::path;

/// A test command, the folder in which it runs, and the runner that can read its results.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suite {
    /// The folder in which the command runs, relative to the repository's root.
    pub dir: String,
    /// The command, as a person would type it in `dir`.
    pub command: String,
    /// The name of a runner, or else [`Self::JUNIT`] or [`Self::EXIT_CODE`].
    pub runner: String,
}

/// The test rules of the language that has a runner of this name.
pub fn of_runner(name: &str) -> Option<&'static TestRules> {
    test_rules().find(|language| language.has_runner(name))
}

impl Suite {
    /// The runner name for any command that writes JUnit XML to `{report}`.
    pub const JUNIT: &str = "junit";
    /// The runner name for any command that tells only whether everything passed.
    pub const EXIT_CODE: &str = "exit-code";

    /// The command as a person would type it in the folder `from`.
    pub fn typed_from(&self, from: &str) -> String {
        match path::below(from, &self.dir).filter(|_| from != self.dir) {
            Some(dir) => format!("cd {} && {}", shell_words::quote(dir), self.command),
            None => self.command.clone(),
        }
    }

    /// Whether the file could hold tests that this suite runs.
    pub fn covers(&self, path: &str) -> bool {
        path::below(&self.dir, path).is_some()
            && of_runner(&self.runner).is_none_or(|language| language.owns(path))
    }

    /// Whether one test could belong to both suites.
    pub fn overlaps(&self, other: &Self) -> bool {
        let holds = |outer: &Self, inner: &Self| path::below(&outer.dir, &inner.dir).is_some();
        let differs = |own: &TestRules| other.can_select() && !own.has_runner(&other.runner);
        (holds(self, other) || holds(other, self)) && !of_runner(&self.runner).is_some_and(differs)
    }

    /// Whether the runner can be told to run only the tests of some files.
    pub fn can_select(&self) -> bool {
        of_runner(&self.runner).is_some()
    }

    /// What the runner can do with tests that are picked by name, if it is a known runner.
    pub fn picking(&self) -> Option<&'static Picking> {
        self.known_runner().map(|runner| &runner.picking)
    }

    /// Whether the runner can name every test without running any.
    pub fn can_list(&self) -> bool {
        self.known_runner().is_some_and(|runner| runner.can_list)
    }

    /// The runner, unless the suite is read by its JUnit report or its exit code.
    pub fn known_runner(&self) -> Option<&'static TestRunner> {
        of_runner(&self.runner)?.runners.iter().find(|runner| runner.name == self.runner)
    }

    /// Whether it reports each test, and not only an exit code.
    pub fn is_per_test(&self) -> bool {
        self.runner != Self::EXIT_CODE
    }

    /// The file's text with tests added that must fail. Each has `marker`, a lower-case identifier,
    /// in its name. Returns `None` if such tests might not load or might not be run.
    pub fn plant_failures(&self, path: &str, text: &str, marker: &str) -> Option<String> {
        if !self.is_per_test() || !self.covers(path) {
            return None;
        }
        let plant = test_rules().find(|language| language.owns(path))?.plant?;
        plant(&PlantTarget { runner: &self.runner, path, text, marker })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that planting adds to the file, joined by spaces.
    fn planted(runner: &str, path: &str, text: &str) -> Option<String> {
        let suite = Suite { dir: String::new(), command: runner.into(), runner: runner.into() };
        let new = suite.plant_failures(path, text, "zq")?;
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
