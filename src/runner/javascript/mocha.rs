//! mocha, read through a reporter of ours.

use super::messages::{is_syntax_error, without_library_frames};
use crate::error::Result;
use crate::runner::{Invocation, Job, Runner, TestReport, Tree, diagnosis, events, javascript};

pub const RUNNER: Runner = Runner {
    name: "mocha",
    recognise: |words| matches!(words.first()?.program(), "mocha" | "_mocha").then_some(1),
    propose: |folder| javascript::propose(folder, "mocha"),
    run,
};

const REPORTER: (&str, &str) =
    ("mocha-reporter.cjs", include_str!("../reporters/mocha-reporter.cjs"));

fn run(job: &mut Job, mut invocation: Invocation) -> Result<TestReport> {
    let reporter = javascript::install(job, REPORTER)?;
    invocation.remove_switches(&["--watch", "-w", "--bail", "-b", "--parallel", "-p"]);
    invocation.remove_switches(&["--forbid-only", "--fail-zero"]);
    invocation.remove_options(&["--reporter", "-R"]);
    invocation.append(&["--reporter", &reporter, "--exit", "--no-watch", "--no-bail"]);
    // In parallel mode the reporter cannot see the tests that did not run.
    invocation.append(&["--no-parallel", "--no-forbid-only", "--no-fail-zero"]);
    javascript::execute(job, invocation, &[], read)
}

fn read(job: &mut Job) -> TestReport {
    let report = javascript::read_events(job);
    if events::has_started(job) || !job.has_exited() {
        return report;
    }
    let output = job.output();
    if output.contains("Error: No test files found") {
        job.excuse_exit_code();
        return TestReport::default();
    }
    // With no file of the project to blame, it is mocha's own settings that name what is missing.
    let is_missing = diagnosis::shows_missing_dependency(&output);
    let blames_a_file = |it: &TestReport| it.load_errors.iter().any(|error| error.file.is_some());
    load_error(&output, &job.tree).filter(|it| !is_missing || blames_a_file(it)).unwrap_or(report)
}

/// A file that does not load stops mocha before it makes a reporter.
fn load_error(output: &str, tree: &Tree) -> Option<TestReport> {
    let (_, message) = output.split_once("Exception during run:").or(output.split_once("ERROR:"))?;
    let file = message
        .split(|c: char| c.is_whitespace() || "()[]'\":".contains(c))
        .filter(|word| word.starts_with('/') && !word.contains("node_modules"))
        .filter_map(|word| tree.locate(word))
        .find(|file| tree.absolute(file).is_file());
    let mut report = TestReport::default();
    report.add_load_error(file, &without_library_frames(message), is_syntax_error(message));
    Some(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_output_causes_a_panic() {
        use crate::runner::recordings::{check_noise, tree};
        let pieces = ["Exception during run:", "ERROR:", "/project/", "..", "at ", "node_modules/"];
        check_noise(&pieces, |text| drop(load_error(text, &tree())));
    }
}
