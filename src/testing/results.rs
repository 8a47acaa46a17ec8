//! The results of all suites on one tree, by test.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::shared::{SharedCase, forget_unused};
use super::{NotRun, TestOutcome, pair_changing_ids};
use crate::languages::Suite;
use crate::runner::{
    FailedCommand, LoadError, SuiteError, SuiteErrorKind, TestCase, TestReport, TestStatus,
};

/// The results of all suites on one tree.
///
/// They are stored as one report, without the division into suites.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "SuiteReport", into = "SuiteReport")]
pub struct TestResults {
    runs: Vec<SuiteRun>,
    /// Every case, sorted by [`TestCase::key`].
    sorted: Vec<SharedCase>,
}

/// One suite's part of the results.
#[derive(Debug, Clone)]
pub struct SuiteRun {
    /// The suite, or `None` for stored results and for a tree on which no suite could start.
    pub suite: Option<Suite>,
    pub report: SuiteReport,
}

/// A [`TestReport`] in the form in which it is kept, with cases that it shares with other test
/// runs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SuiteReport {
    pub cases: Vec<SharedCase>,
    pub load_errors: Vec<LoadError>,
    // The stored name is kept for compatibility.
    #[serde(rename = "trouble")]
    pub suite_error: Option<SuiteError>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_checks: Vec<FailedCommand>,
    /// Whether the runner left out some tests of the files, because others were picked.
    #[serde(skip)]
    pub was_narrowed: bool,
}

impl SuiteReport {
    /// A suite's report, in which the group of each case has the suite's prefix.
    pub(super) fn of(suite: &Suite, report: TestReport) -> Self {
        Self::with_prefix(&group_prefix(suite), report)
    }

    fn with_prefix(prefix: &str, report: TestReport) -> Self {
        let TestReport { cases, load_errors, suite_error, failed_checks, was_narrowed, .. } =
            report;
        let share =
            |case: TestCase| TestCase { group: [prefix, &case.group].concat(), ..case }.into();
        let mut cases: Vec<_> = cases.into_iter().map(share).collect();
        cases.shrink_to_fit();
        forget_unused();
        Self { cases, load_errors, suite_error, failed_checks, was_narrowed }
    }

    /// The report of a suite that did not start.
    pub(super) fn of_error(error: SuiteError) -> Self {
        Self { suite_error: Some(error), ..Self::default() }
    }

    /// Whether every file loaded, and the runner got to its end.
    pub fn is_complete(&self) -> bool {
        self.load_errors.is_empty() && self.suite_error.is_none()
    }
}

impl TestResults {
    pub(super) fn add(&mut self, suite: Option<&Suite>, report: SuiteReport) {
        self.runs.push(SuiteRun { suite: suite.cloned(), report });
        *self = Self::of_runs(std::mem::take(&mut self.runs));
    }

    /// These results with only the cases for which `is_wanted` holds.
    pub fn with_only(&self, is_wanted: impl Fn(&TestCase) -> bool) -> Self {
        let mut runs = self.runs.clone();
        runs.iter_mut().for_each(|run| run.report.cases.retain(|case| is_wanted(case)));
        Self::of_runs(runs)
    }

    /// These results with `newer` cases in place of the same tests, or else added to their suite.
    pub fn updated_by(&self, newer: impl IntoIterator<Item = TestCase>) -> Self {
        let key = |case: &TestCase| (case.id.clone(), case.group.clone());
        let mut newer: BTreeMap<_, _> = newer.into_iter().map(|it| (key(&it), it)).collect();
        let mut runs = self.runs.clone();
        for SuiteRun { suite, report } in &mut runs {
            for case in &mut report.cases {
                newer.remove(&key(case)).into_iter().for_each(|newer| *case = newer.into());
            }
            let is_own = |_: &_, case: &mut TestCase| suite.iter().all(|it| is_of(it, case));
            report.cases.extend(newer.extract_if(.., is_own).map(|(_, case)| case.into()));
        }
        Self::of_runs(runs)
    }

    /// Whether every file loaded, and each runner got to its end.
    pub fn is_complete(&self) -> bool {
        self.runs.iter().all(|run| run.report.is_complete())
    }

    /// Whether some of the tests were only listed.
    pub fn is_listing(&self) -> bool {
        self.with(TestStatus::Listed).next().is_some()
    }

    /// Whether a runner left out some tests of the files, because others were picked.
    pub fn was_narrowed(&self) -> bool {
        self.runs.iter().any(|run| run.report.was_narrowed)
    }

