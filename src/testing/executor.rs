//! The executor through which all tests run. It answers from its memory where it can, and sets time
//! limits from measured test runs.

use std::sync::Arc;
use std::time::Duration;

use tracing::debug;

use super::results::is_of;
use super::selection::SuiteSelection;
use super::{SuiteReport, SuiteRun, TestHost, TestMemory, TestRequest, TestResults};
use super::{Variant, files_of};
use crate::building::Readiness;
use crate::error::Result;
use crate::languages::Suite;
use crate::process::{self, Moment};
use crate::runner::{Picking, SuiteError, SuiteErrorKind, TestCase};
use crate::workspace::TreeId;

/// A time limit is this many times the measured duration, plus a margin.
const FACTOR: u32 = 3;
/// The margin of a limit for tests that were timed.
const MARGIN: Duration = Duration::from_secs(10);
/// The margin for tests that were never timed, whose limit comes from the old suite.
const WIDE_MARGIN: Duration = Duration::from_secs(60);
/// The longest suspension that can be ignored when timing a test run, because the margin covers it.
const HARMLESS_SUSPENSION: Duration = Duration::from_secs(2);

/// The executor of a project's suites on any tree. It lasts for one stage of a run.
pub struct TestExecutor<'a> {
    pub host: Box<dyn TestHost + 'a>,
    pub suites: &'a [Suite],
    pub memory: &'a mut TestMemory,
    /// The configured time-out, which no limit exceeds.
    pub timeout: Duration,
    /// How long the whole suite took before the change, if that is known.
    pub earlier_duration: Option<Duration>,
}

impl<'a> TestExecutor<'a> {
    /// Runs the requested tests. A suite that has already run them on the same tree is not run again.
    pub fn run(&mut self, request: TestRequest) -> Result<Arc<TestResults>> {
        process::check_interrupt()?;
        let TestRequest { what, tree, variant, .. } = request;
        let of_cases = request.cases.and_then(|cases| files_of(cases.iter().copied()));
        let files = self.selection(request.files.or(of_cases.as_deref()));
        debug!(
            ?variant,
            files = files.as_ref().map(tracing::field::debug),
            cases = request.cases.map(<[_]>::len),
            "asked to run {what}, on tree {tree:.12}"
        );
        let (results, fresh) = self.gather(&TestRequest { files: files.as_deref(), ..request })?;
        let results = match request.reference {
            Some(reference) => results.with_ids_of(reference),
            None => results,
        };
        if fresh.is_empty() {
            debug!("answered from memory: {results}");
        } else {
            debug!("ran {what}: {results}");
        }
        for (position, selection) in fresh {
            self.remember(&request, selection, &results.runs()[position].report)?;
        }
        Ok(Arc::new(results))
    }

    /// The results of each suite that the request concerns, from memory or from running it. Also
    /// returns what really ran, with its position among the results.
    fn gather(
        &mut self,
        request: &TestRequest,
    ) -> Result<(TestResults, Vec<(usize, SuiteSelection)>)> {
        let (mut results, mut fresh) = (TestResults::default(), Vec::new());
        let mut left = request.time_limit;
        for suite in self.suites_for(request.cases.unwrap_or_default(), request.files) {
            let selection = SuiteSelection::of(suite, request);
            let known = self.memory.answer(request.tree, &selection, request.is_control);
            if let Some(report) = known.filter(|_| !request.is_afresh) {
                results.add(Some(suite), report.clone());
            } else {
                if fresh.is_empty()
                    && let Some(error) = self.prepare(request)?
                {
                    return Ok((SuiteReport::of_error(error).into(), fresh));
                }
                let (report, duration) = self.run_suite(&selection, request, left)?;
                left = left.map(|left| left.saturating_sub(duration));
                fresh.push((results.runs().len(), selection));
                results.add(Some(suite), report);
            }
            if request.stops_at_a_failure && has_wanted_failure(&results, request.cases) {
                debug!("a test has failed, so no further suite runs");
                break;
            }
        }
        let is_green_run = request.with_script_checks && request.variant == Variant::Ordinary;
        if is_green_run && !fresh.is_empty() && self.host.has_left_files()? {
            self.memory.trees_that_write.insert(request.tree.clone());
        }
        Ok((results, fresh))
    }

