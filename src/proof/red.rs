//! Red: a change to source needs a test that passes with the change, and that was seen to fail
//! without it. Start at [`Prover::check_red`]. `docs/red.md` has the same rules for users.
//!
//! The change's tests are laid over the source of [`Claim::red_base`](super::Claim::red_base), and
//! run there. This file calls that tree the *old source*.
//!
//! | On the old source, the test                 | Is it red?             | Decided in          |
//! |---------------------------------------------|------------------------|---------------------|
//! | runs and fails                              | yes                    | `old_outcome.rs`    |
//! | is in a file that does not load             | yes                    | `old_outcome.rs`    |
//! | is in a file that stops the test command    | if the rest then runs  | `old_outcome.rs`    |
//! | is hidden by another file's load error      | it is run without that | `old_source.rs`     |
//! | makes the runner exit                       | if it does so alone    | `red_by_early_exit` |
//! | never ends                                  | if it hangs alone      | `red_by_hang`       |
//! | cannot exist, as its module or item is new  | yes                    | `final_outcome`     |
//! | passes, but failed there earlier in the run | yes, with a caveat     | `final_outcome`     |
//! | fails, but passed there earlier in the run  | no, it is flaky        | `final_outcome`     |
//! | passes, is skipped, or has no result        | no                     |                     |

use std::collections::HashSet;

use super::old_outcome::{OldOutcome, OwnTest, RedKind, RedTest, explain_no_result, how_it_failed};
use super::old_source::{OldSourceRuns, Round};
use super::test_diff::TestDiff;
use super::weak_red::WeakRed;
use super::{Company, Fault, NO_WAIVERS, Prover, RedStatus, Side};
use crate::change::{Change, ChangedFile, FileKind};
use crate::error::Result;
use crate::runner::{SuiteErrorKind, TestCase};
use crate::testing::{PastOutcome, TestOutcome, TestRequest, TestResults, Variant, files_of};
use crate::workspace::TreeId;

pub(super) const NO_TEST: &str = "The change brings no test that ran, and cures none.";

/// The inputs that all the ways of looking for red share.
pub(super) struct RedSearch<'s, 'r> {
    /// The change from the claim's `red_base`, which includes the earlier steps.
    pub whole_change: &'s Change,
    /// The tree with the source of `red_base`, and the test side and manifests of `whole_change`.
    pub old_source: &'s TreeId,
    pub diff: &'s TestDiff<'r>,
    /// The files to run for the change's own tests, or `None` for the whole suite.
    pub own_files: Option<&'s [String]>,
}

/// The result of looking for red.
#[derive(Default)]
struct FoundRed<'r> {
    red: Vec<RedTest<'r>>,
    /// Why a new test neither passed nor failed on the old source, if there is such a test.
    why_no_result: Option<String>,
}

impl Prover<'_, '_> {
    /// Records which tests are red, and objects if the change needs a red test and has none.
    ///
    /// If the tests may have failed only because code was missing, this returns a [`WeakRed`], so
    /// that the mutation probe runs.
    pub(super) fn check_red(&mut self, diff: &TestDiff) -> Result<Option<WeakRed>> {
        if let Some(reason) = self.claim.waiver
            && self.context.config.tests.waivers
        {
            self.waive_red(reason);
            return Ok(None);
        }
        // A change of tests alone has no source to take away, unless an earlier step changed some.
        let has_only_tests = self.change.files.iter().all(|file| file.kind.is_test_side());
        let is_first_step = self.claim.step_base == self.claim.red_base;
        if !self.needs_red() && has_only_tests && is_first_step {
            self.evidence().red_status = Some(RedStatus::NotNeeded);
            return Ok(None);
        }

        let FoundRed { red, why_no_result } = self.find_red(diff)?;
        self.record_red(&red);
        if red.is_empty() && self.needs_red() && self.holds() {
            let detail = match &why_no_result {
                _ if self.claim.waiver.is_some() => NO_WAIVERS,
                Some(why) => why,
                None if diff.own.is_empty() => NO_TEST,
                None => "Its tests pass on the old source too.",
            };
            self.object(Fault::NeverRed, "", detail);
        }
        Ok(self.weakness_of(&red, diff))
    }

    fn needs_red(&self) -> bool {
        self.claim.expects_red || self.change.has_source()
    }

