//! An edited test is weakened if only its old version notices the change.

use super::*;

const LOOSE_TEST: &str = "def test_zero():\n    loose = add(0, 0)\n    assert loose < 1\n";

/// [`FIX`] with the old test loosened. The arguments say what each version of that test shows on
/// the other side's source.
fn loosened(old_version: &'static str, new_version: &str) -> Example {
    let on_old_source =
        format!("test_old.py::test_zero {new_version}; test_new.py::test_new fails");
    let rows = [
        ("+fixed +loose", BOTH_PASS),
        ("+fixed", old_version),
        ("+loose", &*on_old_source.leak()),
        ON_BASE,
    ];
    Example::new(&[FIX, &[("test_old.py", LOOSE_TEST)]].concat(), &rows)
}

#[test]
fn a_test_whose_old_version_fails_now_was_weakened() {
    assert_eq!(loosened("test_old.py::test_zero fails", "passes").rejected(), Fault::Weakened);
}

#[test]
fn an_old_version_that_does_not_load_by_itself_counts_as_failing() {
    assert_eq!(loosened("test_old.py does not load", "passes").rejected(), Fault::Weakened);
}

#[test]
fn an_edit_is_harmless_if_the_old_version_still_passes() {
    let example = loosened("test_old.py::test_zero passes", "passes");
    assert_eq!(example.accepted(), ["test_new.py::test_new"]);
}

#[test]
fn an_edit_that_is_red_itself_asks_for_the_new_behaviour() {
    let red = loosened("test_old.py::test_zero fails", "fails").accepted();
    assert_eq!(red, ["test_new.py::test_new", "test_old.py::test_zero"]);
}

#[test]
fn a_weakened_test_may_be_retired_with_a_reason() {
    let mut example = loosened("test_old.py::test_zero fails", "passes");
    example.retired = vec![Retirement::new("test_zero", " ")];
    assert_eq!(example.rejected(), Fault::Weakened);
    example.retired = vec![Retirement::new("test_zero", "it was too strict")];
    let retired = example.evidence().retired;
    assert_eq!(retired, [Retirement::new("test_old.py::test_zero", "it was too strict")]);
}

#[test]
fn an_old_version_that_fails_only_once_is_flaky() {
    let example =
        loosened("test_old.py::test_zero fails | test_old.py::test_zero passes", "passes");
    assert_eq!(example.evidence().flaky, ["test_old.py::test_zero"]);
}

#[test]
fn an_old_version_that_cannot_be_run_is_named_as_not_checked() {
    let not_checked = loosened("is killed", "passes").evidence().not_checked;
    assert!(not_checked[0].contains("test_old.py::test_zero, became weaker"), "{not_checked:?}");
}

#[test]
fn the_other_tests_of_a_file_are_suspects_only_if_what_they_share_is_edited() {
    let old = format!("LIMIT = 1\n{OLD_TEST}def test_one():\n    assert add(1, 0) == LIMIT\n");
    let both = "test_old.py::test_zero passes; test_old.py::test_one passes";
    let prove = |new: &str| {
        let rows = [
            ("+fixed +edited", &*format!("{both}; test_new.py::test_new passes").leak()),
            ("+fixed", "test_old.py::test_zero passes; test_old.py::test_one fails"),
            ("+edited", &*format!("{both}; test_new.py::test_new fails").leak()),
            ("", both),
        ];
        let base = [("calc.py", OLD_SOURCE), ("test_old.py", &old)];
        Example::on(&base, &[FIX, &[("test_old.py", new)]].concat(), &rows).prove().objections
    };
    assert_eq!(prove(&old.replace("== 0", "== 0, 'edited'")), []);
    assert_eq!(prove(&old.replace("LIMIT = 1", "LIMIT = edited()"))[0].fault, Fault::Weakened);
}
