//! cargo-nextest, read from its JUnit report. It does not run doctests.

use std::borrow::Cow;
use std::path::Path;

use super::cargo_layout::{Modules, Workspace};
use super::job::Reader;
use super::junit_xml::{self, TestCase};
use super::rustc::Diagnostics;
use super::{
    Case, Folder, Invocation, Job, Language, Proposal, Report, Runner, Status, cargo, libtest,
};
use crate::error::Result;

pub const RUNNER: Runner = Runner {
    name: "nextest",
    language: Language::Rust,
    recognise: |words| cargo::subcommand(words, &["nextest", "run"]),
    propose,
    run,
};

fn propose(folder: &Folder) -> Option<Proposal> {
    let is_used = folder.has(".config/nextest.toml") && folder.has_program("cargo-nextest");
    cargo::propose(folder, "cargo nextest run").filter(|_| is_used)
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<Report> {
    let (store, path) = (job.scratch("store"), job.scratch("report.xml"));
    let settings = toml::toml! {
        [store]
        dir = store
        [profile.karajan.junit]
        path = (path.as_str())
        report-skipped = "ignored"
        store-success-output = true
    };
    let settings =
        format!("--tool-config-file=karajan:{}", job.write("nextest.toml", &settings.to_string())?);
    invocation.remove_switches(&[
        "--fail-fast",
        "--ff",
        "--no-fail-fast",
        "--nff",
        "--no-capture",
        "--nocapture",
    ]);
    invocation.remove_options(&["--profile", "-P", "--max-fail", "--no-tests"]);
    invocation.append(&[&settings, "--profile=karajan", "--no-fail-fast", "--no-tests=pass"]);
    let workspace = Workspace::read(job);
    let targets = workspace.select(job, &mut invocation);
    let mut diagnostics = Diagnostics::default();
    job.execute(&invocation.script(), &targets, &mut diagnostics)?;

    let path = Path::new(&path);
    if let Some(report) = diagnostics.report(&job.tree).filter(|_| !path.exists()) {
        return Ok(report);
    }
    let (roots, mut modules) = (workspace.crate_roots(&job.tree), Modules::default());
    let mut report = Report::default();
    junit_xml::read_file(path, &mut report, |report, test| {
        if exited_midway(&test) {
            return report
                .distrust(format!("{} ended its process before it had finished", test.name));
        }
        let root = roots.get(&test.suite);
        report.add_case(Case {
            file: root.map(|root| modules.file_of(&job.tree, root, &test.name)),
            group: root.cloned().unwrap_or(test.suite),
            name: test.name.rsplit("::").next().unwrap_or_default().into(),
            id: test.name,
            status: test.status,
            message: libtest::without_thread_id(test.message.as_str()),
        });
    });
    Ok(report)
}

/// nextest goes by the exit code alone, so `exit(0)` in a test is a pass to it.
fn exited_midway(test: &TestCase) -> bool {
    let output = test.stdout.as_str();
    test.status == Status::Passed
        && output.contains("running 1 test")
        && !output.contains("test result: ok.")
}

impl Reader for Diagnostics {
    fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        Diagnostics::line(self, line);
        Some(line.into())
    }
}
