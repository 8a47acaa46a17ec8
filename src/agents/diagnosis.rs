//! What can be learnt about an agent without paying for a call.

use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use serde::Serialize;

use super::acp;
use super::agent::{Agent, Kind};
use super::clis::Cli;
use crate::error::{Error, Result};
use crate::process::{self, Captured, Environment};

/// The Node.js and Python CLIs take most of this to start on a busy machine.
pub(super) const PROBE_TIMEOUT: Duration = Duration::from_secs(60);

/// The folder and the environment in which an agent's program starts.
///
/// A project can set its `wrapper`, so even a question about its version is confined.
#[derive(Debug, Clone, Copy)]
pub struct AgentContext<'a> {
    pub dir: &'a Path,
    pub env: &'a Environment,
}

/// What `doctor` found out about one agent.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Diagnosis {
    pub path: PathBuf,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
    pub login: String,
    pub billing: String,
    pub problems: Vec<SetupProblem>,
}

#[derive(Debug, Clone, Serialize)]
pub struct SetupProblem {
    /// No call can succeed until this is fixed.
    pub blocking: bool,
    pub what: String,
    pub fix: String,
}

impl SetupProblem {
    pub(super) fn blocking(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { blocking: true, what: what.into(), fix: fix.into() }
    }

    pub(super) fn warning(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { blocking: false, what: what.into(), fix: fix.into() }
    }
}

impl Agent {
    /// Pre-flight. Starts a process only for an agent whose `version` is pinned.
    pub fn check(&self, context: AgentContext) -> Result<()> {
        let version = self.settings.version.as_ref().and_then(|_| self.version(context));
        process::check_interrupt()?;
        match self.broken_pin(version.as_deref()) {
            Some(problem) => Err(Error::usage(problem.what, problem.fix)),
            None => Ok(()),
        }
    }

    /// Says so if an exported key will be billed instead of a subscription.
    pub fn billing_notice(&self) -> Option<String> {
        let (name, key) = (&self.name.name, self.billed_key()?);
        Some(format!(
            "{name} will bill the API key in {key}, not a subscription; \
             `withhold_api_key = true` under [agents.{name}] hides the key from it"
        ))
    }

    pub fn diagnose(&self, context: AgentContext) -> Diagnosis {
        let mut diagnosis = Diagnosis {
            path: self.program.clone(),

            login: "unknown".into(),
            billing: "unknown".into(),
            ..Diagnosis::default()
        };
        if let Kind::Acp(args) = &self.kind {
            match acp::greet(self, args, context) {
                Ok(version) => diagnosis.version = version,
                Err(problem) => diagnosis.problems.push(problem),
            }
        } else if matches!(self.kind, Kind::BuiltIn(_)) || self.settings.version.is_some() {
            // A program of the user's may take `--version` for a prompt, unless they say that it has one.
            diagnosis.version = self.version(context);
        }
        diagnosis.problems.extend(self.broken_pin(diagnosis.version.as_deref()));
        if let Kind::BuiltIn(cli) = self.kind {
            diagnosis.tested_version = Some(cli.tested_version);
            diagnosis.problems.extend(untested(cli, diagnosis.version.as_deref()));
            (cli.examine)(self, context, &mut diagnosis);
            if let Some(key) = self.billed_key() {
                diagnosis.billing = format!("the API key in {key}");
            }
        }
        diagnosis
    }

    pub(super) fn probe(&self, context: AgentContext, args: &[&str]) -> Option<Captured> {
        self.command(context).ok()?.args(args).capture(PROBE_TIMEOUT).ok()
    }

    /// For a message about output that could not be read.
    pub(super) fn versions(&self, cli: &Cli, context: AgentContext) -> String {
        let version = self.version(context).unwrap_or_else(|| "of unknown version".into());
        format!("this is {} {version}; Karajan was tested with {}", cli.name, cli.tested_version)
    }

    fn version(&self, context: AgentContext) -> Option<String> {
        if let Kind::Acp(args) = &self.kind {
            return acp::greet(self, args, context).ok().flatten();
        }
        let mut args = Vec::new();
        if let Kind::Command(own) = &self.kind {
            // In `python agent.py --in {input}`, the script is the one to ask.
            let is_operand = |arg: &&str| !arg.starts_with('-') && !arg.contains('{');
            args.extend(own.iter().map(String::as_str).take_while(is_operand));
        }
        args.push("--version");
        let output = self.probe(context, &args).filter(|output| output.exit.success())?;
        let number = Regex::new(r"[0-9]+(\.[0-9]+)+(-[0-9A-Za-z.]+)?").ok()?;
        let version = number.find(&output.stdout).or_else(|| number.find(&output.stderr))?;
        Some(version.as_str().to_owned())
    }

    fn broken_pin(&self, version: Option<&str>) -> Option<SetupProblem> {
        let (name, pin) = (&self.name.name, self.settings.version.as_deref()?);
        let what = match version {
            Some(version) if satisfies(version, pin) => return None,
            Some(version) => {
                format!("{name} is pinned to version {pin}, but {version} is installed")
            }
            None => format!("{name} is pinned to version {pin}, but it gave no version"),
        };
        Some(SetupProblem::blocking(
            what,
            format!("install {pin}, or change `version` under [agents.{name}]"),
        ))
    }

    fn billed_key(&self) -> Option<&'static str> {
        let Kind::BuiltIn(cli) = self.kind else { return None };
        (cli.billed_key)(&self.environment())
    }
}

/// A pin may leave out the last parts: `2.1` allows 2.1.358, but not 2.10.0.
fn satisfies(version: &str, pin: &str) -> bool {
    version.strip_prefix(pin).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn untested(cli: &Cli, version: Option<&str>) -> Option<SetupProblem> {
    let Cli { name, tested_version, install, .. } = cli;
    let Some(version) = version else {
        let what = format!("`{name} --version` gave no version");
        return Some(SetupProblem::blocking(what, format!("install it again with `{install}`")));
    };
    // These CLIs have a patch release most days.
    let (series, _) = tested_version.rsplit_once('.')?;
    (!satisfies(version, series)).then(|| {
        SetupProblem::warning(
            format!("{name} {version} has not been tested with Karajan"),
            format!("if its calls fail, install {tested_version}"),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_matches_whole_parts() {
        assert!(satisfies("2.1.358", "2.1.358") && satisfies("2.1.358", "2.1"));
        assert!(!satisfies("2.10.0", "2.1") && !satisfies("2.1.358-beta", "2.1.358"));
    }
}
