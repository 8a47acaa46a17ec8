//! Gemini CLI's account. The CLI has no command that shows it, so its files are read.

use crate::agents::account::host_of;
use crate::agents::clis::gemini::{GOOGLE_LOGIN, chosen_login};
use crate::agents::{Agent, AgentContext, Diagnosis, Payment, SetupProblem};

const LOG_IN: &str = "run `gemini` once to choose a login, or export GEMINI_API_KEY";

pub fn diagnose(agent: &Agent, context: AgentContext, diagnosis: &mut Diagnosis) {
    let dotenv_files = [
        context.project_file(".gemini/.env"),
        context.project_file(".env"),
        agent.own_file("$GEMINI_CLI_HOME/.gemini/.env"),
        agent.own_file("$GEMINI_CLI_HOME/.env"),
    ];
    let variable = |name| agent.variable_or_dotenv(name, &dotenv_files);
    let is_on = |name| variable(name).is_some_and(|value| value == "true");
    let base_url = variable("GOOGLE_GEMINI_BASE_URL");
    let has_key = variable("GEMINI_API_KEY").or_else(|| variable("GOOGLE_API_KEY")).is_some();
    diagnosis.vendor = Some("Google".into());
    // A login that the settings select outranks the variables, which count in this order.
    let chosen = chosen_login(&agent.environment());
    let login = match chosen.as_str() {
        "" if is_on("GOOGLE_GENAI_USE_GCA") => GOOGLE_LOGIN,
        "" if is_on("GOOGLE_GENAI_USE_VERTEXAI") => "vertex-ai",
        "" if base_url.is_some() => "gateway",
        "" if has_key => "gemini-api-key",
        "" if is_on("CLOUD_SHELL") || is_on("GEMINI_CLI_USE_COMPUTE_ADC") => "compute-default",
        chosen => chosen,
    };
    match login {
        GOOGLE_LOGIN => {
            let project = ["GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_PROJECT_ID"].map(variable);
            read_google_login(agent, project.iter().any(Option::is_some), diagnosis);
        }
        "" if has_other_settings(agent, context.project_file(".gemini/settings.json")) => {}
        "" => diagnosis.set_no_login("gemini is not logged in", LOG_IN),
        "gemini-api-key" | "gateway" => {
            diagnosis.vendor = base_url.as_deref().map(host_of).or(diagnosis.vendor.take());
            if has_key || login == "gateway" {
                diagnosis.set_account(Payment::Key, "API key", "an API key");
            } else {
                diagnosis.needs_naming = true;
                let what = "no API key for gemini is exported";
                let fix = "export GEMINI_API_KEY, unless gemini has saved a key itself";
                diagnosis.problems.push(SetupProblem::warning(what, fix));
            }
        }
        cloud => {
            diagnosis.vendor = Some("Google Cloud".into());
            diagnosis.set_account(Payment::Key, cloud, "the Google Cloud project");
        }
    }
}

/// Reads a login with a Google account. Since June 2026 Google serves only the accounts that have a
/// Code Assist licence, and those name a Google Cloud project.
fn read_google_login(agent: &Agent, has_project: bool, diagnosis: &mut Diagnosis) {
    let has_credentials = agent.own_file("$GEMINI_CLI_HOME/.gemini/oauth_creds.json").is_some();
    if !has_project {
        diagnosis.set_no_login(
            "gemini is logged in with a personal Google account, which Google no longer serves",
            "run `gemini` and choose an API key with /auth; with a Code Assist licence, export \
             GOOGLE_CLOUD_PROJECT",
        );
        diagnosis.login = "personal Google account".into();
    } else if has_credentials {
        diagnosis.set_account(Payment::Subscription, "Google account", "the Code Assist licence");
    } else {
        diagnosis.needs_naming = true;
        let fix = "run `gemini` once to log in, unless it keeps its login in the keychain";
        diagnosis.problems.push(SetupProblem::warning("gemini has no saved login", fix));
    }
}

/// Whether the project's or the system's settings may select a login.
fn has_other_settings(agent: &Agent, projects: Option<String>) -> bool {
    let system = [
        "$GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        "$GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
        "/etc/gemini-cli/settings.json",
        "/etc/gemini-cli/system-defaults.json",
        "/Library/Application Support/GeminiCli/settings.json",
        "/Library/Application Support/GeminiCli/system-defaults.json",
    ];
    let mut files = system.into_iter().filter_map(|it| agent.own_file(it)).chain(projects);
    files.any(|text| text.contains("selectedType"))
}
