//! The one way to run tests: it remembers results by tree, and sets time limits from measured runs.

use std::rc::Rc;
use std::time::Duration;

use tracing::debug;

use super::{TestHistory, TestHost, TestRequest, TestResults, timing};
use crate::building::Readiness;
use crate::error::Result;
use crate::languages::Suite;
use crate::process;
use crate::runner::{SuiteError, SuiteErrorKind, TestReport};
use crate::workspace::TreeId;

/// A measured limit is this many times the measured run, and a margin.
const FACTOR: u32 = 3;
const MARGIN: Duration = Duration::from_secs(10);
/// The margin for tests that were never timed, when only the old suite was.
const WIDE_MARGIN: Duration = Duration::from_secs(60);

/// The runner of a project's suites on any tree, for as long as one stage lasts.
pub struct TestExecutor<'a> {
    pub host: Box<dyn TestHost + 'a>,
    pub suites: &'a [Suite],
    pub history: TestHistory,
    /// The configured time-out, which no limit exceeds.
    timeout: Duration,
    /// How long the whole suite took before the change, if that is known.
    earlier_duration: Option<Duration>,
    remembered: Vec<(TreeId, Files, Rc<TestResults>)>,
    /// Of the runs that got to their end.
    durations: Vec<(Files, Duration)>,
}

/// Sorted. `None` is the whole suite.
type Files = Option<Vec<String>>;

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

    pub fn run(&mut self, request: TestRequest) -> Result<Rc<TestResults>> {
        process::check_interrupt()?;
        let TestRequest { what, tree, variant, .. } = request;
        let files = self.selection(request.files);
        debug!(?variant, ?files, "asked to run {what}, on tree {tree:.12}");
        let with_ids = |results: Rc<TestResults>| match request.reference {
            Some(reference) => Rc::new(results.with_ids_of(reference)),
            None => results,
        };
        let answers = |(at, had, _): &&(TreeId, Files, _)| at == tree && covers(had, &files);
        // A run of exactly these tests is preferred to a wider one.
        let known = self.remembered.iter().filter(answers).max_by_key(|(_, had, _)| *had == files);
        if let Some((.., known)) = known.filter(|_| !request.is_afresh) {
            debug!("answered from memory: {known}");
            return Ok(with_ids(Rc::clone(known)));
        }
        let results = with_ids(Rc::new(self.execute(request, &files)?));
        debug!("ran {what}: {results}");
        if variant.is_remembered() {
            self.history.record(tree, results.cases())?;
            self.remembered.push((tree.clone(), files, Rc::clone(&results)));
        }
        Ok(results)
    }

    fn execute(&mut self, request: TestRequest, files: &Files) -> Result<TestResults> {
        let mut results = TestResults::default();
        let suite_error = match self.host.prepare(request.what, request.tree)? {
            Readiness::Ready => None,
            Readiness::InstallFailed(text) => {
                Some(SuiteError::new(SuiteErrorKind::NotInstalled, text))
            }
            Readiness::BuildFailed(text) => {
                Some(SuiteError::new(SuiteErrorKind::BuildFailed, text))
            }
        };
        if suite_error.is_some() {
            results.add(None, TestReport { suite_error, ..TestReport::default() });
            return Ok(results);
        }
        let measured = request.variant.may_hang().then(|| self.measured_limit(files)).flatten();
        let timeout = measured.map_or(self.timeout, |limit| limit.min(self.timeout));
        let request = TestRequest { files: files.as_deref(), timeout, ..request };
        let (mut total, is_measured) = (Duration::ZERO, self.measured(files).is_some());
        let is_wanted = |suite: &&Suite| files.as_ref().is_none_or(|it| has_one_of(suite, it));
        for suite in self.suites.iter().filter(is_wanted) {
            debug!(?timeout, "running `{}`", suite.command);
            let mut run = || self.host.run(suite, &request);
            let (report, duration) = if is_measured { run()? } else { timing::measure(run)? };
            total += duration;
            results.add(Some(suite), report);
        }
        if results.suite_error().is_none() {
            self.durations.push((files.clone(), total));
        }
        Ok(results)
    }

    /// Whether asking for these files runs fewer tests than all.
    pub fn is_selective(&self, files: Option<&[String]>) -> bool {
        self.selection(files).is_some()
    }

    fn selection(&self, files: Option<&[String]>) -> Files {
        let mut files = files?.to_vec();
        files.sort();
        files.dedup();
        let (concerned, others): (Vec<&Suite>, Vec<&Suite>) =
            self.suites.iter().partition(|suite| has_one_of(suite, &files));
        let saves_work = !others.is_empty() || concerned.iter().any(|suite| suite.can_select());
        (!concerned.is_empty() && saves_work).then_some(files)
    }

    /// The longest that these tests took, alone if they ever ran alone, or else among others.
    fn measured(&self, files: &Files) -> Option<Duration> {
        let longest = |fits: &dyn Fn(&Files) -> bool| {
            self.durations.iter().filter(|(had, _)| fits(had)).map(|(_, took)| *took).max()
        };
        longest(&|had| had == files).or_else(|| longest(&|had| covers(had, files)))
    }

    fn measured_limit(&self, files: &Files) -> Option<Duration> {
        let of_old_suite = || Some(WIDE_MARGIN + FACTOR * self.earlier_duration?);
        self.measured(files).map(|took| MARGIN + FACTOR * took).or_else(of_old_suite)
    }

    /// Whether a time-out of these tests means that they took many times as long as they did
    /// before. It does not if they were never timed, or if the configured time-out cut in earlier.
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

fn covers(had: &Files, wanted: &Files) -> bool {
    match (had, wanted) {
        (Some(had), Some(wanted)) => wanted.iter().all(|file| had.binary_search(file).is_ok()),
        (had, _) => had.is_none(),
    }
}
