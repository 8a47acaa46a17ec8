//! A session is continued only from a call that was complete, in the same run and racer.

use super::*;

fn after_a_call() -> ScriptedRun {
    let answer = json!({"code": {"summary": ""}});
    let run = run("simple_fix").until(CODE);
    let run = run.call(Role::Coder, json!({"answer": answer, "session_id": "s"}));
    assert_eq!(run.sessions[&Role::Coder].id, "s");
    run
}

#[test]
fn a_call_that_never_ended_leaves_no_session() {
    let began = json!({"event": "began", "role": "coder", "step": 1, "attempt": 2, "agent": "a"});
    assert!(after_a_call().event(began).sessions.is_empty());
}

#[test]
fn only_going_back_ends_the_sessions_of_a_stopped_run() {
    let resumed =
        |from: Option<&str>| after_a_call().event(json!({"event": "resumed", "from": from}));
    assert_eq!([None, Some("tester")].map(|from| resumed(from).sessions.len()), [1, 0]);
}

#[test]
fn a_racer_has_none_of_the_runs_sessions() {
    assert!(after_a_call().racer_state(1).sessions.is_empty());
}
