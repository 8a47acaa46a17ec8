//! cargo-nextest, read from its JUnit report. It does not run doctests.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use super::modules::Modules;
use super::rustc::Diagnostics;
use super::targets::Workspace;
use super::{cargo, libtest};
use crate::error::Result;
use crate::runner::junit_xml::{self, JunitCase};
use crate::runner::{
    Folder, Invocation, Job, Proposal, Reader, Runner, TestCase, TestReport, TestStatus, Tree,
};

pub const RUNNER: Runner = Runner {
    name: "nextest",
    recognise: |words| cargo::subcommand(words, &["nextest", "run"]),
    propose,
    run,
};

fn propose(folder: &Folder) -> Option<Proposal> {
    let is_used = folder.has(".config/nextest.toml") && folder.has_program("cargo-nextest");
    cargo::propose(folder, "cargo nextest run").filter(|_| is_used)
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<TestReport> {
    let path = job.scratch("report.xml");
    let settings = format!("--tool-config-file=karajan:{}", write_settings(job, &path)?);
    invocation.remove_switches(&["--fail-fast", "--ff", "--no-fail-fast", "--nff"]);
    invocation.remove_switches(&["--no-capture", "--nocapture"]);
    invocation.remove_options(&["--profile", "-P", "--max-fail", "--no-tests"]);
    invocation.remove_options(&["--final-status-level"]);
    invocation.append(&["--final-status-level=skip"]);
    invocation.append(&[&settings, "--profile=karajan", "--no-fail-fast", "--no-tests=pass"]);
    let workspace = Workspace::read(job);
    let targets = workspace.select(job, &mut invocation);
    let mut output = Output::default();
    job.follow(&invocation.script(), &targets, &mut output)?;

    let path = Path::new(&path);
    let build_errors = output.diagnostics.report(&job.tree).filter(|_| !path.exists());
    Ok(build_errors.unwrap_or_else(|| {
        read(job.scratch_files().open(path), output.skipped, &workspace, &job.tree)
    }))
}

/// Defines the profile `karajan`, which reports to `report`. Returns the file's path.
fn write_settings(job: &Job, report: &str) -> Result<String> {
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

fn read(
    file: std::io::Result<fs_err::File>,
    mut skipped: Skipped,
    workspace: &Workspace,
    tree: &Tree,
) -> TestReport {
    let (roots, mut modules) = (workspace.crate_roots(tree), Modules::default());
    let mut case = |binary: &str, id: &str, status, message: &str| {
        let root = roots.get(binary);
        TestCase {
            id: id.into(),
            group: root.map_or(binary, String::as_str).into(),
            name: id.rsplit("::").next().unwrap_or_default().into(),
            file: root.map(|root| modules.file_of(tree, root, id)),
            status,
            message: libtest::without_thread_id(message),
            reported_kind: None,
        }
    };
    let mut report = TestReport::default();
    junit_xml::read_file(file, &mut report, |report, test| {
        if exited_midway(&test) {
            report.distrust(format!("`{}` ended its process before it had finished", test.name));
        } else {
            skipped.remove(&(test.suite.clone(), test.name.clone()));
            report.add_case(case(&test.suite, &test.name, test.status, test.message.as_str()));
        }
    });
    for (binary, id) in skipped.iter().filter(|(binary, _)| roots.contains_key(binary)) {
        report.add_case(case(binary, id, TestStatus::Skipped, ""));
    }
    report
}

/// nextest goes by the exit code alone, so `exit(0)` in a test is a pass to it.
fn exited_midway(test: &JunitCase) -> bool {
    let output = test.stdout.as_str();
    test.status == TestStatus::Passed
        && output.contains("running 1 test")
        && !output.contains("test result: ok.")
}

/// By binary and name. The JUnit report leaves these tests out.
type Skipped = BTreeSet<(String, String)>;

#[derive(Default)]
struct Output {
    diagnostics: Diagnostics,
    skipped: Skipped,
}

impl Reader for Output {
    fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        self.diagnostics.line(line);
        if line.trim_start().starts_with("SKIP [")
            && let [.., binary, name] = line.split_whitespace().collect::<Vec<_>>()[..]
        {
            self.skipped.insert((binary.into(), name.into()));
        }
        Some(line.into())
    }
}
