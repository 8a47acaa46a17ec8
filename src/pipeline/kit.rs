//! All that a run needs besides its journal and its workspace.

use std::collections::BTreeMap;

use super::{Casting, Pool};
use crate::agents::Agent;
use crate::config::{AgentName, Config};
use crate::error::Result;
use crate::roles::Templates;
use crate::workspace::Project;

pub(super) struct Kit {
    pub project: Project,
    pub config: Config,
    pub agents: BTreeMap<AgentName, Agent>,
    pub templates: Templates,
    /// A usage limit pauses the run.
    pub no_wait: bool,
    pub pool: Pool,
}

impl Kit {
    /// Fails if an agent is missing, or of another version than the configuration asks for.
    pub fn assemble(
        project: Project,
        config: Config,
        casting: &Casting,
        racers: &[AgentName],
        templates: Templates,
    ) -> Result<Self> {
        let agents = casting.resolve(racers, &config, &project.dir())?;
        agents.values().try_for_each(|agent| agent.check(&project.dir()))?;
        Ok(Self { project, config, agents, templates, no_wait: false, pool: Pool::default() })
    }

    pub fn billing_notices(&self) -> Vec<String> {
        self.agents.values().filter_map(Agent::billing_notice).collect()
    }
}
