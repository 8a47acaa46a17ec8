//! The path that each route and each kind of step takes if all goes well.

use super::*;

const STEP: &str = "Tests ScreenEdit PreviewRed Code ScreenEdit Prove Commit";
const STEP_WITHOUT_TESTS: &str = "Code ScreenEdit Prove Commit";

#[test]
fn triage_is_asked_only_if_the_user_names_no_route() {
    assert_eq!(run("simple_fix").path(), format!("Baseline {STEP} Analyse ProveLines Review"));
    let path = run_with(json!({"route": null})).path();
    assert_eq!(path, format!("Baseline Triage {STEP} Analyse ProveLines Review"));
}

#[test]
fn a_feature_is_planned_first_and_has_two_reviews() {
    let expected = format!("Baseline Research Design Plan {STEP} Analyse ProveLines Review Review");
    assert_eq!(run("feature").path(), expected);
}

#[test]
fn a_base_without_code_needs_no_researcher() {
    let path = run_with(json!({"route": "feature", "skips_researcher": true})).path();
    assert!(path.starts_with("Baseline Design Plan Tests"), "{path}");
}

#[test]
fn a_chore_has_no_test_writer_and_no_waiver() {
    let chore = run("chore").until(CODE);
    assert!(chore.progress.work.waiver.is_none() && !chore.expects_red());
    assert_eq!(chore.path(), format!("{STEP_WITHOUT_TESTS} Analyse ProveLines Review"));
}

#[test]
fn the_refactor_route_waives_red_whatever_the_plan_says() {
    let refactor = run("refactor").planned(&["behavior"]).assert_at(CODE).until(Accept);
    assert_eq!(refactor.red_status(), Some(RedStatus::Waived));
    assert_eq!(refactor.progress.evidence.waivers, ["the change is a refactor"]);
}

#[test]
fn several_steps_are_proved_again_as_a_whole() {
    let path = run("feature").planned(&["behavior", "chore"]).path();
    assert_eq!(
        path,
        format!("{STEP} {STEP_WITHOUT_TESTS} Prove Commit Analyse ProveLines Review Review")
    );
}

#[test]
fn each_step_starts_from_the_commit_before_it() {
    let first = run("feature").planned(&["behavior", "behavior"]).until(Commit);
    let second = first.clone().succeed().assert_at(TESTS);
    assert_eq!((second.step_number(), second.attempt_of(Role::Coder)), (2, 1));
    assert_eq!(second.step_base().to_string(), first.tree());
    assert_eq!((second.red_base().to_string().as_str(), second.red_status()), ("base", None));
}

#[test]
fn a_waived_step_stays_waived_in_the_proof_of_the_whole() {
    let run = run("feature").planned(&["behavior", "refactor"]).until(Accept);
    assert_eq!(run.red_status(), Some(RedStatus::Waived));
    assert_eq!(run.progress.evidence.waivers, ["step 2 is a refactor"]);
}

#[test]
fn code_that_came_with_the_tests_is_tried_before_a_coder_is_paid() {
    let early =
        run("simple_fix").until(PreviewRed).red(json!({"has_source": true})).assert_at(Prove);
    early.clone().green(&[]).assert_at(Commit);
    let failed = early.green(&[objection("failing")]).assert_at(CODE);
    assert!(failed.complaints(Role::Coder).is_empty());
}

#[test]
fn old_failures_reject_the_run_only_if_the_settings_say_so() {
    run("simple_fix").baseline(&["test_old"]).assert_at(TESTS);
    let blocked = run_with(json!({"blocks_old_failures": true})).baseline(&["test_old"]);
    assert!(!blocked.has_baseline());
    let reason = "tests fail before any change, and tests.known_failures is \"block\"";
    blocked.assert_rejected(reason, Baseline);
}

#[test]
fn the_roles_to_come_are_those_of_the_route() {
    use Role::*;
    let to_come = run("simple_fix").until(TESTS).roles_to_come();
    assert_eq!(to_come, [Coder, TestRun, Quality, Reviewer]);
    assert_eq!(run("feature").until(Analyse).roles_to_come(), [Reviewer, Security]);
}

#[test]
fn a_pause_is_due_once_and_also_after_a_role_that_the_route_skips() {
    let run = run_with(json!({"pause_after": "planner"}));
    assert_eq!(run.pause_due(), None);
    let run = run.until(TESTS);
    assert_eq!(run.pause_due(), Some(Role::Planner));
    assert_eq!(run.ended("paused").resumed(json!({})).pause_due(), None);
}
