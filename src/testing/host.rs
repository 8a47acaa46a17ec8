//! The place where an executor's suites run: the interface, and its implementation for a workspace.

use std::time::Duration;

use super::sandbox_denials::check_sandbox_denials;
use super::suites::run_suite;
use super::{TestRequest, Variant};
use crate::building::{ProgressSink, Readiness, TreeBuilder};
use crate::error::Result;
use crate::languages::{Suite, suite_context};
use crate::process::Moment;
use crate::runner::{SuiteRequest, TestReport};
use crate::workspace::TreeId;

/// The place where a [`super::TestExecutor`] runs suites: a workspace, or a table in unit tests.
pub trait TestHost {
    /// Makes `tree` the one that the next suites run on. `what` describes the run in the log.
    fn prepare(&mut self, what: &str, tree: &TreeId) -> Result<Readiness>;

    /// Runs one suite. Returns its report and how long it took, without any wait for another run.
    fn run(&mut self, suite: &Suite, request: &TestRequest) -> Result<(TestReport, Duration)>;

    /// Whether the suites that have just run left other files behind than the known by-products.
    fn has_left_files(&mut self) -> Result<bool>;

    /// Whether `tree` was tested with the dependencies that its own manifests name.
    fn has_own_dependencies(&self, tree: &TreeId) -> bool;
}

/// The host that runs suites in a real workspace.
pub struct WorkspaceHost<'a, 'c, 'm> {
    pub builder: &'a mut TreeBuilder<'c>,
    pub sink: &'a mut ProgressSink<'m>,
}

impl TestHost for WorkspaceHost<'_, '_, '_> {
    fn prepare(&mut self, what: &str, tree: &TreeId) -> Result<Readiness> {
        self.sink.log.line(&format!("\n=== {what}, on tree {tree:.12} ==="))?;
        self.builder.prepare(tree, self.sink)
    }

    fn run(&mut self, suite: &Suite, request: &TestRequest) -> Result<(TestReport, Duration)> {
        let (workspace, on_activity) = (&self.builder.workspace, self.sink.on_activity);
        let is_shared = self.builder.config.tests.parallel && !request.is_alone;
        let _turn = workspace.repository().lock_tests(is_shared, || {
            on_activity("waiting for the tests of another run");
        })?;
        on_activity(&request.activity());
        let start = Moment::now();
        let env = workspace.testing_environment();
        let mut suite_request = SuiteRequest {
            context: suite_context(&workspace.root, "", env.clone()),
            files: request.files.unwrap_or_default().into(),
            hints: request.hints_for(suite),
            scratch: &workspace.scratch_parent()?,
            timeout: request.timeout,
            with_script_checks: request.with_script_checks,
            log: &mut self.sink.log,
            on_start: self.sink.on_start,
            load_watch: self.sink.load_watch,
        };
        self.sink
            .load_watch
            .inspect(|it| it.begin_suite(&suite.typed_from(&workspace.project.prefix)));

        let report = run_suite(suite, &mut suite_request)?;
        // A full disk fails tests too, and that is nobody's fault.
        workspace.check_free_space()?;
        let duration = start.elapsed();
        if request.variant != Variant::Mutant {
            report.check_size(&suite.command)?;
            let read = |file: &str| workspace.files().read_text(file).unwrap_or_default();
            check_sandbox_denials(&report, &env, read, &mut self.builder.suspected_denials)?;
        }
        Ok((report, duration))
    }

    fn has_left_files(&mut self) -> Result<bool> {
        self.builder.workspace.has_other_by_products()
    }

    fn has_own_dependencies(&self, tree: &TreeId) -> bool {
        self.builder.has_own_dependencies(tree)
    }
}
