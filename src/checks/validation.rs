//! The mistakes in `[quality]` and `[security]` that their types cannot catch.

use std::collections::{BTreeMap, BTreeSet};

use super::{Analyser, quality, security, sonar};
use crate::config::{self, Config, ToolSettings};
use crate::error::{Error, Result};
use crate::{secrets, text};

/// Fails with a usage error at the first mistake.
pub(super) fn validate(config: &Config) -> Result<()> {
    let (quality, security) = (&config.quality, &config.security);
    validate_tools("quality", &quality.tools, quality::ANALYSERS)?;
    validate_tools("security", &security.tools, security::ANALYSERS)?;
    validate_commands("quality", &quality.checks)?;
    validate_commands("security", &security.checks)?;
    quality.sonar.iter().try_for_each(sonar::validate)?;
    secrets::validate(security)
}

fn validate_tools(
    gate: &str,
    named: &BTreeMap<String, ToolSettings>,
    tools: &[Analyser],
) -> Result<()> {
    let known: Vec<_> = tools.iter().map(|tool| tool.name).collect();
    let Some(unknown) = named.keys().find(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let otherwise = || format!("name one of {}, or add it to [[{gate}.checks]]", known.join(", "));
    let hint = text::suggestion(unknown, known.iter().copied()).unwrap_or_else(otherwise);
    Err(Error::usage(format!("{gate}.tools: unknown tool `{unknown}`"), hint))
}

fn validate_commands(gate: &str, checks: &[config::CustomCheck]) -> Result<()> {
    let mut names = BTreeSet::new();
    for config::CustomCheck { name, command, .. } in checks {
        if name.trim().is_empty() || !names.insert(name) {
            let problem = format!("{gate}.checks: the name `{name}` is empty or used twice");
            return Err(Error::usage(problem, "give each check a name of its own"));
        }
        if command.trim().is_empty() {
            let problem = format!("{gate}.checks: `{name}` has an empty command");
            return Err(Error::usage(problem, "give it a command, or remove it"));
        }
    }
    Ok(())
}
