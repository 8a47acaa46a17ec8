//! Plans, run by the real shell.

use std::os::unix::fs::PermissionsExt;

use crate::runner::recordings::project;
use crate::runner::{TestReport, TestStatus};
use crate::testing::suites::live::{LiveRun, summary};

/// Each program runs its argument, so `xo false` is a check that fails.
fn run(command: &str, with_script_checks: bool) -> TestReport {
    let script = "#!/bin/sh\neval \"$1\"\n";
    let programs = ["node_modules/.bin/xo", "node_modules/.bin/ava", "node_modules/.bin/tsc"];
    let package = r#"{"scripts": {"away": "cd node_modules && export A=1"}}"#;
    let others = [("package.json", package), ("tests/test_a.py", "")];
    let folder = project(&[&programs.map(|path| (path, script))[..], &others].concat());
    for path in programs {
        fs_err::set_permissions(folder.path().join(path), PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    LiveRun { command: Some(command), with_script_checks, ..LiveRun::default() }
        .report(folder.path())
}

fn outcome(command: &str, with_script_checks: bool) -> String {
    summary(&run(command, with_script_checks)).replace(command, "suite")
}

#[test]
fn a_check_neither_stops_the_tests_nor_fails_them() {
    let command = "xo 'printf bad; false' && ava true && tsd";
    assert_eq!(outcome(command, false), "suite Passed");
    assert_eq!(outcome(command, true), "suite Passed, check: xo 'printf bad; false', check: tsd");
    assert_eq!(run(command, true).failed_checks[0].output, "bad\nIt exited with code 1.");
    assert_eq!(outcome("ava false && xo false", true), "suite Unknown, check: xo false");
    assert_eq!(
        outcome("ava true && xo 'touch hung; sleep 99'", true).get(..20),
        Some("suite Passed, check:")
    );
}

#[test]
fn a_step_that_stops_the_run_gives_no_case() {
    for (command, expected) in [
        ("tsc false && ava true", "BuildFailed"),
        ("tsc false || exit 3 && ava true", "BuildFailed"),
        ("webpack && ava true", "NotInstalled"),
        ("tsc 'kill -9 $$' && ava true", "Killed"),
        ("tsc 'touch hung; sleep 99' && ava true", "TimedOut"),
        ("exit 0 && ava true", "Unexplained"),
        ("tsc true && ava 'kill -9 $$'", "Killed"),
        ("ava 'kill -9 $$'", "Killed"),
        ("ava 'echo \"make: *** [test] Segmentation fault\"; exit 2'", "Killed"),
    ] {
        assert_eq!(outcome(command, true), expected, "{command}");
    }
    let error = run("tsc 'echo a.ts is wrong; false' && ava true", false).suite_error.unwrap();
    assert_eq!(error.output.trim(), "a.ts is wrong");
}

#[test]
fn settings_last_as_long_as_they_would_in_the_shell() {
    for command in [
        "cd tests && export A=1 && xo true && ava '[ -f test_a.py -a $A = 1 ]'",
        "npm run away && ava '[ -d tests -a -z \"$A\" ]'",
    ] {
        assert_eq!(outcome(command, true), "suite Passed", "{command}");
    }
    assert_eq!(outcome("ava false && ava true", true), "suite Unknown");
}

#[test]
fn a_junit_report_gives_files_kinds_and_no_path_of_the_workspace() {
    let xml = "<testsuite name='$PWD/tests'><testsuite name='pytest'/>\
        <testcase classname='tests.test_a.B' name='a'><failure message='1 is not 2'/></testcase>\
        <testcase classname='$PWD' name='b'><error message='no database'/></testcase></testsuite>";
    let report = run(&format!("xo false && echo \"{xml}\" > {{report}}"), true);
    assert_eq!(summary(&report), "a Assertion, b Error, check: xo false");
    assert_eq!(report.cases[0].file.as_deref(), Some("tests/test_a.py"));
    assert_eq!((&*report.cases[1].group, &*report.cases[1].id), ("tests", ".::b"));
}

#[test]
fn pytests_junit_report_gives_one_case_for_a_rerun() {
    let xml = "<testsuite name='pytest'><testcase name='a'/>\
               <testcase name='a'><failure/></testcase></testsuite>";
    let report = run(&format!("echo \"{xml}\" > {{report}}"), false);
    assert_eq!(Vec::from_iter(report.cases.iter().map(|case| case.status)), [TestStatus::Failed]);
}
