//! Proves a change against its base for `verify`.
//!
//! Unlike a run, `verify` has the change from the start. So it can do without a broken suite that
//! the change does not touch, and can accept a change that repairs one.

use crate::change::{Change, ChangeStore, ChangedFile, FileKind};
use crate::config::{Config, UnprovedPolicy};
use crate::error::{Error, Result};
use crate::judge::{BaseResults, Judge, MeasuredProof, SuiteScope, TreeResults, no_baseline_error};
use crate::languages::Suite;
use crate::pipeline::exceptions::DeclaredExceptions;
use crate::proof::{
    Claim, Fault, LineClaim, LineProof, MutationReport, Objection, ProofResult, SuiteProblem,
    SuiteProblemKind, test_mutants,
};
use crate::runner::{SuiteErrorKind, TestStatus};
use crate::testing::{TestResults, is_exit_code_only};
use crate::text;
use crate::workspace::TreeId;

const ON_THE_BASE: &str = "`verify` reads karajan.toml from the base, so commit it there";
/// How many unproved entries an objection lists. The report has them all.
const MOST_LISTED: usize = 50;

/// The change that `verify` was asked about, with what its author has declared.
pub struct ChangeToVerify<'a> {
    pub base: &'a TreeId,
    pub tree: &'a TreeId,
    pub declared: &'a DeclaredExceptions,
    pub changes: &'a ChangeStore,
    pub config: &'a Config,
    /// Whether to try mutants of every changed function.
    pub is_thorough: bool,
}

impl ChangeToVerify<'_> {
    /// Proves the change. If that proof holds, this goes on to the lines, and to the mutants if
    /// they are wanted. Fails if there is nothing to compare the change with.
    pub fn prove(
        &self,
        judge: &mut Judge,
    ) -> Result<(ProofResult, LineProof, Option<MutationReport>)> {
        let (base_results, MeasuredProof { mut proof, before, after, .. }) =
            self.prove_as_a_whole(judge)?;
        if !proof.objections.is_empty() {
            return Ok((proof, LineProof::default(), None));
        }
        let claim = LineClaim {
            base: self.base,
            tree: self.tree,
            before: &before,
            after: &after.results,
            suite_duration: after.duration(),
            evidence: &proof.evidence,
            earlier: None,
        };
        let lines = judge.prove_lines(&claim, &after)?;
        let mutate = || {
            judge.with_proof_context(self.tree, &base_results, |context| {
                test_mutants(context, self.base, self.tree, &proof.evidence)
            })
        };
        let mutants = self.is_thorough.then(mutate).transpose()?;
        let blocking = lines.blocking(&self.declared.retired);
        if self.config.tests.unproved == UnprovedPolicy::Block && !blocking.is_empty() {
            tracing::debug!("tests.unproved blocks the change for {} entries", blocking.len());
            let entries = text::bounded(blocking.iter().map(ToString::to_string), MOST_LISTED);
            proof.objections.push(Objection::new(Fault::Unproved, "", entries.join("\n")));
        }
        Ok((proof, lines, mutants))
    }

    /// Proves the change against the base's results, which it returns too.
    fn prove_as_a_whole(&self, judge: &mut Judge) -> Result<(TreeResults, MeasuredProof)> {
        // Source without tests can only cure an old failure, so there the base has to run anyway.
        let change = self.changes.between(self.base, self.tree)?;
        let can_only_cure =
            change.has_source() && !change.has_test_side() && self.declared.waiver.is_none();
        if !can_only_cure && let Some(measured) = judge.recall_or_list_base(self.base)? {
            let (proof, _) =
                self.prove_against(BaseResults { measured, problems: vec![] }, judge)?;
            if !proof.1.needs_baseline {
                return Ok(proof);
            }
        }
        let baseline = judge.measure_base(self.base)?;
        let (proof, repaired) = self.prove_against(baseline, judge)?;
        let Some(problem) = repaired else { return Ok(proof) };
        if problem.kind == SuiteProblemKind::Stopped(SuiteErrorKind::TimedOut) {
            return Ok(proof);
        }
        // Red is waived for a repair. A base that crashed by chance must not earn the change that
        // waiver, so the base is measured again.
        let baseline = judge.measure_base(self.base)?;
        if baseline.problems.iter().any(|again| again.suite == problem.suite) {
            return Ok(proof);
        }
        let (proof, _) = self.prove_against(baseline, judge)?;
        Ok(proof)
    }

    /// Proves the change against one measurement of the base. If the base's tests cannot run and
    /// the change repairs that, the base's problem is returned too.
    fn prove_against(
        &self,
        baseline: BaseResults,
        judge: &mut Judge,
    ) -> Result<((TreeResults, MeasuredProof), Option<SuiteProblem>)> {
        let Self { base, tree, declared, changes, config, .. } = *self;
        let change = changes.between(base, tree)?;
        let (before, problem) = usable_part(baseline, &change, config);
        let has_only_docs = change.files.iter().all(|file| file.path.ends_with(".md"));
        if has_only_docs && let Some(problem) = &problem {
            return Err(no_baseline_error(problem, Some(ON_THE_BASE)));
        }
        let claim = Claim {
            run_base: base,
            red_base: base,
            step_base: base,
            before: &before.results,
            is_before_recalled: before.is_recalled,
            frozen_tree: None,
            tree,
            expects_red: false,
            waiver: declared.waiver.as_deref(),
            retired: &declared.retired,
            allowed: &declared.allowed,
            is_repair: before.is_broken,
            tests_must_stand_alone: false,
        };
        let measured = judge.prove_claim(&claim, &before, SuiteScope::All)?;
        check_something_ran(&before, &measured.after, &change)?;
        if let Some(problem) = &problem
            && is_still_broken(&measured.proof, &measured.after.results)
        {
            return Err(no_baseline_error(problem, Some(ON_THE_BASE)));
        }
        Ok(((before, measured), problem))
    }
}

