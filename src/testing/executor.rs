//! The executor through which all tests run. It remembers results by tree, and sets time limits
//! from measured test runs.

use std::rc::Rc;
use std::time::Duration;

use tracing::debug;

use super::results::is_of;
use super::{TestHistory, TestHost, TestRequest, TestResults, files_of};
use crate::building::Readiness;
use crate::error::Result;
use crate::languages::Suite;
use crate::process::{self, Moment};
use crate::runner::{Picking, SuiteError, SuiteErrorKind, TestCase, TestReport};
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
    pub history: TestHistory,
    /// The configured time-out, which no limit exceeds.
    timeout: Duration,
    /// How long the whole suite took before the change, if that is known.
    earlier_duration: Option<Duration>,
    /// The results that can answer later requests, each with its tree and its files.
    remembered: Vec<(TreeId, FileSelection, Rc<TestResults>)>,
    /// The duration of each test run that got to its end.
    durations: Vec<(FileSelection, Duration)>,
}

/// The sorted files whose tests are to run, or `None` for the whole suite.
type FileSelection = Option<Vec<String>>;

impl<'a> TestExecutor<'a> {
    pub fn new(
        host: Box<dyn TestHost + 'a>,
        suites: &'a [Suite],
        history: TestHistory,
        timeout: Duration,
        earlier_duration: Option<Duration>,
    ) -> Self {
        let (remembered, durations) = Default::default();
        Self { host, suites, history, timeout, earlier_duration, remembered, durations }
    }

    /// Runs the requested tests, or answers from an earlier test run of them on the same tree.
    /// A test run that picked tests, changed their order or could stop early is never remembered.
    pub fn run(&mut self, request: TestRequest) -> Result<Rc<TestResults>> {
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
        let with_ids = |results: Rc<TestResults>| match request.reference {
            Some(reference) => Rc::new(results.with_ids_of(reference)),
            None => results,
        };
        let answers =
            |(at, had, _): &&(TreeId, FileSelection, _)| at == tree && covers(had, &files);
        // A run of exactly these tests is preferred to a wider one.
        let best = self.remembered.iter().filter(answers).max_by_key(|(_, had, _)| *had == files);
        if let Some((.., earlier)) = best.filter(|_| !request.is_afresh) {
            debug!("answered from memory: {earlier}");
            return Ok(with_ids(Rc::clone(earlier)));
        }
        let results = with_ids(Rc::new(self.execute(request, &files)?));
        debug!("ran {what}: {results}");
        if variant.is_remembered() && !request.has_hints() {
            self.history.record(tree, results.cases())?;
            self.remembered.push((tree.clone(), files, Rc::clone(&results)));
        }
        Ok(results)
    }

    /// Prepares the tree, and runs each suite that has one of the files.
    fn execute(&mut self, request: TestRequest, files: &FileSelection) -> Result<TestResults> {
        use SuiteErrorKind::{BuildFailed, NotInstalled};
        let suite_error = match self.host.prepare(request.what, request.tree)? {
            Readiness::Ready => None,
            Readiness::InstallFailed(text) => Some(SuiteError::new(NotInstalled, text)),
            Readiness::BuildFailed(text) => Some(SuiteError::new(BuildFailed, text)),
        };
        if suite_error.is_some() {
            let mut results = TestResults::default();
            results.add(None, TestReport { suite_error, ..TestReport::default() });
            return Ok(results);
        }
        self.run_suites(TestRequest { files: files.as_deref(), ..request }, files)
    }

