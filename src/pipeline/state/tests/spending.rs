//! What a run has cost. In these journals, each event comes a second after the one before.

use serde_json::Value;

use super::*;

fn usage() -> Value {
    json!({"tokens": {"input": 1, "cached": 2, "output": 4}, "cost_usd": 0.25})
}

fn replied(run: ScriptedRun) -> ScriptedRun {
    run.event(json!({
        "event": "replied", "role": "coder", "agent": "a", "step": 1, "attempt": 1,
        "duration_ms": 1000, "usage": usage(),
    }))
}

#[test]
fn a_call_counts_once_from_its_reply_on() {
    let run = replied(run("chore").until(CODE));
    assert!(run.has_unstored_files() && run.spending.total.calls == 1);
    let run = run.call(Role::Coder, usage());
    assert!(!run.has_pending_replies());
    let total = &run.spending.total;
    assert_eq!((total.calls, total.token_count(), total.cost_usd), (1, Some(7), Some(0.25)));
}

#[test]
fn calls_that_report_nothing_are_counted_as_unknown() {
    let run = run("simple_fix").call(Role::Triage, usage()).call(Role::Coder, json!({}));
    let (total, coder) = (&run.spending.total, &run.spending.by_role[&Role::Coder]);
    assert_eq!((total.calls, total.calls_without_cost, total.cost_usd), (2, 1, Some(0.25)));
    assert_eq!((coder.calls_without_tokens, coder.token_count()), (1, None));
}

#[test]
fn going_back_refunds_nothing() {
    let run = run("simple_fix").accepted().resumed(json!({"from": "test-writer"}));
    assert_eq!(run.spending.total.calls, 3);
}

#[test]
fn only_the_time_in_which_the_run_worked_counts() {
    let seconds = |run: ScriptedRun| run.spending.time.as_secs();
    let measured = run("chore").baseline(&[]);
    assert_eq!(seconds(measured.clone()), 1);
    assert_eq!(seconds(measured.clone().resumed(json!({}))), 1);
    assert_eq!(seconds(measured.clone().call(Role::Coder, json!({"suspended_ms": 1000}))), 1);
    let until = "2026-01-01T00:00:00Z";
    let waiting = json!({"event": "waiting", "role": "coder", "until": until, "reason": ""});
    assert_eq!(seconds(measured.event(waiting).succeed()), 2);
}
