//! `karajan run`: takes a task to a branch.

use super::options::RunFlags;
use super::{context, dry_run, ending, task};
use crate::config::Role;
use crate::error::Result;
use crate::pipeline::{PreparedRun, RunOptions};
use crate::process;
use crate::ui::{ProgressDisplay, Verbosity};

/// The arguments of `karajan run`.
#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    task: task::TaskSource,

    #[command(flatten)]
    options: RunFlags,

    /// Stop after this role, so that you can read or edit its work
    #[arg(long, value_name = "ROLE", help_heading = "Steering")]
    pause_after: Option<Role>,

    /// Show the agents, commands and gates, and call nothing
    #[arg(long, help_heading = "Steering")]
    dry_run: bool,

    /// Work in your clean checkout instead of a worktree
    #[arg(long, conflicts_with_all = ["race", "thorough"], help_heading = "Git")]
    in_place: bool,

    /// Start from your checkout as it is, uncommitted work included
    #[arg(long, conflicts_with_all = ["in_place", "base_branch"], help_heading = "Git")]
    include_uncommitted: bool,

    /// Start from this accepted run's result, and aim --pr at it; repeat it to merge several
    #[arg(long, value_name = "RUN", help_heading = "Git")]
    #[arg(conflicts_with_all = ["base_branch", "include_uncommitted"])]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    after: Vec<String>,
}

pub fn run(args: &RunArgs, output: Verbosity) -> Result<u8> {
    let project = context::project()?;
    let layers = args.options.layers(&project)?;
    let (task, issue_repository) = args.task.read(&project)?;
    let mut options = RunOptions {
        task,
        pause_after: args.pause_after,
        in_place: args.in_place,
        include_uncommitted: args.include_uncommitted,
        ..args.options.run_options(&project)?
    };
    if let Some(request) = &mut options.pull_request {
        (request.issue, request.issue_repository) = (args.task.issue, issue_repository);
    }
    process::listen_for_interrupts()?;
    let predecessors = context::predecessors(&project, &args.after)?;
    options.start_after(&project, &predecessors, false)?;
    options.find_destination(&project.repository)?;
    let prepared = PreparedRun::check(project.clone(), layers, options)?;
    if args.dry_run {
        return dry_run::describe(&prepared, output).map(|()| 0);
    }
    let keep_runs = prepared.context.config.limits.keep_runs;
    let stopped = prepared.launch(&mut ProgressDisplay::new(output))?;
    ending::finish(stopped, &project, keep_runs, output)
}
