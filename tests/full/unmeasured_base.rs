//! A base whose tests were only listed, or whose results were recalled, gives the same verdicts as
//! one whose tests ran.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::toolchains::equip;

const SOURCE: &str = "SIZES = [1, 2]\nSEEN = []\ndef note(it): SEEN.append(it)\n\
    def add(a, b): return a - b\n";
const NEW_TEST: &str = "from calc import add\ndef test_three(): assert add(2, 3) == 5\n";

/// A Python library with these test files, and enough others that they are a small part of the suite.
/// The fix of `add` and its test are in the checkout.
fn fixed(tests: &[(&str, &str)]) -> Sandbox {
    let others =
        "import pytest\n@pytest.mark.parametrize('n', range(9))\ndef test_n(n): assert n < 9\n";
    let mut it = Sandbox::new(&[&[("calc.py", SOURCE), ("test_z.py", others)], tests].concat());
    equip(&mut it, &["python"]);
    it.configure("tests.command = 'python -m pytest'");
    it.write("test_new.py", NEW_TEST);
    edit(&it, "calc.py", "a - b", "a + b");
    it
}

fn edit(it: &Sandbox, path: &str, old: &str, new: &str) {
    assert!(it.read(path).contains(old));
    it.write(path, it.read(path).replace(old, new));
}

/// The faults of the objections, which must be the same when the first `verify` is recalled.
#[track_caller]
fn faults(it: &Sandbox) -> Vec<String> {
    let verify = || -> Vec<String> {
        let verdict = it.karajan(&["verify", "--json"]).json();
        let objections = verdict["objections"].as_array().unwrap().iter();
        objections.map(|it| it["fault"].as_str().unwrap().to_owned()).collect()
    };
    let first = verify();
    assert_eq!(first, verify());
    first
}

fn evidence(it: &Sandbox) -> Value {
    it.karajan(&["verify", "--json"]).exits(0).json()["evidence"].take()
}

#[test]
fn a_test_that_the_source_takes_away_or_skips_is_missed() {
    let tests = "import pytest, calc\n@pytest.mark.parametrize('n', calc.SIZES)\n\
        def test_size(n): assert n\ndef test_two():\n  if 2 not in calc.SIZES: pytest.skip()\n";
    let it = fixed(&[("test_a.py", tests)]);
    edit(&it, "calc.py", "[1, 2]", "[1]");
    assert_eq!(faults(&it), ["silenced", "silenced"]);
}

#[test]
fn an_old_failure_is_excused_and_may_be_removed() {
    let it = fixed(&[("test_a.py", "def test_broken(): assert 1 == 2\n")]);
    assert_eq!(evidence(&it)["old_failures"], json!(["test_a.py::test_broken"]));
    it.write("test_a.py", "");
    assert_eq!(faults(&it), [""; 0]);
}

#[test]
fn a_test_that_needs_an_earlier_one_is_not_taken_for_an_old_failure() {
    let it = fixed(&[
        ("test_a.py", "import calc\ndef test_notes(): calc.note(1)\n"),
        ("test_b.py", "import calc\ndef test_noted(): assert calc.SEEN\n"),
    ]);
    edit(&it, "calc.py", "SEEN.append(it)", "return it");
    assert_eq!(faults(&it), ["failing"]);
}

#[test]
fn a_test_that_fails_only_after_an_earlier_one_is_an_old_failure() {
    let it = fixed(&[
        ("test_a.py", "import calc\ndef test_notes(): calc.note(1)\n"),
        ("test_b.py", "import calc\ndef test_clean(): assert not calc.SEEN\n"),
    ]);
    assert_eq!(evidence(&it)["old_failures"], json!(["test_b.py::test_clean"]));
}

#[test]
fn a_test_that_runs_only_after_an_earlier_one_is_missed() {
    let it = fixed(&[
        ("test_a.py", "import calc\ndef test_notes(): calc.note(1)\n"),
        (
            "test_b.py",
            "import calc, pytest\ndef test_noted():\n  if not calc.SEEN: pytest.skip()\n",
        ),
    ]);
    edit(&it, "calc.py", "SEEN.append(it)", "return it");
    assert_eq!(faults(&it), ["silenced"]);
}

#[test]
fn a_test_that_would_fail_only_after_an_earlier_one_is_seen_to_be_weakened() {
    let tests = "import calc\ndef test_zero(): assert calc.add(0, 0) == 0\n\
        def test_clean(): assert len(calc.SEEN) == 0\n";
    let it = fixed(&[("test_a.py", tests)]);
    edit(&it, "calc.py", "return a + b", "note(a); return a + b");
    edit(&it, "test_a.py", "SEEN) == 0", "SEEN) >= 0");
    assert_eq!(faults(&it), ["weakened"]);
}

