//! The line proof's stage, the requirements, and `tests.unproved = "block"`.

use super::settings::new_settings;
use super::*;

/// A run that blocks on unproved lines, and whose test writer left these in the gap round.
fn blocked(reasons: &[&str]) -> ScriptedRun {
    let run = run_with(json!({"blocks_unproved": true, "max_iterations": 3}));
    let run = run.until(ProveLines).lines(reasons);
    if run.progress.lines.round.is_some() { run.until(ProveLines).lines(reasons) } else { run }
}

fn with_requirements(route: &str) -> ScriptedRun {
    let triage = json!({"triage": {"route": route, "reason": "", "requirements": ["A", "B"]}});
    run_with(json!({"route": null})).succeed().answer(Role::Triage, triage)
}

#[test]
fn a_run_of_an_earlier_release_replays_without_it_and_has_it_once_resumed() {
    let old = run_with(json!({"proves_lines": false}));
    let resume = |run: ScriptedRun| run.resumed(json!({"proves_lines": true}));
    assert!(old.clone().path().ends_with("Commit Analyse Review"));
    resume(old.clone().accepted()).assert_at(Accept);
    assert_eq!(resume(old.clone().until(Review)).path(), "Review");
    assert_eq!(resume(old.until(Analyse)).path(), "Analyse ProveLines Review");
}

#[test]
fn a_tree_keeps_its_line_proof_unless_that_ran_out_of_time() {
    for (reasons, is_known) in [(&["stub"], true), (&["not_checked"], false)] {
        let accepted = run("simple_fix").until(ProveLines).lines(reasons).accepted();
        assert_eq!(accepted.clone().resumed(json!({"from": "reviewer"})).path(), "Review");
        let again = accepted.resumed(json!({"from": "quality"})).until(ProveLines);
        assert_eq!(again.known_line_proof().is_some(), is_known);
    }
}

#[test]
fn new_settings_and_the_users_edit_have_it_repeated() {
    let accepted = run("simple_fix").accepted();
    let anew = accepted.clone().resumed(new_settings(json!({}))).until(ProveLines);
    assert!(anew.progress.lines.last.is_none());
    let edited = accepted.edited().until(ProveLines);
    assert!(edited.known_line_proof().is_none() && edited.progress.lines.last.is_some());
}

#[test]
fn the_tests_that_cover_a_requirement_add_up_over_the_steps() {
    let covers = |number, test| json!({"covers": [{"requirement": number, "tests": [test]}]});
    let run = with_requirements("feature").planned(&["behavior"; 3]).tests(covers(1, "a"));
    let run = run.until(TESTS).tests(covers(1, "b")).until(TESTS).tests(covers(0, "c"));
    let tests: Vec<_> = run.requirements_with_tests().into_iter().map(|it| it.tests).collect();
    assert_eq!(tests, [vec!["a", "b"], vec![]]);
}

#[test]
fn requirements_count_only_on_a_route_with_red_and_the_user_can_edit_them() {
    assert!(with_requirements("chore").requirements_to_test().is_empty());
    assert!(with_requirements("refactor").requirements_to_test().is_empty());
    let edited = with_requirements("simple_fix").resumed(json!({"requirements": ["B"]}));
    assert_eq!(edited.requirements_to_test(), ["B"]);
}

#[test]
fn what_blocks_goes_to_the_role_that_can_mend_it_until_the_rounds_run_out() {
    let run = blocked(&["stub", "order", "not_checked"]).assert_at(TESTS);
    assert_eq!(run.complaints(Role::TestWriter), ["code:1: order"]);
    assert_eq!(run.complaints(Role::Coder), ["code:1: stub"]);
    run.clone().until(ProveLines).lines(&[]).assert_at(Review);
    let run = run.until(ProveLines).lines(&["stub"]).until(ProveLines).lines(&["stub"]);
    run.assert_rejected("the line proof still objects after 3 rounds", CODE);
}

#[test]
fn lines_for_which_the_writer_finds_no_test_go_to_the_coder() {
    let run = blocked(&["untested"]).assert_at(TESTS);
    let tree = run.tree();
    let reply = json!({"answer": {"tests": {"summary": "", "retired": []}}, "tree_after": tree});
    run.call(Role::TestWriter, reply).until(ProveLines).lines(&["untested"]).assert_at(CODE);
}

#[test]
fn lines_that_were_not_checked_reject_at_once_and_more_time_has_them_tried_again() {
    let reason = "some lines were not checked, and tests.unproved is \"block\"";
    let more_time = new_settings(
        json!({"keys": ["limits.proof_time"], "voids_proof": false, "blocks_unproved": true}),
    );
    let rejected = blocked(&["not_checked"]).assert_rejected(reason, ProveLines).ended("rejected");
    assert!(rejected.resumed(more_time.clone()).assert_at(ProveLines).known_line_proof().is_none());
    blocked(&["not_checked", "stub"]).assert_at(CODE).resumed(more_time).assert_at(ProveLines);
}

#[test]
fn the_key_can_be_taken_back() {
    let run = blocked(&["not_checked"]).ended("rejected").resumed(new_settings(json!({})));
    run.until(ProveLines).lines(&["not_checked"]).assert_at(Review);
}
