//! The checks of `karajan doctor`: all that a run needs, each with its fix.
//!
//! This file checks the project. `agents.rs` checks the agents, and only `live.rs` calls a model.

mod agents;
mod live;

use std::path::Path;

use serde::Serialize;

use self::agents::check_agents;
use self::live::LiveCalls;
use super::context::workspace_from_head;
use super::engine::IF_TO_BE_REPAIRED;
use super::suites_in_checkout;
use super::verify::open_log;
use crate::agents::{AgentSurvey, Diagnosis, SetupProblem};
use crate::building::{ProgressSink, TreeBuilder};
use crate::change::ChangeStore;
use crate::config::{Config, Layers};
use crate::error::{Error, Result};
use crate::judge::{BaseResults, Judge, TreeResults, no_baseline_error};
use crate::languages::{SANDBOX_RULES, Suite};
use crate::sandbox::Sandbox;
use crate::workspace::{Project, TemporaryLocation, Workspace};
use crate::{checks, text};

/// What is shown in place of the test command of a new project.
pub const NO_TESTS_YET: &str = "none yet; the first tests choose the runner";
const INSTALL: &str = "install it, or runs will show it as not checked";

/// One thing that `doctor` has looked at, and what is wrong with it.
#[derive(Default, Serialize)]
pub struct DoctorCheck {
    /// The heading that it is shown under.
    pub area: &'static str,
    pub name: String,
    pub detail: String,
    pub problems: Vec<SetupProblem>,
    /// What was learnt about an agent, for `--json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<Diagnosis>,
    /// Which parts of a live call worked, for `--json`.
    #[serde(skip_serializing_if = "Option::is_none")]
    live: Option<serde_json::Value>,
}

impl DoctorCheck {
    fn new(area: &'static str, name: &str, detail: impl Into<String>) -> Self {
        Self { area, name: name.into(), detail: detail.into(), ..Self::default() }
    }

    /// A check with a problem that would stop a run.
    fn failed(area: &'static str, name: &str, error: Error) -> Self {
        Self::new(area, name, "").with_problem(true, error)
    }

    fn with_problem(mut self, blocking: bool, Error { message, hint, .. }: Error) -> Self {
        self.problems.push(SetupProblem { blocking, what: message, fix: hint.unwrap_or_default() });
        self
    }

    /// Whether this is the check of a live call, whose failure a run may survive with a fallback.
    pub fn is_live(&self) -> bool {
        self.area == live::AREA
    }

    /// Whether the check found a problem that would stop a run.
    pub fn blocks(&self) -> bool {
        self.problems.iter().any(|problem| problem.blocking)
    }
}

/// Checks the project, if `dir` is in one, and the agents. `on_activity` is told how the tests go,
/// and is dropped once they have run. With `announce_live`, each agent is called once, after that
/// function has told the user.
pub fn diagnose(
    project: Result<Project>,
    dir: &Path,
    layers: Result<Layers>,
    on_activity: impl Fn(&str),
    announce_live: Option<&dyn Fn(&str)>,
) -> Result<Vec<DoctorCheck>> {
    let version =
        project.clone().and_then(|it| it.repository.head().and(it.repository.git_version()));
    let mut items = vec![match version {
        Ok(version) => DoctorCheck::new("Project", "git", version),
        Err(error) => DoctorCheck::failed("Project", "git", error),
    }];
    let config = layers.and_then(|layers| layers.config());
    let has_settings = config.is_ok();
    let config = config.unwrap_or_else(|error| {
        items.push(DoctorCheck::failed("Project", "config", error));
        Config::default()
    });
    if let Ok(project) = &project {
        let sandbox = Sandbox::check(&config, &project.dir(), SANDBOX_RULES);
        items.push(describe_sandbox(&sandbox));
        let sandbox = sandbox.ok().filter(|_| !items.iter().any(DoctorCheck::blocks));
        items.extend(check_tests(project, &config, sandbox, on_activity)?);
        items.extend(check_formatters(project, &config));
        items.extend(check_analysers(project, &config));
    }
    let top = project.as_ref().map_or(dir, |project| &project.repository.root);
    let sandbox = Sandbox::check(&config, dir, SANDBOX_RULES);
    let unconfined = Sandbox::unconfined(SANDBOX_RULES);
    let env = sandbox.as_ref().unwrap_or(&unconfined).for_question(top);
    let mut survey = AgentSurvey::new(&config, dir.into(), env);
    survey.asks_versions = true;
    survey.workspace = project.as_ref().ok().and_then(workspace_from_head);
    // Settings that cannot be read may withhold a key or require the sandbox.
    let usable = sandbox.as_ref().ok().filter(|_| has_settings);
    let live = usable.zip(announce_live);
    let live = live.map(|(sandbox, announce)| LiveCalls { sandbox, checkout: top, announce });
    items.extend(check_agents(&survey, live.as_ref())?);
    if announce_live.is_some() && live.is_none() {
        let error = Error::usage("no agent was called", "mend the settings or the sandbox first");
        items.push(DoctorCheck::failed(live::AREA, "none", sandbox.err().unwrap_or(error)));
    }
    Ok(items)
}

