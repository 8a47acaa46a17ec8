//! How a test failed, as far as its runner and its message tell.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{TestCase, cause};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// The runner does not say.
    Unknown,
}

impl TestCase {
    /// Goes by the cause alone: the rest of a message quotes source, which may hold any word.
    pub fn failure_kind(&self) -> TestFailureKind {
        let cause = self.cause();
        let by_sign = SIGNS.iter().find(|(_, signs)| signs.is_match(&cause)).map(|(kind, _)| *kind);
        let by_class = || {
            // A bare `Error:` is also how assertion libraries begin their complaints.
            let class = cause::exception_class(&cause)?;
            (class != "Error" || self.reported_kind.is_none()).then_some(TestFailureKind::Error)
        };
        let by_form = || {
            self.message.lines().find_map(|line| match line {
                // `assert!` with a message of its own prints nothing but that message.
                _ if cause::is_rust_panic(line) => Some(TestFailureKind::Assertion),
                "Got:" | "Got nothing" => Some(TestFailureKind::Assertion),
                "Traceback (most recent call last):" => Some(TestFailureKind::Error),
                _ => line.starts_with("E   ").then_some(TestFailureKind::Error),
            })
        };
        let kind = by_sign.or_else(by_class).or_else(by_form);
        kind.or(self.reported_kind).unwrap_or(TestFailureKind::Unknown)
    }
}

const ASSERTION: &[&str] = &[
    r"^[^ ]*(Assert|ComparisonFailure|Expectation|MultipleFailures)[^ ]*( |$)",
    r"^(Error: )?(assert|expect)([ .(]|ion )|^Error: (Snapshot|expected) |^Failed asserting ",
    r"^Failed: [^T]|^Failed$|^\[XPASS|^unexpected success|did not panic as expected",
];
const MISSING_CODE: &[&str] = &[
    "NameError|ImportError|ModuleNotFoundError|NoSuchMethodError|NoMethodError",
    "AttributeError: (<?module|type object|'[^N]|'N[^o])",
    "unexpected keyword argument|positional arguments? but",
    "is not (a function|a constructor|defined)|Cannot find (module|package)",
    "does not provide an export named|Call to undefined (function|method)|Class .* not found",
    r"^error\[E04(25|32|33)\]|^error\[E0599\]",
];
const NOT_IMPLEMENTED: &[&str] =
    &["NotImplementedError|[Nn]ot (yet )?implemented|UnsupportedOperationException"];
const ERROR: &[&str] = &[
    r"^(panic|fatal error|error(\[[A-Z0-9]+\])?): |^the process ended while|^thrown: ",
    r"^called `(Option|Result)::unwrap|^index out of bounds|^attempt to |: (Os \{|NotPresent)",
    r"^test timed out after",
];

/// In the order in which they are tried.
static SIGNS: LazyLock<Vec<(TestFailureKind, Regex)>> = LazyLock::new(|| {
    let signs = [
        (TestFailureKind::Assertion, ASSERTION),
        (TestFailureKind::MissingCode, MISSING_CODE),
        (TestFailureKind::NotImplemented, NOT_IMPLEMENTED),
        (TestFailureKind::Error, ERROR),
    ];
    let compile = |signs: &[&str]| Regex::new(&signs.join("|")).expect("a valid pattern");
    signs.into_iter().map(|(kind, signs)| (kind, compile(signs))).collect()
});

#[cfg(test)]
mod tests {
    use super::super::{TestStatus, recordings};
    use super::TestFailureKind::*;
    use super::*;

    fn failed(message: &str) -> TestCase {
        TestCase::new("t", None, TestStatus::Failed, message)
    }

    /// The cause is the part of each message between `«` and `»`.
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
}
