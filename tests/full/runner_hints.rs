//! Each real runner when tests are picked by id or by written name, reversed, or stopped at the
//! first failure.
//!
//! Like `runner_reports.rs`, this file is included among the unit tests of `src/testing/suites`.

#![allow(clippy::unwrap_used)]

use super::live::{LiveRun, summary};
use super::runner_reports::{Files, project, run};
use crate::runner::{RunHints, TestCase, TestReport, TestStatus, WrittenName};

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

    /// The written `names` of `file` and the marker `zq` pick exactly the tests with these ends.
    #[track_caller]
    fn picks_by_name(&self, file: &str, names: &[&str], ends: &[&str]) -> TestReport {
        let name = |name: &&str| WrittenName { file: file.into(), name: (*name).into() };
        let (names, name_marker) = (names.iter().map(name).collect(), Some("zq".into()));
        let hints = RunHints { names, name_marker, ..RunHints::default() };
        self.check(self.command, &[file.into()], hints, ends)
    }

    /// Exactly the tests whose ids have these ends ran, each with its usual result.
    #[track_caller]
    fn runs(&self, extra: &str, hints: RunHints, ends: &[&str]) -> TestReport {
        self.check(&format!("{} {extra}", self.command), &[], hints, ends)
    }

    #[track_caller]
    fn check(&self, command: &str, files: &[String], hints: RunHints, ends: &[&str]) -> TestReport {
        let report = LiveRun { hints, files, ..run(command) }.report(self.folder.path());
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
        assert!(self.runs("", self.hints(ends), ends).was_narrowed);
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
    let mut hints = it.hints(&["(y"]);
    hints.cases[0].id += "_at_12:00";
    it.runs("", hints, &["TestB", "(y"]);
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
            it.picks(&["- f"]);
            it.picks(&["z", "- f"]);
        }
    }
}

#[test]
fn maven_with_parameters() {
    let plain = "package p; import org.junit.*;\npublic class ATest {\n\
        @Test public void fails() { Assert.fail(); } @Test public void other() {}\n\
        @Test public void test_zq_1() {} }";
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
    it.picks_by_name("src/test/java/p/ATest.java", &["other"], &["other", "zq_1"]);
    it.stops(["fails", "each[0]"]);
    let both = ["fails", "each[0]"];
    let hints = RunHints { stops_at_a_failure: true, ..it.hints(&both) };
    it.runs("-Dsurefire.rerunFailingTestsCount=1", hints, &both);
}

#[test]
fn python_by_written_name() {
    let tests = "import unittest\nclass A(unittest.TestCase):\n def test_a(self): pass\n \
        def test_ab(self): pass\n def test_a_0_row(self): pass\n def test_zq_1(self): assert 0\n";
    for command in ["pytest", "python -m unittest", "python -m django test --settings=settings"] {
        let it = Hinted::new(command, &[("test_m.py", tests), ("settings.py", "")]);
        let report = it.picks_by_name("test_m.py", &["test_a"], &["test_a", "row", "zq_1"]);
        assert!(report.was_narrowed);
        let all = ["test_a", "test_ab", "row", "zq_1"];
        assert!(!it.picks_by_name("test_m.py", &["test_absent"], &all).was_narrowed);
    }
}

#[test]
fn pytest_takes_any_number_of_cases_and_reports_a_skip() {
    let tests = "import pytest\n\
        @pytest.mark.parametrize('x', range(300), ids=lambda x: f'{x:0500}')\n\
        def test_many(x): pass\ndef test_skips(): pytest.skip()\ndef test_other(): pass\n";
    let it = Hinted::new("pytest", &[("test_m.py", tests)]);
    let picked = it.all.iter().filter(|case| case.name != "test_other");
    let cases = picked.map(|it| TestCase { status: TestStatus::Listed, ..it.clone() }).collect();
    let hints = RunHints { cases, ..RunHints::default() };
    let report = LiveRun { hints, ..run("pytest") }.report(it.folder.path());
    assert_eq!(report.cases, it.all[..301]);
    assert_eq!(report.cases[300].status, TestStatus::Skipped);
}

#[test]
fn pytest_loads_every_selected_file_and_collects_only_the_picked_functions() {
    let tests = "import pytest\ndef test_a(): pass\n\
        @pytest.mark.parametrize('x', [1], ids=lambda x: open('loaded', 'w').name)\n\
        def test_rows(x): pass";
    let files = [("test_a.py", tests), ("test_b.py", "open('patched', 'w')")];
    let it = Hinted::new("pytest", &files);
    for trace in ["loaded", "patched"] {
        fs_err::remove_file(it.folder.path().join(trace)).unwrap();
    }
    it.check("pytest", &files.map(|file| file.0.into()), it.hints(&["test_a"]), &["test_a"]);
    assert_eq!(
        ["loaded", "patched"].map(|name| it.folder.path().join(name).exists()),
        [false, true]
    );
}

