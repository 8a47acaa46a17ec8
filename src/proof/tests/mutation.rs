//! The probe and the report read the run on a mutant in the same way.

use super::*;
use crate::proof::{Mark, MutationReport, Probe, test_mutants};

/// A fix whose test only lacked code on the old source, and which shows this on every mutant.
fn with_mutants(shows: &'static str) -> Example {
    let rows = [
        ("+return(a+b)", BOTH_PASS),
        ("+fixed", shows),
        ("+test_new", "test_new.py::test_new lacks code"),
        ON_BASE,
    ];
    let source = "def add(a, b):  # fixed\n    return(a+b)\n";
    Example::new(&[("calc.py", source), ("test_new.py", NEW_TEST)], &rows)
}

fn report_on(example: &Example) -> MutationReport {
    let (base, tree) = (&example.base, &example.tree);
    example.with_proof_context(|it, _| test_mutants(it, base, tree, &Evidence::default()).unwrap())
}

#[test]
fn a_failing_test_catches_a_mutant() {
    let example = with_mutants("test_new.py::test_new fails");
    assert_eq!(example.evidence().mutation, Probe::Pass);
    let report = report_on(&example);
    assert!(report.caught > 0 && report.statement().mark == Mark::Good, "{report:?}");
}

#[test]
fn tests_that_pass_on_every_mutant_assert_nothing() {
    let example = with_mutants(BOTH_PASS);
    assert_eq!(example.rejected(), Fault::AssertsNothing);
    let report = report_on(&example);
    assert!(report.caught == 0 && report.survivors[1].starts_with("calc.py:2: "), "{report:?}");
}

#[test]
fn a_mutant_on_which_the_tests_do_not_end_is_neither_caught_nor_a_survivor() {
    for shows in ["times out", "is killed", "test_new.py does not load"] {
        let example = with_mutants(shows);
        assert!(matches!(example.evidence().mutation, Probe::NotChecked(_)), "{shows}");
        let MutationReport { caught, survivors, timed_out, .. } = report_on(&example);
        assert_eq!((caught, survivors.len(), timed_out > 0), (0, 0, shows == "times out"));
    }
}
