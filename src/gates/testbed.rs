//! A workspace made ready for the gates: its dependencies installed and its suites found.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::analysis::{Analysis, Job, analyse};
use super::change::Change;
use super::proof::{Fault, Lab, Objection, Results};
use super::runners::{Site, Suite, detect};
use super::secrets::{self, Leak};
use crate::config::{Config, Role};
use crate::error::{Error, Result};
use crate::process::{Command, Flow, Observer, Stream, Tail};
use crate::store::{Log, write_atomically};
use crate::workspace::{TreeId, Workspace, is_manifest};

/// Where the gates tell what they are doing.
pub struct Monitor<'a> {
    pub log: Log,
    pub on_start: &'a dyn Fn(u32),
    pub on_activity: &'a dyn Fn(&str),
}

pub struct Testbed<'c> {
    pub workspace: Workspace,
    config: &'c Config,
}

/// Every test's outcome on a tree, and how it was got.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub suites: Vec<Suite>,
    pub results: Results,
    /// Taken from an earlier run, since when the machine may have changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_recalled: bool,
}

impl<'c> Testbed<'c> {
    pub fn new(mut workspace: Workspace, config: &'c Config) -> Self {
        // Only the scanner gets SonarQube's token: an agent or a test could print it.
        workspace.withheld.extend(config.quality.sonar.iter().map(|it| it.token_env.clone()));
        Self { workspace, config }
    }

    pub fn lab<'a>(&'a self, suites: &'a [Suite], monitor: &'a mut Monitor) -> Lab<'a> {
        Lab {
            workspace: &self.workspace,
            suites,
            config: self.config,
            log: &mut monitor.log,
            on_start: monitor.on_start,
            on_activity: monitor.on_activity,
            longest_run: Duration::ZERO,
        }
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
    pub fn move_to(
        &mut self,
        tree: &TreeId,
        monitor: &mut Monitor,
    ) -> Result<Result<TreeId, Objection>> {
        self.workspace.restore(tree)?;
        let installed =
            self.workspace.set_up_for().filter(|_| self.config.workspace.setup.is_some());
        let Some(installed) = installed else { return Ok(Ok(tree.clone())) };
        let differences = self.workspace.repository().differences(installed, tree)?;
        if !differences.iter().any(|difference| is_manifest(&difference.path)) {
            return Ok(Ok(tree.clone()));
        }
        if let Some(output) = self.run_setup(monitor)? {
            return Ok(Err(Objection::new(Fault::Setup, "", output)));
        }
        self.workspace.overlook_untracked_files()?;
        let tree = self.workspace.snapshot()?;
        self.workspace.finish_setup(&tree)?;
        Ok(Ok(tree))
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

    /// The suites of the tree that is checked out.
    pub fn find_suites(&self) -> Result<Vec<Suite>> {
        let site = Site { root: &self.workspace.root, env: &self.workspace.environment() };
        detect(&site, &self.workspace.project.prefix, &self.config.tests)
    }

    /// The suites stay those of `before`, so that a change cannot pick an easier one.
    /// Only the first tests of a project, a package or a language get to choose their runner.
    pub fn suites_after(&self, before: &Measurement) -> Vec<Suite> {
        let has_tests = !before.results.cases().is_empty() || !before.results.failures().is_empty();
        let mut found = self.find_suites().unwrap_or_default();
        if has_tests || found.is_empty() {
            found.retain(|new| !before.suites.iter().any(|old| old.overlaps(new)));
            found.splice(..0, before.suites.iter().cloned());
        }
        found
    }

    /// Reuses the measurement in the file `cache`, and leaves one there if it is fit for reuse.
    pub fn baseline(
        &mut self,
        base: &TreeId,
        suites: Vec<Suite>,
        cache: Option<&Path>,
        monitor: &mut Monitor,
    ) -> Result<Measurement> {
        let cached = cache.and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        if let Some(cached) = cached.filter(|cached: &Measurement| cached.suites == suites) {
            monitor.log.line("The baseline of this tree is known from an earlier run.")?;
            return Ok(Measurement { is_recalled: true, ..cached });
        }
        let results = self.lab(&suites, monitor).baseline(base)?;
        let measurement = Measurement { suites, results, is_recalled: false };
        // A later run has to see these files being written, or it would take them for work.
        let wrote_files = self.workspace.overlook_untracked_files()?;
        // A failure may be due to the machine, and be gone by the next run.
        if let Some(path) =
            cache.filter(|_| !wrote_files && measurement.results.failures().is_empty())
        {
            write_atomically(path, &serde_json::to_vec(&measurement)?[..])?;
        }
        Ok(measurement)
    }

    /// Runs the quality gate and the security scans, each with its log.
    pub fn analyse(
        &self,
        base: &TreeId,
        tree: &TreeId,
        change: &Change,
        [mut quality_log, mut security_log]: [Log; 2],
        on_start: &(dyn Fn(u32) + Sync),
    ) -> Result<Analysis> {
        self.workspace.restore(tree)?;
        analyse(Job {
            workspace: &self.workspace,
            base,
            tree,
            changed: &change.additions(),
            config: self.config,
            cache: &self.workspace.place.home.join("analysis"),
            quality_log: &mut quality_log,
            security_log: &mut security_log,
            on_start,
        })
    }
}

/// The secrets that a change adds.
pub fn leaked_secrets(change: &Change, config: &Config) -> Vec<Objection> {
    let objection = |Leak { file, line, message, .. }| {
        Objection::new(Fault::Secret, format!("{file}:{}", line.unwrap_or(1)), message)
    };
    secrets::scan(&change.additions(), &config.security).into_iter().map(objection).collect()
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
