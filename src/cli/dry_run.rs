//! `karajan run --dry-run`.

use serde_json::json;

use crate::config::Role;
use crate::error::Result;
use crate::gates::proof::Mark;
use crate::pipeline::Preparation;
use crate::ui::{self, Page, Verbosity};

pub fn describe(preparation: &Preparation, output: Verbosity) -> Result<()> {
    let Preparation { casting, notices, base, order, .. } = preparation;
    let route = order.route;
    let (suites, checks, config) =
        (preparation.suites()?, preparation.checks()?, preparation.config());
    let agents = preparation.agent_commands();
    let setup = &config.workspace.setup;
    if output.json {
        return ui::print_json(&json!({
            "base": base, "route": route, "roles": casting, "agents": agents, "setup": setup,
            "suites": suites, "checks": checks, "notices": notices,
        }));
    }
    let mut page = Page::default();
    let route_name = route.map_or_else(|| "that triage picks".into(), |route| route.to_string());
    page.line(format!("A run would start from commit {base:.12}, on the route {route_name}."))
        .heading("\nRoles");
    let is_called = |role: &Role| {
        role.has_agent()
            && (*role != Role::Examiner || order.is_thorough)
            && route.is_none_or(|route| *role != Role::Triage && route.has(*role))
    };
    for role in Role::ALL.into_iter().filter(is_called) {
        let names: Vec<_> = casting.of(role).iter().map(ToString::to_string).collect();
        page.line(format!(
            "  {role:12} {}",
            names.join(if role == Role::Coder && !order.racers.is_empty() {
                " against "
            } else {
                ", then "
            })
        ));
    }
    page.heading("\nAgents");
    for (name, command) in &agents {
        page.line(format!("  {name:12} {command}"));
    }
    page.heading("\nGates");
    let setup = setup.iter().map(|script| ("setup", script.clone()));
    let tests =
        suites.iter().map(|suite| ("tests", suite.typed_from(preparation.project_prefix())));
    let analysers = checks.iter().map(|check| {
        let problem =
            check.problem.as_ref().map(|problem| format!("{}: not checked: {problem}", check.name));
        (
            if check.is_security { "security" } else { "quality" },
            problem.unwrap_or_else(|| check.command.clone()),
        )
    });
    for (gate, command) in
        setup.chain(tests).chain(analysers).chain([("security", "the built-in secret scan".into())])
    {
        page.line(format!("  {gate:12} {command}"));
    }
    page.line("");
    for notice in notices {
        page.marked(Mark::Weak, notice);
    }
    page.aside("Nothing was called or written.").print();
    Ok(())
}