    /// Gives the workspace the request's tree. Returns the error that keeps all suites from running.
    fn prepare(&mut self, request: &TestRequest) -> Result<Option<SuiteError>> {
        use SuiteErrorKind::{BuildFailed, NotInstalled};
        Ok(match self.host.prepare(request.what, request.tree)? {
            Readiness::Ready => None,
            Readiness::InstallFailed(text) => Some(SuiteError::new(NotInstalled, text)),
            Readiness::BuildFailed(text) => Some(SuiteError::new(BuildFailed, text)),
        })
    }

    /// Runs one suite on the tree that has been prepared, within the time that is `left`, if given.
    fn run_suite(
        &mut self,
        selection: &SuiteSelection,
        request: &TestRequest,
        left: Option<Duration>,
    ) -> Result<(SuiteReport, Duration)> {
        let suite = &selection.suite;
        if left == Some(Duration::ZERO) {
            debug!("no time is left for `{}`", suite.command);
            let error = SuiteError::new(SuiteErrorKind::TimedOut, "no time was left to start");
            return Ok((SuiteReport::of_error(error), Duration::ZERO));
        }
        let measured = self.memory.duration_of(selection);
        let of_old_suite = self.earlier_duration.map(|took| WIDE_MARGIN + FACTOR * took);
        let limit = measured.map(|took| MARGIN + FACTOR * took).or(of_old_suite);
        let limit = left.or(limit.filter(|_| request.variant.may_hang()));
        let timeout = limit.map_or(self.timeout, |limit| limit.min(self.timeout));
        debug!(?timeout, "running `{}`", suite.command);
        let only_lists = request.only_lists && suite.can_list();
        let mut run = || self.host.run(suite, &TestRequest { timeout, only_lists, ..*request });
        let needs_measuring = !selection.is_unusual && measured.is_none();
        let (report, duration) = if needs_measuring { measure(run)? } else { run()? };
        if report.suite_error.is_none() && !selection.is_unusual {
            self.memory.add_duration(selection.clone(), duration);
        }
        Ok((SuiteReport::of(suite, report), duration))
    }

    /// Keeps one suite's new results to answer later requests, and adds them to the history.
    fn remember(
        &mut self,
        request: &TestRequest,
        selection: SuiteSelection,
        report: &SuiteReport,
    ) -> Result<()> {
        let TestRequest { variant, tree, .. } = *request;
        if variant.enters_history() && !selection.is_unusual {
            // A test that fails without its usual company may need it. The old source is given
            // only picks that are known to pass with the change.
            let trusts_failures = !report.was_narrowed || variant == Variant::OldSource;
            let cases = report.cases.iter().map(|case| &**case);
            self.memory
                .history
                .record(tree, cases.filter(|it| trusts_failures || it.is_passed()))?;
        }
        let is_cut_short = request.time_limit.is_some() && report.suite_error.is_some();
        if variant.is_remembered(selection.has_picks()) && !request.is_reversed && !is_cut_short {
            self.memory.add(tree, selection, report.clone());
        }
        Ok(())
    }

    /// Takes `results`, from a tree that differs only in its planted tests, for a run on `tree` of
    /// the tests that they have. A suite in which a test did not pass is left out.
    pub fn adopt(&mut self, tree: &TreeId, results: &TestResults) {
        for SuiteRun { suite, report } in results.runs() {
            let has_passed = report.is_complete() && report.cases.iter().all(|it| it.is_passed());
            if let Some(suite) = suite.as_ref().filter(|_| has_passed && !report.cases.is_empty()) {
                let cases = report.cases.iter().map(|case| &**case);
                let selection = SuiteSelection::of_cases(suite, cases);
                self.memory.add_duration(selection.clone(), Duration::ZERO);
                self.memory.add(tree, selection, report.clone());
            }
        }
    }

