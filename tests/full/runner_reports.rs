//! What each real runner's report says of failures, reruns, crashes and hangs.
//!
//! These tests read reports, which no command prints, so `src/testing/suites` includes this file
//! among its unit tests when the feature `outside-tools` is on.

#![allow(clippy::unwrap_used)]

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::live::{LiveRun, summary};
use crate::process::Environment;
use crate::runner::{SuiteErrorKind, recordings};

pub type Files<'a> = &'a [(&'a str, &'a str)];

fn tools() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools")
}

pub fn project(files: Files) -> TempDir {
    let folder = recordings::project(files);
    let (pinned, modules) = (tools().join("node/node_modules"), folder.path().join("node_modules"));
    fs_err::create_dir_all(modules.join(".bin")).unwrap();
    for name in ["jest", "mocha", "vitest", ".bin/jest", ".bin/mocha", ".bin/vitest", ".bin/tsc"] {
        let target = fs_err::canonicalize(pinned.join(name)).unwrap();
        fs_err::os::unix::fs::symlink(target, modules.join(name)).unwrap();
    }
    folder
}

/// An empty command is detected.
pub fn run(command: &str) -> LiveRun<'_> {
    let mut env = Environment::default();
    env.prepend_path([tools().join("bin")].into_iter());
    env.set("GOCACHE", tools().with_file_name("target/tmp/go-build"));
    env.set("GOPROXY", "off");
    env.set("GOTOOLCHAIN", "local");
    ["CARGO_TARGET_DIR", "RUST_BACKTRACE", "VIRTUAL_ENV"].iter().for_each(|name| env.remove(name));
    LiveRun { command: Some(command).filter(|it| !it.is_empty()), env, ..LiveRun::default() }
}

#[track_caller]
fn check(command: &str, files: Files, expected: &str) {
    let report = run(command).report(project(files).path());
    assert_eq!(summary(&report), expected, "{command}: {report:#?}");
}

const KINDS: &str = "error Error, missing MissingCode, passes Passed, wrong Assertion";

#[test]
fn python_failures_and_reruns() {
    let tests = "import os, unittest\ntries = []\nclass A(unittest.TestCase):\n \
        def test_passes(self): pass\n def test_wrong(self): self.assertEqual('NameError', 2)\n \
        def test_missing(self): assert os.nothing()\n def test_error(self): assert {}['a']\n";
    let expected = KINDS.split(", ").map(|kind| format!("test_{kind}")).collect::<Vec<_>>();
    for command in ["python -m unittest", "pytest", "pytest --reruns 1"] {
        check(command, &[("test_a.py", tests)], &expected.join(", "));
    }
    let flaky = "tries = []\ndef test_a():\n tries.append(1)\n assert len(tries) == 2\n";
    check("pytest --reruns 2", &[("test_a.py", flaky)], "test_a Passed");
}

#[test]
fn python_that_does_not_finish() {
    let tests = |last| format!("import os, time\ndef test_a(): pass\ndef test_b(): {last}\n");
    check("pytest", &[("test_a.py", &tests("os.abort()"))], "test_a Passed, Killed");
    let hangs = tests("open('hung', 'w'); time.sleep(99)");
    check("pytest", &[("test_a.py", &hangs)], "test_a Passed, TimedOut");
    check("pytest -p absent", &[], "NotInstalled");
    check("python -S -m pytest", &[], "NotInstalled");
    let cause = "load: ModuleNotFoundError: No module named 'absent'";
    check("pytest", &[("test_a.py", "import absent")], cause);
}

const DJANGO: Files = &[
    ("tests/__init__.py", ""),
    (
        "tests/settings.py",
        "INSTALLED_APPS = []\nDATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}",
    ),
    (
        "tests/test_a.py",
        "from django.test import TestCase\nclass A(TestCase):\n def test_a(self): pass\n\
         class B(TestCase):\n def test_b(self): self.assertEqual(1, 2)\n",
    ),
    ("tests/test_b.py", "import absent"),
];

#[test]
fn django_however_it_is_started() {
    let manage = "import os, sys\nfrom django.core import management\n\
        os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'\n\
        management.execute_from_command_line(sys.argv)";
    let runtests = manage.replace("sys.argv", "['', 'test', '--failfast', '--parallel=2']");
    let makefile = "test:\n\tpython -m django test --settings tests.settings\n";
    let cases = "test_a Passed, test_b Assertion";
    let expected = format!("{cases}, load: ModuleNotFoundError: No module named 'absent'");
    for starter in
        [("manage.py", manage), ("runtests.py", &runtests), ("Makefile", makefile), ("a.txt", "")]
    {
        check("", &[DJANGO, &[starter]].concat(), &expected);
    }
    let selection = LiveRun { files: &["tests/test_a.py".into()], ..run("") };
    let report = selection.report(project(DJANGO).path());
    assert_eq!(summary(&report), cases);
    assert_eq!(report.cases[0].file.as_deref(), Some("tests/test_a.py"));
}

/// Each runner's command, and what its test file begins with.
const JAVASCRIPT: [(&str, &str, &str); 4] = [
    ("jest", "test/a.test.js", "jest.retryTimes(1); const fs = require('fs');"),
    ("mocha --retries 1", "test/a.test.js", "const fs = require('fs');"),
    ("vitest --retry 1", "test/a.test.mjs", "import { it } from 'vitest'; import fs from 'fs';"),
    ("node --test", "test/a.test.js", "const { it } = require('node:test'), fs = require('fs');"),
];

