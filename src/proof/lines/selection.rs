//! Chooses the tests to run on a variant, and reads what they show.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::Duration;

use regex::regex;

use super::LineClaim;
use super::budget::TimeBudget;
use crate::error::Result;
use crate::languages::TreeReader;
use crate::process::Moment;
use crate::proof::ProofContext;
use crate::proof::test_diff::TestDiff;
use crate::proof::variant::{PassingTests, VariantOutcome};
use crate::runner::{TestCase, TestFailureKind, TestStatus};
use crate::syntax::pieces::CRASH_MESSAGE;
use crate::testing::{TestOutcome, TestRequest, TestResults, Variant, files_of};
use crate::text::path::{file_name, parent};
use crate::workspace::TreeEdit;

/// A suite that takes longer than this is worth a search for the old tests of the changed files.
const SLOW_SUITE: Duration = Duration::from_secs(3);
/// The time that tests get on a variant, beyond what they are expected to take.
const MARGIN: Duration = Duration::from_secs(5);
const MOST_SEARCHED: usize = 100;

/// Some tests that pass on the delivered tree.
pub(super) struct TestSelection<'a> {
    /// Their files, or `None` for the whole suite.
    files: Option<Vec<String>>,
    /// The tests to pick from those files, sorted by their keys, or `None` for all.
    picked: Option<Vec<&'a TestCase>>,
    /// A run of just these tests on the delivered tree, once one was needed.
    control: Option<Arc<TestResults>>,
    /// How long they took last time.
    pub duration: Duration,
}

/// What some tests showed on a variant.
#[derive(Debug)]
pub(super) enum TrialResult {
    /// This test failed.
    Caught(TestCase),
    /// A test failed, but only on a name that the variant lacks.
    LacksName(TestCase),
    Survived,
    /// The variant does not build, or the tests did not end on it.
    Unknown,
    /// The tests would not fit in the time that is left.
    OutOfTime,
}

impl<'a> TestSelection<'a> {
    pub fn of_files(files: Vec<String>) -> Self {
        Self { files: Some(files), picked: None, control: None, duration: Duration::ZERO }
    }

    /// The selections to try in turn: the change's own tests, the test files that seem to be about
    /// the changed files, and the whole suite. Those that would save no time are left out.
    pub fn narrowest_first(
        context: &ProofContext,
        claim: &LineClaim<'a>,
        diff: &TestDiff<'a>,
    ) -> Result<Vec<Self>> {
        let suite = claim.suite_duration.unwrap_or(SLOW_SUITE);
        let mut selections = Vec::new();
        let red: HashSet<&String> = claim.evidence.red_green.iter().collect();
        let mut own: Vec<_> = diff
            .own_passing()
            .chain(claim.after.passed().filter(|it| red.contains(&it.id)))
            .collect();
        own.sort_by_key(|it| it.key());
        own.dedup_by_key(|it| it.key());
        let own_files = files_of(own.iter().copied()).filter(|it| !it.is_empty());
        // The other changed test files load too, as they did when these tests passed by themselves.
        let own_files = own_files.map(|files| [files, diff.change.test_files()].concat());
        let own_files = own_files.filter(|it| context.tests.is_selective(Some(it)));
        selections
            .extend(own_files.clone().map(|it| Self { picked: Some(own), ..Self::of_files(it) }));
        if suite > SLOW_SUITE {
            let all: BTreeSet<&String> =
                claim.after.passed().filter_map(|it| it.file.as_ref()).collect();
            let mut related = related_files(context, claim, diff, &all)?;
            related.extend(own_files.into_iter().flatten());
            let related = Vec::from_iter(related);
            if related.len() * 2 <= all.len() && context.tests.is_selective(Some(&related)) {
                selections.push(Self::of_files(related));
            }
        }
        let control = Some(Arc::new(claim.after.clone()));
        selections.push(Self { files: None, picked: None, control, duration: suite });
        Ok(selections)
    }

