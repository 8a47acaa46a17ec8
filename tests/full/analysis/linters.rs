//! The tools that read code.

use super::rig::{Files, Rig, pinned};

struct Linter {
    name: &'static str,
    gate: &'static str,
    install: fn(&Rig),
    settings: Files<'static>,
    /// The file's path, before and after it is renamed.
    paths: [&'static str; 2],
    header: &'static str,
    /// Code that the tool objects to, with `NAME` to tell the copies apart.
    fault: &'static str,
    /// The finding in the second copy, after three blank lines and the first.
    expected: &'static str,
    broken_settings: Files<'static>,
    complaint: &'static str,
}

const RUFF: Linter = Linter {
    name: "ruff",
    gate: "quality",
    install: |rig| rig.install("ruff", ""),
    settings: &[("ruff.toml", "fix = true\nlint.select = ['F', 'S307']")],
    paths: ["old.py", "src/né w.py"],
    header: "",
    fault: "def NAME(text):\n    return eval(text)\n",
    expected: "S307 src/né w.py:7",
    broken_settings: &[("ruff.toml", "bogus = 1")],
    complaint: "unknown field `bogus`",
};

const ESLINT: Linter = Linter {
    name: "eslint",
    gate: "quality",
    install: |rig| {
        let launcher = format!("#!/bin/sh\nexec {:?} \"$@\"\n", pinned("eslint"));
        rig.write(&[(".gitignore", "node_modules"), ("node_modules/.bin/eslint", &launcher)]);
    },
    settings: &[("web/eslint.config.mjs", "export default [{ rules: { 'no-eval': 'error' } }]")],
    paths: ["web/old.js", "web/src/new.js"],
    header: "",
    fault: "export function NAME(text) {\n  return eval(text);\n}\n",
    expected: "no-eval web/src/new.js:8",
    broken_settings: &[("web/eslint.config.mjs", "import 'missing-plugin'")],
    complaint: "missing-plugin",
};

/// A member of a workspace, whose old finding is an error that would stop its build.
const CLIPPY: Linter = Linter {
    name: "clippy",
    gate: "quality",
    install: |_| {},
    settings: &[
        (".gitignore", "target\nCargo.lock"),
        ("Cargo.toml", "[workspace]\nmembers = ['toy']\nresolver = '3'"),
        (
            "toy/Cargo.toml",
            "[package]\nname = 'toy'\nedition = '2024'\n[lints.clippy]\nall = 'deny'",
        ),
        ("toy/src/lib.rs", "pub mod sums;"),
    ],
    paths: ["toy/src/sums.rs", "toy/src/sums/mod.rs"],
    header: "",
    fault: "pub fn NAME(a: u8) -> u8 {\n    return a + 1;\n}\n",
    expected: "clippy::needless_return toy/src/sums/mod.rs:8",
    broken_settings: &[("clippy.toml", "bogus = 1")],
    complaint: "could not compile",
};

const GO_VET: Linter = Linter {
    name: "go-vet",
    gate: "quality",
    install: |rig| rig.install("go", ""),
    settings: &[("go.mod", "module example.com/toy\ngo 1.22\n")],
    paths: ["old.go", "inner/new.go"],
    header: "package toy\n",
    fault: "func NAME(a int) {\n\ta = a\n}\n",
    expected: "assign inner/new.go:9",
    broken_settings: &[("go.mod", "module example.com/toy\nbogus 1\n")],
    complaint: "unknown directive: bogus",
};

const SEMGREP: Linter = Linter {
    name: "semgrep",
    gate: "security",
    install: |rig| rig.install("semgrep", ""),
    settings: &[(
        "app/.semgrep/rules.yml",
        "rules: [{id: no-eval, pattern: 'eval(...)', message: No., languages: [python], severity: ERROR}]",
    )],
    paths: ["app/old.py", "app/[id]/new.py"],
    expected: "no-eval app/[id]/new.py:7",
    broken_settings: &[("app/.semgrep/rules.yml", "rules: [{id: no-eval}]")],
    complaint: "it failed",
    ..RUFF
};

const BANDIT: Linter = Linter {
    name: "bandit",
    gate: "security",
    install: |rig| rig.install("bandit", ""),
    settings: &[],
    expected: "B307 src/né w.py:7",
    broken_settings: &[("pyproject.toml", "[tool.bandit\n")],
    complaint: "pyproject.toml",
    ..RUFF
};

impl Linter {
    fn rig(&self) -> Rig {
        let rig = Rig::new();
        (self.install)(&rig);
        rig.write(self.settings);
        rig.write(&[(self.paths[0], &self.code("", &["first"]))]);
        rig
    }

