//! Finds the new tests that pass only after another test, or only before one.
//! `docs/test-order.md` describes it for users.
//!
//! `plan.rs` divides the new tests into a few test runs. A test that fails in one of them is only a
//! suspect, since it may be flaky, and [`OrderCheck::confirm`] decides.

mod plan;

use std::collections::HashMap;
use std::sync::Arc;

use tracing::debug;

use self::plan::OrderPlan;
use super::{LineClaim, ProofContext, TestDiff, TimeBudget, Unproved, UnprovedReason};
use crate::error::Result;
use crate::runner::TestCase;
use crate::testing::{TestRequest, TestResults, Variant, files_of};
use crate::text::tokens::has_phrase;

/// The most tests that are confirmed and named, since each costs test runs of its own.
const MOST_SUSPECTS: usize = 5;
/// How many more times a failure must be seen, after the test has passed in its usual company.
const REPEATS: usize = 2;
const BY_THEMSELVES: &str = "the new tests by themselves";

/// Names each new test that fails by itself or in another order. A test that could not be tried is
/// not named, because that would be so for every change in some projects.
pub(super) fn check(
    context: &mut ProofContext,
    claim: &LineClaim,
    diff: &TestDiff,
    budget: &TimeBudget,
) -> Result<Vec<Unproved>> {
    let plan = OrderPlan::new(&context.tests, diff, &claim.evidence.flaky);
    let mut check = OrderCheck { context, claim, budget, plan: &plan, repeats: HashMap::new() };
    let suspects = check.find_suspects()?;
    let mut entries = Vec::new();
    for suspect in check.passing_as_usual(suspects)? {
        match check.confirm(suspect)? {
            Some(detail) => entries.push(check.entry(suspect.case, diff, detail)?),
            None => debug!("{} was not seen to fail again, so it is not named", suspect.case.id),
        }
    }
    Ok(entries)
}

/// A new test that has failed once outside its usual company.
#[derive(Clone, Copy)]
struct OrderSuspect<'t> {
    case: &'t TestCase,
    /// The index of the plan's test run in which it failed.
    run: usize,
}

/// The check of one change's new tests.
struct OrderCheck<'a, 'c, 't> {
    context: &'a mut ProofContext<'c>,
    claim: &'a LineClaim<'a>,
    budget: &'a TimeBudget,
    plan: &'a OrderPlan<'t>,
    /// The results of repeating the plan's test runs, by the run's index and the repeat's number.
    repeats: HashMap<(usize, usize), Arc<TestResults>>,
}

