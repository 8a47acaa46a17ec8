//! The tests on the base: measured before anyone is paid, or recalled from an earlier run.

use std::path::PathBuf;

use super::Engine;
use crate::config::KnownFailures;
use crate::error::{Error, ErrorKind, Result};
use crate::gates::judge::Measurement;
use crate::gates::proof::{Fault, Objection};
use crate::gates::runners::Status;
use crate::gates::testbed::Monitor;
use crate::pipeline::{Event, State};
use crate::roles::Route;
use crate::store::Store;
use crate::workspace::TreeId;

impl Engine<'_, '_> {
    pub(super) fn measure_baseline(&mut self, state: &State, monitor: &mut Monitor) -> Result<()> {
        let base = &state.start.base_tree;
        self.testbed.workspace.restore(base)?;
        let suites = self.testbed.find_suites()?;
        if suites.is_empty() && state.start.route != Some(Route::Chore) {
            return Err(no_suite());
        }
        // Where any failing test ends the run, it has to be seen today.
        let may_recall = self.kit.config.tests.known_failures == KnownFailures::Report;
        let cache = may_recall.then(|| self.baseline_cache(base));
        let baseline = self.testbed.baseline(base, suites, cache.as_deref(), monitor)?;
        self.save_measurement(base, &baseline)?;
        let project = &self.kit.project.prefix;
        self.recorder.record(Event::Baseline {
            commands: baseline.suites.iter().map(|suite| suite.typed_from(project)).collect(),
            passed: baseline.results.with(Status::Passed).count(),
            failures: baseline.results.failures(),
        })
    }

    /// Before an agent is blamed for tests that do not run on `tree`, they must be seen to run on
    /// the base. A single test that fails is measured again by the proof itself.
    pub(super) fn doubt_baseline(
        &self,
        objections: &[Objection],
        tree: &TreeId,
        state: &State,
        monitor: &mut Monitor,
    ) -> Result<()> {
        if !objections.iter().any(|it| matches!(it.fault, Fault::Incomplete | Fault::DoesNotLoad)) {
            return Ok(());
        }
        let base = &state.start.base_tree;
        let Measurement { suites, is_recalled, .. } = self.measurement_of(base)?;
        // Other dependencies may be installed by now, and those are the agent's doing.
        if !is_recalled || self.change(&suites, base, tree)?.has_manifest() {
            return Ok(());
        }
        let results = self.testbed.lab(&suites, monitor).baseline(base).map_err(|error| {
            if error.is_interrupt() {
                return error;
            }
            let _ = std::fs::remove_file(self.baseline_cache(base));
            Error { kind: ErrorKind::Failed, ..error }
        })?;
        self.save_measurement(base, &Measurement { suites, results, is_recalled: false })
    }

    fn baseline_cache(&self, base: &TreeId) -> PathBuf {
        Store::of(&self.kit.project.dir()).cache_path(&format!("baseline-{base}.json"))
    }
}

pub fn no_suite() -> Error {
    Error::usage(
        "found no test runner in this project",
        "set tests.command in karajan.toml; for a change with no code in it, pass `--route chore`",
    )
}
