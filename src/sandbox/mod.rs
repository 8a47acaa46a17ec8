//! What agents, tests, builds and analysers may touch. `process` enforces it.
//!
//! `docs/sandbox.md` says what is confined and what is not.

mod allowance;
mod caches;
mod clouds;
pub mod credentials;
mod locations;
mod npm;
pub mod vendors;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IntoDeserializer;

pub use allowance::Allowance;
pub use locations::{Location, home};

use crate::config::{self, Config, SandboxMode, SandboxSettings};
use crate::error::{Error, Result};
use crate::process::{self, Access, Environment, Policy};

const MODE_VARIABLE: &str = "KARAJAN_SANDBOX";
const NPM_COPY: &str = "npmrc";

/// The sandbox of one command, after the check at its start.
#[derive(Debug, Clone, Default)]
pub struct Sandbox {
    /// `None` if nothing is confined. Credentials are withheld all the same.
    pub mechanism: Option<&'static str>,
    /// What the user should know of it, each for a `!` line.
    pub notices: Vec<String>,
    settings: SandboxSettings,
    /// Variables that the configuration names as holding a credential.
    further_credentials: Vec<String>,
    /// The temporary folders, the devices and the tools' caches.
    writable: Vec<PathBuf>,
    npm_file: Option<npm::UserFile>,
}

/// The folders of one workspace and of its project.
pub struct Folders {
    pub writable: Vec<PathBuf>,
    /// They stay so even inside a temporary folder or a cache.
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    /// A readable one, to which [`Sandbox::write_settings`] has written.
    pub settings: PathBuf,
}

impl Sandbox {
    /// Tries the system's sandbox, unless it is off. Fails if it is required and does not work.
    pub fn check(config: &Config, project: &Path) -> Result<Self> {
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
        let (mut writable, mut npm_file) = (Vec::new(), None);
        if mechanism.is_some() {
            writable = caches::writable(project);
            npm_file = npm::UserFile::find(project).filter(|it| !is_allowed(&settings, &it.path));
            notices.extend(settings.allow_write.iter().filter_map(|path| make_if_missing(path)));
        }
        let further_credentials = config.quality.sonar.iter().map(|it| it.token_env.clone());
        let further_credentials = further_credentials.collect();
        Ok(Self { mechanism, notices, settings, further_credentials, writable, npm_file })
    }

    /// Writes the files that children read in place of the user's own, which hold credentials.
    pub fn write_settings(&self, folder: &Path) -> Result<()> {
        let Some(file) = &self.npm_file else { return Ok(()) };
        Ok(fs_err::write(folder.join(NPM_COPY), &file.without_credentials)?)
    }

    /// npm's user file, if it holds a token that children do not get.
    pub fn hidden_npm_file(&self) -> Option<&Path> {
        self.npm_file.as_ref().map(|file| file.path.as_path())
    }

    /// Takes the user's credentials from `env`, and confines it to `folders`.
    pub fn confine(&self, env: &mut Environment, folders: &Folders) {
        let passed = &self.settings.pass_env;
        credentials::withhold(env, &self.further_credentials, passed);
        if self.mechanism.is_none() {
            return;
        }
        let mut stores = credentials::stores();
        // Go and curl would stop at a file that they cannot open, or warn of it.
        let netrc = locations::paths(&["$NETRC", "~/.netrc"]).into_iter().next();
        if netrc.is_some_and(|file| file.exists() && !is_allowed(&self.settings, &file)) {
            env.set("NETRC", "/dev/null");
        }
        if let Some(file) = &self.npm_file {
            stores.push(file.path.clone());
            env.remove(npm::VARIABLE.to_lowercase());
            env.set(npm::VARIABLE, folders.settings.join(NPM_COPY));
        }
        env.confine(self.policy(folders, stores));
    }

