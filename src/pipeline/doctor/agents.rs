//! The agents' part of `doctor`: those that a run would call, and the others that are installed.

use std::collections::BTreeSet;

use super::DoctorCheck;
use super::live::{LiveCall, LiveCalls};
use crate::agents::{AgentSurvey, SetupProblem, SurveyedAgent};
use crate::config::{AgentName, Role};
use crate::error::{Error, Result};
use crate::pipeline::{Lineup, RoleAssignments};
use crate::roles::is_called;

const AREA: &str = "Agents";

/// Checks each agent. With `live`, each one that can work is also called once.
pub fn check_agents(survey: &AgentSurvey, live: Option<&LiveCalls>) -> Result<Vec<DoctorCheck>> {
    let installed = survey.installed_names();
    let named = survey.config.roles.named().cloned();
    // They are all looked at in one go, since each takes a second or two.
    survey.look_at(&Vec::from_iter(installed.iter().cloned().chain(named)))?;
    let chosen = RoleAssignments::choose(survey, true);
    let assignments = chosen.clone().unwrap_or_default();
    let mut names: BTreeSet<AgentName> = assignments.agents().cloned().collect();
    let is_new = |it: &AgentName| !assignments.agents().any(|known| known.name == it.name);
    names.extend(installed.into_iter().filter(is_new));
    let names = Vec::from_iter(names);
    let found = survey.look_at(&names)?;
    let lineup = Lineup::of(survey, &assignments, |role| is_called(role, None, false)).ok();

    let mut checks = Vec::new();
    let mut calls = Vec::new();
    for (name, found) in names.iter().zip(&found) {
        let mut roles = assignments.roles_of(name);
        roles
            .retain(|&role| is_called(role, None, false) || survey.config.roles.of(role).is_some());
        let stops_a_run =
            lineup.as_ref().map_or(!roles.is_empty(), |it| it.leaves_a_role_vacant(name));
        checks.push(match found {
            Ok(found) => describe(found, &roles, &assignments, stops_a_run),
            Err(error) => DoctorCheck::new(AREA, &name.to_string(), "")
                .with_problem(!roles.is_empty(), error.clone()),
        });
        calls.extend(found.as_ref().ok().and_then(|found| LiveCall::of(found, roles)));
    }
    if let Err(error) = chosen {
        // The agents' own checks have the details.
        let what = error.message.lines().next().unwrap_or_default().trim_end_matches(':');
        let problem = Error::usage(what, "mend what is marked for one of them");
        checks.push(DoctorCheck::failed(
            AREA,
            "none",
            if names.is_empty() { error } else { problem },
        ));
    }
    if let Some(live) = live {
        checks.extend(live.make(&calls, survey)?);
    }
    Ok(checks)
}

/// The check of one agent. A problem that keeps it from working blocks only if it `stops_a_run`.
fn describe(
    found: &SurveyedAgent,
    roles: &[Role],
    assignments: &RoleAssignments,
    stops_a_run: bool,
) -> DoctorCheck {
    let SurveyedAgent { name, agent, diagnosis } = found;
    let no_role = if roles.is_empty() { " (has no role)" } else { "" };
    let mut lines =
        Vec::from_iter(agent.iter().map(|_| format!("{}{no_role}", diagnosis.path.display())));
    if let Some(tested) = diagnosis.tested_version {
        let version = diagnosis.version.as_deref().unwrap_or("unknown");
        let vendor = diagnosis.vendor.as_deref().unwrap_or("unknown");
        lines.push(format!("version {version} (tested with {tested})"));
        lines.push(format!("login: {}\nbilled: {}", diagnosis.login, diagnosis.billing));
        lines.push(format!("vendor: {vendor}"));
        lines.extend(agent.as_ref().and_then(|it| it.billing_notice(diagnosis)));
        lines.extend(describe_roles(name, roles, assignments));
    } else if let Some(version) = &diagnosis.version {
        lines.push(format!("version {version}"));
    }
    // A version that differs from its pin stops a run even if the role has other agents.
    let blocks = stops_a_run || (diagnosis.breaks_pin && !roles.is_empty());
    let as_shown =
        |it: &SetupProblem| SetupProblem { blocking: it.blocking && blocks, ..it.clone() };
    DoctorCheck {
        problems: diagnosis.problems.iter().map(as_shown).collect(),
        agent: agent.as_ref().map(|_| diagnosis.clone()),
        ..DoctorCheck::new(AREA, &name.to_string(), lines.join("\n"))
    }
}

/// The line that says which roles the agent plays, unless it has none.
fn describe_roles(
    name: &AgentName,
    roles: &[Role],
    assignments: &RoleAssignments,
) -> Option<String> {
    let is_first = |role: &&Role| assignments.of(**role).first() == Some(name);
    let own: Vec<_> = roles.iter().filter(is_first).map(|role| role.name()).collect();
    let mut parts = Vec::from_iter((!own.is_empty()).then(|| own.join(", ")));
    parts.extend((own.len() < roles.len()).then(|| "fallback".to_owned()));
    (!parts.is_empty()).then(|| format!("roles: {}", parts.join("; ")))
}
