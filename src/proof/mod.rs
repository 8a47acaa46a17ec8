//! The proof: the rules which show that a change's tests fail without it and pass with it.
//! `docs/proof.md` describes them for users.
//!
//! Start at [`prove`], which applies the rules to a [`Claim`] and returns a [`ProofResult`]. Each
//! rule is a file that adds methods to `Prover`. In their order:
//!
//! 1. `source.rs`: the source does not game the tests.
//! 2. `must_fail.rs`: a test that is planted to fail does fail.
//! 3. `green.rs`: the new tests pass with the change, and so do the old ones. Before it, `doubts.rs`
//!    runs the old tests on the base of which the baseline does not know enough.
//! 4. `frozen.rs`: the test writer's tests pass without the coder's test code.
//! 5. `red.rs`: some test fails without the change.
//! 6. `weakening.rs`: no old test was edited to tolerate the change.
//! 7. `mutation_probe.rs`: if red showed only that code was missing, the tests catch a mutant.
//!
//! Once these hold for a whole change, [`prove_lines`] applies the last rule, which is `lines/`: a
//! test fails without each changed piece, or the piece is named.
//!
//! The whole suite runs once, on the delivered tree. The other rules run only the tests that they
//! are about, as far as `company.rs` finds that those pass without the rest.
//!
//! If the base's tests cannot run at all, `repair.rs` takes the place of rules 3 to 7. The rules
//! look only at git trees and at tests that they run themselves, so `run` and `verify` share them.

mod allowance;
mod baseline;
mod company;
mod context;
mod doubts;
mod failures;
mod frozen;
mod green;
mod held_out;
mod isolation;
mod lines;
mod missing;
mod must_fail;
mod mutation_probe;
mod mutation_report;
mod old_outcome;
mod old_source;
mod red;
mod red_preview;
mod renamed;
mod repair;
mod result;
mod retirement;
mod source;
mod statement;
mod subtests;
mod test_diff;
mod test_names;
#[cfg(test)]
mod tests;
mod untested;
mod variant;
mod weak_red;
mod weakening;

use std::collections::HashSet;
use std::sync::Arc;

pub use allowance::{Allowance, Violation, allow_suppressions, check_allowed_rules};
pub use baseline::{SuiteProblem, SuiteProblemKind};
pub use context::ProofContext;
pub use frozen::needs_coders_rows;
pub use held_out::{HeldOutFailure, HeldOutTests};
pub use lines::{CheckedRequirement, RequirementCheck, TaskRequirement};
pub use lines::{
    LineClaim, LineProof, PieceCount, ProvedLines, ToleratedLines, Unproved, UnprovedReason,
    prove_lines,
};
pub use mutation_report::{MutationReport, test_mutants};
pub use red_preview::{FailingTest, RedPreview, preview_red};
pub use result::{Evidence, Fault, Objection, Probe, ProofResult, RedStatus};
pub use retirement::Retirement;
pub use statement::{Mark, Statement};
use tracing::debug;

use self::company::Company;
use self::test_diff::TestDiff;
use crate::change::Change;
use crate::error::Result;
use crate::runner::TestCase;
use crate::testing::{TestRequest, TestResults, is_exit_code_only};
use crate::workspace::TreeId;

const NO_WAIVERS: &str = "This project allows no waivers (tests.waivers = false).";

/// One of the two sides of a change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Old,
    New,
}

/// The change that is to be proved, with what its author has declared about it.
///
/// A claim has three trees to compare with. For `verify`, and for the first step of a run, all
/// three are the same tree.
///
/// | The work is                     | `run_base` | `red_base`        | `step_base`       |
/// |---------------------------------|------------|-------------------|-------------------|
/// | a later step                    | the base   | the base          | the last commit   |
/// | a revision of the whole change  | the base   | the base          | the base          |
/// | a follow-up                     | the base   | the accepted tree | the accepted tree |
/// | a step after a repair of tests  | the base   | the last commit   | the last commit   |
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    /// The tree that the run, or `verify`, started from. Secrets are looked for in all that has
    /// changed since.
    pub run_base: &'a TreeId,
    /// The tree that has the *old source*, on which a test must be red.
    pub red_base: &'a TreeId,
    /// The tree on which this step began. Its tests are the *old tests*, which must still pass.
    pub step_base: &'a TreeId,
    /// The test results on `step_base`.
    pub before: &'a TestResults,
    /// Whether `before` comes from an earlier command, so that it can neither blame nor excuse.
    pub is_before_recalled: bool,
    /// The tree as the test writer left it, if a coder has worked on it since.
    pub frozen_tree: Option<&'a TreeId>,
    /// The tree that is to be delivered.
    pub tree: &'a TreeId,
    /// Whether the task is to change behaviour, so that red is needed even if no source changed.
    pub expects_red: bool,
    /// The reason why red need not be seen, if there is one.
    pub waiver: Option<&'a str>,
    /// The old tests that the change gives up on purpose.
    pub retired: &'a [Retirement],
    /// The source rules that the change may break.
    pub allowed: &'a [Allowance],
    /// Whether the base's tests cannot run, and the change is meant to repair that.
    pub is_repair: bool,
    /// Whether the new tests must pass without the rest of the suite. A run asks that of its test
    /// writer, so that a failing attempt is known before the whole suite runs.
    pub tests_must_stand_alone: bool,
}

/// The result of [`prove`], with the test results that it rests on.
#[derive(Default)]
pub struct FinishedProof {
    pub result: ProofResult,
    /// The claim's `before`, with what the proof has measured of it.
    pub before: TestResults,
    /// The whole suite's results on the claim's tree, or none if the proof stopped before that.
    pub after: TestResults,
    /// Whether there is no verdict yet, because the claim's `before` was only listed or recalled,
    /// and leaves too much in doubt. The claim must be proved again, with every test run on its base.
    pub needs_baseline: bool,
}

