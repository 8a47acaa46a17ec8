//! Which new tests are named for depending on the order, and what it costs to find them.

use super::*;
use crate::proof::{LineClaim, UnprovedReason, prove_lines};

const TESTS: Files =
    &[("t_test.py", "def test_a():\n    assert add(0, 0) == 0\ndef test_b():\n    assert add\n")];
const AS_USUAL: Row = ("+test_a", "t_test.py::test_a passes; t_test.py::test_b passes");
const B_FAILS: &str = "t_test.py::test_a passes; t_test.py::test_b fails";

/// The entries about the order, and the number of test runs that they took.
fn check(runner: &'static str, rows: &[Row], flaky: &[&str]) -> (Vec<String>, usize) {
    let example = Example { runner, ..Example::new(TESTS, &[rows, &[AS_USUAL, ON_BASE]].concat()) };
    let proof = example.with_proof_context(|context, before| {
        let after = context.tests.run(TestRequest::new("all", &example.tree)).unwrap();
        let flaky = flaky.iter().map(|id| id.to_string()).collect();
        let (base, tree, evidence) =
            (&example.base, &example.tree, &Evidence { flaky, ..Evidence::default() });
        let claim = LineClaim {
            base,
            tree,
            before,
            after: &after,
            suite_duration: None,
            evidence,
            earlier: None,
        };
        prove_lines(context, &claim).unwrap()
    });
    let entries = proof.unproved.iter().filter(|entry| entry.reason == UnprovedReason::Order);
    let runs = example.runs.borrow().iter().filter(|it| it.starts_with("the new tests")).count();
    (entries.map(ToString::to_string).collect(), runs)
}

#[test]
fn independent_tests_cost_one_run_and_an_unknown_runner_none() {
    assert_eq!(check("pytest", &[], &[]), (vec![], 1));
    assert_eq!(check(Suite::JUNIT, &[("+picked(test", B_FAILS)], &[]), (vec![], 0));
}

#[test]
fn the_entry_says_how_the_test_depends_on_the_order() {
    let start = "t_test.py:3-4: `t_test.py::test_b` passes only";
    let (entries, _) = check("pytest", &[("+picked(test", B_FAILS)], &[]);
    assert_eq!(entries, [format!("{start} after another test: it fails by itself")]);
    let (entries, _) = check("pytest", &[("+picked(test_a,test_b)", B_FAILS)], &[]);
    assert_eq!(
        entries,
        [format!("{start} before another test: it fails after `t_test.py::test_a`")]
    );
}

#[test]
fn a_flaky_test_is_not_named() {
    let once = "t_test.py::test_b fails | t_test.py::test_b passes";
    let from_now_on =
        "t_test.py::test_a passes; t_test.py::test_b passes | t_test.py::test_b fails";
    for rows in [
        &[("+picked(test_a,test_b)", once)][..],
        &[("+picked(test_a,test_b)", B_FAILS), ("+picked(test_b)", once)],
        &[("+test_a", from_now_on)],
    ] {
        let (entries, runs) = check("pytest", rows, &[]);
        assert!(entries.is_empty() && runs > 1, "{rows:?}: {entries:?}");
    }
    assert_eq!(check("pytest", &[("+picked(test", B_FAILS)], &["t_test.py::test_b"]), (vec![], 1));
}
