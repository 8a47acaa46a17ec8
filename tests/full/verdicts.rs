//! What counts as red, as a baseline and as a renamed test, with real runners.

use serde_json::{Value, json};

use crate::support::{Sandbox, tools};
use crate::toolchains::equip;

fn project(programs: &[&str], files: &[(&str, &str)]) -> Sandbox {
    let mut it = Sandbox::new(files);
    equip(&mut it, programs);
    it
}

fn python(files: &[(&str, &str)]) -> Sandbox {
    let settings = [("pytest.ini", "[pytest]\n"), (".gitignore", "__pycache__\n")];
    project(&["python", "python3", "pytest"], &[&settings, files].concat())
}

#[track_caller]
fn evidence(it: &Sandbox) -> Value {
    it.karajan(&["verify", "--json"]).exits(0).json()["evidence"].take()
}

const CMAKE: &str = "cmake_minimum_required(VERSION 3.21)\nproject(shop C)\nenable_testing()\n\
                     add_library(shop shop.c)\n";

fn ctest(name: &str) -> String {
    format!(
        "add_executable({name} tests/{name}.c)\ntarget_link_libraries({name} shop)\n\
         add_test(NAME {name} COMMAND {name})\n"
    )
}

#[test]
fn with_ctest_only_the_test_that_needs_the_change_is_red() {
    let command =
        "cmake -B build && cmake --build build && ctest --test-dir build --output-junit {report}";
    let it = project(
        &["cmake", "ctest"],
        &[
            ("karajan.toml", &format!("tests.command = '{command}'\n")),
            (".gitignore", "build\n"),
            ("CMakeLists.txt", &(CMAKE.to_owned() + &ctest("zero"))),
            ("shop.c", "int fee(int n) { return n * 2; }\n"),
            ("tests/zero.c", "int fee(int); int main(void) { return fee(0) != 0; }\n"),
        ],
    );
    it.write("tests/two.c", "int fee(int); int main(void) { return fee(2) != 4; }\n")
        .write("CMakeLists.txt", it.read("CMakeLists.txt") + &ctest("two"))
        .write("shop.c", "int fee(int n) { return n > 100 ? 0 : n * 2; }\n");
    it.karajan(&["verify"]).exits(1).says("no test fails without the change");

    it.write("rates.c", "int tax(int n) { return n / 5; }\n")
        .write("tests/fifth.c", "int tax(int); int main(void) { return tax(10) != 2; }\n")
        .write(
            "CMakeLists.txt",
            it.read("CMakeLists.txt").replace("shop.c", "shop.c rates.c") + &ctest("fifth"),
        );
    assert_eq!(evidence(&it)["red_green"], json!(["fifth::fifth"]));
}

#[test]
fn a_title_that_holds_the_time_is_red_only_if_it_fails() {
    let test = |count, fee| {
        format!(
            "require('node:test')(`fee of {count}, at ${{new Date().toISOString()}}`, () => \
             require('node:assert').equal(require('../shop')({count}), {fee}));\n"
        )
    };
    let it = project(
        &[],
        &[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("shop.js", "module.exports = (n) => n * 2;\n"),
            ("test/two.test.js", &test(2, 4)),
        ],
    );
    it.write("shop.js", "module.exports = (n) => (n > 100 ? 0 : n * 2);\n");
    it.karajan(&["verify"]).exits(1).says("no test fails without the change");
    it.write("test/many.test.js", test(101, 0));
    let evidence = evidence(&it);
    assert_eq!(evidence["red_green"].as_array().unwrap().len(), 1);
    assert_eq!(evidence["flaky"], json!([]));
}

#[test]
fn the_fix_of_a_hang_has_exactly_the_hanging_test_as_red() {
    let steps = "def steps(n):\n    count = 0\n    while n != 0:\n        n -= 2\n        count += 1\n    return count\n";
    let tests = "from steps import steps\ndef test_even(): assert steps(4) == 2\n";
    let it = python(&[("steps.py", steps), ("test_steps.py", tests)]);
    let more = "def test_odd(): assert steps(3) == 2\ndef test_none(): assert steps(0) == 0\n";
    it.write("steps.py", steps.replace("!=", ">")).write("test_steps.py", [tests, more].concat());
    assert_eq!(evidence(&it)["red_green"], json!(["test_steps.py::test_odd"]));
}

#[test]
fn a_base_whose_tests_do_not_load_is_refused_with_the_first_error() {
    let test = "import shop\ndef test_fee(): assert shop.fee(0) == 0\n";
    let it = python(&[("shop.py", "import rates\ndef fee(n): return n\n"), ("test_shop.py", test)]);
    it.run(&[]).exits(2).says("No module named 'rates'").says("workspace.copy");
    assert_eq!(it.roles(), "");
    it.write("rates.py", "RATE = 1\n");
    assert_eq!(evidence(&it)["proof"], "waived");
}

#[test]
fn tests_that_were_written_first_are_a_baseline() {
    let test = "import shop\ndef test_fee(): assert shop.fee(2) == 6\n";
    let it = python(&[("shop.py", "def fee(n): return 0\n"), ("test_shop.py", test)]);
    it.write("shop.py", "def fee(n): return n * 3\n");
    assert_eq!(evidence(&it)["red_green"], json!(["test_shop.py::test_fee"]));
}

