//! `karajan revise`: acts on the feedback on a run's pull request, once or for as long as it comes.

use std::collections::BTreeSet;
use std::time::Duration;

use super::context::{self, RunArg};
use super::follow_up::{self, FollowUpFlags};
use crate::error::{Error, Result};
use crate::pipeline::{self, FollowUpOutcome, FollowUpRequest, IdleReason, ReviseStep};
use crate::process::{self, StopTarget};
use crate::store::RunFolder;
use crate::text;
use crate::ui::{self, Page, ProgressDisplay, Verbosity};

const SHORTEST_WAIT: Duration = Duration::from_secs(2);
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// How many looks in a row may fail before a watch gives up.
const MOST_FAILURES: u32 = 10;

/// The arguments of `karajan revise`.
#[derive(clap::Args)]
pub struct ReviseArgs {
    #[command(flatten)]
    run: RunArg,

    /// Wait for more feedback, until the pull request is closed or a cap is reached
    #[arg(long)]
    watch: bool,

    #[command(flatten)]
    flags: FollowUpFlags,
}

pub fn revise(args: &ReviseArgs, output: Verbosity) -> Result<u8> {
    let (project, folder) = args.run.find_begun()?;
    let layers = context::layers(&project)?;
    let request = args.flags.request(&project, &layers);
    process::listen_for_interrupts()?;
    if args.watch {
        let _stop = StopTarget::register(&folder.dir)?;
        return PullRequestWatch::new(&request, output).run(&folder);
    }
    let step = || pipeline::revise(&request, &folder, false, &mut ProgressDisplay::new(output));
    let ReviseStep { outcome, is_preliminary } = step()?;
    let code = follow_up::finish(outcome, &request, output)?;
    if code != 0 || !is_preliminary {
        return Ok(code);
    }
    match step()?.outcome {
        FollowUpOutcome::Idle(_) if output.json => Ok(0),
        outcome => follow_up::finish(outcome, &request, output),
    }
}

/// A foreground wait for feedback, with a round of `revise` for each batch of it.
struct PullRequestWatch<'a> {
    request: &'a FollowUpRequest<'a>,
    output: Verbosity,
    rounds: u32,
    wait: Duration,
    /// What the user has been told, so that it is not repeated at every look.
    said: BTreeSet<String>,
    /// Why the watch waits, as it was last shown.
    reason: String,
    /// The guards through which `karajan stop` reaches the watch by the id of any of its runs.
    stop_targets: Vec<StopTarget>,
}

impl<'a> PullRequestWatch<'a> {
    fn new(request: &'a FollowUpRequest, output: Verbosity) -> Self {
        let (said, reason, stop_targets) = Default::default();
        Self { request, output, rounds: 0, wait: SHORTEST_WAIT, said, reason, stop_targets }
    }

    fn run(mut self, folder: &RunFolder) -> Result<u8> {
        // The first look's error is the user's to mend, and so is never waited out.
        let mut failures = MOST_FAILURES;
        loop {
            let step = pipeline::revise(
                self.request,
                folder,
                true,
                &mut ProgressDisplay::new(self.output),
            );
            match step {
                Ok(step) => {
                    failures = 0;
                    if let Some(code) = self.take(step)? {
                        return Ok(code);
                    }
                }
                Err(error) if error.is_interrupt() || failures + 1 >= MOST_FAILURES => {
                    return Err(error);
                }
                Err(error) => {
                    failures += 1;
                    ui::warn(format!("{error}; the watch goes on"));
                }
            }
            process::sleep(self.wait)?;
            self.wait = self.wait.mul_f64(1.5).min(LONGEST_WAIT);
        }
    }

    /// Shows or finishes what one look has led to. Returns an exit code if the watch is over.
    fn take(&mut self, step: ReviseStep) -> Result<Option<u8>> {
        match &step.outcome {
            FollowUpOutcome::Idle(idle) if !idle.is_over => self.show(idle),
            FollowUpOutcome::Idle(_) => {
                return follow_up::finish(step.outcome, self.request, self.output).map(Some);
            }
            FollowUpOutcome::Stopped(stopped) => {
                let (folder, is_accepted) =
                    (stopped.run.folder.clone(), stopped.ending.exit_code == 0);
                self.stop_targets.push(StopTarget::register(&folder.dir)?);
                match follow_up::finish(step.outcome, self.request, self.output) {
                    Ok(0) => {}
                    // The next look pushes again, and takes in a commit that was in the way.
                    Err(error)
                        if is_accepted && !error.is_interrupt() && self.said.insert(folder.id) =>
                    {
                        ui::warn(format!("{error}; the watch goes on"));
                        return Ok(None);
                    }
                    ending => return ending.map(Some),
                }
                self.rounds += 1;
                self.check_caps()?;
                (self.wait, self.reason) = (SHORTEST_WAIT, String::new());
            }
        }
        Ok(None)
    }

    /// Fails with a pause if the watch may not begin another round.
    fn check_caps(&self) -> Result<()> {
        let (config, tracker) = (self.request.layers.config()?, &self.request.tracker);
        let (spent, most) = (tracker.cost_usd(), config.revise.max_cost_usd);
        let (key, reason) = if self.rounds >= config.revise.max_rounds.get() {
            ("max_rounds", text::count(self.rounds as usize, "round"))
        } else if spent >= most {
            ("max_cost_usd", format!("spending ${spent:.2} of ${most:.2}"))
        } else {
            return tracker.check_budgets(&config.limits);
        };
        Err(Error::paused(format!("the watch has ended after {reason}"))
            .hint(format!("start it again, or raise revise.{key} in karajan.toml")))
    }

    fn show(&mut self, idle: &IdleReason) {
        idle.notices.iter().filter(|it| self.said.insert((*it).clone())).for_each(ui::warn);
        if std::mem::replace(&mut self.reason, idle.reason.clone()) != idle.reason
            && !self.output.quiet
        {
            Page::default().aside(format!("Watching: {}…", idle.reason)).print_to_stderr();
        }
    }
}
