//! Checks that test code which the coder added does not stand in for its source, or for the test
//! writer's tests.

use super::{Fault, Objection, Prover};
use crate::change::ChangedFile;
use crate::config::Role;
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::testing::{TestRequest, TestResults};
use crate::workspace::TreeId;

/// The beginning of the detail of a test that fails without the coder's rows.
const NEEDS_ROWS: &str = "It needs the rows or the test code that the coder added.";

/// Whether a test passes only with rows that the coder added. Those are then no cases of their own,
/// but a part of what that test puts in or expects.
pub fn needs_coders_rows(objection: &Objection) -> bool {
    objection.detail.starts_with(NEEDS_ROWS)
}

impl Prover<'_, '_> {
    /// Objects if the test writer's tests pass only with the help of the coder's test code.
    pub(super) fn check_frozen_tests(&mut self, after: &TestResults) -> Result<()> {
        let Some(frozen_tree) = self.claim.frozen_tree else { return Ok(()) };
        let by_coder = self.context.change(frozen_tree, self.claim.tree)?;
        // Only code can patch what tests see, so new snapshots, fixtures and empty files stay.
        let has_code = |file: &ChangedFile| {
            let has_text = file.added_text().any(|(_, line)| !line.trim().is_empty());
            (file.changes_tests() && has_text) || by_coder.only_adds_rows(file)
        };
        let has_edits = || !by_coder.frozen_edits(Role::Coder, true).is_empty();
        if !by_coder.files.iter().any(has_code) || has_edits() {
            return Ok(());
        }
        self.check_writers_tests_ran(frozen_tree, after)?;
        let edits = by_coder.old_test_edits(self.context.repository, has_code)?;
        let tree = self.context.edit_tree(self.claim.tree, &edits)?;
        let request = TestRequest::new("the tests without those that the coder added", &tree);
        let results = self.run(request.with_ids_of(after))?;
        let has_rows = by_coder.files.iter().any(|file| by_coder.only_adds_rows(file));
        let why =
            if has_rows { NEEDS_ROWS } else { "It needs the test code that the coder added." };
        let needs_help = |message| format!("{why}\n{message}");
        // A manifest can name a file of the coder's tests, and fail to load without it.
        for error in results.new_load_errors(after).iter().filter(|it| it.file.is_some()) {
            self.object(Fault::DoesNotLoad, error.subject(), needs_help(&error.message));
        }
        let passed = |case: &&TestCase| after.outcome_of(case).is_passed();
        let failed: Vec<&TestCase> = results.failed().filter(passed).collect();
        for case in self.failing_again(&tree, after, failed)? {
            self.object(Fault::Failing, &case.id, needs_help(&case.message));
        }
        Ok(())
    }

    /// Objects if none of the test writer's tests passed. A coder that adds tests of its own could
    /// otherwise leave the writer's skipped or uncompiled.
    fn check_writers_tests_ran(&mut self, frozen_tree: &TreeId, after: &TestResults) -> Result<()> {
        let by_writer = self.context.change(self.claim.step_base, frozen_tree)?;
        let mut unrun = Vec::new();
        for file in by_writer.files.iter().filter(|file| file.changes_test_side()) {
            let (old, new) = (file.old_tests(), file.new_tests());
            let may_be_here = |case: &&TestCase| case.may_be_in(&file.path);
            let passed: Vec<&TestCase> = after.passed().filter(may_be_here).collect();
            let is_skipped = |name: &String| {
                after.with(TestStatus::Skipped).filter(may_be_here).any(|case| case.name == *name)
                    && passed.iter().all(|case| case.name != *name)
            };
            for test in new.iter().filter(|test| old.iter().all(|it| it.body != test.body)) {
                if !passed.is_empty() && !is_skipped(&test.name) {
                    return Ok(());
                }
                unrun.push(format!("{} in {}", test.name, file.path));
            }
        }
        for test in unrun {
            self.object(Fault::Silenced, test, "None of the test writer's tests ran and passed.");
        }
        Ok(())
    }
}
