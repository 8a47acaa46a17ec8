//! Makes a workspace ready for the tests: checks a tree out, installs its dependencies and builds
//! it.
//!
//! Start at [`TreeBuilder::prepare`]. `install.rs` and `setup.rs` provide the dependencies,
//! `edited.rs` undoes an agent's edits of them, `build.rs` builds, and `missing.rs` finds the
//! ignored code that the base's tests need.

mod build;
mod commands;
mod edited;
mod install;
mod missing;
mod notes;
mod requirements;
mod sets;
mod setup;
mod side_effects;
mod state;
mod suspected_denials;

use std::collections::BTreeMap;
use std::path::PathBuf;

use build::Builds;
pub use side_effects::TestSideEffects;
use state::BuilderState;
pub use suspected_denials::SuspectedDenials;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::languages::dependencies::Requirement;
use crate::runner::LoadWatch;
use crate::sandbox::Sandbox;
use crate::store::{Log, read_json};
use crate::workspace::{TreeId, Workspace};

/// The log and the callbacks through which installs, builds and tests report their progress.
pub struct ProgressSink<'a> {
    pub log: Log,
    /// Called with the process id of each child that starts.
    pub on_start: &'a dyn Fn(u32),
    /// Called with a few words on what is being done, for the screen.
    pub on_activity: &'a dyn Fn(&str),
    /// The receiver of the signs that the tests load, if anything waits for them.
    pub load_watch: Option<&'a LoadWatch>,
}

/// A workspace that can be set to any tree, with the dependencies and the build of that tree.
pub struct TreeBuilder<'c> {
    pub workspace: Workspace,
    pub config: &'c Config,
    pub suspected_denials: SuspectedDenials,
    state: BuilderState,
    builds: Builds,
    /// The tree that the dependencies were last chosen for, or `None` if an agent may have changed
    /// them since.
    installed_for: Option<TreeId>,
    /// The installs that failed, by the requirements that they were to meet, so that none is tried
    /// twice.
    failed_installs: BTreeMap<Vec<Requirement>, install::InstallFailure>,
    /// The files that the last [`Self::bring_missing_files`] copied, and the packages that it
    /// marked for building.
    last_brought: (Vec<PathBuf>, Vec<PathBuf>),
}

/// Whether the tests can start on a tree. A failure comes with the command and its output.
pub enum Readiness {
    Ready,
    InstallFailed(String),
    BuildFailed(String),
}

impl<'c> TreeBuilder<'c> {
    /// Confines `workspace` to `sandbox`, and reads what earlier processes learnt about it.
    pub fn new(mut workspace: Workspace, config: &'c Config, sandbox: &Sandbox) -> Result<Self> {
        workspace.confine(sandbox)?;
        Ok(Self {
            suspected_denials: SuspectedDenials::default(),
            // The file is missing if the workspace is new, or is from an earlier release.
            state: read_json(&workspace.location.dir.join(state::FILE_NAME)).unwrap_or_default(),
            workspace,
            config,
            builds: Builds::default(),
            installed_for: None,
            failed_installs: BTreeMap::new(),
            last_brought: Default::default(),
        })
    }

    /// Completes a workspace that was just created at `base`. It runs `workspace.setup`, if that is
    /// configured and the last workspace has not left its result.
    pub fn set_up(&mut self, base: &TreeId, sink: &mut ProgressSink) -> Result<()> {
        if self.config.workspace.setup.is_none() {
            return self.workspace.finish_setup(base);
        }
        let Some(failure) = self.run_first_setup(base, sink)? else { return Ok(()) };
        let hint = "correct workspace.setup in karajan.toml; it runs in a fresh worktree";
        Err(Error::usage(format!("workspace.setup {}", failure.outcome), hint))
    }

    /// Checks `tree` out and installs the dependencies that it asks for. Returns the tree that
    /// results, since installing can update a lock file, or the installer's output if it failed.
    pub fn install_and_update_locks(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Result<TreeId, String>> {
        match self.undo_dependency_edits(Some(tree), sink)? {
            Some(installed) => Ok(installed),
            None => self.install_for(tree, sink),
        }
    }

    /// [`Self::install_and_update_locks`], with the dependencies as they are.
    fn install_for(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Result<TreeId, String>> {
        self.workspace.restore(tree)?;
        if self.config.workspace.setup.is_some() {
            return self.set_up_and_update_locks(tree, sink);
        }
        // An agent may have installed packages of its own choice.
        self.installed_for = None;
        match self.install(tree, sink)? {
            Some(failure) => Ok(Err(failure)),
            None => self.with_updated_locks(tree).map(Ok),
        }
    }

    /// Makes the files exactly those of `tree`, with its dependencies and its build output.
    pub fn prepare(&mut self, tree: &TreeId, sink: &mut ProgressSink) -> Result<Readiness> {
        self.undo_dependency_edits(None, sink)?;
        self.workspace.restore(tree)?;
        if self.workspace.take_lost_output() {
            tracing::debug!(
                "the set-up and the build run again, since an agent replaced their output"
            );
            self.discard_build(tree)?;
            self.forget_setup()?;
        }
        if self.config.workspace.setup.is_none() {
            if let Some(failure) = self.install(tree, sink)? {
                return Ok(Readiness::InstallFailed(failure));
            }
        } else if let Some(failure) = self.repeat_setup(tree, sink)? {
            return Ok(failure);
        }
        let failure = self.build(tree, sink)?;
        // An install or a build may have rewritten tracked files.
        self.workspace.restore(tree)?;
        Ok(failure.map_or(Readiness::Ready, Readiness::BuildFailed))
    }

    /// Whether [`Self::prepare`] has given `tree` the dependencies of its own manifests.
    pub fn has_own_dependencies(&self, tree: &TreeId) -> bool {
        !self.state.not_installed.contains_key(tree)
    }

    /// Records which files the base's tests wrote. Call it right after they ran.
    pub fn note_by_products(&mut self) -> Result<()> {
        if self.workspace.record_by_products()? {
            self.state.has_seen_by_products = true;
            self.save()?;
        }
        Ok(())
    }

    /// A hash that changes when the user's installed dependencies or the files copied from the
    /// checkout change, and is otherwise equal from one command to the next.
    pub fn dependencies_stamp(&self) -> u64 {
        self.workspace.dependencies_stamp()
    }

    fn base(&self) -> Result<TreeId> {
        let base = self.workspace.base().cloned();
        base.ok_or_else(|| Error::failed("the worktree was never set up").hint("start a new run"))
    }
}
