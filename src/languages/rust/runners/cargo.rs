//! The runner for `cargo test`.

use super::cargo_output::CargoOutput;
use super::picking;
use super::targets::CargoMetadata;
use crate::error::Result;
use crate::process::Ending;
use crate::runner::{
    Invocation, ProjectFolder, Proposal, ShellWord, SuiteEvidence, TestJob, TestReport, TestRunner,
};

pub const RUNNER: TestRunner = TestRunner {
    name: "cargo",
    recognise: |words, _| subcommand(words, &["test"]).or(subcommand(words, &["t"])),
    propose: |folder| propose(folder, "cargo test"),
    run,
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
    let is_narrowed = job.selection.is_some() || !job.hints.cases.is_empty();
    let metadata = if is_narrowed { CargoMetadata::read(job) } else { CargoMetadata::default() };
    let targets = metadata.select(job, &mut invocation);
    // A binary with a `main` of its own may fail on the arguments that pick tests.
    if targets.is_some() || !metadata.has_own_harness(&job.context) {
        picking::add_exact_names(job, &mut invocation);
    }
    let targets = targets.unwrap_or_default();
    let (mut output, context) = (CargoOutput::default(), &job.context.clone());
    job.load_sign = super::loading::cargo_sign;
    job.follow(&invocation.script(), &targets, &mut |line| output.line(line, context))?;
    if job.ending == Ending::TimedOut {
        output.stop(context);
    }
    Ok(output.finish(context))
}
