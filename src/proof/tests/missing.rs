//! What becomes of an old test that no longer runs under its id.

use super::*;

#[test]
fn an_untouched_test_that_is_gone_was_silenced_unless_it_comes_and_goes_by_itself() {
    let gone = |on_base| {
        Example::new(FIX, &[("+fixed", "test_new.py::test_new passes"), RED, ("", on_base)])
    };
    assert_eq!(gone(ON_BASE.1).rejected(), Fault::Silenced);
    let by_itself = gone("test_old.py::test_zero passes | test_old.py::test_zero is skipped");
    assert_eq!(by_itself.evidence().flaky, ["test_old.py::test_zero"]);
}

#[test]
fn a_test_that_only_moved_is_neither_lost_nor_new() {
    let change = [FIX, &[("test_old.py", ""), ("test_moved.py", OLD_TEST)]].concat();
    let passes = "test_moved.py::test_zero passes; test_new.py::test_new passes";
    let on_old_source = "test_moved.py::test_zero fails; test_new.py::test_new fails";
    let example =
        Example::new(&change, &[("+fixed", passes), ("+test_new", on_old_source), ON_BASE]);
    assert_eq!(example.accepted(), ["test_new.py::test_new"]);
}

#[test]
fn a_test_may_be_split_as_long_as_its_parts_say_all_that_it_said() {
    let whole = "def test_zero():\n    assert add(0, 10) == 10\n    assert add(7, 1) == 8\n";
    let first = "def test_first():\n    assert add(0, 10) == 10\n";
    let split = |text: &str, passes| {
        let rows = [RED, ("+fixed +test_zero", ON_BASE.1), ("+fixed", passes), ON_BASE];
        let base = [("calc.py", OLD_SOURCE), ("test_old.py", whole)];
        Example::on(&base, &[FIX, &[("test_old.py", text)]].concat(), &rows)
    };
    let both = split(
        &format!("{first}def test_second():\n    assert add(7, 1) == 8\n"),
        "test_old.py::test_first passes; test_old.py::test_second passes; test_new.py::test_new passes",
    );
    assert_eq!(
        both.evidence().renamed,
        ["test_zero in test_old.py is now test_second, test_first"]
    );
    let half = split(first, "test_old.py::test_first passes; test_new.py::test_new passes");
    assert_eq!(half.rejected(), Fault::Removed);
}
