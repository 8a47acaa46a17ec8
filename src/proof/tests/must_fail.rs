//! A test that is planted to fail must fail.

use super::*;
use crate::proof::Probe;

/// [`FIX`], where the run with the planted test shows this.
fn with_plant(shows: &'static str) -> Example {
    Example::new(FIX, &[("+planted", shows), ("+fixed", BOTH_PASS), RED, ON_BASE])
}

#[test]
fn the_probe_passes_if_the_planted_test_fails() {
    let example = with_plant("test_new.py::test_new passes; test_new.py::PLANT fails");
    assert_eq!(example.evidence().must_fail, Probe::Pass);
}

#[test]
fn a_planted_test_that_passes_or_is_skipped_stops_the_proof_early() {
    for shows in [
        "test_new.py::test_new passes; test_new.py::PLANT passes",
        "test_new.py::test_new passes; test_new.py::PLANT is skipped",
    ] {
        let example = with_plant(shows);
        assert_eq!(example.rejected(), Fault::CannotFail, "{shows}");
        assert!(!example.runs.borrow().contains(&"the whole suite".to_owned()));
    }
}

#[test]
fn a_planted_test_that_did_not_run_proves_nothing() {
    for shows in [
        "test_new.py::test_new passes",
        "test_new.py::test_new is skipped; test_new.py::PLANT is skipped",
    ] {
        let probe = with_plant(shows).evidence().must_fail;
        assert!(matches!(probe, Probe::NotChecked(_)), "{shows}: {probe:?}");
    }
}

#[test]
fn a_change_without_tests_gets_its_plant_in_an_old_file() {
    let rows = [("+planted", "test_old.py::PLANT passes"), ON_BASE];
    let example = Example { is_in_a_run: true, ..Example::new(&[("calc.py", NEW_SOURCE)], &rows) };
    let objections = example.prove().objections;
    assert_eq!((objections[0].fault, &*objections[0].subject), (Fault::CannotFail, "test_old.py"));
}

#[test]
fn a_failure_beside_the_plant_is_confirmed_without_it_before_anyone_is_blamed() {
    let rows = [("+fixed", "test_new.py::test_new fails"), ON_BASE];
    let example = Example { is_in_a_run: true, ..Example::new(FIX, &rows) };
    assert_eq!(example.rejected(), Fault::Failing);
    assert_eq!(
        example.runs.borrow()[1..],
        ["the new tests and a must-fail probe", "the new tests"]
    );
}
