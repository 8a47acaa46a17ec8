//! The `[sandbox]` settings. A repository may not be trustworthy, so only the user's own file can
//! loosen them.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Config, HookSettings, Role};
use crate::error::{Error, Result};

/// The `[sandbox]` table: what agents, tests, builds and analysers may touch.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// `auto` by default. `KARAJAN_SANDBOX` overrides it, and `off` counts only in your own file.
    pub mode: Option<SandboxMode>,
    /// Further folders and files that may be written. It counts only in your own file.
    pub allow_write: Vec<PathBuf>,
    /// Credential stores that may be read. It counts only in your own file.
    pub allow_read: Vec<PathBuf>,
    /// Variables with credentials that the tests need. It counts only in your own file.
    pub pass_env: Vec<String>,
    /// Each agent's `env` in the user's own file. Only these may move an agent's writable folders.
    #[serde(skip)]
    pub user_agent_env: BTreeMap<String, BTreeMap<String, String>>,
    /// Each agent's models and arguments in the user's own file. Only these may choose a cloud
    /// whose credentials the agent gets.
    #[serde(skip)]
    pub user_agent_words: BTreeMap<String, Vec<String>>,
    /// The keys by which the project's file would have loosened the sandbox, or got outside it.
    #[serde(skip)]
    pub ignored_keys: BTreeSet<&'static str>,
}

/// How strictly the sandbox is applied: `off` confines nothing, `auto` confines where the system
/// can, and `require` stops where it cannot.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum SandboxMode {
    Off,
    #[default]
    Auto,
    Require,
}

/// Your settings for one project.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ProjectSettings {
    /// The project's sandbox. Its `mode` replaces that of `[sandbox]`, and its lists add to those.
    pub sandbox: SandboxSettings,
    /// The project's hooks. Each key replaces that of `[hooks]`.
    pub hooks: HookSettings,
}

impl Config {
    /// The entries under `[projects]` that cover `project`, the nearest one last. An entry covers
    /// all below its folder.
    pub(super) fn entries_for(
        &self,
        project: Option<&Path>,
    ) -> impl Iterator<Item = &ProjectSettings> {
        let entries = self.projects.iter().filter_map(|(folder, entry)| {
            let folder = expand_home(folder);
            let folder = folder.is_absolute().then(|| folder.canonicalize().ok())??;
            project?.starts_with(&folder).then_some((folder, entry))
        });
        // A folder sorts after those above it.
        entries.collect::<BTreeMap<_, _>>().into_values()
    }
}

impl SandboxSettings {
    /// The settings that the user's own file gives for `project`.
    pub(super) fn of_user(config: Config, project: Option<&Path>) -> Self {
        let user_agent_words = agents_words(&config);
        let mut settings = SandboxSettings { user_agent_words, ..config.sandbox.clone() };
        for own in config.entries_for(project).map(|entry| entry.sandbox.clone()) {
            settings.mode = own.mode.or(settings.mode);
            settings.allow_write.extend(own.allow_write);
            settings.allow_read.extend(own.allow_read);
            settings.pass_env.extend(own.pass_env);
        }
        for path in settings.allow_write.iter_mut().chain(&mut settings.allow_read) {
            *path = project.unwrap_or(Path::new("")).join(expand_home(path));
        }
        settings.user_agent_env =
            config.agents.into_iter().map(|(name, agent)| (name, agent.env)).collect();
        settings
    }

