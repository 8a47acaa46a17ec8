//! How the line proof reads the results of its variants, and how few test runs it needs.

use super::*;
use crate::proof::{LineClaim, LineProof, UnprovedReason, prove_lines};

const OLD: &str = "def add(a, b):\n    one(old1)\n    two(old2)\n    six(old3)\n";
const NEW: &str = "def add(a, b):\n    one(new1)\n    two(new2)\n    six(new3)\n";
const CAUGHT_BY_NEW: &str = "test_old.py::test_zero passes; test_new.py::test_new fails";
const CAUGHT_BY_OLD: &str = "test_old.py::test_zero fails; test_new.py::test_new passes";

/// A change of three statements, on whose variants the tests show what these rows say.
fn three_edits(rows: &[Row]) -> Example {
    let rows =
        [&[("-test_new", "test_old.py::test_zero passes")], rows, &[("", BOTH_PASS)]].concat();
    let change = [("calc.py", NEW), ("test_new.py", NEW_TEST)];
    Example::on(&[("calc.py", OLD), ("test_old.py", OLD_TEST)], &change, &rows)
}

impl Example {
    /// The line proof, for a suite that takes two seconds.
    fn lines(&self, flaky: &[&str], earlier: Option<&LineProof>) -> LineProof {
        self.with_proof_context(|context, before| {
            let after = &context.tests.run(TestRequest::new("the suite", &self.tree)).unwrap();
            let flaky = flaky.iter().map(|&it| it.into()).collect();
            let evidence = &Evidence { flaky, ..Evidence::default() };
            let (base, tree) = (&self.base, &self.tree);
            let earlier = earlier.map(|proof| (tree, proof));
            let suite_duration = Some(Duration::from_secs(2));
            let claim = LineClaim { base, tree, before, after, suite_duration, evidence, earlier };
            self.runs.borrow_mut().clear();
            prove_lines(context, &claim).unwrap()
        })
    }

    fn variants_tried(&self) -> Vec<String> {
        let runs = self.runs.borrow();
        runs.iter().filter_map(|it| it.strip_prefix("the tests without ")).map(Into::into).collect()
    }
}

fn named(proof: &LineProof) -> Vec<(usize, UnprovedReason)> {
    proof.unproved.iter().map(|it| (it.start.unwrap(), it.reason)).collect()
}

#[test]
fn survivors_meet_the_whole_suite_all_at_once() {
    let example = three_edits(&[("+old1", CAUGHT_BY_NEW)]);
    let proof = example.lines(&[], None);
    assert_eq!(named(&proof), [(3, UnprovedReason::Untested), (4, UnprovedReason::Untested)]);
    assert_eq!(
        example.variants_tried(),
        ["calc.py:2", "calc.py:3", "calc.py:4", "2 changed pieces"]
    );
    assert_eq!((proof.proved[0].start, &*proof.proved[0].test), (2, "test_new.py::test_new"));
}

#[test]
fn an_old_test_proves_only_the_survivor_that_it_notices() {
    let proof = three_edits(&[("+old2", CAUGHT_BY_OLD)]).lines(&[], None);
    assert_eq!(named(&proof), [(2, UnprovedReason::Untested), (4, UnprovedReason::Untested)]);
    assert_eq!((proof.proved[0].start, &*proof.proved[0].test), (3, "test_old.py::test_zero"));
}

#[test]
fn a_variant_that_does_not_build_or_does_not_end_proves_nothing() {
    for shown in ["test_new.py does not load", "times out", "is killed"] {
        let rows = [
            ("+old1", shown),
            ("+old2", shown),
            ("+old3", shown),
            ("+False", shown),
            ("+raise", shown),
        ];
        let proof = three_edits(&rows).lines(&[], None);
        assert_eq!(named(&proof), [2, 3, 4].map(|line| (line, UnprovedReason::NotChecked)));
        assert_eq!(proof.proved, []);
    }
}

#[test]
fn old_code_that_lacks_a_name_shows_nothing_so_the_new_code_is_broken() {
    let rows = [
        ("+old1", "test_new.py::test_new lacks code"),
        ("+old2", CAUGHT_BY_NEW),
        ("+old3", CAUGHT_BY_NEW),
    ];
    let proof = three_edits(&rows).lines(&[], None);
    assert_eq!(proof.unproved[0].to_string(), "calc.py:2: no test fails without `one(new1)`");
}

#[test]
fn a_flaky_test_proves_nothing() {
    let proof = three_edits(&[("+old1", CAUGHT_BY_OLD)]).lines(&["test_old.py::test_zero"], None);
    assert_eq!(proof.proved, []);
}

#[test]
fn what_an_earlier_proof_decided_is_not_tried_again() {
    let example = three_edits(&[("+old1", CAUGHT_BY_NEW), ("+old3", CAUGHT_BY_NEW)]);
    let first = example.lines(&[], None);
    assert_eq!(example.lines(&[], Some(&first)), first);
    assert_eq!(example.variants_tried(), [""; 0]);
}

#[test]
fn several_edits_that_no_test_needs_are_a_rewrite_if_the_variables_changed() {
    let rows = [
        ("-test_new", "test_old.py::test_zero passes"),
        ("+False", CAUGHT_BY_OLD),
        ("", BOTH_PASS),
    ];
    let new = format!("{}    return total\n", NEW.replace("six", "total = six"));
    let old = format!("{OLD}    return None\n");
    let change = [("calc.py", &*new), ("test_new.py", NEW_TEST)];
    let proof = Example::on(&[("calc.py", &old), ("test_old.py", OLD_TEST)], &change, &rows)
        .lines(&[], None);
    assert_eq!((proof.proved[0].start, proof.proved[0].end), (2, 4));
}