fn describe_sandbox(sandbox: &Result<Sandbox>) -> DoctorCheck {
    let sandbox = match sandbox {
        Ok(sandbox) => sandbox,
        Err(error) => return DoctorCheck::failed("Project", "sandbox", error.clone()),
    };
    let item = DoctorCheck::new("Project", "sandbox", sandbox.mechanism.unwrap_or("none"));
    let problem = |notice| Error::usage(notice, "see docs/sandbox.md");
    sandbox.notices.iter().fold(item, |item, notice| item.with_problem(false, problem(notice)))
}

/// Finds the test suites. With a sandbox they also run, as at the start of a run.
fn check_tests(
    project: &Project,
    config: &Config,
    sandbox: Option<Sandbox>,
    on_activity: impl Fn(&str),
) -> Result<Vec<DoctorCheck>> {
    let command =
        |suite: &Suite| DoctorCheck::new("Project", "tests", suite.typed_from(&project.prefix));
    let in_checkout = suites_in_checkout(project, config);
    let tried = sandbox.map(|it| check_baseline(project, config, &it, &on_activity));
    let problem = |name, error| DoctorCheck::failed("Project", name, error);
    Ok(match (tried, in_checkout) {
        (Some(Err(error)), _) if error.is_interrupt() => return Err(error),
        (Some(Ok(baseline)), _) if !baseline.suites.is_empty() => {
            baseline.suites.iter().map(command).chain([describe_baseline(&baseline)]).collect()
        }
        (Some(Err(error)), Ok(suites)) => {
            suites.iter().map(command).chain([problem("baseline", error)]).collect()
        }
        (Some(Ok(_)) | None, Ok(suites)) if suites.is_empty() => {
            vec![DoctorCheck::new("Project", "tests", NO_TESTS_YET)]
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

fn describe_baseline(baseline: &TreeResults) -> DoctorCheck {
    let passed = text::count(baseline.results.passed().count(), "test");
    let mut item =
        DoctorCheck::new("Project", "baseline", format!("{passed} passed in a workspace"));
    let failures = baseline.results.failures();
    if let Some(first) = failures.first() {
        let problem = format!("{} failed before any change, such as {first}", failures.len());
        let fix = "mend them, or they guard nothing; if they pass in your checkout, name the files \
                   that they need in workspace.copy";
        item = item.with_problem(false, Error::usage(problem, fix));
    }
    let unchecked = baseline.unchecked.iter();
    unchecked.fold(item, |item, suite| item.with_problem(false, Error::usage(suite, INSTALL)))
}

fn check_formatters(project: &Project, config: &Config) -> Vec<DoctorCheck> {
    let describe = |formatter: checks::PlannedCheck| {
        let item = DoctorCheck::new("Project", "format", formatter.command);
        let fix = "install it, or runs will leave their files unformatted";
        let problem = formatter.problem.map(|problem| Error::usage(problem, fix));
        problem.into_iter().fold(item, |item, it| item.with_problem(false, it))
    };
    let planned = checks::planned_formatters(&project.dir(), &project.environment(), config);
    planned.into_iter().map(describe).collect()
}

fn check_analysers(project: &Project, config: &Config) -> Vec<DoctorCheck> {
    let describe = |check: checks::PlannedCheck| {
        let item = DoctorCheck::new("Analysers", &check.name, check.command);
        let fix = if check.is_configured { "install it" } else { INSTALL };
        let problem = check.problem.map(|problem| Error::usage(problem, fix));
        problem.into_iter().fold(item, |item, it| item.with_problem(check.is_configured, it))
    };
    match checks::planned(&project.dir(), &project.environment(), config) {
        Ok(checks) => checks.into_iter().map(describe).collect(),
        Err(error) => vec![DoctorCheck::failed("Analysers", "config", error)],
    }
}

/// Runs the tests of `HEAD` in a workspace of their own. It fails as a run's baseline would.
fn check_baseline(
    project: &Project,
    config: &Config,
    sandbox: &Sandbox,
    on_activity: &dyn Fn(&str),
) -> Result<TreeResults> {
    let head = project.repository.head()?;
    let (base, changes) = (project.repository.tree_of(&head)?, ChangeStore::new(project, config)?);
    checks::register_copied_secrets(project, config, &base)?;
    let temporary = TemporaryLocation::new(&project.repository)?;
    let mut log = open_log(&temporary.log, config)?;
    log.line(&format!("Trying the tests of {head}"))?;
    let mut sink = ProgressSink { log, on_start: &|_| {}, on_activity, load_watch: None };
    let workspace = Workspace::create(project, &temporary.location, &head, config)?;
    let mut builder = TreeBuilder::new(workspace, config, sandbox)?;
    builder.set_up(&base, &mut sink)?;
    let BaseResults { measured, problems } =
        Judge::new(&mut builder, &changes, &mut sink, &mut Default::default())
            .measure_base(&base)?;
    problems.first().map_or(Ok(measured), |it| Err(no_baseline_error(it, Some(IF_TO_BE_REPAIRED))))
}
