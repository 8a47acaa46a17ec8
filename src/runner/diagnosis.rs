//! Works out why a test run did not report every test, from how it ended and from what it printed.

use super::SuiteErrorKind::{self, *};
use super::{ErrorPatterns, SuiteError, TestReport, clip_message};
use crate::process::Ending;

/// The bytes from the end of the output that an error's message quotes.
const QUOTED_OUTPUT: usize = 1500;

/// Reads an exit code above 128 as a signal, since that is how a shell reports one.
fn as_signal(ending: Ending) -> Ending {
    match ending {
        Ending::Exited(code @ 129..160) => Ending::Signalled(code - 128),
        _ => ending,
    }
}

/// The kind of error that the ending alone shows, if any.
pub fn kind_of(ending: Ending) -> Option<SuiteErrorKind> {
    match as_signal(ending) {
        Ending::TimedOut => Some(TimedOut),
        Ending::Exited(126 | 127) => Some(NotInstalled),
        Ending::Exited(_) => None,
        _ => Some(Killed),
    }
}

/// The error of a test run that ended at a command before its tests. `died` is whether the output
/// says that a signal ended a process.
pub fn of_stop(command: &str, ending: Ending, died: bool) -> SuiteError {
    let kind = kind_of(ending).unwrap_or(match ending {
        _ if died => Killed,
        Ending::Exited(0) => Unexplained,
        _ => BuildFailed,
    });
    SuiteError::new(kind, format!("`{command}` {ending} before the tests could run"))
}

/// The error of a test run whose tests began, or `None` if the report is complete and explains the
/// ending. `died` tells whether the output says that a signal ended a process.
pub fn of_run(report: &TestReport, ending: Ending, died: impl Fn() -> bool) -> Option<SuiteError> {
    let failures = report.cases.iter().filter(|case| case.is_failed()).count();
    let reported = report.suite_error.as_ref();
    let by_ending = kind_of(ending).filter(|kind| match (ending, kind) {
        (_, NotInstalled) => report.cases.is_empty(),
        // mocha, for one, exits with the number of failures.
        (Ending::Exited(code), _) => usize::try_from(code).is_ok_and(|code| failures < code),
        _ => true,
    });
    let reason = match (by_ending, reported) {
        (Some(NotInstalled), _) => {
            format!("a program is not installed or cannot be run: the test command {ending}")
        }
        (Some(_), _) => format!("the test command {}", as_signal(ending)),
        (None, Some(error)) => {
            format!("{}: the test command {ending}", clip_message(&error.message))
        }
        _ if ending == Ending::Exited(0) || report.explains_a_failure() => return None,
        _ => format!("no test failed, yet the test command {ending}"),
    };
    let kind = by_ending.or(reported.map(|error| error.kind)).filter(|kind| *kind != Unexplained);
    Some(SuiteError::new(kind.unwrap_or_else(|| if died() { Killed } else { Unexplained }), reason))
}

/// Adds the cause that the output shows, and the end of that output, to the error's message.
pub fn with_output(error: SuiteError, output: String, errors: &ErrorPatterns) -> SuiteError {
    let SuiteError { kind, message: reason, .. } = error;
    // An error that was printed before a hang or a crash need not be its cause.
    let has_cause = !matches!(kind, TimedOut | Killed);
    let cause = errors.error_in(&output).filter(|_| has_cause);
    let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
    let start = output.ceil_char_boundary(output.len().saturating_sub(QUOTED_OUTPUT));
    let message = match output.get(start..).unwrap_or_default().trim() {
        "" => format!("{reason}; it printed nothing"),
        tail => format!("{reason}{cause}; its output ends:\n{tail}"),
    };
    SuiteError { kind, message, output }
}

#[cfg(test)]
mod tests {
    use super::super::{TestCase, TestStatus, recordings::context};
    use super::*;

    fn kind(report: &TestReport, ending: Ending) -> Option<SuiteErrorKind> {
        of_run(report, ending, || false).map(|error| error.kind)
    }

    #[test]
    fn only_a_reported_failure_explains_a_failing_exit_code() {
        let mut report = TestReport::default();
        assert_eq!(kind(&report, Ending::Exited(0)), None);
        assert_eq!(kind(&report, Ending::Exited(1)), Some(Unexplained));
        assert_eq!(kind(&report, Ending::Exited(127)), Some(NotInstalled));
        report.add_load_error(None, "no such module", false, &context());
        assert_eq!(kind(&report, Ending::Exited(1)), None);
        assert_eq!(kind(&report, Ending::Signalled(9)), Some(Killed));
        assert_eq!(kind(&report, Ending::TimedOut), Some(TimedOut));
        report.record_error("no report");
        assert_eq!(kind(&report, Ending::Exited(0)), Some(Unexplained));
    }

    #[test]
    fn a_count_of_failures_is_not_a_signal() {
        let mut report = TestReport::default();
        report.cases.resize(137, TestCase::new("t", None, TestStatus::Failed, ""));
        assert_eq!(kind(&report, Ending::Exited(137)), None);
        assert_eq!(kind(&report, Ending::Exited(139)), Some(Killed));
    }

    #[test]
    fn the_message_begins_with_the_first_error() {
        let output = format!("a.c:1:5: error: no `tax`\n{}", "note: more\n".repeat(500));
        let error = of_run(&TestReport::default(), Ending::Exited(2), || false).unwrap();
        let error = with_output(error, output, context().errors);
        assert!(error.message.lines().next().unwrap().contains("a.c:1:5: error: no `tax`"));
    }
}
