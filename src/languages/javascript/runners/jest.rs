//! The runner for jest, whose results are read from its JSON report.

use std::io::{BufRead, BufReader};

use regex::regex;
use serde::Deserialize;

use super::messages::{is_syntax_error, without_library_frames};
use crate::error::Result;
use crate::languages::tool_name;
use crate::runner::size::LimitedReader;
use crate::runner::{
    Invocation, ShellWord, SuiteContext, SuiteErrorKind, TestCase, TestJob, TestReport, TestRunner,
    TestStatus,
};
use crate::text;

pub const RUNNER: TestRunner = TestRunner {
    name: "jest",
    recognise,
    propose: |folder| super::propose(folder, "jest"),
    run,
    one_file,
    picking: super::titles::BY_TITLE,
    can_list: false,
};

const REPORTER: (&str, &str) = ("jest-reporter.cjs", include_str!("reporters/jest-reporter.cjs"));

/// The most files of picked tests that run without workers, which are slow to start. A time limit
/// is a few times the duration of an earlier test run, so more would risk it.
const MOST_FILES_IN_BAND: usize = 3;
/// The most bytes of a report, which is one JSON value. `docs/limits.md` has the same figure.
const LARGEST_REPORT: usize = 128 << 20;

/// The report that `jest --json` writes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestReport {
    test_results: Vec<JestFile>,
    #[serde(default)]
    was_interrupted: bool,
}

/// The results of one test file.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestFile {
    name: String,
    status: String,
    message: JestMessage,
    assertion_results: Vec<JestTest>,
}

/// The result of one test.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct JestTest {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    /// Whether the test is declared with `test.failing`, so that "passed" means that it failed.
    #[serde(default)]
    failing: bool,
    failure_messages: Option<Vec<JestMessage>>,
}

/// A message, which is cut to size as it is read.
#[derive(Deserialize)]
#[serde(from = "String")]
struct JestMessage(String);

impl From<String> for JestMessage {
    fn from(message: String) -> Self {
        Self(text::excerpt(&text::printable(&message), 16_000))
    }
}

fn recognise(words: &[ShellWord], _: &SuiteContext) -> Option<usize> {
    match tool_name(words.first()?) {
        "jest" => Some(1),
        "react-scripts" | "craco" => (words.get(1)?.text == "test").then_some(2),
        _ => None,
    }
}

fn one_file(invocation: &mut Invocation, context: &SuiteContext) -> Option<&'static str> {
    let path_options = "--config --env --globalSetup --globalTeardown --projects --rootDir \
                        --roots --setupFiles --setupFilesAfterEnv --testEnvironment --testMatch -c";
    invocation.remove_switches("--watch --watchAll --onlyChanged -o --coverage --collectCoverage");
    invocation.remove_operands(path_options, context);
    // Unlike jest itself, the programs that wrap it watch by default.
    if invocation.launcher.last().is_some_and(|word| word.text == "test") {
        invocation.append(&["--watchAll=false"]);
    }
    invocation.append(&["--coverage=false", "--runTestsByPath"]);
    Some(super::with_file(invocation, context))
}

