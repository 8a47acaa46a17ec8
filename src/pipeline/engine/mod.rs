//! The loop: do what the state says comes next, until the run ends or something stops it.

mod artifacts;
mod briefing;
mod calls;
mod exam;
mod gates;
mod race;
mod roster;

use std::collections::BTreeMap;

pub(super) use self::gates::no_suite;
pub use self::roster::Pool;
use super::event::{Ending, Outcome};
use super::history::History;
use super::recorder::Recorder;
use super::{Event, Stage, State};
use crate::agents::Agent;
use crate::config::{AgentName, Config, Role};
use crate::error::{Error, ErrorKind, Result};
use crate::gates::testbed::Testbed;
use crate::process::{self, FamilyLock};
use crate::roles::{Question, Templates};
use crate::store::{Log, RunFolder};
use crate::workspace::{Project, TreeId, Workspace};

/// All that a run needs besides its journal and its workspace.
#[derive(Clone)]
pub(super) struct Kit {
    pub project: Project,
    pub config: Config,
    pub agents: BTreeMap<AgentName, Agent>,
    pub templates: Templates,
    pub no_wait: bool,
    pub pool: Pool,
}

struct Engine<'a, 'w> {
    kit: Kit,
    recorder: Recorder<'w>,
    folder: &'a RunFolder,
    testbed: Testbed,
    /// The branch that the user's checkout goes back to after a run in place.
    origin: Option<String>,
}

/// Takes the run to its next ending and records it. `left` is the tree that it stopped at.
pub(super) fn drive(
    kit: Kit,
    folder: &RunFolder,
    recorder: &Recorder,
    left: &TreeId,
) -> Result<Ending> {
    let (repository, pool) = (kit.project.repository.clone(), kit.pool.clone());
    let _family = FamilyLock::acquire(&folder.path("family.lock"))?;
    let ending = match Engine::open(kit, folder, recorder.clone()) {
        Ok(mut engine) => {
            let result = engine.make_ready(left).and_then(|()| engine.run());
            engine.close(result)
        }
        Err(error) => Ending::of(&error),
    };
    pool.note_spending(&folder.id, recorder.ledger());
    // On a full disk this fails too. The run then reads as interrupted, and resumes the same.
    let recorded = recorder.record(Event::Ended(ending.clone()));
    if ending.state.is_final() {
        recorded?;
        History { repository: &repository, state: &recorder.state() }.tidy_up()?;
    }
    Ok(ending)
}

impl<'a, 'w> Engine<'a, 'w> {
    fn open(kit: Kit, folder: &'a RunFolder, recorder: Recorder<'w>) -> Result<Self> {
        let (project, copy, start) =
            (&kit.project, &kit.config.workspace.copy, recorder.state().start);
        let (repository, place) = (&project.repository, &start.place);
        let branch = if place.in_place { repository.current_branch()? } else { None };
        // A checkout that is on a branch has been the user's since, so nothing is left to open.
        let left = if branch.is_some() { None } else { Workspace::open(project, place, copy)? };
        let workspace = match left {
            Some(workspace) => workspace,
            None if place.in_place => Workspace::create(project, place, &repository.head()?, copy)?,
            None => Workspace::create(project, place, &start.base, copy)?,
        };
        let testbed = Testbed::new(workspace, kit.config.clone());
        Ok(Self { kit, recorder, folder, testbed, origin: branch.or(start.origin) })
    }

    fn make_ready(&mut self, left: &TreeId) -> Result<()> {
        let state = self.recorder.state();
        if self.testbed.workspace.set_up_for().is_none() {
            let repository = &self.kit.project.repository;
            let commit = if state.start.place.in_place {
                repository.head()?
            } else {
                state.start.base.clone()
            };
            let tree = &repository.tree_of(&commit)?;
            match self.testbed.config.workspace.setup {
                Some(_) => self
                    .as_tester(&state, |engine, _, monitor| engine.testbed.set_up(tree, monitor))?,
                None => self.testbed.workspace.finish_setup(tree)?,
            }
            return self.testbed.workspace.detach_at(state.tip().0);
        }
        let (is_in_place, history) = (state.start.place.in_place, self.history(&state));
        // Not the examiner's: a snapshot would put its tests where the coder could find them.
        let was_editing = matches!(state.stage, Stage::Ask(Question::Tests | Question::Code));
        if !(was_editing || is_in_place) {
            return Ok(());
        }
        match self.testbed.workspace.snapshot()? {
            found if found == state.progress.tree || found == *left => Ok(()),
            found if is_in_place => {
                self.recorder.notice(history.set_aside(&found, "edits in your checkout")?)
            }
            found => {
                history.keep(&found, "Unfinished work, found on resuming")?;
                self.recorder.notice(format!(
                    "unfinished edits were set aside in {}",
                    state.attempts_reference()
                ))
            }
        }
    }

    /// Returns at a verdict. Any other stop is an error.
    fn run(&mut self) -> Result<Ending> {
        loop {
            process::check_interrupt()?;
            let state = &self.recorder.state();
            if let Some(role) = state.pause_due() {
                return Err(self.pause_after(role));
            }
            match &state.stage {
                Stage::Accept => {
                    return self.conclude(Outcome::Accepted, "every gate passed", state);
                }
                Stage::Reject { reason, .. } => {
                    return self.conclude(Outcome::Rejected, reason, state);
                }
                _ => self.advance(state)?,
            }
        }
    }

