//! Decides what agents, tests, builds and analysers may read and write. `process` enforces it.
//!
//! Start at [`Sandbox::confine`], which applies to every child. [`AgentAccess`] adds what one agent
//! needs, and the other files are mostly tables. `docs/sandbox.md` says what is confined and what
//! is not.

mod agent_access;
mod caches;
pub mod cli_access;
mod clouds;
pub mod credentials;
mod locations;
mod rules;

use std::path::{Path, PathBuf};

pub use agent_access::AgentAccess;
pub use locations::{ToolPath, home};
pub use rules::{SandboxRules, ToolSettingsFile};

use crate::config::{self, Config, SandboxMode, SandboxSettings};
use crate::error::{Error, Result};
use crate::process::{self, Access, Environment, Policy};
use crate::text;

const MODE_VARIABLE: &str = "KARAJAN_SANDBOX";

/// The sandbox of one Karajan command, as [`Sandbox::check`] found it at the start.
#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    /// The name of the system's sandbox, or `None` if nothing is confined. Credentials in variables
    /// are withheld either way.
    pub mechanism: Option<&'static str>,
    /// Warnings about the sandbox, each for a `!` line.
    pub notices: Vec<String>,
    settings: SandboxSettings,
    /// The variable that the configuration names as holding SonarQube's token.
    sonar_token: Option<String>,
    /// The temporary folders, the devices and the tools' caches.
    writable: Vec<PathBuf>,
    hidden_settings: Vec<HiddenSettings>,
    languages: &'static [&'static SandboxRules],
}

/// A tool's settings file with a credential in it, and the text that children read instead.
#[derive(Debug, Clone)]
struct HiddenSettings {
    file: &'static ToolSettingsFile,
    path: PathBuf,
    without_credentials: String,
}

/// The folders of one workspace and of its project, by the access that children get to them.
#[derive(Default)]
pub struct SandboxFolders {
    pub writable: Vec<PathBuf>,
    /// Folders that stay read-only even inside a temporary folder or a cache.
    pub read_only: Vec<PathBuf>,
    /// Files and folders that children can neither read nor write.
    pub hidden: Vec<PathBuf>,
    /// The readable folder to which [`Sandbox::write_settings`] has written.
    pub settings: PathBuf,
}