    /// Runs the tests on the delivered tree with these edits made. `what` describes that to the user.
    pub fn try_on(
        &mut self,
        context: &mut ProofContext,
        claim: &LineClaim,
        budget: &TimeBudget,
        (probe, what, edits): (&str, &str, &[TreeEdit]),
    ) -> Result<TrialResult> {
        let Some(control) = self.control(context, claim, budget)? else {
            return Ok(TrialResult::OutOfTime);
        };
        if budget.left() <= self.duration {
            return Ok(TrialResult::OutOfTime);
        }
        let cases = &self.witnesses(&control, claim);
        let passing = PassingTests {
            tree: claim.tree,
            results: &control,
            cases,
            files: self.files.as_deref(),
            picked: self.picked.as_deref(),
        };
        // The suite's time stands for that of a build, which the delivered tree no longer needed.
        let limit = MARGIN + 2 * self.duration + claim.suite_duration.unwrap_or_default();
        let (start, left) = (Moment::now(), budget.left());
        let tree = context.edit_tree(claim.tree, edits)?;
        let request = passing.request(what, &tree).for_probe(probe);
        // A test that fails anyway, or that does not count, would stop the others.
        let can_stop = control.failures().is_empty() && !control.passed().any(checks_style);
        let request = if can_stop { request.until_a_failure() } else { request };
        let results = context.tests.run(request.within(limit.min(left)))?;
        Ok(match passing.outcome_in(&results) {
            VariantOutcome::Caught => read_failure(context, cases, &results),
            VariantOutcome::Survived => {
                self.duration = start.elapsed();
                TrialResult::Survived
            }
            VariantOutcome::TimedOut if left < limit => TrialResult::OutOfTime,
            // Code that runs as its file loads stops every test there.
            _ => match results.load_errors().find(|it| is_planted_crash(&it.cause())) {
                Some(error) => TrialResult::Caught(TestCase::new(
                    &error.subject(),
                    error.file.as_deref(),
                    TestStatus::Failed,
                    "",
                )),
                None => TrialResult::Unknown,
            },
        })
    }

    /// The tests whose failure on a variant counts: those that passed each time, in any company.
    fn witnesses<'r>(&self, control: &'r TestResults, claim: &LineClaim) -> Vec<&'r TestCase> {
        let picked = self.picked.as_deref();
        let is_picked = |case: &TestCase| {
            picked.is_none_or(|all| all.binary_search_by_key(&case.key(), |it| it.key()).is_ok())
        };
        let counts = |it: &&TestCase| {
            let is_reliable = !claim.evidence.flaky.contains(&it.id);
            is_picked(it)
                && is_reliable
                && !checks_style(it)
                && claim.after.outcome_of(it).is_passed()
        };
        control.passed().filter(counts).collect()
    }

    /// The results of just these tests on the delivered tree. A test that needs the others may fail
    /// in it, and then cannot count on a variant. `None` if there is no time to run them.
    fn control(
        &mut self,
        context: &mut ProofContext,
        claim: &LineClaim,
        budget: &TimeBudget,
    ) -> Result<Option<Arc<TestResults>>> {
        if self.control.is_none() && !budget.left().is_zero() {
            let start = Moment::now();
            let request = TestRequest::new("the tests before any variant", claim.tree)
                .for_probe("line proof")
                .on(Variant::Mutant);
            let request = request.files(self.files.as_deref()).cases(self.picked.as_deref());
            let request = request.with_ids_of(claim.after).as_control();
            self.control = Some(context.tests.run(request.within(budget.left()))?);
            self.duration = start.elapsed();
        }
        Ok(self.control.clone())
    }

    /// Whether these tests are known to be unable to show anything, because none passes alone.
    pub fn is_useless(&self, claim: &LineClaim) -> bool {
        self.files.is_some()
            && self.control.as_ref().is_some_and(|it| self.witnesses(it, claim).is_empty())
    }
}

