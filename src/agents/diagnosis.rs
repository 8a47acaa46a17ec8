//! What can be learnt about an agent without paying for a call.

use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::regex;
use serde::Serialize;

use super::agent::{Agent, AgentKind};
use super::clis::AgentCli;
use super::{Payment, acp, billing};
use crate::error::{Error, Result};
use crate::process::{Captured, Environment};
use crate::text;

/// The time limit for asking an agent about its version or login. The Node.js and Python CLIs need
/// most of that time to start on a busy machine.
pub(super) const QUERY_TIMEOUT: Duration = Duration::from_secs(60);

/// The folder and the environment in which an agent's program starts.
///
/// A project can set its `wrapper`, so even a question about its version is confined.
#[derive(Debug, Clone, Copy)]
pub struct AgentContext<'a> {
    pub dir: &'a Path,
    pub env: &'a Environment,
}

/// What is known about one agent without a call.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Diagnosis {
    /// The full path of the agent's program.
    pub path: PathBuf,
    pub version: Option<String>,
    pub tested_version: Option<&'static str>,
    /// How the agent is logged in, in words for the user.
    pub login: String,
    /// What pays for its calls, in words for the user.
    pub billing: String,
    pub payment: Payment,
    /// Who gets the prompts and the code: a vendor's name, or the host of another server.
    pub vendor: Option<String>,
    /// Where the CLI has found an API key, if it says so.
    #[serde(skip)]
    pub(super) key_source: Option<String>,
    /// Whether the CLI gives its model no way to run a command.
    #[serde(skip)]
    pub runs_no_commands: bool,
    /// Whether it shows no login and may work all the same, so that it is called only if named.
    #[serde(skip)]
    pub needs_naming: bool,
    /// Whether the settings pin another version than the one that is installed.
    #[serde(skip)]
    pub breaks_pin: bool,
    pub problems: Vec<SetupProblem>,
}

impl Diagnosis {
    /// The first problem that keeps every call from succeeding.
    pub fn blocker(&self) -> Option<&SetupProblem> {
        self.problems.iter().find(|problem| problem.blocking)
    }
}

/// A problem with the installation or the settings that `doctor` reports, and its fix.
#[derive(Debug, Clone, Serialize)]
pub struct SetupProblem {
    /// Whether no call can succeed until this is fixed.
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
    /// The checks before a run: with `tries_start`, of whether the program starts.
    /// Fails if the agent's `version` is pinned and another is installed.
    pub(super) fn check(
        &self,
        context: AgentContext,
        tries_start: bool,
        diagnosis: &mut Diagnosis,
    ) -> Result<()> {
        let version = self.settings.version.as_ref().and_then(|_| self.version(context));
        if let Some(problem) = self.broken_pin(version.as_deref()) {
            return Err(Error::usage(problem.what, problem.fix));
        }
        if tries_start && version.is_none() && diagnosis.blocker().is_none() {
            diagnosis.problems.extend(self.failure_to_start(context));
        }
        Ok(())
    }

    /// A warning for the user if a key will be billed where they may expect a subscription.
    pub fn billing_notice(&self, diagnosis: &Diagnosis) -> Option<String> {
        let name = &self.name.name;
        let Some(key) = self.billed_key() else {
            return diagnosis.key_source.as_ref().map(|it| billing::own_key_notice(name, it));
        };
        Some(format!(
            "{name} will bill the API key in {key}, not a subscription; \
             `withhold_api_key = true` under [agents.{name}] hides the key from it"
        ))
    }

    /// Whether this is a built-in CLI or an ACP agent, and not a program that the user has made.
    pub fn is_vendors_cli(&self) -> bool {
        !matches!(self.kind, AgentKind::Command(_))
    }

    /// Finds out the agent's version, and what is wrong with it.
    pub(super) fn diagnose(&self, context: AgentContext, diagnosis: &mut Diagnosis) {
        if let AgentKind::Acp(args) = &self.kind {
            match acp::ask_version(self, args, context) {
                Ok(version) => diagnosis.version = version,
                Err(problem) => diagnosis.problems.push(problem),
            }
        } else if matches!(self.kind, AgentKind::BuiltIn(_)) || self.settings.version.is_some() {
            // The user's own program may take `--version` for a prompt, so it is asked only if its
            // version is pinned.
            diagnosis.version = self.version(context);
        }
        let broken_pin = self.broken_pin(diagnosis.version.as_deref());
        diagnosis.breaks_pin = broken_pin.is_some();
        diagnosis.problems.extend(broken_pin);
        if let AgentKind::BuiltIn(cli) = self.kind {
            diagnosis.tested_version = Some(cli.tested_version);
            let failure = diagnosis.version.is_none().then(|| self.failure_to_start(context));
            let version = diagnosis.version.as_deref();
            diagnosis.problems.extend(failure.flatten().or_else(|| untested(cli, version)));
        }
    }

