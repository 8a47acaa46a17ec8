//! Red is seen, or it is not red.

use super::*;

/// A mutant of the fix has lost its sum.
const ON_MUTANT: Row = ("+fixed", "test_old.py::test_zero passes; test_new.py::test_new fails");

/// [`FIX`], where the old source with the new test shows this.
fn with_old_source(shows: &'static str) -> Example {
    let rows = [("+fixed +a+b", BOTH_PASS), ON_MUTANT, ("+test_new", shows), ON_BASE];
    let source = NEW_SOURCE.replace("a + b", "a+b");
    Example::new(&[("calc.py", &source), ("test_new.py", NEW_TEST)], &rows)
}

#[test]
fn a_test_that_fails_or_does_not_load_on_the_old_source_is_red() {
    for shows in ["test_new.py::test_new fails", "test_new.py does not load"] {
        assert_eq!(with_old_source(shows).accepted(), ["test_new.py::test_new"], "{shows}");
    }
}

#[test]
fn a_test_that_was_not_seen_to_fail_is_not_red() {
    for shows in [
        "test_new.py::test_new passes",
        "test_new.py::test_new is skipped",
        "",
        "is killed",
        "exits with no word of why",
        "test_old.py does not load",
    ] {
        assert_eq!(with_old_source(shows).rejected(), Fault::NeverRed, "{shows}");
    }
}

#[test]
fn a_run_without_a_report_is_red_if_it_blames_the_new_test_and_works_without_it() {
    assert_eq!(with_old_source("exits error in test_new.py").accepted(), ["test_new.py::test_new"]);
    let mut example = with_old_source("exits error in test_new.py");
    example.rows[3] = ("", "test_old.py::test_zero passes | exits error in the machine");
    assert_eq!(example.rejected(), Fault::NeverRed);
}

#[test]
fn a_run_without_a_report_may_blame_a_name_that_the_change_brings() {
    let naming = |shows| {
        let source = format!("{OLD_SOURCE}def mul(a, b):\n    return a*b\n");
        let test = "def test_new():\n    assert mul(add(2, 0), 3) == 6\n";
        let rows = [("+a*b", BOTH_PASS), ("+mul(a,", ON_MUTANT.1), ("+test_new", shows), ON_BASE];
        Example::new(&[("calc.py", &source), ("test_new.py", test)], &rows)
    };
    assert_eq!(naming("exits undefined symbol `mul`").accepted(), ["test_new.py::test_new"]);
    assert_eq!(naming("exits undefined symbol `add`").rejected(), Fault::NeverRed);
}

#[test]
fn a_test_behind_a_file_that_does_not_load_is_run_without_that_file() {
    let change =
        [FIX, &[("test_other.py", "def test_other():\n    assert add(0, 0) < 1\n")]].concat();
    let all = "test_old.py::test_zero passes; test_new.py::test_new passes; test_other.py::test_other passes";
    let rows = [
        ("+fixed", all),
        ("+test_new", "test_new.py does not load"),
        ("+test_other", "test_other.py::test_other passes"),
        ON_BASE,
    ];
    assert_eq!(Example::new(&change, &rows).prove().evidence.red_green, ["test_new.py::test_new"]);
}

#[test]
fn a_hang_is_red_if_it_comes_again_and_goes_with_the_test() {
    assert_eq!(with_old_source("times out").accepted(), ["test_new.py::test_new"]);
    let slow_once = with_old_source("times out | test_new.py::test_new passes");
    assert_eq!(slow_once.rejected(), Fault::NeverRed);
    let mut hangs_anyway = with_old_source("times out");
    hangs_anyway.rows[3] = ("", "test_old.py::test_zero passes | times out");
    assert_eq!(hangs_anyway.rejected(), Fault::NeverRed);
}

#[test]
fn a_test_that_only_sat_behind_a_hang_is_not_red() {
    let tests = format!("{NEW_TEST}def test_later():\n    assert add(0, 0) < 1\n");
    let rows = [
        (
            "+fixed",
            "test_old.py::test_zero passes; test_new.py::test_new passes; test_new.py::test_later passes",
        ),
        ("+test_new", "times out"),
        ("+test_later", "test_new.py::test_later passes"),
        ON_BASE,
    ];
    let example = Example::new(&[("calc.py", NEW_SOURCE), ("test_new.py", &tests)], &rows);
    assert_eq!(example.accepted(), ["test_new.py::test_new"]);
}

