//! The command that a writing role is given for one test file runs that file and no other.
//!
//! Like `runner_reports.rs`, this file is included among the unit tests of `src/testing/suites`.

#![allow(clippy::unwrap_used)]

use std::path::Path;

use super::runner_reports::{Files, project, run};
use super::{detect_suites, one_file_commands};
use crate::config::Tests;
use crate::languages::suite_context;
use crate::process::Command;

/// The commands for the suites that `command` makes. An empty one is detected.
fn commands(root: &Path, command: &str) -> Vec<String> {
    let live = run(command);
    let context = suite_context(root, "", live.env);
    let settings = Tests { command: live.command.map(String::from), ..Tests::default() };
    let suites = detect_suites(&context, &settings).unwrap();
    suites.iter().flat_map(|suite| one_file_commands(suite, &context)).collect()
}

/// Fills the placeholders in and runs the command. The test of the chosen file fails with the word
/// `CHOSEN`, and that of the other file with `UNWANTED`.
#[track_caller]
fn check(command: &str, files: Files, values: &[(&str, &str)]) {
    let folder = project(files);
    let [line] = &commands(folder.path(), command)[..] else { panic!("not one for {command}") };
    let typed = line.split('`').nth(1).unwrap().to_owned();
    let typed = values.iter().fold(typed, |typed, (name, value)| typed.replace(name, value));
    let shell = Command::new("sh", folder.path()).envs(&run("").env);
    let output = shell.args(["-c", &typed]).output(&[]).unwrap();
    let output = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.contains("CHOSEN") && !output.contains("UNWANTED"), "{typed}:\n{output}");
}

#[test]
fn python() {
    let test = |word| {
        format!(
            "import unittest\nclass A(unittest.TestCase):\n def test_a(self): self.fail('{word}')\n"
        )
    };
    let (chosen, other) = (test("CHOSEN"), test("UNWANTED"));
    let files = [
        ("tests/__init__.py", ""),
        ("tests/test_a.py", &*chosen),
        ("tests/test_b.py", &other),
        ("settings.py", ""),
    ];
    let values = [("FILE", "tests/test_a.py"), ("NAME", "test_a.py"), ("LABEL", "tests.test_a")];
    for command in [
        "pytest -q tests --rootdir . -k test_a",
        "A=1 python -m pytest --tb short tests/test_b.py",
        "python -m unittest",
        "python -m unittest discover -s tests -p 'test*.py'",
        "python -m django test tests --settings settings",
    ] {
        check(command, &files, &values);
    }
}

#[test]
fn javascript_through_package_scripts() {
    for (script, start, settings) in [
        ("eslint . && NODE_ENV=test jest --watch test", "", "{}"),
        ("vitest --globals test", "", "{}"),
        ("tsc --version && mocha --recursive test", "", "{}"),
        ("mocha", "", r#"{"spec": ["test/*.js", "./test/**/b.test.js"]}"#),
        ("node --test test/*.js", "const { it } = require('node:test');", "{}"),
    ] {
        let test = |word| format!("{start} it('a', () => {{ throw new Error('{word}'); }});\n");
        let (chosen, other) = (test("CHOSEN"), test("UNWANTED"));
        let package = serde_json::json!({"scripts": {"test": script}}).to_string();
        let files = [
            ("web/package.json", &*package),
            ("web/.mocharc.json", settings),
            ("web/test/a.test.js", &chosen),
            ("web/test/b.test.js", &other),
        ];
        check("", &files, &[("FILE", "test/a.test.js")]);
    }
}

#[test]
fn go() {
    let test = |name, word| {
        format!(
            "package a\nimport \"testing\"\nfunc {name}(t *testing.T) {{ t.Fatal({word:?}) }}\n"
        )
    };
    let files = [
        ("go.mod", "module m\n"),
        ("a/a_test.go", &*test("TestA", "CHOSEN")),
        ("a/b_test.go", &test("TestAB", "UNWANTED")),
        ("c/c_test.go", &test("TestA", "UNWANTED")),
    ];
    check("", &files, &[("FOLDER", "a"), ("TESTS", "TestA")]);
}

#[test]
fn rust() {
    let test = |word| format!("#[test]\nfn a() {{ panic!({word:?}) }}\n");
    let (chosen, other) = (test("CHOSEN"), test("UNWANTED"));
    let files = [
        ("Cargo.toml", "[package]\nname = 'm'\nversion = '0.1.0'\nedition = '2021'\n[workspace]\n"),
        ("src/lib.rs", &*format!("mod cart;\n{other}")),
        ("src/cart.rs", &chosen),
        ("tests/a.rs", &chosen),
        ("tests/b.rs", &other),
    ];
    for command in ["cargo test --all-targets --no-fail-fast", "cargo nextest run --no-fail-fast"] {
        check(command, &files, &[("NAME", "a")]);
        check(command, &files, &[("--test NAME", "cart::")]);
    }
}

#[test]
fn maven() {
    let test = |name, word| {
        format!(
            "public class {name} {{ @org.junit.Test public void a() {{ \
             org.junit.Assert.fail({word:?}); }} }}"
        )
    };
    let files = [
        ("pom.xml", include_str!("../../tools/maven/pom.xml")),
        ("src/test/java/ATest.java", &*test("ATest", "CHOSEN")),
        ("src/test/java/BTest.java", &test("BTest", "UNWANTED")),
    ];
    check("", &files, &[("CLASS", "ATest")]);
}

#[test]
fn a_command_that_cannot_select_has_none() {
    let script = "import django\nfrom django.test.utils import get_runner\n";
    let folder = project(&[("runtests.py", script)]);
    for command in ["sh test.sh", "python runtests.py", "pytest --junitxml={report} | cat"] {
        assert_eq!(commands(folder.path(), command), [""; 0], "{command}");
    }
}