#[test]
fn javascript_by_written_name() {
    let tests = "const title = 'computed'; it(title, () => {}); it('zq_1', () => {});\n\
        describe('g', () => { it('plain (a)', () => {}); it('other', () => {});\n\
        for (const n of [1, 2]) it(`row ${n}.`, () => {}); });\n";
    let each = "it.each([3])('each %i', () => {});";
    let node = "const { describe, it } = require('node:test');\n\
        it('each 3', async (t) => { await t.test('child', () => {}); });";
    for (command, start, more) in [
        ("jest", each, &["each 3"][..]),
        ("mocha", "it('each 3', () => {});", &["each 3"]),
        ("vitest --globals", each, &["each 3"]),
        ("node --test", node, &["each 3", "child"]),
    ] {
        let (file, text) = ("test/a.test.js", format!("{start}\n{tests}"));
        let it = Hinted::new(command, &[("package.json", "{}"), (file, &text)]);
        let name = if start == each { "each %i" } else { "each 3" };
        let picked = [&["zq_1", "(a)", "row 1.", "row 2."], more].concat();
        let report = it.picks_by_name(file, &["plain (a)", "`row ${n}.`", name], &picked);
        assert!(report.was_narrowed && report.cases.len() == picked.len(), "{report:#?}");
        it.picks_by_name(file, &["title"], &[&picked[..], &["computed", "other"]].concat());
    }
}

#[test]
fn go_by_written_name() {
    let tests = "//go:build !never\npackage a\nimport \"testing\"\n\
        func Test_zq_1(t *testing.T) {}\n\
        func TestB(t *testing.T) { t.Run(\"x\", func(*testing.T) {}) }\n\
        func TestBB(t *testing.T) {}\n";
    let other = "package b\nimport \"testing\"\nfunc TestB(t *testing.T) {}";
    let files = [("go.mod", "module a\ngo 1.22"), ("a/a_test.go", tests), ("b/b_test.go", other)];
    let it = Hinted::new("go test ./a ./b/...", &files);
    it.picks_by_name("a/a_test.go", &["TestB"], &["TestB", "/x", "zq_1"]);
}

#[test]
fn rust_by_written_name_builds_no_other_binary() {
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2021'");
    let tests = "#[test] fn adds() {}\n#[test] fn readds() {}\n#[test] fn zq_1() {}\n\
        mod rows { #[test] fn case_1() {} }\n#[test] #[ignore] fn slow() {}";
    let (p, q) = (package("p"), package("q"));
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['p', 'q']\nresolver = '2'"),
        ("p/Cargo.toml", &p),
        ("p/src/lib.rs", "/// ```\n/// ```\nmod calc;"),
        ("p/src/calc.rs", tests),
        ("p/src/main.rs", "fn main() {}"),
        ("q/Cargo.toml", &q),
        ("q/src/lib.rs", ""),
    ];
    for command in ["cargo test --workspace --all-targets", "cargo nextest run --workspace"] {
        let it = Hinted::new(command, &files);
        for other in ["p/src/main.rs", "q/src/lib.rs"] {
            let text = "#[cfg(test)] compile_error!(\"built\");\npub fn main() {}";
            fs_err::write(it.folder.path().join(other), text).unwrap();
        }
        let ends = ["::adds", "case_1", "zq_1"];
        let report = it.picks_by_name("p/src/calc.rs", &["adds", "rows", "slow"], &ends);
        let skipped = report.cases.iter().filter(|case| case.status == TestStatus::Skipped);
        assert_eq!(Vec::from_iter(skipped.map(|case| &case.id)), ["calc::slow"]);
    }
}

#[test]
fn cargo_keeps_the_features_that_another_package_turns_on() {
    let user = "[package]\nname = 'q'\n[dependencies]\np = { path = '../p', features = ['f'] }";
    let files = [
        ("Cargo.toml", "[workspace]\nmembers = ['p', 'q']\nresolver = '2'"),
        ("p/Cargo.toml", "[package]\nname = 'p'\n[features]\nf = []"),
        ("p/src/lib.rs", "#[test] fn a() { assert!(cfg!(feature = \"f\")) }\n#[test] fn b() {}"),
        ("q/Cargo.toml", user),
        ("q/src/lib.rs", ""),
    ];
    Hinted::new("cargo test --workspace", &files).picks(&["a"]);
}

#[test]
fn jest_starts_neither_npx_nor_a_worker_for_a_few_tests() {
    let tests = "it('direct', () => { expect(process.argv[1]).not.toMatch(/worker/);\n\
        expect(process.env.npm_lifecycle_event).not.toBe('npx'); }); it('other', () => {});";
    let files = ["a.test.js", "b.test.js"].map(String::from);
    let folder = project(&[("package.json", "{}"), (&files[0], tests), (&files[1], tests)]);
    let names = files.clone().map(|file| WrittenName { file, name: "direct".into() }).into();
    let hints = RunHints { names, ..RunHints::default() };
    let report = LiveRun { hints, files: &files, ..run("npx jest") }.report(folder.path());
    assert_eq!(summary(&report), "direct Passed, direct Passed", "{report:#?}");
}
