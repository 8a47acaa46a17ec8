//! Why a run did not report every test, judged by how it ended and by what it printed.

use std::sync::LazyLock;

use regex::Regex;

use super::script::Stop;
use super::{TestReport, TestStatus, Trouble, TroubleKind, cause, report};
use crate::process::Ending;

const QUOTED_OUTPUT: usize = 1500;

/// How a runner, a shell or make says that a signal ended a process that it had started.
const DEATHS: &[&str] = &[
    r"^(Segmentation fault|Bus error|Killed|Aborted|Illegal instruction)( \(core dumped\))?$",
    r"^g?make.*: \*\*\* .*(Segmentation fault|Bus error|Killed|Abort|Illegal|Error 1(3[0-9]|43))",
    r"process didn't exit successfully: .*\(signal: |Process Exit Code: 1(3[0-9]|43)",
    r"^\s*[0-9]+ - .* \((SEGFAULT|ILLEGAL|NUMERICAL|Subprocess (aborted|killed|terminated))\)",
    r"^Fatal Python error: (Segmentation|Aborted|Bus)|Worker exited unexpectedly",
    r"^npm (error|ERR!) signal SIG",
];
/// The same, as the first line of what a runner reports as a test's failure.
const FATAL_FAILURES: &[&str] = &[
    r"^(SEGFAULT|ILLEGAL|NUMERICAL|Bus error|SIG[A-Z]+|Subprocess (aborted|killed|terminated))$",
    r"^(process )?aborted with signal|^Test executable failed \(signal: ",
    r"worker '[^']*' crashed while running",
];
const MISSING_DEPENDENCIES: &[&str] = &[
    r"^[^ ]*python[^ ]*: No module named |Error importing plugin|Missing required plugins",
    r"error: unrecognized arguments: --(cov|reruns|timeout|benchmark)|Couldn't import Django",
    r"No module named 'django'|Failed to spawn: |npx canceled due to missing packages",
    r"Cannot find (module|package) '[@a-z]|MISSING DEPENDENCY",
    r"(Preset|Test environment|Module) [@a-z][^ ]* .*(not|cannot be) found",
    r"^error: (no such command|no matching package|failed to (download|get) )",
    r"module lookup disabled|missing go.sum entry|^go: .*(dial tcp|toolchain not available)",
    r"Could not resolve dependencies|dependencies could not be resolved",
];

fn any_line(forms: &[&str]) -> Regex {
    Regex::new(&format!("(?m){}", forms.join("|"))).expect("a valid pattern")
}

pub fn shows_death(output: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| any_line(DEATHS));
    SIGNS.is_match(output)
}

pub fn is_fatal_failure(message: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| any_line(FATAL_FAILURES));
    message.trim_start().lines().next().is_some_and(|line| SIGNS.is_match(line))
}

/// For the output of a known runner that reported nothing. What a test file fails to import is a
/// load error there, so what is missing here is something that the runner itself needs.
pub fn shows_missing_dependency(output: &str) -> bool {
    static SIGNS: LazyLock<Regex> = LazyLock::new(|| any_line(MISSING_DEPENDENCIES));
    SIGNS.is_match(output)
}

/// A shell exits with 128 plus the number of the signal that ended its command.
fn signal_in(code: i32) -> Option<i32> {
    code.checked_sub(128).filter(|signal| (1..32).contains(signal))
}

/// The kind of trouble that the ending alone shows, if any.
pub fn kind_of(ending: Ending) -> Option<TroubleKind> {
    match ending {
        Ending::TimedOut => Some(TroubleKind::TimedOut),
        Ending::Exited(126 | 127) => Some(TroubleKind::NotInstalled),
        Ending::Exited(code) => signal_in(code).map(|_| TroubleKind::Killed),
        _ => Some(TroubleKind::Killed),
    }
}

