//! Qwen Code's account. Every login is a key, and only its address shows a subscription.

use serde_json::Value;

use crate::agents::account::host_of;
use crate::agents::clis::qwen_files::{PROJECTS_SETTINGS, USERS_SETTINGS};
use crate::agents::clis::{Json, jsonc};
use crate::agents::{Agent, AgentContext, Diagnosis, Payment, SetupProblem};

const LOG_IN: &str = "run `qwen`, and choose a plan or a provider with /auth";
const CODING_PLAN_HOSTS: [&str; 2] =
    ["coding.dashscope.aliyuncs.com", "coding-intl.dashscope.aliyuncs.com"];
/// The files of an administrator, whose settings outrank the user's or fill them in.
const SYSTEM_SETTINGS: [&str; 6] = [
    "$QWEN_CODE_SYSTEM_DEFAULTS_PATH",
    "$QWEN_CODE_SYSTEM_SETTINGS_PATH",
    "/Library/Application Support/QwenCode/settings.json",
    "/Library/Application Support/QwenCode/system-defaults.json",
    "/etc/qwen-code/settings.json",
    "/etc/qwen-code/system-defaults.json",
];
/// Each kind of API, and the variables of which one must name a model for it to be inferred.
const KINDS: [(&str, &[&str]); 4] = [
    ("openai", &["OPENAI_MODEL", "QWEN_MODEL"]),
    ("gemini", &["GEMINI_MODEL"]),
    ("vertex-ai", &["GOOGLE_MODEL"]),
    ("anthropic", &["ANTHROPIC_MODEL"]),
];

/// A function that gives a variable's value as Qwen Code finds it.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    let is_set_elsewhere = agent.has_argument(&["--auth-type", "--openai-", "--model"])
        || SYSTEM_SETTINGS.into_iter().any(|file| agent.own_file(file).is_some());
    let users = jsonc::parse(&agent.own_file(USERS_SETTINGS).unwrap_or_default());
    let Some(mut settings) = users.ok().filter(|_| !is_set_elsewhere) else { return };
    if let Some(Ok(projects)) = context.project_file(PROJECTS_SETTINGS).as_deref().map(jsonc::parse)
    {
        jsonc::merge(&mut settings, projects);
    }
    let dotenv_files = [
        context.project_file(".qwen/.env"),
        context.project_file(".env"),
        agent.own_file("$QWEN_HOME/.env"),
        agent.own_file("~/.env"),
    ];
    let variable = |name: &str| {
        let in_settings = || settings["env"][name].as_str().map(str::to_owned);
        agent.variable_or_dotenv(name, &dotenv_files).or_else(in_settings)
    };
    let inferred = KINDS.iter().find(|(_, names)| names.iter().any(|it| variable(it).is_some()));
    let selected = settings["security"]["auth"]["selectedType"].as_str();
    let selected = selected.or(settings["selectedAuthType"].as_str()).map(str::to_owned);
    let kind = selected.or_else(|| variable("QWEN_DEFAULT_AUTH_TYPE"));
    match kind.as_deref().or(inferred.map(|it| it.0)) {
        Some("qwen-oauth") => {
            let what =
                "qwen is logged in to the free tier of Qwen OAuth, which ended in April 2026";
            diagnosis.set_no_login(what, LOG_IN);
        }
        Some(kind) => read_provider(agent, kind, &settings, &variable, diagnosis),
        // Qwen Code can also infer the kind from a provider or from a `.env` further up.
        None if !settings["modelProviders"].is_null()
            || context.dir.ancestors().skip(1).any(|it| it.join(".env").is_file()) => {}
        None => diagnosis.set_no_login("qwen has no provider", LOG_IN),
    }
}

/// Reads the provider of the chosen model, whose API is of this `kind`.
fn read_provider(
    agent: &Agent,
    kind: &str,
    settings: &Value,
    variable: Lookup,
    diagnosis: &mut Diagnosis,
) {
    let prefix = kind.split('-').next().unwrap_or(kind).replace("vertex", "google").to_uppercase();
    let named = agent.name.model.clone().or(settings["model"]["name"].as_str().map(Into::into));
    let model = named.or_else(|| variable(&format!("{prefix}_MODEL")));
    let lists = settings["modelProviders"].as_object().into_iter().flat_map(|it| it.values());
    let all = lists.flat_map(|list| list.items().iter().chain(list["models"].items()));
    let providers: Vec<&Value> = all.filter(|it| it["id"].as_str() == model.as_deref()).collect();
    // Two providers may serve one model, such as the plan and a key that is billed by use.
    let chosen_url = &settings["model"]["baseUrl"];
    let provider = match providers[..] {
        [] => &Value::Null,
        [only] => only,
        _ => match providers.iter().find(|it| it["baseUrl"] == *chosen_url) {
            Some(provider) => provider,
            None => return,
        },
    };
    let auth = &settings["security"]["auth"];
    let in_variable = || variable(&format!("{prefix}_BASE_URL"));
    let base_url = provider["baseUrl"].as_str().map(str::to_owned).or_else(in_variable);
    let host = base_url.as_deref().or(auth["baseUrl"].as_str()).map(host_of);
    let is_plan = host.as_deref().is_some_and(|host| CODING_PLAN_HOSTS.contains(&host));
    diagnosis.vendor =
        host.map(|it| if it.ends_with(".aliyuncs.com") { "Alibaba Cloud".into() } else { it });

    let key = provider["envKey"].as_str().map_or(format!("{prefix}_API_KEY"), str::to_owned);
    let has_key = variable(&key).is_some() || auth["apiKey"].is_string() || kind == "vertex-ai";
    if !has_key {
        let what = format!("qwen's key, {}, is not set", crate::text::printable(&key));
        if provider["envKey"].is_string() {
            return diagnosis.set_no_login(what, LOG_IN);
        }
        diagnosis.problems.push(SetupProblem::warning(what, LOG_IN));
    } else if is_plan {
        diagnosis.set_account(
            Payment::Subscription,
            "a plan's key",
            "the Alibaba Cloud Coding Plan",
        );
    } else {
        diagnosis.set_account(Payment::Key, "API key", "an API key");
    }
}
