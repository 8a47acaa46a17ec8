//! The engine: it does the stage that the state names, until the run ends or something stops it.
//!
//! Start with [`Engine::run`] and [`Engine::run_stage`], which lead to the code for each stage.
//! `calls/` has the stages that call an agent, and `baseline.rs`, `measuring.rs`, `lines.rs` and
//! `thorough.rs` those that run tests and analysers. `opening.rs` and `closing.rs` look after the
//! workspace at the start and at the end. `overlap.rs` calls the reading roles during the baseline.

mod baseline;
mod calls;
mod closing;
mod conflicts;
mod files;
mod first_tests;
mod formatting;
mod lines;
mod measuring;
mod opening;
mod overlap;
mod race;
mod rewording;
mod test_results;
mod thorough;

pub(super) use self::baseline::{IF_TO_BE_REPAIRED, forget_results};
pub use self::calls::UsageTracker;
pub(super) use self::calls::remove_private_folders;
use self::calls::{AgentCaller, drop_replies, remove_unused_sessions};
use self::files::RunFiles;
pub(super) use self::first_tests::check_is_new_project;
use super::lifecycle::stopped::HOOK_DUE_FILE;
use super::state::OutdatedSetup;
use super::{Event, Recorder, RunContext, RunEnding, RunOutcome, RunRepository, Stage, State};
use crate::building::TreeBuilder;
use crate::change::ChangeStore;
use crate::checks;
use crate::config::Role;
use crate::error::{Error, Result};
use crate::process::{self, InheritedLock};
use crate::roles::Question;
use crate::store::RunFolder;
use crate::testing::TestMemory;
use crate::workspace::TreeId;

/// The executor of a run, or of one racer. It holds the open workspace, and does one stage after
/// another.
struct Engine<'a, 'w> {
    context: &'a RunContext,
    recorder: Recorder<'w>,
    folder: &'w RunFolder,
    files: RunFiles<'w>,
    builder: TreeBuilder<'a>,
    changes: ChangeStore,
    /// The test runs since an agent was last called.
    memory: TestMemory,
    /// Whether to pause at a usage limit instead of waiting. A racer may have this set even if the
    /// run does not.
    no_wait: bool,
    /// The branch that the user's checkout goes back to after a run in place.
    original_branch: Option<String>,
}

/// Runs stages until the run is accepted, rejected, paused, interrupted or failed, and records
/// which. `tree_at_last_stop` is the tree that the run had when it last stopped.
pub(super) fn drive(
    context: &RunContext,
    recorder: &Recorder,
    tree_at_last_stop: &TreeId,
) -> Result<RunEnding> {
    let (folder, repository) = (recorder.folder, &context.project.repository);
    let _lock = InheritedLock::acquire(&folder.path(InheritedLock::FILE_NAME))?;
    // On a full disk the hook still runs, unless this process is killed too.
    let _ = std::fs::File::create(folder.path(HOOK_DUE_FILE));
    remove_unused_sessions(context, recorder, false);
    let ending = match Engine::open_and_claim(context, recorder.clone()) {
        Ok(mut engine) => {
            let result = engine.prepare_workspace(tree_at_last_stop).and_then(|()| engine.run());
            process::clean_up(|| engine.close(result))
        }
        Err(error) => RunEnding::of(&error),
    };
    remove_unused_sessions(context, recorder, ending.outcome.is_final());
    context.tracker.note_spending(&folder.id, recorder.spending());
    // If announcing the saved work fails, the next process announces it.
    let backup = RunRepository { repository, state: &recorder.state() }.backup();
    let _ = backup.contents().and_then(|saved| recorder.announce(saved));
    // On a full disk this fails too. The run then reads as interrupted, and resumes the same.
    let recorded = recorder.record(Event::Ended(ending.clone()));
    if ending.outcome.is_final() {
        recorded?;
        // The workspace was this process's until now, so it cannot hold any work of the user's.
        recorder.state().start.location.release(repository)?;
        RunRepository { repository, state: &recorder.state() }.clean_up()?;
    }
    Ok(ending)
}

/// Completes the calls that an earlier process left with only a reply, including the racers'.
///
/// `resume` does this first, so that the files of those calls are never taken for the user's edits.
/// With `may_drop`, files that cannot be stored are given up instead of stopping the run again.
pub(super) fn complete_calls(context: &RunContext, run: &Recorder, may_drop: bool) -> Result<()> {
    let _lock = InheritedLock::acquire(&run.folder.path(InheritedLock::FILE_NAME))?;
    let racers = run.state().racer_states.into_keys().map(|racer| run.of_racer(racer));
    for recorder in racers.chain([run.clone()]).filter(|it| !it.state().replies.is_empty()) {
        match Engine::open(context, recorder.clone()).and_then(|it| it.caller().store_replies()) {
            Err(error) if may_drop && !error.is_interrupt() => {
                drop_replies(&recorder, &error.message)?
            }
            stored => stored?,
        }
    }
    Ok(())
}

/// Fails with a pause while a role's question waits for the user.
fn check_no_question(state: &State) -> Result<()> {
    let Some((role, question)) = state.open_question() else { return Ok(()) };
    tracing::debug!("no stage is done until the {role}'s question is answered");
    Err(Error::paused(format!("{} asks: {question}", role.in_sentence())))
}

