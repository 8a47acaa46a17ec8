//! Each test runner for real, found without configuration, and the ways in which runners mislead.

use serde_json::{Value, json};

use crate::samples::*;
use crate::support::Sandbox;
use crate::toolchains::{equip, make_virtualenv};

fn project(sample: &Sample, tools: &[&str]) -> Sandbox {
    let mut it = sample.project();
    equip(&mut it, tools);
    it
}

fn with_package(it: Sandbox, package: Value) -> Sandbox {
    it.write("package.json", package.to_string()).commit("Add a package");
    it
}

/// Results come test by test from a run of `command`, and the must-fail probe works.
#[track_caller]
fn reads(it: &Sandbox, sample: &Sample, command: &str, id: &str) {
    let verdict = sample.is_proved(it, "");
    let evidence = &verdict["evidence"];
    assert_eq!((&evidence["red_green"], &evidence["passed"]), (&json!([id]), &json!(2)));
    assert_eq!(evidence["must_fail"]["status"], "pass");
    let log = fs_err::read_to_string(verdict["log"].as_str().unwrap()).unwrap();
    assert!(log.lines().any(|line| line.starts_with("$ ") && line.contains(command)), "{log}");
}

const PYTEST_ID: &str = "tests/test_calc.py::test_three";

#[test]
fn pytest() {
    reads(&project(&PYTEST, &["python"]), &PYTEST, "python -m pytest", PYTEST_ID);
}

#[test]
fn pytest_in_a_virtualenv() {
    let it = project(&PYTEST, &[]);
    make_virtualenv(&it);
    reads(&it, &PYTEST, ".venv/bin/python -m pytest", PYTEST_ID);
}

#[test]
fn pytest_behind_uv() {
    let it = project(&PYTEST, &["uv"]);
    make_virtualenv(&it);
    it.configure("tests.command = 'uv run pytest'");
    reads(&it, &PYTEST, "uv run pytest", PYTEST_ID);
}

#[test]
fn unittest_where_there_is_no_pytest() {
    let it = project(&UNITTEST, &["python"]);
    it.shell("python -m venv --without-pip .venv").exits(0);
    reads(&it, &UNITTEST, "unittest", "test_calc.Sums.test_three");
}

#[test]
fn pytest_with_reruns() {
    let it = project(&PYTEST, &["python"]);
    it.write("pytest.ini", "[pytest]\naddopts = --reruns 1\n").commit("Rerun failures");
    reads(&it, &PYTEST, "python -m pytest", PYTEST_ID);
}

#[test]
fn django_behind_a_script_of_the_project() {
    let it = project(&UNITTEST, &["python"]);
    let script = "from django.conf import settings\nfrom django.core import management\n\
                  settings.configure()\nmanagement.execute_from_command_line(['', 'test'])\n";
    it.write("runtests.py", script).write("tests/__init__.py", "").commit("Use Django");
    reads(&it, &UNITTEST, "python runtests.py", "tests.test_calc.Sums.test_three");
}

#[test]
fn a_runner_between_other_steps() {
    let scripts = json!({"test": "npm run a && npm run a && echo done", "a": "node --test"});
    reads(
        &with_package(project(&NODE, &[]), json!({"scripts": scripts})),
        &NODE,
        " --test",
        "three",
    );
}

#[test]
fn cargo() {
    reads(&project(&RUST, &[]), &RUST, "cargo test", "three");
}

#[test]
fn nextest() {
    let it = project(&RUST, &["cargo-nextest"]);
    it.write(".config/nextest.toml", "").commit("Use nextest");
    reads(&it, &RUST, "cargo nextest run", "three");
}

#[test]
fn node() {
    reads(&project(&NODE, &[]), &NODE, " --test", "three");
}

#[test]
fn jest() {
    let package = json!({"devDependencies": {"jest": "*"}});
    reads(&with_package(project(&JAVASCRIPT, &["jest"]), package), &JAVASCRIPT, "jest", "three");
}

#[test]
fn vitest_behind_a_script_that_would_watch() {
    let package = json!({"scripts": {"test": "vitest --watch"}});
    reads(&with_package(project(&VITEST, &["vitest"]), package), &VITEST, "vitest run", "three");
}