    /// For a program that is only asked a question in the user's folder `dir`, such as its version.
    pub fn for_question(&self, dir: &Path) -> Environment {
        let mut env = Environment::default();
        // There is no folder for copies of settings, and tools do without a file that is missing.
        let (read_only, settings) = (vec![dir.into()], "/nonexistent".into());
        self.confine(&mut env, &Folders { writable: vec![], read_only, hidden: vec![], settings });
        env
    }

    /// Confines an installer that is to fetch private dependencies, as the user would. It keeps
    /// all credentials but the model vendors'.
    pub fn confine_installer(&self, env: &mut Environment, folders: &Folders) {
        credentials::withhold_vendors_keys(env, &self.further_credentials, &self.settings.pass_env);
        if self.mechanism.is_some() {
            env.confine(self.policy(folders, Vec::new()));
        }
    }

    /// Of two rules for the same path, the later one holds.
    fn policy(&self, folders: &Folders, stores: Vec<PathBuf>) -> Policy {
        let mut policy = Policy::default();
        let mut set =
            |paths: &[PathBuf], access| paths.iter().for_each(|it| policy.set(it, access));
        set(&self.writable, Access::Write);
        let mut users_own = locations::users_own();
        let is_in_home = |path: &&PathBuf| home().is_some_and(|home| path.starts_with(home));
        for allowed in self.settings.allow_write.iter().filter(is_in_home) {
            users_own.retain(|folder| !folder.starts_with(allowed));
        }
        set(&users_own, Access::Read);
        set(
            &[stores, vendors::logins(&self.settings), config::user_file().into_iter().collect()]
                .concat(),
            Access::None,
        );
        set(&folders.hidden, Access::None);
        set(&folders.read_only, Access::Read);
        set(&folders.writable, Access::Write);
        self.settings.allow_read.iter().for_each(|path| policy.raise(path, Access::Read));
        self.settings.allow_write.iter().for_each(|path| policy.set(path, Access::Write));
        policy
    }
}

fn is_allowed(settings: &SandboxSettings, file: &Path) -> bool {
    settings.allow_read.iter().chain(&settings.allow_write).any(|allowed| allowed == file)
}

fn mode(settings: &SandboxSettings) -> Result<SandboxMode> {
    let Some(value) = std::env::var_os(MODE_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(settings.mode.unwrap_or_default());
    };
    let value = value.to_string_lossy();
    SandboxMode::deserialize(value.as_ref().into_deserializer()).map_err(
        |_: serde::de::value::Error| {
            let problem = format!("{MODE_VARIABLE} is `{value}`, which is no mode of the sandbox");
            Error::usage(problem, "set it to `auto`, `require` or `off`")
        },
    )
}

fn not_available(why: &Error) -> Error {
    Error::usage(
        format!("the sandbox is required, and does not work here: {why}"),
        format!(
            "Linux needs version 5.19 or later, with Landlock enabled; {MODE_VARIABLE}=auto goes on without a sandbox"
        ),
    )
}

fn ignored_keys(settings: &SandboxSettings) -> Option<String> {
    let keys = Vec::from_iter(settings.ignored_keys.iter().copied()).join(", ");
    let file = config::user_file().unwrap_or_default();
    (!keys.is_empty()).then(|| {
        format!(
            "{keys} in {} is ignored: only your own {} can loosen the sandbox",
            config::FILE_NAME,
            file.display()
        )
    })
}

/// Landlock can allow only what exists. Returns a notice if the path is still missing.
fn make_if_missing(path: &Path) -> Option<String> {
    const FILE_ENDINGS: &[&str] =
        &["config", "file", "history", "lock", "log", "pass", "rc", "token"];
    let text = path.to_string_lossy();
    let is_file = path.extension().is_some() || FILE_ENDINGS.iter().any(|it| text.ends_with(it));
    let is_folder = text.ends_with('/') || !is_file;
    let is_there = path.exists() || (is_folder && std::fs::create_dir_all(path).is_ok());
    (!is_there).then(|| {
        format!(
            "sandbox.allow_write names {}, which does not exist: create it, or end it with / if it is a folder",
            path.display()
        )
    })
}
