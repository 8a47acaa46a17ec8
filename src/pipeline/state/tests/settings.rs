//! `resume --new-settings`: which verdicts no longer count.

use serde_json::Value;

use super::*;

pub fn new_settings(fields: Value) -> Value {
    let settings = json!({
        "keys": [], "voids_proof": true, "voids_workspace": false, "max_iterations": 2,
        "allows_waivers": true, "blocks_old_failures": false,
    });
    json!({"new_settings": merged(settings, fields)})
}

#[test]
fn the_base_is_measured_again_and_the_run_goes_on_where_it_was() {
    let run = run("simple_fix").until(TESTS);
    let run = run.resumed(new_settings(json!({"voids_workspace": true})));
    assert_eq!(run.outdated, OutdatedSetup::Workspace);
    assert_eq!(run.baseline(&[]).assert_at(TESTS).outdated, OutdatedSetup::Nothing);
}

#[test]
fn a_stage_that_a_verdict_led_to_is_taken_back() {
    for (paused_at, next) in [
        (PreviewRed, PreviewRed),
        (CODE, ScreenEdit(Role::TestWriter)),
        (Prove, Prove),
        (Commit, ScreenEdit(Role::Coder)),
        (Review, Prove),
    ] {
        run("simple_fix").until(paused_at).resumed(new_settings(json!({}))).assert_at(next);
    }
}

#[test]
fn a_revision_stands_if_the_reviewer_asked_for_it_but_not_if_an_analyser_did() {
    let reviewed = run("chore").until(Review).reviewed(Role::Reviewer, &[("major", "code")]);
    reviewed.resumed(new_settings(json!({}))).assert_at(CODE);
    let analysed = run("chore").until(Analyse).analysed(&[("lint", "code")]);
    analysed.resumed(new_settings(json!({}))).assert_at(Prove);
}

#[test]
fn an_accepted_run_has_no_proof_until_it_has_passed_every_gate_again() {
    let run = run("simple_fix").accepted().resumed(new_settings(json!({})));
    assert_eq!(run.red_status(), None);
    assert_eq!(run.clone().path(), "Prove Commit Analyse ProveLines Review");
    assert_eq!(run.until(Accept).red_status(), Some(RedStatus::RedGreen));
}

#[test]
fn a_follow_up_is_proved_from_the_base_as_well() {
    let follow_up = run("chore").accepted().resumed(json!({"note": "More."})).until(Prove);
    let path = follow_up.resumed(new_settings(json!({}))).path();
    assert_eq!(path, "Prove Commit Prove Commit Analyse ProveLines Review");
}

#[test]
fn a_new_limit_has_a_rejected_attempt_judged_again() {
    let limit = new_settings(json!({"voids_proof": false, "max_iterations": 5}));
    let run = run("simple_fix").rejected().resumed(limit).assert_at(ScreenEdit(Role::Coder));
    assert_eq!((run.start.max_iterations, run.outdated), (5, OutdatedSetup::Nothing));
}

#[test]
fn a_run_that_old_failures_blocked_can_begin() {
    let blocked = run_with(json!({"blocks_old_failures": true})).baseline(&["test_old"]);
    blocked
        .resumed(new_settings(json!({})))
        .assert_at(Baseline)
        .baseline(&["test_old"])
        .assert_at(TESTS);
}
