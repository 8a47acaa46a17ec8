//! Gives a run its workspace: a new one, or the one that an earlier process left.

use super::Engine;
use crate::error::Result;
use crate::gates::change::Changes;
use crate::gates::testbed::Testbed;
use crate::pipeline::kit::Kit;
use crate::pipeline::recorder::Recorder;
use crate::pipeline::{Stage, State};
use crate::roles::Question;
use crate::store::RunFolder;
use crate::workspace::{CommitId, TreeId, Workspace};

impl<'a, 'w> Engine<'a, 'w> {
    pub(super) fn open(
        kit: &'a Kit,
        folder: &'a RunFolder,
        recorder: Recorder<'w>,
    ) -> Result<Self> {
        let (copy, state) = (&kit.config.workspace.copy, recorder.state());
        let mut project = kit.project.clone();
        if recorder.racer.is_some() {
            project.repository = project.repository.in_quarantine(&state.start.run)?;
        }
        let project = &project;
        let place = &state.start.place;
        let branch = if place.in_place { project.repository.current_branch()? } else { None };
        // A checkout that is on a branch has been the user's since, so nothing is left to open.
        let left = if branch.is_some() {
            None
        } else {
            Workspace::open(project, place, state.tip().0, copy)?
        };
        let workspace = match left {
            Some(workspace) => workspace,
            None => Workspace::create(project, place, &first_checkout(kit, &state)?, copy)?,
        };
        Ok(Self {
            kit,
            recorder,
            folder,
            testbed: Testbed::new(workspace, &kit.config, &kit.sandbox)?,
            changes: Changes::new(project, &kit.config)?,
            no_wait: kit.no_wait,
            origin: branch.or(state.start.origin),
            shown_diff: None,
        })
    }

    /// `left` is the tree that the run stopped at.
    pub(super) fn make_ready(&mut self, left: &TreeId) -> Result<()> {
        let state = &self.recorder.state();
        match self.testbed.workspace.set_up_for() {
            None => self.set_up(state),
            Some(_) => self.rescue_edits(left, state),
        }
    }

    fn set_up(&mut self, state: &State) -> Result<()> {
        let tree = &self.kit.project.repository.tree_of(&first_checkout(self.kit, state)?)?;
        if self.kit.config.workspace.setup.is_some() {
            self.as_tester(state, |engine, _, monitor| engine.testbed.set_up(tree, monitor))?;
        } else {
            self.testbed.workspace.finish_setup(tree)?;
        }
        if let Some(needs) = self.folder.read_json(super::baseline::NEEDS_FILE)? {
            self.testbed.provide(needs)?;
        }
        self.testbed.workspace.detach_at(state.tip().0)
    }

    /// The next stage will overwrite whatever the journal does not know of.
    fn rescue_edits(&self, left: &TreeId, state: &State) -> Result<()> {
        let (is_in_place, history) = (state.start.place.in_place, self.history(state));
        // Not the examiner's: a snapshot would put its tests where the coder could find them.
        let was_editing = matches!(state.stage, Stage::Ask(Question::Tests | Question::Code));
        if !(was_editing || is_in_place) {
            return Ok(());
        }
        let found = self.testbed.workspace.snapshot()?;
        if found == state.progress.tree || found == *left {
            return Ok(());
        }
        self.recorder.notice(if is_in_place {
            history.set_aside(&found, "edits in your checkout")?
        } else {
            history.keep(&found, "Unfinished work, found on resuming")?;
            format!("unfinished edits were set aside in {}", state.attempts_reference())
        })
    }
}

/// In place, that is whatever the user has checked out by now.
fn first_checkout(kit: &Kit, state: &State) -> Result<CommitId> {
    if state.start.place.in_place {
        kit.project.repository.head()
    } else {
        Ok(state.start.base.clone())
    }
}
