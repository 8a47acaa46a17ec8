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
    let sonnet = (".aider.conf.yml", "model: sonnet\n");
    assert_eq!(account("aider", &[sonnet, (".env", "OPENAI_API_KEY=k")]), "blocked Anthropic");
    assert_eq!(account("aider", &[sonnet, (".env", "ANTHROPIC_API_KEY=k")]), "key Anthropic");
    assert_eq!(account("aider:ollama/m", &[]), "unknown ollama");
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
    it.write("../home/.env", "ANTHROPIC_API_KEY=k\n");
    let flags = ["--reviewer", "aider:sonnet", "--pause-after", "test-writer", "--quiet"];
    let run = it.run(&flags).exits(75);
    run.says("the code goes to an unknown vendor (fake), Anthropic (aider:sonnet, with a key)");
    it.write("../bin/aider", "#!/bin/sh\necho 'ImportError: no litellm' >&2; exit 1\n");
    it.forget_calls();

    it.karajan(&["resume"]).exits(2).says("aider does not start: ImportError");
    assert_eq!(it.roles(), "");
    it.karajan(&["resume", "--reviewer", "spare"]).exits(0);
}

#[test]
fn a_projects_settings_count_as_the_workspace_will_have_them() {
    let it = calculator();
    install(&it, "opencode");
    let pin = |host| {
        let provider = json!({"own": {"options": {"baseURL": format!("http://{host}/v1")}}});
        json!({"model": "own/m", "provider": provider}).to_string()
    };
    let dry_run =
        |flags: &[&str]| it.run(&[&["--dry-run", "--reviewer", "opencode"], flags].concat());
    it.git(&["checkout", "--quiet", "-b", "dev"]);
    it.write("opencode.json", pin("of-dev")).commit("Pin").git(&["checkout", "--quiet", "main"]);
    dry_run(&["--base-branch", "dev"]).exits(0).says("of-dev (opencode, with a key)");

    it.write(&format!("../home/{OPENCODE}"), pin("global"));
    it.write(".git/info/exclude", "opencode.json\n").write("opencode.json", pin("local"));
    dry_run(&[]).exits(2).says("would send the code to global, and not to local");
    it.configure("workspace.copy = ['opencode.json']");
    dry_run(&[]).exits(0).says("local (opencode, with a key)");
}

#[test]
fn agents_that_show_no_login_are_not_chosen() {
    let it = calculator();
    ["opencode", "aider"].iter().for_each(|cli| install(&it, cli));
    it.write("../home/.config/karajan/config.toml", "");
    it.run(&[]).exits(2).says("no installed agent can work").says("no API key for aider");
}

#[test]
fn a_coder_that_is_stuck_is_not_handed_to_an_agent_that_cannot_work() {
    let it = calculator();
    it.configure("roles.coder = ['fake', 'codex']").script("coder", "put src/mul.sh 'echo 7'");
    it.run(&[]).exits(1).never_says("codex takes over");
}

#[test]
fn a_key_in_an_ignored_file_counts_only_if_the_workspace_gets_that() {
    let it = calculator();
    install(&it, "gemini");
    it.write(
        &format!("../home/{GEMINI}"),
        GOOGLE_LOGIN.replace("oauth-personal", "gemini-api-key"),
    );
    it.write(".git/info/exclude", ".env\n").write(".env", "GEMINI_API_KEY=k\n");
    it.run(&["--reviewer", "gemini"]).exits(2).says("the workspace lacks your .env");
    assert_eq!(it.roles(), "");
}
