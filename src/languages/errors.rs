//! Puts the error patterns of all languages together, and hands them to `runner`, which knows no
//! language.

use std::path::Path;
use std::sync::LazyLock;

use super::test_rules;
use crate::process::Environment;
use crate::runner::{
    ErrorPatterns, LoadError, ShownErrors, SuiteContext, TestCase, TestFailureKind,
};

static ERRORS: LazyLock<ErrorPatterns> = LazyLock::new(|| ErrorPatterns::new(test_rules()));

/// The context for finding and running suites in the folder `dir` of the checkout at `root`.
pub fn suite_context(root: &Path, dir: &str, env: Environment) -> SuiteContext {
    SuiteContext::new(root, dir, env, &ERRORS)
}

/// The record for a text that has shown no error yet.
pub fn no_errors_shown() -> ShownErrors {
    ShownErrors::new(&ERRORS)
}

impl TestCase {
    /// The line that says why the test failed. It is empty if the runner gave no message.
    pub fn cause(&self) -> String {
        ERRORS.cause_of(&self.message)
    }

    /// How the test failed, as far as its runner and its message tell.
    pub fn failure_kind(&self) -> TestFailureKind {
        ERRORS.failure_kind(self)
    }
}

impl LoadError {
    /// The line that says why the file did not load.
    pub fn cause(&self) -> String {
        ERRORS.cause_of(&self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::TestFailureKind::*;
    use crate::runner::size::ReportSize;
    use crate::runner::{TestReport, TestStatus, recordings};

    fn context() -> SuiteContext {
        suite_context(Path::new("/project"), "", Environment::default())
    }

    fn failed(message: &str) -> TestCase {
        TestCase::new("t", None, TestStatus::Failed, message)
    }

    /// Failure messages with their kinds. The cause is the part of each message between `«` and
    /// `»`.
    const MESSAGES: &[(TestFailureKind, &str)] = &[
        (Assertion, "t.py:2: in test_a\n    assert f(NameError) == 6\nE   «assert 5 == 6»\nE    +"),
        (Assertion, "t.py:2: in test_a\nE   «Failed: DID NOT RAISE <class 'ImportError'>»"),
        (MissingCode, "    assert c.mul()\nE   «AttributeError: module 'c' has no attribute 'm'»"),
        (Error, "    assert f().a\nE   «AttributeError: 'NoneType' object has no attribute 'a'»"),
        (Error, "E   ImportError: a\n\nDuring handling:\nt.py:4: in f\nE   «shop.Closed: b»"),
        (Error, "E     File \"t.py\", line 1\nE       def (\nE   «SyntaxError: invalid syntax»"),
        (Error, "file t.py, line 1\n  def test_a(db):\nE       «fixture 'db' not found»\n>  a"),
        (
            MissingCode,
            "ImportError: Failed to import test module: t\nTraceback (most recent call last):\n  \
             File \"t.py\", line 1\n    import a\n«ModuleNotFoundError: No module named 'a'»",
        ),
        (
            Error,
            "Traceback (most recent call last):\n  File \"t.py\"\n    self.assertTrue(f())\n\
             «django.core.exceptions.ImproperlyConfigured: no settings»",
        ),
        (Assertion, "«Error: expect(received).toBe(expected)»\n\nExpected: \"TypeError\""),
        (Assertion, "«AssertionError [ERR_ASSERTION]: 'x is not defined' == 1»\n    at t.js:1"),
        (MissingCode, "«TypeError: calc.mul is not a function»\n    at assert.test.js:1"),
        (MissingCode, "● Test suite failed to run\n\n    «Cannot find module './a' from 't.js'»"),
        (Error, "«Error: connect ECONNREFUSED»\n    at assert.js:1"),
        (NotImplemented, "thread 'a' panicked at src/lib.rs:2:5:\n«not yet implemented»"),
        (Assertion, "thread 'a' panicked at src/lib.rs:2:5:\n«the sum is wrong»"),
        (Error, "thread 'a' panicked at a.rs:2:5:\n«called `Option::unwrap()` on a `None` value»"),
        (Error, "«panic: runtime error: index out of range»\n\ta_test.go:4 +0x1"),
        (Assertion, "«java.lang.AssertionError: expected:<5> but was:<1>»\n\tat A.a(A.java:3)"),
        (Error, "«java.lang.NullPointerException»\n\tat org.junit.Assert.a(A.java:3)"),
        (Unknown, "«make: *** [Makefile:2: test] Error 1»"),
    ];

    #[test]
    fn the_cause_decides_the_kind() {
        for (kind, marked) in MESSAGES {
            let case = failed(&marked.replace(['«', '»'], ""));
            let cause = marked.split(['«', '»']).nth(1).unwrap();
            assert_eq!((case.cause().as_str(), case.failure_kind()), (cause, *kind));
        }
    }

    #[test]
    fn the_runner_decides_where_the_message_does_not() {
        for (reported, message, kind) in [
            (Assertion, "a_test.go:13: got 4, want 5", Assertion),
            (Assertion, "a_test.go:13:\n\tError:  Not equal:\n\texpected: 1", Assertion),
            (Assertion, "KeyError: 'a'", Error),
            (Error, "no database", Error),
        ] {
            let case = TestCase { reported_kind: Some(reported), ..failed(message) };
            assert_eq!(case.failure_kind(), kind, "{message}");
        }
    }

    #[test]
    fn no_message_causes_a_panic() {
        let pieces = MESSAGES.iter().flat_map(|(_, message)| message.split_inclusive('\n'));
        recordings::check_noise(&Vec::from_iter(pieces), |text| _ = failed(text).failure_kind());
    }

    #[test]
    fn a_long_message_keeps_its_cause() {
        for frames in [1, 200] {
            let (frames, diff) = ("t.py:1: in f\n".repeat(frames), "E     - a line\n".repeat(200));
            let mut report = TestReport::default();
            let message = format!("{frames}E   assert 1 == 2\n{diff}");
            report.add_case(TestCase::new("t", None, TestStatus::Failed, &message), &context());
            assert_eq!(report.cases[0].cause(), "assert 1 == 2");
        }
    }

    #[test]
    fn late_failures_keep_their_cause_and_their_kind() {
        let size = ReportSize::full_of_messages();
        let mut report = TestReport { size, ..TestReport::default() };
        let message = format!("{}E   assert 1 == 2\n", "t.py:1: in f\n".repeat(100));
        report.add_case(TestCase::new("t", None, TestStatus::Failed, &message), &context());
        let case = &report.cases[0];
        assert_eq!(
            (&*case.cause(), case.failure_kind()),
            ("assert 1 == 2", TestFailureKind::Assertion)
        );
        assert!(case.message.len() < 100);
    }

    #[test]
    fn every_pattern_of_every_language_compiles_and_needs_some_text() {
        use crate::runner::ErrorPatternKind::*;
        let lines = [Diagnostic, Unfinished, Logged, Preamble, AssertionLine, ErrorLine];
        let causes = [AssertionCause, MissingCodeCause, NotImplementedCause, ErrorCause];
        for sign in [&lines[..], &causes, &[ProcessKilled, TestKilled, MissingDependency]].concat()
        {
            assert!(!ERRORS.shows(sign, ""), "{sign:?}");
        }
    }
}
