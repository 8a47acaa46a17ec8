//! Kimi Code's account: the provider of the chosen model in its `config.toml`.

use serde_json::Value;

use crate::agents::account::host_of;
use crate::agents::clis::Json;
use crate::agents::{Agent, AgentContext, Diagnosis, Payment};
use crate::sandbox::ToolPath;
use crate::store;

const MOONSHOT: &str = "Moonshot AI";
const MEMBERSHIP: &str = "the Kimi membership";
const LOG_IN: &str = "run `kimi login`";

pub fn diagnose(agent: &Agent, _: AgentContext, diagnosis: &mut Diagnosis) {
    if agent.settings.args.iter().any(|arg| arg.starts_with("-m") || arg.starts_with("--model")) {
        return;
    }
    if agent.name.model.is_none() && agent.variable("KIMI_MODEL_NAME").is_some() {
        let kind = agent.variable("KIMI_MODEL_PROVIDER_TYPE").unwrap_or("kimi".into());
        return set_key(agent.variable("KIMI_MODEL_BASE_URL").as_deref(), &kind, diagnosis);
    }
    let text = agent.own_file("$KIMI_CODE_HOME/config.toml").unwrap_or_default();
    let Ok(config) = toml::from_str::<Value>(&text) else { return };
    let model = agent.name.model.as_deref().unwrap_or(config["default_model"].text());
    let provider = &config["providers"][config["models"][model]["provider"].text()];
    if provider["oauth"].is_object() {
        diagnosis.vendor = Some(MOONSHOT.into());
        if has_token(agent) {
            diagnosis.set_account(Payment::Subscription, "Kimi account", MEMBERSHIP);
        } else if provider["oauth"]["storage"] != "keyring" {
            diagnosis.set_no_login("kimi is not logged in", LOG_IN);
        }
    } else if provider.is_object() {
        set_key(provider["base_url"].as_str(), provider["type"].text(), diagnosis);
    } else if config["models"].is_null() && agent.variable("KIMI_MODEL_NAME").is_none() {
        diagnosis.set_no_login("kimi has no login and no model", LOG_IN);
    }
}

/// Whether one of its files of credentials has a token. That of a revoked login is empty.
fn has_token(agent: &Agent) -> bool {
    let folder = ToolPath("$KIMI_CODE_HOME/credentials").path_with(&agent.settings.env);
    let files = folder.into_iter().flat_map(|it| store::entries(&it)).filter(|it| it.is_file());
    let mut tokens = files.filter_map(|file| store::read_json::<Value>(&file));
    tokens.any(|token| !token["access_token"].text().is_empty())
}

/// Records a provider of type `kind` that takes a key. A membership has keys too, for an address of
/// its own.
fn set_key(base_url: Option<&str>, kind: &str, diagnosis: &mut Diagnosis) {
    let host = base_url.map(host_of);
    let is_membership = matches!(host.as_deref(), Some("api.kimi.com" | "api.kimi.ai"));
    diagnosis.vendor = match host.as_deref() {
        Some("api.moonshot.ai" | "api.moonshot.cn") => Some(MOONSHOT.into()),
        Some(_) if is_membership => Some(MOONSHOT.into()),
        None if kind == "kimi" => Some(MOONSHOT.into()),
        _ => host,
    };
    if is_membership {
        diagnosis.set_account(Payment::Subscription, "a membership's key", MEMBERSHIP);
    } else {
        diagnosis.set_account(Payment::Key, "API key", "an API key");
    }
}