    pub fn runs(&self) -> &[SuiteRun] {
        &self.runs
    }

    pub fn without_suite(&self, suite: &Suite) -> Self {
        let mut runs = self.runs.clone();
        runs.retain(|run| run.suite.as_ref() != Some(suite));
        Self::of_runs(runs)
    }

    fn of_runs(runs: Vec<SuiteRun>) -> Self {
        let mut sorted: Vec<_> = runs.iter().flat_map(|run| &run.report.cases).cloned().collect();
        sorted.sort_by(|one, other| one.key().cmp(&other.key()));
        Self { runs, sorted }
    }

    pub fn cases(&self) -> impl Iterator<Item = &TestCase> + Clone {
        self.runs.iter().flat_map(|run| &run.report.cases).map(|case| &**case)
    }

    /// The cases that have this status.
    pub fn with(&self, status: TestStatus) -> impl Iterator<Item = &TestCase> + Clone {
        self.cases().filter(move |case| case.status == status)
    }

    pub fn passed(&self) -> impl Iterator<Item = &TestCase> + Clone {
        self.with(TestStatus::Passed)
    }

    pub fn failed(&self) -> impl Iterator<Item = &TestCase> + Clone {
        self.with(TestStatus::Failed)
    }

    /// The tests that fail here and did not fail in `before`.
    pub fn new_failures(&self, before: &Self) -> Vec<&TestCase> {
        self.failed().filter(|case| !before.outcome_of(case).is_failed()).collect()
    }

    /// The errors of the files that do not load here and did in `before`.
    pub fn new_load_errors(&self, before: &Self) -> Vec<&LoadError> {
        self.load_errors().filter(|error| !before.has_load_error_like(error)).collect()
    }

    pub fn load_errors(&self) -> impl Iterator<Item = &LoadError> + Clone {
        self.runs.iter().flat_map(|run| &run.report.load_errors)
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &FailedCommand> {
        self.runs.iter().flat_map(|run| &run.report.failed_checks)
    }

    /// The error of each suite that did not report every test.
    pub fn suite_errors(&self) -> impl Iterator<Item = &SuiteError> + Clone {
        self.runs.iter().filter_map(|run| run.report.suite_error.as_ref())
    }

    /// The error of the first suite that did not report every test.
    pub fn suite_error(&self) -> Option<&SuiteError> {
        self.suite_errors().next()
    }

    pub fn timed_out(&self) -> bool {
        self.suite_errors().any(|error| error.kind == SuiteErrorKind::TimedOut)
    }

    /// The names of the tests that fail and the files that do not load.
    pub fn failures(&self) -> Vec<String> {
        let tests = self.failed().map(|case| case.id.clone());
        let files: BTreeSet<_> = self.load_errors().map(LoadError::subject).collect();
        tests.chain(files).collect()
    }

    /// The case that these results have for the same test.
    pub fn get(&self, case: &TestCase) -> Option<&TestCase> {
        let after = self.sorted.partition_point(|other| other.key() <= case.key());
        let found: &TestCase = self.sorted.get(after.checked_sub(1)?)?;
        (found.key() == case.key()).then_some(found)
    }

    /// The outermost test inside which `case` runs as a subtest, if it is one.
    pub fn parent_of(&self, case: &TestCase, separator: &str) -> Option<&TestCase> {
        let mut ids = case.id.match_indices(separator).filter_map(|(end, _)| case.id.get(..end));
        ids.find_map(|id| self.get(&TestCase { id: id.into(), ..case.clone() }))
    }

    /// What these results say about a test that another test run reported.
    pub fn outcome_of(&self, case: &TestCase) -> TestOutcome<'_> {
        if let Some(own) = self.get(case) {
            return match own.status {
                TestStatus::Passed => TestOutcome::Passed,
                TestStatus::Failed => TestOutcome::Failed(own),
                TestStatus::Skipped => TestOutcome::Skipped,
                TestStatus::Listed => TestOutcome::NotRun(NotRun::OnlyListed),
            };
        }
        let could_have = |run: &&SuiteRun| run.suite.as_ref().is_none_or(|it| is_of(it, case));
        let mut reports = self.runs.iter().filter(could_have).map(|it| &it.report);
        let mut errors = reports.clone().flat_map(|report| &report.load_errors);
        let has_errors = errors.clone().next().is_some();
        let of_its_file = case.file.as_ref().and_then(|file| errors.find(|it| is_about(it, file)));
        if let Some(error) = of_its_file {
            return TestOutcome::DidNotLoad(error);
        }
        TestOutcome::NotRun(match reports.find_map(|report| report.suite_error.as_ref()) {
            Some(error) => NotRun::Stopped(error.kind),
            None if has_errors => NotRun::BehindLoadError,
            None => NotRun::Absent,
        })
    }

