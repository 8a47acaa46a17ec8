//! Decides why a test fails: because of the change, because it failed already, or by chance.

use std::collections::HashSet;
use std::sync::Arc;

use super::test_diff::TestDiff;
use super::{Company, Fault, Prover, Side};
use crate::error::Result;
use crate::runner::{TestCase, TestFailureKind};
use crate::testing::{TestOutcome, TestRequest, TestResults, files_of};
use crate::workspace::TreeId;

/// The sides on which a failing old test is run again before the change is blamed for it. A test
/// that fails half of the time by chance is wrongly blamed once in 32 times.
const FURTHER_RUNS: [Side; 5] = [Side::New, Side::Old, Side::New, Side::New, Side::Old];
/// How often a test that the change broke fails on the new tree: once at first, and once for each
/// `Side::New` in [`FURTHER_RUNS`].
const FAILURES_TO_BLAME: usize = 4;
/// The number of old failures whose cause is kept in the evidence.
const MOST_CAUSES: usize = 20;

/// One test's result before the change, and its result after the change.
type CasePair<'r> = (&'r TestCase, &'r TestCase);

/// A tree on which failed tests are run again, with what is known about runs on it.
struct Rerun<'a> {
    /// The description of the test run, for the log.
    what: &'static str,
    tree: &'a TreeId,
    /// The results of the first run on this tree.
    first: &'a TestResults,
    /// Whether running only some files has given other outcomes than running the whole suite.
    needs_whole_suite: bool,
}

impl Prover<'_, '_> {
    /// Objects to each test that fails on the delivered tree, unless it is an old test that is
    /// flaky or that failed without the change too.
    pub(super) fn check_failures(&mut self, diff: &TestDiff) -> Result<()> {
        let failing = diff.matches.iter().filter_map(|pair| {
            let new = pair.new.filter(|new| new.is_failed())?;
            (!pair.is_edited || fails_as_it_did(pair.old, new)).then_some((pair.old, new))
        });
        let old: Vec<CasePair> = failing.collect();
        let old_keys: HashSet<_> = old.iter().map(|(_, new)| new.key()).collect();
        let own: Vec<&TestCase> =
            diff.after.failed().filter(|case| !old_keys.contains(&case.key())).collect();
        let rerun = |what, tree, first| Rerun { what, tree, first, needs_whole_suite: false };
        let mut with_change = rerun("the failed tests again", self.claim.tree, diff.after);
        let again = self.rerun(&mut with_change, &own, |it| it.is_passed())?;
        for case in own {
            match again.outcome_of(case) {
                TestOutcome::Passed => self.object_to_flaky(case),
                _ => self.object(Fault::Failing, &case.id, &case.message),
            }
        }
        let (step_base, before) = (self.claim.step_base, self.claim.before);
        let mut without_change = rerun("the same tests without the change", step_base, before);
        let suspects = self.excuse_known_failures(old, &mut without_change)?;
        self.blame_steady_failures(suspects, &mut with_change, &mut without_change)
    }

