//! An old test that passed and no longer runs must be retired, or live on under another name.

use super::test_diff::{TestDiff, case_of, seems_to_hold};
use super::{Fault, Prover, Retirement};
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::testing::{NotRun, TestOutcome, TestRequest, files_of};

impl Prover<'_, '_> {
    /// Objects to each old test that passed and is now gone, skipped or expected to fail.
    pub(super) fn check_missing(&mut self, diff: &TestDiff) -> Result<()> {
        let (mut edited_away, mut untouched) = (Vec::new(), Vec::new());
        for pair in &diff.matches {
            let is_gone = pair.new.is_none_or(|new| new.status == TestStatus::Skipped)
                || diff.is_inverted(pair);
            if !is_gone || !pair.old.is_passed() || self.retire(pair.old) {
                continue;
            }
            if diff.is_in_altered_file(pair.old) {
                edited_away.push(pair.old);
            } else {
                untouched.push(pair.old);
            }
        }
        for case in self.without_renamed(edited_away, diff)? {
            let detail = "It passed before the change, and no new test takes its place.";
            self.object(Fault::Removed, &case.id, detail);
        }
        self.check_silenced(&untouched)
    }

    /// Objects to the tests that stopped running although their files were not altered. They are
    /// first run again without the change, since the baseline may be from another day.
    fn check_silenced(&mut self, untouched: &[&TestCase]) -> Result<()> {
        if untouched.is_empty() {
            return Ok(());
        }
        let files = files_of(untouched.iter().copied());
        let request = TestRequest::new("the same tests without the change", self.claim.step_base)
            .for_probe("baseline");
        let mut afresh = self.run(request.files(files.as_deref()))?;
        if !untouched.iter().all(|case| afresh.outcome_of(case).is_passed()) {
            // A test may skip itself unless an earlier one has prepared something.
            afresh = self.run(request)?;
        }
        for case in untouched {
            match afresh.outcome_of(case) {
                // The test comes and goes by itself, or it has a new id in each run.
                TestOutcome::Skipped | TestOutcome::NotRun(NotRun::Absent) => {
                    self.evidence().flaky.push(case.id.clone());
                }
                _ => {
                    let detail = "It passed before the change. Now it is skipped or not found.";
                    self.object(Fault::Silenced, &case.id, detail);
                }
            }
        }
        Ok(())
    }

    /// Looks for removed tests in the text of the files, for suites that give only an exit code.
    pub(super) fn check_text_of_exit_code_suites(&mut self, diff: &TestDiff) {
        let suites = self.context.tests.suites;
        for suite in suites.iter().filter(|suite| !suite.is_per_test()) {
            let caveat =
                format!("`{}` gives only an exit code, not each test's result", suite.command);
            self.evidence().caveats.push(caveat);
        }
        for (file, item) in diff.vanished_items() {
            let mut covering = suites.iter().filter(|suite| suite.covers(&file.path)).peekable();
            if covering.peek().is_some() && covering.all(|suite| !suite.is_per_test()) {
                let case = case_of(&file.path, item);
                if !self.retire(&case) {
                    self.object(Fault::Removed, case.id, "");
                }
            }
        }
    }

    /// Whether the claim retires this test. If so, the retirement is added to the evidence.
    pub(super) fn retire(&mut self, case: &TestCase) -> bool {
        let is_in = |path: &str| match &case.file {
            Some(file) => file == path,
            None => self.change.file(path).is_some_and(|it| seems_to_hold(it, &it.old, case)),
        };
        let entry = Retirement::find(self.claim.retired, case, is_in);
        let is_retired = entry.is_some();
        self.evidence().retired.extend(entry);
        is_retired
    }
}
