//! The reading roles' turns before the baseline has ended.

use super::*;

fn tests_loaded(run: ScriptedRun) -> ScriptedRun {
    run.event(json!({"event": "tests_loaded", "commands": ["test"]}))
}

fn began(run: ScriptedRun, role: Role) -> ScriptedRun {
    run.event(json!({"event": "began", "role": role, "step": 1, "attempt": 1}))
}

#[test]
fn only_a_reading_role_that_needs_no_baseline_may_overlap() {
    assert!(run("feature").may_overlap() && run_with(json!({"route": null})).may_overlap());
    assert!(!run("feature").baseline(&[]).may_overlap());
    for fields in [
        json!({"route": "simple_fix"}),
        json!({"route": "chore"}),
        json!({"route": null, "blocks_old_failures": true}),
        json!({"route": null, "has_broken_base": true}),
        json!({"route": null, "place": {"home": "/home", "in_place": true}}),
        json!({"route": "feature", "pause_after": "triage"}),
    ] {
        assert!(!run_with(fields.clone()).may_overlap(), "{fields}");
    }
}

#[test]
fn the_baseline_stays_due_while_the_run_goes_on() {
    let early = tests_loaded(run("feature"));
    assert_eq!(early.overlapping_question(), Some(Question::Research));
    assert_eq!(early.test_commands, ["test"]);
    let planned = early.until(TESTS);
    assert_eq!(planned.overlapping_question(), None);
    assert!(planned.is_baseline_due && !planned.has_baseline());
    assert!(planned.check_rewind(Role::Triage).is_ok());
    let measured = planned.baseline(&["test_old"]).assert_at(TESTS);
    assert!(measured.has_baseline() && measured.plan.len() == 1);
    assert_eq!(measured.old_failures, ["test_old"]);
}

#[test]
fn tests_that_load_after_the_baseline_has_ended_change_nothing() {
    let late = tests_loaded(run("feature").baseline(&[])).assert_at(Ask(Question::Research));
    assert!(late.has_baseline() && late.test_commands.is_empty());
}

#[test]
fn the_tests_and_a_reading_role_are_at_work_together() {
    let both = began(tests_loaded(began(run("feature"), Role::TestRun)), Role::Researcher);
    assert_eq!(Vec::from_iter(both.running.keys()), [&Role::Researcher, &Role::TestRun]);
    assert_eq!(Vec::from_iter(both.baseline(&[]).running.keys()), [&Role::Researcher]);
}
