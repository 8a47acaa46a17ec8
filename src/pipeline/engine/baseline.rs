//! The test results that work is judged against: the base's, and those of each tree that passed.

use super::measuring::OUTCOMES_FILE;
use super::{Engine, check_is_new_project};
use crate::building::ProgressSink;
use crate::config::KnownFailures;
use crate::error::{Error, ErrorKind, Result};
use crate::judge::{BaseResults, TreeResults, no_baseline_error};
use crate::languages::{Suite, suite_context};
use crate::pipeline::state::OutdatedSetup;
use crate::pipeline::{Event, State};
use crate::proof::{Fault, Objection};
use crate::roles::Route;
use crate::store::{RunFolder, remove_entry};
use crate::testing::one_file_commands;
use crate::workspace::TreeId;

/// The file that stores what the base's tests need in a workspace, so that a lost workspace can be
/// made again.
pub(super) const NEEDS_FILE: &str = "workspace-needs.json";
/// The start of the name of each file that stores a tree's results.
const RESULTS_PREFIX: &str = "results-";
/// The hint for a base whose tests cannot be run.
pub const IF_TO_BE_REPAIRED: &str = "if the task is to repair the tests, pass --broken-base";

impl Engine<'_, '_> {
    /// Runs the tests on the base, before any writing role is called.
    pub fn measure_baseline(&mut self, state: &State, sink: &mut ProgressSink) -> Result<()> {
        let base = &state.start.base_tree;
        // A recalled baseline will not do if a failing test ends the run.
        let may_recall = self.context.config.tests.known_failures == KnownFailures::Report
            && state.outdated == OutdatedSetup::Nothing;
        let mut judge = self.new_judge(sink);
        let BaseResults { mut measured, problems } =
            match may_recall.then(|| judge.recall_base(base)).transpose()?.flatten() {
                Some(measured) => BaseResults { measured, problems: Vec::new() },
                None => judge.measure_base(base)?,
            };
        if measured.suites.is_empty() && state.start.route != Some(Route::Chore) {
            check_is_new_project(self.builder.workspace.repository(), base)?;
        }
        if let Some(problem) = problems.first() {
            if !state.start.has_broken_base {
                return Err(no_baseline_error(problem, Some(IF_TO_BE_REPAIRED)));
            }
            measured.is_broken = true;
            self.recorder.notify([format!("the tests cannot be run yet: {}", problem.message)])?;
        }
        self.recorder.notify(measured.unchecked.iter().map(|it| format!("not checked: {it}")))?;
        let side_effects = self.builder.side_effects()?;
        if !side_effects.is_empty() {
            self.folder.write_json(NEEDS_FILE, &side_effects)?;
        }
        self.save_results(base, &measured)?;
        let project = &self.context.project.prefix;
        self.recorder.record(Event::Baseline {
            commands: measured.suites.iter().map(|suite| suite.typed_from(project)).collect(),
            one_file_commands: self.one_file_commands(&measured.suites),
            passed: measured.results.passed().count(),
            failures: measured.results.failures(),
        })
    }

    /// How a writing role runs one test file of each suite.
    pub(super) fn one_file_commands(&self, suites: &[Suite]) -> Vec<String> {
        let (workspace, prefix) = (&self.builder.workspace, &self.context.project.prefix);
        let project = suite_context(&workspace.root, prefix, workspace.environment());
        suites.iter().flat_map(|suite| one_file_commands(suite, &project)).collect()
    }

