//! Copilot CLI's account. Its token may be in the keychain, but `config.json` lists the logins.

use serde_json::Value;

use crate::agents::account::host_of;
use crate::agents::clis::copilot::FORGE_TOKENS;
use crate::agents::clis::{exported, jsonc};
use crate::agents::{Agent, AgentContext, Diagnosis, Payment};

const OWN_TOKEN: &str = "COPILOT_GITHUB_TOKEN";
const PLAN: &str = "the GitHub Copilot plan";
const LOG_IN: &str = "run `copilot login`, or export COPILOT_GITHUB_TOKEN with a fine-grained token \
    that has only the \"Copilot Requests\" permission; GH_TOKEN, GITHUB_TOKEN and the login of `gh` \
    are withheld from it, since they can push";
/// The keys of `config.json` that show a login, as the CLI's versions have written them.
const LOGIN_KEYS: [&str; 6] = [
    "authTokens",
    "copilotTokens",
    "copilot_tokens",
    "lastLoggedInUser",
    "loggedInUsers",
    "logged_in_users",
];

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    if let Some(url) = agent.variable("COPILOT_PROVIDER_BASE_URL") {
        diagnosis.vendor = Some(host_of(&url));
        return diagnosis.set_account(Payment::Key, "a provider of your own", &host_of(&url));
    }
    // With providers in a file, the model decides who serves a call.
    let providers = ["$COPILOT_PROVIDERS_CONFIG", "$COPILOT_HOME/providers.json"];
    if providers.into_iter().any(|file| agent.own_file(file).is_some()) {
        return;
    }
    diagnosis.vendor = Some("GitHub".into());
    // A forge's token counts only if the user passes it on.
    let passed = exported(&agent.environment_in(context.env).unwrap_or_default(), FORGE_TOKENS);
    let token = agent.variable(OWN_TOKEN).map(|_| OWN_TOKEN).or(passed);
    let is_classic = |name: &&str| agent.variable(name).is_some_and(|it| it.starts_with("ghp_"));
    let config = jsonc::parse(&agent.own_file("$COPILOT_HOME/config.json").unwrap_or_default());
    let may_have_other_login = config.is_err() || agent.settings.env.contains_key("GH_CONFIG_DIR");
    if let Some(name) = token.filter(|name| !is_classic(name)) {
        diagnosis.set_account(Payment::Subscription, &format!("the token in {name}"), PLAN);
    } else if config.is_ok_and(|config| has_login(&config)) {
        diagnosis.set_account(Payment::Subscription, "GitHub account", PLAN);
    } else if let Some(name) = token {
        diagnosis
            .set_no_login(format!("copilot does not take the classic token in {name}"), LOG_IN);
    } else if !may_have_other_login {
        diagnosis.set_no_login("copilot has no login of its own", LOG_IN);
    }
}

fn has_login(config: &Value) -> bool {
    LOGIN_KEYS.iter().any(|key| match &config[key] {
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => false,
    })
}