#[test]
fn a_new_test_that_needs_an_old_one_is_not_red_for_that() {
    let it = fixed(&[("test_a.py", "import calc\ndef test_notes(): calc.note(1)\n")]);
    it.write("test_new.py", "")
        .write("test_a.py", it.read("test_a.py") + "def test_noted(): assert calc.SEEN\n");
    assert_eq!(faults(&it), ["never_red"]);
    edit(&it, "test_a.py", "assert calc.SEEN", "assert calc.add(2, *calc.SEEN) == 3");
    assert_eq!(evidence(&it)["red_green"], json!(["test_a.py::test_noted"]));
}

#[test]
fn a_weakened_test_is_found_unless_it_failed_before() {
    for (expected, faults_found) in [("-1", &["weakened"][..]), ("7", &[])] {
        let test =
            format!("from calc import add\ndef test_old(): assert add(1, 2) == {expected}\n");
        let it = fixed(&[("test_a.py", &test)]);
        edit(&it, "test_a.py", &format!("== {expected}"), "!= 0");
        assert_eq!(faults(&it), faults_found);
    }
}

#[test]
fn a_recalled_result_neither_blames_nor_excuses() {
    let test = "import os, pytest, calc\ndef test_machine():\n  \
        state = open(os.path.expanduser('~/state')).read()\n  if state == 'skip': pytest.skip()\n  \
        assert state == 'pass' and calc.SIZES\n";
    let recalled = |then: &str, now: &str| {
        let it = fixed(&[("test_a.py", test)]);
        it.write("../home/state", then).karajan(&["doctor"]);
        it.write("../home/state", now);
        it
    };
    let it = recalled("pass", "fail");
    assert_eq!(evidence(&it)["old_failures"], json!(["test_a.py::test_machine"]));
    let it = recalled("fail", "pass");
    edit(&it, "calc.py", "[1, 2]", "[]");
    assert_eq!(faults(&it), ["failing"]);
    let it = recalled("skip", "pass");
    it.write("test_a.py", "");
    assert_eq!(faults(&it), ["removed"]);
}

#[test]
fn source_alone_may_still_cure_a_failure() {
    let it = fixed(&[("test_new.py", NEW_TEST)]);
    assert_eq!(evidence(&it)["red_green"], json!(["test_new.py::test_three"]));
}

#[test]
fn a_lost_subtest_is_missed() {
    let source = "package calc\nvar Units = []string{\"metre\", \"litre\"}\n\
        func Add(a, b int) int { return a - b }\n";
    let tests = "package calc\nimport \"testing\"\nfunc TestA(*testing.T) {}\nfunc TestB(*testing.T) {}\n\
        func each(t *testing.T) { for _, it := range Units { t.Run(it, func(*testing.T) {}) } }\n\
        func TestUnits(t *testing.T) { each(t) }\n\
        func TestRows(t *testing.T) {\nt.Run(\"first\", func(*testing.T) {})\n\
        t.Run(\"second\", func(*testing.T) {})\n}\n";
    let files = [
        ("go.mod", "module example.com/calc\ngo 1.22\n"),
        ("calc.go", source),
        ("calc_test.go", tests),
    ];
    let mut it = Sandbox::new(&files);
    equip(&mut it, &["go"]);
    let source = source.replace("a - b", "a + b");
    let tests =
        tests.to_owned() + "func TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n";
    for (path, old, new, expected) in [
        ("calc.go", ", \"litre\"", "", "silenced"),
        ("calc.go", "\"metre\", \"litre\"", "", "silenced"),
        ("calc_test.go", "t.Run(\"second\", func(*testing.T) {})\n", "", "removed"),
    ] {
        it.write("calc.go", &source).write("calc_test.go", &tests);
        edit(&it, path, old, new);
        assert_eq!(faults(&it)[0], expected, "{old}");
    }
}

#[test]
fn a_stale_baseline_leaves_no_by_product_behind() {
    let tests = "import os\ndef test_a(): pass\ndef test_service():\n  if os.path.exists(FLAG):\n    \
                 open('notes.txt', 'w').close()\n    assert False\n";
    let mut it = Sandbox::new(&[]);
    equip(&mut it, &["python"]);
    let flag = it.root.join("down");
    it.write("../down", "").write("test_a.py", tests.replace("FLAG", &format!("{flag:?}")));
    it.configure("tests.command = 'python -m pytest'");
    it.script("coder", "put notes.txt mine; put README.md new");
    it.run(&["--route", "chore"]).exits(0);
    assert_eq!(it.delivered_paths(), ["README.md"]);

    fs_err::remove_file(flag).unwrap();
    it.run(&["--route", "chore"]).exits(0);
    assert_eq!(it.delivered_paths(), ["README.md", "notes.txt"]);
}
