//! What the coder adds to the test side must not stand in for its code, or for the writer's tests.

use std::collections::HashSet;

use super::test_diff::tests_in;
use super::{Fault, Prover};
use crate::change::ChangedFile;
use crate::config::Role;
use crate::error::Result;
use crate::runner::{TestCase, TestStatus};
use crate::testing::{TestRequest, TestResults};
use crate::workspace::TreeId;

impl Prover<'_, '_> {
    /// The coder may add test code, but the writer's tests must pass without its help.
    pub(super) fn check_frozen_tests(&mut self, after: &TestResults) -> Result<()> {
        let Some(frozen) = self.claim.frozen else { return Ok(()) };
        let by_coder = self.context.change(frozen, self.claim.tree)?;
        // New snapshots, fixtures and empty files stay: it is code that could patch what tests see.
        let has_code = |file: &&ChangedFile| {
            file.changes_tests() && file.added_text().any(|(_, line)| !line.trim().is_empty())
        };
        let code: HashSet<_> =
            by_coder.files.iter().filter(has_code).map(ChangedFile::exact_path).collect();
        if code.is_empty() || !by_coder.frozen_edits(Role::Coder).is_empty() {
            return Ok(());
        }
        self.check_writers_tests_ran(frozen, after)?;
        let mut edits = by_coder.underlay(self.context.repository)?;
        edits.retain(|(path, _)| code.contains(path.as_path()));
        let tree = self.context.edit_tree(self.claim.tree, &edits)?;
        let request = TestRequest::new("the tests without those that the coder added", &tree);
        let results = self.run(request.with_ids_of(after))?;
        let needs_help =
            |message| format!("It needs the test code that the coder added.\n{message}");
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

    /// With tests of its own to show, a coder could leave the writer's skipped or uncompiled.
    fn check_writers_tests_ran(&mut self, frozen: &TreeId, after: &TestResults) -> Result<()> {
        let by_writer = self.context.change(self.claim.start, frozen)?;
        let mut unrun = Vec::new();
        for file in by_writer.files.iter().filter(|file| file.changes_test_side()) {
            let (old, new) = (tests_in(&file.old), tests_in(&file.new));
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
