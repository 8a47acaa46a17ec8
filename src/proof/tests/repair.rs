//! A change to a base whose tests cannot run.

use super::*;
use crate::proof::RedStatus;

const PASSES: &str = "test_old.py::test_zero passes";
const CRASHES: Row = ("", "exits in test_old.py");

fn repair(change: Files, rows: &[Row]) -> Example {
    Example { is_repair: true, ..Example::new(change, rows) }
}

#[test]
fn a_repair_is_waived_and_nothing_counts_as_red() {
    let evidence =
        repair(&[("calc.py", NEW_SOURCE)], &[("+fixed", PASSES), CRASHES]).prove().evidence;
    assert_eq!(
        (evidence.red_status, evidence.red_green.len(), evidence.passed),
        (Some(RedStatus::Waived), 0, 1)
    );
}

#[test]
fn removing_the_test_that_crashes_is_no_repair_unless_it_is_retired() {
    let change = [FIX, &[("test_old.py", "")]].concat();
    let rows = [
        ("+fixed +test_zero", "test_old.py does not load"),
        ("+fixed", "test_new.py::test_new passes"),
        CRASHES,
    ];
    let mut example = repair(&change, &rows);
    assert_eq!(example.rejected(), Fault::DoesNotLoad);
    example.retired.push(Retirement::new("test_old.py", "it is obsolete"));
    assert_eq!(example.accepted(), [""; 0]);
}

#[test]
fn settings_that_leave_the_crashing_test_out_are_no_repair() {
    let change = [FIX, &[("pytest.ini", "[pytest]\naddopts = --ignore test_old.py\n")]].concat();
    let rows = [("+addopts", "test_new.py::test_new passes"), CRASHES];
    assert_eq!(repair(&change, &rows).rejected(), Fault::Removed);
}

#[test]
fn a_repair_of_the_tests_alone_must_keep_each_of_them() {
    let mended = format!("from calc import add\n{OLD_TEST}");
    assert_eq!(
        repair(&[("test_old.py", &mended)], &[("+import", PASSES), CRASHES]).accepted(),
        [""; 0]
    );
    let rows = [("+test_new", "test_old.py::test_new passes"), CRASHES];
    assert_eq!(repair(&[("test_old.py", NEW_TEST)], &rows).rejected(), Fault::Removed);
}
