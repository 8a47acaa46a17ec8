//! The settings of the quality gate and the security scans. `docs/quality-and-security.md`
//! describes them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Minor,
    #[default]
    Major,
    Blocker,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quality {
    /// The least severity that blocks.
    pub block: Severity,
    pub tools: BTreeMap<String, ToolSettings>,
    pub checks: Vec<Check>,
    pub suppressions: Suppressions,
    pub sonar: Option<Sonar>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Security {
    /// The least severity that blocks.
    pub block: Severity,
    pub tools: BTreeMap<String, ToolSettings>,
    pub checks: Vec<Check>,
    /// The ids of findings, or patterns for paths from the repository's root.
    pub allow_secrets: Vec<String>,
}

/// For an analyser that Karajan knows. One that is named here has to run.
#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ToolSettings {
    pub enabled: bool,
    /// Takes the place of the program's name.
    pub command: Vec<String>,
    pub args: Vec<String>,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self { enabled: true, command: Vec::new(), args: Vec::new() }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    pub command: String,
    #[serde(default)]
    pub format: CheckFormat,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckFormat {
    Sarif,
    #[default]
    ExitCode,
}

/// What becomes of a comment that the change adds to silence a check.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Suppressions {
    #[default]
    Block,
    Report,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sonar {
    pub url: String,
    pub project_key: String,
    pub organization: Option<String>,
    /// Without one, the scans go to a project of their own.
    pub branch: Option<String>,
    #[serde(default = "default_token_env")]
    pub token_env: String,
    #[serde(default = "default_scanner")]
    pub command: String,
}

fn default_token_env() -> String {
    "SONAR_TOKEN".into()
}

fn default_scanner() -> String {
    "sonar-scanner".into()
}