#[test]
fn a_skipped_parameter_does_not_fail_the_probe() {
    let fixture = "import pytest\n@pytest.fixture(autouse=True, params=['cpu', pytest.param('gpu', \
                   marks=pytest.mark.skip)])\ndef backend(request): return request.param\n";
    let tests = "from calc import half\ndef test_even(): assert half(4) == 2\n";
    let it = python(&[
        ("conftest.py", fixture),
        ("calc.py", "def half(n): return n // 2\n"),
        ("test_calc.py", tests),
    ]);
    it.write("calc.py", "def half(n): return n / 2\n");
    it.write("test_calc.py", [tests, "def test_odd(): assert half(3) == 1.5\n"].concat());
    assert_eq!(evidence(&it)["must_fail"]["status"], "pass");
}

#[test]
fn a_split_test_is_reported_and_one_that_lost_a_broken_half_is_refused() {
    let test = |name: &str, lines: &[&str]| format!("def test_{name}():\n{}", lines.concat());
    let (up, down) = ("    assert add(2, 3) == 5\n", "    assert add(-7, -8) == -15\n");
    let head = "from calc import *\n".to_owned();
    let source = "def add(a, b): return a + b\n";
    let it = python(&[
        ("calc.py", source),
        ("test_calc.py", &(head.clone() + &test("add", &[up, down]))),
    ]);
    let tests = head + &test("mul", &["    assert mul(4, 6) == 24\n"]) + &test("up", &[up]);
    it.write("calc.py", [source, "def mul(a, b): return a * b\n"].concat());
    it.write("test_calc.py", tests.clone() + &test("down", &[down]));
    assert!(
        evidence(&it)["renamed"][0]
            .as_str()
            .unwrap()
            .starts_with("test_add in test_calc.py is now")
    );

    it.write("calc.py", it.read("calc.py").replace("a + b", "abs(a + b)"));
    for down in [String::new(), test("down", &[&down.replace("== -15", "in (-15, 15)")])] {
        it.write("test_calc.py", tests.clone() + &down);
        it.karajan(&["verify"]).exits(1).says("test_add was removed");
    }
}

#[test]
fn a_table_test_may_be_renamed_with_its_function() {
    let test = "package x\n\nimport \"testing\"\n\nfunc TestClip(t *testing.T) {\n\
                for _, row := range [][2]int{{1, 1}, {12, 9}} {\n\
                t.Run(\"\", func(t *testing.T) { if Clip(row[0]) != row[1] { t.Fatal() } })\n}\n}\n";
    let it = project(
        &["go"],
        &[
            ("go.mod", "module example.com/x\n\ngo 1.22\n"),
            ("x.go", "package x\n\nfunc Clip(n int) int { return min(n, 9) }\n"),
            ("x_test.go", test),
        ],
    );
    let renamed = test.replace("Clip", "Clamp");
    it.write("x.go", "package x\n\nfunc Clamp(n int) int { return max(0, min(n, 9)) }\n");
    it.write("x_test.go", renamed.replace("{12, 9}", "{12, 9}, {-1, 0}"));
    assert_eq!(evidence(&it)["renamed"], json!(["TestClip in x_test.go is now TestClamp"]));

    it.write("x.go", "package x\n\nfunc Clamp(n int) int { return max(0, n) }\n");
    it.write("x_test.go", renamed.replace("{12, 9}", "{12, 12}, {-9, 0}"));
    it.karajan(&["verify"]).exits(1).says("was removed");
}

#[test]
fn a_suite_whose_tool_is_missing_is_not_checked_and_hides_no_other() {
    let tests = "import calc\ndef test_add(): assert calc.add(2, 3) == 5\n";
    let it = python(&[("calc.py", "def add(a, b): return a + b\n"), ("test_calc.py", tests)]);
    it.write("calc.py", "def add(a, b): return max(0, a + b)\n")
        .write("test_calc.py", [tests, "def test_floor(): assert calc.add(-2, 1) == 0\n"].concat())
        .write("svc/go.mod", "module svc\n")
        .write("svc/a_test.go", "package svc\n");
    assert!(evidence(&it)["not_checked"].to_string().contains("`go` was not found"));
    it.write("web/package.json", "{}");
    it.write("web/a.test.js", "require('node:test')('broken', () => { throw new Error('no') })");
    it.karajan(&["verify"]).exits(1).says("broken fails");
}

#[test]
fn a_mutant_on_which_the_tests_time_out_is_not_caught() {
    let it = python(&[("price.py", "")]);
    let code = "def price(count):\n    if count > 1000:\n        return 7\n    return count * 10";
    let test = "import price, time\ndef test_two():\n    assert price.price(2) == 20\n\
                def test_slow():\n    assert price.price\n    \
                time.sleep(0 if \"return 7\" in open(price.__file__).read() else 600)";
    it.configure("limits.timeouts.tester = '6s'");
    it.script("test-writer", &format!("put test_price.py '{test}'"));
    it.script("coder", &format!("put price.py '{code}'"));
    it.run(&["--thorough"]).exits(0).says("they timed out on");
}

