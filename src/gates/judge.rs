//! The sequence around the proof.

use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::analysis::{Analysis, Job, analyse};
use super::change::Change;
use super::proof::{Fault, Lab, Objection, Results};
use super::runners::{Site, Suite, detect};
use super::secrets::{self, Leak};
use super::testbed::{Monitor, Testbed};
use crate::config::Config;
use crate::error::Result;
use crate::store::{Log, write_atomically};
use crate::workspace::TreeId;

/// Every test's outcome on a tree, and how it was got.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Measurement {
    pub suites: Vec<Suite>,
    pub results: Results,
    /// Taken from an earlier run, since when the machine may have changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_recalled: bool,
}

impl Testbed<'_> {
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

    pub fn move_to(
        &mut self,
        tree: &TreeId,
        monitor: &mut Monitor,
    ) -> Result<Result<TreeId, Objection>> {
        Ok(self.settle(tree, monitor)?.map_err(|output| Objection::new(Fault::Setup, "", output)))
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
        let wrote_files = self.note_by_products()?;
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
