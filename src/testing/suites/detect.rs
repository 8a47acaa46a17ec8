//! Decides which suites a project has: those in its configuration, or else those that its files
//! suggest.

use super::discovery::discover;
use super::junit;
use super::script::TestScript;
use crate::config::Tests;
use crate::error::{Error, Result};
use crate::languages::Suite;
use crate::runner::{SuiteContext, shell};
use crate::text::path;

/// The project's suites, whether or not they can run here. See [`super::check_installed`].
pub fn detect_suites(project: &SuiteContext, settings: &Tests) -> Result<Vec<Suite>> {
    let own = settings.command.as_ref().map(|command| configured(project, command));
    let mut suites = Vec::from_iter(own.transpose()?);
    for entry in &settings.suites {
        let dir = folder_in(project, &entry.dir)?;
        let found = match &entry.command {
            Some(command) => vec![configured(&dir, command)?],
            None => discover(&dir),
        };
        if found.is_empty() {
            let message =
                format!("found no test runner in `{}`, which tests.suites names", entry.dir);
            return Err(Error::usage(message, "give that suite a `command` in karajan.toml"));
        }
        for suite in found {
            if !suites.contains(&suite) {
                suites.push(suite);
            }
        }
    }
    if suites.is_empty() {
        suites = discover(project);
    }
    for suite in &suites {
        tracing::debug!(runner = %suite.runner, "found the suite `{}`", suite.typed_from(""));
    }
    Ok(suites)
}

/// The suite that runs `command` in the context's folder, with the most detailed runner that fits.
pub fn suite_for(context: &SuiteContext, command: &str) -> Suite {
    let runner = if command.contains(junit::PLACEHOLDER) {
        Suite::JUNIT
    } else {
        let parts = TestScript::parse(command, context).parts();
        parts.last().map_or(Suite::EXIT_CODE, |part| part.runner.name)
    };
    Suite { dir: context.dir.clone(), command: command.into(), runner: runner.into() }
}

/// The suite for a command from the configuration.
fn configured(context: &SuiteContext, command: &str) -> Result<Suite> {
    let command = command.trim();
    if command.is_empty() {
        let hint = "write the command in karajan.toml, or remove the key to have it detected";
        return Err(Error::usage("a test command is empty", hint));
    }
    // `cd web && npm test` is a suite in `web`, whose package.json says what runs.
    if let [first, next, ..] = &shell::commands(command)[..]
        && let Some([cd, target]) = shell::words(first.text).as_deref()
        && cd.text == "cd"
        && first.is_chained
        && let Ok(inner) = folder_in(context, &target.text)
        && let suite = suite_for(&inner, command[next.before.len()..].trim())
        && suite.can_select()
    {
        return Ok(suite);
    }
    Ok(suite_for(context, command))
}

/// The context for the folder `dir` of the project, which must exist.
fn folder_in(project: &SuiteContext, dir: &str) -> Result<SuiteContext> {
    let folder = path::join(&project.dir, dir).map(|dir| project.at(&dir));
    folder.filter(|folder| folder.working_dir().is_dir()).ok_or_else(|| {
        let message =
            format!("tests.suites names `{dir}`, which is not a folder of this repository");
        Error::usage(message, "give `dir` relative to the project, and commit the folder")
    })
}
