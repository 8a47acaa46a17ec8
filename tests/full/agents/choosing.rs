//! Which agents a run calls, given how the real CLIs are logged in.

use serde_json::{Value, json};

use super::calculator::{self, CHANGES, TASK};
use super::model::{MODEL_V1, install_only, karajan};
use crate::support::{Sandbox, tools};

const FIX: [&str; 5] = ["run", TASK, "--route", "simple_fix", "--no-wait"];

/// A project whose user has these CLIs. Claude Code and Codex are logged in to subscriptions,
/// Gemini CLI has a personal Google login, and Aider has a key.
fn project(clis: &[&str]) -> Sandbox {
    let it = calculator::project();
    install_only(&it, clis);
    // The token's claims are `{"exp":4102444800}`.
    let token = "e30.eyJleHAiOjQxMDI0NDQ4MDB9.c2ln";
    let login = json!({"auth_mode": "chatgpt", "last_refresh": "2099-01-01T00:00:00Z", "tokens": {
        "id_token": token, "access_token": token, "refresh_token": "dummy", "account_id": "a",
    }});
    let (codex, gemini) = ("../home/.codex/config.toml", "../home/.gemini/settings.json");
    let own_key = "env_key = 'OPENAI_API_KEY'";
    // With this login, Codex would wait for ChatGPT's other services.
    let services = format!("chatgpt_base_url = '{MODEL_V1}'\nfeatures.apps = false\n");
    it.write(codex, services + &it.read(codex));
    it.write("../home/.codex/auth.json", login.to_string())
        .write(codex, it.read(codex).replace(own_key, "requires_openai_auth = true"))
        .write(gemini, it.read(gemini).replace("gemini-api-key", "oauth-personal"))
        .write("../home/.gemini/oauth_creds.json", r#"{"refresh_token": "dummy"}"#);
    it
}

/// The script of a model whose first answer to the coder is a usage limit.
fn limited_coder() -> Value {
    let mut script = calculator::script();
    script["coder"].as_array_mut().unwrap().insert(0, json!({"error": "usage_limit"}));
    script
}

#[test]
fn with_no_roles_the_subscriptions_stand_in_for_each_other() {
    let it = project(&["claude", "codex", "gemini", "aider"]);

    let (run, requests) = karajan(&it, &FIX, &limited_coder());

    run.exits(0).says("the code goes to 127.0.0.1:8899 (claude), 127.0.0.1:8899 (codex)");
    let calls = ["test-writer 1 claude", "coder 1 claude", "coder 2 codex", "reviewer 1 codex"];
    assert_eq!(requests.calls(), calls.map(String::from).into());
    assert_eq!(it.delivered_paths(), CHANGES);
    let events = it.events();
    assert_eq!(events[0]["casting"]["reviewer"], json!(["codex", "claude"]));
    assert_eq!(events[1]["event"], "agents");
}

#[test]
fn an_automatic_agent_that_has_come_to_bill_a_key_is_not_called() {
    let mut it = project(&["claude", "codex"]);
    let args = [&FIX[..], &["--pause-after", "test-writer"]].concat();
    karajan(&it, &args, &limited_coder()).0.exits(75);
    it.env.insert("CODEX_API_KEY".into(), "dummy".into());

    let (run, requests) = karajan(&it, &["resume", "--no-wait"], &limited_coder());

    run.exits(75).says("codex no longer uses a subscription");
    assert_eq!(requests.calls(), ["coder 1 claude".to_owned()].into());

    it.env.remove("CODEX_API_KEY");
    it.env.insert("ANTHROPIC_API_KEY".into(), "dummy".into());
    let (run, requests) = karajan(&it, &["resume"], &calculator::script());
    run.exits(0);
    assert_eq!(requests.calls(), ["coder 1 codex", "reviewer 1 codex"].map(String::from).into());
}

#[test]
fn a_named_agent_that_cannot_work_stops_the_run_before_any_call() {
    let refused = |it: &Sandbox, reviewer: &str, cause: &str| {
        let args = [&FIX[..], &["--coder", "aider:openai/scripted", "--reviewer", reviewer]];
        let (run, requests) = karajan(it, &args.concat(), &calculator::script());
        run.exits(2).says("the reviewer cannot work").says(cause);
        assert!(requests.0.is_empty() && it.events().is_empty());
    };
    let mut it = project(&["claude", "codex", "gemini", "opencode", "aider"]);
    refused(&it, "opencode:anthropic/claude-sonnet-4-5", "opencode auth login");
    refused(&it, "gemini", "personal Google account");
    it.env.insert("CLAUDE_CODE_OAUTH_TOKEN".into(), "".into());
    refused(&it, "claude", "claude auth login");
    it.shell("rm ../home/.codex/auth.json").exits(0);
    refused(&it, "codex", "codex login");

    // As on Ubuntu 24.04, a process in an unmapped user namespace can make no further one.
    let it = project(&["aider"]).unconfined();
    let codex = tools().join("agents/codex");
    it.write("../agents/codex", format!("#!/bin/sh\nexec unshare --user {codex:?} \"$@\"\n"));
    refused(&it, "codex", "codex's sandbox does not start here");
}

#[test]
fn a_key_in_claudes_settings_makes_it_no_fallback() {
    let it = project(&["claude", "codex"]);
    for settings in [
        json!({"env": {"ANTHROPIC_API_KEY": "dummy"}}),
        json!({"env": {"ANTHROPIC_AUTH_TOKEN": "dummy"}}),
        json!({"apiKeyHelper": "echo dummy"}),
    ] {
        it.write("../home/.claude/settings.json", settings.to_string());
        let dry_run = |flags: &[&str]| {
            let args = [&["run", TASK, "--dry-run", "--json"], flags].concat();
            karajan(&it, &args, &json!({})).0.exits(0).json()
        };
        assert_eq!(dry_run(&[])["roles"]["reviewer"], json!(["codex"]), "{settings}");
        let notices = dry_run(&["--coder", "claude"])["notices"].to_string();
        assert!(notices.contains("claude bills an API key from its own settings"), "{notices}");
    }
}
