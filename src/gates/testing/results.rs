//! The results of all suites on one tree, by test.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::{NotRun, TestOutcome, pair_changing_ids};
use crate::gates::change::Changes;
use crate::gates::runners::{
    Case, FailedCheck, LoadError, Report, Status, Suite, Trouble, TroubleKind,
};

/// It is stored as one report, without the division into suites.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Report", into = "Report")]
pub struct Results {
    runs: Vec<SuiteRun>,
    /// For each test, its run and its place in that run.
    positions: HashMap<(String, String), (usize, usize)>,
}

#[derive(Debug, Clone)]
pub struct SuiteRun {
    /// `None` for results that were stored, and for a tree on which no suite could start.
    pub suite: Option<Suite>,
    pub report: Report,
}

impl SuiteRun {
    fn could_have(&self, case: &Case) -> bool {
        self.suite.as_ref().is_none_or(|suite| case.group.starts_with(&group_prefix(suite)))
    }
}

impl Results {
    pub(super) fn add(&mut self, suite: Option<&Suite>, mut report: Report) {
        let prefix = suite.map(group_prefix).unwrap_or_default();
        for (place, case) in report.cases.iter_mut().enumerate() {
            case.group.insert_str(0, &prefix);
            self.positions.insert(key(case), (self.runs.len(), place));
        }
        self.runs.push(SuiteRun { suite: suite.cloned(), report });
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
        let mut positions = HashMap::new();
        for (index, run) in runs.iter().enumerate() {
            let cases = run.report.cases.iter().enumerate();
            positions.extend(cases.map(|(place, case)| (key(case), (index, place))));
        }
        Self { runs, positions }
    }

    pub fn cases(&self) -> impl Iterator<Item = &Case> + Clone {
        self.runs.iter().flat_map(|run| &run.report.cases)
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Case> + Clone {
        self.cases().filter(move |case| case.status == status)
    }

    pub fn load_errors(&self) -> impl Iterator<Item = &LoadError> + Clone {
        self.runs.iter().flat_map(|run| &run.report.load_errors)
    }

    pub fn failed_checks(&self) -> impl Iterator<Item = &FailedCheck> {
        self.runs.iter().flat_map(|run| &run.report.failed_checks)
    }

    /// Why some suites did not report every test.
    pub fn troubles(&self) -> impl Iterator<Item = &Trouble> + Clone {
        self.runs.iter().filter_map(|run| run.report.trouble.as_ref())
    }

    pub fn trouble(&self) -> Option<&Trouble> {
        self.troubles().next()
    }

    pub fn timed_out(&self) -> bool {
        self.troubles().any(|trouble| trouble.kind == TroubleKind::TimedOut)
    }

    /// Lets these results, which are of the whole suite, say which files are tests.
    pub fn teach(&self, changes: &Changes, suites: &[Suite]) {
        changes.learn(suites, &self.cases().cloned().collect::<Vec<_>>());
    }

    /// The names of the tests that fail and the files that do not load.
    pub fn failures(&self) -> Vec<String> {
        let tests = self.with(Status::Failed).map(|case| case.id.clone());
        let files: BTreeSet<_> = self.load_errors().map(subject_of).collect();
        tests.chain(files).collect()
    }

    /// The same test in these results.
    pub fn get(&self, case: &Case) -> Option<&Case> {
        let (run, place) = *self.positions.get(&key(case))?;
        self.runs.get(run)?.report.cases.get(place)
    }

    /// What this run says about a test that another run reported.
    pub fn outcome_of(&self, case: &Case) -> TestOutcome<'_> {
        if let Some(own) = self.get(case) {
            return TestOutcome::of(own);
        }
        let mut reports = self.runs.iter().filter(|run| run.could_have(case)).map(|it| &it.report);
        let mut errors = reports.clone().flat_map(|report| &report.load_errors).peekable();
        let has_errors = errors.peek().is_some();
        if let Some(error) =
            errors.find(|it| case.file.as_ref().is_some_and(|file| is_about(it, file)))
        {
            return TestOutcome::DidNotLoad(error);
        }
        TestOutcome::NotRun(match reports.find_map(|report| report.trouble.as_ref()) {
            Some(trouble) => NotRun::Stopped(trouble.kind),
            None if has_errors => NotRun::BehindLoadError,
            None => NotRun::Absent,
        })
    }

    /// Whether the same file fails to load here. Errors that name no file must have the same cause.
    pub fn has_load_error_like(&self, error: &LoadError) -> bool {
        self.load_errors().any(|known| {
            known.file == error.file && (error.file.is_some() || known.cause() == error.cause())
        })
    }

    /// These results with the ids that `reference` has for the same tests, where an id changes
    /// from run to run. Both must be runs of the same test code.
    pub(super) fn with_ids_of(&self, reference: &Self) -> Self {
        let theirs: Vec<&Case> = reference.cases().filter(|it| self.get(it).is_none()).collect();
        let ours: Vec<&Case> = self.cases().filter(|it| reference.get(it).is_none()).collect();
        let mut runs = self.runs.clone();
        for (their_place, our_place) in pair_changing_ids(&theirs, &ours) {
            let position = ours.get(our_place).and_then(|case| self.positions.get(&key(case)));
            let case = position.and_then(|it| runs.get_mut(it.0)?.report.cases.get_mut(it.1));
            if let Some((case, model)) = case.zip(theirs.get(their_place)) {
                (case.id, case.name) = (model.id.clone(), model.name.clone());
            }
        }
        Self::of_runs(runs)
    }
}

impl From<Report> for Results {
    fn from(report: Report) -> Self {
        Self::of_runs(vec![SuiteRun { suite: None, report }])
    }
}

impl From<Results> for Report {
    fn from(results: Results) -> Self {
        let mut whole = Self::default();
        for SuiteRun { report, .. } in results.runs {
            whole.cases.extend(report.cases);
            whole.load_errors.extend(report.load_errors);
            whole.failed_checks.extend(report.failed_checks);
            whole.trouble = whole.trouble.or(report.trouble);
        }
        whole
    }
}

pub fn key(case: &Case) -> (String, String) {
    (case.group.clone(), case.id.clone())
}

/// Keeps the tests of two suites apart.
fn group_prefix(suite: &Suite) -> String {
    format!("{}:{}:", suite.runner, suite.dir)
}

/// Whether the case stands for a whole suite that gives only an exit code.
pub fn is_opaque(suites: &[Suite], case: &Case) -> bool {
    suites.iter().any(|it| !it.is_per_test() && case.group.starts_with(&group_prefix(it)))
}

/// Whether the error is of this file, or of the package that is its folder.
pub fn is_about(error: &LoadError, file: &str) -> bool {
    let folder = file.rsplit_once('/').map(|(folder, _)| folder);
    error.file.as_deref().is_some_and(|named| named == file || Some(named) == folder)
}

pub fn subject_of(error: &LoadError) -> String {
    error.file.clone().unwrap_or_else(|| "the test code".to_owned())
}

/// The files to run for these tests, or `None` if only the whole suite is sure to have them.
pub fn files_of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<Vec<String>> {
    let files: Option<BTreeSet<String>> = cases.into_iter().map(|case| case.file.clone()).collect();
    files.map(Vec::from_iter)
}
