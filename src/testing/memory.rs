//! The test runs that one command has made, from which later requests are answered and timed.

use std::collections::HashSet;
use std::time::Duration;

use super::selection::SuiteSelection;
use super::{SuiteReport, TestHistory};
use crate::workspace::TreeId;

/// What the executors of one workspace have seen. It passes from one stage to the next, so that no
/// stage repeats a test run, and is replaced whenever an agent has been at work.
pub struct TestMemory {
    pub history: TestHistory,
    /// The random word in the names of planted tests, so that no code can look for them.
    pub marker: String,
    /// The trees whose tests left other files behind than the workspace knows as by-products.
    pub trees_that_write: HashSet<TreeId>,
    runs: Vec<RememberedRun>,
    /// The duration of each test run that got to its end.
    durations: Vec<(SuiteSelection, Duration)>,
}

/// The results of one suite on one tree.
struct RememberedRun {
    tree: TreeId,
    selection: SuiteSelection,
    report: SuiteReport,
}

impl Default for TestMemory {
    fn default() -> Self {
        let (history, trees_that_write, runs, durations) = Default::default();
        let marker = std::iter::repeat_with(fastrand::lowercase).take(10).collect();
        Self { history, marker, trees_that_write, runs, durations }
    }
}

impl TestMemory {
    pub(super) fn add(&mut self, tree: &TreeId, selection: SuiteSelection, report: SuiteReport) {
        self.runs.push(RememberedRun { tree: tree.clone(), selection, report });
    }

    /// The newest results of exactly these tests on `tree` or else, unless `is_exact`, of a wider
    /// selection.
    pub(super) fn answer(
        &self,
        tree: &TreeId,
        wanted: &SuiteSelection,
        is_exact: bool,
    ) -> Option<&SuiteReport> {
        let find = |fits: &dyn Fn(&SuiteSelection) -> bool| {
            let mut runs = self.runs.iter().filter(|it| it.tree == *tree);
            runs.rfind(|it| it.selection.has_checks_for(wanted) && fits(&it.selection))
        };
        let wider = || find(&|had| !is_exact && had.covers(wanted));
        find(&|had| had.is_same(wanted)).or_else(wider).map(|run| &run.report)
    }

    pub(super) fn add_duration(&mut self, selection: SuiteSelection, duration: Duration) {
        self.durations.push((selection, duration));
    }

    /// The longest that these tests have taken: alone if they ever ran alone, or else among others.
    ///
    /// A run of a few picked tests is mostly the time to compile them, which depends on the tree
    /// that ran before. So the longest of all such runs counts.
    pub(super) fn duration_of(&self, wanted: &SuiteSelection) -> Option<Duration> {
        let longest = |fits: &dyn Fn(&SuiteSelection) -> bool| {
            self.durations.iter().filter(|(had, _)| fits(had)).map(|(_, took)| *took).max()
        };
        let is_alike = |had: &SuiteSelection| had.has_picks() && had.suite == wanted.suite;
        if longest(&|had| had.has_picks() && had.covers(wanted)).is_some() {
            return longest(&is_alike);
        }
        longest(&|had| had.is_same(wanted)).or_else(|| longest(&|had| had.covers(wanted)))
    }
}
