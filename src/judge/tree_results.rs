//! The test results on one tree, in the form in which a run stores them.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::languages::Suite;
use crate::testing::TestResults;

/// The suites of one tree, and every test's outcome on it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TreeResults {
    pub suites: Vec<Suite>,
    pub results: TestResults,
    /// Whether the results come from an earlier command. The machine may have changed since.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_recalled: bool,
    /// Whether the tree's tests cannot run, so that the change must repair them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_broken: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<UncheckedSuite>,
    /// How long the suites took. `None` in results that were stored in format 1.
    #[serde(default)]
    pub duration_ms: Option<u64>,
}

/// A suite that was found and cannot be run here.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UncheckedSuite {
    pub suite: Suite,
    pub reason: String,
}

impl TreeResults {
    pub(super) fn set_results(&mut self, results: TestResults, duration: Option<Duration>) {
        self.results = results;
        self.duration_ms = duration.and_then(|it| u64::try_from(it.as_millis()).ok());
    }

    /// How long the suites took, if that is known.
    pub fn duration(&self) -> Option<Duration> {
        self.duration_ms.map(Duration::from_millis)
    }

    /// Removes a suite and its results, and keeps the reason for the evidence's list of what was
    /// not checked.
    pub fn mark_unchecked(&mut self, suite: &Suite, reason: String) {
        tracing::debug!("the suite `{}` is not checked: {reason}", suite.command);
        self.suites.retain(|other| other != suite);
        self.results = self.results.without_suite(suite);
        self.unchecked.push(UncheckedSuite { suite: suite.clone(), reason });
    }
}

impl Display for UncheckedSuite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the suite `{}`: {}", self.suite.typed_from(""), self.reason)
    }
}