/// A proof in progress. Each rule adds its objections and its evidence to `result`.
struct Prover<'a, 'c> {
    context: &'a mut ProofContext<'c>,
    claim: &'a Claim<'a>,
    /// The change from the claim's `step_base` to its `tree`.
    change: &'a Change,
    result: ProofResult,
    /// The other tests that the change's own tests need in order to pass.
    company: Company,
    /// The ids of the change's tests that failed when the must-fail probe ran them by themselves.
    failed_alone: HashSet<String>,
    /// The ids of the tests that pass on the old source now, but failed there earlier in the run.
    red_earlier: Vec<String>,
    /// See [`FinishedProof::needs_baseline`].
    needs_baseline: bool,
}

/// Applies the rules to a claim.
///
/// The cheap rules come first. No rule is applied after an objection, since it would mostly report
/// the same problem again.
pub fn prove(context: &mut ProofContext, claim: &Claim) -> Result<FinishedProof> {
    let first_change = context.change(claim.step_base, claim.tree)?;
    let mut prover = Prover::new(context, claim, &first_change);
    prover.apply("source rules", Prover::check_source)?;
    prover.apply("a test is brought or cured", Prover::check_untested)?;
    // This test run also shows whether the new tests pass, so a failing attempt ends here.
    prover.apply("must-fail probe, and green for the new tests", Prover::check_must_fail)?;
    if !prover.holds() {
        return Ok(prover.finish(TestResults::default()));
    }
    let Prover { result, failed_alone, .. } = prover;

    let request = TestRequest::new("the whole suite", claim.tree).with_script_checks();
    let after = context.tests.run(request)?;
    // The runner has now said which of the new files are tests.
    context.changes.record_reported_tests(context.tests.suites, after.cases());
    let change = context.change(claim.step_base, claim.tree)?;
    let Some(before) = &Prover::new(context, claim, &change).settle_doubts(&after)? else {
        return Ok(FinishedProof { needs_baseline: true, ..FinishedProof::default() });
    };
    let claim = &Claim { before, ..*claim };
    let mut prover = Prover { result, failed_alone, ..Prover::new(context, claim, &change) };
    if !Arc::ptr_eq(&change, &first_change) {
        // Some file has another kind now, so the source rules are applied again.
        let must_fail = std::mem::take(&mut prover.evidence().must_fail);
        *prover.evidence() = Evidence { must_fail, ..Evidence::default() };
        prover.apply("source rules", Prover::check_source)?;
    }
    if claim.is_repair {
        prover.apply("repair", |prover| prover.check_repair(&after))?;
    } else if prover.holds() {
        prover.check_with_results(&after)?;
    }
    Ok(prover.finish(TestResults::clone(&after)))
}

impl<'a, 'c> Prover<'a, 'c> {
    fn new(context: &'a mut ProofContext<'c>, claim: &'a Claim, change: &'a Change) -> Self {
        let (result, company, failed_alone, red_earlier, needs_baseline) = Default::default();
        Self { context, claim, change, result, company, failed_alone, red_earlier, needs_baseline }
    }

    fn finish(mut self, after: TestResults) -> FinishedProof {
        let needs_baseline = self.needs_baseline || self.has_objection_that_needs_baseline();
        if !self.holds() {
            self.evidence().red_status = None;
        }
        let before = self.claim.before.clone();
        FinishedProof { result: self.result, before, after, needs_baseline }
    }

    /// Applies the rules that need the whole suite's results on the delivered tree.
    fn check_with_results(&mut self, after: &'a TestResults) -> Result<()> {
        let diff = &self.test_diff(after);
        self.apply("green", |prover| prover.check_green(diff))?;
        self.apply("frozen tests", |prover| prover.check_frozen_tests(after))?;
        let weakness = self.apply("red", |prover| prover.check_red(diff))?;
        self.apply("weakening", |prover| prover.check_weakening(diff))?;
        let Some(weakness) = weakness else { return Ok(()) };
        self.apply("mutation probe", |prover| prover.check_mutants(diff, weakness))
    }

    /// Applies one rule, unless an earlier one has objected, and traces its outcome.
    fn apply<T: Default>(
        &mut self,
        name: &str,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if !self.holds() {
            debug!("rule `{name}` is skipped after an objection");
            return Ok(T::default());
        }
        let found = rule(self)?;
        for objection in &self.result.objections {
            debug!("rule `{name}` objects: {objection}");
        }
        if self.holds() {
            debug!("rule `{name}` holds");
        }
        Ok(found)
    }

    /// Matches the tests on the claim's `step_base` with those of `after`.
    fn test_diff(&self, after: &'a TestResults) -> TestDiff<'a> {
        TestDiff::between(self.change, self.claim.before, after, self.context.tests.suites)
    }

    fn run(&mut self, request: TestRequest) -> Result<Arc<TestResults>> {
        self.context.tests.run(request)
    }

    /// Whether the case stands for a whole suite that gives only an exit code.
    fn is_exit_code_only(&self, case: &TestCase) -> bool {
        is_exit_code_only(self.context.tests.suites, case)
    }

    /// Whether no rule has objected or asked for a baseline so far.
    fn holds(&self) -> bool {
        self.result.objections.is_empty() && !self.needs_baseline
    }

    fn object(&mut self, fault: Fault, subject: impl Into<String>, detail: impl Into<String>) {
        self.result.objections.push(Objection::new(fault, subject, detail));
    }

    fn evidence(&mut self) -> &mut Evidence {
        &mut self.result.evidence
    }
}