    /// Whether the same file fails to load here. Errors that name no file must have the same cause.
    pub fn has_load_error_like(&self, error: &LoadError) -> bool {
        self.load_errors().any(|own| {
            own.file == error.file && (error.file.is_some() || own.cause() == error.cause())
        })
    }

    /// These results with the ids that `reference` has for the same tests, where an id changes each
    /// time. Both must be results of the same test code.
    pub(super) fn with_ids_of(self, reference: &Self) -> Self {
        let theirs: Vec<_> = reference.cases().filter(|it| self.get(it).is_none()).collect();
        let ours: Vec<&TestCase> = self.cases().filter(|it| reference.get(it).is_none()).collect();
        let pairs = pair_changing_ids(&theirs, &ours).into_iter();
        let models: HashMap<*const TestCase, &TestCase> = pairs
            .filter_map(|it| Some((std::ptr::from_ref(*ours.get(it.1)?), *theirs.get(it.0)?)))
            .collect();
        if models.is_empty() {
            return self;
        }
        let mut runs = self.runs.clone();
        for case in runs.iter_mut().flat_map(|run| &mut run.report.cases) {
            if let Some(model) = models.get(&std::ptr::from_ref(&**case)) {
                let (id, name) = (model.id.clone(), model.name.clone());
                *case = TestCase { id, name, ..TestCase::clone(case) }.into();
            }
        }
        Self::of_runs(runs)
    }
}

#[cfg(test)]
impl From<TestReport> for TestResults {
    fn from(report: TestReport) -> Self {
        SuiteReport::with_prefix("", report).into()
    }
}

impl From<SuiteReport> for TestResults {
    fn from(report: SuiteReport) -> Self {
        Self::of_runs(vec![SuiteRun { suite: None, report }])
    }
}

impl From<TestResults> for SuiteReport {
    fn from(results: TestResults) -> Self {
        let mut whole = Self::default();
        for SuiteRun { report, .. } in results.runs {
            whole.cases.extend(report.cases);
            whole.load_errors.extend(report.load_errors);
            whole.failed_checks.extend(report.failed_checks);
            whole.suite_error = whole.suite_error.or(report.suite_error);
        }
        whole
    }
}

/// Writes the counts, for the debug trace.
impl Display for TestResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (passed, failed) = (self.passed().count(), self.failed().count());
        let (skipped, errors) =
            (self.with(TestStatus::Skipped).count(), self.load_errors().count());
        write!(f, "{passed} passed, {failed} failed, {skipped} skipped, {errors} did not load")?;
        if let listed @ 1.. = self.with(TestStatus::Listed).count() {
            write!(f, ", {listed} only listed")?;
        }
        self.suite_errors().try_for_each(|error| write!(f, ", stopped: {:?}", error.kind))
    }
}

/// Whether the case came from this suite.
pub fn is_of(suite: &Suite, case: &TestCase) -> bool {
    case.group.starts_with(&group_prefix(suite))
}

/// The prefix of the groups of a suite's cases, which keeps the tests of two suites apart. In
/// stored results, nothing else says which suite a test belongs to.
pub(super) fn group_prefix(suite: &Suite) -> String {
    format!("{}:{}:", suite.runner, suite.dir)
}

/// Whether the case stands for a whole suite that gives only an exit code.
pub fn is_exit_code_only(suites: &[Suite], case: &TestCase) -> bool {
    suites.iter().any(|it| !it.is_per_test() && is_of(it, case))
}

/// Whether the load error names this file, or the package that is the file's folder.
pub fn is_about(error: &LoadError, file: &str) -> bool {
    let folder = file.rsplit_once('/').map(|(folder, _)| folder);
    error.file.as_deref().is_some_and(|named| named == file || Some(named) == folder)
}

/// The files to run for these tests, or `None` if only the whole suite is sure to have them.
pub fn files_of<'a>(cases: impl IntoIterator<Item = &'a TestCase>) -> Option<Vec<String>> {
    let files: Option<BTreeSet<String>> = cases.into_iter().map(|case| case.file.clone()).collect();
    files.map(Vec::from_iter)
}
