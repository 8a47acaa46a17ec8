//! Loads the settings in layers: the project's file overrides the user's, and flags override both.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use toml::{Table, Value};

use super::changes::changed_keys;
use super::{Config, HookSettings, SandboxSettings};
use crate::error::{Error, Result};
use crate::text;

pub const FILE_NAME: &str = "karajan.toml";

/// The merged settings of the files and flags, before defaults fill the gaps.
#[derive(Debug, Clone, Default)]
pub struct Layers {
    table: Table,
    /// The part of `table` that flags set.
    flags: Table,
    /// The sandbox's settings. They are kept apart, because an upper layer may only tighten them.
    sandbox: SandboxSettings,
    /// The hooks, which only the lowest layer may set.
    hooks: HookSettings,
}

/// The user's own configuration file, which need not exist.
pub fn user_file() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("karajan/config.toml"))
}

impl Layers {
    /// Loads the user's own file, as it applies to the project in the folder `project`.
    pub fn of_user(project: Option<&Path>) -> Result<Self> {
        let Some(path) = user_file() else { return Ok(Self::default()) };
        let Some(text) = read(&path)? else { return Ok(Self::default()) };
        let (config, table) = parse(&text, &path.display().to_string())?;
        let hooks = HookSettings::of_user(&config, project);
        let sandbox = SandboxSettings::of_user(config, project);
        sandbox.validate(&path.display().to_string())?;
        Ok(Self { table, sandbox, hooks, flags: Table::new() })
    }

    /// Adds a project's file as the next layer. A file that does not exist adds nothing.
    pub fn add_file(&mut self, path: &Path) -> Result<()> {
        read(path)?.map_or(Ok(()), |text| self.add_text(&text, &path.display().to_string()))
    }

    /// Adds the text of a project's file as the next layer. `origin` names it in errors.
    pub fn add_text(&mut self, text: &str, origin: &str) -> Result<()> {
        let (config, table) = parse(text, origin)?;
        self.sandbox.tighten(&config);
        merge(&mut self.table, table);
        Ok(())
    }

    /// Sets one key, as a flag does.
    pub fn set(&mut self, section: &str, key: &str, value: impl Into<Value>) {
        let section_table = Table::from_iter([(key.to_owned(), value.into())]);
        self.add_flags(Table::from_iter([(section.to_owned(), section_table.into())]));
    }

    fn add_flags(&mut self, flags: Table) {
        merge(&mut self.flags, flags.clone());
        merge(&mut self.table, flags);
    }

    pub fn flags_to_toml(&self) -> String {
        self.flags.to_string()
    }

    /// Whether a flag set this dotted key, such as `roles.coder`.
    pub fn is_set_by_flag(&self, key: &str) -> bool {
        changed_keys(&Table::new(), &self.flags).iter().any(|it| it == key)
    }

    /// These layers, plus the flags of an earlier command as [`Self::flags_to_toml`] wrote them.
    pub fn with_earlier_flags(&self, text: &str, origin: &str) -> Result<Self> {
        let mut layers = self.clone();
        layers.add_flags(parse(text, origin)?.1);
        Ok(layers)
    }

    /// Like [`Self::with_earlier_flags`], for a run that has no record of its flags. A key of
    /// `earlier` is taken for a flag if a flag can set it and no file names it now.
    pub fn with_likely_flags_of(&self, earlier: &Self) -> Self {
        let mut layers = self.clone();
        let keys = [("roles", "coder"), ("roles", "reviewer"), ("limits", "max_iterations")];
        for (section, key) in keys {
            let value = |it: &Self| it.table.get(section)?.get(key).cloned();
            if let (Some(value), None) = (value(earlier), value(self)) {
                layers.set(section, key, value);
            }
        }
        layers
    }

    /// The dotted keys whose values differ from those in `earlier`.
    pub fn keys_changed_since(&self, earlier: &Self) -> Vec<String> {
        changed_keys(&earlier.table, &self.table)
    }

    /// The settings with their defaults filled in.
    pub fn config(&self) -> Result<Config> {
        let config = self.table.clone().try_into();
        let config = config.map_err(|error| explain(&error, "", "the configuration"))?;
        Ok(Config { sandbox: self.sandbox.clone(), hooks: self.hooks.clone(), ..config })
    }

