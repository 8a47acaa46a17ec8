//! `karajan init`: writes a short `karajan.toml` from what is detected, and nothing else.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::Path;

use serde_json::json;

use super::context;
use crate::checks::{PlannedCheck, planned_formatters};
use crate::config::{self, Config, IMPORTED_FILE, ImportedSettings, Role, import_settings};
use crate::error::{Error, Result};
use crate::languages::Suite;
use crate::pipeline::{RoleAssignments, suites_in_checkout, survey_agents};
use crate::proof::Mark;
use crate::store;
use crate::ui::{Page, Verbosity};

const NO_RUNNER: &str = "\
# No test runner was found. In a new project the first tests choose one. Otherwise name yours:
# command = \"make test\"";

pub fn init(output: Verbosity) -> Result<()> {
    let project = context::project()?;
    let (dir, path) = (project.dir(), project.dir().join(config::FILE_NAME));
    let ImportedSettings { layers, carried, left } =
        import_settings(&dir.join(store::FOLDER_NAME).join(IMPORTED_FILE))?;
    let config = layers.config()?;
    let choose = |survey| RoleAssignments::choose(&survey, false);
    let assignments = survey_agents(&project, &config).and_then(choose).unwrap_or_default();
    let suites = suites_in_checkout(&project, &config).unwrap_or_default();
    let formatters = planned_formatters(&dir, &project.environment(), &config);
    let text = compose(&config, &assignments, &suites, &formatters, &project.prefix);
    let file = fs_err::OpenOptions::new().write(true).create_new(true).open(&path);
    if file.as_ref().is_err_and(|error| error.kind() == ErrorKind::AlreadyExists) {
        let problem = format!("{} exists already", path.display());
        return Err(Error::usage(problem, "edit it, or remove it first"));
    }
    file?.write_all(text.as_bytes())?;
    let path = path.display().to_string();
    let value = json!({"path": path, "carried_over": carried, "left_behind": left, "formatters": formatters});
    let mut page = Page::default();
    page.marked(Mark::Good, format!("Wrote {path}"));
    for formatter in &formatters {
        page.marked(Mark::Note, format!("Detected the formatter `{}`", formatter.command));
    }
    let lists = [(Mark::Good, "Carried over from", carried), (Mark::Weak, "Left behind in", left)];
    for (mark, what, keys) in lists {
        if !keys.is_empty() {
            page.marked(mark, format!("{what} {IMPORTED_FILE}: {}", keys.join(", ")));
        }
    }
    page.line("")
        .suggestion("karajan doctor", "check the agents and the tests")
        .suggestion("karajan run --task \"…\"", "start a run")
        .print_or_json(&value, output.json)
}

/// The text of the new file. `project` is the project's path within the repository.
fn compose(
    config: &Config,
    roles: &RoleAssignments,
    suites: &[Suite],
    formatters: &[PlannedCheck],
    project: &str,
) -> String {
    // A role that is named gets no automatic fallback, so a detected agent is only a comment.
    let role = |role: Role, example: &str| {
        let agent = roles.of(role).first().map_or_else(|| example.into(), ToString::to_string);
        let comment = if config.roles.of(role).is_some() { "" } else { "# " };
        format!("{comment}{role} = {}", quoted(&agent))
    };
    let budget = config.limits.max_cost_usd.map(|most| format!("max_cost_usd = {most:?}"));
    format!(
        include_str!("init.toml.in"),
        coder = role(Role::Coder, "claude"),
        reviewer = role(Role::Reviewer, "codex"),
        tests = name_tests(suites, project),
        format = name_formatters(formatters),
        iterations = config.limits.max_iterations,
        budget = budget.as_deref().unwrap_or("# max_cost_usd = 5.0")
    )
}

/// The lines under `[tests]` that name the detected suites.
fn name_tests(suites: &[Suite], project: &str) -> String {
    let entry = |suite: &Suite| {
        let dir = Path::new(&suite.dir).strip_prefix(project).unwrap_or(Path::new(""));
        let (dir, command) = (quoted(&dir.to_string_lossy()), quoted(&suite.command));
        format!("  {{ dir = {dir}, command = {command} }},\n")
    };
    match suites {
        [] => NO_RUNNER.into(),
        [suite] => format!("command = {}", quoted(&suite.typed_from(project))),
        _ => format!("suites = [\n{}]", suites.iter().map(entry).collect::<String>()),
    }
}

/// The comment under `[workspace]` that names the detected formatters. The key stays unset, since a
/// command that is set also rewrites the files that the project has never formatted.
fn name_formatters(formatters: &[PlannedCheck]) -> String {
    let names: BTreeSet<&str> = formatters.iter().map(|it| it.name.as_str()).collect();
    match Vec::from_iter(names).join(", ") {
        names if names.is_empty() => {
            "# format = \"./fmt\"  # formats the files appended to it".into()
        }
        names => format!("# format = \"\"       # turns off what is detected: {names}"),
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
