//! Runs on the base those old tests of which the baseline does not know enough.
//!
//! The base's tests may only have been listed, or their results recalled from an earlier command.
//! That is enough for a test that passes with the change. Any test that could blame or excuse the
//! change is *in doubt*, and is run on the base now.

use std::collections::HashSet;
use std::sync::Arc;

use tracing::debug;

use super::company::is_most_of;
use super::subtests::OldSubtests;
use super::test_diff::{TestDiff, TestMatch};
use super::{Fault, Prover};
use crate::change::ChangedFile;
use crate::error::Result;
use crate::languages::TreeReader;
use crate::runner::{TestCase, TestFailureKind, TestStatus};
use crate::syntax::Syntax;
use crate::testing::{TestOutcome, TestRequest, TestResults, is_of};
use crate::text::path::file_name;
use crate::text::tokens::words;

/// The faults for which a change is blamed only after the whole suite was seen to run on the base.
/// The base may be broken in the same way, or have a failure that the change cures.
const NEED_A_BASELINE: [Fault; 7] = {
    use Fault::*;
    [Incomplete, DoesNotLoad, Build, ScriptCheck, NoTests, NeverRed, AssertsNothing]
};

impl Prover<'_, '_> {
    /// Whether this command has run every old test on the base.
    pub(super) fn is_baseline_measured(&self) -> bool {
        !self.claim.is_before_recalled && !self.claim.before.is_listing()
    }

    /// Whether an objection cannot stand until the whole suite has run on the base.
    pub(super) fn has_objection_that_needs_baseline(&self) -> bool {
        let mut faults = self.result.objections.iter().map(|it| it.fault);
        faults.any(|fault| NEED_A_BASELINE.contains(&fault)) && !self.is_baseline_measured()
    }

    /// The baseline, with fresh results for each old test that `after` leaves in doubt. `None` if
    /// only the whole suite can settle them.
    pub(super) fn settle_doubts(&mut self, after: &TestResults) -> Result<Option<TestResults>> {
        if self.is_baseline_measured() {
            return Ok(Some(self.claim.before.clone()));
        } else if !after.is_complete() || after.failed_checks().next().is_some() {
            return Ok(None);
        }
        let is_shared = self.context.edits_shared_test_side(self.change, self.claim.step_base)?;
        let OldSubtests { unchanged, doubted_parents: mut doubted } =
            self.old_subtests(after, is_shared)?;
        let before = self.claim.before.updated_by(unchanged);
        let diff = TestDiff::between(self.change, &before, after, self.context.tests.suites);
        let is_unchanged = |it: &TestCase| it.file.iter().all(|it| self.change.file(it).is_none());
        // The recalled results may lack a test that the base has on this machine today.
        if self.claim.is_before_recalled
            && diff.own.iter().any(|it| it.is_failed() && is_unchanged(it))
        {
            return Ok(None);
        }
        let in_doubt = diff.matches.iter().filter(|it| self.is_in_doubt(it, &diff, is_shared));
        // A runner is never asked to pick a test that is known as skipped.
        doubted
            .extend(in_doubt.map(|it| TestCase { status: TestStatus::Listed, ..it.old.clone() }));
        debug!("{} old tests are in doubt", doubted.len());
        let doubted: Vec<&TestCase> = doubted.iter().collect();
        if is_most_of(&before, &doubted) {
            return Ok(None);
        }
        let alone = self.run_on_base(&doubted)?;
        if !alone.is_complete() || !doubted.iter().all(|it| alone.outcome_of(it).is_reported()) {
            return Ok(None);
        }
        let (base, mut failed) =
            (TreeReader::new(self.context.repository, self.claim.step_base), Vec::new());
        for case in doubted {
            let outcome = alone.outcome_of(case);
            if outcome.is_failed()
                || (outcome == TestOutcome::Skipped && self.skips_by_shared_state(case, &base)?)
            {
                failed.push(case);
            }
        }
        let Some(in_order) = self.run_with_earlier_tests(&failed)? else { return Ok(None) };
        Ok(Some(before.updated_by(alone.cases().chain(in_order.cases()).cloned())))
    }