    /// Records a waiver of red. A change that has no source needs none, so it is not marked.
    fn waive_red(&mut self, reason: &str) {
        if self.change.has_source() {
            self.evidence().red_status = Some(RedStatus::Waived);
            self.evidence().waivers.push(reason.to_owned());
        } else {
            self.evidence().red_status = Some(RedStatus::NotNeeded);
        }
    }

    fn record_red(&mut self, red: &[RedTest]) {
        for test in red {
            tracing::debug!(how = ?test.kind, "{} is red", test.case.id);
        }
        let status = if red.is_empty() { RedStatus::NotNeeded } else { RedStatus::RedGreen };
        self.evidence().red_status = Some(status);
        self.evidence().red_green = red.iter().map(|test| test.case.id.clone()).collect();
    }

    /// Looks for red in the change's own tests, then in the old tests, then with the old manifests.
    fn find_red<'r>(&mut self, diff: &TestDiff<'r>) -> Result<FoundRed<'r>> {
        let claim = self.claim;
        let whole_change = &self.context.change(claim.red_base, claim.tree)?;
        let old_source =
            &self.context.new_tests_on(claim.red_base, whole_change, claim.frozen_tree)?;
        let own_files = self.files_around(&diff.own);
        let search = &RedSearch { whole_change, old_source, diff, own_files: own_files.as_deref() };

        let mut found = self.red_in_own_tests(search)?;
        if !self.needs_red() || !self.holds() {
            return Ok(found);
        }
        // Missing code is the weakest kind of red, and an old test may show a wrong result.
        if found.red.iter().all(|test| test.kind == RedKind::MissingCode) {
            let has_no_other_red = found.red.is_empty();
            found.red.extend(self.red_in_old_tests(search, has_no_other_red)?);
        }
        if found.red.is_empty() {
            found.red = self.red_by_old_manifests(search)?;
        }
        if found.red.is_empty() {
            found.red = self.red_by_rows_since_last_step(diff)?;
        }
        Ok(found)
    }

    /// Runs the new and edited tests on the old source, and returns those that are red.
    fn red_in_own_tests<'r>(&mut self, search: &RedSearch<'_, 'r>) -> Result<FoundRed<'r>> {
        let diff = search.diff;
        let mut present = diff.own.clone();
        present.retain(|case| !diff.cannot_exist_before(case));
        if present.is_empty() {
            let red = diff.own_passing().map(|case| RedTest { case, kind: RedKind::MissingCode });
            return Ok(FoundRed { red: red.collect(), why_no_result: None });
        }
        let mut tests = OwnTest::all_passing(diff, self.context.tests.suites);
        let mut runs = OldSourceRuns {
            change: search.whole_change,
            before: self.claim.before,
            files: search.own_files,
            cases: self.picks(&present, diff),
            names: &[],
            after: Some(diff.after),
            rounds: Vec::new(),
        };
        runs.run_until(self.context, search.old_source, |runs| {
            let is_open = |it: &OwnTest| runs.outcome_of(it) == OldOutcome::Unknown;
            !tests.iter().any(|test| is_open(test) && !diff.cannot_exist_before(test.case))
        })?;
        let (Some(first_round), Some(last_round)) = (runs.rounds.first(), runs.rounds.last())
        else {
            return Ok(FoundRed::default());
        };
        self.object_to_new_skips(&first_round.results, diff.after);
        for test in &mut tests {
            test.outcome = runs.outcome_of(test);
        }

        let mut red = self.red_by_early_exit(&mut tests, &runs, search)?;
        let mut without_result = Vec::new();
        for test in &tests {
            match self.final_outcome(test, search)? {
                OldOutcome::Red(kind) => red.push(RedTest { case: test.case, kind }),
                OldOutcome::NotRed => {}
                OldOutcome::Unknown => without_result.push(test.case),
            }
        }
        red.extend(self.red_by_hang(&without_result, last_round, search)?);

        let why_no_result =
            tests.iter().find_map(|test| explain_no_result(test.case, &first_round.results));
        Ok(FoundRed { red, why_no_result })
    }

    /// The tests that are red because they make the runner exit in the middle of a test run.
    ///
    /// Such an exit leaves several tests without a result, so each suspect is run alone. That
    /// replaces what `runs` showed about them, and so their `outcome` becomes `NotRed`.
    fn red_by_early_exit<'r>(
        &mut self,
        tests: &mut [OwnTest<'_, 'r>],
        runs: &OldSourceRuns,
        search: &RedSearch,
    ) -> Result<Vec<RedTest<'r>>> {
        let is_suspect =
            |it: &&OwnTest| search.diff.new_item(it.case).is_some() && runs.may_have_exited(it);
        let suspects: Vec<&TestCase> = tests.iter().filter(is_suspect).map(|it| it.case).collect();
        let exit = SuiteErrorKind::Unexplained;
        let Some(red) = self.run_each_alone(&suspects, search.old_source, exit, search)? else {
            return Ok(Vec::new());
        };
        let suspects: HashSet<_> = suspects.iter().map(|case| case.key()).collect();
        for test in tests.iter_mut().filter(|test| suspects.contains(&test.case.key())) {
            test.outcome = OldOutcome::NotRed;
        }
        Ok(red)
    }

    /// The tests that are red because they never end. Any test without a result may be the one
    /// that hung, so each is run alone.
    fn red_by_hang<'r>(
        &mut self,
        without_result: &[&'r TestCase],
        last_round: &Round,
        search: &RedSearch,
    ) -> Result<Vec<RedTest<'r>>> {
        if !last_round.results.timed_out() {
            return Ok(Vec::new());
        }
        let hang = SuiteErrorKind::TimedOut;
        Ok(self.run_each_alone(without_result, &last_round.tree, hang, search)?.unwrap_or_default())
    }

    /// Corrects a test's outcome on the old source by two things that one test run cannot show:
    /// what the test did there earlier in the run, and whether it can exist there at all.
    fn final_outcome(&mut self, test: &OwnTest, search: &RedSearch) -> Result<OldOutcome> {
        let has_passed = self.context.tests.memory.history.has_passed(test.case, search.old_source);
        Ok(match test.outcome {
            // The test passed on this same tree in an earlier attempt, so it is flaky.
            OldOutcome::Red(_) if has_passed => OldOutcome::NotRed,
            // The earlier failure shows nothing if the test fails by itself on any source.
            OldOutcome::NotRed
                if has_passed
                    && !self.failed_alone.contains(&test.case.id)
                    && self.was_red_earlier(test.case, search)? =>
            {
                self.record_earlier_red(test.case);
                OldOutcome::Red(RedKind::WrongResult)
            }
            OldOutcome::Unknown if search.diff.is_in_new_source(test.case) => {
                OldOutcome::Red(RedKind::MissingCode)
            }
            outcome => outcome,
        })
    }

    /// Whether a test that passes on the old source now failed there earlier in this run, with the
    /// same code and helpers. Running the change can leave state behind, as a migration does.
    fn was_red_earlier(&self, case: &TestCase, search: &RedSearch) -> Result<bool> {
        let mut seen_trees = HashSet::new();
        for (tree, outcome) in self.context.tests.memory.history.of(case) {
            let is_first_run_on_tree = seen_trees.insert(tree);
            if is_first_run_on_tree && outcome == PastOutcome::Failed {
                let since = self.context.change(tree, search.old_source)?;
                if since.files.iter().all(|file| only_adds_tests_or_dependencies(&since, file)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn record_earlier_red(&mut self, case: &TestCase) {
        self.evidence().caveats.push(format!(
            "{} failed on the old source before the change ran, and passes there now: it is \
             flaky, or it uses state that outlives a test run, such as a database",
            case.id
        ));
        self.red_earlier.push(case.id.clone());
    }

    /// Objects to a new test that fails on the old source and is skipped on the new.
    fn object_to_new_skips(&mut self, on_old_source: &TestResults, after: &TestResults) {
        for case in on_old_source.failed() {
            let is_new = self.claim.before.get(case).is_none();
            if is_new && after.outcome_of(case) == TestOutcome::Skipped {
                let detail = "It fails without the change, and is skipped with it.";
                self.object(Fault::Silenced, &case.id, detail);
            }
        }
    }

    /// The old tests that are red: old failures that the change cures, and tests that the change's
    /// new data or helpers make fail on the old source.
    fn red_in_old_tests<'r>(
        &mut self,
        search: &RedSearch<'_, 'r>,
        has_no_other_red: bool,
    ) -> Result<Vec<RedTest<'r>>> {
        let RedSearch { old_source, diff, .. } = *search;
        let cured: Vec<&TestCase> = diff.cured().collect();
        // New data or helpers may be used by a test in any file.
        let files = if self.company == Company::WholeSuite
            || (self.change.has_test_side() && has_no_other_red)
        {
            None
        } else if cured.is_empty() {
            return Ok(Vec::new());
        } else {
            files_of(cured)
        };
        let request = TestRequest::new("the tests on the old source", old_source);
        let mut red = self.run_for_red(request.files(files.as_deref()), diff.after)?;
        if !has_no_other_red {
            let own: HashSet<_> = diff.own.iter().map(|case| case.key()).collect();
            red.retain(|test| !own.contains(&test.case.key()));
        }
        red.retain(|test| !self.context.tests.memory.history.has_passed(test.case, old_source));
        self.confirm_red(red, old_source, diff.after)
    }

    /// The tests that are red when the old source also has its old manifests. The old source
    /// normally gets the new manifests, which new tests may need, but those hide the red if a new
    /// dependency is the fix.
    fn red_by_old_manifests<'r>(&mut self, search: &RedSearch<'_, 'r>) -> Result<Vec<RedTest<'r>>> {
        let RedSearch { whole_change, old_source, diff, own_files } = *search;
        let tree = self.context.undo(old_source, whole_change.files_of_kind(FileKind::Manifest))?;
        if tree == *old_source || diff.own.is_empty() {
            return Ok(Vec::new());
        }
        let request = TestRequest::new("the new tests with the old dependencies", &tree);
        let request = request.files(own_files).cases(self.picks(&diff.own, diff));
        let mut red = self.run_for_red(request, diff.after)?;
        // The missing code may be a library that only the tests use.
        red.retain(|test| test.kind != RedKind::MissingCode);
        self.confirm_red(red, &tree, diff.after)
    }

    /// The tests that new rows make fail on the source of the step before. A table of an earlier
    /// step may not even load on the old source, where its new rows then show nothing.
    fn red_by_rows_since_last_step<'r>(&mut self, diff: &TestDiff<'r>) -> Result<Vec<RedTest<'r>>> {
        let (claim, change) = (self.claim, self.change);
        let has_rows = || change.files.iter().any(|file| change.only_adds_rows(file));
        if claim.step_base == claim.red_base || !has_rows() {
            return Ok(Vec::new());
        }
        let tree = self.context.new_tests_on(claim.step_base, change, claim.frozen_tree)?;
        let request = TestRequest::new("the new rows on the source of the step before", &tree);
        let red = self.run_for_red(request, diff.after)?;
        self.confirm_red(red, &tree, diff.after)
    }

    /// Makes one test run on the old source. Returns the tests that fail in it, pass in `after`,
    /// and are not known to be flaky.
    fn run_for_red<'r>(
        &mut self,
        request: TestRequest,
        after: &'r TestResults,
    ) -> Result<Vec<RedTest<'r>>> {
        let results = self.run(request.with_ids_of(after).on(Variant::OldSource))?;
        let mut red = Vec::new();
        for failed in results.failed() {
            if let Some(case) = after.get(failed)
                && case.is_passed()
                && !self.result.evidence.flaky.contains(&case.id)
            {
                let kind = how_it_failed(failed, self.is_exit_code_only(failed));
                red.push(RedTest { case, kind });
            }
        }
        Ok(red)
    }

    /// Runs the tests once more on each side, and keeps those that again fail on the old source and
    /// pass on the new. The others are flaky, and prove nothing.
    fn confirm_red<'r>(
        &mut self,
        mut red: Vec<RedTest<'r>>,
        old_source: &TreeId,
        after: &TestResults,
    ) -> Result<Vec<RedTest<'r>>> {
        for (side, tree) in [(Side::Old, old_source), (Side::New, self.claim.tree)] {
            if red.is_empty() {
                break;
            }
            let files = self.files_to_run(red.iter().map(|test| test.case));
            let request = TestRequest::new("the cured tests again", tree).files(files.as_deref());
            let again = self.run(request.with_ids_of(after).afresh())?;
            let flaky = red.extract_if(.., |test| match side {
                Side::Old => !again.outcome_of(test.case).is_failed(),
                Side::New => !again.outcome_of(test.case).is_passed(),
            });
            self.result.evidence.flaky.extend(flaky.map(|test| test.case.id.clone()));
        }
        Ok(red)
    }
}

/// Whether the edit of `file` leaves the source, the runner's settings and the existing tests as
/// they were.
fn only_adds_tests_or_dependencies(change: &Change, file: &ChangedFile) -> bool {
    let is_test_side = file.kind.is_test_side() || file.changes_tests();
    (is_test_side || file.kind == FileKind::Manifest)
        && !(file.changes_source() || file.changes_runner() || change.alters_tests(file))
}
