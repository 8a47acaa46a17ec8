//! Claude Code's account, as `claude auth status` and its settings give it.

use serde_json::Value;

use super::vendor_of;
use crate::agents::account::host_of;
use crate::agents::clis::{Json, jsonc};
use crate::agents::{Agent, AgentContext, Diagnosis, Payment};

/// The variable with a token for a gateway. `auth status` words it like a subscription's token.
const GATEWAY_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    // `auth status` would not see the settings that these arguments give to a call.
    if agent.has_argument(&["--settings", "--setting-sources"]) {
        return;
    }
    let output = agent.query(context, &["auth", "status"]).map(|output| output.stdout);
    let status: Value = serde_json::from_str(&output.unwrap_or_default()).unwrap_or_default();
    if status["loggedIn"] == false {
        return diagnosis.set_no_login("claude is not logged in", "run `claude auth login`");
    }
    if status["loggedIn"] != true {
        return;
    }
    let (method, provider) = (status["authMethod"].text(), status["apiProvider"].text());
    let login = format!("logged in ({method})");
    if !matches!(provider, "firstParty" | "") {
        diagnosis.vendor = Some(vendor_of(provider));
        return diagnosis.set_account(Payment::Key, &login, &format!("the {provider} account"));
    }
    let base_url = variable(agent, context, "ANTHROPIC_BASE_URL");
    diagnosis.vendor = Some(base_url.map_or_else(|| "Anthropic".into(), |url| host_of(&url)));
    let token = variable(agent, context, GATEWAY_TOKEN).map(|_| GATEWAY_TOKEN);
    let key_source = token.or(status["apiKeySource"].as_str());
    if key_source.is_some() || method.contains("key") {
        diagnosis.set_account(Payment::Key, &login, "an API key");
        diagnosis.key_source = key_source.map(str::to_owned);
    } else if matches!(method, "claude.ai" | "oauth_token") {
        diagnosis.set_account(Payment::Subscription, &login, "the Claude subscription");
    } else {
        diagnosis.login = login;
    }
}

/// The value of a variable in a call. The `env` of a settings file outranks the environment.
fn variable(agent: &Agent, context: AgentContext, name: &str) -> Option<String> {
    let projects = context.project_file(".claude/settings.json");
    let files = [projects, agent.own_file("$CLAUDE_CONFIG_DIR/settings.json")];
    let in_file = |text: String| Some(jsonc::parse(&text).ok()?["env"][name].as_str()?.to_owned());
    let value = files.into_iter().flatten().find_map(in_file).or_else(|| agent.variable(name));
    value.filter(|value| !value.is_empty())
}
