//! Green: on the delivered tree, the change's own tests pass and so does every test that passed.

use super::test_diff::TestDiff;
use super::{Fault, Prover};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestStatus};
use crate::testing::TestResults;

impl Prover<'_, '_> {
    /// Objects unless the delivered tree is green, and records what passed in the evidence.
    pub(super) fn check_green(&mut self, diff: &TestDiff) -> Result<()> {
        let after = diff.after;
        self.object_to_load_errors(after);
        self.object_to_suite_errors(after);
        if !self.holds() {
            for case in after.new_failures(self.claim.before) {
                self.object(Fault::Failing, &case.id, &case.message);
            }
            return Ok(());
        }
        self.evidence().passed = after.passed().count();
        let commands = after.passed().filter(|it| self.is_exit_code_only(it));
        self.evidence().passed_commands = commands.map(|case| case.id.clone()).collect();
        after.load_errors().for_each(|it| self.note_old_failure(it.subject(), || it.cause()));
        self.check_failures(diff)?;
        // A crash hides the tests after it, so look for missing tests only if nothing failed.
        if self.holds() {
            self.find_company(diff)?;
            self.check_earlier_failures(diff)?;
            self.check_missing(diff)?;
            self.check_text_of_exit_code_suites(diff);
        }
        let skipped = diff.own.iter().filter(|case| case.status == TestStatus::Skipped);
        self.evidence().skipped = skipped.map(|case| case.id.clone()).collect();
        let only_skips = !diff.own.is_empty() && self.evidence().skipped.len() == diff.own.len();
        let nothing_passed = self.evidence().passed == 0 && self.change.has_source();
        let retires = !self.evidence().retired.is_empty();
        if self.holds() && (nothing_passed || (only_skips && !retires)) {
            self.object(Fault::NoTests, "", "A skipped or expected-to-fail test does not count.");
        }
        if self.holds() {
            self.check_script_steps(after);
        }
        Ok(())
    }

    /// Objects to each file that does not load, unless it did not load before and its tests are
    /// unchanged.
    pub(super) fn object_to_load_errors(&mut self, results: &TestResults) {
        let excuses = self.can_excuse_old_failures();
        for error in results.load_errors() {
            let file = error.file.as_deref().and_then(|path| self.change.file(path));
            let is_old = self.claim.before.has_load_error_like(error);
            if !(is_old && excuses) || file.is_some_and(ChangedFile::changes_tests) {
                self.object(Fault::DoesNotLoad, error.subject(), &error.message);
            }
        }
    }

    /// Objects to each suite that did not run to its end.
    pub(super) fn object_to_suite_errors(&mut self, results: &TestResults) {
        for error in results.suite_errors() {
            let is_build = error.kind == SuiteErrorKind::BuildFailed;
            let fault = if is_build { Fault::Build } else { Fault::Incomplete };
            self.object(fault, "", &error.message);
        }
    }

    /// Objects if the change breaks a command of the test script that is not a test, such as a
    /// linter.
    fn check_script_steps(&mut self, after: &TestResults) {
        for check in after.failed_checks() {
            if self.claim.before.failed_checks().any(|old| old.command == check.command) {
                self.evidence().not_checked.push(format!(
                    "`{}`, a step of the test script, fails without the change too",
                    check.command
                ));
            } else {
                self.object(Fault::ScriptCheck, &check.command, &check.output);
            }
        }
    }
}
