//! Runs a suite from a unit test, with the real shell and the real runner.

use std::path::Path;
use std::time::Duration;

use super::{detect_suites, run_suite};
use crate::config::Tests;
use crate::languages::suite_context;
use crate::process::Environment;
use crate::runner::{RunHints, SuiteRequest, TestReport, TestStatus};
use crate::store::Log;

/// The way in which to run a project's only suite. The command is detected unless one is given.
#[derive(Default)]
pub struct LiveRun<'a> {
    pub command: Option<&'a str>,
    pub files: &'a [String],
    pub hints: RunHints,
    pub with_script_checks: bool,
    pub env: Environment,
}

impl LiveRun<'_> {
    pub fn report(&self, root: &Path) -> TestReport {
        let project = suite_context(root, "", self.env.clone());
        let settings = Tests { command: self.command.map(String::from), ..Tests::default() };
        let [suite] = &detect_suites(&project, &settings).unwrap()[..] else {
            panic!("not one suite")
        };
        let scratch = tempfile::tempdir().unwrap();
        let mut request = SuiteRequest {
            context: project,
            files: self.files.into(),
            hints: self.hints.clone(),
            scratch: scratch.path(),
            timeout: Duration::MAX,
            with_script_checks: self.with_script_checks,
            log: &mut Log::open(scratch.path().join("log"), 1 << 20).unwrap(),
            on_start: &|_| {},
            load_watch: None,
        };
        run_suite(suite, &mut request).unwrap()
    }
}

/// Each case's name and result, then the load errors, the failed checks and the kind of any error.
pub fn summary(report: &TestReport) -> String {
    let mut cases = Vec::from_iter(report.cases.iter().map(|case| match case.status {
        TestStatus::Failed => format!("{} {:?}", case.name, case.failure_kind()),
        status => format!("{} {status:?}", case.name),
    }));
    cases.sort();
    let errors = report.load_errors.iter().map(|error| format!("load: {}", error.cause()));
    let checks = report.failed_checks.iter().map(|check| format!("check: {}", check.command));
    let error = report.suite_error.iter().map(|error| format!("{:?}", error.kind));
    cases.into_iter().chain(errors).chain(checks).chain(error).collect::<Vec<_>>().join(", ")
}
