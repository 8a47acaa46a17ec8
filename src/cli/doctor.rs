//! `karajan doctor`: all that a run needs, each with its fix. Nothing here is paid for.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::json;

use super::context;
use crate::agents::{self, Agent, Diagnosis};
use crate::checks;
use crate::config::{AgentName, Config, Layers, Role};
use crate::error::{Error, Result, exit};
use crate::judge::Measurement;
use crate::languages;
use crate::languages::Suite;
use crate::pipeline::{RoleAssignments, check_baseline, suites_in_checkout};
use crate::proof::Mark;
use crate::runner::TestStatus;
use crate::sandbox::Sandbox;
use crate::ui::{self, Page, ProgressDisplay, Verbosity};
use crate::workspace::Project;
use crate::{process, text};

#[derive(Default, Serialize)]
struct Item {
    area: &'static str,
    name: String,
    detail: String,
    problems: Vec<agents::Problem>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<Diagnosis>,
}

impl Item {
    fn new(area: &'static str, name: &str, detail: impl Into<String>) -> Self {
        Self { area, name: name.into(), detail: detail.into(), ..Self::default() }
    }

    fn with_problem(mut self, blocking: bool, Error { message, hint, .. }: Error) -> Self {
        self.problems.push(agents::Problem {
            blocking,
            what: message,
            fix: hint.unwrap_or_default(),
        });
        self
    }

    fn mark(&self) -> Mark {
        match (self.blocks(), self.problems.is_empty()) {
            (true, _) => Mark::Bad,
            (false, true) => Mark::Good,
            (false, false) => Mark::Weak,
        }
    }

    fn text(&self) -> String {
        let detail = Some(self.detail.clone()).filter(|detail| !detail.is_empty());
        let problems = self.problems.iter().map(|it| format!("{}\nfix: {}", it.what, it.fix));
        detail.into_iter().chain(problems).collect::<Vec<_>>().join("\n")
    }

    fn blocks(&self) -> bool {
        self.problems.iter().any(|problem| problem.blocking)
    }
}

/// Exits as the pre-flight of a run would.
pub fn doctor(output: Verbosity) -> Result<u8> {
    process::listen_for_interrupts()?;
    let project = context::project();
    let layers = project.as_ref().map_or_else(|_| Layers::of_user(None), context::layers);
    let mut items = vec![check_git(&project)];
    let config = layers.and_then(|layers| layers.config()).unwrap_or_else(|error| {
        items.push(Item::new("Project", "config", "").with_problem(true, error));
        Config::default()
    });
    if let Ok(project) = &project {
        let sandbox = Sandbox::check(&config, &project.dir(), languages::SANDBOX_RULES);
        items.push(describe_sandbox(&sandbox));
        let sandbox = sandbox.ok().filter(|_| !items.iter().any(Item::blocks));
        items.extend(check_tests(
            project,
            &config,
            sandbox.map(|it| (it, ProgressDisplay::new(output))),
        )?);
        items.extend(check_analysers(project, &config));
    }
    let dir = project.as_ref().map(Project::dir).or_else(|_| context::current_dir())?;
    let top = project.map_or_else(|_| dir.clone(), |project| project.repository.root);
    let sandbox = Sandbox::check(&config, &dir, languages::SANDBOX_RULES);
    let env = sandbox.unwrap_or(Sandbox::unconfined(languages::SANDBOX_RULES)).for_question(&top);
    items.extend(check_agents(&config, agents::AgentContext { dir: &dir, env: &env }));
    let is_ready = !items.iter().any(Item::blocks);
    if output.json {
        ui::print_json(&json!({"ready": is_ready, "checks": items}))?;
    } else {
        show(&items, is_ready).print();
    }
    Ok(if is_ready { 0 } else { exit::USAGE })
}

fn check_git(project: &Result<Project>) -> Item {
    let version =
        project.clone().and_then(|it| it.repository.head().and(it.repository.git_version()));
    match version {
        Ok(version) => Item::new("Project", "git", version),
        Err(error) => Item::new("Project", "git", "").with_problem(true, error),
    }
}

fn describe_sandbox(sandbox: &Result<Sandbox>) -> Item {
    let sandbox = match sandbox {
        Ok(sandbox) => sandbox,
        Err(error) => return Item::new("Project", "sandbox", "").with_problem(true, error.clone()),
    };
    let item = Item::new("Project", "sandbox", sandbox.mechanism.unwrap_or("none"));
    let problem = |notice| Error::usage(notice, "see docs/sandbox.md");
    sandbox.notices.iter().fold(item, |item, notice| item.with_problem(false, problem(notice)))
}