    /// The merged settings as TOML. The sandbox's and the hooks are left out, since every command
    /// reads them anew.
    pub fn to_toml(&self) -> String {
        self.table.to_string()
    }
}

/// Reads a settings file, or returns `None` if it does not exist.
fn read(path: &Path) -> Result<Option<String>> {
    match fs_err::read(path) {
        Ok(bytes) => text::decode_exactly(&bytes, path.display()).map(Some),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::usage(error, "make the file readable, or remove it")),
    }
}

/// Parses one layer into its settings, and the keys that are merged with other layers. Each layer
/// is checked alone, while its mistakes still have line numbers.
fn parse(text: &str, origin: &str) -> Result<(Config, Table)> {
    let parsed = toml::from_str::<Config>(text).and_then(|it| Ok((it, text.parse::<Table>()?)));
    let (config, mut table) = parsed.map_err(|error| explain(&error, text, origin))?;
    table.retain(|key, _| !matches!(key, "sandbox" | "hooks" | "projects"));
    Ok((config, table))
}

/// Lays `upper` over `lower`. Tables are merged key by key, and any other value is replaced.
fn merge(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Table(lower)), Value::Table(upper)) => merge(lower, upper),
            (_, value) => drop(lower.insert(key, value)),
        }
    }
}

/// Turns a TOML error into a usage error that quotes the line and suggests a fix.
fn explain(error: &toml::de::Error, text: &str, origin: &str) -> Error {
    let problem = error.message().replace("unknown field", "unknown key");
    let problem = problem.replace("unknown variant", "unknown value");
    let message = match error.span().and_then(|span| text.get(..span.start)) {
        Some(before) => {
            let index = before.matches('\n').count();
            let line = text::headline(text.lines().nth(index).unwrap_or_default(), 100);
            format!("{origin}, line {}: {problem}\n    {line}", index + 1)
        }
        None => format!("{origin}: {problem}"),
    };
    // serde quotes the unknown word first and the known ones after it.
    let mut quoted = problem.split('`').skip(1).step_by(2);
    let unknown = quoted.next().filter(|_| problem.starts_with("unknown"));
    let hint = unknown.and_then(|word| text::suggestion(word, quoted));
    let otherwise = "correct that setting; docs/configuration.md lists them all";
    Error::usage(message, hint.as_deref().unwrap_or(otherwise))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Role;

    fn error_of(text: &str) -> Error {
        Layers::default().add_text(text, FILE_NAME).unwrap_err()
    }

    #[test]
    fn an_upper_layer_wins_key_by_key() {
        let mut layers = Layers::default();
        layers
            .add_text("[limits]\nretries = 5\ntimeout = '1m'\nmax_iterations = 9", "user")
            .unwrap();
        layers.add_text("[limits]\ntimeout = '2m'\ntimeouts.coder = '1h'", "project").unwrap();
        layers.set("limits", "max_iterations", 4);
        let limits = layers.config().unwrap().limits;
        assert_eq!((limits.retries, limits.max_iterations.get()), (5, 4));
        assert_eq!(limits.timeout_for(Role::Triage).as_secs(), 120);
        assert_eq!(limits.timeout_for(Role::Coder).as_secs(), 3600);
    }

    #[test]
    fn an_unknown_key_names_its_line_and_the_nearest_key() {
        let error = error_of("[limits]\n\nmax_iteration = 2\n");
        assert!(error.message.starts_with("karajan.toml, line 3: unknown key `max_iteration`"));
        assert_eq!(error.hint.unwrap(), "did you mean `max_iterations`?");
    }

    #[test]
    fn an_unknown_value_names_the_nearest_value() {
        let error = error_of("[tests]\nknown_failures = 'blok'\n");
        assert_eq!(error.hint.unwrap(), "did you mean `block`?");
    }

    #[test]
    fn values_that_could_not_work_are_refused() {
        for text in [
            "limits.timeout = '0s'",
            "limits.max_iterations = 0",
            "roles.coder = []",
            "roles.coder = 'claude:'",
        ] {
            assert!(error_of(text).message.contains("line 1"), "{text}");
        }
    }
}
