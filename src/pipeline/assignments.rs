//! Which agents play which role.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::lineup::setup_error;
use crate::agents::{self, AgentSurvey, Payment, SurveyedAgent};
use crate::config::{AgentName, Config, Role};
use crate::error::{Error, Result};

/// A function that looks at the installed agents, in order of preference.
type Installed<'a> = dyn Fn() -> Result<Vec<SurveyedAgent>> + 'a;

/// The agents that play each role, in the order in which they are tried.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoleAssignments(BTreeMap<Role, Vec<AgentName>>);

impl RoleAssignments {
    /// Takes the agents that the settings name, and fills the other roles from the installed ones.
    /// Only a run that `is_thorough` calls the examiner, so only then is an agent sought for it.
    pub fn choose(survey: &AgentSurvey, is_thorough: bool) -> Result<Self> {
        Self::choose_from(survey.config, is_thorough, &|| survey.installed())
    }

    /// [`Self::choose`], where `installed` looks at the installed agents. That starts programs, so
    /// it is called only for a role that the settings leave open.
    fn choose_from(config: &Config, is_thorough: bool, installed: &Installed) -> Result<Self> {
        let named = |role| config.roles.of(role).map(|agents| agents.0.clone());
        let default = config.roles.default.as_ref().map(|agents| agents.0.clone());
        let coder = match named(Role::Coder).or(default.clone()) {
            Some(coder) => coder,
            None => automatic_coder(config, &installed()?)?,
        };
        let reviewer = match named(Role::Reviewer).or(default.clone()) {
            Some(reviewer) => reviewer,
            None => other_clis(&coder, installed)?.unwrap_or_else(|| coder.clone()),
        };
        let seeks_examiner = is_thorough && named(Role::Examiner).is_none();
        let examiner = if seeks_examiner { other_clis(&coder, installed)? } else { None };
        let assigned = |role| {
            named(role).unwrap_or_else(|| match role {
                Role::Reviewer | Role::Arbiter => reviewer.clone(),
                Role::Examiner => examiner.clone().unwrap_or_else(|| reviewer.clone()),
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

    /// The roles that the agent plays, or is a fallback for.
    pub fn roles_of(&self, agent: &AgentName) -> Vec<Role> {
        self.0.iter().filter(|(_, agents)| agents.contains(agent)).map(|it| *it.0).collect()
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

/// The agents that Karajan may choose by itself: those that can work and have the best kind of
/// payment. Nobody's key is therefore billed unasked while there is a subscription.
fn candidates(installed: &[SurveyedAgent]) -> Vec<&SurveyedAgent> {
    let working = installed
        .iter()
        .filter(|it| it.diagnosis.blocker().is_none() && !it.diagnosis.needs_naming);
    let best = working.clone().map(|it| it.diagnosis.payment).min();
    working.filter(|it| Some(it.diagnosis.payment) == best).collect()
}

/// The first of these agents, and after it the others that have a subscription, as its fallbacks.
fn with_fallbacks(agents: &[&SurveyedAgent]) -> Vec<AgentName> {
    let is_listed = |(place, it): &(usize, &&SurveyedAgent)| {
        *place == 0 || it.diagnosis.payment == Payment::Subscription
    };
    agents.iter().enumerate().filter(is_listed).map(|(_, it)| it.name.clone()).collect()
}

/// The coder's agents where the settings name none.
fn automatic_coder(config: &Config, installed: &[SurveyedAgent]) -> Result<Vec<AgentName>> {
    let agents = with_fallbacks(&candidates(installed));
    let own = config.agents.iter().find(|(_, it)| it.command.is_some() || it.acp.is_some());
    match own {
        _ if !agents.is_empty() => Ok(agents),
        Some((name, _)) => Ok(vec![AgentName { name: name.clone(), model: None }]),
        None if installed.is_empty() => Err(Error::usage(
            format!(
                "no coding agent is on PATH; looked for {}",
                agents::built_in_names().join(", ")
            ),
            "install one, or name any program under [agents] in karajan.toml; \
             `karajan demo` needs none",
        )),
        None => {
            let problems = installed
                .iter()
                .map(|it| &it.diagnosis)
                .filter_map(|it| it.blocker().or(it.problems.last()));
            Err(setup_error("no installed agent can work", problems))
        }
    }
}

/// The agents for a role that checks the coder's work, if the coder is a built-in CLI and another
/// can be chosen. A model tends to miss its own mistakes, so the coder's CLI comes last.
fn other_clis(coder: &[AgentName], installed: &Installed) -> Result<Option<Vec<AgentName>>> {
    let is_built_in = |it: &&AgentName| agents::built_in_names().contains(&it.name.as_str());
    let Some(coder) = coder.first().filter(is_built_in) else { return Ok(None) };
    let installed = installed()?;
    let mut agents = candidates(&installed);
    agents.sort_by_key(|it| it.name.name == coder.name);
    let is_other = agents.first().is_some_and(|it| it.name.name != coder.name);
    Ok(is_other.then(|| with_fallbacks(&agents)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::{Diagnosis, SetupProblem};

    /// Chooses from `installed`, where `+` marks a subscription, `$` a key and `!` no login.
    fn choose(config: &str, installed: &str) -> Result<RoleAssignments> {
        let surveyed = |word: &str| {
            let mut diagnosis = Diagnosis::default();
            match word.chars().last() {
                Some('+') => diagnosis.payment = Payment::Subscription,
                Some('$') => diagnosis.payment = Payment::Key,
                Some('!') => {
                    let (what, fix) = (format!("{word} is out"), "log in".into());
                    diagnosis.problems.push(SetupProblem { blocking: true, what, fix });
                }
                _ => {}
            }
            let name = word.trim_end_matches(['+', '$', '!']).parse().unwrap();
            SurveyedAgent { name, agent: None, diagnosis }
        };
        let installed = || Ok(installed.split_whitespace().map(surveyed).collect());
        RoleAssignments::choose_from(&toml::from_str(config).unwrap(), true, &installed)
    }

    fn assigned(config: &str, installed: &str, role: Role) -> String {
        let assignments = choose(config, installed).unwrap();
        assignments.of(role).iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_subscriptions_are_chosen_beside_one_and_only_they_are_fallbacks() {
        for (installed, coder, reviewer) in [
            ("claude+ codex+ kimi+", "claude codex kimi", "codex kimi claude"),
            ("claude$ codex+ gemini! kimi+ aider", "codex kimi", "kimi codex"),
            ("claude+ codex$ gemini! opencode", "claude", "claude"),
            ("claude$ codex$ gemini$", "claude", "codex"),
            ("claude! codex$ aider", "codex", "codex"),
            ("opencode aider", "opencode", "aider"),
        ] {
            for role in [Role::Triage, Role::TestWriter, Role::Coder] {
                assert_eq!(assigned("", installed, role), coder, "{installed}");
            }
            for role in [Role::Examiner, Role::Arbiter, Role::Reviewer, Role::Security] {
                assert_eq!(assigned("", installed, role), reviewer, "{installed}");
            }
        }
    }

    #[test]
    fn a_named_role_falls_back_only_to_its_list() {
        let all = "claude+ codex+ kimi+";
        assert_eq!(assigned("roles.coder = 'codex:o3'", all, Role::Coder), "codex:o3");
        assert_eq!(assigned("roles.coder = 'codex:o3'", all, Role::Reviewer), "claude kimi codex");
        assert_eq!(assigned("roles.reviewer = 'kimi'", all, Role::Reviewer), "kimi");
        assert_eq!(assigned("roles.default = 'claude'", all, Role::Reviewer), "claude");
        assert_eq!(assigned("roles.coder = 'mine'", all, Role::Reviewer), "mine");
    }

    #[test]
    fn unnamed_roles_follow_the_default_or_else_the_coder() {
        assert_eq!(assigned("roles.coder = ['mine', 'codex']", "", Role::Planner), "mine codex");
        assert_eq!(assigned("roles = { default = 'a', coder = 'b' }", "", Role::TestWriter), "a");
    }

    #[test]
    fn with_no_agent_that_can_work_the_error_says_why() {
        assert!(choose("", "").unwrap_err().message.starts_with("no coding agent is on PATH"));
        let error = choose("", "claude! gemini!").unwrap_err();
        assert_eq!(error.message, "no installed agent can work:\nclaude! is out\ngemini! is out");
        assert_eq!(assigned("agents.mine.command = ['x']", "claude!", Role::Coder), "mine");
    }

    #[test]
    fn a_new_agent_also_takes_the_roles_that_followed_the_old_one() {
        let mut roles = choose("roles.planner = 'c'", "claude codex").unwrap();
        roles.reassign(Role::Coder, &"new".parse().unwrap());
        let first = |role| roles.of(role)[0].to_string();
        let now = [Role::Coder, Role::TestWriter, Role::Planner, Role::Reviewer].map(first);
        assert_eq!(now, ["new", "new", "c", "codex"]);
    }
}
