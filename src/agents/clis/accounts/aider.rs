//! Aider's account. It uses no subscription, and its model's name says whose key it bills.

use regex::Regex;

use super::vendor_of;
use crate::agents::account::host_of;
use crate::agents::clis::{VENDORS_KEYS, exported};
use crate::agents::{Agent, AgentContext, Diagnosis, Payment, SetupProblem};
use crate::store::Confined;

/// How the names of each provider's models begin, where Aider needs no `provider/` before them.
const BARE_NAMES: [(&str, &[&str]); 4] = [
    ("anthropic", &["claude", "haiku", "opus", "sonnet"]),
    ("deepseek", &["deepseek", "r1"]),
    ("gemini", &["flash", "gemini"]),
    ("openai", &["4o", "gpt", "o1", "o3", "o4"]),
];

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    diagnosis.runs_no_commands = true;
    let billing = "the API key of its model's provider";
    match exported(&agent.environment(), VENDORS_KEYS) {
        Some(key) => diagnosis.set_account(Payment::Key, &format!("API key in {key}"), billing),
        None => {
            diagnosis.billing = billing.into();
            diagnosis.problems.push(SetupProblem::warning(
                "no API key for aider is exported",
                "export your provider's key, unless it is in aider's own configuration",
            ));
        }
    }
    if !agent.has_argument(&["--model", "-base"]) {
        diagnosis.vendor = vendor(agent, context);
    }
}

/// The vendor of the model that is named. With none named, Aider chooses by the keys that it finds.
fn vendor(agent: &Agent, context: AgentContext) -> Option<String> {
    let projects = Confined::to(context.dir).read_text(context.dir.join(".aider.conf.yml")).ok();
    let files = [projects, agent.own_file("~/.aider.conf.yml")];
    let setting = |key: &str| {
        let line = Regex::new(&format!(r#"(?m)^{key}:[ \t]*["']?([^"'\s#]+)"#)).ok()?;
        let in_files = || files.iter().flatten().find_map(|it| Some(line.captures(it)?[1].into()));
        agent.variable(&format!("AIDER_{}", key.to_uppercase().replace('-', "_"))).or_else(in_files)
    };
    let model = agent.name.model.clone().or_else(|| setting("model"))?;
    let is_named = |starts: &[&str]| starts.iter().any(|start| model.starts_with(start));
    let bare = || BARE_NAMES.iter().find(|(_, starts)| is_named(starts)).map(|it| it.0);
    let provider = model.split_once('/').map(|it| it.0).or_else(bare)?;
    let prefix = provider.trim_end_matches("_chat").to_uppercase();
    let base_url = setting(&format!("{provider}-api-base"))
        .or_else(|| agent.variable(&format!("{prefix}_API_BASE")))
        .or_else(|| agent.variable(&format!("{prefix}_BASE_URL")));
    Some(base_url.map_or_else(|| vendor_of(provider), |url| host_of(&url)))
}