impl Sandbox {
    /// A sandbox that only withholds the credentials in variables.
    pub fn unconfined(languages: &'static [&'static SandboxRules]) -> Self {
        Self { languages, ..Self::default() }
    }

    /// Tries the system's sandbox, unless it is off. Fails if it is required and does not work.
    pub fn check(
        config: &Config,
        project: &Path,
        languages: &'static [&'static SandboxRules],
    ) -> Result<Self> {
        let settings = config.sandbox.clone();
        let mut notices = Vec::from_iter(ignored_keys(&settings));
        let mode = mode(&settings)?;
        let mechanism = match (mode != SandboxMode::Off).then(process::try_confinement) {
            Some(Err(why)) if mode == SandboxMode::Require => return Err(not_available(&why)),
            Some(Err(why)) => {
                notices.push(format!(
                    "there is no sandbox here, so agents and tests can change and read all that you can: {why}"
                ));
                None
            }
            tried => tried.transpose()?,
        };
        let mut sandbox = Self { mechanism, notices, settings, ..Self::unconfined(languages) };
        sandbox.sonar_token = config.quality.sonar.as_ref().map(|it| it.token_env.clone());
        if mechanism.is_some() {
            sandbox.writable = caches::writable(project, languages);
            let files = languages.iter().flat_map(|it| it.settings_files);
            sandbox.hidden_settings = files.filter_map(|it| sandbox.hide(it, project)).collect();
            let allowed = sandbox.settings.allow_write.iter();
            sandbox.notices.extend(allowed.filter_map(|path| make_if_missing(path, languages)));
        }
        Ok(sandbox)
    }

    /// Prepares a copy of the user's `file` without its credentials, or returns `None` if children
    /// may read the original.
    fn hide(&self, file: &'static ToolSettingsFile, project: &Path) -> Option<HiddenSettings> {
        let path = (file.find)(project).filter(|it| it.is_file() && !self.is_allowed(it))?;
        let without_credentials = (file.without_credentials)(&text::read(&path).ok()?)?;
        Some(HiddenSettings { file, path, without_credentials })
    }

    /// Writes the files that children read in place of the user's own, which hold credentials.
    pub fn write_settings(&self, folder: &Path) -> Result<()> {
        for hidden in &self.hidden_settings {
            fs_err::write(folder.join(hidden.file.copy_name), &hidden.without_credentials)?;
        }
        Ok(())
    }

    /// The hidden settings file that may explain a failed install, if the installer's `output`
    /// shows an authentication error.
    pub fn settings_missed_in(&self, output: &str) -> Option<&Path> {
        let is_missed =
            |file: &ToolSettingsFile| file.auth_errors.iter().any(|it| output.contains(it));
        self.hidden_settings.iter().find(|it| is_missed(it.file)).map(|it| it.path.as_path())
    }

    /// Withholds the user's credentials from `env`, and confines it to `folders`.
    pub fn confine(&self, env: &mut Environment, folders: &SandboxFolders) {
        self.withhold(env, |name| {
            credentials::is_credential(name)
                || self.languages.iter().any(|it| it.credential_variables.contains(&name))
        });
        for name in self.languages.iter().flat_map(|it| it.emptied_variables) {
            if env.withholds(name) {
                env.set(name, "");
            }
        }
        let variables = self.languages.iter().flat_map(|it| it.build_folder_variables);
        env.build_folders = variables.filter_map(|name| env.get(name)).map(Into::into).collect();
        if self.mechanism.is_none() {
            return;
        }
        let mut stores = credentials::stores(self.languages);
        // Many tools would stop at a file that they cannot open, or warn of it.
        let netrc = locations::paths(&["$NETRC", "~/.netrc"]).into_iter().next();
        if netrc.is_some_and(|file| file.exists() && !self.is_allowed(&file)) {
            env.set("NETRC", "/dev/null");
        }
        for HiddenSettings { file, path, .. } in &self.hidden_settings {
            stores.push(path.clone());
            (file.use_copy)(env, &folders.settings.join(file.copy_name));
        }
        env.confine(self.policy(folders, stores));
    }

    /// The environment for a program that is only asked a question, such as its version, in the
    /// user's folder `dir`.
    pub fn for_question(&self, dir: &Path) -> Environment {
        let mut env = Environment::default();
        // There is no folder for copies of settings, and tools do without a file that is missing.
        let (read_only, settings) = (vec![dir.into()], "/nonexistent".into());
        self.confine(&mut env, &SandboxFolders { read_only, settings, ..Default::default() });
        env
    }

    /// Confines an installer that is to fetch private dependencies, as the user would. It keeps
    /// all credentials but the model vendors'.
    pub fn confine_installer(&self, env: &mut Environment, folders: &SandboxFolders) {
        self.withhold(env, cli_access::is_vendor_key);
        if self.mechanism.is_some() {
            env.confine(self.policy(folders, Vec::new()));
        }
    }

    /// Withholds our variables that are secret by their name or by the configuration, unless the
    /// user passes them on.
    fn withhold(&self, env: &mut Environment, is_secret: impl Fn(&str) -> bool) {
        let set = std::env::vars_os().filter(|(_, value)| !value.is_empty());
        for name in set.filter_map(|(name, _)| name.into_string().ok()) {
            let is_secret = is_secret(&name) || self.sonar_token.as_ref() == Some(&name);
            if is_secret && !self.settings.pass_env.contains(&name) {
                env.withhold(&name);
            }
        }
    }

    fn is_allowed(&self, file: &Path) -> bool {
        self.settings.allow_read.iter().chain(&self.settings.allow_write).any(|it| it == file)
    }

    /// The access to every path, with the credential `stores` hidden. Of two rules for the same
    /// path, the later one holds.
    fn policy(&self, folders: &SandboxFolders, stores: Vec<PathBuf>) -> Policy {
        let options = self.languages.iter().filter_map(|it| it.temp_folder_option);
        let mut policy = Policy::default();
        policy.temp_folder_options.extend(options.map(|(name, it)| (name.into(), it.into())));
        let mut set =
            |paths: &[PathBuf], access| paths.iter().for_each(|it| policy.set(it, access));
        set(&self.writable, Access::Write);
        let mut users_own = locations::users_own();
        let is_in_home = |path: &&PathBuf| home().is_some_and(|home| path.starts_with(home));
        for allowed in self.settings.allow_write.iter().filter(is_in_home) {
            users_own.retain(|folder| !folder.starts_with(allowed));
        }
        set(&users_own, Access::Read);
        set(&[stores, cli_access::logins(&self.settings)].concat(), Access::None);
        set(config::user_file().as_slice(), Access::None);
        set(&folders.hidden, Access::None);
        set(&folders.read_only, Access::Read);
        set(&folders.writable, Access::Write);
        self.settings.allow_read.iter().for_each(|path| policy.raise(path, Access::Read));
        self.settings.allow_write.iter().for_each(|path| policy.set(path, Access::Write));
        policy
    }
}

