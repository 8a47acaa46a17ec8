//! What one agent gets beyond what the tests get: its keys, its login and its provider's
//! credentials.
//!
//! Only the user's own variables and files decide it, and only when a command starts. A project's
//! `karajan.toml` has no say, nor has a setting that an agent writes during a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::RegexBuilder;

use super::cli_access::{self, API_KEYS, CliAccess};
use super::clouds::Cloud;
use super::locations::ToolPath;
use crate::config::{AgentName, Config};
use crate::process::{Access, Environment, SandboxDenial};
use crate::{store, text};

/// Environment variables, by name.
type Variables = BTreeMap<String, String>;

/// The variables and folders that one agent gets beyond those of the tests.
#[derive(Debug, Clone, Default)]
pub struct AgentAccess {
    /// The variables that are withheld from other children.
    keys: Vec<&'static str>,
    /// The CLI's own folders, which are created if they are missing.
    state: Vec<PathBuf>,
    /// Further paths that it may write, if they exist.
    writable: Vec<PathBuf>,
    /// The settings and credentials that it may read.
    readable: Vec<PathBuf>,
    /// Another CLI's files that it may read.
    borrowed: Vec<PathBuf>,
    /// The clouds that only the project or a flag chooses. The agent does not get their
    /// credentials.
    closed_clouds: Vec<&'static Cloud>,
    /// The agent's `env` in the user's own file.
    users_env: Variables,
}

impl AgentAccess {
    /// The access of the agent `name`. `cli` describes the CLI behind it, if that is a known
    /// one.
    pub fn of(name: &AgentName, cli: Option<&CliAccess>, config: &Config) -> Self {
        let users_env = config.sandbox.user_agent_env.get(&name.name).cloned().unwrap_or_default();
        let Some(cli) = cli else { return Self { users_env, ..Self::default() } };
        let paths = |list: &[&'static str]| paths(list, &users_env);
        let users_words = config.sandbox.user_agent_words.get(&name.name).into_iter().flatten();
        let by_user = settings_text(cli, &users_env, users_words);
        let mut access = Self {
            keys: cli.keys.to_vec(),
            state: paths(cli.state),
            writable: paths(cli.optional_state),
            readable: paths(cli.private),
            borrowed: paths(cli.borrowed),
            closed_clouds: Vec::new(),
            users_env: users_env.clone(),
        };
        // Codex's `env_key` can name the key of any provider.
        let is_named = |key: &&&str| text::tokens::has_word(&by_user, key);
        access.keys.extend(API_KEYS.iter().filter(|key| cli.serves_any_vendor || is_named(key)));

        let settings = config.agents.get(&name.name).cloned().unwrap_or_default();
        let by_anyone = variables_text(cli, &settings.env, settings.args.iter().chain(&name.model));
        for &(cloud, pattern) in cli.clouds {
            if matches(pattern, &by_user) {
                access.keys.extend(cloud.variables);
                access.readable.extend(paths(cloud.stores));
                access.writable.extend(paths(cloud.token_caches));
            } else if matches(pattern, &by_anyone) {
                access.closed_clouds.push(cloud);
            }
        }
        access
    }

    /// Adds every vendor's keys, for a program of the user's that may call any vendor.
    pub fn with_every_key(mut self) -> Self {
        self.keys.extend(cli_access::vendor_keys());
        self
    }

    /// Where the user's own settings for this agent put `location`.
    pub fn path(&self, location: ToolPath) -> Option<PathBuf> {
        location.path_with(&self.users_env)
    }

    /// Gives the keys back to `env`, and opens the folders in its policy.
    pub fn grant(&self, env: &mut Environment) {
        self.keys.iter().for_each(|key| env.inherit(key));
        if !env.is_confined() {
            return;
        }
        for folder in &self.state {
            // If the home folder cannot be written, the CLI's own error will say what it needs.
            let _ = store::create_private_folder(folder);
        }
        // Another agent can write these, and could have made one a link to a credential.
        let borrowed = self.borrowed.iter().filter(|path| !path.is_symlink());
        self.readable.iter().chain(borrowed).for_each(|path| env.raise(path, Access::Read));
        self.state.iter().chain(&self.writable).for_each(|path| env.allow(path, Access::Write));
    }

    /// A cloud credential that the agent is set to use, but that `env` withholds. It explains a
    /// failure, since the clouds' SDKs say only that they found no credentials.
    pub fn closed_credential(&self, env: &Environment) -> Option<SandboxDenial> {
        self.closed_clouds.iter().find_map(|cloud| {
            let variable = cloud.variables.iter().find(|name| env.withholds(name));
            let is_closed = |store: &PathBuf| store.exists() && !env.may_read(store);
            let store = paths(cloud.stores, &self.users_env).into_iter().find(is_closed);
            let withheld = variable.map(|name| SandboxDenial::Variable((*name).into()));
            withheld.or(store.map(SandboxDenial::Read))
        })
    }
}

fn paths(locations: &[&'static str], env: &Variables) -> Vec<PathBuf> {
    let all = locations.iter().filter_map(|it| ToolPath(it).path_with(env));
    // Some variables are set to `/dev/null` to switch a store off.
    all.filter(|path| path != Path::new("/dev/null")).collect()
}

/// The text of all the settings that say which provider the CLI uses. They come in many formats, so
/// they are searched rather than parsed.
fn settings_text<'a>(
    cli: &CliAccess,
    env: &Variables,
    words: impl Iterator<Item = &'a String>,
) -> String {
    let files = paths(cli.settings, env).into_iter().filter(|file| file.is_file());
    let texts: Vec<String> = files.filter_map(|file| text::read(&file).ok()).collect();
    let is_comment = |line: &&str| ["#", "//"].iter().any(|it| line.trim_start().starts_with(it));
    let lines: Vec<&str> =
        texts.iter().flat_map(|it| it.lines()).filter(|it| !is_comment(it)).collect();
    format!("{}\n{}", lines.join("\n"), variables_text(cli, env, words))
}

/// A line of `NAME=value` for each variable that chooses the CLI's provider, and then `words`.
/// Values in `env` override Karajan's own.
fn variables_text<'a>(
    cli: &CliAccess,
    env: &Variables,
    words: impl Iterator<Item = &'a String>,
) -> String {
    let ours = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let mut all: Variables = ours.chain(env.clone()).collect();
    all.retain(|name, _| cli.variables.iter().any(|start| name.starts_with(start)));
    let lines = all.iter().map(|(name, value)| format!("{name}={value}")).chain(words.cloned());
    lines.collect::<Vec<_>>().join("\n")
}

