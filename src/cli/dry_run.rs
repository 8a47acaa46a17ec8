//! `karajan run --dry-run`: shows what a run would do, and calls nothing.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::json;

use crate::checks::{self, PlannedCheck};
use crate::config::Role;
use crate::error::Result;
use crate::pipeline::{NO_TESTS_YET, PreparedRun, RoleAssignments, RunOptions, suites_in_checkout};
use crate::proof::Mark;
use crate::roles::is_called;
use crate::ui::{self, Page, Verbosity};

/// Prints the roles, the agents and the gates of a run that has passed its pre-flight checks.
pub fn describe(prepared: &PreparedRun, output: Verbosity) -> Result<()> {
    let PreparedRun { assignments, notices, base, options, context, .. } = prepared;
    let (project, config) = (&context.project, &context.config);
    let setup = &config.workspace.setup;
    let suites = suites_in_checkout(project, config)?;
    let checks = checks::planned(&project.dir(), &project.environment(), config)?;
    let formatters = checks::planned_formatters(&project.dir(), &project.environment(), config);
    let recipients = &context.lineup.recipients;
    let agents =
        context.lineup.agents.iter().map(|(name, it)| (name.to_string(), it.command_line()));
    let agents = BTreeMap::from_iter(agents);
    let destination = options.pull_request.as_ref().and_then(|it| it.destination.as_ref());
    let aim = destination.map(ToString::to_string);
    if output.json {
        return ui::print_json(&json!({
            "base": base, "route": options.route, "roles": assignments, "agents": agents,
            "setup": setup, "suites": suites, "checks": checks, "notices": notices,
            "pull_request_base": aim, "formatters": formatters, "recipients": recipients,
        }));
    }
    let mut gates = Vec::from_iter(setup.iter().map(|script| ("setup", script.clone())));
    gates.extend(formatters.iter().map(formatter));
    gates.extend(suites.is_empty().then(|| ("tests", NO_TESTS_YET.into())));
    gates.extend(suites.iter().map(|it| ("tests", it.typed_from(&project.prefix))));
    gates.extend(checks.iter().map(analyser));
    gates.push(("security", "the built-in secret scan".into()));

    let mut page = Page::default();
    let route = options.route.map_or_else(|| "that triage picks".into(), |route| route.to_string());
    page.line(format!("A run would start from commit {base:.12}, on the route {route}."));
    if let Some(aim) = aim {
        page.line(format!("Its pull request would aim at {aim}."));
    }
    section(&mut page, "Roles", roles(assignments, options));
    section(&mut page, "Agents", agents);
    page.line(format!("  {}", ui::describe_recipients(recipients).text));
    section(&mut page, "Gates", gates);
    page.line("").marked_each(Mark::Weak, notices);
    page.aside("Nothing was called or written.").print();
    Ok(())
}

fn section(page: &mut Page, heading: &str, rows: impl IntoIterator<Item = (impl Display, String)>) {
    page.heading(format!("\n{heading}"));
    for (name, value) in rows {
        page.line(format!("  {name:12} {value}"));
    }
}

/// The roles that the run may call, each with its agents.
fn roles(assignments: &RoleAssignments, options: &RunOptions) -> Vec<(Role, String)> {
    let is_called = |&role: &Role| is_called(role, options.route, options.is_thorough);
    let with_agents = |role| {
        let names: Vec<_> = assignments.of(role).iter().map(ToString::to_string).collect();
        let is_raced = role == Role::Coder && !options.racers.is_empty();
        (role, names.join(if is_raced { " against " } else { ", then " }))
    };
    Role::ALL.into_iter().filter(is_called).map(with_agents).collect()
}

/// A formatter's row: its command, or why it cannot run.
fn formatter(planned: &PlannedCheck) -> (&'static str, String) {
    let missing = |problem| format!("{problem}, so files are left unformatted");
    ("format", planned.problem.as_ref().map_or_else(|| planned.command.clone(), missing))
}

/// An analyser's row: its gate, and its command or why it cannot run.
fn analyser(check: &PlannedCheck) -> (&'static str, String) {
    let gate = if check.is_security { "security" } else { "quality" };
    match &check.problem {
        Some(problem) => (gate, format!("{}: not checked: {problem}", check.name)),
        None => (gate, check.command.clone()),
    }
}
