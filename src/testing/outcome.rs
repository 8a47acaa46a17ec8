//! The outcome of one test in one test run, including the ways in which it can have no result.

use crate::runner::{LoadError, SuiteErrorKind, TestCase};

/// The outcome of a test in a test run. A test without a result has a variant of its own, so that
/// no rule can take it for one that failed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TestOutcome<'a> {
    Passed,
    /// The test failed. This holds the case as this test run reported it.
    Failed(&'a TestCase),
    Skipped,
    /// The test's own file did not import or compile.
    DidNotLoad(&'a LoadError),
    /// The test run has no result for the test, for this reason.
    NotRun(NotRun),
}

/// The reason why a test run has no result for a test.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NotRun {
    /// The runner did not get to the end.
    Stopped(SuiteErrorKind),
    /// Another file did not load, which may have hidden this test's file.
    BehindLoadError,
    /// The runner finished, and did not mention the test.
    Absent,
    /// The runner named the test in a listing, and did not run it.
    OnlyListed,
}

impl<'a> TestOutcome<'a> {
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
