//! The flags that `run` and `batch` share.

use std::num::NonZeroU32;

use super::context;
use crate::config::{AgentName, Layers, Role};
use crate::error::{Error, Result};
use crate::pipeline::{
    PullRequest, RoleAssignments, RunOptions, UsageTracker, github, survey_agents,
};
use crate::roles::Route;
use crate::workspace::Project;

/// The flags that choose a new run's agents, route and branch.
#[derive(clap::Args)]
pub struct RunFlags {
    /// Who writes the code: `name` or `name:model`
    #[arg(long, value_name = "AGENT", help_heading = "Agents")]
    coder: Option<AgentName>,

    /// Who reviews it [default: another vendor than the coder]
    #[arg(long, value_name = "AGENT", help_heading = "Agents")]
    reviewer: Option<AgentName>,

    /// The coder's model, whichever agent that is
    #[arg(long, value_name = "MODEL", help_heading = "Agents")]
    coder_model: Option<String>,

    /// The reviewer's model, whichever agent that is
    #[arg(long, value_name = "MODEL", help_heading = "Agents")]
    reviewer_model: Option<String>,

    /// On a usage limit, exit 75 instead of waiting for its reset
    #[arg(long, help_heading = "Agents")]
    no_wait: bool,

    /// Skip triage and take this route
    #[arg(long, help_heading = "Steering")]
    route: Option<Route>,

    /// Ask nothing: the roles decide, and the report lists what they assumed
    #[arg(long, help_heading = "Steering")]
    assume: bool,

    /// Attempts at a gate, and rounds of review [default: 3]
    #[arg(long, value_name = "N", help_heading = "Steering")]
    max_iterations: Option<NonZeroU32>,

    /// Add held-out tests, and mutants of every changed function
    #[arg(long, help_heading = "Steering")]
    thorough: bool,

    /// The task is to repair tests that cannot run, so start without a baseline
    #[arg(long, help_heading = "Steering")]
    broken_base: bool,

    /// Have these coders work side by side, and let the gates pick one
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Agents")]
    #[arg(conflicts_with_all = ["coder", "coder_model"])]
    race: Vec<AgentName>,

    /// Start from this branch instead of HEAD, and aim --pr at it
    #[arg(long, value_name = "BRANCH", help_heading = "Git")]
    base_branch: Option<String>,

    /// Once accepted, push the run's commits and open a pull request with `gh`
    #[arg(long, alias = "auto-pr", help_heading = "Git")]
    pr: bool,
}

impl RunFlags {
    /// The options of a run, without its task, and the issue and destination of its pull request.
    pub fn run_options(&self, project: &Project) -> Result<RunOptions> {
        if self.race.len() == 1 {
            let hint = "write `--race claude,codex`";
            return Err(Error::usage("a race needs two coders or more", hint));
        }
        if self.pr {
            github::check_installed(project)?;
        }
        let pull_request = PullRequest { base: self.base_branch.clone(), ..PullRequest::default() };
        Ok(RunOptions {
            route: self.route,
            assumes: self.assume,
            base: self.base_branch.clone(),
            tracker: UsageTracker::new(self.no_wait),
            pull_request: self.pr.then_some(pull_request),
            is_thorough: self.thorough,
            has_broken_base: self.broken_base,
            racers: self.race.clone(),
            ..RunOptions::default()
        })
    }

    /// The agents that flags name, for runs that have begun with others.
    pub fn reassign(&self) -> Vec<(Role, AgentName)> {
        reassign(self.coder.clone(), self.reviewer.clone())
    }

    /// The settings, in which the flags win over the files.
    pub fn layers(&self, project: &Project) -> Result<Layers> {
        let mut layers = context::layers(project)?;
        let names = |agents: &[AgentName]| Vec::from_iter(agents.iter().map(ToString::to_string));
        if !self.race.is_empty() {
            layers.set("roles", "coder", names(&self.race));
        }
        let roles = [
            (Role::Coder, &self.coder, &self.coder_model),
            (Role::Reviewer, &self.reviewer, &self.reviewer_model),
        ];
        for (role, agent, model) in roles {
            if let Some(agent) = agent {
                layers.set("roles", role.name(), agent.to_string());
            }
            if let Some(model) = model {
                // A model belongs to one vendor, so the role's other agents keep their own.
                let config = layers.config()?;
                let assignments =
                    RoleAssignments::choose(&survey_agents(project, &config)?, false)?;
                let mut agents = assignments.of(role).to_vec();
                agents.iter_mut().take(1).for_each(|agent| agent.model = Some(model.clone()));
                layers.set("roles", role.name(), names(&agents));
            }
        }
        if let Some(most) = self.max_iterations {
            layers.set("limits", "max_iterations", most.get());
        }
        Ok(layers)
    }
}

/// The roles that `--coder` and `--reviewer` give to another agent.
pub fn reassign(coder: Option<AgentName>, reviewer: Option<AgentName>) -> Vec<(Role, AgentName)> {
    let named = [(Role::Coder, coder), (Role::Reviewer, reviewer)];
    named.into_iter().filter_map(|(role, agent)| Some((role, agent?))).collect()
}
