//! Codex's account, as its `config.toml` and `codex login status` give it.

use toml::Value;

use super::vendor_of;
use crate::agents::account::host_of;
use crate::agents::clis::codex;
use crate::agents::clis::codex_settings::CodexChoices;
use crate::agents::{Agent, AgentContext, Diagnosis, Payment, SetupProblem};

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    if codex::uses_sandbox(&agent.settings)
        && !context.env.is_confined()
        && let Some(trial) = agent.query(context, &["sandbox", "--", "true"])
        && !trial.exit.success()
    {
        let cause = trial.stderr.lines().last().unwrap_or_default();
        diagnosis.problems.push(codex::broken_sandbox(cause));
    }
    // These arguments may choose any provider.
    if agent.has_argument(&["provider", "base_url", "--oss"]) {
        return;
    }
    let choices = CodexChoices::of(agent);
    let id = choices.find("model_provider").and_then(Value::as_str).unwrap_or("openai");
    let provider = |key| choices.find(&format!("model_providers.{id}.{key}"));
    let base_url =
        if id == "openai" { choices.find("openai_base_url") } else { provider("base_url") };
    let base_url = base_url.and_then(Value::as_str);
    let needs_login = provider("requires_openai_auth").and_then(Value::as_bool) == Some(true);
    diagnosis.vendor = Some(base_url.map_or_else(|| vendor_of(id), host_of));
    match provider("env_key").and_then(Value::as_str) {
        Some(key) if !has_variable(agent, key) => diagnosis.set_no_login(
            format!("codex's provider `{id}` needs the variable {key}, which is not set"),
            format!("export {key}"),
        ),
        Some(key) => {
            diagnosis.set_account(
                Payment::Key,
                &format!("API key in {key}"),
                &format!("the API key in {key}"),
            );
        }
        None if id == "openai" || needs_login => {
            read_login(agent, context, id == "openai" && base_url.is_some(), diagnosis);
        }
        None => {
            diagnosis.set_account(Payment::Key, "its provider's", &format!("the provider `{id}`"))
        }
    }
}

/// Whether the variable is set, either in the environment or in Codex's own `.env`.
fn has_variable(agent: &Agent, name: &str) -> bool {
    agent.variable_or_dotenv(name, &[agent.own_file("$CODEX_HOME/.env")]).is_some()
}

/// Reads the login to OpenAI. A server of the user's own (`has_own_server`) may need none.
fn read_login(agent: &Agent, context: AgentContext, has_own_server: bool, to: &mut Diagnosis) {
    if has_variable(agent, "CODEX_API_KEY") {
        return to.set_account(Payment::Key, "API key", "an API key");
    }
    let Some(status) = agent.query(context, &["login", "status"]) else { return };
    // Codex's message is not quoted, since it shows a part of the key.
    let words = status.stderr + &status.stdout;
    let (what, fix) = ("codex is not logged in", "run `codex login`");
    match (status.exit.success(), words.contains("Not logged in")) {
        (true, _) if words.contains("ChatGPT") => {
            let (login, billing) = ("logged in with ChatGPT", "the ChatGPT subscription");
            to.set_account(Payment::Subscription, login, billing);
        }
        (true, _) if words.contains("API key") => {
            to.set_account(Payment::Key, "logged in with an API key", "an API key");
        }
        (true, _) => to.login = "logged in".into(),
        (false, true) if !has_own_server => to.set_no_login(what, fix),
        (false, _) => to.problems.push(SetupProblem::warning("codex shows no login", fix)),
    }
}