/// For a run that ended at a step before its tests.
pub fn of_stop(stop: &Stop, ending: Ending, output: String) -> Trouble {
    let kind = kind_of(ending).unwrap_or(match ending {
        _ if shows_death(&output) => TroubleKind::Killed,
        Ending::Exited(0) => TroubleKind::Unexplained,
        _ => TroubleKind::BuildFailed,
    });
    described(kind, &format!("`{}` {ending} before the tests could run", stop.command), output)
}

/// For a run whose tests began. `None` if the report is whole and explains the ending.
pub fn of_run(report: &TestReport, ending: Ending, output: String) -> Option<Trouble> {
    let failures = report.cases.iter().filter(|case| case.status == TestStatus::Failed).count();
    let reported = report.trouble.as_ref();
    let by_ending = kind_of(ending).filter(|kind| match (ending, kind) {
        (_, TroubleKind::NotInstalled) => report.cases.is_empty(),
        // mocha, for one, exits with the number of failures.
        (Ending::Exited(code), _) => usize::try_from(code).is_ok_and(|code| failures < code),
        _ => true,
    });
    let reason = match (by_ending, reported) {
        (Some(TroubleKind::NotInstalled), _) => {
            format!("a program is not installed or cannot be run: the test command {ending}")
        }
        (Some(_), _) => match ending {
            Ending::Exited(code) => {
                format!("the test command {}", signal_in(code).map_or(ending, Ending::Signalled))
            }
            _ => format!("the test command {ending}"),
        },
        (None, Some(trouble)) => {
            format!("{}: the test command {ending}", report::bounded(&trouble.message))
        }
        _ if ending == Ending::Exited(0) || report.explains_a_failure() => return None,
        _ => format!("no test failed, yet the test command {ending}"),
    };
    let kind = by_ending.or(reported.map(|trouble| trouble.kind));
    let kind = match kind.unwrap_or(TroubleKind::Unexplained) {
        TroubleKind::Unexplained if shows_death(&output) => TroubleKind::Killed,
        kind => kind,
    };
    Some(described(kind, &reason, output))
}

fn described(kind: TroubleKind, reason: &str, output: String) -> Trouble {
    // An error that was printed before a hang or a crash need not be its cause.
    let has_cause = !matches!(kind, TroubleKind::TimedOut | TroubleKind::Killed);
    let cause = cause::error_in(&output).filter(|_| has_cause);
    let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
    let start = output.ceil_char_boundary(output.len().saturating_sub(QUOTED_OUTPUT));
    let message = match output.get(start..).unwrap_or_default().trim() {
        "" => format!("{reason}; it printed nothing"),
        tail => format!("{reason}{cause}; its output ends:\n{tail}"),
    };
    Trouble { kind, message, output }
}

#[cfg(test)]
mod tests {
    use super::super::TestCase;
    use super::TroubleKind::*;
    use super::*;

    fn kind(report: &TestReport, ending: Ending) -> Option<TroubleKind> {
        of_run(report, ending, String::new()).map(|trouble| trouble.kind)
    }

    #[test]
    fn only_a_reported_failure_explains_a_failing_exit_code() {
        let mut report = TestReport::default();
        assert_eq!(kind(&report, Ending::Exited(0)), None);
        assert_eq!(kind(&report, Ending::Exited(1)), Some(Unexplained));
        assert_eq!(kind(&report, Ending::Exited(127)), Some(NotInstalled));
        report.add_load_error(None, "no such module", false);
        assert_eq!(kind(&report, Ending::Exited(1)), None);
        assert_eq!(kind(&report, Ending::Signalled(9)), Some(Killed));
        assert_eq!(kind(&report, Ending::TimedOut), Some(TimedOut));
        report.distrust("no report");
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
        let trouble = of_run(&TestReport::default(), Ending::Exited(2), output).unwrap();
        assert!(trouble.message.lines().next().unwrap().contains("a.c:1:5: error: no `tax`"));
    }
}
