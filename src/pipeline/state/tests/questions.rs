//! A role's questions to the user.

use super::*;

/// The role whose turn it is asks, and leaves the files as they are unless it `edits`.
fn asks(run: ScriptedRun, edits: bool) -> ScriptedRun {
    let role = run.stage().role().unwrap();
    let answer = match role {
        Role::TestWriter => json!({"tests": {"summary": "", "retired": []}}),
        Role::Coder => json!({"code": {"summary": ""}}),
        _ => json!(null),
    };
    let tree = if edits { "asked on".into() } else { run.tree() };
    run.call(role, json!({"question": "How?", "answer": answer, "tree_after": tree}))
}

fn answered(run: ScriptedRun) -> ScriptedRun {
    run.ended("paused").resumed(json!({"note": "So."}))
}

#[test]
fn after_three_answers_a_role_has_to_decide_and_then_is_given_up() {
    let mut run = run("simple_fix").until(TESTS);
    for _ in 0..3 {
        run = asks(run, false);
        assert_eq!(run.open_question(), Some((Role::TestWriter, "How?".into())));
        run = answered(run).assert_at(TESTS);
    }
    assert!(!run.may_ask(Role::TestWriter) && run.may_ask(Role::Coder));
    let run = asks(asks(run, false), false).assert_at(TESTS);
    assert!(run.open_question().is_none() && run.progress.work.attempts.is_empty());
    let run =
        asks(run, false).assert_rejected("the test-writer asks instead of deciding: How?", TESTS);
    assert!(run.ended("rejected").may_ask(Role::TestWriter));
}

#[test]
fn work_is_judged_if_its_author_keeps_asking_what_nobody_can_answer() {
    let run = asks(run_with(json!({"assumes": true})).until(CODE), true).assert_at(CODE);
    let run = asks(run, false).assert_at(ScreenEdit(Role::Coder));
    assert_eq!((run.tree().as_str(), run.progress.work.attempts[&Role::Coder]), ("asked on", 1));
    assert_eq!(run.assumptions().len(), 1);
}

#[test]
fn no_steering_takes_the_edits_beside_a_question_past_the_screening() {
    let run = asks(run("feature").planned(&["refactor"]), true).ended("paused");
    let judged = run.clone().resumed(json!({"from": "tester"})).assert_at(ScreenEdit(Role::Coder));
    assert_eq!(judged.accepted().tree(), "asked on");
    let run = run.resumed(json!({"plan": plan(&["refactor", "chore"]), "note": "So."}));
    assert_eq!(run.progress.work.frozen_tree.to_string(), "base");
}

#[test]
fn in_the_gap_round_the_edits_before_and_after_a_question_are_one_turn() {
    let run = run("simple_fix").until(ProveLines).lines(&["untested"]).assert_at(TESTS);
    let proved = run.progress.tree.clone();
    let answer =
        json!({"answer": {"tests": {"summary": "", "retired": []}}, "tree_after": "asked on"});
    let run = answered(asks(run, true)).call(Role::TestWriter, answer);
    let run = run.assert_at(ScreenEdit(Role::TestWriter));
    assert_eq!(run.progress.lines.round.as_ref().unwrap().tree_before_writer, proved);
}

#[test]
fn a_question_ends_the_overlap_and_its_wait_is_no_working_time() {
    let loaded = json!({"event": "tests_loaded", "commands": []});
    let run = asks(run_with(json!({"route": null})).event(loaded), false);
    assert_eq!(run.overlapping_question(), None);
    let run = run.baseline(&[]).ended("paused");
    assert!(run.open_question().is_some());
    let late = json!({"at": "1970-01-02T00:00:00Z", "note": "So."});
    assert_eq!(run.clone().resumed(late).spending.time, run.spending.time);
}

#[test]
fn going_back_drops_the_question_and_the_later_assumptions_but_no_answer() {
    let assumes = json!({"answer": "design", "assumptions": ["Small."]});
    let run = run("feature").until(Ask(Question::Design)).call(Role::Architect, assumes);
    let run = asks(answered(asks(run, false)), false).ended("paused");
    let back_to = |role: &str| run.clone().resumed(json!({"from": role}));
    let answer = "The planner asked: How? The user answered: So.";
    assert_eq!(back_to("planner").decisions(), ["The architect assumed: Small.", answer]);
    assert_eq!(back_to("architect").decisions(), [answer]);
    assert_eq!(back_to("architect").open_question(), None);
}

#[test]
fn the_set_up_is_over_once_a_call_begins() {
    let began = |role: &str| json!({"event": "began", "role": role, "step": 1, "attempt": 1});
    let run = run("simple_fix").until(CODE).event(began("tester")).event(began("coder"));
    assert_eq!(Vec::from_iter(run.at_work()), [(None, Role::Coder, None)]);
}