    fn advance(&mut self, state: &State) -> Result<()> {
        match &state.stage {
            Stage::Baseline => {
                self.as_tester(state, Self::measure_baseline)?;
                self.history(state).move_branch()
            }
            Stage::Ask(_) if state.is_racing() => self.race(state),
            Stage::Ask(question) => self.ask(&[*question], state),
            Stage::Screen(role) => self.screen(*role, state),
            Stage::Arbitrate(_) => self.ask(&[Question::Ruling], state),
            Stage::Red => self.as_tester(state, Self::look_for_red),
            Stage::Green => self.as_tester(state, Self::prove_green),
            Stage::Exam => self.as_tester(state, Self::sit_exam),
            Stage::Commit => {
                self.recorder.record(Event::Committed { commit: self.history(state).commit()? })?;
                self.history(&self.recorder.state()).move_branch()
            }
            Stage::Analyse => self.analyse(state),
            Stage::Mutate => self.as_tester(state, Self::mutate),
            Stage::Review => self.ask(&state.open_reviews(), state),
            Stage::Accept | Stage::Reject { .. } => Ok(()),
        }
    }

    fn pause_after(&self, role: Role) -> Error {
        let files =
            if role <= Role::Planner { &self.folder.dir } else { &self.testbed.workspace.dir };
        Error::paused(format!("after the {role}, as you asked"))
            .hint(format!("read or edit the files in {}", files.display()))
    }

    fn conclude(&self, outcome: Outcome, reason: &str, state: &State) -> Result<Ending> {
        self.history(state).move_branch()?;
        let exit_code = u8::from(outcome == Outcome::Rejected);
        Ok(Ending {
            state: outcome,
            exit_code,
            reason: reason.to_owned(),
            hint: None,
            is_tidy: false,
        })
    }

    /// Leaves the files as the ending calls for.
    fn close(&self, result: Result<Ending>) -> Ending {
        let (workspace, state) = (&self.testbed.workspace, self.recorder.state());
        // Whatever broke, and in whatever words, a full disk is the thing to mend.
        let blame_disk = |error: Error| match workspace.check_free_space() {
            Err(full) if error.kind == ErrorKind::Failed => Error { hint: full.hint, ..error },
            _ => error,
        };
        let mut ending = result.unwrap_or_else(|error| Ending::of(&blame_disk(error)));
        let is_for_reading = ending.state == Outcome::Paused
            && (state.pause_due().is_some() || !state.start.place.in_place);
        if is_for_reading {
            let left = workspace.restore(&state.progress.tree);
            ending.is_tidy = left.and_then(|()| workspace.detach_at(state.tip().0)).is_ok();
        } else if state.start.place.in_place
            && let Err(error) = self.hand_back(ending.state, &state)
            && ending.state.is_final()
        {
            ending = Ending::of(&error);
        }
        ending
    }

    fn hand_back(&self, outcome: Outcome, state: &State) -> Result<()> {
        let workspace = &self.testbed.workspace;
        // Until then, nothing says which of the checkout's untracked files are the user's.
        if workspace.set_up_for().is_none() {
            return Ok(());
        }
        let found = workspace.snapshot()?;
        if !outcome.is_final() && found != state.progress.tree {
            self.history(state).keep(&found, "Unfinished work")?;
        }
        let wanted =
            if outcome == Outcome::Accepted { Some(state.branch()) } else { self.origin.clone() };
        let commit = wanted
            .as_ref()
            .map(|branch| workspace.repository().reference(&format!("refs/heads/{branch}")));
        match commit.transpose()?.flatten() {
            Some(commit) => workspace.hand_back(&commit, wanted.as_deref())?,
            None => workspace.hand_back(&state.start.base, None)?,
        }
        workspace.place.remove(workspace.repository())
    }

    fn history<'s>(&'s self, state: &'s State) -> History<'s> {
        History { repository: self.testbed.workspace.repository(), state }
    }

    /// `ending` is `log`, or `raw.log`.
    fn log_name(&self, role: Role, ending: &str) -> String {
        let racer = self.recorder.racer.map(|racer| format!(".{racer}")).unwrap_or_default();
        format!("{role}{racer}.{ending}")
    }

    fn log(&self, role: Role, ending: &str) -> Result<Log> {
        self.folder.log(
            &self.log_name(role, ending),
            self.testbed.config.limits.max_artifact_size.as_u64(),
        )
    }
}

impl Ending {
    fn of(error: &Error) -> Self {
        let state = match error.kind {
            ErrorKind::Paused => Outcome::Paused,
            ErrorKind::Interrupted(_) => Outcome::Interrupted,
            ErrorKind::Usage | ErrorKind::Failed | ErrorKind::Conflict => Outcome::Failed,
        };
        let Error { message, hint, .. } = error.clone();
        Self { state, exit_code: error.exit_code(), reason: message, hint, is_tidy: false }
    }
}

impl Outcome {
    /// Whether the gates have given their verdict.
    pub fn is_final(self) -> bool {
        matches!(self, Self::Accepted | Self::Rejected)
    }
}
