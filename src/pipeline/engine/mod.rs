//! The loop: do what the state says comes next, until the run ends or something stops it.

mod artifacts;
mod baseline;
mod calls;
mod closing;
mod failover;
mod gates;
mod opening;
mod prompt_input;
mod race;
mod renewal;
mod replies;
mod test_results;
mod thorough;

pub(super) use self::baseline::{IF_TO_BE_REPAIRED, no_suite};
pub use self::failover::UsageTracker;
pub(super) use self::renewal::forget_results;
pub(super) use self::replies::complete_calls;
use super::context::RunContext;
use super::event::{RunEnding, RunOutcome};
use super::history::RunHistory;
use super::recorder::Recorder;
use super::state::Outdated;
use super::{Event, Stage, State};
use crate::building::TreeBuilder;
use crate::change::Changes;
use crate::checks;
use crate::config::Role;
use crate::error::{Error, Result};
use crate::process::{self, FamilyLock};
use crate::roles::Question;
use crate::secrets;
use crate::store::{Log, RunFolder};
use crate::workspace::TreeId;

struct Engine<'a, 'w> {
    context: &'a RunContext,
    recorder: Recorder<'w>,
    folder: &'a RunFolder,
    builder: TreeBuilder<'a>,
    changes: Changes,
    /// A racer's differs from the run's.
    no_wait: bool,
    /// The branch that the user's checkout goes back to after a run in place.
    origin: Option<String>,
    /// The tree whose diff this engine last wrote as an artifact.
    shown_diff: Option<TreeId>,
}

/// Takes the run to its next ending and records it. `left` is the tree that it stopped at.
pub(super) fn drive(
    context: &RunContext,
    folder: &RunFolder,
    recorder: &Recorder,
    left: &TreeId,
) -> Result<RunEnding> {
    let _family = FamilyLock::acquire(&folder.path(FamilyLock::FILE_NAME))?;
    let ending = match Engine::open_and_claim(context, folder, recorder.clone()) {
        Ok(mut engine) => {
            let result = engine.make_ready(left).and_then(|()| engine.run());
            process::clean_up(|| engine.close_unless_unstored(result))
        }
        Err(error) => RunEnding::of(&error),
    };
    context.tracker.note_spending(&folder.id, recorder.spending());
    // If this fails, the next process tells of it.
    let shelf =
        RunHistory { repository: &context.project.repository, state: &recorder.state() }.shelf();
    let _ = shelf.contents().and_then(|saved| recorder.announce(saved));
    // On a full disk this fails too. The run then reads as interrupted, and resumes the same.
    let recorded = recorder.record(Event::Ended(ending.clone()));
    if ending.state.is_final() {
        recorded?;
        // It was this process's until now, so nobody has had the time to work there.
        recorder.state().start.place.remove(&context.project.repository)?;
        RunHistory { repository: &context.project.repository, state: &recorder.state() }
            .tidy_up()?;
    }
    Ok(ending)
}

impl<'a, 'w> Engine<'a, 'w> {
    fn open_and_claim(
        context: &'a RunContext,
        folder: &'a RunFolder,
        recorder: Recorder<'w>,
    ) -> Result<Self> {
        let engine = Self::open(context, folder, recorder)?;
        engine.builder.workspace.place.claim(&folder.dir, &context.project.repository)?;
        Ok(engine)
    }

    /// Returns at a verdict. Any other stop is an error.
    fn run(&mut self) -> Result<RunEnding> {
        loop {
            process::check_interrupt()?;
            let state = &self.recorder.state();
            self.tell_of_saved_work(state)?;
            if state.outdated != Outdated::Nothing && state.stage().retry().is_none() {
                self.renew(state)?;
                continue;
            }
            if let Some(role) = state.pause_due() {
                return Err(self.pause_after(role));
            }
            let ending = match state.stage() {
                Stage::Accept => RunEnding::verdict(RunOutcome::Accepted, "every gate passed"),
                Stage::Reject { reason, .. } => RunEnding::verdict(RunOutcome::Rejected, reason),
                _ => {
                    self.advance(state)?;
                    continue;
                }
            };
            if ending.state == RunOutcome::Rejected && state.start.place.in_place {
                self.rebuild_checkout(state)?;
            }
            if ending.state == RunOutcome::Accepted && state.start.place.in_place {
                self.history(state).save_dropped_edits()?;
            }
            return self.move_branch(state).map(|()| ending);
        }
    }

    fn advance(&mut self, state: &State) -> Result<()> {
        // Every restore copies the files anew, and the user may have edited one meanwhile.
        let (workspace, base) = (&self.builder.workspace, &state.start.base_tree);
        let config = &self.context.config;
        checks::learn_secrets(workspace.repository(), &workspace.borrowed, config, base)?;
        match state.stage() {
            Stage::Baseline => {
                self.as_tester(state, Self::measure_baseline)?;
                self.move_branch(state)
            }
            Stage::Ask(_) if state.is_racing() => self.race(state),
            Stage::Ask(question) => self.ask(&[*question], state),
            Stage::Screen(role) => self.screen(*role, state),
            Stage::Arbitrate(_) => self.ask(&[Question::Ruling], state),
            Stage::Red => self.as_tester(state, Self::look_for_red),
            Stage::Green => self.as_tester(state, Self::prove_green),
            Stage::HeldOutTests => self.as_tester(state, Self::run_held_out_tests),
            Stage::Commit => {
                self.recorder.record(Event::Committed { commit: self.history(state).commit()? })?;
                self.move_branch(&self.recorder.state())
            }
            Stage::Analyse => self.analyse(state),
            Stage::Mutate => self.as_tester(state, Self::mutate),
            Stage::Review => self.ask(&state.open_reviews(), state),
            Stage::Accept | Stage::Reject { .. } => Ok(()),
        }
    }

    fn move_branch(&self, state: &State) -> Result<()> {
        let notice = self.history(state).move_branch()?;
        notice.map_or(Ok(()), |notice| self.recorder.notice(notice))
    }

    /// In place the files wait until the run stops, when it is known which are the tests' own.
    fn tell_of_saved_work(&self, state: &State) -> Result<()> {
        let shelf = self.history(state).shelf();
        let files = (!state.start.place.in_place).then(|| shelf.saved_as_files()).flatten();
        self.recorder.announce(shelf.saved_in_git()?.into_iter().chain(files))
    }

    fn pause_after(&self, role: Role) -> Error {
        let artifacts = self.folder.shown_dir();
        let files = if role <= Role::Planner { &artifacts } else { &self.builder.workspace.dir };
        Error::paused(format!("after the {role}, as you asked"))
            .hint(format!("read or edit the files in {}", files.display()))
    }

    fn history<'s>(&'s self, state: &'s State) -> RunHistory<'s> {
        RunHistory { repository: self.builder.workspace.repository(), state }
    }

    /// `ending` is `log`, or `raw.log`.
    fn log_name(&self, role: Role, ending: &str) -> String {
        let racer = self.recorder.racer.map(|racer| format!(".{racer}")).unwrap_or_default();
        format!("{role}{racer}.{ending}")
    }

    fn log(&self, role: Role, ending: &str) -> Result<Log> {
        let limit = self.context.config.limits.max_artifact_size.as_u64();
        Ok(self.folder.log(&self.log_name(role, ending), limit)?.masked(secrets::mask_output))
    }
}