    /// Finds out how a built-in CLI is logged in. Of any other agent, nothing is known.
    pub(super) fn read_account(&self, context: AgentContext) -> Diagnosis {
        let mut diagnosis = Diagnosis {
            path: self.program.clone(),
            login: "unknown".into(),
            billing: "unknown".into(),
            ..Diagnosis::default()
        };
        let AgentKind::BuiltIn(cli) = self.kind else { return diagnosis };
        (cli.diagnose)(self, context, &mut diagnosis);
        if let Some(key) = self.billed_key() {
            (diagnosis.payment, diagnosis.billing) =
                (Payment::Key, format!("the API key in {key}"));
        }
        // A wrapper may start the CLI with other files and variables, such as a container's.
        let is_wrapped = !self.settings.wrapper.is_empty();
        diagnosis.problems.iter_mut().for_each(|problem| problem.blocking &= !is_wrapped);
        diagnosis
    }

    /// The problem of a CLI that is installed and does not start, as with too old a Node.js.
    fn failure_to_start(&self, context: AgentContext) -> Option<SetupProblem> {
        let cli = match &self.kind {
            AgentKind::BuiltIn(cli) => cli,
            AgentKind::Acp(args) => return acp::failure_to_start(self, args, context),
            AgentKind::Command(_) => return None,
        };
        let output = self.query(context, &["--version"])?;
        output.exit.code().filter(|&code| code != 0)?;
        let names_error = |line: &&str| line.to_lowercase().contains("error");
        let cause = output.stderr.lines().find(names_error).unwrap_or(output.stderr.trim());
        Some(SetupProblem::blocking(
            format!("{} does not start: {}", cli.name, text::headline(cause, 200)),
            format!("install it again with `{}`", cli.install),
        ))
    }

    /// Runs the agent's program with `args` and returns its output, or `None` if it cannot be run.
    pub(super) fn query(&self, context: AgentContext, args: &[&str]) -> Option<Captured> {
        self.command(context).ok()?.args(args).capture(QUERY_TIMEOUT).ok()
    }

    /// Says which version is installed and which was tested, for a message about output that could
    /// not be read.
    pub(super) fn versions(&self, cli: &AgentCli, context: AgentContext) -> String {
        let version = self.version(context).unwrap_or_else(|| "of unknown version".into());
        format!("this is {} {version}; Karajan was tested with {}", cli.name, cli.tested_version)
    }

    fn version(&self, context: AgentContext) -> Option<String> {
        if let AgentKind::Acp(args) = &self.kind {
            return acp::ask_version(self, args, context).ok().flatten();
        }
        let mut args = Vec::new();
        if let AgentKind::Command(own) = &self.kind {
            // In `python agent.py --in {input}`, the script is the one to ask.
            let is_operand = |arg: &&str| !arg.starts_with('-') && !arg.contains('{');
            args.extend(own.iter().map(String::as_str).take_while(is_operand));
        }
        args.push("--version");
        let output = self.query(context, &args).filter(|output| output.exit.success())?;
        let number = regex!(r"[0-9]+(\.[0-9]+)+(-[0-9A-Za-z.]+)?");
        let version = number.find(&output.stdout).or_else(|| number.find(&output.stderr))?;
        Some(version.as_str().to_owned())
    }

    /// The problem to report if `version` is not the one that the settings pin.
    fn broken_pin(&self, version: Option<&str>) -> Option<SetupProblem> {
        let (name, pin) = (&self.name.name, self.settings.version.as_deref()?);
        let what = match version {
            Some(version) if satisfies(version, pin) => return None,
            Some(version) => format!("{version} is installed"),
            None => "it gave no version".into(),
        };
        let fix = format!("install {pin}, or change `version` under [agents.{name}]");
        Some(SetupProblem::blocking(format!("{name} is pinned to version {pin}, but {what}"), fix))
    }

    fn billed_key(&self) -> Option<&'static str> {
        let AgentKind::BuiltIn(cli) = self.kind else { return None };
        (cli.billed_key)(&self.environment())
    }
}

/// Whether `version` matches `pin`, which may leave out the last parts: `2.1` allows 2.1.358, but
/// not 2.10.0.
fn satisfies(version: &str, pin: &str) -> bool {
    version.strip_prefix(pin).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The problem to report if the CLI gives no version, or a minor version other than the tested one.
fn untested(cli: &AgentCli, version: Option<&str>) -> Option<SetupProblem> {
    let AgentCli { name, tested_version, install, .. } = cli;
    let Some(version) = version else {
        let what = format!("`{name} --version` gave no version");
        return Some(SetupProblem::warning(what, format!("install it again with `{install}`")));
    };
    // These CLIs have a patch release most days.
    let (series, _) = tested_version.rsplit_once('.')?;
    let what = format!("{name} {version} has not been tested with Karajan");
    let fix = format!("if its calls fail, install {tested_version}");
    (!satisfies(version, series)).then(|| SetupProblem::warning(what, fix))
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
