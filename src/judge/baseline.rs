//! Measures the tests on a base, and tells the user what to fix if the results cannot serve as a
//! baseline.

use std::sync::Arc;

use super::{Judge, TreeResults};
use crate::change::has_code;
use crate::error::{Error, Result};
use crate::process::SandboxDenial;
use crate::proof::{SuiteProblem, SuiteProblemKind};
use crate::runner::{SuiteErrorKind, TestFailureKind};
use crate::testing::{TestMemory, TestRequest, TestResults, Variant};
use crate::workspace::TreeId;

/// How often the tests are run again with more generated files from the checkout. One generated
/// file may import another.
const MOST_TRIES_WITH_MORE_FILES: usize = 3;

/// The results of the tests on a base, with whatever makes them unfit for comparison.
pub struct BaseResults {
    pub measured: TreeResults,
    /// Why the results cannot serve as a baseline. Empty if they can.
    pub problems: Vec<SuiteProblem>,
}

impl Judge<'_, '_, '_> {
    /// Runs the tests on `base`, and keeps the results for later commands if they are fit for that.
    pub fn measure_base(&mut self, base: &TreeId) -> Result<BaseResults> {
        self.builder.prepare(base, self.sink)?;
        let mut measured = self.find_suites()?;
        self.measure(base, &mut measured)?;
        for _ in 0..MOST_TRIES_WITH_MORE_FILES {
            let Some(better) = self.with_missing_files(base, &measured)? else { break };
            measured = better;
            // Whatever ran before did so without these files.
            *self.memory = TestMemory::default();
        }
        if self.fails_for_want_of_code(base, &measured.results)? {
            tracing::debug!("the test command fails on a base with no code, which has no tests");
            measured.results = TestResults::default();
        }
        let TreeResults { suites, results, .. } = &measured;
        self.changes.record_reported_tests(suites, results.cases());
        let mut problems = SuiteProblem::find_all(results);
        let suspected = &self.builder.suspected_denials;
        if !suspected.denied.is_empty() || !suspected.unexplained.is_empty() {
            let note = format!("\nNote: {}.", SandboxDenial::Unknown.with_remedy());
            problems.iter_mut().for_each(|problem| problem.message.push_str(&note));
        }
        self.keep_as_baseline(base, &measured, false)?;
        Ok(BaseResults { measured, problems })
    }

    /// Whether the test command ran and gave up on the base of a new project, as most do without a
    /// manifest. Such a base is not broken, and has no tests that a change could lose.
    fn fails_for_want_of_code(&self, base: &TreeId, results: &TestResults) -> Result<bool> {
        let kinds = [SuiteErrorKind::Unexplained, SuiteErrorKind::BuildFailed];
        Ok(results.cases().next().is_none()
            && !SuiteProblem::find_all(results).is_empty()
            && results.suite_errors().all(|error| kinds.contains(&error.kind))
            && !has_code(&self.repository, base)?)
    }

    /// Runs the suites of `measured` on `base`, fills in their results, and records the files that
    /// the tests wrote.
    fn measure(&mut self, base: &TreeId, measured: &mut TreeResults) -> Result<()> {
        let mut context = self.proof_context(&measured.suites, &TreeResults::default())?;
        let request = TestRequest::new("the baseline", base).with_script_checks();
        let results = context.tests.run(request.on(Variant::Baseline).afresh())?;
        let duration = context.tests.suite_duration();
        drop(context);
        measured.set_results(Arc::unwrap_or_clone(results), duration);
        self.builder.note_by_products()
    }

    /// Runs the tests again, after copying from the checkout the generated files that the errors
    /// ask for. Returns `None` if there are no such files, or if they do not help and are removed
    /// again.
    fn with_missing_files(
        &mut self,
        base: &TreeId,
        without: &TreeResults,
    ) -> Result<Option<TreeResults>> {
        let results = &without.results;
        let failures =
            results.failed().filter(|it| it.failure_kind() == TestFailureKind::MissingCode);
        let errors: Vec<&str> = (results.load_errors().map(|error| error.message.as_str()))
            .chain(results.suite_errors().map(|error| error.output.as_str()))
            .chain(failures.map(|case| case.message.as_str()))
            .collect();
        if errors.is_empty() || !self.builder.bring_missing_files(&errors)? {
            return Ok(None);
        }
        let mut with = without.clone();
        self.measure(base, &mut with)?;
        if progress_of(&with.results) == progress_of(results) {
            return self.builder.withdraw_missing_files().map(|()| None);
        }
        Ok(Some(with))
    }
}

/// A summary of how far a test run got, by which two test runs are compared.
fn progress_of(results: &TestResults) -> (usize, Vec<String>, usize) {
    let causes = results.load_errors().map(|error| error.cause());
    (results.passed().count(), causes.collect(), results.suite_errors().count())
}

/// The error for a base whose results cannot serve as a baseline. `extra_hint` depends on the
/// command.
pub fn no_baseline_error(problem: &SuiteProblem, extra_hint: Option<&str>) -> Error {
    let suite = problem.suite.as_ref().map(|suite| format!("`{}`: ", suite.typed_from("")));
    let suite = suite.unwrap_or_default();
    let message =
        format!("the tests cannot be run before any change: {}{}", suite, problem.message);
    let keys = match problem.kind {
        SuiteProblemKind::Stopped(SuiteErrorKind::TimedOut) => {
            return Error::failed(message)
                .hint("raise `tester` under [limits.timeouts] in karajan.toml");
        }
        SuiteProblemKind::Stopped(SuiteErrorKind::BuildFailed) => {
            "in karajan.toml, set workspace.build or tests.command to a command that works; if the \
             build needs files that git ignores, name them in workspace.copy"
        }
        SuiteProblemKind::Stopped(SuiteErrorKind::NotInstalled) => {
            "install the project's dependencies, or in karajan.toml set workspace.setup to a \
             command that does; to test in another way, set tests.command"
        }
        SuiteProblemKind::Stopped(_)
        | SuiteProblemKind::MostFilesDoNotLoad
        | SuiteProblemKind::OnlyErrors => {
            "in karajan.toml, name any files that git ignores and the tests need in workspace.copy, \
             install or generate what is missing with workspace.setup or workspace.build, or set \
             tests.command to the command that you test with"
        }
    };
    Error::usage(message, [keys].into_iter().chain(extra_hint).collect::<Vec<_>>().join("\n"))
}
