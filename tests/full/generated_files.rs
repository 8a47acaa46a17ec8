//! Code that git ignores comes along only if the base needs it, and is no secret.

use serde_json::json;

use crate::samples::*;
use crate::support::Sandbox;
use crate::toolchains::make_virtualenv;

const PACKAGE: Sample = Sample { source: ("calc/sums.py", PYTEST.source.1), ..PYTEST };

/// `calc` imports the ignored module `name`, which has this text in the checkout.
fn importing(name: &str, text: &str) -> Sandbox {
    let it = PACKAGE.project();
    make_virtualenv(&it);
    it.write("calc/__init__.py", format!("import calc.{name}\nfrom .sums import add\n"));
    it.write(".gitignore", format!(".venv\n{name}.py\n*_pb2.py\n"));
    it.write(&format!("calc/{name}.py"), text).write("calc/unused_pb2.py", "").commit("Import");
    it
}

#[test]
fn a_version_file_that_the_build_settings_name_comes_along_from_the_start() {
    let it = importing("_version", "version = '1'\n");
    it.write("pyproject.toml", "[tool.setuptools_scm]\nversion_file = 'calc/_version.py'\n");
    // With a fallback, no error would ask for the file.
    let init = "try: from ._version import version\nexcept ImportError: version = ''\n\
                from .sums import add\nassert version\n";
    let verdict = PACKAGE.is_proved(it.write("calc/__init__.py", init).commit("Name it"), "");
    assert_eq!(verdict["evidence"]["generated"], json!(["calc/_version.py"]));
}

#[test]
fn code_that_the_bases_tests_miss_comes_along_and_outlasts_a_pause_and_a_lost_worktree() {
    let it = importing("api_pb2", "from . import types_pb2\n");
    it.write("calc/types_pb2.py", "");
    it.script("test-writer", "echo 'def test_three(): assert add(2, 3) == 5' >>tests/test_calc.py");
    it.script("coder", "exit 75").run(&["--no-wait"]).exits(75);
    it.karajan(&["resume", "--no-wait"]).exits(75);
    it.shell("rm -r ~/karajan-workspaces").exits(0);
    it.script("coder", "put calc/sums.py 'def add(a, b): return a + b'");
    it.karajan(&["resume"]).exits(0);
    assert_eq!(it.delivered_paths(), ["calc/sums.py", "tests/test_calc.py"]);
    it.karajan(&["report"]).exits(0).says("calc/types_pb2.py").never_says("unused_pb2");
}

#[test]
fn a_file_that_the_change_forgot_to_commit_still_fails() {
    let it = importing("api_pb2", "");
    PACKAGE.add_test(&it, "");
    it.write("calc/sums.py", "from .new_pb2 import add\n");
    it.write("calc/new_pb2.py", "def add(a, b): return a + b\n");
    it.karajan(&["verify"]).exits(1).says("new_pb2");
}

#[test]
fn what_may_be_a_secret_comes_only_when_it_is_named() {
    let key = format!("KEY = 'AKIA{}'\n", "Q7R2M4XW9LP3ZT6B");
    for (name, text) in [("local_settings", "DEBUG = True\n"), ("cloud", &key)] {
        let it = importing(name, text);
        PACKAGE.fix(&it, "");
        it.karajan(&["verify"]).exits(2).says(name).says("workspace.copy");
    }
}