    /// Whether the old test's result on the base would blame or excuse the change, and is not fresh.
    fn is_in_doubt(&self, pair: &TestMatch, diff: &TestDiff, edits_shared_side: bool) -> bool {
        let passes = pair.new.is_some_and(TestCase::is_passed) && !diff.is_inverted(pair);
        match pair.old.status {
            TestStatus::Listed => !passes,
            _ if !self.claim.is_before_recalled => false,
            TestStatus::Passed => !passes,
            // Recalled failures were run again when they were recalled.
            TestStatus::Failed => false,
            TestStatus::Skipped => {
                pair.new.is_none_or(TestCase::is_failed)
                    || pair.is_edited
                    || (!passes && (edits_shared_side || diff.is_in_altered_file(pair.old)))
            }
        }
    }

    /// Whether the test decides to skip itself from a variable of its file, or from a changed source
    /// file. An earlier test could then have made it run.
    fn skips_by_shared_state(&self, case: &TestCase, base: &TreeReader) -> Result<bool> {
        let Some(syntax) = case.file.as_deref().map(|it| base.syntax(it)).transpose()?.flatten()
        else {
            return Ok(false);
        };
        let own = syntax.tests().iter().filter(|test| test.name == case.name);
        let up_to_skip = |text: &'_ str| text.to_ascii_lowercase().rfind("skip");
        let starts =
            own.filter_map(|it| it.text_in(&syntax)).filter_map(|it| it.get(..up_to_skip(it)?));
        let used: HashSet<&str> = starts.flat_map(words).collect();
        let is_used = |file: &ChangedFile| {
            let module = file_name(&file.path).split('.').take(1);
            file.old_syntax()
                .into_iter()
                .flat_map(Syntax::names)
                .chain(module)
                .any(|it| used.contains(it))
        };
        let has_variable =
            syntax.definitions(|it| used.contains(it)).iter().any(|it| !it.is_function);
        Ok(has_variable || self.change.changed_sources().any(is_used))
    }

    /// Runs tests that did not pass by themselves on the base again, after all the tests that usually come
    /// before them, since they may need one of those. `None` if the whole suite should run instead.
    fn run_with_earlier_tests(&mut self, failed: &[&TestCase]) -> Result<Option<Arc<TestResults>>> {
        let (before, mut cases) = (self.claim.before, Vec::new());
        for suite in self.context.tests.suites {
            let own: Vec<&TestCase> = before.cases().filter(|it| is_of(suite, it)).collect();
            // Only a runner that can reverse its tests has a fixed order within a group.
            let is_ordered = suite.picking().is_some_and(|it| it.can_reverse);
            let place = |it: &TestCase| (it.group.clone(), is_ordered.then(|| it.id.clone()));
            let places: HashSet<_> = failed.iter().map(|it| place(it)).collect();
            let last = own.iter().rposition(|case| places.contains(&place(case)));
            cases.extend(own.into_iter().take(last.map_or(0, |last| last + 1)));
        }
        if is_most_of(before, &cases) {
            return Ok(None);
        }
        let results = self.run_on_base(&cases)?;
        // The missing code may be a generated file, which measuring the base brings from the checkout.
        let lacks_code =
            results.failed().any(|it| it.failure_kind() == TestFailureKind::MissingCode);
        let has_all = failed.iter().all(|case| results.outcome_of(case).is_reported());
        Ok((results.is_complete() && has_all && !lacks_code).then_some(results))
    }

    /// Whether these old tests are known to pass on the base. If that is not so, the proof ends, and
    /// asks for the whole baseline.
    pub(super) fn pass_on_base<'t>(
        &mut self,
        cases: impl Iterator<Item = &'t TestCase>,
    ) -> Result<bool> {
        let is_recalled = self.claim.is_before_recalled;
        let unsure: Vec<_> = cases.filter(|case| is_recalled || !case.is_passed()).collect();
        let results = self.run_on_base(&unsure)?;
        self.needs_baseline |= !unsure.iter().all(|case| results.outcome_of(case).is_passed());
        Ok(!self.needs_baseline)
    }

    /// Runs just these tests without the change, while no other run is testing.
    pub(super) fn run_on_base(&mut self, cases: &[&TestCase]) -> Result<Arc<TestResults>> {
        if cases.is_empty() {
            return Ok(Arc::default());
        }
        let before = self.claim.before;
        let request = TestRequest::new("the same tests without the change", self.claim.step_base)
            .for_probe("baseline");
        let request = request.cases(Some(cases)).afresh().alone();
        // A listing has no subtests, which would be taken for other tests under new ids.
        self.run(if before.is_listing() { request } else { request.with_ids_of(before) })
    }
}