fn matches(pattern: &str, text: &str) -> bool {
    RegexBuilder::new(pattern).case_insensitive(true).build().is_ok_and(|it| it.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::cli_access::{AIDER, CLAUDE, CODEX, GEMINI, OPENCODE};

    #[test]
    fn a_cloud_counts_only_where_a_setting_chooses_it() {
        for (cli, text, store) in [
            (CLAUDE, r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#, "~/.aws"),
            (CLAUDE, "CLAUDE_CODE_USE_VERTEX=true", "~/.config/gcloud"),
            (CLAUDE, "CLAUDE_CODE_USE_FOUNDRY=1", "~/.azure"),
            (CLAUDE, "CLAUDE_CODE_USE_BEDROCK=0\nCLAUDE_CODE_USE_VERTEX=", ""),
            (CODEX, "model_provider = \"amazon-bedrock\"", "~/.aws"),
            (GEMINI, r#""selectedType": "vertex-ai""#, "~/.config/gcloud"),
            (GEMINI, "GOOGLE_GENAI_USE_VERTEXAI=false", ""),
            (OPENCODE, r#""provider": {"amazon-bedrock": {}}"#, "~/.aws"),
            (OPENCODE, "google-vertex-anthropic/sonnet", "~/.config/gcloud"),
            (OPENCODE, "azure/gpt", "~/.azure"),
            (OPENCODE, r#""disabled_providers": ["amazon-bedrock"], "npm": "@azure/mcp""#, ""),
            (AIDER, "model: bedrock/sonnet", "~/.aws"),
            (AIDER, "vertex_ai/gemini", "~/.config/gcloud"),
            (AIDER, "azure/gpt", "~/.azure"),
        ] {
            let chosen = cli.clouds.iter().filter(|(_, pattern)| matches(pattern, text));
            let stores = chosen.map(|(it, _)| it.stores[0].trim_end_matches('/'));
            assert_eq!(stores.collect::<String>(), store, "{text}");
        }
    }
}
