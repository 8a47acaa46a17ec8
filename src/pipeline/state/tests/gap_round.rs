//! The round in which the test writer closes the gaps that the line proof found.

use serde_json::Value;

use super::settings::new_settings;
use super::*;

/// A run with one iteration, at the start of a round for gaps with these reasons.
fn round(route: &str, reasons: &[&str]) -> ScriptedRun {
    let run = run_with(json!({"route": route, "max_iterations": 1}));
    run.until(ProveLines).lines(reasons).assert_at(TESTS)
}

fn untested() -> ScriptedRun {
    round("simple_fix", &["untested"])
}

fn changes_nothing(run: ScriptedRun, reply: Value) -> ScriptedRun {
    let (reply, tree) = (merged(json!({"summary": "", "retired": []}), reply), run.tree());
    run.call(Role::TestWriter, json!({"answer": {"tests": reply}, "tree_after": tree}))
}

/// Asserts that the round is given up, and that the run is then reviewed as it was before.
#[track_caller]
fn assert_dropped(run: ScriptedRun, reason: &str) {
    let proved = run.progress.lines.round.clone().unwrap().proved;
    let run = run.assert_at(DropGapTests(reason.into())).succeed().assert_at(Review);
    assert_eq!((&run.progress.tree, run.tip().1), (&proved.tree, &proved.tree));
    assert_eq!(run.progress.assessment.lines, proved.assessment.lines);
    assert!(run.notices[0].ends_with(reason) && run.is_proved());
    assert_eq!(run.path(), "Review");
}

#[test]
fn only_what_a_test_could_close_begins_it() {
    for reason in ["untested", "requirement", "reads_source", "order", "fitted"] {
        round("simple_fix", &[reason, "stub"]);
    }
    let others = ["not_checked", "stub", "litter", "import", "swallowed", "expectation"];
    run("simple_fix").until(ProveLines).lines(&others).assert_at(Review);
}

#[test]
fn it_needs_no_red_and_no_coder_on_any_route() {
    for route in ["simple_fix", "feature", "refactor", "chore"] {
        let path = round(route, &["untested"]).path();
        assert!(path.starts_with("Tests ScreenEdit Prove Commit Analyse ProveLines Review"));
    }
    assert!(round("refactor", &["untested"]).progress.work.waiver.is_some());
}

#[test]
fn there_is_one_for_the_run_and_one_for_each_follow_up() {
    let again = |run: ScriptedRun| run.until(ProveLines).lines(&["untested"]);
    let reviewed = again(again(run("simple_fix"))).assert_at(Review);
    let revised = again(reviewed.reviewed(Role::Reviewer, &[("major", "code")])).assert_at(Review);
    let follow_up = again(revised.accepted().resumed(json!({"note": "More."}))).assert_at(TESTS);
    again(follow_up).assert_at(Review);
}

#[test]
fn a_writer_that_adds_nothing_leads_straight_to_the_review() {
    for reply in [json!({}), json!({"untestable": "It is a log line."})] {
        let run = changes_nothing(untested(), reply).assert_at(Review);
        assert!(run.notices.is_empty() && run.attempt_of(Role::TestWriter) == 3);
    }
    let edited = untested().tests(json!({"untestable": "No way."}));
    assert_dropped(edited, "the test writer sees no test: No way.");
}

#[test]
fn tests_that_are_only_named_now_have_the_requirements_checked_again() {
    let triage = json!({"triage": {"route": "simple_fix", "reason": "", "requirements": ["A"]}});
    let run = run_with(json!({"route": null})).succeed().answer(Role::Triage, triage);
    let run = run.until(ProveLines).lines(&["requirement"]);
    let covers = json!({"covers": [{"requirement": 1, "tests": ["test_a"]}]});
    let run = changes_nothing(run, covers).assert_at(ProveLines);
    assert!(run.known_line_proof().is_some_and(|lines| lines.unproved.is_empty()));
}