    /// Runs the suites that a request concerns, on the tree that has been prepared.
    fn run_suites(&mut self, request: TestRequest, files: &FileSelection) -> Result<TestResults> {
        let (mut results, mut total) = (TestResults::default(), Duration::ZERO);
        let measured = request.variant.may_hang().then(|| self.measured_limit(files)).flatten();
        let needs_measuring = !request.has_hints() && self.measured(files).is_none();
        for suite in self.suites_for(request.cases.unwrap_or_default(), files) {
            let left = request.time_limit.map(|limit| limit.saturating_sub(total));
            let timeout = left.or(measured).map_or(self.timeout, |limit| limit.min(self.timeout));
            if left == Some(Duration::ZERO) {
                debug!("no time is left for `{}`", suite.command);
                let error = SuiteError::new(SuiteErrorKind::TimedOut, "no time was left to start");
                let suite_error = Some(error);
                results.add(Some(suite), TestReport { suite_error, ..TestReport::default() });
                continue;
            }
            debug!(?timeout, "running `{}`", suite.command);
            let mut run = || self.host.run(suite, &TestRequest { timeout, ..request });
            let (report, duration) = if needs_measuring { measure(run)? } else { run()? };
            total += duration;
            results.add(Some(suite), report);
            if request.stops_at_a_failure && has_wanted_failure(&results, request.cases) {
                debug!("a test has failed, so no further suite runs");
                break;
            }
        }
        if results.suite_error().is_none() && !request.has_hints() {
            self.durations.push((files.clone(), total));
        }
        Ok(results)
    }

    /// The suites that have one of the picked tests or, if none has, one of the files.
    fn suites_for(&self, cases: &[&TestCase], files: &FileSelection) -> Vec<&'a Suite> {
        let has_file = |suite: &&Suite| files.as_ref().is_none_or(|it| has_one_of(suite, it));
        let mut suites: Vec<&Suite> = self.suites.iter().filter(has_file).collect();
        let has_case = |suite: &&Suite| cases.iter().any(|case| is_of(suite, case));
        if suites.iter().any(has_case) {
            suites.retain(has_case);
        }
        suites
    }

    /// What the test's runner can do with picked tests, or `None` if it cannot pick this one by
    /// name. A filter in the user's own command may still keep it from picking.
    pub fn picking(&self, case: &TestCase) -> Option<&'static Picking> {
        let suite = self.suites.iter().find(|suite| is_of(suite, case))?;
        suite.picking().filter(|picking| (picking.can_pick)(case))
    }

    /// Whether asking for these files runs fewer tests than all.
    pub fn is_selective(&self, files: Option<&[String]>) -> bool {
        self.selection(files).is_some()
    }

    /// The selection for these files. It is `None` if running only them would save no work.
    fn selection(&self, files: Option<&[String]>) -> FileSelection {
        let mut files = files?.to_vec();
        files.sort();
        files.dedup();
        let (concerned, others): (Vec<&Suite>, Vec<&Suite>) =
            self.suites.iter().partition(|suite| has_one_of(suite, &files));
        let saves_work = !others.is_empty() || concerned.iter().any(|suite| suite.can_select());
        (!concerned.is_empty() && saves_work).then_some(files)
    }

    /// The longest that these tests have taken: alone if they ever ran alone, or else among others.
    fn measured(&self, files: &FileSelection) -> Option<Duration> {
        let longest = |fits: &dyn Fn(&FileSelection) -> bool| {
            self.durations.iter().filter(|(had, _)| fits(had)).map(|(_, took)| *took).max()
        };
        longest(&|had| had == files).or_else(|| longest(&|had| covers(had, files)))
    }

    /// The time limit for these tests, if they or the old suite were ever timed.
    fn measured_limit(&self, files: &FileSelection) -> Option<Duration> {
        let of_old_suite = || Some(WIDE_MARGIN + FACTOR * self.earlier_duration?);
        self.measured(files).map(|took| MARGIN + FACTOR * took).or_else(of_old_suite)
    }

    /// Whether a time-out of these tests means that they took many times as long as they did
    /// before. That cannot be told if they were never timed, or if the configured time-out is
    /// shorter than that.
    pub fn can_tell_a_hang(&self, files: Option<&[String]>) -> bool {
        self.measured(&self.selection(files)).is_some_and(|took| FACTOR * took < self.timeout)
    }

    /// How long the whole suite took, if it got to its end.
    pub fn suite_duration(&self) -> Option<Duration> {
        self.measured(&None)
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

/// Whether a run of the files `had` includes all the files `wanted`.
fn covers(had: &FileSelection, wanted: &FileSelection) -> bool {
    match (had, wanted) {
        (Some(had), Some(wanted)) => wanted.iter().all(|file| had.binary_search(file).is_ok()),
        (had, _) => had.is_none(),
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
