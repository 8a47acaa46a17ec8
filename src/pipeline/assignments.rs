//! Which agents play which role.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::agents;
use crate::config::{AgentName, Config, Role};
use crate::error::{Error, Result};

/// The agents that play each role, in the order in which they are tried.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoleAssignments(BTreeMap<Role, Vec<AgentName>>);

impl RoleAssignments {
    /// Takes the agents that the settings name, and fills the other roles from `installed`, which
    /// is in order of preference.
    pub fn choose(config: &Config, installed: &[&str]) -> Result<Self> {
        let named = |role| config.roles.of(role).map(|agents| agents.0.clone());
        let default = config.roles.default.as_ref().map(|agents| agents.0.clone());
        let just = |name: &str| vec![AgentName { name: name.to_owned(), model: None }];
        let own = config.agents.iter().find(|(_, it)| it.command.is_some() || it.acp.is_some());
        let found = installed.first().copied().or(own.map(|(name, _)| name.as_str()));
        let Some(coder) = named(Role::Coder).or(default.clone()).or(found.map(just)) else {
            let names = agents::built_in_names().join(", ");
            return Err(Error::usage(
                format!("no coding agent is on PATH; looked for {names}"),
                "install one, or name any program under [agents] in karajan.toml; \
                 `karajan demo` needs none",
            ));
        };
        // A model tends to miss its own mistakes, so another installed CLI reviews the code if
        // possible.
        let coder_name =
            coder.first().map(|agent| agent.name.as_str()).filter(|it| installed.contains(it));
        let other_cli = coder_name.and_then(|coder| installed.iter().find(|it| **it != coder));
        let reviewer = named(Role::Reviewer).or(default.clone()).or(other_cli.map(|it| just(it)));
        let reviewer = reviewer.unwrap_or_else(|| coder.clone());
        let assigned = |role| {
            named(role).unwrap_or_else(|| match role {
                Role::Reviewer | Role::Arbiter => reviewer.clone(),
                Role::Examiner => other_cli.map_or_else(|| reviewer.clone(), |it| just(it)),
                Role::Security => default.clone().unwrap_or_else(|| reviewer.clone()),
                _ => default.clone().unwrap_or_else(|| coder.clone()),
            })
        };
        let roles = Role::ALL.into_iter().filter(|role| role.has_agent());
        Ok(Self(roles.map(|role| (role, assigned(role))).collect()))
    }

    /// The role's agents. There are none for a role that Karajan plays itself.
    pub fn of(&self, role: Role) -> &[AgentName] {
        self.0.get(&role).map_or(&[], Vec::as_slice)
    }

    pub(super) fn set(&mut self, role: Role, agents: Vec<AgentName>) {
        self.0.insert(role, agents);
    }

    /// Gives `agent` the role, and the related roles that had the same agents as that role.
    pub(super) fn reassign(&mut self, role: Role, agent: &AgentName) {
        use Role::*;
        let followers: &[Role] = match role {
            Reviewer => &[Arbiter, Security],
            _ => &[Triage, Researcher, Architect, Planner, TestWriter],
        };
        let old = self.0.insert(role, vec![agent.clone()]);
        for follower in followers {
            if self.0.get(follower) == old.as_ref() {
                self.0.insert(*follower, vec![agent.clone()]);
            }
        }
    }

    /// The agents of every role. An agent that has several roles is repeated.
    pub fn agents(&self) -> impl Iterator<Item = &AgentName> {
        self.0.values().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assigned(config: &str, installed: &[&str], role: Role) -> String {
        let assignments =
            RoleAssignments::choose(&toml::from_str(config).unwrap(), installed).unwrap();
        assignments.of(role).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn the_reviewer_is_another_vendor_unless_one_is_named() {
        let both = ["claude", "codex"];
        assert_eq!(assigned("", &both, Role::Coder), "claude");
        assert_eq!(assigned("", &both, Role::Arbiter), "codex");
        assert_eq!(assigned("roles.coder = 'codex:o3'", &both, Role::Reviewer), "claude");
        assert_eq!(assigned("", &["aider"], Role::Reviewer), "aider");
        assert_eq!(assigned("roles.default = 'claude'", &both, Role::Reviewer), "claude");
    }

    #[test]
    fn unnamed_roles_follow_the_default_or_else_the_coder() {
        assert_eq!(assigned("roles.coder = ['mine', 'codex']", &[], Role::Planner), "mine codex");
        assert_eq!(assigned("roles = { default = 'a', coder = 'b' }", &[], Role::TestWriter), "a");
        assert!(RoleAssignments::choose(&Config::default(), &[]).is_err());
    }

    #[test]
    fn a_new_agent_also_takes_the_roles_that_followed_the_old_one() {
        let config = toml::from_str("roles.planner = 'c'").unwrap();
        let mut roles = RoleAssignments::choose(&config, &["a", "b"]).unwrap();
        roles.reassign(Role::Coder, &"new".parse().unwrap());
        let first = |role| roles.of(role)[0].to_string();
        let now = [Role::Coder, Role::TestWriter, Role::Planner, Role::Reviewer].map(first);
        assert_eq!(now, ["new", "new", "c", "b"]);
    }
}
