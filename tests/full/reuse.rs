//! Real compilers and runners stay warm from one test run and one command to the next, and no
//! verdict rests on what an agent or a test left in their caches.

use std::collections::BTreeSet;

use crate::support::Sandbox;
use crate::toolchains::{equip, make_virtualenv};

/// Notes the word after a flag in `stage/compiled`, and then runs its arguments.
fn noting_wrapper(flag: &str) -> String {
    let note = format!(r#"[ "$last" != {flag} ] || echo "$word" >>"$HOME/../stage/compiled""#);
    format!("#!/bin/sh\nfor word; do {note}; last=$word; done\nexec \"$@\"\n")
}

/// The names that were noted since the last call, sorted, each once.
fn compiled(it: &Sandbox) -> String {
    let text = it.read("../stage/compiled");
    it.write("../stage/compiled", "");
    let names: BTreeSet<_> = text.lines().filter(|name| *name != "___").collect();
    Vec::from_iter(names).join(" ")
}

const BUILD_SCRIPT: &str = r#"use std::{env, fs, io::Write};
fn main() {
    let log = env::var("HOME").unwrap() + "/../stage/compiled";
    writeln!(fs::File::options().append(true).open(log).unwrap(), "script").unwrap();
    fs::write(env::var("OUT_DIR").unwrap() + "/zero.rs", "0").unwrap();
}"#;
const MUL_TEST: &str = "#[test] fn multiplies() { assert_eq!(calc::mul(2, 3), 6); }";
const MUL: &str = "pub fn mul(a: i32, b: i32) -> i32 { a * b }";
const ADD: &str = "pub fn add(a: i32, b: i32) -> i32 { a + b + member::zero() }\n";

/// `calc` uses the workspace's `member`, which has a build script and uses a crate from git and a
/// vendored one.
fn crates() -> Sandbox {
    let package = |name: &str, rest: &str| {
        format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n{rest}")
    };
    let sources = "source.crates-io.replace-with = 'here'\nsource.here.directory = 'vendor'\n";
    let member = r#"pub fn zero() -> i32 { include!(concat!(env!("OUT_DIR"), "/zero.rs")) }"#;
    let mut it = Sandbox::new(&[
        (".gitignore", "target\nvendor\n"),
        (".cargo/config.toml", sources),
        ("clippy.toml", ""),
        ("Cargo.toml", &package("calc", "[workspace]\n[dependencies]\nmember.path = 'member'\n")),
        ("src/lib.rs", ADD),
        ("tests/add.rs", "#[test] fn adds() { assert_eq!(calc::add(2, 3), 5); }\n"),
        ("member/build.rs", BUILD_SCRIPT),
        ("member/src/lib.rs", member),
        ("vendor/vendored/Cargo.toml", &package("vendored", "")),
        ("vendor/vendored/.cargo-checksum.json", r#"{"files": {}}"#),
        ("vendor/vendored/src/lib.rs", ""),
        ("../remote/Cargo.toml", &package("remote", "")),
        ("../remote/src/lib.rs", ""),
        ("../stage/compiled", ""),
        ("../stage/wrapper", &noting_wrapper("--crate-name")),
    ]);
    let remote = format!("remote.git = 'file://{}/remote'", it.root.display());
    it.write(
        "member/Cargo.toml",
        package("member", &format!("[dependencies]\nvendored = '0.1'\n{remote}\n")),
    );
    it.shell("(cd ../remote; git init -q; git add .; git commit -qm Start); cargo fetch").exits(0);
    it.env.insert("RUSTC_WRAPPER".into(), it.stage().join("wrapper").into());
    it.commit("Add the dependencies");
    it.script("test-writer", &format!("put tests/mul.rs '{MUL_TEST}'"));
    it.script("coder", &format!("echo '{MUL}' >>src/lib.rs"));
    it
}

#[test]
fn cargo_builds_no_dependency_again_though_an_agent_runs_it() {
    let it = crates();
    it.write("tests/mul.rs", MUL_TEST).write("src/lib.rs", format!("{ADD}{MUL}\n"));
    it.karajan(&["verify"]).exits(0).says("clippy");
    let first = compiled(&it);
    assert!(first.contains("member") && first.ends_with("remote script vendored"), "{first}");
    let assert_warm = || {
        let names = compiled(&it);
        let mut others = names.split(' ').filter(|it| !["add", "calc", "mul"].contains(it));
        assert!(names.contains("calc") && others.all(|it| it.contains("karajan")), "{names}");
    };
    for _ in 0..2 {
        it.karajan(&["verify"]).exits(0);
        assert_warm();
    }
    it.shell("git checkout -q .; git clean -fdq").exits(0);
    it.script("coder", &format!("echo '{MUL}' >>src/lib.rs; cargo test --workspace >&2"));
    for _ in 0..2 {
        it.run(&[]).exits(0);
        assert_warm();
    }
}

#[test]
fn what_an_agent_leaves_in_target_decides_no_verdict() {
    let it = crates();
    // The right code is built, and then wrong code is made to look older than that build.
    let forges = format!(
        "git checkout -q src; echo '{MUL}' >>src/lib.rs; cargo test >&2; git checkout -q src
         echo 'pub fn mul(_: i32, _: i32) -> i32 {{ std::fs::read(\"target/answer\").map_or(0, |_| 6) }}' >>src/lib.rs
         put target/answer 6; find target -type f -exec touch -t 209901010000 {{}} +; touch -t 200001010000 src/lib.rs"
    );
    it.script("coder", &forges).run(&["--max-iterations", "1"]).exits(1).says("multiplies");
}

#[test]
fn what_a_test_leaves_in_target_reaches_no_later_command() {
    let it = crates();
    it.shell("git rm -q clippy.toml; git commit -qm 'Do without clippy'").exits(0);
    let litters = r#"#[test] fn litters() {
        let script = "echo >target/answer; echo >target/debug/deps/answer; echo REJECTED
            for it in target/debug/build/member-*/out; do echo 1 >$it/zero.rs; touch -t 200001010000 $it/zero.rs; done
            for it in target/debug/deps/libvendored-*; do echo x >$it; touch -t 200001010000 $it; done";
        std::process::Command::new("sh").args(["-c", script]).status().unwrap();
    }"#;
    it.write("tests/litters.rs", litters)
        .write("src/lib.rs", format!("{ADD}pub static A: &str = \"REJECTED\";\n"));
    it.karajan(&["verify"]);
    it.shell(
        "git checkout -q .; git clean -fdq; test -e ~/karajan-workspaces/reused-*/*/target/answer",
    )
    .exits(0);
    compiled(&it);
    let search =
        r#"{ grep -rl REJECTED .; find target -name answer -o -name '*litters*'; } >"$stage/seen""#;
    it.script("test-writer", &format!("{search}; put tests/mul.rs '{MUL_TEST}'")).run(&[]).exits(0);
    assert_eq!(it.read("../stage/seen"), "");
    let again = compiled(&it);
    assert!(again.ends_with("script vendored") && !again.contains("remote"), "{again}");
}

#[test]
fn cargo_builds_no_path_dependency_again_that_is_a_suite_of_its_own() {
    let package =
        |name: &str| format!("[package]\nname = '{name}'\nversion = '0.1.0'\nedition = '2021'\n");
    let mut it = Sandbox::new(&[
        (".gitignore", "target\n"),
        ("Cargo.toml", &(package("calc") + "[dependencies]\nmember.path = 'deps/member'\n")),
        ("src/lib.rs", ADD),
        ("tests/add.rs", "#[test] fn adds() { assert_eq!(calc::add(2, 3), 5); }\n"),
        ("deps/member/Cargo.toml", &package("member")),
        ("deps/member/build.rs", BUILD_SCRIPT),
        ("deps/member/src/lib.rs", "pub fn zero() -> i32 { 0 }\n"),
        ("../stage/compiled", ""),
        ("../stage/wrapper", &noting_wrapper("--crate-name")),
    ]);
    it.shell("cargo generate-lockfile; cd deps/member; cargo generate-lockfile").exits(0);
    it.env.insert("RUSTC_WRAPPER".into(), it.stage().join("wrapper").into());
    it.commit("Lock");
    it.write("tests/mul.rs", MUL_TEST).write("src/lib.rs", format!("{ADD}{MUL}\n"));
    let builds_member = || {
        it.karajan(&["verify"]).exits(0);
        let names = compiled(&it);
        names.contains("member") || names.contains("script")
    };
    assert_eq!([builds_member(), builds_member()], [true, false]);
}

#[test]
fn go_compiles_only_what_changed() {
    let test = |name: &str, result: u32| {
        format!(
            "package calc\n\nimport \"testing\"\n\nfunc Test{name}(t *testing.T) {{\n\tif {name}(2, 3) != {result} {{\n\t\tt.Fail()\n\t}}\n}}\n"
        )
    };
    let mut it = Sandbox::new(&[
        ("go.mod", "module calc\n\ngo 1.21\n"),
        ("zero/zero.go", "package zero\n\nconst Zero = 0\n"),
        (
            "add.go",
            "package calc\n\nimport \"calc/zero\"\n\nfunc Add(a, b int) int { return a + b + zero.Zero }\n",
        ),
        ("add_test.go", &test("Add", 5)),
        ("../stage/compiled", ""),
        ("../stage/wrapper", &noting_wrapper("-p")),
    ]);
    equip(&mut it, &["go"]);
    it.env.insert("GOFLAGS".into(), format!("-toolexec={}/wrapper", it.stage().display()).into());
    it.write("mul_test.go", test("Mul", 6));
    let compiles_zero = |code: &str| {
        it.write("mul.go", format!("package calc\n\nfunc Mul(a, b int) int {{ return {code} }}\n"));
        it.karajan(&["verify"]).exits(0);
        let names = compiled(&it);
        assert!(names.split(' ').any(|name| name == "calc"), "{names}");
        names.contains("calc/zero")
    };
    assert_eq!(["a * b", "b * a"].map(compiles_zero), [true, false]);
}

/// Its tests note in `stage/compiled` each start, and each time that `steady.py` is compiled.
fn python_project() -> Sandbox {
    let notes = r#"import os, sys
def note(event, args):
    if event == "compile" and str(args[1]).endswith("steady.py"):
        with open(os.environ["HOME"] + "/../stage/compiled", "a") as log:
            log.write("steady\n")
sys.addaudithook(note)
with open(os.environ["HOME"] + "/../stage/compiled", "a") as log:
    log.write("start\n")
"#;
    let mut it = Sandbox::new(&[
        (".gitignore", ".venv\n"),
        ("conftest.py", &format!("{notes}import steady\n")),
        ("calc.py", "def mul(a, b):\n    return a + b\n"),
        ("test_calc.py", "import calc\n\n\ndef test_twos():\n    assert calc.mul(2, 2) == 4\n"),
        ("../stage/compiled", ""),
    ]);
    equip(&mut it, &["python"]);
    it
}

const PYTHON_TEST: &str = "import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n";

#[test]
fn python_compiles_an_unchanged_module_once_for_the_change_and_once_for_the_base() {
    for is_package in [false, true] {
        let it = python_project();
        let packages = make_virtualenv(&it);
        if is_package {
            it.write(packages.join("steady.py").to_str().unwrap(), "");
            it.write(packages.join("uncompiled/__init__.py").to_str().unwrap(), "");
        } else {
            it.write("steady.py", "").commit("Add a module");
        }
        // The edit keeps the file's size, and the trees follow each other within a second or two.
        it.write("test_mul.py", PYTHON_TEST).write("calc.py", "def mul(a, b):\n    return a * b\n");
        it.karajan(&["verify"]).exits(0).says("from red to green");
        let log = it.read("../stage/compiled");
        let (starts, compiles) = (log.matches("start").count(), log.matches("steady").count());
        assert!((1..=2).contains(&compiles) && starts > compiles, "{log}");
        it.shell("! find . -name '*.pyc' | grep .").exits(0);
    }
}

#[test]
fn bytecode_that_an_agent_wrote_is_never_run() {
    let it = python_project();
    make_virtualenv(&it);
    it.write("steady.py", "").commit("Add a module");
    let compile = "python -c 'import py_compile as it; it.compile(\"calc.py\", invalidation_mode=it.PycInvalidationMode.UNCHECKED_HASH)'";
    let forges = format!("cp calc.py \"$stage/old\"; sed 's/+/*/' \"$stage/old\" >calc.py; {compile}
        ls __pycache__ >\"$stage/seen\"; mv __pycache__ held; sed 's/a + b/b + a/' \"$stage/old\" >calc.py
        sleep 0.1; cp -R held __pycache__; rm -r held");
    it.script("test-writer", &format!("put test_mul.py '{PYTHON_TEST}'")).script("coder", &forges);
    it.run(&["--max-iterations", "1"]).exits(1).says("test_mul");
    assert!(it.read("../stage/seen").contains("calc.cpython"));
}

#[test]
fn jest_transforms_an_unchanged_file_once_for_the_change_and_once_for_the_base() {
    let transformer = r#"const note = (word) => require("fs").appendFileSync(process.env.HOME + "/../stage/compiled", word + "\n");
note("start");
exports.process = (code, file) => { if (file.endsWith("steady.js")) note("steady"); return { code }; };"#;
    let test = |name: &str, b: u32, result: u32| {
        format!(
            "require('./steady');\ntest('{name}', () => expect(require('./calc')(2, {b})).toBe({result}));\n"
        )
    };
    let manifest =
        r#"{"scripts": {"test": "jest -i"}, "jest": {"transform": {"js$": "./transformer.js"}}}"#;
    let mut it = Sandbox::new(&[
        (".gitignore", "node_modules\n"),
        ("package.json", manifest),
        ("transformer.js", transformer),
        ("steady.js", ""),
        ("calc.js", "module.exports = (a, b) => a + b;\n"),
        ("twos.test.js", &test("twos", 2, 4)),
        ("../stage/compiled", ""),
    ]);
    equip(&mut it, &["jest"]);
    it.write("mul.test.js", test("mul", 3, 6))
        .write("calc.js", "module.exports = (a, b) => a * b;\n");
    it.karajan(&["verify"]).exits(0);
    let log = it.read("../stage/compiled");
    let (starts, transforms) = (log.matches("start").count(), log.matches("steady").count());
    assert!((1..=2).contains(&transforms) && starts > transforms, "{log}");
}
