//! Runs one suite: the selected files if it can, and each known runner of its script in turn.

use std::collections::HashMap;

use tracing::debug;

use super::script::TestScript;
use super::{exit_code, junit};
use crate::error::Result;
use crate::languages::{Suite, for_tests, of_runner, test_rules};
use crate::process::Ending;
use crate::runner::{
    ErrorPatternKind, RunHints, SuiteContext, SuiteErrorKind, SuiteRequest, TestJob, TestReport,
    TestRunner,
};

/// Runs a suite. It fails only on an I/O error or an interrupt, and whatever the tests do is in the
/// report.
pub fn run_suite(suite: &Suite, request: &mut SuiteRequest) -> Result<TestReport> {
    request.context = for_tests(&request.context, &suite.dir);
    let context = &request.context;
    if !context.working_dir().is_dir() {
        let reason = format!("the suite's folder `{}` does not exist", suite.dir);
        return Ok(TestReport::from_error(reason));
    }
    let is_usable = |file: &String| suite.covers(file) && context.absolute(file).is_file();
    request.files.retain(|file| suite.can_select() && is_usable(file));
    if request.hints.only_lists {
        if !suite.can_list() {
            return Ok(TestReport::without_listing(&format!("`{}` cannot list", suite.command)));
        }
        request.hints = RunHints { only_lists: true, ..RunHints::default() };
    } else if let Some(runner) = suite.known_runner().filter(|_| request.hints.has_any()) {
        if let Some(report) = attempt_with_hints(suite, runner, request)? {
            return Ok(report);
        }
        debug!("running the tests again without the hints, which may have cost a result");
        request.hints = RunHints::default();
    } else {
        request.hints = RunHints::default();
    }
    attempt_files_or_all(suite, request)
}

/// Runs the suite with the request's hints. Returns `None` if they may have cost a result.
fn attempt_with_hints(
    suite: &Suite,
    runner: &TestRunner,
    request: &mut SuiteRequest,
) -> Result<Option<TestReport>> {
    let files = request.files.clone();
    let may_run_copies = of_runner(runner.name).is_some_and(|it| it.source_of.is_some());
    let mut report = attempt(suite, request)?;
    // A narrowed run may also be blank because it picked nothing, and then the files do have tests.
    if report.is_blank() && !files.is_empty() && (may_run_copies || !report.was_narrowed) {
        request.files.clear();
        report = attempt(suite, request)?;
        request.files = files;
    }
    if request.hints.may_have_cost_a_result(&report, runner) {
        return Ok(None);
    }
    request.hints.tidy(&mut report, runner);
    Ok(Some(report))
}

/// Runs the request's files, and then the whole suite if they give nothing at all. Such files are
/// helpers, or their tests run from compiled copies.
fn attempt_files_or_all(suite: &Suite, request: &mut SuiteRequest) -> Result<TestReport> {
    let report = attempt(suite, request)?;
    if request.files.is_empty() || !report.is_blank() {
        return Ok(report);
    }
    request.files.clear();
    attempt(suite, request)
}

/// Runs the suite once, with the request's selection of files and its hints.
fn attempt(suite: &Suite, request: &mut SuiteRequest) -> Result<TestReport> {
    let mut run_whole = |run: fn(&mut TestJob, &str) -> Result<TestReport>| -> Result<_> {
        let mut job = TestJob::new(request)?;
        let report = run(&mut job, &suite.command)?;
        Ok(job.conclude(report))
    };
    let mut report = match suite.runner.as_str() {
        Suite::JUNIT => run_whole(junit::run)?,
        Suite::EXIT_CODE => run_whole(exit_code::run)?,
        _ => run_parts(suite, request)?,
    };
    name_sources(&mut report, &request.context);
    Ok(report)
}

/// Runs each known runner of the suite's script in turn, and merges their reports.
fn run_parts(suite: &Suite, request: &mut SuiteRequest) -> Result<TestReport> {
    // Parsed for each run, because a package script is part of the tree under test.
    let parts = TestScript::parse(&suite.command, &request.context).parts();
    if parts.is_empty() {
        let reason = format!("`{}` no longer runs {}", suite.command, suite.runner);
        return Ok(TestReport::from_error(reason));
    }
    if let Some(part) = parts.iter().find(|it| request.hints.only_lists && !it.runner.can_list) {
        return Ok(TestReport::without_listing(&format!("{} cannot list", part.runner.name)));
    }
    let mut whole = TestReport::default();
    for part in parts {
        let mut job = TestJob::new(request)?;
        job.set_plan(&part.plan);
        // The selected files are named from the suite's folder, so they are no use after a `cd`.
        job.selection.take_if(|_| part.invocation.has_moved);
        if !part.runner.picking.accepts(&job.hints, &job.context) {
            debug!("{} cannot pick one of the tests by name", part.runner.name);
            job.hints.pick_all();
        }
        let mut report = (part.runner.run)(&mut job, part.invocation)?;
        // A dependency that a test file lacks shows as a load error. With no load error, the
        // missing dependency is the runner's own.
        let is_empty = report.cases.is_empty() && report.load_errors.is_empty();
        let has_failed = job.ending != Ending::Exited(0);
        if is_empty && has_failed && job.shows(ErrorPatternKind::MissingDependency) {
            report.record_error_as(SuiteErrorKind::NotInstalled, "a dependency is not installed");
        }
        whole.merge(job.conclude(report));
        let kind = whole.suite_error.as_ref().map(|error| error.kind);
        let is_stuck = matches!(kind, Some(SuiteErrorKind::TimedOut | SuiteErrorKind::BuildFailed));
        if is_stuck || request.hints.has_stopped(&whole) {
            break;
        }
    }
    Ok(whole)
}

/// Replaces each compiled file that the report names with its source.
fn name_sources(report: &mut TestReport, context: &SuiteContext) {
    let source_of = |file: &String| test_rules().find_map(|it| it.source_of?(file, context));
    let files = report.cases.iter_mut().map(|case| &mut case.file);
    let mut sources = HashMap::new();
    for file in files.chain(report.load_errors.iter_mut().map(|it| &mut it.file)).flatten() {
        if let Some(source) = sources.entry(file.clone()).or_insert_with_key(source_of) {
            file.clone_from(source);
        }
    }
}
