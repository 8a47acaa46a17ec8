//! `karajan sync`: moves an accepted run's branch onto a newer base.

use super::context::{self, RunArg};
use super::follow_up::{self, FollowUpFlags};
use crate::error::Result;
use crate::ui::{ProgressDisplay, Verbosity};
use crate::{pipeline, process};

/// The arguments of `karajan sync`.
#[derive(clap::Args)]
pub struct SyncArgs {
    #[command(flatten)]
    run: RunArg,

    /// Move onto this branch or commit [default: the branch that the run started from]
    #[arg(long, value_name = "REF")]
    onto: Option<String>,

    #[command(flatten)]
    flags: FollowUpFlags,
}

pub fn sync(args: &SyncArgs, output: Verbosity) -> Result<u8> {
    let (project, folder) = args.run.find_begun()?;
    let layers = context::layers(&project)?;
    let request = args.flags.request(&project, &layers);
    process::listen_for_interrupts()?;
    let onto = args.onto.as_deref();
    let outcome = pipeline::sync(&request, &folder, onto, &mut ProgressDisplay::new(output))?;
    follow_up::finish(outcome, &request, output)
}