#[test]
fn an_id_that_changes_in_each_run_is_red_only_if_it_failed() {
    let rows = [(
        "",
        "test_old.py::at-12:00 passes | test_old.py::at-12:01 passes | test_old.py::at-12:02 passes",
    )];
    assert_eq!(Example::new(&[("calc.py", NEW_SOURCE)], &rows).rejected(), Fault::NeverRed);
    let rows = [
        ("+fixed", "test_old.py::test_zero passes; test_new.py::at-1 passes"),
        ("+test_new", "test_new.py::at-2 fails"),
        ON_BASE,
    ];
    assert_eq!(Example::new(FIX, &rows).accepted(), ["test_new.py::at-1"]);
}

#[test]
fn red_that_a_run_saw_stands_for_the_same_test_and_is_flagged() {
    let mut example = with_old_source("test_new.py::test_new raises");
    assert_eq!(example.preview_red(&[("test_new.py", NEW_TEST)]).failing_tests.len(), 1);
    example.rows[2].1 = "test_new.py::test_new passes";
    let evidence = example.prove().evidence;
    assert_eq!(evidence.red_green, ["test_new.py::test_new"]);
    assert!(evidence.caveats[0].contains("passes there now"));
}

#[test]
fn red_that_a_run_saw_does_not_stand_for_an_edited_test() {
    let mut example = with_old_source("test_new.py::test_new fails");
    example.preview_red(&[("test_new.py", &NEW_TEST.replace('5', "6"))]);
    example.rows[2].1 = "test_new.py::test_new passes";
    assert_eq!(example.rejected(), Fault::NeverRed);
}

#[test]
fn the_preview_lets_a_coder_start_only_on_what_may_be_red() {
    for (shows, may_be_red) in [
        ("exits error in test_new.py", true),
        ("times out", true),
        ("exits with no word of why", false),
        ("is killed", false),
    ] {
        let preview = with_old_source(shows).preview_red(&[("test_new.py", NEW_TEST)]);
        assert_eq!(
            (!preview.failing_tests.is_empty(), preview.objections.is_empty()),
            (may_be_red, may_be_red),
            "{shows}"
        );
    }
}

#[test]
fn an_old_failure_is_cured_only_if_it_fails_and_passes_twice() {
    let cure = |on_base| {
        let rows = [("+fixed", "test_old.py::test_zero passes"), ("", on_base)];
        Example::new(&[("calc.py", NEW_SOURCE)], &rows)
    };
    assert_eq!(cure("test_old.py::test_zero fails").accepted(), ["test_old.py::test_zero"]);
    let by_chance = cure(
        "test_old.py::test_zero fails | test_old.py::test_zero fails | test_old.py::test_zero passes",
    );
    assert_eq!(by_chance.rejected(), Fault::NeverRed);
}

#[test]
fn a_test_that_fails_alone_on_any_source_is_not_red() {
    let rows =
        [("+test_new +whole", BOTH_PASS), ("+test_new", "test_new.py::test_new fails"), ON_BASE];
    assert_eq!(Example::new(FIX, &rows).rejected(), Fault::NeverRed);
}

#[test]
fn source_without_a_test_is_rejected_unrun_unless_it_may_bring_or_cure_one() {
    let runs_for = |file, on_base| {
        let example = Example::new(&[("calc.py", NEW_SOURCE), file], &[("", on_base)]);
        assert_eq!(example.rejected(), Fault::NeverRed);
        example.runs.borrow().len()
    };
    assert_eq!(runs_for(("more.py", OLD_SOURCE), ON_BASE.1), 1);
    let has_failure = "test_old.py::test_zero passes; test_old.py::test_one fails";
    assert!(runs_for(("more.py", OLD_SOURCE), has_failure) > 1);
    assert!(runs_for(("more.py", "def check_one(): pass\n"), "test_old.py::check_zero passes") > 1);
    assert!(runs_for(("pyproject.toml", "[project]\nname = 'calc'\n"), ON_BASE.1) > 1);
}
