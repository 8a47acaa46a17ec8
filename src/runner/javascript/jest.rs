//! jest, read from its JSON report.

use std::io::{BufRead, BufReader};

use serde::Deserialize;

use super::messages::{is_syntax_error, without_library_frames};
use crate::error::Result;
use crate::limits::LARGEST_JEST_REPORT;
use crate::runner::size::Limited;
use crate::runner::{
    Invocation, Job, Runner, TestCase, TestReport, TestStatus, Tree, TroubleKind, Word, javascript,
};
use crate::text;

pub const RUNNER: Runner =
    Runner { name: "jest", recognise, propose: |folder| javascript::propose(folder, "jest"), run };

const REPORTER: (&str, &str) =
    ("jest-reporter.cjs", include_str!("../reporters/jest-reporter.cjs"));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    test_results: Vec<File>,
    #[serde(default)]
    was_interrupted: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    message: Message,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    /// Declared with `test.failing`, so that "passed" means that it failed.
    #[serde(default)]
    failing: bool,
    failure_messages: Option<Vec<Message>>,
}

/// Cut to size as it is read.
#[derive(Deserialize)]
#[serde(from = "String")]
struct Message(String);

impl From<String> for Message {
    fn from(message: String) -> Self {
        Self(text::excerpt(&text::printable(&message), 16_000))
    }
}

fn recognise(words: &[Word]) -> Option<usize> {
    match words.first()?.program() {
        "jest" => Some(1),
        "react-scripts" | "craco" => (words.get(1)?.text == "test").then_some(2),
        _ => None,
    }
}

fn run(job: &mut Job, mut invocation: Invocation) -> Result<TestReport> {
    let path = job.scratch("report.json");
    invocation.remove_switches(&["--watch", "--watchAll", "--updateSnapshot", "-u"]);
    invocation.remove_switches(&["--onlyChanged", "-o", "--coverage", "--collectCoverage"]);
    invocation.remove_switches(&["--json", "--ci", "--passWithNoTests", "--forceExit"]);
    invocation.remove_options(&["--outputFile"]);
    // `--bail` may or may not be followed by a number.
    let bail = ["--bail", "-b"];
    invocation
        .remove(|previous, word| bail.contains(&previous) && word.text.parse::<u32>().is_ok());
    invocation.remove_switches(&bail);
    let reporter = format!("--reporters={}", javascript::install(job, REPORTER)?);
    invocation.append(&["--reporters=default", &reporter]);
    invocation.append(&["--ci", "--watchAll=false", "--bail=0", "--coverage=false"]);
    invocation.append(&["--passWithNoTests", "--json", &format!("--outputFile={path}")]);
    // A selection runs in jest's own process, which a forgotten timer would keep alive.
    invocation.append(&["--forceExit"]);
    let files = job.selected_paths().unwrap_or_default();
    if !files.is_empty() {
        invocation.append(&["--runTestsByPath"]);
    }
    javascript::execute(job, invocation, &files, |job| match job.scratch_files().open(path) {
        Ok(file) => parse(BufReader::new(file), &job.tree),
        Err(_) => {
            let TestReport { cases, size, .. } = javascript::read_events(job);
            TestReport { cases, size, ..TestReport::troubled("jest wrote no report") }
        }
    })
}

fn parse(input: impl BufRead, tree: &Tree) -> TestReport {
    let mut report = TestReport::default();
    let mut input = Limited::new(input, LARGEST_JEST_REPORT);
    let parsed = serde_json::from_reader::<_, Results>(BufReader::new(&mut input));
    input.excess.into_iter().for_each(|excess| report.refuse(excess));
    match parsed {
        Ok(results) => {
            if results.was_interrupted {
                report.distrust("jest was interrupted");
            }
            results.test_results.into_iter().for_each(|file| add_file(&mut report, file, tree));
        }
        Err(error) => report.distrust(format!("jest's report is damaged ({error})")),
    }
    report
}

fn add_file(report: &mut TestReport, results: File, tree: &Tree) {
    let file = tree.locate(&results.name);
    let group = file.clone().unwrap_or(results.name);
    let has_failed_test = results.assertion_results.iter().any(|test| test.status == "failed");
    if results.status == "failed" && !has_failed_test {
        let Message(message) = results.message;
        if message.contains("child process exceptions") || message.contains("A jest worker process")
        {
            let is_signal = message.contains("signal=SIG") || !message.contains("exitCode=");
            let kind = if is_signal { TroubleKind::Killed } else { TroubleKind::Unexplained };
            report.distrust_as(kind, format!("the process that ran {group} died"));
        } else if message.contains("must contain at least one test") {
            let message = "jest rejects a test file that holds no test";
            report.add_load_error(file.clone(), message, false);
        } else {
            let is_syntax = is_syntax_error(&message);
            report.add_load_error(file.clone(), &without_library_frames(&message), is_syntax);
        }
    }
    for test in results.assertion_results {
        let status = match test.status.as_str() {
            "passed" if !test.failing => TestStatus::Passed,
            "failed" => TestStatus::Failed,
            _ => TestStatus::Skipped,
        };
        let messages: Vec<_> =
            test.failure_messages.into_iter().flatten().map(|text| text.0).collect();
        report.add_case(TestCase {
            id: [test.ancestor_titles, vec![test.title.clone()]].concat().join(" > "),
            group: group.clone(),
            name: test.title,
            file: file.clone(),
            status,
            message: without_library_frames(&messages.join("\n")),
            reported_kind: None,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, recording};

    fn read(bytes: &[u8]) -> TestReport {
        parse(bytes, &recordings::tree())
    }

    #[test]
    fn a_file_that_does_not_load_is_not_a_failing_test() {
        let report = read(recording!("jest.json"));
        assert_eq!(
            outline(&report),
            [
                "Passed passes (passes in test/calc.test.js)",
                "Failed fails (fails in test/calc.test.js)",
                "Skipped skipped (skipped in test/calc.test.js)",
                "load error in test/new.test.js",
            ]
        );
        assert!(report.cases[1].message.ends_with("(/project/test/calc.test.js:5:39)"));
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("jest.json"), read);
    }
}
