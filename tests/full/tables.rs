//! New rows in tables of cases, with the real runners: they are red, and need no arbiter.

use std::collections::BTreeMap;

use crate::cases::project;
use crate::support::Sandbox;
use crate::support::calculator::FEATURE;

fn sandbox(tools: &[&str], files: &[(&str, &str)]) -> Sandbox {
    let files: BTreeMap<_, _> = files.iter().map(|&(path, it)| (path.into(), it.into())).collect();
    project(&files, &Vec::from_iter(tools.iter().map(|&it| it.to_owned())))
}

fn script(it: &Sandbox, part: &str, shell: &str) {
    it.script(part, &format!("{}\n{shell}", include_str!("corpus/edit.sh")));
}

/// Runs with one attempt for each role, and expects an acceptance that no exception helped.
#[track_caller]
fn is_red_and_then_green(it: &Sandbox) {
    it.run(&["--max-iterations", "1"]).exits(0).says("from red to green").never_says("weaker");
    assert_eq!(it.status()["proof"], "red_green");
    assert!(!it.roles().contains("arbiter"), "{}", it.roles());
}

#[test]
fn pytest_with_tables_of_an_earlier_step_that_cannot_load_on_the_base() {
    let files =
        [("pyproject.toml", "[tool.pytest.ini_options]\npythonpath = ['.']\n"), ("calc.py", "")];
    let it = sandbox(&["python", "python3"], &files);
    let step = r#"{"title": "Go on", "description": "", "kind": "behavior"}"#;
    it.reply("triage", FEATURE)
        .reply("planner", &format!(r#"{{"steps": [{step}, {step}, {step}]}}"#));
    let tests = "put tests/words.json '[[1, \"one\"]]'; put tests/test_name.py 'import json
from calc import name
WORDS = {1: \"one\"}
def test_list():
    for number, word in WORDS.items():
        assert name(number) == word
def test_file():
    for number, word in json.load(open(\"tests/words.json\")):
        assert name(number) == word'";
    script(&it, "test-writer.1", tests);
    script(&it, "coder.1", "put calc.py 'def name(n):\n    return \"zero one\".split()[n]'");
    script(&it, "test-writer.2", "swap tests/test_name.py '\"one\"}' '\"one\", 2: \"two\"}'");
    script(
        &it,
        "coder.2",
        "swap calc.py one 'one two'; swap tests/test_name.py '{1' '{0: \"zero\", 1'",
    );
    script(&it, "test-writer.3.1", "swap tests/words.json ']]' '], [3, \"three\"]]'");
    script(&it, "coder.3", "swap calc.py two 'two three'");
    is_red_and_then_green(&it);
    let first = it.prompt("coder.1.1");
    assert!(
        first.contains("tests/test_name.py::test_list\ntests/test_name.py::test_file"),
        "{first}"
    );
    assert!(
        it.prompt("coder.2.1").contains("test_list")
            && it.prompt("coder.3.1").contains("words.json")
    );
}

#[test]
fn go_with_a_row_that_does_not_compile_on_the_base() {
    let test = "package calc\n\nimport \"testing\"\n\nvar sizes = []struct{ got, want int }{\n\
                \t{Kilo(1), 1000},\n}\n\nfunc TestSizes(t *testing.T) {\n\tfor _, c := range sizes {\n\
                \t\tif c.got != c.want {\n\t\t\tt.Error(c)\n\t\t}\n\t}\n}\n";
    let it = sandbox(
        &["go"],
        &[
            ("go.mod", "module example.com/calc\n\ngo 1.22\n"),
            ("calc.go", "package calc\n\nfunc Kilo(n int) int { return n * 1000 }\n"),
            ("calc_test.go", test),
        ],
    );
    script(&it, "test-writer.1.1", "swap calc_test.go '1000},' '1000},\n\t{Kibi(1), 1024},'");
    let code = "append calc.go '\nfunc Kibi(n int) int { return n << 10 }'";
    script(
        &it,
        "coder",
        &format!("{code}; swap calc_test.go '1024}},' '1024}},\n\t{{Kibi(2), 2048}},'"),
    );
    is_red_and_then_green(&it);
    assert!(it.prompt("coder.1.1").contains("calc_test.go::TestSizes"));
}

#[test]
fn jest_with_a_row_in_the_middle_of_a_template_table() {
    let test = "const half = require('./half');\ntest.each`\n  n | want\n  ${4} | ${2}\n  ${0} | ${0}\n\
                `('halves case $#', ({ n, want }) => { expect(half(n)).toBe(want); });\n";
    let it = sandbox(
        &["jest"],
        &[
            (
                "package.json",
                r#"{"name": "calc", "scripts": {"test": "jest"}, "jest": {"transform": {}}}"#,
            ),
            ("half.js", "module.exports = (n) => n / 2;\n"),
            ("half.test.js", test),
        ],
    );
    let add = |row: &str| format!("swap half.test.js '| ${{2}}' '| ${{2}}\n  {row}'");
    script(&it, "test-writer.1.1", &add("${3} | ${1}"));
    script(&it, "coder", &format!("swap half.js 'n / 2' 'n >> 1'; {}", add("${7} | ${3}")));
    is_red_and_then_green(&it);
}

#[test]
fn rust_with_an_array_among_its_inline_tests() {
    let code = "pub fn half(n: i32) -> i32 {\n    n / 2\n}\n\n#[cfg(test)]\nmod tests {\n    \
                const HALVES: [(i32, i32); 1] = [(4, 2)];\n\n    #[test]\n    fn halves() {\n        \
                for (n, half) in HALVES {\n            assert_eq!(super::half(n), half);\n        }\n    }\n}\n";
    let it = sandbox(
        &[],
        &[
            ("Cargo.toml", "[package]\nname = 'calc'\nversion = '0.1.0'\nedition = '2021'\n"),
            (".gitignore", "target\nCargo.lock\n"),
            ("src/lib.rs", code),
        ],
    );
    script(&it, "test-writer.1.1", "swap src/lib.rs '1] = [' '2] = [(-3, -2), '");
    script(
        &it,
        "coder",
        "swap src/lib.rs 'n / 2' 'n >> 1'; swap src/lib.rs '2] = [' '3] = [(-1, -1), '",
    );
    is_red_and_then_green(&it);
}
