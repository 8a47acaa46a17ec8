//! What becomes of a run when the model's server says no.

use serde_json::{Value, json};

use super::calculator::{self, CHANGES, TASK};
use super::stage::{Stage, every_role};

/// When the scripted model says that a subscription's limit ends.
const RESET: &str = "2100-01-01T12:00:00Z";

fn failures(stage: &Stage) -> Vec<Value> {
    let failures = stage.events().into_iter().map(|event| event["failure"].clone());
    failures.filter(|failure| !failure.is_null()).collect()
}

for_each_cli!(a_refused_login_fails_without_minutes_of_retries);
fn a_refused_login_fails_without_minutes_of_retries(cli: &str) {
    let stage = calculator::project();
    stage.commit(&every_role(cli));

    let run = stage.karajan(&["run", TASK], &json!({"triage": [{"error": "login"}]})).exits(3);

    let [failure] = &failures(&stage)[..] else { panic!("{:#?}", stage.events()) };
    assert_eq!(failure["kind"], "login");
    assert!((1..=4).contains(&run.requests.len()), "{} requests", run.requests.len());
}

for_each_cli!(a_usage_limit_pauses_the_run);
fn a_usage_limit_pauses_the_run(cli: &str) {
    let stage = calculator::project();
    stage.commit(&every_role(cli));
    let script = json!({"triage": [{"error": "usage_limit"}]});

    stage.karajan(&["run", TASK, "--no-wait"], &script).exits(75);

    assert_eq!(stage.status()["state"], "paused");
    let [failure] = &failures(&stage)[..] else { panic!("{:#?}", stage.events()) };
    assert_eq!(failure["kind"], "usage_limit");
    match cli {
        "claude" | "codex" => assert_eq!(failure["resets_at"], RESET),
        "gemini" => assert!(failure["resets_at"].is_null(), "a daily quota names no time"),
        _ => assert!(failure["resets_at"].is_string(), "\"in 3 hours\" was not read"),
    }
}

#[test]
fn codex_takes_over_when_claude_meets_its_limit_in_mid_task() {
    let stage = calculator::project();
    stage.commit("[roles]\ndefault = ['claude', 'codex']\nreviewer = ['claude', 'codex']\n");
    let mut script = calculator::script();
    let draft = json!({"write": "draft.py", "content": "def multiply(\n"});
    let cut_short = json!({"actions": [calculator::edit_file(), draft], "error": "usage_limit"});
    script["coder"].as_array_mut().unwrap().insert(0, cut_short);

    let run = stage.karajan(&["run", TASK, "--route", "simple_fix", "--no-wait"], &script).exits(0);

    let calls = ["test-writer 1 claude", "coder 1 claude", "coder 2 codex", "reviewer 1 codex"];
    assert_eq!(run.calls(), calls.map(String::from).into());
    let limited = stage.events().into_iter().find(|event| event["failure"].is_object()).unwrap();
    assert_ne!(limited["tree_after"], limited["tree_before"], "claude had begun");
    assert_eq!(stage.changes(), CHANGES);
    assert_eq!(stage.status()["proof"], "red_green");
}
