//! What `sync` and `revise` share: their flags, and how they end.

use super::{ending, options};
use crate::config::{AgentName, Layers};
use crate::error::Result;
use crate::pipeline::{FollowUpOutcome, FollowUpRequest, IdleReason, UsageTracker};
use crate::proof::Mark;
use crate::ui::{Page, Verbosity};
use crate::workspace::Project;

/// The flags that choose a follow-up run's agents.
#[derive(clap::Args)]
pub struct FollowUpFlags {
    /// Use another coder than the earlier run's
    #[arg(long, value_name = "AGENT")]
    coder: Option<AgentName>,

    /// Use another reviewer than the earlier run's
    #[arg(long, value_name = "AGENT")]
    reviewer: Option<AgentName>,

    /// Ask nothing: the roles decide, and the report lists what they assumed
    #[arg(long)]
    assume: bool,

    /// On a usage limit, exit 75 instead of waiting for its reset
    #[arg(long)]
    no_wait: bool,
}

impl FollowUpFlags {
    pub fn request<'a>(&self, project: &'a Project, layers: &'a Layers) -> FollowUpRequest<'a> {
        let reassign = options::reassign(self.coder.clone(), self.reviewer.clone());
        let tracker = UsageTracker::new(self.no_wait);
        FollowUpRequest { project, layers, reassign, tracker, assumes: self.assume }
    }
}

/// Ends a follow-up run like any other, or says why there was none. Returns the exit code.
pub fn finish(
    outcome: FollowUpOutcome,
    request: &FollowUpRequest,
    output: Verbosity,
) -> Result<u8> {
    match outcome {
        FollowUpOutcome::Stopped(stopped) => {
            let keep_runs = request.layers.config()?.limits.keep_runs;
            ending::finish(*stopped, request.project, keep_runs, output)
        }
        FollowUpOutcome::Idle(idle) => {
            describe(&idle).print_or_json(&idle, output.json).map(|()| 0)
        }
    }
}

fn describe(idle: &IdleReason) -> Page {
    let mut page = Page::default();
    page.marked(Mark::Good, format!("Nothing to do: {}.", idle.reason));
    page.marked_each(Mark::Weak, &idle.notices);
    page
}
