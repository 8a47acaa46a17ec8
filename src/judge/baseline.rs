//! Measures the tests on a base, and tells the user what to mend if the results are no baseline.

use std::path::Path;

use super::{Judge, Measurement};
use crate::error::{Error, Result};
use crate::process::Refusal;
use crate::proof::{Defect, DefectKind};
use crate::runner::{SuiteErrorKind, TestFailureKind};
use crate::store::write_atomically;
use crate::testing::{TestRequest, TestResults, Variant};
use crate::workspace::TreeId;

/// How often the tests are run again with more generated files, since one may import the next.
const MOST_TRIES_WITH_MORE_FILES: usize = 3;

/// The results of the tests on a base, with whatever makes them unfit for comparison.
pub struct Baseline {
    pub measurement: Measurement,
    /// The reasons why the results are no baseline. They are one only if this is empty.
    pub defects: Vec<Defect>,
}

impl Judge<'_, '_, '_> {
    /// Measures the tests on `base`. If the file `cache` has a measurement, that is used instead,
    /// and a new measurement is saved there if it is fit for reuse.
    pub fn baseline(&mut self, base: &TreeId, cache: Option<&Path>) -> Result<Baseline> {
        self.builder.prepare(base, self.sink)?;
        let mut measurement = self.find_suites()?;
        let cached = cache.and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
        let fits = |it: &Measurement| it.suites == measurement.suites && it.duration_ms.is_some();
        if let Some(cached) = cached.filter(fits) {
            self.sink.log.line("The baseline of this tree is known from an earlier run.")?;
            tracing::debug!("the baseline is known from an earlier run: {}", cached.results);
            let measurement = Measurement { is_recalled: true, ..cached };
            self.changes.learn(&measurement.suites, measurement.results.cases());
            return Ok(Baseline { measurement, defects: Vec::new() });
        }
        // Results are not reused if the tests write files or need generated ones, because a later
        // run has to find those files for itself.
        let mut is_reusable = !self.measure(base, &mut measurement)?;
        for _ in 0..MOST_TRIES_WITH_MORE_FILES {
            let Some(better) = self.with_missing_files(base, &measurement)? else { break };
            (measurement, is_reusable) = (better, false);
        }
        let Measurement { suites, results, .. } = &measurement;
        self.changes.learn(suites, results.cases());
        let mut defects = Defect::find_all(results);
        let suspected = &self.builder.suspected_refusals;
        if !suspected.refused.is_empty() || !suspected.unexplained.is_empty() {
            let note = format!("\nNote: {}.", Refusal::Unknown.with_remedy());
            defects.iter_mut().for_each(|defect| defect.message.push_str(&note));
        }
        // A failure may be due to the machine, and be gone by the next run.
        is_reusable &= results.failures().is_empty() && results.failed_checks().next().is_none();
        if let Some(path) = cache.filter(|_| is_reusable && defects.is_empty()) {
            write_atomically(path, &serde_json::to_vec(&measurement)?[..])?;
        }
        Ok(Baseline { measurement, defects })
    }

    /// Fills in the results of the measurement's suites. Returns whether the tests wrote files.
    fn measure(&mut self, base: &TreeId, measurement: &mut Measurement) -> Result<bool> {
        let mut context = self.proof_context(&measurement.suites, &Measurement::default())?;
        let request = TestRequest::new("the baseline", base).with_checks();
        let results = context.tests.run(request.on(Variant::Baseline))?;
        let duration = context.tests.suite_duration();
        drop(context);
        measurement.set_results(std::rc::Rc::unwrap_or_clone(results), duration);
        self.builder.note_by_products()
    }

    /// Measures again with the generated files from the checkout that the errors ask for. Returns
    /// `None`, and takes the files out again, if there are none or they do not help.
    fn with_missing_files(
        &mut self,
        base: &TreeId,
        without: &Measurement,
    ) -> Result<Option<Measurement>> {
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
        if problems(&with.results) == problems(results) {
            return self.builder.withdraw_missing_files().map(|()| None);
        }
        Ok(Some(with))
    }
}

/// A summary of how far a run got, which is equal for two runs that got equally far.
fn problems(results: &TestResults) -> (usize, Vec<String>, usize) {
    let causes = results.load_errors().map(|error| error.cause());
    (results.passed().count(), causes.collect(), results.suite_errors().count())
}

/// The error for a base whose results are no baseline. `other_way` is a further hint, which depends
/// on the command.
pub fn no_baseline(defect: &Defect, other_way: Option<&str>) -> Error {
    let suite = defect.suite.as_ref().map(|suite| format!("`{}`: ", suite.typed_from("")));
    let problem = format!(
        "the tests cannot be run before any change: {}{}",
        suite.unwrap_or_default(),
        defect.message
    );
    let keys = match defect.kind {
        DefectKind::Stopped(SuiteErrorKind::TimedOut) => {
            return Error::failed(problem)
                .hint("raise `tester` under [limits.timeouts] in karajan.toml");
        }
        DefectKind::Stopped(SuiteErrorKind::BuildFailed) => {
            "in karajan.toml, set workspace.build or tests.command to a command that works; if the \
             build needs files that git ignores, name them in workspace.copy"
        }
        DefectKind::Stopped(SuiteErrorKind::NotInstalled) => {
            "install the project's dependencies, or in karajan.toml set workspace.setup to a \
             command that does; to test in another way, set tests.command"
        }
        DefectKind::Stopped(_) | DefectKind::MostFilesDoNotLoad | DefectKind::OnlyErrors => {
            "in karajan.toml, name any files that git ignores and the tests need in workspace.copy, \
             install or generate what is missing with workspace.setup or workspace.build, or set \
             tests.command to the command that you test with"
        }
    };
    Error::usage(problem, [keys].into_iter().chain(other_way).collect::<Vec<_>>().join("\n"))
}
