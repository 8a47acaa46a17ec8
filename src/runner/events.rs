//! Reads what Karajan's own reporters write. A reporter is a plug-in for a runner, and lives in the
//! `runners/reporters/` folder of its language.
//!
//! [`install`] copies a reporter to the scratch folder. There it appends one JSON object a line to
//! `events.jsonl`, unbuffered, so that the lines survive a crash. The key `event` gives the kind:
//!
//! | `event` | Other keys | Written |
//! |---|---|---|
//! | `start` | | When the tests are loaded and begin. One command may have several. |
//! | `case` | `id`, `name`, `file`, `status`, `message` | Once for each test, when it is final |
//! | `progress` | As for `case` | At once, by a runner that gives its cases only at the end |
//! | `load_error` | `file`, `message` | For a file that fails to import or compile |
//! | `load_warning` | | At once, by a runner that gives its load errors only at the end |
//! | `error` | `message`, `kind` | When the results are incomplete for another reason |
//! | `end` | | When every test is reported. Without it, the run counts as cut short. |
//!
//! - `id` is the test's full name, unique within its file and the same in every run. So it must not
//!   hold a line number, or a counter that shifts when a test is added.
//! - `name` is the test's own name, without its groups and parameters. It must equal the name or
//!   `@title` of the `@test` in `tests.scm`, since that is how a result is matched with its code.
//! - `file` is absolute, or relative to the suite's folder. Leave it out if it is not known.
//! - `status` is `passed`, `failed`, `skipped` or, in a listing, `listed`.
//! - `message` must be present, and is `""` unless something failed. It has the error's class and
//!   text, which the language's `error_patterns` classify, and then the stack.
//! - `kind` is optional, and is a [`SuiteErrorKind`] in snake case.
//!
//! Beside the reporter lies `selection.json`. It is `null` if all tests are wanted, and otherwise
//! lists the absolute paths of the files whose tests are. The reporter leaves out the others,
//! unless the runner's command already does.
//!
//! `hints.json` has the [`super::RunHints`], which a reporter follows if it can: `ids` lists the
//! picked tests, and `names` has regular expressions for the `name` of more. Both are empty if all
//! tests are wanted. `reversed`, `stops` and `lists` are booleans.
//!
//! A file that fails to load must not keep the others from running: new tests often import what the
//! old source lacks, and the old tests' results are needed from the same test run. A runner that a
//! test starts must write no events.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader};

use serde::Deserialize;

use super::size::LimitedReader;
use super::{LoadSign, SuiteContext, SuiteError, SuiteErrorKind, TestCase, TestJob, TestReport};
use crate::error::Result;
use crate::limits::LARGEST_REPORT;

/// The name of the file of events in the scratch folder. It exists once the runner has called its
/// reporter.
pub const FILE: &str = "events.jsonl";

/// One line that a reporter writes.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum ReporterEvent {
    /// A test run begins. One command may have several.
    Start,
    /// A test's final result.
    Case(TestCase),
    /// A provisional result, which counts only if the runner never gets to report its cases.
    Progress(TestCase),
    /// A file failed to import or compile.
    LoadError { file: Option<String>, message: String },
    /// A file has just failed to load. The runner reports the error itself later.
    LoadWarning,
    /// The results are incomplete, for this reason.
    Error { message: String, kind: Option<SuiteErrorKind> },
    /// The test run has reported every test.
    End,
}

/// The functions that interpret one language's error messages.
pub struct ErrorFormat {
    /// Whether a load error says that the file does not parse.
    pub is_syntax_error: fn(&str) -> bool,
    /// Takes the runner's own stack frames out of a message.
    pub tidy: fn(&str) -> String,
}

/// Writes a reporter's files to the scratch folder, with the selection and the hints beside them.
/// `names` has the patterns for the written names and the marker that the hints pick.
pub fn install(job: &TestJob, files: &[(&str, &str)], names: &[String]) -> Result<()> {
    job.watch_events();
    job.write("selection.json", &serde_json::to_string(&job.selected_paths())?)?;
    let hints = serde_json::json!({
        "ids": job.hints.picked_ids(),
        "names": names,
        "lists": job.hints.only_lists,
        "reversed": job.hints.is_reversed,
        "stops": job.hints.stops_at_a_failure,
    });
    job.write("hints.json", &hints.to_string())?;
    files.iter().try_for_each(|(name, source)| job.write(name, source).map(drop))
}

