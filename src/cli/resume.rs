//! `karajan resume`: continues a stopped run.

use super::context::{self, RunArg};
use super::flags::ExceptionArgs;
use super::{ending, options};
use crate::config::{AgentName, Role};
use crate::error::Result;
use crate::pipeline::{self, ResumeOptions, Resumption, UsageTracker};
use crate::process;
use crate::store::Store;
use crate::ui::{ProgressDisplay, Verbosity};

/// The arguments of `karajan resume`.
#[derive(clap::Args)]
pub struct ResumeArgs {
    #[command(flatten)]
    run: RunArg,

    /// Run this role and all after it again, reading the artifacts as they are now
    #[arg(long, value_name = "ROLE")]
    from: Option<Role>,

    /// The answer to a question, or guidance for the agents; it also grants a fresh set of iterations
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    note: Option<String>,

    /// Ask nothing more: the roles decide, the open question too
    #[arg(long)]
    assume: bool,

    #[command(flatten)]
    exceptions: ExceptionArgs,

    /// Stop after this role, so that you can read or edit its work
    #[arg(long, value_name = "ROLE")]
    pause_after: Option<Role>,

    /// Go on with another coder
    #[arg(long, value_name = "AGENT")]
    coder: Option<AgentName>,

    /// Go on with another reviewer
    #[arg(long, value_name = "AGENT")]
    reviewer: Option<AgentName>,

    /// Take the settings and prompts as they are now, and prove again what they bear on
    #[arg(long)]
    new_settings: bool,

    /// Go on even if `gh` or the remote would now refuse the run's pull request
    #[arg(long)]
    no_pr_check: bool,

    /// On a usage limit, exit 75 instead of waiting for its reset
    #[arg(long)]
    no_wait: bool,
}

pub fn resume(args: ResumeArgs, output: Verbosity) -> Result<u8> {
    let (project, folder) = args.run.find()?;
    let layers = context::layers(&project)?;
    let keep_runs = layers.config()?.limits.keep_runs;
    let ResumeArgs { from, note, pause_after, exceptions, assume: assumes, .. } = args;
    let flags = exceptions.into();
    let options = ResumeOptions {
        given: Resumption { from, note, assumes, pause_after, flags, ..Default::default() },
        reassign: options::reassign(args.coder, args.reviewer),
        takes_new_settings: args.new_settings,
        skips_pr_check: args.no_pr_check,
        tracker: UsageTracker::new(args.no_wait),
        replies_to: None,
    };
    process::listen_for_interrupts()?;
    Store::of(&project.dir()).show_newest()?;
    let mut display = ProgressDisplay::new(output);
    let stopped = pipeline::resume(project.clone(), folder, &layers, options, &mut display)?;
    drop(display);
    ending::finish(stopped, &project, keep_runs, output)
}
