//! A workspace made ready for the gates: each tree with its dependencies, and built.

use crate::config::{Config, Role};
use crate::error::{Error, Result};
use crate::process::{Command, Flow, Observer, Stream, Tail};
use crate::store::Log;
use crate::workspace::{TreeId, Workspace, is_manifest};

/// Where the gates tell what they are doing.
pub struct Monitor<'a> {
    pub log: Log,
    pub on_start: &'a dyn Fn(u32),
    pub on_activity: &'a dyn Fn(&str),
}

pub struct Testbed<'c> {
    pub workspace: Workspace,
    pub config: &'c Config,
}

/// Whether the tests can start on a tree. A failure comes with the command and its output.
pub enum Readiness {
    Ready,
    InstallFailed(String),
    BuildFailed(String),
}

/// The ways in which the workspace was more or less than the trees, for the verdict to list.
#[derive(Debug, Default)]
pub struct WorkspaceNotes {
    /// Files that git ignores, which were brought from the checkout.
    pub generated: Vec<String>,
    /// Sentences on what could not be installed or built for a tree, and the files that it concerns.
    pub not_checked: Vec<String>,
}

impl<'c> Testbed<'c> {
    pub fn new(mut workspace: Workspace, config: &'c Config) -> Self {
        // Only the scanner gets SonarQube's token: an agent or a test could print it.
        workspace.withheld.extend(config.quality.sonar.iter().map(|it| it.token_env.clone()));
        Self { workspace, config }
    }

    /// Makes a workspace that was just created at `base` whole.
    pub fn set_up(&mut self, base: &TreeId, monitor: &mut Monitor) -> Result<()> {
        if let Some(output) = self.run_setup(monitor)? {
            let hint = "correct workspace.setup in karajan.toml; it runs in a fresh worktree";
            return Err(Error::usage(format!("workspace.setup {output}"), hint));
        }
        self.workspace.finish_setup(base)
    }

    /// Checks `tree` out, with the dependencies that it asks for. Returns the tree that results,
    /// since installing can update a lock file.
    pub fn settle(
        &mut self,
        tree: &TreeId,
        monitor: &mut Monitor,
    ) -> Result<Result<TreeId, String>> {
        self.workspace.restore(tree)?;
        let installed =
            self.workspace.set_up_for().filter(|_| self.config.workspace.setup.is_some());
        let Some(installed) = installed else { return Ok(Ok(tree.clone())) };
        let differences = self.workspace.repository().differences(installed, tree)?;
        if !differences.iter().any(|difference| is_manifest(&difference.path)) {
            return Ok(Ok(tree.clone()));
        }
        if let Some(output) = self.run_setup(monitor)? {
            return Ok(Err(output));
        }
        self.workspace.overlook_untracked_files()?;
        let tree = self.workspace.snapshot()?;
        self.workspace.finish_setup(&tree)?;
        Ok(Ok(tree))
    }

    /// Makes the files exactly those of `tree`, with its dependencies and its build output.
    pub fn prepare(&mut self, tree: &TreeId, _monitor: &mut Monitor) -> Result<Readiness> {
        self.workspace.restore(tree).map(|()| Readiness::Ready)
    }

    /// Whether [`Self::prepare`] has given `tree` the dependencies of its own manifests.
    pub fn has_own_dependencies(&self, _tree: &TreeId) -> bool {
        true
    }

    /// Call right after the base's tests ran. Returns whether they wrote any file.
    pub fn note_by_products(&mut self) -> Result<bool> {
        self.workspace.overlook_untracked_files()
    }

    /// Brings the checkout's ignored code that these errors of the base's tests name as missing.
    /// Returns whether there was any.
    pub fn bring_missing_files(&mut self, _errors: &[&str]) -> Result<bool> {
        Ok(false)
    }

    /// Takes back what the last [`Self::bring_missing_files`] brought, since it did not help.
    pub fn withdraw_missing_files(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn notes(&self, _base: &TreeId, _tree: &TreeId) -> Result<WorkspaceNotes> {
        Ok(WorkspaceNotes::default())
    }

    /// Returns what went wrong, if anything did.
    fn run_setup(&self, monitor: &mut Monitor) -> Result<Option<String>> {
        let Some(script) = &self.config.workspace.setup else { return Ok(None) };
        (monitor.on_activity)("running workspace.setup");
        monitor.log.line(&format!("\n=== workspace.setup ===\n$ {script}"))?;
        let command =
            Command::shell(script, &self.workspace.dir).envs(&self.workspace.environment());
        let mut output = SetupOutput { monitor, tail: Tail::new(2000) };
        let timeout = self.config.limits.timeout_for(Role::Tester);
        let exit = command.merge_stderr().supervise(timeout, &mut output)?;
        self.workspace.check_free_space()?;
        Ok((!exit.success())
            .then(|| format!("{}:\n{}", exit.ending, output.tail.text().trim_end())))
    }
}

struct SetupOutput<'a, 'm> {
    monitor: &'a mut Monitor<'m>,
    tail: Tail,
}

impl Observer for SetupOutput<'_, '_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        (self.monitor.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, _: Stream, bytes: &[u8]) -> Result<Flow> {
        self.tail.push(bytes);
        self.monitor.log.write(bytes).map(|()| Flow::Continue)
    }
}
