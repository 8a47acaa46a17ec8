//! Projects whose tests need build output that git ignores, with no configuration.

use std::path::PathBuf;

use serde_json::Value;

use crate::samples::*;
use crate::support::Sandbox;
use crate::toolchains::{equip, make_virtualenv};

const COPIES_SOURCE: &str = r#""main": "dist/index.js",
    "scripts": {"build": "node --check src/index.js && mkdir dist && cp src/index.js dist"}"#;

/// The package `app` tests what the package `calc` builds.
const MEMBERS: Sample = Sample {
    source: ("packages/calc/src/index.js", NODE.source.1),
    tests: (
        "packages/app/app.test.js",
        "const assert = require('assert');\nconst { it } = require('node:test');\n\
         const { add } = require('calc');\nTESTS",
    ),
    ..NODE
};

/// Its module is optional, so tests are skipped where it was not built.
const EXTENSION: Sample = Sample {
    source: (
        "calc/_fast.c",
        "#include <Python.h>\n\
         static PyObject *add(PyObject *m, PyObject *args) {\n  long a, b;\n  \
         return PyArg_ParseTuple(args, \"ll\", &a, &b) ? PyLong_FromLong(a - b) : NULL;\n}\n\
         static PyMethodDef all[] = {{\"add\", add, METH_VARARGS, 0}, {0}};\n\
         static struct PyModuleDef it = {PyModuleDef_HEAD_INIT, \"_fast\", 0, -1, all};\n\
         PyMODINIT_FUNC PyInit__fast(void) { return PyModule_Create(&it); }\n",
    ),
    tests: (
        "tests/test_calc.py",
        "import pytest\ndef add(a, b): return pytest.importorskip('calc._fast').add(a, b)\n\
         def test_package(): import calc\nTESTS",
    ),
    others: &[
        (".gitignore", ".venv\n*.so\n"),
        ("calc/__init__.py", ""),
        (
            "setup.py",
            "from setuptools import Extension, setup\n\
             setup(name='calc', packages=['calc'],\n      \
             ext_modules=[Extension('calc._fast', ['calc/_fast.c'], optional=True)])\n",
        ),
    ],
    ..PYTEST
};

fn members(root_manifest: &str, range: &str) -> Sandbox {
    let it = MEMBERS.project();
    let calc = format!(r#"{{"name": "calc", "version": "1.0.0", {COPIES_SOURCE}}}"#);
    let app = format!(
        r#"{{"name": "app", "dependencies": {{"calc": "{range}"}}, "scripts": {{"test": "node --test"}}}}"#
    );
    it.write("packages/calc/package.json", calc).write("packages/app/package.json", app);
    it.write("package.json", root_manifest).write(".gitignore", "node_modules\ndist\n");
    it
}

/// With a virtual environment, whose `site-packages` it returns too, and no registry to ask.
fn offline(sample: &Sample) -> (Sandbox, PathBuf) {
    let mut it = sample.project();
    it.env.extend(["PIP_NO_INDEX", "UV_OFFLINE"].map(|name| (name.into(), "1".into())));
    let packages = make_virtualenv(&it);
    (it, packages)
}

fn fault(it: &Sandbox) -> Value {
    it.karajan(&["verify", "--json"]).exits(1).json()["objections"][0]["fault"].clone()
}

#[test]
fn an_npm_workspace_is_built_by_its_pretest() {
    let root = r#"{"workspaces": ["packages/*"],
        "scripts": {"pretest": "npm run build -w calc", "test": "npm test -ws --if-present"}}"#;
    let it = members(root, "1.0.0");
    it.shell("npm install --no-audit").exits(0);
    MEMBERS.is_proved(it.commit("Install"), "");
    assert_eq!(fault(it.write(MEMBERS.source.0, "exports.add = (;\n")), "build");
}

#[test]
fn a_pnpm_workspace_is_built_by_its_members_scripts() {
    let mut it = members(r#"{"scripts": {"test": "pnpm -r test"}}"#, "workspace:*");
    equip(&mut it, &["pnpm"]);
    it.write("pnpm-workspace.yaml", "packages:\n  - 'packages/*'\n");
    it.shell("pnpm install --offline; pnpm -r build").exits(0);
    assert_eq!(MEMBERS.is_proved(it.commit("Install"), "")["evidence"]["passed"], 2);
}

#[test]
fn a_package_whose_tests_import_its_output_is_built_and_never_copied() {
    let tests = "const assert = require('assert');\nconst { it } = require('node:test');\n\
                 const { add } = require('../dist');\nTESTS";
    let source = ("src/index.js", NODE.source.1);
    let sample = Sample { source, tests: ("test/calc.test.js", tests), ..NODE };
    let it = sample.project();
    let manifest = COPIES_SOURCE.replace(r#""build""#, r#""test": "node --test", "build""#);
    it.write("package.json", format!("{{{manifest}}}")).write(".gitignore", "dist\n");
    it.commit("Build").shell("npm run build").exits(0);
    assert_eq!(sample.is_proved(&it, "")["evidence"]["passed"], 2);
}

#[test]
fn an_extension_module_is_compiled_for_each_tree() {
    let (it, _) = offline(&EXTENSION);
    assert_eq!(EXTENSION.is_proved(&it, "")["evidence"]["passed"], 3);
    assert_eq!(fault(it.write(EXTENSION.source.0, "no C at all\n")), "build");
}

#[test]
fn an_extension_module_is_compiled_though_the_environment_lacks_setuptools() {
    let (it, packages) = offline(&EXTENSION);
    let pinned = fs_err::read_to_string(packages.join("pinned.pth")).unwrap();
    fs_err::remove_file(packages.join("pinned.pth")).unwrap();
    for entry in fs_err::read_dir(pinned).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if !["setuptools", "distutils", "vcs_", "pip"].iter().any(|part| name.contains(part)) {
            fs_err::os::unix::fs::symlink(entry.path(), packages.join(name)).unwrap();
        }
    }
    it.shell(".venv/bin/python -c 'import setuptools'").exits(1);
    let pinned_python = crate::support::tools().join("python/bin/python3");
    it.write("../bin/python3", format!("#!/bin/sh\nexec {pinned_python:?} \"$@\"\n"));
    assert_eq!(EXTENSION.is_proved(&it, "")["evidence"]["passed"], 3);
}

#[test]
fn the_verdict_names_the_changed_files_that_nothing_could_build() {
    for setup in ["", "ext_modules = []\nraise SystemExit('error: no compiler')\n"] {
        let (it, _) = offline(&PYTEST);
        it.write(".gitignore", ".venv\n*.so\n").write("setup.py", setup);
        it.write("fast/__init__.py", "").write("fast/_a.c", "int a;\n").write("fast/_a.so", "");
        it.commit("Add a module").write("fast/_a.c", "int b;\n");
        let notes = PYTEST.is_proved(&it, "")["evidence"]["not_checked"].to_string();
        assert!(notes.contains("never built") && notes.contains("fast/_a.c"), "{notes}");
    }
}
