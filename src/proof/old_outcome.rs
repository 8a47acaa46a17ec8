//! Reads the test runs on the old source, to say whether one test is red.

use super::old_source::OldSourceRuns;
use super::test_diff::TestDiff;
use crate::languages::Suite;
use crate::runner::{SuiteErrorKind, TestCase, TestFailureKind};
use crate::testing::{SuiteRun, TestOutcome, TestResults, is_about, is_exit_code_only};
use crate::text::path::file_name;
use crate::text::tokens::has_phrase;

/// The way in which a test failed on the old source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RedKind {
    /// The test ran the code, which gave a wrong result or an error.
    WrongResult,
    /// The test may have failed only because code was missing. That does not show that it checks
    /// what the code does.
    MissingCode,
}

/// A test that passes with the change, and the way in which it failed on the old source.
pub(super) struct RedTest<'r> {
    pub case: &'r TestCase,
    pub kind: RedKind,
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

/// A new or edited test that passes with the change, and is tried on the old source.
pub(super) struct OwnTest<'s, 'r> {
    pub case: &'r TestCase,
    /// The test's file, if that is known.
    file: Option<&'s str>,
    /// Whether the case stands for a whole suite that gives only an exit code.
    is_exit_code_only: bool,
    /// What the old source has shown about the test so far.
    pub outcome: OldOutcome,
}

impl<'s, 'r> OwnTest<'s, 'r> {
    pub fn all_passing(diff: &'s TestDiff<'r>, suites: &[Suite]) -> Vec<Self> {
        let cases: Vec<&'r TestCase> = diff.own_passing().collect();
        let files = diff.files_of(&cases);
        let own_test = |(case, file)| Self {
            case,
            file,
            is_exit_code_only: is_exit_code_only(suites, case),
            outcome: OldOutcome::Unknown,
        };
        cases.into_iter().zip(files).map(own_test).collect()
    }
}

impl OldSourceRuns<'_> {
    /// What the rounds show about one test. The first round that says anything about it decides.
    pub fn outcome_of(&self, test: &OwnTest) -> OldOutcome {
        let mut lacks_helper = false;
        for round in &self.rounds {
            match round.results.outcome_of(test.case) {
                TestOutcome::Passed | TestOutcome::Skipped => return OldOutcome::NotRed,
                TestOutcome::Failed(failed) => {
                    let is_unclear = test.is_exit_code_only || lacks_helper;
                    return OldOutcome::Red(how_it_failed(failed, is_unclear));
                }
                TestOutcome::DidNotLoad(_) => return OldOutcome::Red(RedKind::MissingCode),
                TestOutcome::NotRun(_) => {}
            }
            if let Some(file) = test.file {
                if round.results.load_errors().any(|error| is_about(error, file)) {
                    return OldOutcome::Red(RedKind::MissingCode);
                }
                if round.blockers.iter().any(|blocker| blocker.path == file) {
                    return self.outcome_in_blocker();
                }
            }
            // A test-side file with no test in it is a helper, which later rounds lack.
            lacks_helper |= round.blockers.iter().any(|file| file.new_tests().is_empty());
        }
        // Where the runner names no files, a test that no round reported was in a blocker.
        let mut blockers = self.rounds.iter().flat_map(|round| &round.blockers);
        if test.file.is_none() && blockers.any(|file| file.changes_tests()) {
            return self.outcome_in_blocker();
        }
        OldOutcome::Unknown
    }

    /// The outcome of a test whose file was blamed for stopping a round. The test is red only if
    /// the blame was right, which shows in that the tests get to their end without the blockers.
    fn outcome_in_blocker(&self) -> OldOutcome {
        let red = OldOutcome::Red(RedKind::MissingCode);
        if self.ends_cleanly() { red } else { OldOutcome::Unknown }
    }

    /// Whether this test may have made the runner exit in the first round: a known runner exited by
    /// itself, gave no result for the test, and named the test or its file in its output.
    pub fn may_have_exited(&self, test: &OwnTest) -> bool {
        let (Some(first_round), Some(file)) = (self.rounds.first(), test.file) else {
            return false;
        };
        let names_test =
            |text: &str| has_phrase(text, &test.case.name) || has_phrase(text, file_name(file));
        let has_exited = |run: &SuiteRun| {
            let (Some(suite), Some(error)) = (&run.suite, &run.report.suite_error) else {
                return false;
            };
            error.kind == SuiteErrorKind::Unexplained
                && suite.can_select()
                && suite.covers(file)
                && (names_test(&error.output) || names_test(&error.message))
        };
        let results = &first_round.results;
        !results.outcome_of(test.case).is_reported() && results.runs().iter().any(has_exited)
    }
}

/// The kind of red that a failure shows. With `is_unclear`, the failure's message is not trusted,
/// and the failure counts as missing code.
pub(super) fn how_it_failed(failed: &TestCase, is_unclear: bool) -> RedKind {
    use TestFailureKind::*;
    match failed.failure_kind() {
        Assertion | Error | Unknown if !is_unclear => RedKind::WrongResult,
        _ => RedKind::MissingCode,
    }
}

/// Why a test neither passed nor failed on the old source. `None` if it did either.
pub(super) fn explain_no_result(case: &TestCase, on_old_source: &TestResults) -> Option<String> {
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
