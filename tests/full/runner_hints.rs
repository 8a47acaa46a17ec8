//! Each real runner when tests are picked by name, reversed, or stopped at the first failure.
//!
//! Like `runner_reports.rs`, this file is included among the unit tests of `src/testing/suites`.

#![allow(clippy::unwrap_used)]

use super::live::LiveRun;
use super::runner_reports::{Files, project, run};
use crate::runner::{RunHints, TestCase, TestReport, TestStatus};

/// A project whose tests are run with hints. A test is picked by the end of its id.
struct Hinted {
    folder: tempfile::TempDir,
    command: &'static str,
    all: Vec<TestCase>,
}

impl Hinted {
    fn new(command: &'static str, files: Files) -> Self {
        let folder = project(files);
        let all = run(command).report(folder.path()).cases;
        Self { folder, command, all }
    }

    fn hints(&self, ends: &[&str]) -> RunHints {
        let find = |end: &&str| {
            let case = self.all.iter().find(|case| case.id.ends_with(end));
            case.unwrap_or_else(|| panic!("{}: no {end} in {:#?}", self.command, self.all)).clone()
        };
        RunHints { cases: ends.iter().map(find).collect(), ..RunHints::default() }
    }

    /// Exactly the tests whose ids have these ends ran, each with its usual result.
    #[track_caller]
    fn runs(&self, extra: &str, hints: RunHints, ends: &[&str]) -> TestReport {
        let command = format!("{} {extra}", self.command);
        let report = LiveRun { hints, ..run(&command) }.report(self.folder.path());
        let results = |cases: &[TestCase]| {
            let ran = cases.iter().filter(|case| case.status != TestStatus::Skipped);
            let mut results = Vec::from_iter(ran.map(|it| (it.id.clone(), it.is_passed())));
            results.sort();
            results
        };
        assert_eq!(results(&report.cases), results(&self.hints(ends).cases), "{command}");
        assert_eq!(report.suite_error, None, "{command}");
        report
    }

    #[track_caller]
    fn picks(&self, ends: &[&str]) {
        self.runs("", self.hints(ends), ends);
    }

    #[track_caller]
    fn stops(&self, [failing, later]: [&str; 2]) {
        let hints = RunHints { stops_at_a_failure: true, ..self.hints(&[failing, later]) };
        self.runs("", hints, &[failing]);
    }

    #[track_caller]
    fn reverses(&self, ends: [&str; 2]) {
        let report = self.runs("", RunHints { is_reversed: true, ..self.hints(&ends) }, &ends);
        assert!(report.cases[0].id.ends_with(ends[1]), "{report:#?}");
    }

    /// The user's `filter` lets only `kept` through, whatever is picked.
    #[track_caller]
    fn keeps(&self, filter: &str, kept: &str, other: &str) {
        self.runs(filter, self.hints(&[kept, other]), &[kept]);
    }
}

#[test]
fn pytest_with_parameters_and_doctests() {
    let tests = "'''\n>>> 1\n1\n'''\nimport pytest\ndef test_a(): assert 0\ndef test_b(): pass\n\
        @pytest.mark.parametrize('x', ['$(x) or \"', 'y'])\ndef test_c(x): pass\n";
    let it = Hinted::new("pytest --doctest-modules", &[("test_m.py", tests)]);
    it.reverses(["::test_m", "or \"]"]);
    it.stops(["test_a", "test_b"]);
    it.keeps("-k test_b", "test_b", "[y]");
    let mut hints = it.hints(&["test_b"]);
    hints.cases[0].id += "[at 12:00]";
    it.runs("", hints, &["::test_m", "test_a", "test_b", "or \"]", "[y]"]);
}

#[test]
fn unittest_and_django() {
    let tests = "import unittest\nclass A(unittest.TestCase):\n def test_a(self):\n  \
        with self.subTest(1): self.fail()\n def test_b(self): pass\n def test_c(self): pass\n";
    let files = [("test_m.py", tests), ("test_broken.py", "import absent"), ("settings.py", "")];
    for command in ["python -m unittest", "python -m django test --settings=settings"] {
        let it = Hinted::new(command, &files);
        it.reverses(["test_b", "test_c"]);
        it.stops(["test_a", "test_b"]);
        it.keeps("-k test_b", "test_b", "test_c");
    }
}

