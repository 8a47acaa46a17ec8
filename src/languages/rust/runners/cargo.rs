//! The runner for `cargo test`.

use std::collections::BTreeSet;

use super::cargo_output::CargoOutput;
use super::targets::{CargoMetadata, CargoTarget};
use super::{listing, packages, picking, selection};
use crate::error::Result;
use crate::process::Ending;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, ShellWord, SuiteContext, SuiteEvidence, TestJob,
    TestReport, TestRunner,
};

pub const RUNNER: TestRunner = TestRunner {
    name: "cargo",
    recognise: |words, _| subcommand(words, &["test"]).or(subcommand(words, &["t"])),
    propose: |folder| propose(folder, "cargo test"),
    run,
    one_file,
    picking: picking::BY_PATH,
    can_list: true,
};

/// The number of words that `cargo [+toolchain] <names>` takes, if `words` begin with that.
pub fn subcommand(words: &[ShellWord], names: &[&str]) -> Option<usize> {
    let start =
        1 + words.iter().skip(1).take_while(|word| word.text.starts_with(['+', '-'])).count();
    let found = words.get(start..start + names.len())?.iter().map(|word| &word.text);
    (words.first()?.program() == "cargo" && found.eq(names)).then_some(start + names.len())
}

/// Proposes `command` for a crate, with `--workspace` for a workspace that has no default members.
pub fn propose(folder: &ProjectFolder, command: &str) -> Option<Proposal> {
    let manifest = folder.read("Cargo.toml");
    let is_workspace = manifest.lines().any(|line| line.starts_with("[workspace"));
    folder.has("Cargo.toml").then(|| match (is_workspace, manifest.contains("default-members")) {
        (true, false) => (format!("{command} --workspace"), SuiteEvidence::Workspace),
        (true, true) => (command.into(), SuiteEvidence::Workspace),
        (false, _) => (command.into(), SuiteEvidence::Tests),
    })
}

/// Narrows the command of `cargo test` or of nextest to one integration test.
pub fn one_file(invocation: &mut Invocation, _: &SuiteContext) -> Option<&'static str> {
    invocation.remove_switches("--all-targets --benches --bins --doc --examples --lib --tests");
    invocation.remove_options("--bench --bin --example --test");
    invocation.append(&["--test", "NAME"]);
    Some(
        "the file is `tests/NAME.rs`. For the tests inside a source file, write the path of its \
         module, such as `cart::`, in place of `--test NAME`",
    )
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    // Each of these changes the text that the results are read from.
    let verbosity = "-q --quiet -v -vv --verbose";
    invocation.launcher.retain(|word| verbosity.split(' ').all(|flag| flag != word.text));
    invocation.remove_switches(verbosity);
    invocation.remove_switches("--nocapture --no-capture --show-output --no-fail-fast");
    invocation.remove_options("--message-format --format --color");
    if !job.hints.stops_at_a_failure {
        invocation.append(&["--no-fail-fast"]);
    }
    invocation.append(&["--message-format=json-render-diagnostics"]);
    if job.hints.picks_tests() {
        return run_picked(job, invocation);
    }
    if job.hints.only_lists {
        return listing::list(job, invocation);
    }
    if job.selection.is_some() {
        CargoMetadata::read(job).select_files(job, &mut invocation);
    }
    follow(job, &invocation)
}

/// Runs the picked tests of the test binaries, and then the picked doctests. No command can choose
/// some of both.
fn run_picked(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let (metadata, mut report) = (CargoMetadata::read(job), TestReport::default());
    let is_only_doctests = invocation.has("--doc");
    if picking::picks_from_binaries(&job.hints) && !is_only_doctests {
        let mut invocation = invocation.clone();
        let tested = metadata.select_picked(job, &mut invocation);
        picking::add_names(job, &mut invocation, &tested);
        report = follow(job, &invocation)?;
    } else {
        job.is_narrowed = true;
    }
    let has_doctests = is_only_doctests || !selection::chooses_targets(&invocation);
    let is_over =
        report.suite_error.is_some() || !report.load_errors.is_empty() || !job.has_exited();
    let is_wanted =
        job.hints.cases.iter().any(picking::is_doctest) && !job.hints.has_stopped(&report);
    if has_doctests && is_wanted && !is_over {
        select_doctests(job, &metadata, &mut invocation);
        let first_ending = job.ending;
        report.merge(follow(job, &invocation)?);
        if job.ending == Ending::Exited(0) {
            job.ending = first_ending;
        }
    }
    Ok(report)
}

/// Makes the command run only the picked doctests, in as few packages as it can.
fn select_doctests(job: &TestJob, metadata: &CargoMetadata, invocation: &mut Invocation) {
    let has_picked = |target: &CargoTarget| {
        let group = format!("doctests of {}", target.name.replace('-', "_"));
        target.kind() == "lib" && job.hints.cases.iter().any(|case| case.group == group)
    };
    let tested = metadata.tested_packages(invocation);
    let wanted = tested.iter().filter(|package| package.targets.iter().any(has_picked));
    let wanted = BTreeSet::from_iter(wanted.map(|package| package.name.clone()));
    if wanted.len() < tested.len() {
        packages::select(&wanted, &job.context, invocation);
    }
    invocation.remove_switches("--doc");
    invocation.prepend(&["--doc"]);
    picking::add_doctests(job, invocation);
}

/// Runs the command, and reads its output.
pub fn follow(job: &mut TestJob, invocation: &Invocation) -> Result<TestReport> {
    let (mut output, context) = (CargoOutput::default(), &job.context.clone());
    job.load_sign = super::loading::cargo_sign;
    job.follow(&invocation.script(), &[], &mut |line| output.line(line, context))?;
    if job.ending == Ending::TimedOut {
        output.stop(context);
    }
    Ok(output.finish(context))
}
