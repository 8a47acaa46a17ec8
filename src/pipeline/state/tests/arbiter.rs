//! Each request to the arbiter, granted and refused.

use super::*;

fn frozen_edit() -> ScriptedRun {
    let run =
        run("simple_fix").until(ScreenEdit(Role::Coder)).screened(json!({"frozen": ["tests/a"]}));
    run.asks_arbiter("the coder's edit of tests/a")
}

fn dispute(run: ScriptedRun) -> ScriptedRun {
    let run = run.until(CODE).code(json!({"dispute": {"test": "test_a", "reason": "Wrong."}}));
    run.assert_at(ScreenEdit(Role::Coder)).succeed().asks_arbiter("the coder's dispute of test_a")
}

fn untestable(run: ScriptedRun) -> ScriptedRun {
    run.until(TESTS).tests(json!({"untestable": "a comment"})).succeed()
}

fn with_reason(run: ScriptedRun) -> ScriptedRun {
    run.until(CODE).code(json!({"exception": "It has to."}))
}

#[test]
fn a_granted_edit_of_frozen_tests_retires_them() {
    let run = frozen_edit().ruling(true).assert_at(Prove);
    assert_eq!(run.progress.work.frozen_tree, run.progress.tree);
    assert!(matches!(run.retirements(), [it] if it.test == "tests/a" && it.whole_file));
}

#[test]
fn a_refused_edit_of_frozen_tests_is_undone_and_the_rest_is_judged() {
    let run = frozen_edit().ruling(false).assert_at(Prove);
    assert_eq!(run.tree(), "put back");
    let refusal = "the arbiter refused the coder's edit of tests/a, which was undone";
    assert_eq!(run.complaints(Role::Coder), [refusal]);
}

#[test]
fn an_upheld_dispute_goes_to_the_test_writer_and_a_refused_one_to_the_proof() {
    let upheld = dispute(run("simple_fix")).ruling(true).assert_at(TESTS);
    assert_eq!(upheld.complaints(Role::TestWriter), ["test_a is wrong"]);
    dispute(run("simple_fix")).ruling(false).assert_at(Prove);
}

#[test]
fn upheld_disputes_cost_no_attempt_but_cannot_go_on_for_ever() {
    let run = dispute(run_with(json!({"max_iterations": 1}))).ruling(true).assert_at(TESTS);
    let run = dispute(run.fails_proof(objection("failing"))).ruling(true);
    run.assert_rejected("a gate still objects after the test-writer's 1 attempt", TESTS);
}

#[test]
fn an_untestable_change_is_waived_only_if_the_arbiter_agrees() {
    let asked =
        untestable(run("simple_fix")).asks_arbiter("the claim that the change is untestable");
    let waived = asked.clone().ruling(true).assert_at(CODE);
    assert_eq!(waived.progress.work.waiver.as_deref(), Some("the change is untestable: a comment"));
    assert!(asked.ruling(false).assert_at(PreviewRed).expects_red());
}

#[test]
fn without_waivers_no_ruling_on_an_untestable_change_is_paid_for() {
    untestable(run_with(json!({"allows_waivers": false}))).assert_at(CODE);
}

#[test]
fn a_violation_goes_to_the_arbiter_if_the_coder_asks_or_insists() {
    let words = "an exception for `a-rule` in code";
    with_reason(run("simple_fix")).fails_proof(violation()).asks_arbiter(words);
    run("simple_fix")
        .fails_proof(violation())
        .assert_at(CODE)
        .fails_proof(violation())
        .asks_arbiter(words);
}

#[test]
fn a_granted_exception_is_for_that_file_and_the_proof_runs_again() {
    let run = with_reason(run("simple_fix")).fails_proof(violation()).ruling(true).assert_at(Prove);
    assert!(matches!(&run.progress.allowed[..], [it] if it.file.as_deref() == Some("code")));
}

#[test]
fn a_refused_exception_is_not_asked_for_again_until_the_user_adds_a_note() {
    let run = with_reason(run_with(json!({"max_iterations": 9}))).fails_proof(violation());
    let run = run.ruling(false).assert_at(CODE);
    assert_eq!(run.complaints(Role::Coder)[0], "the arbiter refused an exception");
    let run = with_reason(run).fails_proof(violation()).assert_at(CODE);
    let run = run.resumed(json!({"note": "Allow it."})).fails_proof(violation());
    assert!(matches!(run.stage(), Arbitrate(ArbiterRequest::Allow { .. })));
}

#[test]
fn no_exception_is_asked_for_while_something_else_is_wrong() {
    let run = with_reason(run("simple_fix")).until(Prove);
    run.green(&[violation(), objection("no_change")]).assert_at(CODE);
}

#[test]
fn a_run_of_a_release_without_exceptions_replays_without_them() {
    with_reason(run_with(json!({"allows_appeals": false})))
        .fails_proof(violation())
        .assert_at(CODE);
}

#[test]
fn a_ruling_on_a_suppression_leads_back_to_the_analysers_or_to_a_revision() {
    let run = with_reason(run("simple_fix")).until(Analyse).analysed(&[("suppressions", "code")]);
    run.clone().ruling(true).assert_at(Analyse);
    assert!(run.ruling(false).assert_at(CODE).progress.work.is_whole_change);
}
