//! Decides whether the results on a base are good enough to compare a change with.

use std::collections::BTreeSet;

use crate::languages::Suite;
use crate::runner::{SuiteErrorKind, TestCase, TestFailureKind};
use crate::testing::{SuiteReport, SuiteRun, TestResults};
use crate::text;

/// The reason why a suite's results cannot serve as a baseline.
#[derive(Debug, Clone)]
pub struct SuiteProblem {
    /// The suite that has the problem, or `None` if no suite could start.
    pub suite: Option<Suite>,
    pub kind: SuiteProblemKind,
    /// A description of the problem, with the first real error.
    pub message: String,
}

/// The way in which a suite's results fall short of a baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SuiteProblemKind {
    /// The suite did not run to its end.
    Stopped(SuiteErrorKind),
    /// More test files fail to load than load.
    MostFilesDoNotLoad,
    /// Nothing passes, and the tests end in errors and not in failed assertions.
    OnlyErrors,
}

impl SuiteProblem {
    /// The problem of each suite that has one.
    pub fn find_all(results: &TestResults) -> Vec<Self> {
        let find = |SuiteRun { suite, report }: &SuiteRun| {
            let (kind, message) = diagnose(report, suite.as_ref().is_none_or(Suite::is_per_test))?;
            Some(Self { suite: suite.clone(), kind, message })
        };
        results.runs().iter().filter_map(find).collect()
    }
}

fn diagnose(report: &SuiteReport, is_per_test: bool) -> Option<(SuiteProblemKind, String)> {
    let first_load_error =
        report.load_errors.first().map(|error| format!("{}: {}", error.subject(), error.cause()));
    if let Some(error) = &report.suite_error {
        let message = first_load_error.into_iter().chain([error.message.clone()]);
        return Some((SuiteProblemKind::Stopped(error.kind), Vec::from_iter(message).join("\n")));
    }
    let unloaded: BTreeSet<_> = report.load_errors.iter().map(|error| &error.file).collect();
    let loaded: BTreeSet<_> = report.cases.iter().map(|case| (&case.file, &case.group)).collect();
    let any_passed = report.cases.iter().any(|case| case.is_passed());
    let failed = report.cases.iter().map(|case| &**case).filter(|case| case.is_failed());
    let (errors, assertions): (Vec<&TestCase>, Vec<_>) = failed.partition(|case| is_error(case));
    // Where the report names no files, a group may be the whole suite, and cannot be counted.
    let can_count = loaded.iter().all(|(file, _)| file.is_some());
    if let Some(error) = &first_load_error
        && can_count
        && unloaded.len() > loaded.len()
    {
        let files = text::count(unloaded.len() + loaded.len(), "test file");
        let message = format!("{} of {files} cannot be loaded\n{error}", unloaded.len());
        return Some((SuiteProblemKind::MostFilesDoNotLoad, message));
    }
    if any_passed || !is_per_test || errors.len() + unloaded.len() <= assertions.len() {
        return None;
    }
    let first_error = errors.first().map(|case| format!("{}: {}", case.id, case.cause()));
    let error = first_load_error.or(first_error)?;
    let message = format!("no test passes, and the tests end in errors\n{error}");
    Some((SuiteProblemKind::OnlyErrors, message))
}

/// Whether a test ended in an error. A failed assertion or an unimplemented stub does not count as
/// an error, because someone may have written the tests before the code.
fn is_error(case: &TestCase) -> bool {
    matches!(case.failure_kind(), TestFailureKind::Error | TestFailureKind::MissingCode)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::table::report;

    #[test]
    fn a_baseline_needs_tests_that_reach_their_code() {
        use SuiteProblemKind::*;
        for (shown, expected) in [
            ("", None),
            ("a.py::a fails; a.py::b fails", None),
            ("a.py::a passes; a.py::b raises; a.py::c raises", None),
            ("a.py::a passes; b.py does not load", None),
            ("a.py does not load", Some(MostFilesDoNotLoad)),
            ("a.py::a passes; b.py does not load; c.py does not load", Some(MostFilesDoNotLoad)),
            ("a.py::a raises; a.py::b lacks code; a.py::c fails", Some(OnlyErrors)),
            ("a.py::a passes; is killed", Some(Stopped(SuiteErrorKind::Killed))),
        ] {
            assert_eq!(
                diagnose(&TestResults::from(report(shown)).into(), true).map(|(kind, _)| kind),
                expected,
                "{shown}"
            );
        }
    }
}
