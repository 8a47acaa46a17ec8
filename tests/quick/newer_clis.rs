//! What `doctor` reads from the files of Copilot CLI, Qwen Code and Kimi Code. Scripts stand in for
//! the programs, which are asked only for their versions.

use serde_json::{Value, json};

use crate::support::calculator::calculator;

/// What `doctor` says of `cli`, as payment and vendor or as its problem, with these files in the
/// home folder and these variables.
fn account(cli: &str, files: &[(&str, &str)], variables: &[(&str, &str)]) -> String {
    let mut it = calculator();
    it.write(&format!("../bin/{cli}"), "#!/bin/sh\necho 1.0.0\n");
    for (name, content) in files {
        it.write(&format!("../home/{name}"), content);
    }
    it.env.extend(variables.iter().map(|&(name, value)| (name.into(), value.into())));
    let report = it.karajan(&["doctor", "--json"]).json();
    let mut agents = report["checks"].as_array().unwrap().iter().map(|check| &check["agent"]);
    let agent = agents.find(|it| it["path"].as_str().is_some_and(|it| it.ends_with(cli))).unwrap();
    let text = |value: &Value| value.as_str().unwrap_or("none").to_owned();
    match agent["problems"].as_array().unwrap().iter().find(|it| it["blocking"] == true) {
        Some(problem) => format!("{}: {}", text(&problem["what"]), text(&problem["fix"])),
        None => format!("{} {}", text(&agent["payment"]), text(&agent["vendor"])),
    }
}

#[test]
fn copilot_needs_a_login_of_its_own() {
    let advice = account("copilot", &[], &[("GH_TOKEN", "gho_dummy")]);
    assert!(advice.contains("`copilot login`") && advice.contains("are withheld"), "{advice}");

    let config = "// Managed.\n{\"loggedInUsers\": [{\"login\": \"me\"}]}";
    assert_eq!(account("copilot", &[(".copilot/config.json", config)], &[]), "subscription GitHub");
    let passed = (".config/karajan/config.toml", "sandbox.pass_env = ['GH_TOKEN']");
    assert_eq!(account("copilot", &[passed], &[("GH_TOKEN", "gho_dummy")]), "subscription GitHub");
    let provider = ("COPILOT_PROVIDER_BASE_URL", "http://models.test/v1");
    assert_eq!(account("copilot", &[], &[provider]), "key models.test");
    assert_eq!(account("copilot", &[(".copilot/config.json", "{")], &[]), "unknown GitHub");
}

#[test]
fn only_the_address_of_the_coding_plan_is_a_subscription_of_qwens() {
    let with = |kind: &str, host: &str| {
        let provider = json!({"id": "big", "baseUrl": format!("https://{host}/v1"), "envKey": "K"});
        let settings = json!({
            "security": {"auth": {"selectedType": kind}}, "model": {"name": "big"},
            "modelProviders": {"openai": [provider]}, "env": {"K": "dummy"},
        });
        account("qwen", &[(".qwen/settings.json", &settings.to_string())], &[])
    };
    assert_eq!(with("openai", "coding.dashscope.aliyuncs.com"), "subscription Alibaba Cloud");
    assert_eq!(with("openai", "dashscope.aliyuncs.com"), "key Alibaba Cloud");
    assert!(with("qwen-oauth", "").contains("ended in April 2026"));

    assert!(account("qwen", &[], &[]).starts_with("qwen has no provider"));
    let variables = [
        ("OPENAI_API_KEY", "dummy"),
        ("OPENAI_BASE_URL", "http://a.test"),
        ("OPENAI_MODEL", "big"),
    ];
    assert_eq!(account("qwen", &[], &variables), "key a.test");
}

#[test]
fn kimi_is_on_its_membership_unless_a_variable_names_another_model() {
    let config = "default_model = 'k'\nmodels.k.provider = 'managed:kimi-code'\n\
        providers.'managed:kimi-code'.oauth = { storage = 'file', key = 'oauth/kimi-code' }";
    let files = [
        (".kimi-code/config.toml", config),
        (".kimi-code/credentials/kimi-code.json", r#"{"access_token": "dummy"}"#),
    ];
    assert_eq!(account("kimi", &files, &[]), "subscription Moonshot AI");
    assert_eq!(account("kimi", &files, &[("KIMI_MODEL_NAME", "big")]), "key Moonshot AI");
    assert_eq!(account("kimi", &files[..1], &[]), "kimi is not logged in: run `kimi login`");
    assert_eq!(account("kimi", &[(files[0].0, "not toml")], &[]), "unknown none");
}