#[test]
fn an_options_value_stays_with_its_option() {
    let package = json!({"scripts": {"test": "vitest --mode dev"}});
    reads(&with_package(project(&VITEST, &["vitest"]), package), &VITEST, "--mode dev", "three");
}

#[test]
fn a_switch_that_is_taken_out_leaves_no_value_behind() {
    let package = json!({"scripts": {"test": "jest --watchAll false --bail 2"}});
    reads(&with_package(project(&JAVASCRIPT, &["jest"]), package), &JAVASCRIPT, "jest", "three");
}

#[test]
fn a_script_that_changes_folder() {
    let it = Sandbox::new(&[("package.json", r#"{"scripts": {"test": "cd a && node --test"}}"#)]);
    NODE.write(&it, "a/");
    assert_eq!(NODE.is_proved(&it, "a/")["evidence"]["must_fail"]["status"], "pass");
}

#[test]
fn mocha_behind_two_scripts() {
    let package = json!({"scripts": {"test": "npm run unit", "unit": "mocha --bail"}});
    reads(&with_package(project(&JAVASCRIPT, &["mocha"]), package), &JAVASCRIPT, "mocha", "three");
}

#[test]
fn go() {
    reads(&project(&GO, &["go"]), &GO, "go test", "Test_three");
}

#[test]
fn maven() {
    reads(&project(&JAVA, &["java", "javac", "mvn"]), &JAVA, "mvn", "CalcTest.three");
}

#[test]
fn a_back_end_and_a_front_end_are_two_suites() {
    let mut it = Sandbox::new(&[("web/package.json", r#"{"scripts": {"test": "node --test"}}"#)]);
    equip(&mut it, &["python"]);
    PYTEST.write(&it, "api/");
    NODE.write(&it, "web/");
    assert_eq!(PYTEST.is_proved(&it, "api/")["evidence"]["passed"], 3);

    it.write("web/calc.js", "exports.add = () => 0;\n");
    it.karajan(&["verify"]).exits(1).says("zero fails");
}

#[test]
fn a_command_with_only_an_exit_code_gives_a_weaker_proof() {
    let it = project(&UNITTEST, &["python"]);
    it.write("Makefile", "test:\n\tpython -m unittest discover -s tests\n");
    it.configure("tests.command = 'make test'");
    UNITTEST.is_proved(&it, "");
    it.karajan(&["verify"]).exits(0).says("the proof is weaker");

    it.write(
        UNITTEST.tests.0,
        it.read(UNITTEST.tests.0).replace("test_zero(self): self.", "no(): "),
    );
    it.karajan(&["verify"]).exits(1).says("test_zero was removed");

    it.write("Makefile", "test:\n\ttrue\n");
    it.karajan(&["verify", "--retire", "test_zero"]).exits(1).says("no test fails");
}

#[test]
fn exit_0_with_no_tests_is_no_pass() {
    for (sample, tools) in [(UNITTEST, &["python"][..]), (RUST, &[]), (NODE, &[]), (GO, &["go"])] {
        let it = project(&sample, tools);
        it.git(&["rm", "--quiet", sample.tests.0]);
        sample.fix(it.commit("Have no tests"), "");
        it.karajan(&["verify", "--refactor"]).exits(1).says("no test ran and passed");
    }
}

#[test]
fn a_report_that_is_lying_about_is_not_read() {
    let it = project(&RUST, &["cargo-nextest"]);
    it.write(".config/nextest.toml", "").commit("Use nextest");
    // The baseline leaves a passing report, and a failed build leaves that in place.
    it.write("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { missing(a, b) }\n");
    it.karajan(&["verify", "--refactor"]).exits(1).says("src/lib.rs does not load");
}

#[test]
fn a_hang_that_the_old_tests_have_too_is_no_baseline() {
    let it = project(&NODE, &[]);
    let hangs = "exports.add = (a, b) => { for (;;); };\n";
    it.write("calc.js", hangs).configure("limits.timeouts.tester = '3s'");
    it.run(&[]).exits(3).says("cannot be run before any change").says("[limits.timeouts]");
}
