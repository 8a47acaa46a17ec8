//! Classifies a test's failure by its message and by what its runner says.

use serde::{Deserialize, Serialize};

use super::{ErrorPatternKind::*, ErrorPatterns, TestCase, exception_class};

/// The way in which a test failed. It tells a wrong result from code that is not there yet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestFailureKind {
    /// The test ran its code, and the result was not the expected one.
    Assertion,
    /// The test names a module, a function or an argument that does not exist.
    MissingCode,
    /// The code is there, and says that it is not implemented.
    NotImplemented,
    /// Any other exception, in the test or in its set-up.
    Error,
    /// Neither the runner nor the message says how the test failed.
    Unknown,
}

impl ErrorPatterns {
    /// How a test failed. This goes by the cause where it can, because the rest of a message quotes
    /// source, which may hold any word.
    pub fn failure_kind(&self, case: &TestCase) -> TestFailureKind {
        use TestFailureKind::*;
        let cause = self.cause_of(&case.message);
        let first_shown = |patterns: &[(_, TestFailureKind)], text: &str| {
            patterns.iter().find(|(pattern, _)| self.shows(*pattern, text)).map(|(_, kind)| *kind)
        };
        let causes = [
            (AssertionCause, Assertion),
            (MissingCodeCause, MissingCode),
            (NotImplementedCause, NotImplemented),
            (ErrorCause, Error),
        ];
        let by_sign = first_shown(&causes, &cause);
        // A bare `Error:` is also how assertion libraries begin their messages.
        let is_exception = |class| class != "Error" || case.reported_kind.is_none();
        let by_class = || exception_class(&cause).is_some_and(is_exception).then_some(Error);
        let lines = [(AssertionLine, Assertion), (ErrorLine, Error)];
        let by_line = || case.message.lines().find_map(|line| first_shown(&lines, line));
        by_sign.or_else(by_class).or_else(by_line).or(case.reported_kind).unwrap_or(Unknown)
    }
}
