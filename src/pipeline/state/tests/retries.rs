//! Who gets the work back when a gate objects, and when the run gives up.

use super::*;

#[test]
fn a_call_without_an_answer_is_made_again_and_costs_no_iteration() {
    let failure = json!({"failure": {"kind": "crash", "message": "It broke."}});
    let run = run("simple_fix").until(CODE).call(Role::Coder, failure).assert_at(CODE);
    assert!(run.is_before_coder());
    assert_eq!(run.attempt_of(Role::Coder), 2);
}

#[test]
fn failing_tests_get_the_reviewers_notes_before_the_coder_tries_again() {
    let run = run("simple_fix").fails_proof(objection("failing")).assert_at(FAILURE_NOTES);
    let run = run.succeed().assert_at(CODE);
    assert_eq!(run.progress.work.failure_notes.as_deref(), Some("Look."));
    assert_eq!(run.complaints(Role::Coder), ["test_a fails"]);
    let run = run.succeed();
    assert!(run.progress.work.failure_notes.is_none() && run.complaints(Role::Coder).is_empty());
}

#[test]
fn each_fault_goes_to_the_role_that_can_mend_it() {
    for (route, fault, stage) in [
        ("simple_fix", "no_change", CODE),
        ("simple_fix", "flaky", TESTS),
        ("simple_fix", "never_red", TESTS),
        ("chore", "weakened", CODE),
        ("chore", "never_red", TESTS),
        ("refactor", "no_tests", CODE),
    ] {
        assert_eq!(*run(route).fails_proof(objection(fault)).stage(), stage, "{route} {fault}");
    }
}

#[test]
fn the_coder_is_called_after_the_test_writer_only_if_it_has_a_complaint_too() {
    let at_proof = run("simple_fix").until(Prove);
    let path = at_proof.clone().green(&[objection("flaky")]).path();
    assert!(path.starts_with("Tests ScreenEdit PreviewRed Prove"), "{path}");
    let path = at_proof.green(&[objection("flaky"), objection("failing")]).path();
    assert!(path.starts_with("Tests ScreenEdit PreviewRed Code"), "{path}");
}

#[test]
fn the_coders_attempts_run_out() {
    run("simple_fix")
        .rejected()
        .assert_rejected("a gate still objects after the coder's 2 attempts", CODE);
}

#[test]
fn the_test_writers_attempts_run_out() {
    let bad_tests = |run: ScriptedRun| {
        run.until(PreviewRed).red(json!({"objections": [objection("asserts_nothing")]}))
    };
    bad_tests(bad_tests(run("simple_fix")).assert_at(TESTS))
        .assert_rejected("a gate still objects after the test-writer's 2 attempts", TESTS);
}

#[test]
fn an_edit_with_a_secret_or_a_refused_file_goes_back_to_its_author() {
    let tests = run("simple_fix").until(ScreenEdit(Role::TestWriter));
    tests.screened(json!({"secrets": [objection("secret")], "frozen": ["code"]})).assert_at(TESTS);
    let code = run("simple_fix").until(ScreenEdit(Role::Coder));
    code.screened(json!({"refused": [objection("too_large")]})).assert_at(CODE);
}

#[test]
fn a_blocked_coder_rejects_the_run_at_once() {
    let run = run("chore").until(CODE).code(json!({"blocked": "No access."}));
    run.assert_rejected("the coder says that it is blocked: No access.", CODE);
}

#[test]
fn an_agent_that_repeats_itself_gives_way_to_the_next() {
    let same = json!({"answer": {"code": {"summary": ""}}, "tree_after": "the same"});
    let fail = |run: ScriptedRun| {
        run.until(CODE).call(Role::Coder, same.clone()).fails_proof(objection("no_change"))
    };
    let reason = "the coder handed in the same tree with the same failures twice";
    let run = fail(fail(run_with(json!({"max_iterations": 9})))).assert_at(CODE);
    assert_eq!(run.notices, [format!("{reason}, so b takes over")]);
    fail(fail(run)).assert_rejected(reason, CODE);
}
