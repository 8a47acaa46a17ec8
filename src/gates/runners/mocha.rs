//! mocha, read through a reporter of ours.

use super::tree::Tree;
use super::{Invocation, Job, Language, Report, Runner, events, javascript};
use crate::error::Result;

pub const RUNNER: Runner = Runner {
    name: "mocha",
    language: Language::JavaScript,
    recognise: |words| matches!(words.first()?.program(), "mocha" | "_mocha").then_some(1),
    propose: |folder| javascript::propose(folder, "mocha"),
    run,
};

const REPORTER: (&str, &str) = ("mocha-reporter.cjs", include_str!("reporters/mocha-reporter.cjs"));

fn run(job: &mut Job, mut invocation: Invocation) -> Result<Report> {
    let reporter = javascript::install(job, REPORTER)?;
    invocation.remove_switches(&["--watch", "-w", "--bail", "-b", "--parallel", "-p"]);
    invocation.remove_switches(&["--forbid-only", "--fail-zero"]);
    invocation.remove_options(&["--reporter", "-R"]);
    invocation.append(&["--reporter", &reporter, "--exit", "--no-watch", "--no-bail"]);
    // In parallel mode the reporter cannot see the tests that did not run.
    invocation.append(&["--no-parallel", "--no-forbid-only", "--no-fail-zero"]);
    javascript::execute(job, invocation, &[], read)
}

fn read(job: &mut Job) -> Report {
    let report = events::read(job, &javascript::DIALECT);
    if report.trouble.is_none() || !report.cases.is_empty() {
        return report;
    }
    let output = job.output();
    if output.contains("Error: No test files found") {
        job.excuse_exit_code();
        return Report::default();
    }
    load_error(&output, &job.tree).unwrap_or(report)
}

/// A file that does not load stops mocha before it makes a reporter.
fn load_error(output: &str, tree: &Tree) -> Option<Report> {
    let (_, message) = output.split_once("Exception during run:").or(output.split_once("ERROR:"))?;
    let file = message
        .split(|c: char| c.is_whitespace() || "()[]'\":".contains(c))
        .filter(|word| word.starts_with('/') && !word.contains("node_modules"))
        .filter_map(|word| tree.locate(word))
        .find(|file| tree.absolute(file).is_file());
    let mut report = Report::default();
    let is_syntax = javascript::is_syntax_error(message);
    report.add_load_error(file, &javascript::without_library_frames(message), is_syntax);
    Some(report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_output_causes_a_panic() {
        use super::super::recordings::{check_noise, tree};
        let pieces = ["Exception during run:", "ERROR:", "/project/", "..", "at ", "node_modules/"];
        check_noise(&pieces, |text| drop(load_error(text, &tree())));
    }
}
