//! The loop: do what the state says comes next, until the run ends or something stops it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::event::{Ending, Outcome};
use super::history::History;
use super::recorder::Recorder;
use super::roster::Roster;
use super::{Event, Stage, State};
use crate::agents::Agent;
use crate::config::{AgentName, Config, Role};
use crate::error::{Error, ErrorKind, Result};
use crate::gates::testbed::Testbed;
use crate::process::{self, FamilyLock};
use crate::roles::{Question, Templates};
use crate::store::{Log, RunFolder, Store};
use crate::workspace::{Project, Workspace};

/// All that a run needs besides its journal and its workspace.
pub(super) struct Kit {
    pub project: Project,
    pub config: Config,
    pub agents: BTreeMap<AgentName, Agent>,
    pub templates: Templates,
    pub no_wait: bool,
}

pub(super) struct Engine<'a> {
    pub recorder: &'a Recorder<'a>,
    pub folder: &'a RunFolder,
    pub store: Store,
    pub testbed: Testbed,
    pub agents: BTreeMap<AgentName, Agent>,
    pub templates: Templates,
    pub roster: Mutex<Roster>,
    pub no_wait: bool,
    /// The branch that the user's checkout goes back to after a run in place.
    origin: Option<String>,
}

/// Takes the run to its next ending and records it. `was_tidy` is from the ending before.
pub(super) fn drive<'a>(
    kit: Kit,
    folder: &'a RunFolder,
    recorder: &'a Recorder<'a>,
    was_tidy: bool,
) -> Result<Ending> {
    let repository = kit.project.repository.clone();
    let _family = FamilyLock::acquire(&folder.path("family.lock"))?;
    let ending = match Engine::open(kit, folder, recorder) {
        Ok((mut engine, is_new)) => {
            let result = engine.make_ready(is_new, was_tidy).and_then(|()| engine.run());
            engine.close(result)
        }
        Err(error) => Ending::of(&error),
    };
    // On a full disk this fails too. The run then reads as interrupted, and resumes the same.
    let recorded = recorder.record(Event::Ended(ending.clone()));
    if ending.state.is_final() {
        recorded?;
        let state = recorder.state();
        state.start.place.remove(&repository)?;
        if ending.state == Outcome::Accepted {
            History { repository: &repository, state: &state }.forget_attempts()?;
        }
    }
    Ok(ending)
}

impl<'a> Engine<'a> {
    /// Also says whether the workspace had to be created.
    fn open(kit: Kit, folder: &'a RunFolder, recorder: &'a Recorder<'a>) -> Result<(Self, bool)> {
        let Kit { project, config, agents, templates, no_wait } = kit;
        let (start, copy) = (recorder.state().start, &config.workspace.copy);
        let repository = &project.repository;
        let branch = if start.place.in_place { repository.current_branch()? } else { None };
        // A checkout that is on a branch has been the user's since, so nothing is left to open.
        let left =
            if branch.is_some() { None } else { Workspace::open(&project, &start.place, copy)? };
        let is_new = left.is_none();
        let workspace = match left {
            Some(workspace) => workspace,
            None if start.place.in_place => {
                Workspace::create(&project, &start.place, &repository.head()?, copy)?
            }
            None => Workspace::create(&project, &start.place, &start.base, copy)?,
        };
        let (store, testbed) = (Store::of(&project.dir()), Testbed::new(workspace, config));
        let (roster, origin) = (Mutex::default(), branch.or(start.origin));
        Ok((
            Self { recorder, folder, store, testbed, agents, templates, roster, no_wait, origin },
            is_new,
        ))
    }

    fn make_ready(&mut self, is_new: bool, was_tidy: bool) -> Result<()> {
        let state = self.recorder.state();
        if is_new {
            let tree = &self.testbed.workspace.snapshot()?;
            match self.testbed.config.workspace.setup {
                Some(_) => {
                    self.as_tester(&state, |engine, monitor| engine.testbed.set_up(tree, monitor))?
                }
                None => self.testbed.workspace.finish_setup(tree)?,
            }
            return self.testbed.workspace.detach_at(state.tip().0);
        }
        let found = self.testbed.workspace.snapshot()?;
        let was_editing =
            matches!(state.stage, Stage::Ask(question) if question.role().edits_files());
        if was_tidy
            && self.folder.read("paused-tree")?.is_some_and(|left| left != found.to_string())
        {
            self.history(&state).keep(&found, "The user's edits during a pause")?;
            self.recorder.record(Event::Edited { tree: found })?;
        } else if found != state.progress.tree && (was_editing || state.start.place.in_place) {
            self.history(&state).keep(&found, "Unfinished work, found on resuming")?;
            self.recorder.notice(format!(
                "unfinished edits were set aside in {}",
                state.attempts_reference()
            ))?;
        }
        Ok(())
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
                Stage::Baseline => {
                    self.as_tester(state, |engine, monitor| {
                        engine.measure_baseline(state, monitor)
                    })?;
                    self.history(state).move_branch()?;
                }
                Stage::Ask(question) => self.ask(&[*question], state)?,
                Stage::Screen(role) => self.screen(*role, state)?,
                Stage::Arbitrate(_) => self.ask(&[Question::Ruling], state)?,
                Stage::Red => {
                    self.as_tester(state, |engine, monitor| engine.look_for_red(state, monitor))?
                }
                Stage::Green => {
                    self.as_tester(state, |engine, monitor| engine.prove_green(state, monitor))?
                }
                Stage::Commit => {
                    self.recorder
                        .record(Event::Committed { commit: self.history(state).commit()? })?;
                    self.history(&self.recorder.state()).move_branch()?;
                }
                Stage::Analyse => self.analyse(state)?,
                Stage::Review => self.ask(&state.open_reviews(), state)?,
                Stage::Accept => {
                    return self.conclude(Outcome::Accepted, "every gate passed", state);
                }
                Stage::Reject { reason, .. } => {
                    return self.conclude(Outcome::Rejected, reason, state);
                }
            }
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
        let mut ending = result.unwrap_or_else(|error| Ending::of(&error));
        let is_for_reading = ending.state == Outcome::Paused
            && (state.pause_due().is_some() || !state.start.place.in_place);
        if is_for_reading {
            let tree = &state.progress.tree;
            let left = workspace.restore(tree).and_then(|()| workspace.detach_at(state.tip().0));
            ending.is_tidy =
                left.and_then(|()| self.folder.write("paused-tree", tree.to_string())).is_ok();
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
            .map(|branch| workspace.repository().resolve(&format!("refs/heads/{branch}")));
        match commit.transpose()?.flatten() {
            Some(commit) => workspace.hand_back(&commit, wanted.as_deref())?,
            None => workspace.hand_back(&state.start.base, None)?,
        }
        workspace.place.remove(workspace.repository())
    }

    pub fn history<'s>(&'s self, state: &'s State) -> History<'s> {
        History { repository: self.testbed.workspace.repository(), state }
    }

    pub fn log(&self, name: &str) -> Result<Log> {
        self.folder.log(name, self.testbed.config.limits.max_artifact_size.as_u64())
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