#[test]
fn only_the_test_that_makes_the_runner_exit_is_red() {
    let source = "import os\ndef size(text):\n    return len(text) if text else os._exit(3)\n";
    let test =
        |name, text: &str| format!("def test_{name}(): assert size('{text}') == {}\n", text.len());
    let tests = "from text import size\n".to_owned() + &test("one", "a");
    let it = python(&[("text.py", source), ("test_text.py", &tests)]);
    it.write("text.py", source.replace("os._exit(3)", "0"));
    it.write(
        "test_text.py",
        tests + &test("before", "ab") + &test("empty", "") + &test("after", "abc"),
    );
    assert_eq!(evidence(&it)["red_green"], json!(["test_text.py::test_empty"]));
}

#[test]
fn a_test_that_node_cancels_behind_another_is_not_red() {
    let head = "const { test } = require('node:test');\nconst fee = require('../shop');\n";
    let it = project(
        &[],
        &[
            ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
            ("shop.js", "module.exports = (n) => n * 2;\n"),
            ("test/old.test.js", &format!("{head}test('old', () => fee(0));\n")),
        ],
    );
    let tests = "test('waits', () => new Promise((done) => { if (fee(2) === 6) done(); }));\n\
                 test('later', () => require('node:assert').equal(fee(0), 0));\n";
    it.write("shop.js", "module.exports = (n) => n * 3;\n")
        .write("test/new.test.js", [head, tests].concat());
    assert_eq!(evidence(&it)["red_green"], json!(["waits"]));
}

#[test]
fn a_rename_hides_no_weakened_test() {
    let tests = "import calc\ndef test_sum():\n    assert calc.add(1, 2) == 3\n";
    let old_tests = [tests, "    assert calc.add(-1, -1) == -2\n"].concat();
    let it =
        python(&[("calc.py", "def add(a, b):\n    return a + b\n"), ("test_calc.py", &old_tests)]);
    it.write("calc.py", "def plus(a, b):\n    return abs(a + b)\n");
    it.write("test_calc.py", tests.replace("add", "plus"));
    it.karajan(&["verify"]).exits(1).says("test_sum was weakened");
    // A new expectation is red under either name.
    it.write("test_calc.py", old_tests.replace("add", "plus").replace("-2", "2"));
    assert_eq!(evidence(&it)["red_green"], json!(["test_calc.py::test_sum"]));
}

#[test]
fn a_compiled_test_is_known_by_its_typescript_file() {
    let test = |name: &str, check: &str| format!("test('{name}', () => equal({check}));\n");
    let head = "import { test } from 'node:test';\nimport { equal } from 'node:assert';\n\
                import * as calc from './calc';\n";
    let (source, old) = (
        "export const add = (a: number, b: number) => a + b;\n",
        test("adds", "calc.add(-1, -1), -2"),
    );
    let options = r#"{"outDir": "dist", "module": "nodenext", "lib": ["es5"], "types": []}"#;
    let script = format!(
        "node {}/node/node_modules/typescript/bin/tsc && node --test dist/",
        tools().display()
    );
    let it = project(
        &[],
        &[
            ("package.json", &json!({"scripts": {"test": script}}).to_string()),
            ("tsconfig.json", &format!(r#"{{"compilerOptions": {options}}}"#)),
            (".gitignore", "dist\n"),
            ("src/node.d.ts", "declare module 'node:test';\ndeclare module 'node:assert';\n"),
            ("src/calc.ts", source),
            ("src/calc.test.ts", &[head, &old].concat()),
        ],
    );
    it.write("src/mul.test.ts", [head, &test("multiplies", "calc.mul(2, 3), 6")].concat());
    it.write(
        "src/calc.ts",
        [source, "export const mul = (a: number, b: number) => a * b;\n"].concat(),
    );
    assert_eq!(evidence(&it)["red_green"], json!(["multiplies"]));

    it.write("src/calc.ts", it.read("src/calc.ts").replace("a + b", "Math.abs(a + b)"));
    it.write("src/calc.test.ts", [head, &test("adds", "calc.add(1, 1), 2")].concat());
    it.karajan(&["verify"]).exits(1).says("adds was weakened");
}

#[test]
fn a_test_that_is_skipped_for_a_withheld_key_is_named() {
    let test = "import os, pytest\n\ndef test_plain():\n    assert os.sep\n\n\
                @pytest.mark.skipif('OPENAI_API_KEY' not in os.environ, reason='offline')\n\
                def test_live():\n    assert os.sep\n";
    let mut it = python(&[("tests/test_live.py", test)]);
    it.env.insert("OPENAI_API_KEY".into(), "dummy".into());
    let outcome = it.write("README.md", "More.\n").karajan(&["verify"]).exits(0);
    outcome.says("the skipped tests of tests/test_live.py: the sandbox withheld the variable");
    it.configure_user("sandbox.pass_env = ['OPENAI_API_KEY']");
    it.karajan(&["verify"]).exits(0).says("2 tests passed").never_says("skipped");
}
