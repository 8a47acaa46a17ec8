//! What `resume` can ask for, and the user's edits during a pause.

use super::*;

#[test]
fn a_plain_resume_changes_no_stage() {
    run("simple_fix")
        .until(PreviewRed)
        .ended("interrupted")
        .resumed(json!({}))
        .assert_at(PreviewRed);
    let rejected = run("simple_fix").rejected();
    rejected.clone().resumed(json!({})).assert_at(rejected.stage().clone());
}

#[test]
fn from_goes_back_to_each_role() {
    let accepted = run("feature").accepted();
    for (role, stage) in [
        (Role::Triage, Ask(Question::Triage)),
        (Role::Researcher, Ask(Question::Research)),
        (Role::Architect, Ask(Question::Design)),
        (Role::Planner, Ask(Question::Plan)),
        (Role::TestWriter, TESTS),
        (Role::Coder, CODE),
        (Role::TestRun, Prove),
        (Role::Quality, Analyse),
        (Role::Reviewer, Review),
        (Role::Security, Analyse),
    ] {
        assert!(accepted.check_rewind(role).is_ok(), "{role}");
        let run = accepted.clone().resumed(json!({"from": role})).assert_at(stage);
        assert_eq!(run.plan.is_empty(), role <= Role::Planner, "{role}");
        assert_eq!(run.progress.commits.is_empty(), role <= Role::Coder, "{role}");
    }
}

#[test]
fn from_cannot_skip_ahead() {
    let run = run("feature").until(TESTS);
    let reached: Vec<_> =
        Role::ALL.into_iter().filter(|it| run.check_rewind(*it).is_ok()).collect();
    assert_eq!(reached, Role::ALL[..5]);
    assert_eq!(reached.last(), Some(&Role::TestWriter));
}

#[test]
fn from_coder_keeps_the_tests_and_from_test_writer_does_not() {
    let (tests, accepted) = (run("simple_fix").until(CODE).tree(), run("simple_fix").accepted());
    assert_eq!(accepted.clone().resumed(json!({"from": "coder"})).tree(), tests);
    assert_eq!(accepted.resumed(json!({"from": "test-writer"})).tree(), "base");
}

#[test]
fn from_security_keeps_the_review() {
    let run = run("feature").accepted().resumed(json!({"from": "security"})).until(Review);
    assert_eq!(run.open_reviews(), [Question::Audit]);
}

#[test]
fn from_tester_screens_a_blocked_coders_edit_first() {
    let blocked = run("chore").until(CODE).code(json!({"blocked": "No access."}));
    blocked.resumed(json!({"from": "tester"})).assert_at(ScreenEdit(Role::Coder));
}

#[test]
fn a_note_or_another_agent_gives_a_rejected_run_all_its_iterations_again() {
    for help in [json!({"note": "Try this."}), json!({"casting": {"coder": ["c"]}})] {
        let run = run("simple_fix").rejected().resumed(help).assert_at(CODE);
        run.fails_proof(objection("failing")).assert_at(FAILURE_NOTES);
    }
}

#[test]
fn a_note_on_an_accepted_run_is_proved_from_the_accepted_tree() {
    let accepted = run("simple_fix").accepted();
    let follow_up = accepted.clone().resumed(json!({"note": "More."}));
    assert_eq!(*follow_up.red_base(), accepted.progress.tree);
    assert_eq!(
        follow_up.clone().path(),
        "Tests ScreenEdit Code ScreenEdit Prove Commit Analyse ProveLines Review"
    );
    assert_eq!(follow_up.accepted().red_base().to_string(), "base");
    run("chore").accepted().resumed(json!({"note": "More."})).assert_at(CODE);
}

#[test]
fn flags_have_a_rejected_attempt_judged_again_without_a_call() {
    let flags = json!({"flags": {"is_refactor": true, "retired": ["test_b"], "allowed": []}});
    let run = run("simple_fix").rejected().resumed(flags).assert_at(ScreenEdit(Role::Coder));
    assert_eq!(run.retirements()[0].test, "test_b");
    assert_eq!(run.until(Accept).red_status(), Some(RedStatus::Waived));
}

#[test]
fn an_edited_route_counts_until_the_first_attempt() {
    let feature = json!({"route": "feature"});
    run("simple_fix").until(TESTS).resumed(feature.clone()).assert_at(Ask(Question::Research));
    run("simple_fix").until(CODE).resumed(feature).assert_at(CODE);
}

#[test]
fn an_edited_plan_changes_only_the_steps_that_are_not_done() {
    let planned = run("feature").planned(&["behavior", "behavior"]);
    planned.clone().resumed(json!({"plan": plan(&["chore"])})).assert_at(CODE);
    let in_second_step = planned.until(Commit).succeed().until(CODE);
    let shortened = in_second_step.resumed(json!({"plan": plan(&["behavior"])})).assert_at(Prove);
    assert_eq!(shortened.progress.tree, *shortened.tip().1);
    let longer = json!({"plan": plan(&["behavior", "chore"])});
    assert_eq!(shortened.until(Review).resumed(longer).assert_at(CODE).step_number(), 2);
}

#[test]
fn the_users_edit_is_judged_by_every_gate_that_had_judged_the_tree() {
    for (paused_at, next) in [(CODE, CODE), (Commit, Prove), (Analyse, Prove), (Accept, Prove)] {
        let run = run("simple_fix").until(paused_at).edited().assert_at(next);
        assert!(!run.is_proved() && run.progress.assessment.review.is_none());
    }
    run("simple_fix").fails_proof(objection("failing")).edited().assert_at(Prove);
    let frozen =
        run("chore").until(ScreenEdit(Role::Coder)).screened(json!({"frozen": ["tests/a"]}));
    frozen.edited().assert_at(ScreenEdit(Role::Coder));
}

#[test]
fn the_users_edit_of_the_tests_outlasts_going_back_to_the_coder() {
    let run = run("simple_fix").until(CODE).edited().accepted();
    assert_eq!(run.resumed(json!({"from": "coder"})).tree(), "edited");
}
