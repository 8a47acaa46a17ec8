//! Runs `workspace.setup`: again when a tree's dependencies differ, and for every tree if it also
//! builds.

use super::commands::CommandResult;
use super::{ProgressSink, Readiness, TreeBuilder, requirements};
use crate::error::Result;
use crate::languages::build::BuildCommand;
use crate::workspace::TreeId;

impl TreeBuilder<'_> {
    /// [`Self::run_setup`] for a new workspace. If the command only installs, the next workspace at
    /// the same base can do without it.
    pub(super) fn run_first_setup(
        &mut self,
        base: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Option<CommandResult>> {
        if self.workspace.has_finished_install() {
            tracing::debug!(
                "workspace.setup need not run: the last workspace has left its install"
            );
            sink.log.line("What workspace.setup installs is there from an earlier run.")?;
            self.state.setup_builds = Some(false);
            self.save()?;
            return self.workspace.finish_setup(base).map(|()| None);
        }
        let before = self.workspace.installed_parts()?;
        let failure = self.run_setup(base, sink)?;
        if let (None, Some(before), Some(false)) = (&failure, before, self.state.setup_builds) {
            self.workspace.note_finished_install(&before, self.config)?;
        }
        Ok(failure)
    }

    /// Runs `workspace.setup` on the files of `tree`, with no earlier build's output. Returns its
    /// result only if it failed.
    fn run_setup(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Option<CommandResult>> {
        let Some(script) = &self.config.workspace.setup else { return Ok(None) };
        // Before the first set-up, a restore would remove the copied dependencies as unknown
        // untracked files.
        if self.workspace.set_up_for().is_some() {
            self.discard_build(tree)?;
        }
        let before = self.workspace.untracked_state()?;
        self.state.is_installing = true;
        self.save()?;
        let mut command = BuildCommand::new(script, &self.workspace.project.prefix);
        command.has_credentials = self.has_manifests_of_base(tree)?;
        let result = self.run("workspace.setup", &command, sink)?;
        if !result.is_success {
            return Ok(Some(result));
        }
        let output = self.workspace.record_output(&before)?;
        self.state.setup_builds = Some(self.state.setup_builds == Some(true) || !output.is_empty());
        self.state.is_installing = false;
        self.save()?;
        self.builds.begin(tree, output);
        self.workspace.finish_setup(tree).map(|()| None)
    }

    /// Runs `workspace.setup` again, unless the result of the last set-up is valid for `tree` too.
    /// Returns the failure, if there is one.
    pub(super) fn repeat_setup(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Option<Readiness>> {
        let has_other_dependencies = self.is_setup_for_other_requirements(tree)?;
        let is_outdated = self.state.setup_builds != Some(false) && !self.build_holds_for(tree)?;
        if !(has_other_dependencies || is_outdated || self.state.is_installing) {
            tracing::debug!("workspace.setup need not run again for tree {tree:.12}");
            return Ok(None);
        }
        Ok(self.run_setup(tree, sink)?.map(|failure| {
            // The same dependencies installed before, so the tree's code must be the cause.
            if !has_other_dependencies && self.state.setup_builds == Some(true) {
                Readiness::BuildFailed(failure.to_string())
            } else {
                Readiness::InstallFailed(failure.to_string())
            }
        }))
    }

    /// [`Self::install_and_update_locks`] for a project with `workspace.setup`.
    pub(super) fn set_up_and_update_locks(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Result<TreeId, String>> {
        if !self.is_setup_for_other_requirements(tree)? {
            return Ok(Ok(tree.clone()));
        }
        self.set_up_anew(tree, sink)
    }

    /// Runs `workspace.setup` on `tree`. Returns the tree that results, or the output if it failed.
    pub(super) fn set_up_anew(
        &mut self,
        tree: &TreeId,
        sink: &mut ProgressSink,
    ) -> Result<Result<TreeId, String>> {
        if let Some(failure) = self.run_setup(tree, sink)? {
            return Ok(Err(failure.outcome));
        }
        let updated = self.workspace.snapshot()?;
        if updated != *tree {
            self.builds.attribute_to(&updated);
            self.workspace.finish_setup(&updated)?;
        }
        Ok(Ok(updated))
    }

    /// Makes `workspace.setup` run again before the next tests. Call it when the command has
    /// changed.
    pub fn forget_setup(&mut self) -> Result<()> {
        self.state.setup_builds = None;
        self.save()
    }

    /// Whether the last set-up was for other requirements than those of `tree`, or is unknown.
    fn is_setup_for_other_requirements(&self, tree: &TreeId) -> Result<bool> {
        let repository = self.workspace.repository();
        match self.workspace.set_up_for() {
            Some(other) if repository.has_tree(other)? => {
                Ok(!requirements::differing(repository, tree, other)?.is_empty())
            }
            _ => Ok(true),
        }
    }
}
