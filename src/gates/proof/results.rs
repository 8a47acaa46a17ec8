//! The results of all suites on one tree, by test.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::gates::runners::{Case, LoadError, Report, Status, Suite, TroubleKind};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(from = "Report", into = "Report")]
pub struct Results {
    report: Report,
    positions: HashMap<(String, String), usize>,
}

impl Results {
    pub(super) fn add(&mut self, suite: &Suite, report: Report) {
        for mut case in report.cases {
            case.group = format!("{}{}", group_prefix(suite), case.group);
            self.positions.insert(key(&case), self.report.cases.len());
            self.report.cases.push(case);
        }
        self.report.load_errors.extend(report.load_errors);
        self.report.trouble = self.report.trouble.take().or(report.trouble);
    }

    pub fn cases(&self) -> &[Case] {
        &self.report.cases
    }

    pub fn load_errors(&self) -> &[LoadError] {
        &self.report.load_errors
    }

    pub fn trouble(&self) -> Option<&str> {
        self.report.trouble.as_ref().map(|trouble| trouble.message.as_str())
    }

    pub fn timed_out(&self) -> bool {
        self.report.trouble.as_ref().is_some_and(|trouble| trouble.kind == TroubleKind::TimedOut)
    }

    pub fn with(&self, status: Status) -> impl Iterator<Item = &Case> {
        self.cases().iter().filter(move |case| case.status == status)
    }

    /// The names of the tests that fail and the files that do not load.
    pub fn failures(&self) -> Vec<String> {
        let tests = self.with(Status::Failed).map(|case| case.id.clone());
        let files: BTreeSet<_> = self.load_errors().iter().map(subject_of).collect();
        tests.chain(files).collect()
    }

    /// The same test in these results.
    pub(super) fn get(&self, case: &Case) -> Option<&Case> {
        self.report.cases.get(*self.positions.get(&key(case))?)
    }

    pub(super) fn status_of(&self, case: &Case) -> Option<Status> {
        self.get(case).map(|case| case.status)
    }

    pub(super) fn has_load_error_like(&self, error: &LoadError) -> bool {
        self.load_errors().iter().any(|known| known.file == error.file)
    }
}

impl From<Report> for Results {
    fn from(report: Report) -> Self {
        let positions = report.cases.iter().map(key).zip(0..).collect();
        Self { report, positions }
    }
}

impl From<Results> for Report {
    fn from(results: Results) -> Self {
        results.report
    }
}

pub(super) fn key(case: &Case) -> (String, String) {
    (case.group.clone(), case.id.clone())
}

/// Keeps the tests of two suites apart.
fn group_prefix(suite: &Suite) -> String {
    format!("{}:{}:", suite.runner, suite.dir)
}

/// Whether it stands for a whole suite that gives only an exit code.
pub(super) fn is_opaque(suites: &[Suite], case: &Case) -> bool {
    suites.iter().any(|it| !it.is_per_test() && case.group.starts_with(&group_prefix(it)))
}

pub(super) fn subject_of(error: &LoadError) -> String {
    error.file.clone().unwrap_or_else(|| "the test code".to_owned())
}

/// The files to run for these tests, or `None` if only the whole suite is sure to have them.
pub(super) fn files_of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Option<Vec<String>> {
    let files: Option<BTreeSet<String>> = cases.into_iter().map(|case| case.file.clone()).collect();
    files.map(Vec::from_iter)
}
