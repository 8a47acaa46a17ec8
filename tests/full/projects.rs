//! The whole pipeline on real Rust and JavaScript projects, with `command` agents.

use crate::support::Sandbox;
use crate::support::calculator::FEATURE;

/// `code` has `OPERATOR` where the coder has to get it right.
fn passes_only_with_the_right_code(it: &Sandbox, tests: &str, code: &str, suite: &str) {
    let wrong = code.replace("OPERATOR", "+ '$KARAJAN_ATTEMPT'0 +");
    it.reply("triage", FEATURE).script("test-writer", tests).script("coder", &wrong);
    it.run(&[]).exits(1).says("after the coder's 3 attempts");
    assert_eq!(it.delivered_paths(), [""; 0]);

    let before = it.checkout();
    it.script("coder.1.2", &code.replace("OPERATOR", "*")).forget_calls();
    it.run(&[])
        .exits(0)
        .says("1 test went from red to green")
        .says("a test planted to fail did fail");
    assert!(
        it.roles()
            .starts_with("triage researcher architect planner test-writer coder reviewer coder ")
    );
    assert_eq!(it.checkout(), before);
    it.git(&["switch", &it.branch()]);
    it.shell(suite).exits(0);
}

#[test]
fn rust() {
    let it = Sandbox::new(&[
        ("Cargo.toml", "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n"),
        ("src/lib.rs", "pub fn add(a: i32, b: i32) -> i32 { a + b }\n"),
        ("tests/add.rs", "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n"),
    ]);
    let tests = "put tests/mul.rs '#[test] fn multiplies() { assert_eq!(calc::mul(2, 3), 6); }'";
    let code = "git checkout -q HEAD src/lib.rs; echo 'pub fn mul(a: i32, b: i32) -> i32 { a OPERATOR b }' >>src/lib.rs";
    passes_only_with_the_right_code(&it, tests, code, "cargo test");
}

#[test]
fn javascript() {
    let test = |name: &str, result: u32| {
        format!(
            r#"const {{ test }} = require("node:test");
const assert = require("node:assert");
test("{name}", () => assert.equal(require("../{name}")(2, 3), {result}));"#
        )
    };
    let it = Sandbox::new(&[
        ("package.json", r#"{"name": "calc", "scripts": {"test": "node --test"}}"#),
        ("add.js", "module.exports = (a, b) => a + b;\n"),
        ("test/add.test.js", &test("add", 5)),
    ]);
    let tests = format!("put test/mul.test.js '{}'", test("mul", 6));
    passes_only_with_the_right_code(
        &it,
        &tests,
        "put mul.js 'module.exports = (a, b) => a OPERATOR b;'",
        "npm test",
    );

    // Red and the probes run only the tests that they need.
    let bystander =
        r#"require("node:fs").appendFileSync(process.env.HOME + "/../stage/runs", "x");"#;
    it.git(&["switch", "main"]);
    it.write("test/add.test.js", test("add", 5) + bystander).commit("Count the runs");
    it.script("coder.1.1", "put mul.js 'module.exports = (a, b) => a * b;'").run(&[]).exits(0);
    assert_eq!(it.read("../stage/runs"), "xx");
}

#[test]
fn the_progress_names_each_probe() {
    let mut it = crate::samples::PYTEST.project();
    crate::toolchains::equip(&mut it, &["pytest", "python", "python3"]);
    let test =
        "import calc\n\n\ndef test_size():\n    assert (calc.size(-2), calc.size(3)) == (2, 3)\n";
    it.write(
        "calc.py",
        it.read("calc.py") + "\n\ndef size(a):\n    if a < 0:\n        return -a\n    return a\n",
    );
    let verified = it.write("tests/test_size.py", test).karajan(&["verify"]).exits(0);
    for probe in ["green: ", "red: ", "must-fail: ", "mutation: ", "line proof "] {
        assert!(verified.stderr.lines().any(|it| it.starts_with(probe)), "{}", verified.stderr);
    }
}