#[test]
fn a_writers_mistake_gets_one_chance_whatever_the_limit() {
    for fault in ["flaky", "weakened", "does_not_load", "incomplete", "never_red", "setup"] {
        let once = untested().fails_proof(objection(fault)).assert_at(TESTS);
        let reason = once.complaints(Role::TestWriter)[0].to_owned();
        once.clone().until(ProveLines).lines(&[]).assert_at(Review);
        assert_dropped(changes_nothing(once.clone(), json!({})), &reason);
        assert_dropped(once.fails_proof(objection(fault)), &reason);
    }
}

#[test]
fn a_finding_in_the_new_tests_takes_their_commit_back() {
    let lint = |run: ScriptedRun| run.until(Analyse).analysed(&[("lint", "tests/a")]);
    let once = lint(untested()).assert_at(TESTS);
    let reason = once.complaints(Role::TestWriter)[0].to_owned();
    assert_dropped(lint(once), &reason);
}

#[test]
fn a_secret_or_an_edit_of_source_alone_is_a_mistake() {
    let secret =
        |run: ScriptedRun| run.succeed().screened(json!({"secrets": [objection("secret")]}));
    assert_dropped(secret(secret(untested())), "test_a holds a secret");
    let source = |run: ScriptedRun| {
        let kept = json!({"tree": run.tree(), "undone": ["code"], "has_syntax_error": false});
        run.succeed().screened(json!({"gap_tests": kept}))
    };
    assert_dropped(source(source(untested())), "only tests may be edited, and not code");
}

#[test]
fn tests_that_prove_less_than_before_are_dropped() {
    let run = untested().until(ProveLines).lines(&["untested", "untested"]);
    assert_dropped(run, "the tests prove less than before");
}

#[test]
fn a_failing_test_goes_to_the_coder_and_is_never_dropped() {
    let run = untested().fails_proof(objection("failing")).assert_at(CODE);
    assert_eq!(run.clone().path(), "Code ScreenEdit Prove Commit Analyse ProveLines Review");
    let reason = "a gate still objects after the coder's 1 attempt";
    run.fails_proof(objection("failing")).assert_rejected(reason, CODE);
}

#[test]
fn a_failing_test_is_not_dropped_for_a_mistake_beside_it() {
    let both = [objection("failing"), objection("does_not_load")];
    let once = untested().until(Prove).green(&both).assert_at(TESTS);
    changes_nothing(once, json!({})).until(Prove).green(&both).assert_at(CODE);
}

#[test]
fn a_failing_test_that_the_arbiter_finds_wrong_is_the_writers_mistake() {
    let dispute = |run: ScriptedRun| {
        let run = run.fails_proof(objection("failing"));
        run.code(json!({"dispute": {"test": "test_a", "reason": "No."}})).succeed().ruling(true)
    };
    assert_dropped(dispute(dispute(untested()).assert_at(TESTS)), "test_a is wrong");
}

#[test]
fn a_test_for_a_requirement_may_fail_to_load_unless_it_does_not_parse() {
    let unloaded = |run: ScriptedRun| run.fails_proof(objection("does_not_load"));
    let run = round("simple_fix", &["requirement"]);
    assert_dropped(unloaded(unloaded(run.clone()).assert_at(CODE)), "test_a does not load");
    let kept = json!({"tree": "kept", "undone": [], "has_syntax_error": true});
    unloaded(run.succeed().screened(json!({"gap_tests": kept}))).assert_at(TESTS);
}

#[test]
fn the_writer_cannot_retire_a_test_to_close_a_gap_in_the_lines() {
    let run = untested().tests(json!({"retired": [{"test": "test_b", "reason": "Old."}]}));
    assert!(run.retirements().is_empty());
}

#[test]
fn the_users_edit_is_never_dropped_with_it() {
    untested().edited().until(ProveLines).lines(&["untested"]).assert_at(TESTS);
    let run = untested().fails_proof(objection("flaky")).edited();
    assert!(run.progress.lines.round.is_none());
}

#[test]
fn the_tree_before_it_is_proved_again_under_new_settings() {
    let run = untested().fails_proof(objection("flaky")).resumed(new_settings(json!({})));
    let dropped = run.fails_proof(objection("flaky")).succeed();
    assert_eq!(dropped.path(), "Prove Commit Analyse ProveLines Review");
}