/// The mode that `KARAJAN_SANDBOX` sets, or else the configured one.
fn mode(settings: &SandboxSettings) -> Result<SandboxMode> {
    let Some(value) = std::env::var_os(MODE_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(settings.mode.unwrap_or_default());
    };
    let value = value.to_string_lossy();
    serde_json::from_value(value.as_ref().into()).map_err(|_| {
        let problem = format!("{MODE_VARIABLE} is `{value}`, which is no mode of the sandbox");
        Error::usage(problem, "set it to `auto`, `require` or `off`")
    })
}

fn not_available(why: &Error) -> Error {
    Error::usage(
        format!("the sandbox is required, and does not work here: {why}"),
        format!(
            "Linux needs version 5.19 or later, with Landlock enabled; {MODE_VARIABLE}=auto goes on without a sandbox"
        ),
    )
}

/// The notice that the project's configuration tries to loosen the sandbox, if it does.
fn ignored_keys(settings: &SandboxSettings) -> Option<String> {
    let keys = Vec::from_iter(settings.ignored_keys.iter().copied()).join(", ");
    let file = config::user_file().unwrap_or_default();
    let hooks = if settings.ignored_keys.contains("hooks") { " or set a hook" } else { "" };
    let reason = format!("only your own {} can loosen the sandbox{hooks}", file.display());
    (!keys.is_empty()).then(|| format!("{keys} in {} is ignored: {reason}", config::FILE_NAME))
}

/// Creates an allowed folder that is missing, since Landlock can allow only what exists. Returns a
/// notice if the path is still missing.
///
/// For a path that the tables of credentials list, they say whether it is a file. Any other path is
/// judged by its name.
fn make_if_missing(path: &Path, languages: &[&SandboxRules]) -> Option<String> {
    const FILE_ENDINGS: &[&str] =
        &["config", "file", "history", "lock", "log", "pass", "rc", "token"];
    let text = path.to_string_lossy();
    let is_like_file =
        path.extension().is_some() || FILE_ENDINGS.iter().any(|it| text.ends_with(it));
    let is_folder =
        text.ends_with('/') || !credentials::is_file(path, languages).unwrap_or(is_like_file);
    let is_there = path.exists() || (is_folder && std::fs::create_dir_all(path).is_ok());
    (!is_there).then(|| {
        format!(
            "sandbox.allow_write names {}, which does not exist: create it, or end it with / if it is a folder",
            path.display()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_says_which_credential_stores_are_files() {
        let is_file = |name| credentials::is_file(&home().unwrap().join(name), &[]);
        assert_eq!([".boto", ".ssh", ".unknown"].map(is_file), [Some(true), Some(false), None]);
    }
}