fn check_javascript(tests: &str, expected: [&str; 4]) {
    for ((command, path, start), expected) in JAVASCRIPT.into_iter().zip(expected) {
        check(command, &[("package.json", "{}"), (path, &format!("{start}\n{tests}"))], expected);
    }
}

#[test]
fn javascript_failures_and_reruns() {
    let tests = "it('passes', () => {}); it('missing', () => fs.nothing());\n\
        it('wrong', () => process.getBuiltinModule('assert').equal(1, 2));\n\
        it('error', () => fs.readFileSync('assert'));";
    check_javascript(tests, [KINDS; 4]);
    let flaky = "let tries = 0; it('a', () => { if (++tries < 2) throw new Error('no'); });";
    check_javascript(flaky, ["a Passed", "a Passed", "a Passed", "a Error"]);
}

#[test]
fn javascript_that_does_not_finish() {
    check_javascript("it('a', () => { process.kill(process.pid, 9); });", ["Killed"; 4]);
    let hangs = "it('a', () => {});\nit('b', async () => {\n\
        await new Promise((done) => setTimeout(done, 1000));\n\
        fs.writeFileSync('hung', ''); for (;;); });";
    check_javascript(hangs, ["a Passed, TimedOut"; 4]);
    check("mocha --require absent", &[("test/a.js", "")], "NotInstalled");
}

#[test]
fn the_runs_of_one_script_are_merged_and_its_compiler_is_a_build() {
    let files =
        [("a.js", "it('a', () => {})"), ("b.js", "it('b', () => {})"), ("c.ts", "absent()")];
    check("mocha a.js && mocha a.js b.js", &files, "a Passed, b Passed");
    let folder = project(&files);
    let error = run("tsc --lib es5 c.ts && mocha a.js").report(folder.path()).suite_error.unwrap();
    assert_eq!(error.kind, SuiteErrorKind::BuildFailed);
    assert!(error.message.lines().next().unwrap().contains("Cannot find name 'absent'"));
}

#[test]
fn go_failures_and_deaths() {
    let check = |tests: &str, expected| {
        let start = "package a\nimport (\"syscall\"; \"testing\")\nvar _ = syscall.Kill\n\
                     func TestA(t *testing.T) {}\n";
        let files = [("go.mod", "module a\ngo 1.22"), ("a_test.go", &format!("{start}{tests}"))];
        check("go test -count=2 ./...", &files, expected);
    };
    check(
        "func TestB(t *testing.T) { t.Fatal(\"no Error\") }\n\
         func TestC(t *testing.T) { var p *int; *p = 1 }",
        "TestA Passed, TestB Assertion, TestC Error",
    );
    for signal in [6, 9] {
        let kill = format!("syscall.Kill(syscall.Getpid(), {signal}); select {{}}");
        check(&format!("func TestB(t *testing.T) {{ {kill} }}"), "TestA Passed, Killed");
    }
}

#[test]
fn rust_failures_deaths_and_hangs() {
    let check = |command, tests: &str, expected| {
        let manifest = "[package]\nname = 'a'\nedition = '2021'\n[lib]\ndoctest = false";
        check(command, &[("Cargo.toml", manifest), ("src/lib.rs", tests)], expected);
    };
    let tests = "#[test] fn a() { assert!(false, \"too big\") }\n#[test] fn b() { todo!() }\n\
                 #[test] fn c() { \"x\".parse::<u8>().unwrap(); }";
    for command in ["cargo test", "cargo nextest run --retries 1"] {
        check(command, tests, "a Assertion, b NotImplemented, c Error");
        check(command, "#[test] fn a() { std::process::abort() }", "Killed");
    }
    let hangs = "#[test] fn a() {}\n#[test] fn b() { std::fs::write(\"hung\", \"\"); loop {} }";
    check("cargo test -- --test-threads=1", hangs, "a Passed, TimedOut");
}

#[test]
fn maven_failures_and_reruns() {
    let tests = "import org.junit.*;\npublic class ATest { static int tries;\n\
        @Test public void error() { Integer.parseInt(\"assert\"); }\n\
        @Test public void flaky() { Assert.assertEquals(2, ++tries); }\n\
        @Test public void wrong() { Assert.assertEquals(\"a\", \"b\"); } }";
    let pom = include_str!("../../tools/maven/pom.xml");
    check(
        "mvn test -Dsurefire.rerunFailingTestsCount=1",
        &[("pom.xml", pom), ("src/test/java/ATest.java", tests)],
        "error Error, flaky Passed, wrong Assertion",
    );
}

#[test]
fn ctest_failures_and_deaths() {
    let tests = "add_test(a true)\nadd_test(b false)\nadd_test(c sh -c \"kill -SEGV $$\")\n\
                 add_test(d sh -c \"kill -ABRT $$\")\nadd_test(e sh -c \"kill -KILL $$\")";
    let files = [("CTestTestfile.cmake", tests)];
    check("ctest --output-junit {report}", &files, "a Passed, b Assertion, Killed");
    check("ctest", &files, "Killed");
}
