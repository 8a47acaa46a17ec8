//! What becomes of a run when the model's server says no.

use serde_json::{Value, json};

use super::calculator::{self, CHANGES, TASK};
use super::model::{every_role, karajan};
use crate::support::Sandbox;

/// When the scripted model says that a subscription's limit ends.
pub const RESET: &str = "2100-01-01T12:00:00Z";

pub fn failures(it: &Sandbox) -> Vec<Value> {
    failed_calls(it).into_iter().map(|event| event["failure"].clone()).collect()
}

fn failed_calls(it: &Sandbox) -> Vec<Value> {
    let calls = it.events().into_iter().filter(|event| event["event"] == "called");
    calls.filter(|event| event["failure"].is_object()).collect()
}

for_each_cli!(a_refused_login_fails_without_minutes_of_retries);
fn a_refused_login_fails_without_minutes_of_retries(cli: &str) {
    let it = calculator::project();
    it.configure(&every_role(cli));

    let (run, requests) = karajan(&it, &["run", TASK], &json!({"triage": [{"error": "login"}]}));
    run.exits(3);

    let [failure] = &failures(&it)[..] else { panic!("{:#?}", it.events()) };
    assert_eq!(failure["kind"], "login");
    assert!((1..=4).contains(&requests.0.len()), "{} requests", requests.0.len());
}

for_each_cli!(a_usage_limit_pauses_the_run);
fn a_usage_limit_pauses_the_run(cli: &str) {
    let it = calculator::project();
    it.configure(&every_role(cli));
    let script = json!({"triage": [{"error": "usage_limit"}]});

    karajan(&it, &["run", TASK, "--no-wait"], &script).0.exits(75);

    assert_eq!(it.status()["state"], "paused");
    let [failure] = &failures(&it)[..] else { panic!("{:#?}", it.events()) };
    assert_eq!(failure["kind"], "usage_limit");
    match cli {
        "claude" | "codex" => assert_eq!(failure["resets_at"], RESET),
        "gemini" => assert!(failure["resets_at"].is_null(), "a daily quota names no time"),
        _ => assert!(failure["resets_at"].is_string(), "\"in 3 hours\" was not read"),
    }
}

#[test]
fn codex_takes_over_when_claude_meets_its_limit_in_mid_task() {
    let it = calculator::project();
    it.configure("[roles]\ndefault = ['claude', 'codex']\nreviewer = ['claude', 'codex']\n");
    let mut script = calculator::script();
    let draft = json!({"write": "draft.py", "content": "def multiply(\n"});
    let cut_short = json!({"actions": [calculator::edit_file(), draft], "error": "usage_limit"});
    script["coder"].as_array_mut().unwrap().insert(0, cut_short);

    let (run, requests) =
        karajan(&it, &["run", TASK, "--route", "simple_fix", "--no-wait"], &script);
    run.exits(0);

    let calls = ["test-writer 1 claude", "coder 1 claude", "coder 2 codex", "reviewer 1 codex"];
    assert_eq!(requests.calls(), calls.map(String::from).into());
    let limited = &failed_calls(&it)[0];
    assert_ne!(limited["tree_after"], limited["tree_before"], "claude had begun");
    assert_eq!(it.delivered_paths(), CHANGES);
    assert_eq!(it.status()["proof"], "red_green");
}
