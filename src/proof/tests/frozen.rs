//! Test code that the coder adds may not do the work of its source, or of the writer's tests.

use super::*;

/// [`FIX`] with a further test from the coder. The arguments say what the suite shows with that
/// test and without it.
fn with_coders_test(with: &'static str, without: &'static str) -> Example {
    let change =
        [FIX, &[("test_more.py", "def test_more():\n    assert add(1, 1) == 2\n")]].concat();
    let rows = [("+fixed +test_more", with), ("+fixed", without), RED, ON_BASE];
    let example = Example::new(&change, &rows);
    Example { frozen: Some(example.base_with(&[("test_new.py", NEW_TEST)])), ..example }
}

const ALL_PASS: &str =
    "test_old.py::test_zero passes; test_new.py::test_new passes; test_more.py::test_more passes";

#[test]
fn the_writers_tests_must_pass_without_the_coders() {
    assert_eq!(with_coders_test(ALL_PASS, BOTH_PASS).accepted(), ["test_new.py::test_new"]);
    let needs_help = with_coders_test(ALL_PASS, "test_new.py::test_new fails");
    assert_eq!(needs_help.rejected(), Fault::Failing);
    let does_not_load = with_coders_test(ALL_PASS, "test_new.py does not load");
    assert_eq!(does_not_load.rejected(), Fault::DoesNotLoad);
}

#[test]
fn the_coders_tests_do_not_stand_in_for_the_writers() {
    let only_its_own = "test_old.py::test_zero passes; test_more.py::test_more passes";
    assert_eq!(with_coders_test(only_its_own, BOTH_PASS).rejected(), Fault::Silenced);
}
