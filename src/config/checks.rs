//! The settings of the linters and the security scanners. `docs/quality-and-security.md` describes
//! them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// How serious a finding is. The values go from the least to the most serious.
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

/// The `[quality]` table: the settings of the linters.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Quality {
    /// The least severity that blocks.
    pub block: Severity,
    /// Settings for the linters that Karajan knows, by name.
    pub tools: BTreeMap<String, ToolSettings>,
    /// Checks of your own.
    pub checks: Vec<CustomCheck>,
    /// What becomes of a comment that the change adds to silence a check.
    pub suppressions: Suppressions,
    /// A SonarQube server whose quality gate the change must pass.
    pub sonar: Option<Sonar>,
}

/// The `[security]` table: the settings of the scanners.
#[derive(Debug, Clone, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Security {
    /// The least severity that blocks.
    pub block: Severity,
    /// Settings for the scanners that Karajan knows, by name.
    pub tools: BTreeMap<String, ToolSettings>,
    /// Checks of your own.
    pub checks: Vec<CustomCheck>,
    /// The secrets to allow: ids of findings, or patterns for paths from the repository's root.
    pub allow_secrets: Vec<String>,
}

/// The settings of an analyser that Karajan knows. One that is named here has to run.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    /// `false` keeps the tool from running.
    pub enabled: bool,
    /// The program and first arguments to run in place of the usual ones.
    pub command: Vec<String>,
    /// Arguments that follow Karajan's own.
    pub args: Vec<String>,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self { enabled: true, command: Vec::new(), args: Vec::new() }
    }
}

/// A check of your own, which is a shell command.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CustomCheck {
    /// The check's name. With the name of a known tool, it replaces that tool.
    pub name: String,
    /// A shell command, run in the project's folder.
    pub command: String,
    /// How the command reports: SARIF on stdout, or by its exit code.
    #[serde(default)]
    pub format: CheckFormat,
}

/// The way in which a check of your own reports its findings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum CheckFormat {
    Sarif,
    #[default]
    ExitCode,
}

/// Whether a suppression that a change adds blocks it, or is only reported.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum Suppressions {
    #[default]
    Block,
    Report,
}

/// The `[quality.sonar]` table: how to reach a SonarQube server.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Sonar {
    /// The server's address.
    pub url: String,
    /// The project's key on the server.
    pub project_key: String,
    /// The organization's key, which SonarQube Cloud needs.
    pub organization: Option<String>,
    /// The branch to scan into. Without one, the scans go to a project of their own.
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
