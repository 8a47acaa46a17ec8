//! Looks at agents before any call: which are installed, and which of them can work.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::project_settings::{WorkspaceCliSettings, WorkspaceSource};
use super::{Agent, AgentContext, Diagnosis, SetupProblem, built_in_names};
use crate::config::{AgentName, Config};
use crate::error::{Error, Result};
use crate::process::{self, Environment};

/// The agents that one command has looked at. Each is looked at once, since that starts programs.
pub struct AgentSurvey<'a> {
    pub config: &'a Config,
    dir: PathBuf,
    env: Environment,
    /// Whether to ask each agent for its version, as `doctor` does.
    pub asks_versions: bool,
    /// Where the agents will find the project's settings, unless that is in `dir` itself.
    pub workspace: Option<WorkspaceSource<'a>>,
    found: RefCell<BTreeMap<AgentName, Result<SurveyedAgent>>>,
}

/// An agent, and what is known about it without a call.
#[derive(Debug, Clone)]
pub struct SurveyedAgent {
    pub name: AgentName,
    /// The agent, or `None` if it is a built-in CLI that is not installed.
    pub agent: Option<Agent>,
    pub diagnosis: Diagnosis,
}

impl<'a> AgentSurvey<'a> {
    /// A survey of the agents of the project in `dir`. `env` confines the programs that it starts.
    pub fn new(config: &'a Config, dir: PathBuf, env: Environment) -> Self {
        Self { config, dir, env, asks_versions: false, workspace: None, found: RefCell::default() }
    }

    pub fn context(&self) -> AgentContext<'_> {
        AgentContext { dir: &self.dir, env: &self.env }
    }

    /// The built-in agents that are on `PATH`, in order of preference.
    pub fn installed_names(&self) -> Vec<AgentName> {
        let is_installed = |name: &&str| self.env.find_program(name, &self.dir).is_some();
        let names = built_in_names().into_iter().filter(is_installed);
        names.map(|name| AgentName { name: name.into(), model: None }).collect()
    }

    /// Looks at the built-in agents that are on `PATH`, in order of preference.
    pub fn installed(&self) -> Result<Vec<SurveyedAgent>> {
        self.look_at(&self.installed_names())?.into_iter().collect()
    }

    /// Looks at these agents, side by side. An agent's own result is an error if its settings are
    /// wrong, and the whole is one if Karajan was interrupted.
    pub fn look_at(&self, names: &[AgentName]) -> Result<Vec<Result<SurveyedAgent>>> {
        let mut found = self.found.borrow_mut();
        let new: BTreeSet<&AgentName> = names.iter().filter(|it| !found.contains_key(it)).collect();
        let new = Vec::from_iter(new);
        // Where there is only one program, its first call shows at no cost whether it starts.
        let tries_start = names.iter().any(|it| it.name != names[0].name);
        let (config, context, asks_versions) = (self.config, self.context(), self.asks_versions);
        let has_built_in = new.iter().any(|it| built_in_names().contains(&it.name.as_str()));
        let source = self.workspace.as_ref().filter(|_| has_built_in);
        let settings = source.map(|it| WorkspaceCliSettings::of(it, config)).transpose()?;
        let results = process::side_by_side(&new, |&name| {
            let (agent, diagnosis) = match Agent::resolve(name, config, context.dir) {
                Ok(agent) => {
                    let mut diagnosis = account_in_run(&agent, context, settings.as_ref());
                    if asks_versions {
                        agent.diagnose(context, &mut diagnosis);
                    } else {
                        agent.check(context, tries_start, &mut diagnosis)?;
                    }
                    (Some(agent), diagnosis)
                }
                Err(error) => (None, not_installed(name, config, error)?),
            };
            let (payment, problem) = (diagnosis.payment, diagnosis.blocker().map(|it| &it.what));
            tracing::debug!(?payment, vendor = diagnosis.vendor, problem, "looked at {name}");
            Ok(SurveyedAgent { name: name.clone(), agent, diagnosis })
        });
        process::check_interrupt()?;
        found.extend(new.into_iter().cloned().zip(results));
        Ok(names.iter().filter_map(|name| found.get(name).cloned()).collect())
    }
}

/// The account that the agent will have in the workspace, if that has `settings` of its own.
fn account_in_run(
    agent: &Agent,
    checkout: AgentContext,
    settings: Option<&WorkspaceCliSettings>,
) -> Diagnosis {
    let Some(settings) = settings else { return agent.read_account(checkout) };
    let workspace = AgentContext { dir: &settings.dir, ..checkout };
    let mut diagnosis = agent.with_full_paths(checkout.dir).read_account(workspace);
    if !settings.left_behind.is_empty() {
        let problem =
            settings.difference(&agent.name.name, &diagnosis, &agent.read_account(checkout));
        diagnosis.problems.splice(..0, problem);
    }
    diagnosis
}

/// The diagnosis of a built-in CLI that is not on `PATH`. Like a lost login, that leaves its roles
/// to their other agents. For any other agent, the error is a mistake in the settings.
fn not_installed(name: &AgentName, config: &Config, error: Error) -> Result<Diagnosis> {
    let settings = config.agents.get(&name.name);
    let is_custom = settings
        .is_some_and(|it| it.command.is_some() || it.acp.is_some() || !it.wrapper.is_empty());
    if is_custom || !built_in_names().contains(&name.name.as_str()) {
        return Err(error);
    }
    let what = format!("`{}` was not found or is not executable", name.name);
    let problem = SetupProblem::blocking(what, error.hint.unwrap_or_default());
    Ok(Diagnosis { problems: vec![problem], ..Diagnosis::default() })
}
