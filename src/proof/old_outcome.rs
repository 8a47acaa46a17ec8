//! Reads the runs on the old source, to say whether one test is red.

use super::old_source::OldSourceRuns;
use crate::runner::{SuiteErrorKind, TestCase, TestFailureKind};
use crate::testing::{SuiteRun, TestOutcome, TestResults, is_about};
use crate::text::path::file_name;
use crate::text::tokens::has_phrase;

/// The way in which a test failed on the old source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RedKind {
    /// The test ran the code, which gave a wrong result or an error.
    WrongResult,
    /// The test failed, and neither its message nor its runner says why.
    UnknownCause,
    /// The test may have failed only because code was missing. That does not show that it checks
    /// what the code does.
    MissingCode,
}

/// Whether a test was seen to fail on the old source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum OldOutcome {
    Red(RedKind),
    /// The test passed or was skipped.
    NotRed,
    /// The test has no result, and nothing shows that the missing change is the reason.
    Unknown,
}

impl OldSourceRuns<'_> {
    /// What the rounds show about one test. `test_file` is the test's file, if that is known.
    pub fn outcome_of(
        &self,
        case: &TestCase,
        test_file: Option<&str>,
        is_exit_code_only: bool,
    ) -> OldOutcome {
        let mut lacks_helper = false;
        for round in &self.rounds {
            match round.results.outcome_of(case) {
                TestOutcome::Passed | TestOutcome::Skipped => return OldOutcome::NotRed,
                TestOutcome::Failed(failed) => {
                    return OldOutcome::Red(how_it_failed(
                        failed,
                        is_exit_code_only || lacks_helper,
                    ));
                }
                TestOutcome::DidNotLoad(_) => return OldOutcome::Red(RedKind::MissingCode),
                TestOutcome::NotRun(_) => {}
            }
            let mut errors = round.results.load_errors();
            if test_file.is_some_and(|file| errors.any(|error| is_about(error, file))) {
                return OldOutcome::Red(RedKind::MissingCode);
            }
            if round.blockers.iter().any(|file| Some(file.path.as_str()) == test_file) {
                return self.red_if(self.ends_cleanly());
            }
            // A test-side file with no test in it is a helper, which later rounds lack.
            lacks_helper |= round.blockers.iter().any(|file| file.new_tests().is_empty());
        }
        // Where the runner names no files, a test that vanished with the blockers was in one.
        let lost_tests =
            self.rounds.iter().flat_map(|it| &it.blockers).any(|it| it.changes_tests());
        self.red_if(test_file.is_none() && lost_tests && self.ends_cleanly())
    }

    /// Whether a known runner exited by itself during the first round, without a result for this
    /// test and with the test or its file in its output. Which test made it exit is not known yet.
    pub fn exited_in(&self, case: &TestCase, test_file: Option<&str>) -> bool {
        let Some((first, test_file)) = self.rounds.first().zip(test_file) else { return false };
        let names_it =
            |text: &str| has_phrase(text, &case.name) || has_phrase(text, file_name(test_file));
        let has_exited = |run: &SuiteRun| {
            let (Some(suite), Some(end)) = (&run.suite, &run.report.suite_error) else {
                return false;
            };
            end.kind == SuiteErrorKind::Unexplained
                && suite.can_select()
                && suite.covers(test_file)
                && (names_it(&end.output) || names_it(&end.message))
        };
        !first.results.outcome_of(case).is_reported() && first.results.runs().iter().any(has_exited)
    }

    fn red_if(&self, is_shown: bool) -> OldOutcome {
        if is_shown { OldOutcome::Red(RedKind::MissingCode) } else { OldOutcome::Unknown }
    }
}

/// The kind of red that a failure is. `is_unclear` says that its message cannot be trusted to tell.
pub(super) fn how_it_failed(failed: &TestCase, is_unclear: bool) -> RedKind {
    use TestFailureKind::*;
    match failed.failure_kind() {
        Assertion | Error if !is_unclear => RedKind::WrongResult,
        Unknown if !is_unclear => RedKind::UnknownCause,
        _ => RedKind::MissingCode,
    }
}

/// The explanation for a test that neither passed nor failed on the old source, or else `None`.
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