/// The result of a variant on which some of these tests failed.
fn read_failure(context: &ProofContext, cases: &[&TestCase], results: &TestResults) -> TrialResult {
    let failed = cases.iter().filter_map(|case| match results.outcome_of(case) {
        TestOutcome::Failed(failed) => Some(failed),
        _ => None,
    });
    // A command that Karajan does not know reports a failed build as a failed test.
    let may_be_a_build = context.tests.suites.iter().any(|it| !it.can_select());
    let ran: Vec<_> =
        failed.filter(|it| !(may_be_a_build && is_build_failure(&it.message))).collect();
    let has_name = |it: &&&TestCase| it.failure_kind() != TestFailureKind::MissingCode;
    match (ran.iter().find(has_name), ran.first()) {
        (Some(&case), _) => TrialResult::Caught(case.clone()),
        (None, Some(&case)) => TrialResult::LacksName(case.clone()),
        (None, None) => TrialResult::Unknown,
    }
}

/// Whether a test is named like one that runs a linter or a formatter. It would fail on any variant,
/// whatever the code does.
fn checks_style(case: &TestCase) -> bool {
    let name = regex!(
        r"(?i)^(test_?)?(lint|flake8|pep8|pycodestyle|code_?style|mypy|ruff|black|\w{2,4}fmt)$"
    );
    name.is_match(&case.name)
}

fn is_build_failure(output: &str) -> bool {
    let signs = regex!(
        r"(?xm)^[^\s:]+\.\w+:[0-9]+:[0-9]+:\  | :[0-9]+:\ (fatal\ )?error | error\[E[0-9]+\] | error\ [A-Z]+[0-9]+: | [Ss]yntax\ ?[Ee]rror
        | IndentationError | could\ not\ compile | \[build\ failed\] | COMPILATION\ ERROR
        | undefined\ reference"
    );
    signs.is_match(output)
}

/// Whether this cause is the error that a variant raises, and not a compiler's quote of that code.
fn is_planted_crash(cause: &str) -> bool {
    cause.trim_end().trim_end_matches(" [recovered]").ends_with(CRASH_MESSAGE)
}

/// The test files that lie beside a changed source file, or have its name in their path or text.
fn related_files(
    context: &ProofContext,
    claim: &LineClaim,
    diff: &TestDiff,
    tests: &BTreeSet<&String>,
) -> Result<BTreeSet<String>> {
    let sources: Vec<&str> =
        diff.change.changed_sources().map(|it| &*it.path).take(MOST_SEARCHED).collect();
    let stems = sources.iter().filter_map(|it| file_name(it).split('.').next());
    let stems: Vec<&str> = stems.filter(|it| !it.is_empty() && !it.contains('\n')).collect();
    let is_named_alike = |test: &str| stems.iter().any(|stem| file_name(test).contains(stem));
    let mut related: BTreeSet<String> =
        tests.iter().filter(|it| is_named_alike(it)).map(|it| (*it).clone()).collect();
    if related.is_empty() {
        let mentioning = TreeReader::new(context.repository, claim.tree).mentioning(&stems, &[])?;
        let is_beside = |test: &str| sources.iter().any(|it| parent(it) == parent(test));
        related.extend(tests.iter().filter(|it| is_beside(it)).map(|it| (*it).clone()));
        related.extend(mentioning.into_iter().filter(|it| tests.contains(it)));
    }
    Ok(related)
}

/// Writes the result without a test's output, for the debug trace.
impl std::fmt::Display for TrialResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Caught(case) => write!(f, "{} fails", case.id),
            Self::LacksName(case) => write!(f, "{} fails on a missing name", case.id),
            Self::Survived => f.write_str("no test fails"),
            Self::Unknown => f.write_str("the tests give no result"),
            Self::OutOfTime => f.write_str("the time is up"),
        }
    }
}
