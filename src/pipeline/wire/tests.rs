//! The format, pinned: a change that fails one of these breaks stored runs or users' scripts.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::mirror::Wire;
use super::{answers, encode, events, findings, lines};
use crate::config::Role;

const FORMAT_1: &str =
    include_str!("../../../tests/fixtures/format-1/runs/20261226-075847-1e7cb/events.jsonl");
/// Every event and every answer, with every field.
const EVERY_EVENT: &str = include_str!("../../../tests/fixtures/every-event.jsonl");

fn round_trip(line: &str) -> String {
    let stored: events::StoredJournalEntry = serde_json::from_str(line).unwrap();
    encode(stored.load()).unwrap().0
}

/// Whether `new` is `old`, but for added fields.
fn extends(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| extends(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| extends(new, old))
        }
        _ => new == old,
    }
}

/// The names of an enum's variants, which serde lists when it meets another.
fn names<T: DeserializeOwned>(unknown: Value) -> String {
    let message = serde_json::from_value::<T>(unknown).err().unwrap().to_string();
    message.split('`').skip(3).step_by(2).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_lines_of_format_1_lose_nothing() {
    for line in FORMAT_1.lines() {
        let (new, old) = (round_trip(line).parse().unwrap(), line.parse().unwrap());
        assert!(extends(&new, &old), "{old}\nbecame\n{new}");
    }
}

#[test]
fn every_event_keeps_its_shape() {
    for line in EVERY_EVENT.lines() {
        assert_eq!(round_trip(line), line);
    }
    for event in names::<events::StoredEvent>(json!({"event": "?"})).split(' ') {
        assert!(EVERY_EVENT.contains(&format!(r#""event":"{event}""#)), "{event}");
    }
    for answer in names::<answers::StoredAnswer>(json!("?")).split(' ') {
        let forms = [format!(r#""answer":"{answer}""#), format!(r#""answer":{{"{answer}""#)];
        assert!(forms.iter().any(|form| EVERY_EVENT.contains(form)), "{answer}");
    }
}

#[test]
fn every_name_stays() {
    let of = |names: fn(Value) -> String| names(json!("?"));
    assert_eq!(
        of(names::<findings::StoredFault>),
        "no_change failing does_not_load incomplete no_tests silenced removed weakened flaky \
         never_red asserts_nothing cannot_fail games_tests secret setup build check too_large \
         build_product unproved conflict"
    );
    assert_eq!(
        of(names::<answers::StoredFailureKind>),
        "usage_limit no_credit passing login context_too_long timeout crash unusable_reply sandbox"
    );
    assert_eq!(
        of(names::<Role>),
        "triage researcher architect planner test-writer examiner coder arbiter tester quality \
         reviewer security"
    );
    assert_eq!(
        of(names::<events::StoredRunOutcome>),
        "accepted rejected failed paused interrupted"
    );
    assert_eq!(
        of(names::<lines::StoredUnprovedReason>),
        "untested not_checked stub litter import swallowed fitted reads_source expectation order \
         requirement"
    );
    assert_eq!(of(names::<answers::StoredRoute>), "simple_fix feature refactor chore");
    assert_eq!(of(names::<answers::StoredComplexity>), "low medium high");
    assert_eq!(of(names::<answers::StoredStepKind>), "behavior refactor chore");
    assert_eq!(of(names::<findings::StoredRedStatus>), "not_needed red_green waived");
    assert_eq!(of(names::<findings::StoredCheckStatus>), "pass fail not_checked");
    assert_eq!(of(names::<findings::StoredSeverity>), "minor major blocker");
    assert_eq!(
        names::<findings::StoredProbe>(json!({"status": "?"})),
        "not_needed pass fail not_checked"
    );
}
