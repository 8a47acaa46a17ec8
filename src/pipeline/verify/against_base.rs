//! Judges a change against its base for `verify`.
//!
//! Unlike a run, `verify` has the change from the start. So it can do without a broken suite that
//! the change does not touch, and can accept a change that repairs one.

use crate::change::{Change, ChangeStore, ChangedFile, FileKind};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::judge::{BaseResults, Judge, MeasuredProof, TreeResults, no_baseline_error};
use crate::languages::Suite;
use crate::pipeline::exceptions::DeclaredExceptions;
use crate::proof::{Claim, Fault, ProofResult, SuiteProblem, SuiteProblemKind};
use crate::runner::{SuiteErrorKind, TestStatus};
use crate::testing::is_exit_code_only;
use crate::text;
use crate::workspace::TreeId;

const ON_THE_BASE: &str = "`verify` reads karajan.toml from the base, so commit it there";

/// The verdict of the proof, or an error if there is nothing to compare the change with.
pub fn prove_against_base(
    judge: &mut Judge,
    changes: &ChangeStore,
    config: &Config,
    [base, tree]: [&TreeId; 2],
    declared: &DeclaredExceptions,
) -> Result<ProofResult> {
    let mut is_confirmed = false;
    let mut baseline = judge.measure_base(base, None)?;
    loop {
        let change = changes.between(base, tree)?;
        let (before, problem) = usable_part(baseline, &change, config);
        let error = problem.as_ref().map(|problem| no_baseline_error(problem, Some(ON_THE_BASE)));
        let may_repair = change.files.iter().any(|file| !file.path.ends_with(".md"));
        if !may_repair && let Some(error) = error {
            return Err(error);
        }
        let claim = Claim {
            run_base: base,
            red_base: base,
            step_base: base,
            before: &before.results,
            frozen_tree: None,
            tree,
            expects_red: false,
            waiver: declared.waiver.as_deref(),
            retired: &declared.retired,
            allowed: &declared.allowed,
            is_repair: before.is_broken,
            tests_must_stand_alone: false,
        };
        let measured_proof = judge.prove_claim(&claim, &before)?;
        check_something_ran(&before, &measured_proof, &change)?;
        let Some((problem, error)) = problem.zip(error) else { return Ok(measured_proof.proof) };
        if is_still_broken(&measured_proof) {
            return Err(error);
        }
        if is_confirmed || problem.kind == SuiteProblemKind::Stopped(SuiteErrorKind::TimedOut) {
            return Ok(measured_proof.proof);
        }
        // Measure the base again, since one that crashed by chance must not earn the change a
        // waiver.
        (baseline, is_confirmed) = (judge.measure_base(base, None)?, true);
        if baseline.problems.iter().any(|again| again.suite == problem.suite) {
            return Ok(measured_proof.proof);
        }
    }
}

/// The part of the baseline that the change can be judged against, and the first defect in it.
///
/// A broken suite is left out if the settings do not name it, the change does not touch it, and
/// tests pass in another suite.
fn usable_part(
    baseline: BaseResults,
    change: &Change,
    config: &Config,
) -> (TreeResults, Option<SuiteProblem>) {
    let BaseResults { measured: mut before, mut problems } = baseline;
    let mut sound = before.clone();
    let is_named = config.tests.command.is_some() || !config.tests.suites.is_empty();
    let untouched = |problem: &SuiteProblem| {
        problem.suite.clone().filter(|it| !is_named && !touches(change, it))
    };
    let mut rest = Vec::new();
    for problem in &problems {
        match untouched(problem) {
            Some(suite) => {
                let why = text::excerpt(&problem.message, 300).replace('\n', ": ");
                sound.mark_unchecked(&suite, format!("it cannot be run before any change: {why}"));
            }
            None => rest.push(problem.clone()),
        }
    }
    if sound.results.with(TestStatus::Passed).next().is_some() {
        (before, problems) = (sound, rest);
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
fn is_still_broken(MeasuredProof { proof, measured }: &MeasuredProof) -> bool {
    if measured.results.runs().is_empty() {
        let mut faults = proof.objections.iter().map(|it| it.fault);
        return faults.any(|fault| matches!(fault, Fault::Incomplete | Fault::Build));
    }
    !SuiteProblem::find_all(&measured.results).is_empty()
}

/// Fails unless some suite that ran can tell anything about the change.
fn check_something_ran(
    before: &TreeResults,
    measured_proof: &MeasuredProof,
    change: &Change,
) -> Result<()> {
    let TreeResults { suites, unchecked, results, .. } = &measured_proof.measured;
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
