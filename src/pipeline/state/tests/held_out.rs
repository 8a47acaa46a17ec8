//! What `--thorough` adds: held-out tests and mutants.

use super::*;

fn thorough(route: &str) -> ScriptedRun {
    run_with(json!({"route": route, "is_thorough": true}))
}

fn failed_held_out_test() -> ScriptedRun {
    let failure = json!({"mistake": {"objection": objection("failing"), "without": "without it"}});
    let run = thorough("simple_fix").until(RunHeldOutTests).examined(failure);
    run.asks_arbiter("leave to drop the held-out test test_a")
}

#[test]
fn they_are_written_before_the_code_and_run_after_it_has_passed() {
    assert_eq!(
        thorough("simple_fix").path(),
        "Baseline Tests ScreenEdit PreviewRed HeldOutTests Code ScreenEdit Prove RunHeldOutTests \
         Prove Commit Analyse ProveLines Mutate Review"
    );
    assert_eq!(thorough("simple_fix").until(Accept).progress.held_out_files, ["held"]);
}

#[test]
fn a_step_without_red_has_none() {
    assert_eq!(
        thorough("chore").path(),
        "Baseline Code ScreenEdit Prove Commit Analyse ProveLines Mutate Review"
    );
    let waived = thorough("simple_fix").until(TESTS).tests(json!({"untestable": "a comment"}));
    waived.succeed().ruling(true).assert_at(CODE);
}

#[test]
fn if_they_add_nothing_the_tree_is_not_proved_again() {
    let run = thorough("simple_fix").until(RunHeldOutTests);
    let unchanged = json!({"tree": run.tree(), "files": []});
    run.examined(unchanged).assert_at(Commit);
}

#[test]
fn a_wrong_one_is_dropped_and_the_rest_run_again() {
    let run = failed_held_out_test().ruling(true).assert_at(RunHeldOutTests);
    assert_eq!(run.tree(), "without it");
    assert!(matches!(run.progress.work.held_out, HeldOutState::Revealed(_)));
    run.examined(json!({"tree": "without it"})).assert_at(Prove);
}

#[test]
fn one_that_is_upheld_sends_the_code_back_and_is_held_out_no_longer() {
    let run = failed_held_out_test().ruling(false).assert_at(CODE);
    assert_eq!(run.tree(), "with held");
    assert_eq!(run.path(), "Code ScreenEdit Prove Commit Analyse ProveLines Mutate Review");
}

#[test]
fn going_back_to_the_examiner_keeps_the_other_tests() {
    let tests = thorough("simple_fix").until(Ask(Question::HeldOutTests)).tree();
    let run = thorough("simple_fix").accepted();
    assert!(run.check_rewind(Role::Examiner).is_ok());
    assert_eq!(
        run.resumed(json!({"from": "examiner"})).assert_at(Ask(Question::HeldOutTests)).tree(),
        tests
    );
}

#[test]
fn the_users_edit_has_them_run_again_before_any_ruling() {
    failed_held_out_test().edited().assert_at(RunHeldOutTests);
    thorough("simple_fix").until(RunHeldOutTests).edited().assert_at(Prove);
}
