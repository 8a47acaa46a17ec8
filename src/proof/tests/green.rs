//! Who is blamed for a test that fails or is gone.

use super::*;

/// [`FIX`], where the old test has these outcomes with and without it, one run after the other.
fn with_old_test(with: &[&str], without: &[&str]) -> Example {
    let runs = |outcomes: &[&str], rest: &str| -> &'static str {
        let runs = outcomes.iter().map(|it| format!("test_old.py::test_zero {it}{rest}"));
        runs.collect::<Vec<_>>().join(" | ").leak()
    };
    // The first run with the change is the must-fail probe's, which leaves the old test out.
    let with = runs(&[&["passes"], with].concat(), "; test_new.py::test_new passes");
    Example::new(FIX, &[RED, ("+fixed", with), ("", runs(without, ""))])
}

#[test]
fn a_change_is_blamed_for_an_old_test_that_keeps_failing() {
    assert_eq!(with_old_test(&["fails"], &["passes"]).rejected(), Fault::Failing);
}

#[test]
fn one_unlucky_pair_of_runs_blames_nothing() {
    let evidence = with_old_test(&["fails", "fails", "passes"], &["passes"]).prove().evidence;
    assert_eq!(
        (evidence.flaky, evidence.red_status.is_some()),
        (vec!["test_old.py::test_zero".into()], true)
    );
}

#[test]
fn an_old_failure_is_excused_with_its_cause() {
    let evidence = with_old_test(&["raises"], &["raises"]).prove().evidence;
    assert!(evidence.red_status.is_some());
    assert!(evidence.old_failure_causes["test_old.py::test_zero"].contains("no database"));
}

#[test]
fn a_failure_that_the_base_does_not_repeat_excuses_nothing() {
    assert_eq!(with_old_test(&["fails"], &["raises", "passes"]).rejected(), Fault::Failing);
}

#[test]
fn a_failure_with_other_dependencies_excuses_nothing() {
    let example = Example { has_own_dependencies: false, ..with_old_test(&["fails"], &["fails"]) };
    assert_eq!(example.rejected(), Fault::Failing);
}

#[test]
fn a_test_that_fails_alone_on_the_base_is_not_excused_by_that() {
    let mut example = with_old_test(&["fails"], &["passes"]);
    example.rows.insert(2, ("-whole", "test_old.py::test_zero fails"));
    assert_eq!(example.rejected(), Fault::Failing);
}

#[test]
fn another_attempt_on_the_same_tree_launders_no_failure() {
    let mut example = with_old_test(&["fails"], &["passes"]);
    assert_eq!(example.rejected(), Fault::Failing);
    example.rows[1].1 = "test_old.py::test_zero passes; test_new.py::test_new passes";
    assert_eq!(example.rejected(), Fault::Failing);

    let mut example = Example { is_in_a_run: true, ..with_old_test(&["passes"], &["passes"]) };
    let passes = std::mem::replace(&mut example.rows[1].1, "test_new.py::test_new fails");
    assert_eq!(example.rejected(), Fault::Failing);
    example.rows[1].1 = passes;
    assert_eq!(example.rejected(), Fault::Flaky);
}

#[test]
fn a_step_of_the_test_script_blames_only_the_change_that_broke_it() {
    let mut example = with_old_test(&["passes; lint fails"], &["passes"]);
    assert_eq!(example.rejected(), Fault::ScriptCheck);
    example.rows[2].1 = "test_old.py::test_zero passes; lint fails";
    assert!(example.prove().evidence.not_checked[0].contains("`lint`"));
}

/// [`FIX`], with `test_old.py` rewritten to hold `test_nothing`.
fn rewritten(text: &str, old_version: &'static str) -> Example {
    let rows = [
        RED,
        ("+fixed +test_zero", old_version),
        ("+fixed", "test_old.py::test_nothing passes; test_new.py::test_new passes"),
        ("", "test_old.py::test_zero passes"),
    ];
    Example::new(&[FIX, &[("test_old.py", text)]].concat(), &rows)
}

#[test]
fn a_renamed_test_is_reported_if_its_old_version_still_passes() {
    let extended = "def test_nothing():\n    assert add(0, 0) == 0\n    assert add(1, 0) == 1\n";
    let evidence = rewritten(extended, "test_old.py::test_zero passes").prove().evidence;
    assert_eq!(evidence.renamed, ["test_zero in test_old.py is now test_nothing"]);
    assert!(evidence.red_status.is_some());
    for old_version in ["test_old.py::test_zero fails", "test_old.py does not load", "is killed"] {
        assert_eq!(rewritten(extended, old_version).rejected(), Fault::Removed, "{old_version}");
    }
}

#[test]
fn a_test_that_says_something_else_is_no_successor() {
    for text in
        ["def test_nothing():\n    add(0, 0)\n", "def test_nothing():\n    assert add(7, 1) == 8\n"]
    {
        assert_eq!(
            rewritten(text, "test_old.py::test_zero passes").rejected(),
            Fault::Removed,
            "{text}"
        );
    }
}

#[test]
fn leave_to_edit_one_file_retires_no_test_of_another() {
    let change = [FIX, &[("test_old.py", ""), (".flake8", "[flake8]\n")]].concat();
    let rows = [
        ("+test_new -fixed", "test_new fails"),
        ("+fixed", "test_new passes"),
        ("", "test_zero passes"),
    ];
    let leave =
        |test: &str| vec![Retirement { whole_file: true, ..Retirement::new(test, "ruled") }];
    let mut example =
        Example { runner: "junit", retired: leave(".flake8"), ..Example::new(&change, &rows) };
    assert_eq!(example.rejected(), Fault::Removed);
    example.retired = leave("test_old.py");
    assert_eq!(example.accepted(), ["test_new"]);
}