/// With a sandbox, and a progress line to show it, the tests also run, as at the start of a run.
fn check_tests(
    project: &Project,
    config: &Config,
    trial: Option<(Sandbox, ProgressDisplay)>,
) -> Result<Vec<Item>> {
    let command = |suite: &Suite| Item::new("Project", "tests", suite.typed_from(&project.prefix));
    let in_checkout = suites_in_checkout(project, config);
    let tried = trial.map(|(sandbox, progress)| {
        check_baseline(project, config, &sandbox, &|what| progress.doing(what))
    });
    let problem = |name, error| Item::new("Project", name, "").with_problem(true, error);
    Ok(match (tried, in_checkout) {
        (Some(Err(error)), _) if error.is_interrupt() => return Err(error),
        (Some(Ok(baseline)), _) if !baseline.suites.is_empty() => {
            baseline.suites.iter().map(command).chain([describe_baseline(&baseline)]).collect()
        }
        (Some(Err(error)), Ok(suites)) => {
            suites.iter().map(command).chain([problem("baseline", error)]).collect()
        }
        (Some(Ok(_)), Ok(_)) => {
            let error =
                Error::usage("the last commit has no tests to run", "commit the project's files");
            vec![problem("tests", error)]
        }
        (Some(Err(error)), Err(_)) | (_, Err(error)) => vec![problem("tests", error)],
        (None, Ok(suites)) => suites.iter().map(command).collect(),
    })
}

fn describe_baseline(baseline: &Measurement) -> Item {
    let passed = text::count(baseline.results.with(TestStatus::Passed).count(), "test");
    let mut item = Item::new("Project", "baseline", format!("{passed} passed in a workspace"));
    let failures = baseline.results.failures();
    if let Some(first) = failures.first() {
        let problem = format!("{} failed before any change, such as {first}", failures.len());
        let fix = "mend them, or they guard nothing; if they pass in your checkout, name the files \
                   that they need in workspace.copy";
        item = item.with_problem(false, Error::usage(problem, fix));
    }
    baseline.unchecked.iter().fold(item, |item, suite| {
        item.with_problem(
            false,
            Error::usage(suite, "install it, or runs will show it as not checked"),
        )
    })
}

fn check_analysers(project: &Project, config: &Config) -> Vec<Item> {
    let mut items = Vec::new();
    match checks::planned(&project.dir(), &project.environment(), config) {
        Ok(checks) => items.extend(checks.into_iter().map(|check| {
            let item = Item::new("Analysers", &check.name, check.command);
            let fix = if check.is_configured {
                "install it"
            } else {
                "install it, or runs will show it as not checked"
            };
            check.problem.into_iter().fold(item, |item, it| {
                item.with_problem(check.is_configured, Error::usage(it, fix))
            })
        })),
        Err(error) => items.push(Item::new("Analysers", "config", "").with_problem(true, error)),
    }
    items
}

/// Those that a run would call, and the others that are installed.
fn check_agents(config: &Config, site: agents::AgentContext) -> Vec<Item> {
    let installed = agents::installed(site.dir);
    let assignments = match RoleAssignments::choose(config, &installed) {
        Ok(assignments) => assignments,
        Err(error) => return vec![Item::new("Agents", "none", "").with_problem(true, error)],
    };
    let assigned: BTreeSet<&str> = Role::ALL
        .iter()
        .flat_map(|&role| assignments.of(role))
        .map(|it| it.name.as_str())
        .collect();
    let names: BTreeSet<&str> = assigned.iter().chain(&installed).copied().collect();
    process::side_by_side(&Vec::from_iter(names), |name| {
        check_agent(name, assigned.contains(name), config, site)
    })
}

fn check_agent(name: &str, has_role: bool, config: &Config, site: agents::AgentContext) -> Item {
    let agent =
        match Agent::resolve(&AgentName { name: name.into(), model: None }, config, site.dir) {
            Ok(agent) => agent,
            Err(error) => return Item::new("Agents", name, "").with_problem(has_role, error),
        };
    let diagnosis = agent.diagnose(site);
    let mut lines = vec![format!(
        "{}{}",
        diagnosis.path.display(),
        if has_role { "" } else { " (has no role)" }
    )];
    if let Some(tested) = diagnosis.tested_version {
        lines.push(format!(
            "version {} (tested with {tested})",
            diagnosis.version.as_deref().unwrap_or("unknown")
        ));
        lines.extend([
            format!("login: {}", diagnosis.login),
            format!("billed: {}", diagnosis.billing),
        ]);
    } else if let Some(version) = &diagnosis.version {
        lines.push(format!("version {version}"));
    }
    let mut problems = diagnosis.problems.clone();
    problems.iter_mut().for_each(|problem| problem.blocking &= has_role);
    Item { problems, agent: Some(diagnosis), ..Item::new("Agents", name, lines.join("\n")) }
}

fn show(items: &[Item], is_ready: bool) -> Page {
    let (mut page, indent) = (Page::default(), format!("\n{:13}", ""));
    for area in items.chunk_by(|a, b| a.area == b.area) {
        page.heading(area.first().map_or("", |item| item.area));
        for item in area {
            page.marked(
                item.mark(),
                format!("{:12} {}", item.name, item.text().replace('\n', &indent)),
            );
        }
        page.line("");
    }
    page.line(if is_ready { "Ready to run." } else { "A run would stop at what is marked ✗." });
    page
}