/// Reads the events that the reporter has left in the scratch folder.
pub fn read(job: &TestJob, format: &ErrorFormat) -> TestReport {
    match job.scratch_files().open(FILE) {
        Ok(file) => parse(BufReader::new(file), &job.context, format),
        Err(_) => parse(std::io::empty(), &job.context, format),
    }
}

/// Turns a reporter's events into a report.
pub fn parse(input: impl BufRead, context: &SuiteContext, format: &ErrorFormat) -> TestReport {
    let mut report = TestReport::default();
    let mut has_ended = false;
    let mut progress = TestReport::default();
    let mut input = LimitedReader::new(input, LARGEST_REPORT);
    let add = |report: &mut TestReport, TestCase { id, name, file, status, message, .. }| {
        let file = file.and_then(|file| context.locate(&file));
        let case = TestCase::new(&name, file.as_deref(), status, &(format.tidy)(&message));
        report.add_case(TestCase { id, ..case }, context);
    };
    while let Some(event) = next_event(&mut input).filter(|_| !report.is_over_limit()) {
        match event {
            Ok(ReporterEvent::Start) => has_ended = false,
            Ok(ReporterEvent::Case(case)) => {
                progress = TestReport::default();
                add(&mut report, case);
            }
            Ok(ReporterEvent::Progress(_)) if !report.cases.is_empty() => {}
            Ok(ReporterEvent::Progress(case)) => add(&mut progress, case),
            Ok(ReporterEvent::LoadError { file, message }) => {
                let file = file.and_then(|it| context.locate(&it)).filter(|it| !it.is_empty());
                let is_syntax = (format.is_syntax_error)(&message);
                report.add_load_error(file, &(format.tidy)(&message), is_syntax, context);
            }
            Ok(ReporterEvent::LoadWarning) => {}
            Ok(ReporterEvent::Error { message, kind }) => {
                let kind = kind.unwrap_or(SuiteErrorKind::Unexplained);
                report.record_error_as(kind, context.shorten(&message));
            }
            Ok(ReporterEvent::End) => has_ended = true,
            Err(error) => {
                report.record_error(format!("the report is damaged ({error})"));
                break;
            }
        }
    }
    input.excess.into_iter().for_each(|excess| report.mark_over_limit(excess));
    if !has_ended {
        report.record_error("the runner stopped before it had reported every test");
        if report.cases.is_empty() {
            report.cases = latest_attempts(progress.cases);
            report.size.merge(progress.size);
            if let Some(SuiteError { kind, message, .. }) = progress.suite_error {
                report.record_error_as(kind, message);
            }
        }
    }
    report
}

/// What one line of a reporter says about whether the tests load.
pub(super) fn load_sign(line: &[u8]) -> Option<LoadSign> {
    use ReporterEvent::*;
    match serde_json::from_slice(line).ok()? {
        Start => Some(LoadSign::Loaded),
        Case(case) | Progress(case) if case.is_passed() => Some(LoadSign::Passed),
        Case(case) | Progress(case) => case.is_failed().then_some(LoadSign::Failed),
        LoadError { .. } | LoadWarning | Error { .. } => Some(LoadSign::Error),
        End => None,
    }
}

/// The event on the next line that is not blank, or `None` at the end of the input or its limit.
fn next_event(input: &mut LimitedReader<impl BufRead>) -> Option<io::Result<ReporterEvent>> {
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

/// Keeps only the last case of each test, since a test that is retried reports each attempt.
fn latest_attempts(mut cases: Vec<TestCase>) -> Vec<TestCase> {
    let key = |case: &TestCase| (case.group.clone(), case.id.clone());
    let latest: HashMap<_, usize> = cases.iter().map(key).zip(0..).collect();
    let mut places = 0..;
    cases.retain(|case| latest.get(&key(case)).copied() == places.next());
    cases
}