#[test]
fn javascript_with_any_title() {
    let tests = "describe('g', () => { it('fails', () => { throw new Error('no'); });\n\
        it('plain', () => {}); it('plain too', () => {}); it('twin', () => {});\n\
        it('twin', () => {}); it('-a > (b|$(c)) \\\\ [\"\\'\\n/é', () => {}); });\n";
    let node = "const { describe, it } = require('node:test');\n\
        it('parent', async (t) => { await t.test('child', () => {}); });";
    for (command, start, filter, stops) in [
        ("jest", "", "-t too", false),
        ("mocha", "", "--grep too", true),
        ("vitest --globals", "", "-t too", true),
        ("node --test", node, "--test-name-pattern=too", false),
    ] {
        let text = format!("{start}\n{tests}");
        let it = Hinted::new(command, &[("package.json", "{}"), ("test/a.test.js", &text)]);
        let picked = it.hints(&["plain", "/é", "twin #2"]);
        it.runs("", picked, &["plain", "/é", "twin", "twin #2"]);
        it.keeps(filter, "plain too", "plain");
        if stops {
            it.stops(["fails", "plain"]);
        }
        if start == node {
            it.runs("", it.hints(&["child"]), &["parent", "child"]);
        }
    }
}

#[test]
fn go_with_subtests() {
    let tests = "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fail() }\n\
        func TestB(t *testing.T) { t.Run(\"x (y\", func(*testing.T) {}) }\n\
        func TestBB(t *testing.T) {}\n";
    let it = Hinted::new("go test ./...", &[("go.mod", "module a\ngo 1.22"), ("a_test.go", tests)]);
    it.runs("", it.hints(&["(y"]), &["TestB", "(y"]);
    it.stops(["TestA", "TestBB"]);
    it.keeps("-run BB", "TestBB", "TestA");
}

#[test]
fn rust_with_doctests() {
    let library = "/// ```\n/// ```\npub fn f() {}\n#[test] fn a() { panic!() }\n\
                   #[test] fn b() {}\n#[test] fn bb() {}";
    let files = [
        ("Cargo.toml", "[package]\nname = 'p'\nedition = '2021'"),
        ("src/lib.rs", library),
        ("tests/t.rs", "#[test] fn z() {}"),
    ];
    for (command, filter) in [("cargo test", "bb"), ("cargo nextest run -j1", "-E 'test(bb)'")] {
        let it = Hinted::new(command, &files);
        it.picks(&["b", "z"]);
        it.stops(["a", "z"]);
        it.keeps(filter, "bb", "z");
        if command == "cargo test" {
            it.runs("", it.hints(&["- f"]), &["a", "b", "bb", "z", "- f"]);
        }
    }
}

#[test]
fn maven_with_parameters() {
    let plain = "package p; import org.junit.*;\npublic class ATest {\n\
        @Test public void fails() { Assert.fail(); } @Test public void other() {} }";
    let with_parameters = "package p; import org.junit.*; import org.junit.runners.*;\n\
        @org.junit.runner.RunWith(Parameterized.class) public class BTest {\n\
        @Parameterized.Parameters public static Object[] all() { return new Object[] {1}; }\n\
        @Parameterized.Parameter public int x; @Test public void each() {}\n\
        @Test public void left() {} }";
    let files = [
        ("pom.xml", include_str!("../../tools/maven/pom.xml")),
        ("src/test/java/p/ATest.java", plain),
        ("src/test/java/p/BTest.java", with_parameters),
    ];
    let it = Hinted::new("mvn test -Dsurefire.runOrder=alphabetical", &files);
    it.picks(&["other", "each[0]"]);
    it.stops(["fails", "each[0]"]);
    let both = ["fails", "each[0]"];
    let hints = RunHints { stops_at_a_failure: true, ..it.hints(&both) };
    it.runs("-Dsurefire.rerunFailingTestsCount=1", hints, &both);
}