fn run(job: &mut TestJob, mut invocation: Invocation) -> Result<TestReport> {
    let path = job.scratch("report.json");
    invocation.remove_switches("--watch --watchAll --updateSnapshot -u");
    invocation.remove_switches("--onlyChanged -o --coverage --collectCoverage");
    invocation.remove_switches("--json --ci --passWithNoTests --forceExit");
    invocation.remove_options("--outputFile");
    // `--bail` may or may not be followed by a number.
    invocation.remove(|flag, it| matches!(flag, "--bail" | "-b") && it.text.parse::<u32>().is_ok());
    invocation.remove_switches("--bail -b");
    let reporter = format!("--reporters={}", super::install(job, REPORTER)?);
    invocation.append(&["--reporters=default", &reporter]);
    invocation.append(&["--ci", "--watchAll=false", "--bail=0", "--coverage=false"]);
    invocation.append(&["--passWithNoTests", "--json", &format!("--outputFile={path}")]);
    // A selection runs in jest's own process, which a forgotten timer would keep alive.
    invocation.append(&["--forceExit"]);
    super::patterns::pick_by_full_name(job, &mut invocation);
    let files = job.selected_paths().unwrap_or_default();
    if !files.is_empty() {
        invocation.append(&["--runTestsByPath"]);
    }
    let has_workers = invocation
        .args
        .iter()
        .any(|it| regex!("^(-[iw]|--max-?[wW]|--run-?[iI])").is_match(&it.text));
    if job.is_narrowed && (2..=MOST_FILES_IN_BAND).contains(&files.len()) && !has_workers {
        tracing::debug!("running the picked tests in jest's own process");
        invocation.append(&["--runInBand"]);
    }
    super::execute(job, invocation, &files, |job| match job.scratch_files().open(path) {
        Ok(file) => parse(BufReader::new(file), &job.context),
        Err(_) => {
            let TestReport { cases, size, .. } = super::read_events(job);
            TestReport { cases, size, ..TestReport::from_error("jest wrote no report") }
        }
    })
}

fn parse(input: impl BufRead, context: &SuiteContext) -> TestReport {
    let mut report = TestReport::default();
    let mut input = LimitedReader::new(input, LARGEST_REPORT);
    let parsed = serde_json::from_reader::<_, JestReport>(BufReader::new(&mut input));
    input.excess.into_iter().for_each(|excess| report.mark_over_limit(excess));
    match parsed {
        Ok(results) => {
            if results.was_interrupted {
                report.record_error("jest was interrupted");
            }
            results.test_results.into_iter().for_each(|file| add_file(&mut report, file, context));
        }
        Err(error) => report.record_error(format!("jest's report is damaged ({error})")),
    }
    report
}

/// Adds the tests of one file, or the reason why the file failed without a failed test.
fn add_file(report: &mut TestReport, results: JestFile, context: &SuiteContext) {
    let file = context.locate(&results.name);
    let group = file.clone().unwrap_or(results.name);
    let has_failed_test = results.assertion_results.iter().any(|test| test.status == "failed");
    if results.status == "failed" && !has_failed_test {
        let JestMessage(message) = results.message;
        if regex!("child process exceptions|A jest worker process").is_match(&message) {
            let is_signal = message.contains("signal=SIG") || !message.contains("exitCode=");
            let kind = if is_signal { SuiteErrorKind::Killed } else { SuiteErrorKind::Unexplained };
            report.record_error_as(kind, format!("the process that ran {group} died"));
        } else if message.contains("must contain at least one test") {
            let message = "jest rejects a test file that holds no test";
            report.add_load_error(file.clone(), message, false, context);
        } else {
            let tidied = without_library_frames(&message);
            report.add_load_error(file.clone(), &tidied, is_syntax_error(&message), context);
        }
    }
    for test in results.assertion_results {
        let status = match test.status.as_str() {
            "passed" if !test.failing => TestStatus::Passed,
            "failed" => TestStatus::Failed,
            _ => TestStatus::Skipped,
        };
        let messages = Vec::from_iter(test.failure_messages.into_iter().flatten().map(|it| it.0));
        let message = without_library_frames(&messages.join("\n"));
        let case = TestCase::new(&test.title, file.as_deref(), status, &message);
        let id = [test.ancestor_titles, vec![test.title]].concat().join(" > ");
        report.add_case(TestCase { id, group: group.clone(), ..case }, context);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, recording};

    fn read(bytes: &[u8]) -> TestReport {
        parse(bytes, &recordings::context())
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
    fn the_manual_has_the_limit() {
        let manual = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/limits.md"));
        let row = manual.lines().find(|line| line.contains("Jest's report")).unwrap();
        assert!(row.contains(&format!("| {}", crate::limits::mebibytes(LARGEST_REPORT))), "{row}");
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("jest.json"), read);
    }
}
