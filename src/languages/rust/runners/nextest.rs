//! The runner for cargo-nextest, whose results are read from its JUnit report. It runs no doctests.

use std::collections::{BTreeSet, HashMap};

use super::modules::ModuleFiles;
use super::rustc::RustcErrors;
use super::targets::CargoMetadata;
use super::{cargo, libtest, nextest_listing, picking};
use crate::error::Result;
use crate::runner::junit_xml::JunitCase;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, SuiteContext, TestCase, TestJob, TestReport, TestRunner,
    TestStatus, junit_xml,
};

pub const RUNNER: TestRunner = TestRunner {
    name: "nextest",
    recognise: |words, _| cargo::subcommand(words, &["nextest", "run"]),
    propose,
    run,
    one_file: cargo::one_file,
    picking: picking::BY_PATH,
    can_list: true,
};

const REPORT: &str = "report.xml";

fn propose(folder: &ProjectFolder) -> Option<Proposal> {
    let is_used = folder.has(".config/nextest.toml") && folder.context.has_program("cargo-nextest");
    cargo::propose(folder, "cargo nextest run").filter(|_| is_used)
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let path = job.scratch(REPORT);
    let settings = format!("--tool-config-file=karajan:{}", write_settings(job, &path)?);
    invocation.remove_switches("--fail-fast --ff --no-fail-fast --nff");
    invocation.remove_switches("--no-capture --nocapture");
    invocation.remove_options("--profile -P --max-fail --no-tests");
    invocation.remove_options("--final-status-level");
    invocation.append(&[&settings, "--profile=karajan"]);
    let (workspace, mut has_filterset) = (CargoMetadata::read(job), false);
    if !job.hints.picks_tests() {
        workspace.select_files(job, &mut invocation);
    } else if picking::picks_from_binaries(&job.hints) {
        workspace.select_picked(job, &mut invocation);
        has_filterset = picking::add_filterset(&job.hints, &mut invocation);
        job.is_narrowed |= has_filterset;
    } else {
        job.is_narrowed = true;
        return Ok(TestReport::default());
    }
    if job.hints.only_lists {
        return nextest_listing::list(job, invocation, &workspace);
    }
    let on_failure = if job.hints.stops_at_a_failure { "--fail-fast" } else { "--no-fail-fast" };
    invocation.append(&["--final-status-level=skip", on_failure, "--no-tests=pass"]);
    let (mut errors, mut skipped) = (RustcErrors::default(), SkippedTests::new());
    job.load_sign = super::loading::nextest_sign;
    job.follow(&invocation.script(), &[], &mut |line| {
        errors.line(line);
        if line.trim_start().starts_with("SKIP [")
            && let [.., binary, name] = line.split_whitespace().collect::<Vec<_>>()[..]
        {
            skipped.insert((binary.into(), name.into()));
        }
        Some(line.into())
    })?;
    // nextest also calls the tests skipped that the filterset has left out.
    skipped.retain(|(_, path)| !has_filterset || picking::is_picked(&job.hints, path));
    let has_report = std::path::Path::new(&path).exists();
    let build_errors = errors.report(&job.context).filter(|_| !has_report);
    Ok(build_errors.unwrap_or_else(|| read(job, skipped, &workspace)))
}

/// Writes the settings of a profile `karajan` that reports to `report`, and returns their path.
fn write_settings(job: &TestJob, report: &str) -> Result<String> {
    let store = job.scratch("store");
    let settings = toml::toml! {
        [store]
        dir = store
        [profile.karajan.junit]
        path = report
        store-success-output = true
    };
    job.write("nextest.toml", &settings.to_string())
}

/// The tests of the JUnit report, together with the `skipped` ones.
fn read(job: &TestJob, mut skipped: SkippedTests, workspace: &CargoMetadata) -> TestReport {
    let (file, mut cases) =
        (job.scratch_files().open(REPORT), NextestCases::new(workspace, &job.context));
    let mut report = TestReport::default();
    junit_xml::read_file(file, &mut report, |report, test| {
        if exited_midway(&test) {
            report
                .record_error(format!("`{}` ended its process before it had finished", test.name));
        } else {
            skipped.remove(&(test.suite.clone(), test.name.clone()));
            cases.add(report, &test.suite, &test.name, test.status, test.message.as_str());
        }
    });
    for (binary, id) in &skipped {
        cases.add(&mut report, binary, id, TestStatus::Skipped, "");
    }
    report
}

/// The maker of the cases for nextest's tests, which it names by their binary and their path.
pub struct NextestCases<'c> {
    context: &'c SuiteContext,
    /// The root file of each binary.
    roots: HashMap<String, String>,
    modules: ModuleFiles,
}

impl<'c> NextestCases<'c> {
    pub fn new(workspace: &CargoMetadata, context: &'c SuiteContext) -> Self {
        Self { context, roots: workspace.crate_roots(context), modules: ModuleFiles::default() }
    }

    /// Adds a test. A skipped one needs a known binary, since a test may have printed its line.
    pub fn add(
        &mut self,
        to: &mut TestReport,
        binary: &str,
        id: &str,
        status: TestStatus,
        message: &str,
    ) {
        let root = self.roots.get(binary);
        if root.is_none() && status == TestStatus::Skipped {
            return;
        }
        let group = root.map_or(binary, String::as_str).into();
        let file = root.map(|root| self.modules.file_of(self.context, root, id));
        let name = id.rsplit("::").next().unwrap_or_default();
        let case = TestCase::new(name, None, status, &libtest::without_thread_id(message));
        to.add_case(TestCase { id: id.into(), group, file, ..case }, self.context);
    }
}

/// Whether a test that passed ended its process early. nextest goes by the exit code alone, so it
/// takes `exit(0)` in a test for a pass.
fn exited_midway(test: &JunitCase) -> bool {
    let output = test.stdout.as_str();
    test.status == TestStatus::Passed
        && output.contains("running 1 test")
        && !output.contains("test result: ok.")
}

/// The skipped tests, by binary and name. The JUnit report leaves them out.
type SkippedTests = BTreeSet<(String, String)>;
