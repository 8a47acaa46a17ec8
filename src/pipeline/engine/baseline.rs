//! The test results that work is judged against: the base's, and those of each tree that passed.

use std::path::PathBuf;

use super::Engine;
use super::gates::OUTCOMES_FILE;
use crate::building::ProgressSink;
use crate::config::KnownFailures;
use crate::error::{Error, ErrorKind, Result};
use crate::judge::{Baseline, Measurement, no_baseline};
use crate::pipeline::state::Outdated;
use crate::pipeline::{Event, State};
use crate::proof::{Fault, Objection};
use crate::roles::Route;
use crate::runner::TestStatus;
use crate::store::{RunFolder, remove_entry};
use crate::workspace::TreeId;

/// What the base's tests need in a workspace, in case the run's is lost.
pub(super) const NEEDS_FILE: &str = "workspace-needs.json";
/// Starts the name of each file with a tree's results.
const MEASUREMENT_PREFIX: &str = "results-";
pub const IF_TO_BE_REPAIRED: &str = "if the task is to repair the tests, pass --broken-base";

impl Engine<'_, '_> {
    /// Runs the tests on the base, before anyone is paid.
    pub(super) fn measure_baseline(
        &mut self,
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<()> {
        let base = &state.start.base_tree;
        // Where any failing test ends the run, it has to be seen today.
        // In place, so does what the tests write, which would otherwise count as the user's.
        let may_recall = self.context.config.tests.known_failures == KnownFailures::Report
            && !state.start.place.in_place
            && state.outdated == Outdated::Nothing;
        let cache = may_recall.then(|| self.baseline_cache(base));
        let Baseline { mut measurement, defects } =
            self.judge(sink).baseline(base, cache.as_deref())?;
        if measurement.suites.is_empty() && state.start.route != Some(Route::Chore) {
            return Err(no_suite());
        }
        if let Some(defect) = defects.first() {
            if !state.start.has_broken_base {
                return Err(no_baseline(defect, Some(IF_TO_BE_REPAIRED)));
            }
            measurement.is_broken = true;
            self.recorder.notify([format!("the tests cannot be run yet: {}", defect.message)])?;
        }
        self.recorder
            .notify(measurement.unchecked.iter().map(|it| format!("not checked: {it}")))?;
        if let Some(needs) = self.builder.required_files() {
            self.folder.write_json(NEEDS_FILE, &needs)?;
        }
        self.save_measurement(base, &measurement)?;
        let project = &self.context.project.prefix;
        self.recorder.record(Event::Baseline {
            commands: measurement.suites.iter().map(|suite| suite.typed_from(project)).collect(),
            passed: measurement.results.with(TestStatus::Passed).count(),
            failures: measurement.results.failures(),
        })
    }

    /// Before an agent is blamed for tests that do not run on `tree`, they must be seen to run on
    /// the base. A single test that fails is measured again by the proof itself.
    pub(super) fn doubt_baseline(
        &mut self,
        objections: &[Objection],
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<()> {
        let may_be_the_machine = |it: &Objection| {
            matches!(it.fault, Fault::Incomplete | Fault::DoesNotLoad | Fault::Build | Fault::Check)
        };
        let base = &state.start.base_tree;
        if !objections.iter().any(may_be_the_machine) || !self.measurement_of(base)?.is_recalled {
            return Ok(());
        }
        let Baseline { measurement, defects } = self.judge(sink).baseline(base, None)?;
        // With other dependencies than its own, a broken base may be the agent's doing.
        if !self.builder.has_own_dependencies(base) {
            return Ok(());
        }
        if let Some(defect) = defects.first() {
            let _ = std::fs::remove_file(self.baseline_cache(base));
            return Err(Error { kind: ErrorKind::Failed, ..no_baseline(defect, None) });
        }
        self.save_measurement(base, &measurement)
    }

    pub(super) fn save_measurement(&self, tree: &TreeId, measurement: &Measurement) -> Result<()> {
        self.folder.write(&measurement_file(tree), serde_json::to_vec(measurement)?)
    }

    /// Reads a tree's stored results, and lets them say which files are tests.
    fn stored_measurement(&self, tree: &TreeId) -> Result<Option<Measurement>> {
        // Straight from the bytes, since a large suite's results are too many to copy.
        let (name, folder) = (measurement_file(tree), self.folder);
        let stored = folder.read_bytes(&name)?.map(|bytes| serde_json::from_slice(&bytes));
        let stored: Option<Measurement> =
            stored.transpose().or_else(|_| folder.read_json(&name))?;
        Ok(stored.inspect(|it| self.changes.learn(&it.suites, it.results.cases())))
    }

    pub(super) fn measurement_of(&self, tree: &TreeId) -> Result<Measurement> {
        self.stored_measurement(tree)?.ok_or_else(|| {
            let problem =
                format!("the test results of tree {tree} are missing from the run's folder");
            Error::usage(problem, "start a new run")
        })
    }

    /// Makes sure that changes are read with all that the runner has said about the files.
    pub(super) fn recall_file_kinds(&self, state: &State) -> Result<()> {
        self.measurement_of(&state.start.base_tree)?;
        if *state.tip().1 != state.start.base_tree {
            self.stored_measurement(state.tip().1)?;
        }
        Ok(())
    }

    /// The results on the tree that the work in hand started from. Format 1 did not keep those of
    /// a revision, on which a follow-up may now start.
    pub(super) fn measurement_at_start(
        &mut self,
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<Measurement> {
        let start = state.start_of_work();
        self.recall_file_kinds(state)?;
        if let Some(stored) = self.stored_measurement(start)? {
            return Ok(stored);
        }
        let Baseline { measurement, defects } = self.judge(sink).baseline(start, None)?;
        defects.first().map_or(Ok(()), |defect| Err(no_baseline(defect, None)))?;
        self.save_measurement(start, &measurement).map(|()| measurement)
    }

    /// The tree on which red is looked for. Nothing can be red on a broken base, so once a step has
    /// repaired it, each step's own start takes its place.
    pub(super) fn base_for_red<'s>(&self, state: &'s State) -> Result<&'s TreeId> {
        let is_broken = state.start.has_broken_base
            && self.stored_measurement(state.red_base())?.is_some_and(|it| it.is_broken);
        Ok(if is_broken { state.start_of_work() } else { state.red_base() })
    }

    fn baseline_cache(&self, base: &TreeId) -> PathBuf {
        self.folder.store.cache_path(&format!("baseline-{base}.json"))
    }
}

/// Removes the stored results of every tree, and if asked the record by which flaky tests are told.
pub fn forget_results(folder: &RunFolder, with_outcomes: bool) -> Result<()> {
    for entry in fs_err::read_dir(&folder.dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_seen = name == OUTCOMES_FILE || name == NEEDS_FILE;
        if name.starts_with(MEASUREMENT_PREFIX) || (with_outcomes && is_seen) {
            remove_entry(&entry.path())?;
        }
    }
    Ok(())
}

fn measurement_file(tree: &TreeId) -> String {
    format!("{MEASUREMENT_PREFIX}{tree}.json")
}

pub fn no_suite() -> Error {
    Error::usage(
        "found no test runner in this project",
        "set tests.command in karajan.toml; for a change with no code in it, pass `--route chore`",
    )
}