impl<'t> OrderCheck<'_, '_, 't> {
    /// Makes the plan's test runs, and returns the first few tests that fail in them.
    fn find_suspects(&mut self) -> Result<Vec<OrderSuspect<'t>>> {
        let (plan, mut suspects) = (self.plan, Vec::<OrderSuspect>::new());
        for (run, cases) in plan.runs.iter().enumerate() {
            // One test has no order, and an earlier rule may have run it by itself already.
            let request = TestRequest::new(BY_THEMSELVES, self.claim.tree).cases(Some(cases));
            let results = self.run(if cases.len() == 1 { request } else { request.reversed() })?;
            for &case in cases.iter().filter(|case| results.outcome_of(case).is_failed()) {
                let is_known = suspects.iter().any(|it| it.case.key() == case.key());
                if !is_known && suspects.len() < MOST_SUSPECTS {
                    debug!("{} fails outside its usual company", case.id);
                    suspects.push(OrderSuspect { case, run });
                }
            }
            if results.suite_error().is_some() || plan.was_ignored(cases, &results) {
                debug!("trying no further order: the tests were not picked, or did not finish");
                break;
            }
        }
        Ok(suspects)
    }

    /// The suspects that pass again with the other tests of their files or, since a test may need
    /// one in another file, with the whole suite.
    fn passing_as_usual(
        &mut self,
        mut suspects: Vec<OrderSuspect<'t>>,
    ) -> Result<Vec<OrderSuspect<'t>>> {
        let files = files_of(suspects.iter().map(|suspect| suspect.case));
        let files = files.as_deref().filter(|&it| self.context.tests.is_selective(Some(it)));
        let mut passing = Vec::new();
        for files in files.map(Some).into_iter().chain([None]) {
            let is_too_long = self.claim.suite_duration.is_some_and(|it| it > self.budget.left());
            if suspects.is_empty() || (files.is_none() && is_too_long) {
                break;
            }
            let request = TestRequest::new("the new tests in their usual order", self.claim.tree);
            let results = self.run(request.files(files).afresh())?;
            passing.extend(suspects.extract_if(.., |it| results.outcome_of(it.case).is_passed()));
        }
        debug!("{} suspects pass as usual, and {} were not seen to", passing.len(), suspects.len());
        Ok(passing)
    }

    /// Says how the test depends on the order, if its failure repeats.
    fn confirm(&mut self, OrderSuspect { case, run }: OrderSuspect) -> Result<Option<String>> {
        let (id, alone) = (&case.id, self.run_picked(&[case])?);
        if alone.outcome_of(case).is_failed() {
            for _ in 1..REPEATS {
                if !self.run_picked(&[case])?.outcome_of(case).is_failed() {
                    return Ok(None);
                }
            }
            return Ok(Some(format!("`{id}` passes only after another test: it fails by itself")));
        }
        let cases = self.plan.runs.get(run).map_or(&[][..], Vec::as_slice);
        if !alone.outcome_of(case).is_passed() || cases.len() < 2 {
            return Ok(None);
        }
        for repeat in 0..REPEATS {
            let results = match self.repeats.get(&(run, repeat)) {
                Some(results) => Arc::clone(results),
                None => self.run_picked(cases)?,
            };
            if !self.repeats.entry((run, repeat)).or_insert(results).outcome_of(case).is_failed() {
                return Ok(None);
            }
        }
        let others = Vec::from_iter(cases.iter().filter(|other| other.key() != case.key()));
        let other = match others[..] {
            [only] => format!("`{}`", only.id),
            _ => "some of the other new tests".into(),
        };
        Ok(Some(format!("`{id}` passes only before another test: it fails after {other}")))
    }

    /// Runs only these tests, in reverse where their runner allows.
    fn run_picked(&mut self, cases: &[&TestCase]) -> Result<Arc<TestResults>> {
        let request = TestRequest::new(BY_THEMSELVES, self.claim.tree);
        self.run(request.cases(Some(cases)).reversed())
    }

    /// Runs tests within the time that is left. If none is, no test has a result.
    fn run(&mut self, request: TestRequest) -> Result<Arc<TestResults>> {
        let left = self.budget.left();
        if left.is_zero() {
            debug!("no time is left to try the order of the new tests");
            return Ok(Arc::default());
        }
        let request = request.on(Variant::Reordered).with_ids_of(self.claim.after);
        self.context.tests.run(request.as_control().within(left))
    }

    /// The entry for a test: at its lines or, without a grammar, at the first line with its name.
    fn entry(&self, case: &TestCase, diff: &TestDiff, detail: String) -> Result<Unproved> {
        let item = diff.new_item(case);
        let Some(path) = item.map(|(file, _)| &file.path).or(case.file.as_ref()) else {
            return Ok(Unproved::without_place(UnprovedReason::Order, detail));
        };
        let parsed = item.and_then(|(file, item)| Some((file.new_syntax()?.text(), &item.range)));
        let lines = match parsed {
            Some((text, range)) => [range.start, range.end.saturating_sub(1)]
                .map(|offset| 1 + text.bytes().take(offset).filter(|&it| it == b'\n').count()),
            None => {
                let text = self.context.text_in(self.claim.tree, path)?.unwrap_or_default();
                [1 + text.lines().position(|line| has_phrase(line, &case.name)).unwrap_or(0); 2]
            }
        };
        Ok(Unproved::at(path, lines, UnprovedReason::Order, detail))
    }
}
