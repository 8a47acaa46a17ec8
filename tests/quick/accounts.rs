//! What Karajan reads from the CLIs' files about their logins, and what a run does about it.
//!
//! The CLIs here are stand-ins that only give a version. `tests/full` has the real ones.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::calculator::calculator;

const GEMINI: &str = ".gemini/settings.json";
const GOOGLE_LOGIN: &str = r#"{"security": {"auth": {"selectedType": "oauth-personal"}}}"#;
const OPENCODE: &str = ".config/opencode/opencode.json";
const OPENCODE_LOGINS: &str = ".local/share/opencode/auth.json";
const CHATGPT: &str = r#"{"openai": {"type": "oauth"}}"#;
const CODEX: &str = ".codex/config.toml";

fn install(it: &Sandbox, cli: &str) {
    it.write(&format!("../bin/{cli}"), "#!/bin/sh\n[ \"$1\" = --version ] && echo 1.0.0\n");
}

/// The payment, the vendor and whether the agent can work, given these files in the home folder.
fn account(agent: &str, files: &[(&str, &str)]) -> String {
    let it = Sandbox::new(&[]);
    install(&it, agent.split(':').next().unwrap());
    it.write("../home/.config/karajan/config.toml", format!("roles.default = '{agent}'"));
    for (name, text) in files {
        it.write(&format!("../home/{name}"), text);
    }
    let report = it.karajan(&["doctor", "--json"]).json();
    let check = report["checks"].as_array().unwrap().iter().find(|it| it["name"] == agent).unwrap();
    let is_blocked = check["problems"].as_array().unwrap().iter().any(|it| it["blocking"] == true);
    let state = if is_blocked { json!("blocked") } else { check["agent"]["payment"].clone() };
    format!("{state} {}", check["agent"]["vendor"]).replace('"', "")
}

#[test]
fn gemini_needs_a_key_or_a_licence() {
    let saved = (".gemini/oauth_creds.json", "{}");
    let project = (".gemini/.env", "GOOGLE_CLOUD_PROJECT=ours\n");
    assert_eq!(account("gemini", &[]), "blocked Google");
    assert_eq!(account("gemini", &[(GEMINI, GOOGLE_LOGIN), saved]), "blocked Google");
    assert_eq!(account("gemini", &[(GEMINI, GOOGLE_LOGIN), saved, project]), "subscription Google");
    assert_eq!(account("gemini", &[(GEMINI, GOOGLE_LOGIN), project]), "unknown Google");
    assert_eq!(account("gemini", &[(".env", "GEMINI_API_KEY=k\n")]), "key Google");
}

#[test]
fn opencode_has_the_account_of_its_models_provider() {
    let logins = (OPENCODE_LOGINS, CHATGPT);
    let local =
        r#"{"model": "own/m", "provider": {"own": {"options": {"baseURL": "http://gpu:1/v1"}}}}"#;
    assert_eq!(account("opencode", &[]), "unknown null");
    assert_eq!(account("opencode", &[logins]), "subscription OpenAI");
    assert_eq!(account("opencode", &[logins, (OPENCODE, local)]), "key gpu:1");
    assert_eq!(account("opencode:anthropic/m", &[logins]), "unknown Anthropic");
}

#[test]
fn codex_and_aider_name_a_provider_of_the_users_own() {
    let own = "model_provider = 'own'\n[model_providers.own]\nbase_url = 'http://gpu:1/v1'\n";
    let with_key = format!("{own}env_key = 'OWN_KEY'\n");
    assert_eq!(account("codex", &[(CODEX, own)]), "key gpu:1");
    assert_eq!(account("codex", &[(CODEX, &with_key)]), "blocked gpu:1");
    assert_eq!(account("codex", &[(CODEX, &with_key), (".codex/.env", "OWN_KEY=k")]), "key gpu:1");
    assert_eq!(account("aider", &[(".aider.conf.yml", "model: sonnet\n")]), "unknown Anthropic");
}

#[test]
fn an_agent_that_cannot_work_is_skipped_while_its_role_has_another() {
    let it = calculator();
    install(&it, "gemini");
    it.configure("roles.reviewer = ['gemini', 'codex', 'spare']");

    let run = it.run(&[]).exits(0).says("gemini is not logged in, so it is not called");

    run.says("`codex` was not found");
    assert_eq!(it.calls().last().unwrap(), "reviewer.1.1 spare");
    it.karajan(&["doctor"]).exits(0).says("gemini is not logged in");
}

#[test]
fn a_reviewer_that_has_broken_during_a_pause_stops_the_resume_before_the_coder() {
    let it = calculator();
    install(&it, "aider");
    let run = it.run(&["--reviewer", "aider:sonnet", "--pause-after", "test-writer"]).exits(75);
    run.says("the code goes to an unknown vendor (fake), Anthropic (aider:sonnet)");
    it.write("../bin/aider", "#!/bin/sh\necho 'ImportError: no litellm' >&2; exit 1\n");
    it.forget_calls();

    it.karajan(&["resume"]).exits(2).says("aider does not start: ImportError");
    assert_eq!(it.roles(), "");
    it.karajan(&["resume", "--reviewer", "spare"]).exits(0);
}
