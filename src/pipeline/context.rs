//! All that a run needs besides its journal and its workspace.

use std::collections::BTreeMap;

use super::{RoleAssignments, UsageTracker};
use crate::agents::{Agent, AgentContext, InstructionCache};
use crate::config::{AgentName, Config};
use crate::error::Result;
use crate::languages::SANDBOX_RULES;
use crate::roles::Templates;
use crate::sandbox::Sandbox;
use crate::workspace::Project;

/// The project, the settings and the agents that a run works with. They stay the same for as long
/// as one process has the run.
pub struct RunContext {
    pub project: Project,
    pub config: Config,
    pub agents: BTreeMap<AgentName, Agent>,
    pub templates: Templates,
    pub instructions: InstructionCache,
    pub sandbox: Sandbox,
    pub tracker: UsageTracker,
}

impl RunContext {
    /// A context that has no agents yet. Fails if a required sandbox does not work.
    pub(super) fn new(
        project: Project,
        config: Config,
        templates: Templates,
        tracker: UsageTracker,
    ) -> Result<Self> {
        let sandbox = Sandbox::check(&config, &project.dir(), SANDBOX_RULES)?;
        Ok(Self {
            project,
            config,
            agents: BTreeMap::new(),
            templates,
            instructions: InstructionCache::default(),
            sandbox,
            tracker,
        })
    }

    /// Finds the agents. Fails if one is missing, or of another version than the settings ask for.
    pub(super) fn find_agents(
        &mut self,
        roles: &RoleAssignments,
        racers: &[AgentName],
    ) -> Result<()> {
        let dir = &self.project.dir();
        for name in roles.agents().chain(racers) {
            self.agents.insert(name.clone(), Agent::resolve(name, &self.config, dir)?);
        }
        let env = &self.sandbox.for_question(&self.project.repository.root);
        self.agents.values().try_for_each(|agent| agent.check(AgentContext { dir, env }))
    }

    /// The warnings to show before any call: how agents are billed, and what is not sandboxed.
    pub(super) fn notices(&self, is_in_place: bool) -> Vec<String> {
        let billing = self.agents.values().filter_map(Agent::billing_notice);
        let in_place = is_in_place.then_some(
            "with --in-place, your checkout's files and its .git are not protected from agents \
             and tests",
        );
        billing.chain(self.sandbox.notices.clone()).chain(in_place.map(String::from)).collect()
    }
}
