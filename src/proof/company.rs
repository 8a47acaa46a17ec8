//! Decides how few tests can run in place of the change's own test files.
//!
//! A whole suite may be one file, so the rules pick single tests. A test that needs what an earlier
//! one left behind would then fail on any source, and seem red. So tests are picked only after they
//! were seen to pass by themselves with the change.

use std::collections::HashSet;
use std::sync::Arc;

use tracing::debug;

use super::Prover;
use super::test_diff::{TestDiff, TestLocation};
use crate::change::Change;
use crate::error::Result;
use crate::runner::{TestCase, TestStatus, WrittenName};
use crate::syntax::TestItem;
use crate::testing::{TestRequest, TestResults, files_of};

/// The other tests that have to run along with the change's own tests.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Company {
    Alone,
    /// The other tests of their files.
    #[default]
    Files,
    WholeSuite,
}

impl Prover<'_, '_> {
    /// Runs the change's own tests by themselves, unless the must-fail probe just has, and then with
    /// their files if they need those. Objects to a test that passes by itself only sometimes.
    pub(super) fn find_company(&mut self, diff: &TestDiff) -> Result<()> {
        let tests = &self.context.tests;
        let can_select = |case: &&TestCase| tests.suite_of(case).is_some_and(|it| it.can_select());
        let own: Vec<&TestCase> = diff.own_passing().filter(can_select).collect();
        if own.is_empty() {
            return Ok(());
        }
        let files = self.files_around(&own);
        let request = TestRequest::new("the new tests", self.claim.tree).files(files.as_deref());
        let request = request.with_ids_of(diff.after).as_control();
        // A skipped test cannot be picked, and has to be tried on the old source too.
        if diff.own.iter().all(|case| case.status != TestStatus::Skipped) {
            let first = self.run(request.cases(Some(&own)))?;
            let mut failed = own.clone();
            failed.retain(|it| {
                self.failed_alone.contains(&it.id) || !first.outcome_of(it).is_passed()
            });
            if failed.is_empty() {
                self.company = Company::Alone;
                return Ok(());
            }
            debug!("{} of the change's tests do not pass by themselves", failed.len());
            if first.was_narrowed() {
                let again = self.run(request.cases(Some(&own)).afresh())?;
                for case in failed {
                    let outcomes = [&first, &again].map(|results| results.outcome_of(case));
                    let has_failed =
                        self.failed_alone.contains(&case.id) || outcomes[0].is_failed();
                    if has_failed && outcomes.iter().any(|it| it.is_passed()) {
                        self.object_to_flaky(case);
                    }
                    self.failed_alone.insert(case.id.clone());
                }
            }
        }
        // A failure in this run enters the history, where `check_earlier_failures` finds it.
        self.run(request).map(drop)
    }

    /// Runs just these tests of a request. If one does not pass, it may need the others, and so all
    /// the request's tests run.
    pub(super) fn run_alone_first(
        &mut self,
        request: TestRequest,
        cases: &[&TestCase],
    ) -> Result<Arc<TestResults>> {
        if !is_most_of(self.claim.before, cases) {
            let alone = self.run(request.cases(Some(cases)))?;
            if !alone.was_narrowed() || cases.iter().all(|it| alone.outcome_of(it).is_passed()) {
                return Ok(alone);
            }
        }
        self.run(request)
    }

    /// These tests, if they can be picked from their files because they pass by themselves.
    pub(super) fn picks<'s, 't>(
        &self,
        cases: &'s [&'t TestCase],
        diff: &TestDiff,
    ) -> Option<&'s [&'t TestCase]> {
        let own: HashSet<_> = diff.own.iter().map(|case| case.key()).collect();
        let are_own = cases.iter().all(|case| own.contains(&case.key()));
        (self.company == Company::Alone && are_own).then_some(cases)
    }

    /// The files of these tests, or `None` if the whole suite has to run.
    pub(super) fn files_to_run<'t>(
        &self,
        cases: impl Iterator<Item = &'t TestCase>,
    ) -> Option<Vec<String>> {
        if self.company == Company::WholeSuite { None } else { files_of(cases) }
    }

    /// The files of these tests, and the other changed test files, which may affect them. `None` if
    /// the whole suite has to run.
    pub(super) fn files_around(&self, cases: &[&TestCase]) -> Option<Vec<String>> {
        let files = self.files_to_run(cases.iter().copied())?;
        Some([files, self.change.test_files()].concat())
    }
}

/// Whether these are so many of the tests that all may as well run.
pub(super) fn is_most_of(all: &TestResults, cases: &[&TestCase]) -> bool {
    2 * cases.len() > all.cases().count()
}

/// The tests that the change writes or edits, as the text of their files shows them.
pub(super) fn written_tests(change: &Change) -> impl Iterator<Item = TestLocation<'_>> {
    change.changed_tests().flat_map(|file| {
        let identity = |it: &TestItem| (it.scope.clone(), it.name.clone(), it.body);
        let old: HashSet<_> = file.old_tests().iter().map(identity).collect();
        let written = file.new_tests().iter().filter(move |it| !old.contains(&identity(it)));
        written.map(move |item| (file, item))
    })
}

/// The names by which a runner can pick [`written_tests`] before it has reported them.
pub(super) fn written_names(change: &Change) -> Vec<WrittenName> {
    let name = |(file, item): TestLocation| WrittenName {
        file: file.path.clone(),
        name: item.name.clone(),
    };
    written_tests(change).map(name).collect()
}
