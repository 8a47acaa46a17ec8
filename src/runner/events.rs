//! Reads what our own reporters write (see `reporters/`): one JSON event a line, then `end`.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};

use serde::Deserialize;

use super::size::Limited;
use super::{Job, TestCase, TestReport, TestStatus, Tree, Trouble, TroubleKind};
use crate::error::Result;
use crate::limits::LARGEST_REPORT;

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// A run begins. One command may have several.
    Start,
    Case(Outcome),
    /// A result that counts only if the runner never gets to report its cases.
    Progress(Outcome),
    LoadError {
        file: Option<String>,
        message: String,
    },
    Trouble {
        message: String,
        kind: Option<TroubleKind>,
    },
    End,
}

#[derive(Deserialize)]
struct Outcome {
    id: String,
    name: String,
    file: Option<String>,
    status: TestStatus,
    message: String,
}

impl Outcome {
    fn into_case(self, tree: &Tree, dialect: &Dialect) -> TestCase {
        let file = self.file.and_then(|file| tree.locate(&file));
        let message = (dialect.tidy)(&self.message);
        TestCase {
            id: self.id,
            ..TestCase::new(&self.name, file.as_deref(), self.status, &message)
        }
    }
}

/// How a language's error messages are read.
pub struct Dialect {
    pub is_syntax_error: fn(&str) -> bool,
    pub tidy: fn(&str) -> String,
}

/// Puts a reporter's files in the scratch folder, with the selection beside them.
pub fn install(job: &Job, files: &[(&str, &str)]) -> Result<()> {
    job.write("selection.json", &serde_json::to_string(&job.selected_paths())?)?;
    files.iter().try_for_each(|(name, source)| job.write(name, source).map(drop))
}

/// Whether the runner got as far as calling its reporter.
pub fn has_started(job: &Job) -> bool {
    std::path::Path::new(&job.scratch("events.jsonl")).exists()
}

pub fn read(job: &Job, dialect: &Dialect) -> TestReport {
    match job.scratch_files().open("events.jsonl") {
        Ok(file) => parse(BufReader::new(file), &job.tree, dialect),
        Err(_) => parse(std::io::empty(), &job.tree, dialect),
    }
}

pub fn parse(input: impl BufRead, tree: &Tree, dialect: &Dialect) -> TestReport {
    let mut report = TestReport::default();
    let mut has_ended = false;
    let mut progress = TestReport::default();
    let mut input = Limited::new(input, LARGEST_REPORT);
    while let Some(event) = next_event(&mut input).filter(|_| !report.is_refused()) {
        match event {
            Ok(Event::Start) => has_ended = false,
            Ok(Event::Case(outcome)) => {
                progress = TestReport::default();
                report.add_case(outcome.into_case(tree, dialect));
            }
            Ok(Event::Progress(_)) if !report.cases.is_empty() => {}
            Ok(Event::Progress(outcome)) => progress.add_case(outcome.into_case(tree, dialect)),
            Ok(Event::LoadError { file, message }) => {
                let file = file.and_then(|file| tree.locate(&file)).filter(|file| !file.is_empty());
                let is_syntax = (dialect.is_syntax_error)(&message);
                report.add_load_error(file, &(dialect.tidy)(&message), is_syntax);
            }
            Ok(Event::Trouble { message, kind }) => {
                report
                    .distrust_as(kind.unwrap_or(TroubleKind::Unexplained), tree.shorten(&message));
            }
            Ok(Event::End) => has_ended = true,
            Err(error) => {
                report.distrust(format!("the report is damaged ({error})"));
                break;
            }
        }
    }
    input.excess.into_iter().for_each(|excess| report.refuse(excess));
    if !has_ended {
        report.distrust("the runner stopped before it had reported every test");
        if report.cases.is_empty() {
            report.cases = latest_attempts(progress.cases);
            report.size.merge(progress.size);
            if let Some(Trouble { kind, message, .. }) = progress.trouble {
                report.distrust_as(kind, message);
            }
        }
    }
    report
}

fn next_event(input: &mut Limited<impl BufRead>) -> Option<io::Result<Event>> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        input.begin_entry();
        match input.read_until(b'\n', &mut line) {
            Ok(length) if length == 0 || input.excess.is_some() => return None,
            Ok(_) => {}
            Err(error) => return Some(Err(error)),
        }
    }
    Some(serde_json::from_slice(&line).map_err(io::Error::other))
}

/// One case for each test, since a test that is retried reports each attempt.
fn latest_attempts(mut cases: Vec<TestCase>) -> Vec<TestCase> {
    let key = |case: &TestCase| (case.group.clone(), case.id.clone());
    let latest: HashMap<_, usize> = cases.iter().map(key).zip(0..).collect();
    let mut places = 0..;
    cases.retain(|case| latest.get(&key(case)).copied() == places.next());
    cases
}

#[cfg(test)]
mod tests {
    use super::super::recordings::{self, outline, recording};
    use super::super::{javascript, python};
    use super::*;

    fn pytest(bytes: &[u8]) -> TestReport {
        parse(bytes, &recordings::tree(), &python::DIALECT)
    }

    #[test]
    fn pytest_results_and_collection_errors_are_kept_apart() {
        assert_eq!(
            outline(&pytest(recording!("pytest.jsonl"))),
            [
                "Passed tests/test_calc.py::test_passes (test_passes in tests/test_calc.py)",
                "Failed tests/test_calc.py::TestB::test_c[a::b] (test_c in tests/test_calc.py)",
                "Skipped tests/test_calc.py::test_xfail (test_xfail in tests/test_calc.py)",
                "syntax error in tests/test_broken.py",
                "load error in tests/test_new.py",
            ]
        );
    }

    #[test]
    fn a_traceback_loses_the_runners_own_frames() {
        let report = pytest(recording!("pytest.jsonl"));
        assert!(report.load_errors[0].message.starts_with("E     File \"/project/tests/test_b"));
    }

    #[test]
    fn a_missing_export_is_not_a_syntax_error() {
        let bytes = recording!("node.jsonl");
        assert_eq!(
            outline(&parse(bytes, &recordings::tree(), &javascript::messages::DIALECT)),
            [
                "Passed passes (passes in test/calc.test.js)",
                "Failed calc > fails (fails in test/calc.test.js)",
                "Skipped todo (todo in test/calc.test.js)",
                "syntax error in test/broken.test.js",
                "load error in test/new.test.js",
            ]
        );
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("pytest.jsonl"), pytest);
    }
}
