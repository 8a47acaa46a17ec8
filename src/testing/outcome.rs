//! What one run says about one test.

use crate::runner::{LoadError, SuiteErrorKind, TestCase, TestStatus};

/// The outcome of a test in a run. A test without a result has a variant of its own, so that no
/// rule can take it for one that failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestOutcome<'a> {
    Passed,
    /// With the case as this run reported it.
    Failed(&'a TestCase),
    Skipped,
    /// The test's own file did not import or compile.
    DidNotLoad(&'a LoadError),
    NotRun(NotRun),
}

/// The reason why a run has no result for a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotRun {
    /// The runner did not get to the end.
    Stopped(SuiteErrorKind),
    /// Another file did not load, which may have hidden this one.
    BehindLoadError,
    /// The runner finished, and did not mention it.
    Absent,
}

impl<'a> TestOutcome<'a> {
    pub(super) fn of(case: &'a TestCase) -> Self {
        match case.status {
            TestStatus::Passed => Self::Passed,
            TestStatus::Failed => Self::Failed(case),
            TestStatus::Skipped => Self::Skipped,
        }
    }

    pub fn is_passed(self) -> bool {
        self == Self::Passed
    }

    pub fn is_failed(self) -> bool {
        matches!(self, Self::Failed(_))
    }

    /// Whether the runner reported the test itself.
    pub fn is_reported(self) -> bool {
        matches!(self, Self::Passed | Self::Failed(_) | Self::Skipped)
    }
}
