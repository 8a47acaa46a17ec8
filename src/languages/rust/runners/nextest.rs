//! The runner for cargo-nextest, whose results are read from its JUnit report. It runs no doctests.

use std::collections::BTreeSet;

use super::modules::ModuleFiles;
use super::rustc::RustcErrors;
use super::targets::CargoMetadata;
use super::{cargo, libtest, picking};
use crate::error::Result;
use crate::runner::junit_xml::JunitCase;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, TestCase, TestJob, TestReport, TestRunner, TestStatus,
    junit_xml,
};

pub const RUNNER: TestRunner = TestRunner {
    name: "nextest",
    recognise: |words, _| cargo::subcommand(words, &["nextest", "run"]),
    propose,
    run,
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
    invocation.append(&["--final-status-level=skip"]);
    let on_failure = if job.hints.stops_at_a_failure { "--fail-fast" } else { "--no-fail-fast" };
    invocation.append(&[&settings, "--profile=karajan", on_failure, "--no-tests=pass"]);
    picking::add_filterset(job, &mut invocation);
    let workspace = CargoMetadata::read(job);
    let targets = workspace.select(job, &mut invocation).unwrap_or_default();
    let (mut errors, mut skipped) = (RustcErrors::default(), SkippedTests::new());
    job.load_sign = super::loading::nextest_sign;
    job.follow(&invocation.script(), &targets, &mut |line| {
        errors.line(line);
        if line.trim_start().starts_with("SKIP [")
            && let [.., binary, name] = line.split_whitespace().collect::<Vec<_>>()[..]
        {
            skipped.insert((binary.into(), name.into()));
        }
        Some(line.into())
    })?;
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
    let (file, context) = (job.scratch_files().open(REPORT), &job.context);
    let (roots, mut modules) = (workspace.crate_roots(context), ModuleFiles::default());
    let mut add = |report: &mut TestReport, binary: &str, id: &str, status, message: &str| {
        let root = roots.get(binary);
        let group = root.map_or(binary, String::as_str).into();
        let file = root.map(|root| modules.file_of(context, root, id));
        let name = id.rsplit("::").next().unwrap_or_default();
        let case = TestCase::new(name, None, status, &libtest::without_thread_id(message));
        report.add_case(TestCase { id: id.into(), group, file, ..case }, context);
    };
    let mut report = TestReport::default();
    junit_xml::read_file(file, &mut report, |report, test| {
        if exited_midway(&test) {
            report
                .record_error(format!("`{}` ended its process before it had finished", test.name));
        } else {
            skipped.remove(&(test.suite.clone(), test.name.clone()));
            add(report, &test.suite, &test.name, test.status, test.message.as_str());
        }
    });
    for (binary, id) in skipped.iter().filter(|(binary, _)| roots.contains_key(binary)) {
        add(&mut report, binary, id, TestStatus::Skipped, "");
    }
    report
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
