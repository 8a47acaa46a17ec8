//! `karajan run`.

use std::num::NonZeroU32;

use super::{context, dry_run, ending, github, task};
use crate::config::{AgentName, Layers, Role};
use crate::error::Result;
use crate::pipeline::{Casting, Order, Preparation, PullRequest};
use crate::roles::Route;
use crate::ui::{Progress, Verbosity};
use crate::workspace::Project;
use crate::{agents, process};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    task: task::Source,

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

    /// Attempts at a gate, and rounds of review [default: 3]
    #[arg(long, value_name = "N", help_heading = "Steering")]
    max_iterations: Option<NonZeroU32>,

    /// Stop after this role, so that you can read or edit its work
    #[arg(long, value_name = "ROLE", help_heading = "Steering")]
    pause_after: Option<Role>,

    /// Show the agents, commands and gates, and call nothing
    #[arg(long, help_heading = "Steering")]
    dry_run: bool,

    /// Start from this branch instead of HEAD, and aim --pr at it
    #[arg(long, value_name = "BRANCH", help_heading = "Git")]
    base_branch: Option<String>,

    /// Work in your clean checkout instead of a worktree
    #[arg(long, help_heading = "Git")]
    in_place: bool,

    /// Start from your checkout as it is, uncommitted work included
    #[arg(long, conflicts_with_all = ["in_place", "base_branch"], help_heading = "Git")]
    include_uncommitted: bool,

    /// Once accepted, push the branch and open a pull request with `gh`
    #[arg(long, alias = "auto-pr", help_heading = "Git")]
    pr: bool,
}

pub fn run(args: Args, output: Verbosity) -> Result<u8> {
    let project = context::project()?;
    let layers = args.over(context::layers(&project)?, &project)?;
    let pull_request =
        args.pr.then(|| PullRequest { base: args.base_branch.clone(), issue: args.task.issue });
    let order = Order {
        task: args.task.read(&project)?,
        route: args.route,
        pause_after: args.pause_after,
        base: args.base_branch,
        in_place: args.in_place,
        include_uncommitted: args.include_uncommitted,
        no_wait: args.no_wait,
        pull_request,
    };
    process::listen_for_interrupts()?;
    if args.pr {
        github::check(&project)?;
    }
    let preparation = Preparation::check(project.clone(), layers, order)?;
    if args.dry_run {
        return dry_run::describe(&preparation, args.route, output).map(|()| 0);
    }
    let keep_runs = preparation.config().limits.keep_runs;
    let stopped = preparation.launch(&mut Progress::new(output))?;
    ending::finish(stopped, &project, keep_runs, output)
}

impl Args {
    /// Flags win over files.
    fn over(&self, mut layers: Layers, project: &Project) -> Result<Layers> {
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
                let casting =
                    Casting::choose(&layers.config()?, &agents::installed(&project.dir()))?;
                let mut agents = casting.of(role).to_vec();
                agents.iter_mut().take(1).for_each(|agent| agent.model = Some(model.clone()));
                layers.set(
                    "roles",
                    role.name(),
                    agents.iter().map(ToString::to_string).collect::<Vec<_>>(),
                );
            }
        }
        if let Some(most) = self.max_iterations {
            layers.set("limits", "max_iterations", most.get());
        }
        Ok(layers)
    }
}
