//! New tests that depend on the order, with real runners.

use crate::samples::{GO, JAVASCRIPT, NODE, PYTEST, Sample};
use crate::toolchains::equip;

/// Adds `tests` to the end of a sample's test file, and returns what `verify` says of their order.
fn named(sample: &Sample, tool: &[&str], command: &str, tests: &str) -> Vec<String> {
    let mut it = sample.project();
    equip(&mut it, tool);
    it.configure(&format!("tests.command = '{command}'"));
    it.write(sample.tests.0, it.read(sample.tests.0) + tests);
    let verdict = it.karajan(&["verify", "--json"]).exits(0).json();
    let entries = verdict["unproved"].as_array().unwrap().iter();
    let entries = entries.filter(|entry| entry["reason"] == "order");
    entries.map(|it| format!("{}: {}", it["start"], it["detail"].as_str().unwrap())).collect()
}

const AFTER: &str = "passes only after another test: it fails by itself";

#[test]
fn a_runner_that_reverses_shows_both_kinds() {
    let tests = "seen = []\ndef test_empty(): assert not seen\n\
        def test_fills(): seen.append(1); assert seen\ndef test_full(): assert seen\n";
    let before = "passes only before another test: it fails after some of the other new tests";
    assert_eq!(
        named(&PYTEST, &["python"], "python -m pytest", tests),
        [
            format!("4: `tests/test_calc.py::test_empty` {before}"),
            format!("6: `tests/test_calc.py::test_full` {AFTER}"),
        ]
    );
    let tests =
        "let n = 0;\nit('sets', () => assert.equal(++n, 1));\nit('reads', () => assert(n));\n";
    assert_eq!(named(&JAVASCRIPT, &["mocha"], "npx mocha", tests), [format!("6: `reads` {AFTER}")]);
}

#[test]
fn subtests_count_as_their_parent() {
    let tests = "let n = 0;\nit('steps', async (t) => { await t.test('one', () => { n++; });\n\
        await t.test('two', () => assert.equal(n, 1)); });\nit('reads', () => assert(n));\n";
    assert_eq!(named(&NODE, &[], "node --test", tests), [format!("8: `reads` {AFTER}")]);
    let tests = "var n int\nfunc TestSteps(t *testing.T) { t.Run(\"a\", func(*testing.T) { n++ })\n\
        t.Run(\"b\", func(t *testing.T) { if n == 0 { t.Fail() } }) }\n\
        func TestReads(t *testing.T) { if n == 0 { t.Fail() } }\n";
    assert_eq!(named(&GO, &["go"], "go test ./...", tests), [format!("7: `TestReads` {AFTER}")]);
}
