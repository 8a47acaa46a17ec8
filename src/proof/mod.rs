//! The proof: the rules which show that a change's tests fail without it and pass with it.
//! `docs/proof.md` describes them for users.
//!
//! Start at [`prove`], which applies the rules to a [`Claim`] in order and returns a
//! [`ProofResult`]. Each rule is a file that adds methods to `Prover`: `source`, `must_fail`,
//! `green`, `frozen`, `red`, `weakening` and `mutation_probe`. The rules look only at git trees and
//! at tests that they run themselves, so `run` and `verify` share them.

mod baseline;
mod context;
mod failures;
mod frozen;
mod green;
mod held_out;
mod isolation;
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
mod rule_exception;
mod source;
mod statement;
mod test_diff;
#[cfg(test)]
mod tests;
mod variant;
mod weakening;

use std::rc::Rc;
use std::sync::Arc;

pub use baseline::{SuiteProblem, SuiteProblemKind};
pub use context::ProofContext;
pub use held_out::{HeldOutFailure, HeldOutTests};
pub use mutation_report::{MutationReport, test_mutants};
pub use red_preview::{RedPreview, preview_red};
pub use retirement::Retirement;
pub use rule_exception::{RuleException, Violation, allow_suppressions, check_allowed_rules};
pub use statement::{Mark, Statement};

pub use result::{Evidence, Fault, Objection, Probe, ProofResult, RedStatus};

use tracing::debug;

use self::test_diff::TestDiff;
use crate::change::Change;
use crate::error::Result;
use crate::runner::TestCase;
use crate::testing::{TestRequest, TestResults, files_of, is_exit_code_only};
use crate::workspace::TreeId;

const NO_WAIVERS: &str = "This project allows no waivers (tests.waivers = false).";

/// One of the two sides of a change.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Old,
    New,
}

/// The change that is to be proved, with what its author has declared about it.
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
    pub allowed: &'a [RuleException],
    /// Whether the base's tests cannot run, and the change is meant to repair that.
    pub is_repair: bool,
    /// Whether the new tests must pass without the rest of the suite. A run asks that of its test
    /// writer, so that a failing attempt is known before the whole suite runs.
    pub tests_must_stand_alone: bool,
}

/// A proof in progress. Each rule adds its objections and its evidence to the verdict.
struct Prover<'a, 'c> {
    context: &'a mut ProofContext<'c>,
    claim: &'a Claim<'a>,
    /// The change from the claim's start to its tree.
    change: &'a Change,
    result: ProofResult,
    /// Whether some new tests pass only after others, so that running their files alone shows
    /// nothing.
    needs_whole_suite: bool,
    /// The ids of the tests that pass on the old source now, but failed there earlier in the run.
    red_earlier: Vec<String>,
}

/// Applies the rules to a claim. Also returns the whole suite's results on the claim's tree, which
/// are empty if the proof stopped before that run.
///
/// The cheap rules come first. No rule is applied after an objection, since it would mostly report
/// the same problem again.
pub fn prove(context: &mut ProofContext, claim: &Claim) -> Result<(ProofResult, TestResults)> {
    let first_change = context.change(claim.step_base, claim.tree)?;
    let mut prover = Prover::new(context, claim, &first_change);
    prover.apply("source rules", Prover::check_source)?;
    // This run also shows whether the new tests pass, so a failing attempt ends here.
    prover.apply("must-fail probe, and green for the new tests", Prover::check_must_fail)?;
    let result = prover.result;
    if !result.objections.is_empty() {
        return Ok((result, TestResults::default()));
    }
    let request = TestRequest::new("the whole suite", claim.tree).with_script_checks();
    let after = context.tests.run(request.afresh())?;
    // The runner has now said which of the new files are tests.
    context.changes.record_reported_tests(context.tests.suites, after.cases());
    let change = context.change(claim.step_base, claim.tree)?;
    let mut prover = Prover { result, ..Prover::new(context, claim, &change) };
    if !Arc::ptr_eq(&change, &first_change) {
        let must_fail = std::mem::take(&mut prover.evidence().must_fail);
        *prover.evidence() = Evidence { must_fail, ..Evidence::default() };
        prover.apply("source rules", Prover::check_source)?;
    }
    if claim.is_repair {
        prover.apply("repair", |it| it.check_repair(&after))?;
    } else if prover.holds() {
        prover.check_results(&after)?;
    }
    let mut result = prover.result;
    if !result.objections.is_empty() {
        result.evidence.red_status = None;
    }
    Ok((result, Rc::unwrap_or_clone(after)))
}

impl<'a, 'c> Prover<'a, 'c> {
    fn new(context: &'a mut ProofContext<'c>, claim: &'a Claim, change: &'a Change) -> Self {
        let result = ProofResult::default();
        Self { context, claim, change, result, needs_whole_suite: false, red_earlier: Vec::new() }
    }

    /// Applies the rules that need the whole suite's results on the delivered tree.
    fn check_results(&mut self, after: &TestResults) -> Result<()> {
        let diff = &TestDiff::between(self, after);
        self.apply("green", |it| it.check_green(diff))?;
        self.apply("frozen tests", |it| it.check_frozen_tests(after))?;
        let weakness = self.apply("red", |it| it.check_red(diff))?;
        self.apply("weakening", |it| it.check_weakening(diff))?;
        let Some(weakness) = weakness else { return Ok(()) };
        self.apply("mutation probe", |it| it.check_mutants(diff, weakness))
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
        self.result.objections.iter().for_each(|it| debug!("rule `{name}` objects: {it}"));
        if self.holds() {
            debug!("rule `{name}` holds");
        }
        Ok(found)
    }

    fn run(&mut self, request: TestRequest) -> Result<Rc<TestResults>> {
        self.context.tests.run(request)
    }

    /// Whether the case stands for a whole suite that gives only an exit code.
    fn is_exit_code_only(&self, case: &TestCase) -> bool {
        is_exit_code_only(self.context.tests.suites, case)
    }

    /// The files of these tests, and the other changed test files, which may affect them. `None` if
    /// the whole suite has to run.
    fn files_around(&self, cases: &[&TestCase]) -> Option<Vec<String>> {
        let files = files_of(cases.iter().copied()).filter(|_| !self.needs_whole_suite)?;
        Some([files, self.change.test_files()].concat())
    }

    /// Whether no rule has objected so far.
    fn holds(&self) -> bool {
        self.result.objections.is_empty()
    }

    fn object(&mut self, fault: Fault, subject: impl Into<String>, detail: impl Into<String>) {
        self.result.objections.push(Objection::new(fault, subject, detail));
    }

    fn evidence(&mut self) -> &mut Evidence {
        &mut self.result.evidence
    }
}
