//! Who gets to see the code, and who gets paid for it.

use serde_json::{Value, json};

use super::acp;
use super::calculator::{self, CHANGES, TASK};
use super::model::{MODEL_V1, every_role, karajan};
use super::refusals::{RESET, failures};

const SETTING: &str = "agents.claude.allow_extra_usage";
const TRIAGE_ONLY: [&str; 4] = ["run", TASK, "--pause-after", "triage"];

#[test]
fn opencode_reads_with_the_model_that_the_project_pins() {
    let built_in = "[roles]\ndefault = 'opencode'\n".to_owned();
    let over_acp = acp::config("opencode").replace("other:scripted/model", "other");
    for config in [built_in, over_acp] {
        let it = calculator::project();
        let mut users: Value =
            serde_json::from_str(&it.read("../home/.config/opencode/opencode.json")).unwrap();
        users["model"] = json!("scripted/model");
        it.write("../home/.config/opencode/opencode.json", users.to_string());
        let project = json!({
            "model": "local/private",
            "enabled_providers": ["local"],
            "provider": {"local": {
                "npm": "@ai-sdk/openai-compatible",
                "models": {"private": {}},
                "options": {"baseURL": "{file:./address}", "apiKey": "dummy"},
            }},
        });
        it.write("address", MODEL_V1.replace("v1", "local"));
        it.write("opencode.jsonc", format!("// Stays in the house.\n{project}"));
        it.configure(&config);

        let (run, requests) = karajan(&it, &TRIAGE_ONLY, &calculator::script());
        run.exits(75);

        let [request] = &requests.0[..] else { panic!("{:?}", requests.calls()) };
        assert_eq!(request["path"], "/local/chat/completions", "{config}");
        assert_eq!(request["body"]["model"], "private");
    }
}

#[test]
fn extra_usage_in_mid_task_stops_the_call_and_pauses_the_run() {
    let it = calculator::project();
    it.configure(&every_role("claude"));
    // The command lasts until it is stopped, so a second request means that nobody stopped it.
    let writer = json!({"actions": [{"run": "tail -f /dev/null"}], "extra_usage": true});

    let args = ["run", TASK, "--route", "simple_fix", "--no-wait"];
    let (run, requests) = karajan(&it, &args, &json!({"test-writer": [writer]}));

    assert!(run.exits(75).stderr.contains(SETTING));
    assert_eq!(requests.0.len(), 1);
    let [failure] = &failures(&it)[..] else { panic!("{:#?}", it.events()) };
    assert_eq!((&failure["kind"], &failure["resets_at"]), (&json!("usage_limit"), &json!(RESET)));
}

#[test]
fn a_reply_that_extra_usage_paid_for_is_kept_and_the_next_agent_goes_on() {
    let it = calculator::project();
    it.configure("[roles]\ndefault = ['claude', 'codex']\n");
    let mut script = calculator::script();
    script["triage"][0]["extra_usage"] = json!(true);

    let (run, requests) = karajan(&it, &["run", TASK, "--pause-after", "planner"], &script);

    assert!(run.exits(75).stderr.contains(SETTING));
    assert_eq!(failures(&it), [] as [Value; 0]);
    let calls = requests.calls();
    let (first, later): (Vec<_>, Vec<_>) = calls.iter().partition(|it| it.starts_with("triage"));
    assert_eq!(first, ["triage 1 claude"]);
    assert!(!later.is_empty() && later.iter().all(|it| it.ends_with("codex")), "{later:?}");
}

#[test]
fn a_setting_allows_extra_usage_and_a_key_in_claudes_settings_is_announced_once() {
    let it = calculator::project();
    it.configure(&format!("{SETTING} = true\n{}", every_role("claude")));
    let mut script = calculator::script();
    script["test-writer"][0]["extra_usage"] = json!(true);
    let args = ["run", TASK, "--route", "simple_fix", "--no-wait", "--pause-after", "test-writer"];
    let (run, _) = karajan(&it, &args, &script);
    assert!(run.exits(75).stderr.contains("claude is billing paid extra usage"));

    let settings = json!({"env": {"ANTHROPIC_API_KEY": "dummy"}});
    it.write("../home/.claude/settings.json", settings.to_string());
    karajan(&it, &["resume"], &script).0.exits(0);

    assert_eq!(it.delivered_paths(), CHANGES);
    let is_notice = |event: &&Value| event["message"].to_string().contains("ANTHROPIC_API_KEY");
    assert_eq!(it.events().iter().filter(is_notice).count(), 1);
}
