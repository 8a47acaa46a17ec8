//! Which suites a project has: those in the configuration, or those its files point to.

mod discovery;
mod installed;
#[cfg(test)]
mod tests;

use super::{Site, Suite, Tree, shell, tree};
use crate::config::Tests;
use crate::error::{Error, Result};
use discovery::discover;

/// The project's suites. Fails if the program of any of them is missing.
pub fn detect(site: &Site, project: &str, settings: &Tests) -> Result<Vec<Suite>> {
    let suites = detect_all(site, project, settings)?;
    suites.iter().try_for_each(|suite| suite.check_installed(site))?;
    Ok(suites)
}

/// The project's suites, whether or not they can run here. See [`Suite::check_installed`].
pub fn detect_all(site: &Site, project: &str, settings: &Tests) -> Result<Vec<Suite>> {
    let mut suites = Vec::new();
    if let Some(command) = &settings.command {
        suites.push(configured(site, project, command)?);
    }
    for entry in &settings.suites {
        let dir = suite_dir(site, project, &entry.dir)?;
        let found = match &entry.command {
            Some(command) => vec![configured(site, &dir, command)?],
            None => discover(site, &dir),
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
        suites = discover(site, project);
    }
    Ok(suites)
}

fn configured(site: &Site, dir: &str, command: &str) -> Result<Suite> {
    let command = command.trim();
    if command.is_empty() {
        let hint = "write the command in karajan.toml, or remove the key to have it detected";
        return Err(Error::usage("a test command is empty", hint));
    }
    // `cd web && npm test` is a suite in `web`, whose package.json says what runs.
    if let Some((first, rest)) = command.split_once("&&")
        && let Some(words) = shell::words(first)
        && let [cd, target] = words.as_slice()
        && cd.text == "cd"
        && let Ok(dir) = suite_dir(site, dir, &target.text)
        && let suite = Suite::new(&Tree::new(site.root, &dir), rest.trim())
        && suite.can_select()
    {
        return Ok(suite);
    }
    Ok(Suite::new(&Tree::new(site.root, dir), command))
}

fn suite_dir(site: &Site, project: &str, dir: &str) -> Result<String> {
    tree::join(project, dir).filter(|dir| site.root.join(dir).is_dir()).ok_or_else(|| {
        Error::usage(
            format!("tests.suites names `{dir}`, which is not a folder of this repository"),
            "give `dir` relative to the project, and commit the folder",
        )
    })
}
