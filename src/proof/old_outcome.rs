//! What the runs on the old source show about one test.

use super::old_source::OldSourceRuns;
use super::test_diff::tests_in;
use crate::runner::{SuiteErrorKind, TestCase, TestFailureKind};
use crate::testing::{SuiteRun, TestOutcome, TestResults, is_about};
use crate::text::path::file_name;
use crate::text::words::has_phrase;

/// The way in which a test failed on the old source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Red {
    WrongResult,
    /// It shows that code was missing, and not that the test checks what that code does.
    MissingCode,
}

/// Whether a test was seen to fail on the old source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OnOldSource {
    Red(Red),
    NotRed,
    Unknown,
}

impl OldSourceRuns<'_> {
    /// `home` is the file that the test is in, if that is known.
    pub fn judge(&self, case: &TestCase, home: Option<&str>, is_opaque: bool) -> OnOldSource {
        let mut lacks_helper = false;
        for round in &self.rounds {
            let is_home = |path: &str| Some(path) == home;
            match round.results.outcome_of(case) {
                TestOutcome::Passed | TestOutcome::Skipped => return OnOldSource::NotRed,
                TestOutcome::Failed(failed) => {
                    return OnOldSource::Red(how_it_failed(failed, is_opaque || lacks_helper));
                }
                TestOutcome::DidNotLoad(_) => return OnOldSource::Red(Red::MissingCode),
                TestOutcome::NotRun(_) => {}
            }
            if round.results.load_errors().any(|it| home.is_some_and(|home| is_about(it, home))) {
                return OnOldSource::Red(Red::MissingCode);
            }
            if round.blockers.iter().any(|file| is_home(&file.path)) {
                return self.red_if(self.ends_cleanly());
            }
            // A file of the test side in which no test can be told is a helper.
            lacks_helper |= round.blockers.iter().any(|file| tests_in(&file.new).is_empty());
        }
        // The runner names no file, and the test went when the blockers did.
        let lost_tests =
            self.rounds.iter().flat_map(|it| &it.blockers).any(|it| it.changes_tests());
        self.red_if(home.is_none() && lost_tests && self.ends_cleanly())
    }

    /// Whether a runner that Karajan knows exited by itself in the middle of the first round, with
    /// this file or test in its output. One test did that, and the others are unknown.
    pub fn exited_in(&self, case: &TestCase, home: Option<&str>) -> bool {
        let Some((first, home)) = self.rounds.first().zip(home) else { return false };
        let names_it =
            |text: &str| has_phrase(text, &case.name) || has_phrase(text, file_name(home));
        let has_exited = |run: &SuiteRun| {
            let (Some(suite), Some(end)) = (&run.suite, &run.report.suite_error) else {
                return false;
            };
            end.kind == SuiteErrorKind::Unexplained
                && suite.can_select()
                && suite.covers(home)
                && (names_it(&end.output) || names_it(&end.message))
        };
        !first.results.outcome_of(case).is_reported() && first.results.runs().iter().any(has_exited)
    }

    fn red_if(&self, is_shown: bool) -> OnOldSource {
        if is_shown { OnOldSource::Red(Red::MissingCode) } else { OnOldSource::Unknown }
    }
}

pub(super) fn how_it_failed(failed: &TestCase, is_unclear: bool) -> Red {
    use TestFailureKind::*;
    match failed.failure_kind() {
        Assertion | Error | Unknown if !is_unclear => Red::WrongResult,
        _ => Red::MissingCode,
    }
}

/// Why one of the change's tests that is not red was not seen to pass on the old source either.
pub(super) fn explain_no_red(case: &TestCase, on_old_source: &TestResults) -> Option<String> {
    let cause = match (on_old_source.outcome_of(case), on_old_source.suite_error()) {
        (TestOutcome::Passed | TestOutcome::Failed(_), _) => return None,
        (TestOutcome::Skipped, _) => "It is skipped there: make it fail instead.".to_owned(),
        (_, Some(error)) if error.kind == SuiteErrorKind::Killed => format!(
            "A signal is never red, so the fix of a crash needs its red waived, as a refactor \
             does. There, {}",
            error.message
        ),
        (_, Some(error)) => format!("There, {}", error.message),
        (_, None) => match on_old_source.load_errors().next() {
            Some(error) => format!("Other code does not load there: {}", error.cause()),
            None => "The runner does not find it there, or skips its file.".to_owned(),
        },
    };
    Some(format!("{} did not run on the old source, so it was not seen to fail. {cause}", case.id))
}