    /// Refuses `$` and `*` in paths and variable names. A shell would expand them, but here they
    /// would be taken literally.
    pub(super) fn validate(&self, origin: &str) -> Result<()> {
        let is_pattern = |part: &OsStr| part.to_string_lossy().contains(['$', '*']);
        let missing = self.allow_write.iter().chain(&self.allow_read).filter(|it| !it.exists());
        let from_pattern = |path: &PathBuf| path.iter().skip_while(|it| !is_pattern(it)).collect();
        if let Some(name) = missing.map(from_pattern).find(|it: &PathBuf| it != Path::new("")) {
            return Err(Error::usage(
                format!("{origin}: `{}` in the sandbox's paths is not expanded", name.display()),
                "write ~ for your home folder, and name a folder to allow all that is in it",
            ));
        }
        match self.pass_env.iter().find(|name| name.contains(['$', '*', '=', ' '])) {
            Some(name) => Err(Error::usage(
                format!("{origin}: `{name}` in sandbox.pass_env is not the name of a variable"),
                "list each name by itself, such as \"AWS_ACCESS_KEY_ID\"",
            )),
            None => Ok(()),
        }
    }

    /// Applies the settings of a project's file that make the sandbox stricter, and records the
    /// others in `ignored_keys`.
    pub(super) fn tighten(&mut self, project: &Config) {
        let (wish, mode) = (&project.sandbox, self.mode.unwrap_or_default());
        self.mode = wish.mode.max(Some(mode));
        let loosening = [
            ("sandbox.mode", wish.mode == Some(SandboxMode::Off) && mode != SandboxMode::Off),
            ("sandbox.allow_write", !wish.allow_write.is_empty()),
            ("sandbox.allow_read", !wish.allow_read.is_empty()),
            ("sandbox.pass_env", !wish.pass_env.is_empty()),
            ("hooks", project.hooks != HookSettings::default()),
            ("projects", !project.projects.is_empty()),
        ];
        self.ignored_keys.extend(loosening.iter().filter(|(_, is_set)| *is_set).map(|it| it.0));
    }
}

/// The models and arguments that `config` gives to each agent, by the agent's name.
fn agents_words(config: &Config) -> BTreeMap<String, Vec<String>> {
    let mut words = BTreeMap::<String, Vec<String>>::new();
    let roles = Role::ALL.iter().filter_map(|&role| config.roles.of(role));
    for agent in roles.chain(&config.roles.default).flat_map(|list| &list.0) {
        words.entry(agent.name.clone()).or_default().extend(agent.model.clone());
    }
    for (name, agent) in &config.agents {
        let own = agent.command.iter().chain(&agent.acp).flatten().chain(&agent.args);
        words.entry(name.clone()).or_default().extend(own.cloned());
    }
    words
}

fn expand_home(path: &Path) -> PathBuf {
    let in_home = path.strip_prefix("~").ok().zip(etcetera::home_dir().ok());
    in_home.map_or_else(|| path.into(), |(rest, home)| home.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(text: &str) -> Config {
        toml::from_str(text).unwrap()
    }

    #[test]
    fn a_project_can_only_tighten_the_mode() {
        for (user, project, expected) in [
            ("auto", "off", SandboxMode::Auto),
            ("auto", "require", SandboxMode::Require),
            ("require", "auto", SandboxMode::Require),
            ("off", "auto", SandboxMode::Auto),
        ] {
            let mut settings = config(&format!("sandbox.mode = '{user}'")).sandbox;
            settings.tighten(&config(&format!("sandbox.mode = '{project}'")));
            assert_eq!(settings.mode, Some(expected), "{user}, {project}");
        }
    }

    #[test]
    fn the_users_entry_for_a_project_adds_to_the_general_settings() {
        let user = "sandbox.pass_env = ['A']\n\
                    projects.'/usr'.sandbox = { mode = 'require', allow_write = ['out'] }\n\
                    projects.'/usr/bin'.sandbox = { mode = 'off', pass_env = ['B'] }\n\
                    projects.'/dev'.sandbox.pass_env = ['C']";
        let settings = SandboxSettings::of_user(config(user), Some(Path::new("/usr/bin/shop")));
        assert_eq!(settings.mode, Some(SandboxMode::Off));
        assert_eq!(settings.pass_env, ["A", "B"]);
        assert_eq!(settings.allow_write, [Path::new("/usr/bin/shop/out")]);
    }
}