    /// The suites that have one of the picked tests or, if none has, one of the files.
    fn suites_for(&self, cases: &[&TestCase], files: Option<&[String]>) -> Vec<&'a Suite> {
        let has_file = |suite: &&Suite| files.is_none_or(|it| has_one_of(suite, it));
        let mut suites: Vec<&Suite> = self.suites.iter().filter(has_file).collect();
        let has_case = |suite: &&Suite| cases.iter().any(|case| is_of(suite, case));
        if suites.iter().any(has_case) {
            suites.retain(has_case);
        }
        suites
    }

    /// The suite that the test belongs to.
    pub fn suite_of(&self, case: &TestCase) -> Option<&'a Suite> {
        self.suites.iter().find(|suite| is_of(suite, case))
    }

    /// What the test's runner can do with picked tests, or `None` if it cannot pick this one by
    /// name. A filter in the user's own command may still keep it from picking.
    pub fn picking(&self, case: &TestCase) -> Option<&'static Picking> {
        self.suite_of(case)?.picking().filter(|picking| (picking.can_pick)(case))
    }

    /// Whether asking for these files runs fewer tests than all.
    pub fn is_selective(&self, files: Option<&[String]>) -> bool {
        self.selection(files).is_some()
    }

    /// These files in order, or `None` if running only them would save no work.
    fn selection(&self, files: Option<&[String]>) -> Option<Vec<String>> {
        let mut files = files?.to_vec();
        files.sort();
        files.dedup();
        let (concerned, others): (Vec<&Suite>, Vec<&Suite>) =
            self.suites.iter().partition(|suite| has_one_of(suite, &files));
        let saves_work = !others.is_empty() || concerned.iter().any(|suite| suite.can_select());
        (!concerned.is_empty() && saves_work).then_some(files)
    }

    /// How long the tests of these files took in each suite that has them, if all got to their end.
    fn durations(&self, files: Option<&[String]>) -> Option<Vec<Duration>> {
        let files = self.selection(files);
        let of =
            |suite| self.memory.duration_of(&SuiteSelection::of_files(suite, files.as_deref()));
        self.suites_for(&[], files.as_deref()).into_iter().map(of).collect()
    }

    /// Whether a time-out of these tests means that they took many times as long as they did
    /// before. That cannot be told if they were never timed, or if the configured time-out is
    /// shorter than that.
    pub fn can_tell_a_hang(&self, files: Option<&[String]>) -> bool {
        self.durations(files).is_some_and(|all| all.iter().all(|&it| FACTOR * it < self.timeout))
    }

    /// How long the whole suite took, if it got to its end.
    pub fn suite_duration(&self) -> Option<Duration> {
        self.durations(None).map(|all| all.into_iter().sum())
    }
}

fn has_one_of(suite: &Suite, files: &[String]) -> bool {
    files.iter().any(|file| suite.covers(file))
}

/// Whether one of the picked tests has failed or, if none were picked, any test.
fn has_wanted_failure(results: &TestResults, cases: Option<&[&TestCase]>) -> bool {
    match cases {
        Some(cases) => cases.iter().any(|case| results.outcome_of(case).is_failed()),
        None => results.failed().next().is_some(),
    }
}

/// Runs tests, and measures their duration well enough to set a time limit from it.
///
/// Tests go on while Karajan is suspended, so a test run that spans a suspension seems quicker than
/// it is, and the next one would be taken for a hang. Such a test run is repeated.
fn measure<T>(mut run: impl FnMut() -> Result<(T, Duration)>) -> Result<(T, Duration)> {
    let mut is_last = false;
    loop {
        let start = Moment::now();
        let (report, duration) = run()?;
        let unseen = Moment::now().suspended_since(start).filter(|&it| it > HARMLESS_SUSPENSION);
        // After the second try, a limit that is too long is better than trying without end.
        if unseen.is_none() || is_last {
            return Ok((report, duration + unseen.unwrap_or_default()));
        }
        is_last = true;
    }
}
