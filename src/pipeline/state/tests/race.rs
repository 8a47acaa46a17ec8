//! Racing coders, each with a state of its own.

use serde_json::Value;

use super::*;

fn racing() -> ScriptedRun {
    run_with(json!({"racers": ["a", "b"]})).until(CODE)
}

/// The race ends with the racers in this order.
fn raced(run: ScriptedRun, numbers: [usize; 2]) -> ScriptedRun {
    let standing = |number: usize| -> Value {
        json!({
            "number": number, "agent": run.start.racers[number - 1], "findings": 0, "blocking": 0,
            "changed_lines": 0, "spending": run.racer_state(number).spending.total,
        })
    };
    let standings = numbers.map(standing);
    run.event(json!({"event": "raced", "standings": standings}))
}

fn coders(state: &State) -> Vec<String> {
    state.agents_for(Role::Coder).iter().map(ToString::to_string).collect()
}

#[test]
fn a_racers_state_has_one_coder_and_moves_by_itself() {
    let run = racing().for_racer(2, |racer_state| racer_state.until(Commit));
    assert!(run.is_racing() && !run.racer_state(1).is_racing());
    assert_eq!((run.racer_state(1).stage(), run.racer_state(2).stage()), (&CODE, &Commit));
    assert_eq!(coders(&run.racer_state(2)), ["b"]);
    assert_eq!((run.spending.total.calls, run.racer_state(2).spending.total.calls), (2, 1));
}

#[test]
fn the_winners_tree_is_proved_again_and_revisions_go_to_the_winner() {
    let run = racing()
        .for_racer(1, ScriptedRun::rejected)
        .for_racer(2, |racer_state| racer_state.until(Commit));
    let winning_tree = run.racer_state(2).progress.tree;
    let run = raced(run, [2, 1]).assert_at(Prove);
    assert!(run.progress.tree == winning_tree && run.racer_states.is_empty());
    let revision = run.until(Review).reviewed(Role::Reviewer, &[("major", "code")]).assert_at(CODE);
    assert!(!revision.is_racing());
    assert_eq!(coders(&revision), ["b", "a"]);
}

#[test]
fn a_race_without_a_winner_rejects_the_run() {
    let run = racing().for_racer(1, ScriptedRun::rejected).for_racer(2, ScriptedRun::rejected);
    raced(run, [1, 2]).assert_rejected("no racer passed the gates", CODE);
}

#[test]
fn a_note_reaches_every_racer_and_a_new_coder_ends_the_race() {
    let run = racing().for_racer(1, ScriptedRun::succeed);
    assert_eq!(run.clone().resumed(json!({"note": "Mind."})).racer_states[&1].guidance, ["Mind."]);
    let run = run.resumed(json!({"casting": {"coder": ["c"]}})).assert_at(CODE);
    assert!(!run.is_racing() && run.racer_states.is_empty());
}

#[test]
fn a_racers_process_is_at_work_and_its_notices_are_the_runs() {
    let run = racing().for_racer(2, |racer_state| {
        let racer_state = racer_state.event(json!({"event": "spawned", "role": "coder", "pid": 9}));
        let notice = json!({"event": "notice", "message": "Mind."});
        racer_state.event(notice.clone()).event(notice)
    });
    assert_eq!(run.at_work().collect::<Vec<_>>(), [(Some(2), Role::Coder, Some(9))]);
    assert_eq!(run.notices, ["Mind."]);
    assert_eq!(run.resumed(json!({})).at_work().count(), 0);
}
