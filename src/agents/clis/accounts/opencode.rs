//! OpenCode's account. It serves any vendor, so the account is that of its model's provider.

use serde_json::{Value, json};

use super::vendor_of;
use crate::agents::account::host_of;
use crate::agents::clis::{Json, VENDORS_KEYS, exported, jsonc, opencode_config};
use crate::agents::{Agent, AgentContext, Diagnosis, Payment, SetupProblem};

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    let env = agent.environment();
    if env.find_program("rg", context.dir).is_none() {
        let what = "ripgrep is not on PATH, so opencode downloads it when it first searches";
        diagnosis.problems.push(SetupProblem::warning(what, "install ripgrep"));
    }
    let stored = agent.variable("OPENCODE_AUTH_CONTENT");
    let stored = stored.or_else(|| agent.own_file("$XDG_DATA_HOME/opencode/auth.json"));
    let logins = jsonc::parse(&stored.unwrap_or_default()).unwrap_or_default();
    let (config, key) = (read_config(agent, context), exported(&env, VENDORS_KEYS));
    let Some(id) = provider_id(agent, &config, &logins, key.is_some()) else {
        diagnosis.billing = "the provider of its model".into();
        // With no provider at all, it would send the code to its makers' free models.
        diagnosis.needs_naming =
            key.is_none() && logins == json!({}) && config["provider"].is_null();
        let what = "no model is set for opencode, so Karajan cannot tell who would see the code";
        let fix = "name it as `opencode:provider/model`, or set `model` in its configuration";
        return diagnosis.problems.push(SetupProblem::warning(what, fix));
    };
    let options = &config["provider"][&id]["options"];
    // An address may also be a reference to a file or a variable.
    let base_url = options["baseURL"].as_str().filter(|url| !url.starts_with('{'));
    let vendor = base_url.map_or_else(|| vendor_of(&id), host_of);
    let has_own_key = options["apiKey"].is_string();
    let exported_key = agent.variable(&format!("{}_API_KEY", id.to_uppercase()));
    match logins[&id]["type"].text() {
        "oauth" if !has_own_key => {
            let billing = format!("the {vendor} subscription");
            diagnosis.set_account(Payment::Subscription, "stored", &billing);
        }
        "" if !has_own_key && base_url.is_none() && exported_key.is_none() => {
            let what = format!("opencode has no stored login for {vendor}");
            if lacks_provider(agent, context, &id) {
                diagnosis.set_no_login(what, "run `opencode auth login`");
            }
        }
        _ => diagnosis.set_account(Payment::Key, "its provider's", &vendor),
    }
    diagnosis.vendor = Some(vendor);
}

/// Whether OpenCode itself says that it cannot use the provider. It has more ways to find a key than
/// Karajan knows, but takes seconds to answer.
fn lacks_provider(agent: &Agent, context: AgentContext, id: &str) -> bool {
    let listing = agent.query(context, &["models", id]).filter(|it| !it.exit.success());
    listing.is_some_and(|it| it.stderr.contains("Provider not found"))
}

/// The user's settings and the project's choice of models, merged in OpenCode's order.
fn read_config(agent: &Agent, context: AgentContext) -> Value {
    let users = [
        "$XDG_CONFIG_HOME/opencode/config.json",
        "$XDG_CONFIG_HOME/opencode/opencode.json",
        "$XDG_CONFIG_HOME/opencode/opencode.jsonc",
        "$OPENCODE_CONFIG",
    ];
    let parse = |text: String| jsonc::parse(&text).ok();
    let root = context.dir.ancestors().find(|it| it.join(".git").exists()).unwrap_or(context.dir);
    let projects = opencode_config::project_routing(context.dir, root).ok();
    let inline = agent.variable("OPENCODE_CONFIG_CONTENT").and_then(parse);
    let layers = users.into_iter().filter_map(|it| parse(agent.own_file(it)?));
    layers.chain(projects).chain(inline).fold(json!({}), |mut config, layer| {
        jsonc::merge(&mut config, layer);
        config
    })
}

/// The provider of the model that a call would use: of the one that is named, or the only provider
/// that OpenCode can choose from.
fn provider_id(agent: &Agent, config: &Value, logins: &Value, has_key: bool) -> Option<String> {
    if agent.has_argument(&["--model", "--agent"]) || agent.settings.args.contains(&"-m".into()) {
        return None;
    }
    let configured = config["agent"]["build"]["model"].as_str().or(config["model"].as_str());
    if let Some(model) = agent.name.model.as_deref().or(configured) {
        return Some(model.split_once('/')?.0.to_owned());
    }
    if let [only] = config["enabled_providers"].items() {
        return Some(only.text().to_owned());
    }
    let lists = [logins, &config["provider"]].into_iter().filter_map(Value::as_object);
    let mut ids = lists.flat_map(|list| list.keys());
    let first = ids.next()?;
    (!has_key && ids.all(|id| id == first)).then(|| first.clone())
}
