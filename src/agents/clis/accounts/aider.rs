//! Aider's account. It uses no subscription, and its model's name says whose key it bills.

use regex::Regex;

use super::vendor_of;
use crate::agents::account::host_of;
use crate::agents::clis::VENDORS_KEYS;
use crate::agents::{Agent, AgentContext, Diagnosis, Payment, SetupProblem};

const BILLING: &str = "the API key of its model's provider";
/// How the names of each provider's models begin, where Aider needs no `provider/` before them.
const BARE_NAMES: [(&str, &[&str]); 4] = [
    ("anthropic", &["claude", "haiku", "opus", "sonnet"]),
    ("deepseek", &["deepseek", "r1"]),
    ("gemini", &["flash", "gemini"]),
    ("openai", &["4o", "gpt", "o1", "o3", "o4"]),
];

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    diagnosis.runs_no_commands = true;
    diagnosis.billing = BILLING.into();
    let settings = [context.project_file(".aider.conf.yml"), agent.own_file("~/.aider.conf.yml")];
    let dotenv_files = [
        context.project_file(".env"),
        agent.own_file("~/.env"),
        agent.own_file("~/.aider/oauth-keys.env"),
    ];
    let variable = |name: &str| agent.variable_or_dotenv(name, &dotenv_files);
    let setting = |key: &str| {
        let line = Regex::new(&format!(r#"(?m)^{key}:[ \t]*["']?([^"'\s#]*)"#)).ok()?;
        let in_files =
            || settings.iter().flatten().find_map(|it| Some(line.captures(it)?[1].into()));
        variable(&format!("AIDER_{}", key.to_uppercase().replace('-', "_"))).or_else(in_files)
    };
    let model = agent.name.model.clone().or_else(|| setting("model"));
    let provider = model.as_deref().and_then(provider_of);
    // These may choose another model, or give a key in a way that is not read here.
    let is_set_elsewhere = !agent.settings.args.is_empty()
        || !context.dir.join(".git").exists()
        || ["alias", "api-key", "env-file", "set-env"].into_iter().any(|it| setting(it).is_some());
    if let Some(provider) = provider.filter(|_| !agent.has_argument(&["--model", "-base"])) {
        let prefix = provider.trim_end_matches("_chat").to_uppercase();
        let base_url = setting(&format!("{provider}-api-base"))
            .or_else(|| variable(&format!("{prefix}_API_BASE")))
            .or_else(|| variable(&format!("{prefix}_BASE_URL")));
        diagnosis.vendor = Some(base_url.map_or_else(|| vendor_of(provider), |url| host_of(&url)));
    }
    // With no model named, Aider chooses one by the keys that it finds.
    let is_its_key = |key: &&&str| provider.is_none_or(|it| key.starts_with(&it.to_uppercase()));
    let keys = Vec::from_iter(VENDORS_KEYS.iter().filter(is_its_key));
    let is_set = |key: &&&&str| {
        variable(key).or_else(|| setting(&key.to_lowercase().replace('_', "-"))).is_some()
    };
    match (keys.iter().find(is_set), keys.as_slice()) {
        (Some(key), _) => {
            diagnosis.set_account(Payment::Key, &format!("API key in {key}"), BILLING)
        }
        (None, [key]) if !is_set_elsewhere && variable("GOOGLE_API_KEY").is_none() => {
            diagnosis.set_no_login(format!("aider's model needs {key}"), format!("export {key}"));
        }
        (None, []) => {}
        (None, _) => {
            diagnosis.needs_naming = model.is_none() && !is_set_elsewhere;
            let fix = "export your provider's key, or name aider under [roles] if it has one";
            diagnosis.problems.push(SetupProblem::warning("no API key for aider was found", fix));
        }
    }
}

/// The id of the provider that serves a model, if its name shows that.
fn provider_of(model: &str) -> Option<&str> {
    let is_named = |starts: &[&str]| starts.iter().any(|start| model.starts_with(start));
    let bare = || BARE_NAMES.iter().find(|(_, starts)| is_named(starts)).map(|it| it.0);
    model.split_once('/').map(|it| it.0).or_else(bare)
}
