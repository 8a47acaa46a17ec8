//! The settings of the quality gate and the security scans. `docs/quality-and-security.md`
//! describes them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Minor,
    #[default]
    Major,
    Blocker,
}

impl Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Quality {
    /// The least severity that blocks.
    pub block: Severity,
    /// Settings for the linters that Karajan knows, by name.
    pub tools: BTreeMap<String, ToolSettings>,
    /// Checks of your own.
    pub checks: Vec<Check>,
    /// What becomes of a comment that the change adds to silence a check.
    pub suppressions: Suppressions,
    /// A SonarQube server whose quality gate the change must pass.
    pub sonar: Option<Sonar>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Security {
    /// The least severity that blocks.
    pub block: Severity,
    /// Settings for the scanners that Karajan knows, by name.
    pub tools: BTreeMap<String, ToolSettings>,
    /// Checks of your own.
    pub checks: Vec<Check>,
    /// The ids of findings, or patterns for paths from the repository's root.
    pub allow_secrets: Vec<String>,
}

/// For an analyser that Karajan knows. One that is named here has to run.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// `false` keeps the tool from running.
    pub enabled: bool,
    /// Takes the place of the program's name.
    pub command: Vec<String>,
    /// Arguments that follow Karajan's own.
    pub args: Vec<String>,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self { enabled: true, command: Vec::new(), args: Vec::new() }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// A known tool's name takes that tool's place.
    pub name: String,
    /// A shell command, run in the project's folder.
    pub command: String,
    /// How the command reports: SARIF on stdout, or by its exit code.
    #[serde(default)]
    pub format: CheckFormat,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum CheckFormat {
    Sarif,
    #[default]
    ExitCode,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum Suppressions {
    #[default]
    Block,
    Report,
}

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Sonar {
    /// The server's address.
    pub url: String,
    /// The project's key on the server.
    pub project_key: String,
    /// SonarQube Cloud needs it.
    pub organization: Option<String>,
    /// Without one, the scans go to a project of their own.
    pub branch: Option<String>,
    /// The variable that holds the token.
    #[serde(default = "default_token_env")]
    pub token_env: String,
    /// The scanner, as a shell command.
    #[serde(default = "default_scanner")]
    pub command: String,
}

fn default_token_env() -> String {
    "SONAR_TOKEN".into()
}

fn default_scanner() -> String {
    "sonar-scanner".into()
}