/// The part of the baseline that the change can be judged against, and the first problem that
/// remains in it.
///
/// A broken suite is left out if the settings do not name it, the change does not touch it, and
/// tests pass in another suite.
fn usable_part(
    baseline: BaseResults,
    change: &Change,
    config: &Config,
) -> (TreeResults, Option<SuiteProblem>) {
    let BaseResults { measured: mut before, mut problems } = baseline;
    let mut without_broken = before.clone();
    let is_named = config.tests.command.is_some() || !config.tests.suites.is_empty();
    let untouched = |problem: &SuiteProblem| {
        problem.suite.clone().filter(|it| !is_named && !touches(change, it))
    };
    let mut remaining = Vec::new();
    for problem in &problems {
        match untouched(problem) {
            Some(suite) => {
                let why = text::excerpt(&problem.message, 300).replace('\n', ": ");
                without_broken
                    .mark_unchecked(&suite, format!("it cannot be run before any change: {why}"));
            }
            None => remaining.push(problem.clone()),
        }
    }
    if without_broken.results.with(TestStatus::Passed).next().is_some() {
        before = without_broken;
        problems = remaining;
    }
    before.is_broken = !problems.is_empty();
    (before, problems.into_iter().next())
}

/// Whether the change edits the suite's manifest, or any code that the suite covers.
fn touches(change: &Change, suite: &Suite) -> bool {
    change.files.iter().any(|file| {
        let is_own_manifest = file.kind == FileKind::Manifest
            && file.exact_path().parent().is_some_and(|it| *it == *suite.dir);
        is_own_manifest || (suite.covers(&file.path) && is_code(file))
    })
}

fn is_code(file: &ChangedFile) -> bool {
    file.changes_source() || file.changes_test_side() || file.changes_runner()
}

/// Whether the tests cannot be run with the change either.
fn is_still_broken(proof: &ProofResult, results: &TestResults) -> bool {
    if results.runs().is_empty() {
        let mut faults = proof.objections.iter().map(|it| it.fault);
        return faults.any(|fault| matches!(fault, Fault::Incomplete | Fault::Build));
    }
    !SuiteProblem::find_all(results).is_empty()
}

/// Fails unless some suite that ran can tell anything about the change.
fn check_something_ran(before: &TreeResults, after: &TreeResults, change: &Change) -> Result<()> {
    let TreeResults { suites, unchecked, results, .. } = after;
    let code = || change.files.iter().filter(|file| is_code(file));
    let is_tested = |suite: &Suite| code().any(|file| suite.covers(&file.path));
    if change.has_source() && !suites.iter().any(is_tested) {
        if let Some(unchecked) = unchecked.iter().find(|it| is_tested(&it.suite)) {
            let hint =
                "install what that suite needs, or set tests.command in karajan.toml on the base";
            return Err(Error::usage(format!("the change needs {unchecked}"), hint));
        }
        if suites.is_empty() {
            let hint = "set tests.command in karajan.toml on the base branch";
            return Err(Error::usage("found no test runner in this project", hint));
        }
    }
    let mut failed = results.with(TestStatus::Failed);
    let always_fails = failed
        .find(|it| is_exit_code_only(suites, it) && before.results.outcome_of(it).is_failed());
    match always_fails.filter(|_| results.with(TestStatus::Passed).next().is_none()) {
        Some(case) => Err(Error::usage(
            format!(
                "the tests cannot be run before any change: `{}` gives only an exit code, and \
                 fails with and without the change:\n{}",
                case.id,
                text::excerpt(&case.message, 1500)
            ),
            "set tests.command in karajan.toml on the base to a command that passes there, or that \
             writes JUnit XML to {report}; if it needs files that git ignores, set workspace.copy",
        )),
        None => Ok(()),
    }
}
