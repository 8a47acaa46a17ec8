//! Real tasks, run by a Karajan that was installed offline into the project itself, with no Rust.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use nix::sys::signal::{SIGKILL, SIGTERM};
use serde_json::json;

use super::{MAIN_PACKAGE, release};
use crate::support::{Background, HOLD, Sandbox, tools, wait_until};

/// What the scripted agent and the tests' own scripts need.
const PROGRAMS: &str = "git sh cp dirname env mkdir sleep tee touch";

/// The project, with the release's packages in the folder `../files`.
fn project(files: &[(&str, &str)], programs: &str) -> Sandbox {
    let mut it = Sandbox::named("my project", files).with_only(&format!("{PROGRAMS} {programs}"));
    it.env.insert("RELEASE".into(), release().into());
    it.shell(r#"mkdir ../files; cp "$RELEASE"/*.tgz "$RELEASE"/*.whl ../files"#).exits(0);
    it.shell("command -v cargo || command -v karajan || exit 1").exits(1);
    it
}

/// It fails if npx has left it anything of the checkout's or of its own.
const JAVASCRIPT_TEST: &str = r#"const assert = require("node:assert");
require("node:test")("multiplies", () => {
  assert.equal(require("../mul")(2, 3), 6);
  const leak = /^(npm_(config_yes=true|lifecycle_|command)|KJ_PACKAGE)|my project.node_modules/;
  assert.deepEqual(Object.entries(process.env).filter((it) => leak.test(it.join("="))), []);
});"#;

#[test]
fn the_npm_package_runs_a_task_and_ends_with_npx() {
    let files = [
        (".gitignore", "node_modules\n"),
        ("package.json", r#"{"name": "calc", "scripts": {"test": "node --test"}}"#),
        ("test/nothing.test.js", r#"require("node:test")("loads", () => {});"#),
    ];
    let it = project(&files, "node npm npx");
    it.shell(&format!("npm install --save-dev ../files/{MAIN_PACKAGE}")).exits(0);
    it.commit("Add Karajan");
    it.script("test-writer", &format!("put test/mul.test.js '{JAVASCRIPT_TEST}'"));
    it.script("coder", &format!("{HOLD}; put mul.js 'module.exports = (a, b) => a * b;'"));

    for (args, signal) in [(&["run", "Add mul"][..], SIGKILL), (&["resume"], SIGTERM)] {
        let mut npx = it.program("npx");
        npx.arg("karajan").args(args);
        let npx = Background::start(npx);
        it.wait_until_held();
        npx.signal(signal);
        wait_until("Karajan and its agent are gone", || it.survivors().is_empty());
        assert_eq!(it.status()["state"], "interrupted");
    }
    let mut resume = it.program(it.repo.join("node_modules/.bin/karajan"));
    resume.arg("resume");
    let resume = Background::start(resume);
    it.wait_until_held();
    it.shell("node_modules/.bin/karajan stop").exits(0);
    resume.wait().exits(130);

    it.release();
    it.shell("npx --yes karajan resume").exits(0).says("1 test went from red to green");
    assert_eq!(it.delivered_paths(), ["mul.js", "test/mul.test.js"]);
    assert_answers_as_an_mcp_server(&it);
}

fn assert_answers_as_an_mcp_server(it: &Sandbox) {
    let mut command = it.program(it.repo.join("node_modules/.bin/karajan"));
    let mut server =
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    writeln!(server.stdin.as_mut().unwrap(), "{hello}").unwrap();
    let answer = BufReader::new(server.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert!(answer.starts_with('{') && answer.contains("serverInfo"), "{answer}");
    server.wait().unwrap();
}

const PYTHON_TEST: &str = "import unittest

import calc


class Calc(unittest.TestCase):
    def test_mul(self):
        self.assertEqual(calc.mul(2, 3), 6)";

#[test]
fn the_wheel_runs_a_task() {
    let old_test = PYTHON_TEST.replace("mul(2, 3), 6", "ONE, 1").replace("test_mul", "test_one");
    let files = [(".gitignore", ".venv\n"), ("calc.py", "ONE = 1\n"), ("test_one.py", &old_test)];
    let it = project(&files, "");
    it.link(&tools().join("bin/python3"));
    let pip = "python3 -m pip --python .venv/bin/python";
    it.shell(&format!(
        "python3 -m venv --without-pip .venv; {pip} install --no-index ../files/*.whl"
    ))
    .exits(0);
    it.script("test-writer", &format!("put test_mul.py '{PYTHON_TEST}'"));
    it.script("coder", "put calc.py 'ONE = 1\n\n\ndef mul(a, b):\n    return a * b'");
    it.shell(". .venv/bin/activate; karajan run 'Add mul'")
        .exits(0)
        .says("1 test went from red to green");
    assert_eq!(it.delivered_paths(), ["calc.py", "test_mul.py"]);
    it.shell(&format!("{pip} uninstall --yes karajan-bin")).exits(0);
    assert!(!it.repo.join(".venv/bin/karajan").exists());
}