impl<'w> Engine<'_, 'w> {
    /// Does one stage after another, and returns at a verdict. Any other stop is an error.
    fn run(&mut self) -> Result<RunEnding> {
        loop {
            process::check_interrupt()?;
            let state = &self.recorder.state();
            self.announce_backups(state)?;
            let lacks_baseline = state.is_baseline_due || state.outdated != OutdatedSetup::Nothing;
            if lacks_baseline && state.stage().retry().is_none() {
                self.renew_workspace(state)?;
                self.take_baseline(state)?;
                continue;
            }
            check_no_question(state)?;
            if let Some(role) = state.pause_due() {
                if self.format_if_due(state)? {
                    continue;
                }
                return Err(self.pause_after(role));
            }
            let ending = match state.stage() {
                Stage::Accept if !state.is_rewording_due() => {
                    RunEnding::verdict(RunOutcome::Accepted, "every gate passed")
                }
                Stage::Reject { reason, .. } => RunEnding::verdict(RunOutcome::Rejected, reason),
                _ => {
                    self.run_stage(state)?;
                    continue;
                }
            };
            if state.start.location.in_place {
                match ending.outcome {
                    RunOutcome::Accepted => self.git(state).save_dropped_edits()?,
                    _ => self.rebuild_checkout(state)?,
                }
            }
            self.settle_branch(state)?;
            return Ok(ending);
        }
    }

    /// Does what the stage says. The event that this records takes the state to its next stage.
    fn run_stage(&mut self, state: &State) -> Result<()> {
        // The copied files' secrets are read again, since the user may have edited one and every
        // restore copies them anew.
        let (workspace, base) = (&self.builder.workspace, &state.start.base_tree);
        let config = &self.context.config;
        checks::register_secrets_in(workspace.repository(), &workspace.copied_files, config, base)?;
        if self.format_if_due(state)? {
            return Ok(());
        }
        if matches!(state.stage(), Stage::Ask(_) | Stage::Arbitrate(_) | Stage::Review) {
            self.memory = TestMemory::default();
        }
        match state.stage() {
            Stage::Baseline if state.may_overlap() => self.measure_baseline_beside_readers(state),
            Stage::Baseline => self.take_baseline(state),
            Stage::Ask(_) if state.is_racing() => self.race(state),
            Stage::Ask(Question::Tests) => self.ask_for_tests(state),
            Stage::Ask(question) => self.caller().ask(&[*question], state),
            Stage::ScreenEdit(role) => self.screen_edit(*role, state),
            Stage::Arbitrate(_) => self.caller().ask(&[Question::Ruling], state),
            Stage::PreviewRed => self.as_tester(state, Self::run_red_preview),
            Stage::Prove => self.as_tester(state, Self::run_proof),
            Stage::RunHeldOutTests => self.as_tester(state, Self::run_held_out_tests),
            Stage::Commit => {
                let commit = self.git(state).commit(&self.task()?)?;
                self.recorder.record(Event::Committed { commit })?;
                self.move_branch(&self.recorder.state())
            }
            Stage::Analyse => self.analyse(state),
            Stage::ProveLines => self.as_tester(state, Self::prove_lines),
            Stage::DropGapTests(reason) => self.drop_gap_tests(reason, state),
            Stage::Mutate => self.as_tester(state, Self::mutate),
            Stage::Review => self.caller().ask(&state.open_reviews(), state),
            Stage::Accept => self.reword_commits(state),
            Stage::Reject { .. } => Ok(()),
        }
    }

    /// Measures the base, and then brings the run's branch up to date.
    fn take_baseline(&mut self, state: &State) -> Result<()> {
        self.as_tester(state, Self::measure_baseline)?;
        self.git(state).keep_starting_point()?;
        self.move_branch(state)
    }

    fn caller(&self) -> AgentCaller<'_, 'w> {
        let Self { context, recorder, files, builder, no_wait, .. } = self;
        let (workspace, no_wait) = (&builder.workspace, *no_wait);
        AgentCaller { context, recorder, files, workspace, no_wait, overlap: None }
    }

    fn move_branch(&self, state: &State) -> Result<()> {
        self.recorder.notify(self.git(state).move_branch()?)
    }

    /// Announces the user's work that has been set aside so far. In place, saved files are
    /// announced only when the run stops, once it is known which of them the tests wrote.
    fn announce_backups(&self, state: &State) -> Result<()> {
        let backup = self.git(state).backup();
        let files = (!state.start.location.in_place).then(|| backup.saved_as_files()).flatten();
        self.recorder.announce(backup.saved_in_git()?.into_iter().chain(files))
    }

    /// The error that stops the run for `--pause-after`.
    fn pause_after(&self, role: Role) -> Error {
        let artifacts = self.folder.shown_dir();
        let files = if role <= Role::Planner { &artifacts } else { &self.builder.workspace.dir };
        Error::paused(format!("after the {role}, as you asked"))
            .hint(format!("read or edit the files in {}", files.display()))
    }

    fn git<'s>(&'s self, state: &'s State) -> RunRepository<'s> {
        RunRepository { repository: self.builder.workspace.repository(), state }
    }
}
