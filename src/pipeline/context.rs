//! All that a run needs besides its journal and its workspace.

use std::collections::BTreeMap;

use super::{RoleAssignments, UsageTracker};
use crate::agents::{Agent, AgentContext};
use crate::config::{AgentName, Config};
use crate::error::Result;
use crate::languages;
use crate::roles::Templates;
use crate::sandbox::Sandbox;
use crate::workspace::Project;

pub(super) struct RunContext {
    pub project: Project,
    pub config: Config,
    pub agents: BTreeMap<AgentName, Agent>,
    pub templates: Templates,
    pub sandbox: Sandbox,
    /// A usage limit pauses the run.
    pub no_wait: bool,
    pub tracker: UsageTracker,
}

impl RunContext {
    /// Fails if an agent is missing or of another version than the configuration asks for, or if a
    /// required sandbox does not work.
    pub fn assemble(
        project: Project,
        config: Config,
        assignments: &RoleAssignments,
        racers: &[AgentName],
        templates: Templates,
    ) -> Result<Self> {
        let sandbox = Sandbox::check(&config, &project.dir(), languages::SANDBOX_RULES)?;
        let agents = assignments.resolve(racers, &config, &project.dir())?;
        let site = AgentContext {
            dir: &project.dir(),
            env: &sandbox.for_question(&project.repository.root),
        };
        agents.values().try_for_each(|agent| agent.check(site))?;
        Ok(Self {
            project,
            config,
            agents,
            templates,
            sandbox,
            no_wait: false,
            tracker: UsageTracker::default(),
        })
    }

    /// What the user should know before any call: how it is billed, and what is not confined.
    pub fn notices(&self, is_in_place: bool) -> Vec<String> {
        let billing = self.agents.values().filter_map(Agent::billing_notice);
        let in_place = is_in_place.then_some(
            "with --in-place, your checkout's files and its .git are not protected from agents and tests",
        );
        billing.chain(self.sandbox.notices.clone()).chain(in_place.map(String::from)).collect()
    }
}
