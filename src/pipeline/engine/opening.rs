//! Gives a run its workspace: a new one, or the one that an earlier process left.

use super::Engine;
use super::files::RunFiles;
use crate::building::TreeBuilder;
use crate::change::ChangeStore;
use crate::error::Result;
use crate::pipeline::state::OutdatedSetup;
use crate::pipeline::{Recorder, RunContext, RunRepository, State};
use crate::secrets;
use crate::workspace::{CommitId, TreeId, Workspace};

impl<'a, 'w> Engine<'a, 'w> {
    /// Opens the workspace, and marks it as this run's.
    pub(super) fn open_and_claim(context: &'a RunContext, recorder: Recorder<'w>) -> Result<Self> {
        let engine = Self::open(context, recorder)?;
        engine.builder.workspace.location.claim(&engine.folder.dir, &context.project.repository)?;
        Ok(engine)
    }

    /// Opens the workspace of the recorder's run or racer, and creates it if there is none.
    pub(super) fn open(context: &'a RunContext, recorder: Recorder<'w>) -> Result<Self> {
        let (config, state) = (&context.config, recorder.state());
        let mut project = context.project.clone();
        if recorder.racer.is_some() {
            project.repository = project.repository.in_quarantine(&state.start.run)?;
        }
        let project = &project;
        let location = &state.start.location;
        let branch = if location.in_place { project.repository.current_branch()? } else { None };
        let git = RunRepository { repository: &context.project.repository, state: &state };
        let (backup_guard, start) =
            (git.backup_guard(recorder.racer)?, first_checkout(context, &state)?);
        let workspace = Workspace::take_over(
            project,
            location,
            [state.tip().0, &start],
            config,
            &backup_guard,
        )?;
        Ok(Self {
            context,
            folder: recorder.folder,
            files: RunFiles::new(recorder.clone(), workspace.repository(), &context.config),
            recorder,
            builder: TreeBuilder::new(workspace, &context.config, &context.sandbox)?,
            changes: ChangeStore::new(project, &context.config)?,
            memory: Default::default(),
            no_wait: context.tracker.no_wait,
            original_branch: branch.or(state.start.original_branch),
        })
    }

    /// Sets up a new workspace, or saves what an earlier process left in an old one.
    /// `tree_at_last_stop` is the tree that the run had when it last stopped.
    pub(super) fn prepare_workspace(&mut self, tree_at_last_stop: &TreeId) -> Result<()> {
        let state = &self.recorder.state();
        match self.builder.workspace.set_up_for() {
            None => self.set_up(state),
            Some(_) => self.back_up_edits(tree_at_last_stop, state),
        }
    }

    /// Sets the workspace up anew, if new settings ask for that. Any work of the user's in the old
    /// workspace has been saved by now.
    pub(super) fn renew_workspace(&mut self, state: &State) -> Result<()> {
        if state.outdated == OutdatedSetup::Workspace && state.start.location.in_place {
            self.builder.forget_setup()?;
        } else if state.outdated == OutdatedSetup::Workspace {
            // What the old settings installed or copied must not help the tests.
            state.start.location.remove(&self.context.project.repository)?;
            *self = Self::open_and_claim(self.context, self.recorder.clone())?;
            self.prepare_workspace(&state.progress.tree)?;
        }
        Ok(())
    }

    /// Runs `workspace.setup`, and provides the files that the base's tests are known to need.
    fn set_up(&mut self, state: &State) -> Result<()> {
        let tree =
            &self.context.project.repository.tree_of(&first_checkout(self.context, state)?)?;
        if self.context.config.workspace.setup.is_some() {
            self.as_tester(state, |engine, _, sink| engine.builder.set_up(tree, sink))?;
        } else {
            self.builder.workspace.finish_setup(tree)?;
        }
        if let Some(needs) = self.folder.read_json(super::baseline::NEEDS_FILE)? {
            self.builder.adopt(&needs)?;
        }
        self.builder.workspace.detach_at(state.tip().0)
    }

    /// Stores the edits of an unfinished turn with the run's attempts. In place they may be the
    /// user's, so they are set aside instead.
    fn back_up_edits(&self, tree_at_last_stop: &TreeId, state: &State) -> Result<()> {
        let (is_in_place, git) = (state.start.location.in_place, self.git(state));
        // The examiner's edits are not stored, since a snapshot would put its tests where the coder
        // could find them. Before the baseline has ended, only the tests have written here.
        if !state.stage().is_editing() || !state.has_baseline() {
            return Ok(());
        }
        if !is_in_place {
            secrets::remove_copied_values(&self.builder.workspace)?;
        }
        let found = self.builder.workspace.snapshot()?;
        if found == state.progress.tree || found == *tree_at_last_stop {
            return Ok(());
        }
        if is_in_place {
            return git.backup().keep_tree(&found, "edits in your checkout", &[]);
        }
        git.keep_attempt(&found, "Unfinished work, found on resuming")?;
        let attempts = state.attempts_reference();
        self.recorder.notify([format!("unfinished edits were set aside in {attempts}")])
    }
}

/// The commit that a workspace starts at. In place, that is whatever the user has checked out by
/// now.
fn first_checkout(context: &RunContext, state: &State) -> Result<CommitId> {
    let (start, repository) = (&state.start, &context.project.repository);
    if start.location.in_place { repository.head() } else { Ok(start.base.clone()) }
}