    /// Excuses the tests that fail in the baseline too, and returns the others. A failure in the
    /// baseline may be due to chance or to another run, so it must be seen once more to count.
    fn excuse_known_failures<'r>(
        &mut self,
        mut failing: Vec<CasePair<'r>>,
        without_change: &mut Rerun,
    ) -> Result<Vec<CasePair<'r>>> {
        let mut known: Vec<CasePair> = failing.extract_if(.., |(old, _)| old.is_failed()).collect();
        let (history, step_base) = (&self.context.tests.memory.history, self.claim.step_base);
        let is_confirmed = |old: &TestCase| {
            history.failures(old, step_base) > 0 && !history.has_passed(old, step_base)
        };
        let unconfirmed = known.iter().map(|(old, _)| *old).filter(|old| !is_confirmed(old));
        let unconfirmed: Vec<&TestCase> = unconfirmed.collect();
        let mut again = self.run_on_base(&unconfirmed)?;
        if unconfirmed.iter().all(|old| again.outcome_of(old).is_failed()) {
            let failed = unconfirmed.iter().filter(|_| again.was_narrowed());
            self.context.tests.memory.history.record(step_base, failed.copied())?;
        } else if self.context.tests.is_selective(files_of(unconfirmed.clone()).as_deref()) {
            // A test may fail only after others, so the whole suite decides.
            without_change.needs_whole_suite = true;
            again = self.rerun(without_change, &unconfirmed, |it| it.is_passed())?;
        }
        failing.extend(known.extract_if(.., |(old, _)| again.outcome_of(old).is_passed()));
        for (_, new) in known {
            self.excuse(new);
        }
        Ok(failing)
    }

    /// Objects to the suspects that keep failing with the change and keep passing without it.
    fn blame_steady_failures(
        &mut self,
        mut suspects: Vec<CasePair>,
        with_change: &mut Rerun,
        without_change: &mut Rerun,
    ) -> Result<()> {
        // A change that is rejected anyway gets fewer runs.
        let count = if self.holds() { FURTHER_RUNS.len() } else { 2 };
        for side in FURTHER_RUNS.into_iter().take(count) {
            let (old, new): (Vec<&TestCase>, Vec<&TestCase>) = suspects.iter().copied().unzip();
            if side == Side::New {
                let again = self.rerun(with_change, &new, |it| it.is_passed())?;
                let flaky = suspects.extract_if(.., |(_, new)| again.outcome_of(new).is_passed());
                self.result.evidence.flaky.extend(flaky.map(|(_, new)| new.id.clone()));
            } else if with_change.needs_whole_suite
                && !old.is_empty()
                && !self.is_baseline_measured()
            {
                // The tests fail only in the whole suite, which this command has not run on the base.
                self.needs_baseline = true;
                return Ok(());
            } else {
                let again = self.rerun(without_change, &old, |it| it.is_failed())?;
                let failing = suspects.extract_if(.., |(old, _)| again.outcome_of(old).is_failed());
                for (_, new) in failing {
                    self.excuse(new);
                }
            }
        }
        for (_, new) in suspects {
            self.object(Fault::Failing, &new.id, &new.message);
        }
        Ok(())
    }

    /// Runs the tests' files. If a test's outcome `differs` from its first one, the whole suite
    /// runs and decides, because the test may depend on the tests before it.
    fn rerun(
        &mut self,
        rerun: &mut Rerun,
        cases: &[&TestCase],
        differs: impl Fn(TestOutcome) -> bool,
    ) -> Result<Arc<TestResults>> {
        if cases.is_empty() {
            return Ok(Arc::default());
        }
        let request = TestRequest::new(rerun.what, rerun.tree).with_ids_of(rerun.first);
        let request = request.afresh().alone();
        let files = files_of(cases.iter().copied());
        if !rerun.needs_whole_suite && self.context.tests.is_selective(files.as_deref()) {
            let again = self.run(request.files(files.as_deref()))?;
            if !cases.iter().any(|case| differs(again.outcome_of(case))) {
                return Ok(again);
            }
            rerun.needs_whole_suite = true;
        }
        self.run(request)
    }

    /// Handles the tests that pass now, but failed on this same tree in an earlier test run.
    pub(super) fn check_earlier_failures(&mut self, diff: &TestDiff) -> Result<()> {
        let own: HashSet<_> = diff.own.iter().map(|case| case.key()).collect();
        let mut own_failed = Vec::new();
        for case in diff.after.passed() {
            match self.context.tests.memory.history.failures(case, self.claim.tree) {
                0 => {}
                _ if own.contains(&case.key()) => own_failed.push(case),
                count @ FAILURES_TO_BLAME.. => {
                    let detail =
                        format!("It passes now, but it failed {count} times on this tree.");
                    self.object(Fault::Failing, &case.id, detail);
                }
                _ => self.evidence().flaky.push(case.id.clone()),
            }
        }
        if !own_failed.is_empty() && !self.claim.tests_must_stand_alone {
            let files = self.files_around(&own_failed);
            let request =
                TestRequest::new("the new tests", self.claim.tree).files(files.as_deref());
            let alone = self.run(request.with_ids_of(diff.after).afresh())?;
            // A test that depends on earlier tests fails alone on any source, and is not flaky.
            if own_failed.extract_if(.., |case| alone.outcome_of(case).is_failed()).count() > 0 {
                self.company = Company::WholeSuite;
                if !self.context.tests.is_selective(files.as_deref()) {
                    self.object(Fault::Flaky, files.unwrap_or_default().join(", "), FLAKY);
                }
            }
        }
        own_failed.into_iter().for_each(|case| self.object_to_flaky(case));
        Ok(())
    }

    /// The `failed` tests that do not pass in a second run of the whole suite on `tree`. The others
    /// are noted as flaky.
    pub(super) fn failing_again<'c>(
        &mut self,
        tree: &TreeId,
        first: &TestResults,
        mut failed: Vec<&'c TestCase>,
    ) -> Result<Vec<&'c TestCase>> {
        failed.retain(|case| !self.result.evidence.flaky.contains(&case.id));
        if !failed.is_empty() {
            let request = TestRequest::new("the same tests again", tree).with_ids_of(first);
            let again = self.run(request.afresh())?;
            let flaky = failed.extract_if(.., |case| again.outcome_of(case).is_passed());
            self.result.evidence.flaky.extend(flaky.map(|case| case.id.clone()));
        }
        Ok(failed)
    }

    pub(super) fn object_to_flaky(&mut self, case: &TestCase) {
        self.object(Fault::Flaky, &case.id, FLAKY);
    }

    /// Whether a failure on the base excuses the same failure with the change. There is no excuse
    /// if the base ran with the change's dependencies, since those may be the cause.
    pub(super) fn can_excuse_old_failures(&self) -> bool {
        !self.context.blocks_old_failures()
            && self.context.tests.host.has_own_dependencies(self.claim.step_base)
    }

    /// Records a test that fails on both sides as an old failure, or objects if old failures are
    /// not excused.
    fn excuse(&mut self, case: &TestCase) {
        // An exit code cannot show whether a new failure has joined the old one.
        let may_hide_more = self.is_exit_code_only(case) && self.change.has_source();
        if self.context.blocks_old_failures() || may_hide_more {
            self.object(Fault::Failing, &case.id, &case.message);
        } else if !self.can_excuse_old_failures() {
            let why = "It fails without the change too, but the base's own dependencies could not \
                       be installed, so the change's may be the cause.";
            self.object(Fault::Failing, &case.id, format!("{why}\n{}", case.message));
        } else {
            self.note_old_failure(case.id.clone(), || case.cause());
        }
    }

    /// Adds an old failure to the evidence. Only the first few have their cause recorded.
    pub(super) fn note_old_failure(&mut self, name: String, cause: impl FnOnce() -> String) {
        let evidence = self.evidence();
        if evidence.old_failures.last() == Some(&name) {
            return;
        }
        if evidence.old_failure_causes.len() < MOST_CAUSES {
            let cause = Some(cause()).filter(|cause| !cause.is_empty());
            evidence.old_failure_causes.extend(cause.map(|cause| (name.clone(), cause)));
        }
        evidence.old_failures.push(name);
    }
}

const FLAKY: &str = "It both passed and failed on the same tree. It must not depend on chance, on \
                     the time, or on other tests.";

/// Whether an edited test ends in the same error as before, say for want of a network. That is not
/// a new failure.
fn fails_as_it_did(old: &TestCase, new: &TestCase) -> bool {
    old.is_failed() && new.failure_kind() == TestFailureKind::Error && old.cause() == new.cause()
}
