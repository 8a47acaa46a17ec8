//! Judges a change against its base for `verify`.
//!
//! Unlike a run, `verify` has the change from the start. So it can do without a broken suite that
//! the change does not touch, and can accept a change that repairs one.

use crate::change::{Change, ChangedFile, Changes, FileKind};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::judge::{Baseline, Judge, Judgement, Measurement, no_baseline};
use crate::languages::Suite;
use crate::pipeline::exceptions::DeclaredExceptions;
use crate::proof::{Claim, Defect, DefectKind, Fault, Verdict};
use crate::runner::{SuiteErrorKind, TestStatus};
use crate::testing::is_opaque;
use crate::text;
use crate::workspace::TreeId;

const ON_THE_BASE: &str = "`verify` reads karajan.toml from the base, so commit it there";

/// The verdict of the proof, or an error if there is nothing to compare the change with.
pub fn judge_against_base(
    judge: &mut Judge,
    changes: &Changes,
    config: &Config,
    [base, tree]: [&TreeId; 2],
    declared: &DeclaredExceptions,
) -> Result<Verdict> {
    let mut is_confirmed = false;
    let mut baseline = judge.baseline(base, None)?;
    loop {
        let change = changes.between(base, tree)?;
        let (before, defect) = usable_part(baseline, &change, config);
        let refusal = defect.as_ref().map(|defect| no_baseline(defect, Some(ON_THE_BASE)));
        let may_repair = change.files.iter().any(|file| !file.path.ends_with(".md"));
        if !may_repair && let Some(error) = refusal {
            return Err(error);
        }
        let claim = Claim {
            base,
            start: base,
            before: &before.results,
            frozen: None,
            tree,
            expects_red: false,
            waiver: declared.waiver.as_deref(),
            retired: &declared.retired,
            allowed: &declared.allowed,
            is_repair: before.is_broken,
            tests_must_stand_alone: false,
        };
        let judgement = judge.judge(base, &before, &claim)?;
        check_something_ran(&before, &judgement, &change)?;
        let Some((defect, refusal)) = defect.zip(refusal) else { return Ok(judgement.verdict) };
        if is_still_broken(&judgement) {
            return Err(refusal);
        }
        if is_confirmed || defect.kind == DefectKind::Stopped(SuiteErrorKind::TimedOut) {
            return Ok(judgement.verdict);
        }
        // Measure the base again, since one that crashed by chance must not earn the change a
        // waiver.
        (baseline, is_confirmed) = (judge.baseline(base, None)?, true);
        if baseline.defects.iter().any(|again| again.suite == defect.suite) {
            return Ok(judgement.verdict);
        }
    }
}

/// The part of the baseline that the change can be judged against, and the first defect in it.
///
/// A broken suite is left out if the settings do not name it, the change does not touch it, and
/// tests pass in another suite.
fn usable_part(
    baseline: Baseline,
    change: &Change,
    config: &Config,
) -> (Measurement, Option<Defect>) {
    let Baseline { measurement: mut before, mut defects } = baseline;
    let mut sound = before.clone();
    let is_named = config.tests.command.is_some() || !config.tests.suites.is_empty();
    let untouched =
        |defect: &Defect| defect.suite.clone().filter(|it| !is_named && !touches(change, it));
    let mut rest = Vec::new();
    for defect in &defects {
        match untouched(defect) {
            Some(suite) => {
                let why = text::excerpt(&defect.message, 300).replace('\n', ": ");
                sound.set_aside(&suite, format!("it cannot be run before any change: {why}"));
            }
            None => rest.push(defect.clone()),
        }
    }
    if sound.results.with(TestStatus::Passed).next().is_some() {
        (before, defects) = (sound, rest);
    }
    before.is_broken = !defects.is_empty();
    (before, defects.into_iter().next())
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
fn is_still_broken(Judgement { verdict, measurement }: &Judgement) -> bool {
    if measurement.results.runs().is_empty() {
        let mut faults = verdict.objections.iter().map(|it| it.fault);
        return faults.any(|fault| matches!(fault, Fault::Incomplete | Fault::Build));
    }
    !Defect::find_all(&measurement.results).is_empty()
}

/// Fails unless some suite that ran can tell anything about the change.
fn check_something_ran(before: &Measurement, judgement: &Judgement, change: &Change) -> Result<()> {
    let Measurement { suites, unchecked, results, .. } = &judgement.measurement;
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
    let always_fails =
        failed.find(|it| is_opaque(suites, it) && before.results.outcome_of(it).is_failed());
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
