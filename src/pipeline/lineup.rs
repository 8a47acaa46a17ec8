//! The pre-flight check of a run's agents: which can work, and who gets to see the code.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::RoleAssignments;
use crate::agents::{
    Agent, AgentSurvey, Failure, FailureKind, Payment, SetupProblem, SurveyedAgent,
};
use crate::config::{AgentName, Config, Role};
use crate::error::{Error, Result};

/// The agents of a run, as its pre-flight check found them.
#[derive(Default)]
pub struct Lineup {
    /// The agents that are installed.
    pub agents: BTreeMap<AgentName, Agent>,
    /// Each agent that has a role and is not called in it, with the reason.
    skipped: BTreeMap<(Role, AgentName), SetupProblem>,
    /// The roles that may be called, and have no agent left.
    pub vacant: Vec<Role>,
    /// The agents that may be called, each with its vendor.
    pub recipients: Vec<Recipient>,
    /// The warnings about skipped agents and about billing.
    pub notices: Vec<String>,
}

/// An agent that may be sent the code. It is also the stored form, in the event `agents`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Recipient {
    pub agent: AgentName,
    /// The vendor's name or the server's host, or `None` if Karajan cannot tell.
    pub vendor: Option<String>,
    /// Whether it is called only if another agent fails.
    pub is_fallback: bool,
    pub payment: Payment,
}

impl Lineup {
    /// Looks at the agents of every role. `may_call` says which roles the run may still call.
    pub fn of(
        survey: &AgentSurvey,
        assignments: &RoleAssignments,
        may_call: impl Fn(Role) -> bool,
    ) -> Result<Self> {
        let names = Vec::from_iter(assignments.agents().cloned());
        let by_name = |it: Result<SurveyedAgent>| it.map(|it| (it.name.clone(), it));
        let found: BTreeMap<_, _> =
            survey.look_at(&names)?.into_iter().map(by_name).collect::<Result<_>>()?;
        let mut lineup = Self::default();
        // The coder and the reviewer come first, since those are the roles that people know.
        let mut roles = Vec::from_iter(Role::ALL.into_iter().filter(|it| it.has_agent()));
        roles.sort_by_key(|role| !matches!(role, Role::Coder | Role::Reviewer));
        for role in roles {
            let agents = assignments.of(role).iter().filter_map(|name| found.get(name));
            lineup.add_role(role, &Vec::from_iter(agents), survey.config, may_call(role));
        }
        lineup.agents.extend(found.into_iter().filter_map(|(name, it)| Some((name, it.agent?))));
        Ok(lineup)
    }

    fn add_role(&mut self, role: Role, agents: &[&SurveyedAgent], config: &Config, may_call: bool) {
        let mut has_agent = false;
        for found in agents {
            // Karajan lists several agents by itself only if they all have subscriptions.
            let is_automatic = agents.len() > 1 && config.roles.named().all(|it| *it != found.name);
            let unpaid = || lost_subscription(found).filter(|_| is_automatic);
            if let Some(problem) = found.diagnosis.blocker().cloned().or_else(unpaid) {
                let SetupProblem { what, fix, .. } = &problem;
                self.notify(may_call.then(|| format!("{what}, so it is not called; {fix}")));
                self.skipped.insert((role, found.name.clone()), problem);
            } else if may_call {
                self.add_recipient(found, has_agent);
                has_agent = true;
            }
        }
        self.vacant.extend((may_call && !has_agent).then_some(role));
    }

    fn add_recipient(&mut self, found: &SurveyedAgent, is_fallback: bool) {
        let SurveyedAgent { name, agent, diagnosis } = found;
        self.notify(agent.as_ref().and_then(|it| it.billing_notice(diagnosis)));
        match self.recipients.iter_mut().find(|it| it.agent == *name) {
            Some(known) => known.is_fallback &= is_fallback,
            None => {
                let (agent, vendor) = (name.clone(), diagnosis.vendor.clone());
                self.recipients.push(Recipient {
                    agent,
                    vendor,
                    is_fallback,
                    payment: diagnosis.payment,
                });
            }
        }
    }

    fn notify(&mut self, notice: Option<String>) {
        let new = notice.filter(|it| !self.notices.contains(it));
        self.notices.extend(new);
    }

    /// Fails if a role that may be called has no agent that can work, or if a racer cannot.
    pub fn check(&self, racers: &[AgentName]) -> Result<()> {
        let lacks = |(role, agent): &(Role, AgentName)| {
            self.vacant.first() == Some(role) || (*role == Role::Coder && racers.contains(agent))
        };
        let (keys, problems): (Vec<_>, Vec<_>) =
            self.skipped.iter().filter(|it| lacks(it.0)).unzip();
        let Some((role, _)) = keys.first() else { return Ok(()) };
        let noun = if *role == Role::Security { " agent" } else { "" };
        let what = format!("{}{noun} cannot work", role.in_sentence());
        Err(setup_error(&what, problems))
    }

    /// Whether every agent is a program of the user's own, of which Karajan can tell nothing.
    pub fn is_all_users_own(&self) -> bool {
        self.skipped.is_empty() && !self.agents.values().any(Agent::is_vendors_cli)
    }

    /// Whether a role that has this agent is left without any that can work.
    pub fn leaves_a_role_vacant(&self, agent: &AgentName) -> bool {
        self.vacant.iter().any(|&role| self.skipped.contains_key(&(role, agent.clone())))
    }

    /// The agents that are not called in this role, each with the reason as a failed login.
    pub fn skipped_in(&self, role: Role) -> impl Iterator<Item = (&AgentName, Failure)> {
        let skipped = self.skipped.iter().filter(move |((its_role, _), _)| *its_role == role);
        skipped.map(|((_, agent), it)| (agent, Failure::new(FailureKind::Login, &it.what)))
    }
}

/// The problem of an agent that Karajan chose for its subscription, if it has none any more. A
/// key may have been exported while the run was stopped.
fn lost_subscription(found: &SurveyedAgent) -> Option<SetupProblem> {
    (found.diagnosis.payment != Payment::Subscription).then(|| SetupProblem {
        blocking: true,
        what: format!("{} no longer uses a subscription", found.name),
        fix: "to use it all the same, name it with --coder or --reviewer".into(),
    })
}

/// An error that says `what`, and then each problem. Its hint has their fixes.
pub(super) fn setup_error<'a>(
    what: &str,
    problems: impl IntoIterator<Item = &'a SetupProblem>,
) -> Error {
    let (whats, fixes): (Vec<_>, Vec<_>) =
        problems.into_iter().map(|it| (it.what.as_str(), it.fix.as_str())).unzip();
    let gap = if whats.len() > 1 { "\n" } else { " " };
    Error::usage(format!("{what}:{gap}{}", whats.join("\n")), fixes.join("\n"))
}