    fn code(&self, padding: &str, names: &[&str]) -> String {
        let faults: String = names.iter().map(|name| self.fault.replace("NAME", name)).collect();
        format!("{}{padding}{faults}", self.header)
    }

    fn passes_an_old_finding_that_moved_and_blocks_a_new_one(&self) {
        let rig = self.rig();
        rig.commit("");
        rig.remove(self.paths[0]);
        rig.write(&[(self.paths[1], &self.code("\n\n\n", &["first"]))]);
        assert_eq!(rig.verify().exits(0).outline(self.name), "pass");

        rig.write(&[(self.paths[1], &self.code("\n\n\n", &["first", "second"]))]);
        assert_eq!(rig.verify().exits(1).outline(self.name), format!("fail, {}", self.expected));
    }

    fn reports_its_own_failure(&self) {
        let rig = self.rig();
        rig.write(self.broken_settings);
        let change = self.code("", &["first", "second"]);
        rig.assert_cannot_check(self.gate, self.name, &[(self.paths[0], &change)], self.complaint);
    }
}

macro_rules! test_linters {
    ($($module:ident: $linter:ident),+) => {$(
        mod $module {
            #[test]
            fn passes_an_old_finding_that_moved_and_blocks_a_new_one() {
                super::$linter.passes_an_old_finding_that_moved_and_blocks_a_new_one();
            }

            #[test]
            fn reports_its_own_failure() {
                super::$linter.reports_its_own_failure();
            }
        }
    )+};
}

test_linters!(ruff: RUFF, eslint: ESLINT, clippy: CLIPPY, go_vet: GO_VET, semgrep: SEMGREP, bandit: BANDIT);

#[test]
fn a_new_suppression_blocks_where_the_linter_is_silent() {
    let rig = RUFF.rig();
    rig.write(&[("a.py", "import os  # noqa: F401\n")]);
    rig.commit("");
    let code = "\nimport os  # noqa: F401\nimport re  # noqa: F401\nx: int = ''  # type: ignore\n";
    rig.write(&[("a.py", code)]);
    let outcome = rig.verify().exits(1);
    assert_eq!(outcome.outline("ruff"), "pass");
    assert_eq!(outcome.outline("suppressions"), "fail, ruff a.py:3, (mypy a.py:4)");
}

#[test]
fn the_blocking_severity_is_a_setting() {
    let rig = RUFF.rig();
    rig.commit("quality.block = 'blocker'");
    rig.write(&[("a.py", "import os\n")]);
    assert_eq!(rig.verify().exits(0).outline("ruff"), "pass, (F401 a.py:1)");
}

#[test]
fn a_real_tools_sarif_is_read() {
    let rig = RUFF.rig();
    let command = "ruff check --no-fix --no-cache --output-format=sarif";
    rig.commit(&format!(
        "[[quality.checks]]\nname = 'ruff'\ncommand = '{command}'\nformat = 'sarif'"
    ));
    rig.write(&[("né w.py", "import os\n")]);
    assert_eq!(rig.verify().exits(1).outline("ruff"), "fail, F401 né w.py:1");
}

#[test]
fn code_that_the_change_breaks_is_the_changes_fault() {
    let rig = GO_VET.rig();
    rig.write(&[(
        "cmd/main.go",
        "package main\nimport \"example.com/toy\"\nfunc main() { toy.Run() }\n",
    )]);
    rig.write(&[("run.go", "package toy\nfunc Run() {}\n")]);
    rig.commit("");
    rig.write(&[("run.go", "package toy\nfunc Start() {}\n")]);
    assert_eq!(rig.verify().exits(1).outline("go-vet"), "fail, compile-error cmd/main.go:3");
}

#[test]
fn a_scanner_that_looked_at_nothing_has_not_passed() {
    let rig = SEMGREP.rig();
    (BANDIT.install)(&rig);
    rig.commit("");
    rig.write(&[("app/tests/old_syntax.py", "def test_print():\n    exec 'pass'\n")]);
    let outcome = rig.verify().exits(0);
    assert_eq!([outcome.outline("semgrep"), outcome.outline("bandit")], ["not_checked"; 2]);
}