    /// Runs the tests on the base again, if its results came from the cache and the objections may
    /// be the machine's fault. An agent is blamed for tests that do not run only once they were
    /// seen to run on the base. The proof asks for the same itself.
    pub(super) fn recheck_baseline(
        &mut self,
        objections: &[Objection],
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<()> {
        let faults = [Fault::Incomplete, Fault::DoesNotLoad, Fault::Build, Fault::ScriptCheck];
        let may_be_the_machine = |it: &Objection| faults.contains(&it.fault);
        let base = &state.start.base_tree;
        if objections.iter().any(may_be_the_machine) {
            let recalled = Some(self.results_of(base)?).filter(|it| it.is_recalled);
            recalled.map(|it| self.measure_again(base, it, sink)).transpose()?;
        }
        Ok(())
    }

    /// Runs the tests on a tree whose results were `recalled`, and stores the new results.
    pub(super) fn measure_again(
        &mut self,
        tree: &TreeId,
        recalled: TreeResults,
        sink: &mut ProgressSink,
    ) -> Result<TreeResults> {
        let BaseResults { measured, problems } = self.new_judge(sink).measure_base(tree)?;
        // If the base ran with the change's dependencies, those may be what broke it.
        if !self.builder.has_own_dependencies(tree) {
            return Ok(TreeResults { is_recalled: false, ..recalled });
        }
        if let Some(problem) = problems.first() {
            return Err(Error { kind: ErrorKind::Failed, ..no_baseline_error(problem, None) });
        }
        self.save_results(tree, &measured).map(|()| measured)
    }

    pub(super) fn save_results(&self, tree: &TreeId, measured: &TreeResults) -> Result<()> {
        self.folder.write(&results_file(tree), serde_json::to_vec(measured)?)
    }

    /// Reads a tree's stored results, if it has any, and learns from them which files are tests.
    pub(super) fn stored_results(&self, tree: &TreeId) -> Result<Option<TreeResults>> {
        // Parsed straight from the bytes, since a large suite's results are too big to copy.
        let (name, folder) = (results_file(tree), self.folder);
        let stored = folder.read_bytes(&name)?.map(|bytes| serde_json::from_slice(&bytes));
        let stored: Option<TreeResults> =
            stored.transpose().or_else(|_| folder.read_json(&name))?;
        Ok(stored.inspect(|it| self.changes.record_reported_tests(&it.suites, it.results.cases())))
    }

    /// A tree's stored results. Fails if it has none.
    pub(super) fn results_of(&self, tree: &TreeId) -> Result<TreeResults> {
        self.stored_results(tree)?.ok_or_else(|| {
            let problem =
                format!("the test results of tree {tree} are missing from the run's folder");
            Error::usage(problem, "start a new run")
        })
    }

    /// Learns which files are tests from the stored results of the base and of the last commit, so
    /// that the files of a change are classified as the runner sees them.
    pub(super) fn recall_file_kinds(&self, state: &State) -> Result<()> {
        self.results_of(&state.start.base_tree)?;
        if *state.tip().1 != state.start.base_tree {
            self.stored_results(state.tip().1)?;
        }
        Ok(())
    }

    /// The test results on [`State::step_base`].
    pub(super) fn results_on_step_base(
        &mut self,
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<TreeResults> {
        self.results_on(state.step_base(), state, sink)
    }

    /// The test results on the base or on a tree that passed. They are measured if they are not
    /// stored, since format 1 did not keep the results of a revision.
    pub(super) fn results_on(
        &mut self,
        tree: &TreeId,
        state: &State,
        sink: &mut ProgressSink,
    ) -> Result<TreeResults> {
        self.recall_file_kinds(state)?;
        if let Some(stored) = self.stored_results(tree)? {
            return Ok(stored);
        }
        let BaseResults { mut measured, problems } = self.new_judge(sink).measure_base(tree)?;
        if let Some(problem) = problems.first() {
            // Someone else's commit may have broken the branch that `revise` starts from.
            if !(state.is_revising() && tree == state.red_base()) {
                return Err(no_baseline_error(problem, None));
            }
            measured.is_broken = true;
        }
        self.save_results(tree, &measured)?;
        Ok(measured)
    }

    /// The claim's `red_base`. It is [`State::red_base`], unless the tests cannot run there.
    /// Nothing can be red on such a base, so after the repair each step's own `step_base` takes its
    /// place.
    pub(super) fn effective_red_base<'s>(&self, state: &'s State) -> Result<&'s TreeId> {
        let is_broken = (state.start.has_broken_base || state.is_revising())
            && self.stored_results(state.red_base())?.is_some_and(|it| it.is_broken);
        Ok(if is_broken { state.step_base() } else { state.red_base() })
    }
}

/// Removes the stored results of every tree. `with_outcomes` also removes the outcomes by which
/// flaky tests are recognised, and the record of what the tests need in a workspace.
pub fn forget_results(folder: &RunFolder, with_outcomes: bool) -> Result<()> {
    for entry in fs_err::read_dir(&folder.dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_seen = name == OUTCOMES_FILE || name == NEEDS_FILE;
        if name.starts_with(RESULTS_PREFIX) || (with_outcomes && is_seen) {
            remove_entry(&entry.path())?;
        }
    }
    Ok(())
}

fn results_file(tree: &TreeId) -> String {
    format!("{RESULTS_PREFIX}{tree}.json")
}
