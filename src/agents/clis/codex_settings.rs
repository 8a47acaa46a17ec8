//! The defaults that Karajan gives Codex, unless the user has chosen otherwise.

use std::path::Path;

use crate::agents::launch::Launch;
use crate::agents::{Agent, CallRequest};
use crate::config::Role;
use crate::sandbox::ToolPath;
use crate::store::Confined;
use crate::text;
use crate::text::globs::is_listed;

const EFFORT: &str = "model_reasoning_effort";
const NETWORK: &str = "sandbox_workspace_write.network_access";
/// The models and the local providers that may refuse a request which names a reasoning effort.
const WITHOUT_EFFORT: &str = "gpt-3* gpt-4* *-chat* ollama* lmstudio";

/// What the user has chosen for Codex, in `args` and in its files.
pub struct CodexChoices {
    args: Vec<String>,
    /// The user's tables of settings, each outranking those after it.
    tables: Vec<toml::Value>,
}

impl CodexChoices {
    pub fn of(agent: &Agent) -> Self {
        let args = agent.settings.args.clone();
        let parse = |text: String| toml::from_str::<toml::Value>(&text).ok();
        let users = agent.own_file("$CODEX_HOME/config.toml").and_then(parse);
        let users = users.filter(|_| !agent.has_argument(&["--ignore-user-config"]));
        let in_file = users.as_ref().and_then(|it| it.get("profile")?.as_str());
        let mut tables = Vec::new();
        if let Some(name) = value_of(&args, &["--profile", "-p"]).or(in_file) {
            let home = ToolPath("$CODEX_HOME").path_with(&agent.settings.env);
            let file =
                home.map(|it| it.join(format!("{name}.config.toml"))).filter(|it| it.is_file());
            tables.extend(file.and_then(|it| text::read(&it).ok()).and_then(parse));
            tables.extend(users.as_ref().and_then(|it| it.get("profiles")?.get(name).cloned()));
        }
        tables.extend(users);
        tables.extend(agent.own_file("/etc/codex/config.toml").and_then(parse));
        Self { args, tables }
    }

    /// The reasoning effort to ask for, as a setting. Codex's own default is `low` for every role.
    pub fn effort(&self, launch: &Launch, request: &CallRequest) -> Option<String> {
        let in_files = |key| self.find(key)?.as_str();
        let model = launch.model.or(value_of(&self.args, &["--model", "-m"])).or(in_files("model"));
        let mut names = model.into_iter().chain(in_files("model_provider"));
        let may_refuse = names.any(|it| is_listed(WITHOUT_EFFORT, it))
            || launch.agent.has_argument(&["--oss", "--local-provider"]);
        if self.has(EFFORT) || may_refuse {
            tracing::debug!(may_refuse, "codex keeps the user's reasoning effort");
            return None;
        }
        let for_role = match request.role {
            Role::Architect | Role::Planner | Role::Arbiter | Role::Reviewer | Role::Security => {
                "high"
            }
            _ => "medium",
        };
        Some(format!("{EFFORT}={}", projects_effort(request).as_deref().unwrap_or(for_role)))
    }

    /// The setting that lets commands open sockets. Without it Codex's sandbox refuses even
    /// loopback, and the socket pairs by which Node.js talks to a child.
    pub fn network(&self) -> Option<String> {
        (!self.has(NETWORK)).then(|| format!("{NETWORK}=true"))
    }

    fn has(&self, key: &str) -> bool {
        self.find(key).is_some() || self.args.iter().any(|arg| arg.contains(key))
    }

    /// The value of a dotted key in the files.
    pub fn find(&self, key: &str) -> Option<&toml::Value> {
        self.tables.iter().find_map(|table| key.split('.').try_fold(table, |it, part| it.get(part)))
    }
}

/// The effort in the project's own settings, which a setting on the command line would outrank.
fn projects_effort(request: &CallRequest) -> Option<String> {
    let mut folders = request.dir.ancestors().take_while(|it| it.starts_with(request.root));
    let read = |folder: &Path| {
        let text = Confined::to(request.root).read_text(folder.join(".codex/config.toml")).ok()?;
        let effort = toml::from_str::<toml::Value>(&text).ok()?.get(EFFORT)?.as_str()?.to_owned();
        is_listed("minimal low medium high xhigh", &effort).then_some(effort)
    };
    folders.find_map(read)
}

/// The value of the last of these options, as `--name value` or `--name=value`.
fn value_of<'a>(args: &'a [String], names: &[&str]) -> Option<&'a str> {
    let value_at = |(index, arg): (usize, &'a String)| match arg.split_once('=') {
        Some((name, value)) => names.contains(&name).then_some(value),
        None => args.get(index + 1).filter(|_| names.contains(&arg.as_str())).map(String::as_str),
    };
    args.iter().enumerate().rev().find_map(value_at)
}
