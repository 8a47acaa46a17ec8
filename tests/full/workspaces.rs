//! The worktree's code is what gets tested, whatever points at the user's checkout.
//!
//! Under `verify` the checkout holds the fix, so a test that ran its code would never be red.

use crate::samples::*;
use crate::support::Sandbox;
use crate::toolchains::{equip, make_virtualenv};

const BUILT: &str = "[project]\nname = 'calc'\nversion = '1'\n\
                     [build-system]\nrequires = ['setuptools']\nbuild-backend = 'setuptools.build_meta'\n";

const SRC_LAYOUT: Sample = Sample {
    source: ("src/calc/__init__.py", PYTEST.source.1),
    others: &[("pyproject.toml", BUILT)],
    ..PYTEST
};

/// Karajan does not guess this folder, so only the installation can find it.
const ODD_LAYOUT: Sample = Sample { source: ("code/calc.py", PYTEST.source.1), ..PYTEST };

#[test]
fn a_src_layout_that_is_not_installed() {
    let mut it = SRC_LAYOUT.project();
    equip(&mut it, &["python"]);
    SRC_LAYOUT.is_proved(&it, "");
}

#[test]
fn pythonpath_that_points_at_the_checkout() {
    let mut it = ODD_LAYOUT.project();
    equip(&mut it, &["python"]);
    it.env.insert("PYTHONPATH".into(), it.repo.join("code").into());
    ODD_LAYOUT.is_proved(&it, "");
}

#[test]
fn an_editable_install_by_pip() {
    // setuptools writes a path for the first mapping, and an import hook for the second.
    for (folder, setting) in [("code", "'' = 'code'"), ("odd", "calc = 'odd'")] {
        let source = if folder == "code" { "code/calc/__init__.py" } else { "odd/__init__.py" };
        let sample = Sample { source: (source, PYTEST.source.1), ..PYTEST };
        let it = sample.project();
        let manifest = format!("{BUILT}[tool.setuptools.package-dir]\n{setting}\n");
        it.write("pyproject.toml", manifest).commit("Map the package");
        make_virtualenv(&it);
        it.shell(".venv/bin/python -m pip install -q --no-index --no-build-isolation -e .")
            .exits(0);
        sample.is_proved(&it, "");
    }
}

#[test]
fn an_editable_install_by_uv_that_an_agent_repeats() {
    let mut it = SRC_LAYOUT.project();
    equip(&mut it, &["uv"]);
    make_virtualenv(&it);
    let install = "uv pip install -q --no-index --no-build-isolation -e .";
    it.shell(install).exits(0);
    let test = "echo 'def test_three(): assert add(2, 3) == 5' >>tests/test_calc.py";
    let code = format!("{install} && put src/calc/__init__.py 'def add(a, b): return a + b'");
    it.script("test-writer", test).script("coder", &code).run(&[]).exits(0);
    assert_eq!(it.delivered_paths(), ["src/calc/__init__.py", "tests/test_calc.py"]);
    let found = it.shell(".venv/bin/python -c 'import calc; print(calc.__file__)'").exits(0);
    found.says(it.repo.join("src/calc").to_str().unwrap());
}

#[test]
fn an_installed_copy_of_the_package() {
    let it = SRC_LAYOUT.project();
    let packages = make_virtualenv(&it);
    fs_err::write(packages.join("calc.py"), "def add(a, b): return a + b\n").unwrap();
    SRC_LAYOUT.is_proved(&it, "");
}

#[test]
fn npm_workspaces_whose_packages_import_each_other() {
    let sample = Sample {
        source: ("packages/calc/index.js", NODE.source.1),
        tests: (
            "packages/app/app.test.js",
            "const assert = require('assert');\nconst { it } = require('node:test');\n\
             const { add } = require('calc');\nTESTS",
        ),
        others: &[
            (
                "package.json",
                r#"{"workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces --if-present"}}"#,
            ),
            ("packages/calc/package.json", r#"{"name": "calc", "version": "1.0.0"}"#),
            ("packages/app/package.json", r#"{"name": "app", "scripts": {"test": "node --test"}}"#),
        ],
        ..NODE
    };
    let it = sample.project();
    it.shell("npm install --offline --no-audit --no-package-lock").exits(0);
    assert_eq!(sample.is_proved(&it, "")["evidence"]["red_green"][0], "three");
}

#[test]
fn cargo_target_dir_that_the_checkout_has_built_into() {
    let mut it = RUST.project();
    it.env.insert("CARGO_TARGET_DIR".into(), it.root.join("target").into());
    RUST.add_test(&it, "");
    RUST.fix(&it, "");
    it.shell("cargo test; touch ../built").exits(0);
    RUST.is_proved(&it, "");
    assert_eq!(it.shell("find ../target -type f -newer ../built").exits(0).stdout, "");
}

#[test]
fn a_go_workspace_of_two_modules() {
    let mut it = Sandbox::new(&[
        ("go.work", "go 1.22\nuse (\n./calc\n./app\n)\n"),
        ("app/go.mod", "module example.com/app\ngo 1.22\n"),
        ("app/app.go", "package app\nimport \"example.com/calc\"\nvar Two = calc.Add(2, 0)\n"),
        (
            "app/app_test.go",
            "package app\nimport \"testing\"\nfunc TestTwo(t *testing.T) { if Two != 2 { t.Fail() } }\n",
        ),
    ]);
    equip(&mut it, &["go"]);
    GO.write(&it, "calc/");
    assert_eq!(GO.is_proved(&it, "calc/")["evidence"]["passed"], 3);
}
