use std::os::unix::fs::PermissionsExt;

use super::detect::suite_for;
use super::*;
use crate::config::Tests;
use crate::error::Result;
use crate::languages::suite_context;
use crate::process::Environment;
use crate::runner::recordings::project;

type Files<'a> = &'a [(&'a str, &'a str)];

const PROGRAMS: &str = "cargo cargo-nextest go jest make mocha mvn node npx pytest python3 vitest";
const PYTEST_FILE: &str = "def test_a(): pass";
const UNITTEST_FILE: &str = "class A(TestCase):\n    def test_a(self): pass";
const JEST_PACKAGE: &str = r#"{"scripts": {"test": "jest"}}"#;

/// Each suite as `dir: command (runner)`. The programs are empty scripts that fail, so this
/// `python3` cannot import pytest.
fn detect_with(programs: &str, files: Files, settings: &Tests) -> Result<Vec<String>> {
    let (folder, bin) = (project(files), project(&[]));
    for name in programs.split_whitespace() {
        let path = bin.path().join(name);
        fs_err::write(&path, "#!/bin/sh\nexit 1\n").unwrap();
        fs_err::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut env = Environment::default();
    env.set("PATH", bin.path());
    env.remove("VIRTUAL_ENV");
    let project = suite_context(folder.path(), "", env);
    let suites = detect_suites(&project, settings)?;
    suites.iter().try_for_each(|suite| check_installed(suite, &project))?;
    Ok(suites.iter().map(|it| format!("{}: {} ({})", it.dir, it.command, it.runner)).collect())
}

fn found(files: Files) -> Vec<String> {
    detect_with(PROGRAMS, files, &Tests::default()).unwrap()
}

fn command(command: &str) -> Tests {
    Tests { command: Some(command.into()), ..Tests::default() }
}

fn suite(dir: &str) -> Tests {
    toml::from_str(&format!("[[suites]]\ndir = {dir:?}")).unwrap()
}

#[test]
fn each_runner_is_found_without_configuration() {
    let cases: &[(Files, &str)] = &[
        (&[("tests/test_a.py", PYTEST_FILE)], "pytest (pytest)"),
        (&[("Cargo.toml", "[package]")], "cargo test (cargo)"),
        (&[("Cargo.toml", ""), (".config/nextest.toml", "")], "cargo nextest run (nextest)"),
        (&[("package.json", JEST_PACKAGE)], "npm test (jest)"),
        (&[("package.json", JEST_PACKAGE), ("yarn.lock", "")], "yarn test (jest)"),
        (&[("package.json", r#"{"devDependencies": {"vitest": "4"}}"#)], "npx vitest run (vitest)"),
        (&[("package.json", r#"{"scripts": {"test": "tsc && mocha"}}"#)], "npm test (mocha)"),
        (&[("a.test.js", "")], "node --test (node)"),
        (&[("go.mod", "")], "go test ./... (go)"),
        (&[("pom.xml", "")], "mvn test (maven)"),
        (&[("Makefile", "check test: all"), ("tool.py", "")], "make test (exit-code)"),
    ];
    for (files, expected) in cases {
        assert_eq!(found(files), [format!(": {expected}")]);
    }
}

#[test]
fn unittest_is_for_projects_without_pytest() {
    let found = |files: Files| detect_with("python3", files, &Tests::default()).unwrap();
    let plain = ": python3 -m unittest discover (unittest)";
    assert_eq!(found(&[("tests/__init__.py", ""), ("tests/test_a.py", UNITTEST_FILE)]), [plain]);
    assert_eq!(
        found(&[("tests/test_a.py", UNITTEST_FILE)]),
        [": python3 -m unittest discover -s tests (unittest)"]
    );
    assert_eq!(found(&[("calc.py", "")]), [plain]);
}

#[test]
fn a_project_without_tests_still_has_a_suite() {
    let placeholder = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
    assert_eq!(found(&[("package.json", placeholder), ("a.js", "")]), [": node --test (node)"]);
    assert_eq!(found(&[("calc.py", "")]), [": pytest (pytest)"]);
    assert_eq!(found(&[("README.md", "")]), [""; 0]);
}

#[test]
fn a_back_end_and_a_front_end_are_two_suites() {
    let files = [
        ("api/pyproject.toml", ""),
        ("api/tests/test_a.py", PYTEST_FILE),
        ("web/package.json", JEST_PACKAGE),
        ("scripts/release.py", ""),
    ];
    assert_eq!(found(&files), ["api: pytest (pytest)", "web: npm test (jest)"]);
    assert_eq!(detect_with(PROGRAMS, &files, &suite("web")).unwrap(), ["web: npm test (jest)"]);
    let in_web = command("cd web && npm test");
    assert_eq!(detect_with(PROGRAMS, &files, &in_web).unwrap(), ["web: npm test (jest)"]);
}

#[test]
fn a_workspace_runs_its_members_once() {
    let cargo = [("Cargo.toml", "[workspace]"), ("crates/a/Cargo.toml", "")];
    assert_eq!(found(&cargo), [": cargo test --workspace (cargo)"]);
    let top = r#"{"workspaces": ["a"], "scripts": {"test": "npm test --workspaces"}}"#;
    assert_eq!(
        found(&[("package.json", top), ("a/package.json", JEST_PACKAGE)]),
        ["a: npm test (jest)"]
    );
}

#[test]
fn samples_dependencies_and_stray_scripts_are_not_suites() {
    let files = [
        ("go.mod", ""),
        ("examples/a/Cargo.toml", ""),
        ("_examples/a/go.mod", ""),
        ("_examples/b/package.json", JEST_PACKAGE),
        ("_old/go.mod", ""),
        ("_old/a_test.go", ""),
        ("demo/go.mod", ""),
        ("demo/main.go", ""),
        ("tests/a/package.json", JEST_PACKAGE),
        ("node_modules/a/package.json", JEST_PACKAGE),
        ("env/pyvenv.cfg", ""),
        ("env/lib/test_a.py", PYTEST_FILE),
        ("static/app.js", ""),
    ];
    assert_eq!(found(&files), [": go test ./... (go)"]);
}

#[test]
fn a_suite_whose_program_is_missing_hides_no_other() {
    let folder = project(&[("svc/go.mod", ""), ("web/package.json", JEST_PACKAGE)]);
    let mut env = Environment::default();
    env.set("PATH", folder.path());
    let project = suite_context(folder.path(), "", env);
    let suites = detect_suites(&project, &Tests::default()).unwrap();
    assert_eq!(suites.iter().map(|suite| &suite.dir).collect::<Vec<_>>(), ["svc", "web"]);
    let error = check_installed(&suites[0], &project).unwrap_err().to_string();
    assert!(error.contains("`go` was not found"), "{error}");
}

#[test]
fn a_configured_command_is_read_as_closely_as_it_can_be() {
    for (text, runner) in [
        ("uv run pytest -x", "pytest"),
        ("make test REPORT={report}", "junit"),
        ("pytest | tee log", "exit-code"),
    ] {
        let suites = detect_with("make uv", &[("go.mod", "")], &command(text)).unwrap();
        assert_eq!(suites, [format!(": {text} ({runner})")]);
    }
}

#[test]
fn what_cannot_run_is_an_error_that_names_the_cause() {
    let files = [("web/package.json", JEST_PACKAGE), ("notes/a.md", "")];
    for (settings, cause) in [
        (Tests::default(), "in web with `npm test`: `jest` was not found"),
        (command("A=1 ./check"), "`./check` was not found"),
        (command(" "), "is empty"),
        (suite("../web"), "not a folder of this repository"),
        (suite("notes"), "no test runner in `notes`"),
    ] {
        let error = detect_with("", &files, &settings).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_suite_covers_its_language_in_its_folder() {
    let context = crate::runner::recordings::context().at("api");
    let pytest = suite_for(&context, "pytest");
    assert!(pytest.covers("api/tests/test_a.py"));
    assert!(!pytest.covers("api/a.test.js") && !pytest.covers("api2/test_a.py"));
    let make = suite_for(&context, "make test");
    assert!(make.covers("api/check.c") && !make.is_per_test() && !make.can_select());
}
