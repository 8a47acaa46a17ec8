//! The results of one test run of a suite: its test cases, its load errors, and any error of the
//! whole.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::size::{ExceededLimit, ReportSize};
use super::{ErrorPatternKind, SuiteContext, TestFailureKind};
use crate::limits::MOST_TESTS;
use crate::text;

/// The length to which a report cuts each message.
const MESSAGE_LIMIT: usize = 2000;
/// The bytes that [`ClippedText::shorten`] keeps of each end.
const SHORT_MESSAGE: usize = 150;

/// The results of one test run of one suite.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestReport {
    pub cases: Vec<TestCase>,
    /// The failures to import, compile or collect a file. Any of them may hide other results.
    pub load_errors: Vec<LoadError>,
    /// The reason why the results are incomplete, if they are.
    #[serde(rename = "trouble")]
    pub suite_error: Option<SuiteError>,
    /// The commands of the test script, other than the runner and its builds, that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_checks: Vec<FailedCommand>,
    /// How much has gone into the report, to be compared with its limits.
    #[serde(skip)]
    pub size: ReportSize,
    /// Whether the runner followed the hints that pick tests, and so ran only some tests of the
    /// files.
    #[serde(skip)]
    pub was_narrowed: bool,
}

/// An error that kept a test run from reporting every test, such as a time-out or a failed build.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SuiteError {
    pub kind: SuiteErrorKind,
    /// The text for the user: what happened, and the end of the output.
    pub message: String,
    /// A longer part of the output, in which to look for the files and names that it blames.
    #[serde(skip)]
    pub output: String,
}

/// The kind of a [`SuiteError`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SuiteErrorKind {
    /// The command or its runner reached a time limit.
    TimedOut,
    /// A signal ended the command or its runner.
    Killed,
    /// A program or a dependency that the tests need is missing.
    NotInstalled,
    /// A command that builds what the tests use failed, so the runner never started.
    BuildFailed,
    /// The command exited by itself, and left no report that explains its exit code.
    Unexplained,
}

impl SuiteError {
    pub fn new(kind: SuiteErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, output: message.clone(), message }
    }
}

/// A command of a test script other than the runner, such as a linter, that failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailedCommand {
    pub command: String,
    pub output: String,
}

/// One test and its result, as a runner reported them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TestCase {
    /// The test's full name as the runner prints it, which is unique within the group.
    pub id: String,
    /// The file, binary or package that the test ran in.
    #[serde(default)]
    pub group: String,
    /// The test's name as it is written in the source, without parameters.
    pub name: String,
    /// The file that has the test, if that is known.
    pub file: Option<String>,
    pub status: TestStatus,
    /// The failure's message. It is empty unless the test failed.
    pub message: String,
    /// How the runner itself classed the failure, if it did. See [`Self::failure_kind`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reported_kind: Option<TestFailureKind>,
}

impl TestCase {
    /// A case whose id is its name, in the group of its file.
    pub fn new(name: &str, file: Option<&str>, status: TestStatus, message: &str) -> Self {
        Self {
            id: name.to_owned(),
            group: file.unwrap_or_default().to_owned(),
            name: name.to_owned(),
            file: file.map(str::to_owned),
            status,
            message: message.to_owned(),
            reported_kind: None,
        }
    }

    /// The id and the group, which together identify the test in any report.
    pub fn key(&self) -> (&str, &str) {
        (&self.id, &self.group)
    }

    pub fn is_passed(&self) -> bool {
        self.status == TestStatus::Passed
    }

    /// Whether the test passed, or was only listed.
    pub fn may_have_passed(&self) -> bool {
        matches!(self.status, TestStatus::Passed | TestStatus::Listed)
    }

    pub fn is_failed(&self) -> bool {
        self.status == TestStatus::Failed
    }

    /// Whether the test is in this file, or the runner does not say where it is.
    pub fn may_be_in(&self, path: &str) -> bool {
        self.file.as_ref().is_none_or(|file| file == path)
    }
}

/// The result of a test that its runner reported.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TestStatus {
    Passed,
    Failed,
    /// The test was skipped, ignored, pending, marked as to do, or expected to fail.
    Skipped,
    /// The runner named the test, and did not run it.
    Listed,
}

/// A failure to import, compile or collect a file, which kept its tests from running.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadError {
    pub file: Option<String>,
    pub message: String,
    /// Whether the file does not parse, as opposed to naming something that does not exist.
    pub is_syntax: bool,
}

impl LoadError {
    /// What did not load, in words for the user.
    pub fn subject(&self) -> String {
        self.file.clone().unwrap_or_else(|| "the test code".to_owned())
    }
}

impl TestReport {
    /// A report that has no results, only an unexplained error.
    pub fn from_error(reason: impl Into<String>) -> Self {
        let error = SuiteError::new(SuiteErrorKind::Unexplained, reason);
        Self { suite_error: Some(error), ..Self::default() }
    }

    /// The report of a suite whose tests cannot be listed, for this reason.
    pub fn without_listing(reason: &str) -> Self {
        tracing::debug!("not listing the tests: {reason}");
        Self::from_error(format!("the tests cannot be listed, because {reason}"))
    }

    /// Whether it has no case, and no error that says why.
    pub fn is_blank(&self) -> bool {
        let has_errors = !self.load_errors.is_empty() || self.suite_error.is_some();
        self.cases.is_empty() && self.failed_checks.is_empty() && !has_errors
    }

    /// Adds a test's result, with its message cut to size. A test that a signal ended becomes a
    /// suite error instead, because it says nothing about the code.
    pub fn add_case(&mut self, mut case: TestCase, context: &SuiteContext) {
        let errors = context.errors;
        let first_line = case.message.trim_start().lines().next().unwrap_or_default();
        if !case.is_failed() {
            (case.message, case.reported_kind) = (String::new(), None);
        } else if errors.shows(ErrorPatternKind::TestKilled, first_line) {
            let reason = format!("a signal ended {} ({})", case.id, errors.cause_of(&case.message));
            return self.record_error_as(SuiteErrorKind::Killed, reason);
        } else {
            case.message = errors.excerpt(&case.message);
            if !self.size.has_room_for_messages() {
                case.reported_kind = Some(errors.failure_kind(&case));
                case.message = errors.cause_alone(&case.message);
            }
        }
        let file = case.file.as_ref().map_or(0, String::len);
        let names = case.id.len() + case.group.len() + case.name.len() + file;
        if self.admit(names, case.message.len()) {
            self.cases.push(case);
        }
    }

    /// Adds a failure to load `file`, with its message cut to size.
    pub fn add_load_error(
        &mut self,
        file: Option<String>,
        message: &str,
        is_syntax: bool,
        context: &SuiteContext,
    ) {
        let message = context.errors.excerpt(message);
        if self.admit(0, message.len()) {
            self.load_errors.push(LoadError { file, message, is_syntax });
        }
    }

    /// Marks the results as incomplete, for a reason of no known kind. An earlier error is kept,
    /// since later ones tend to follow from it.
    pub fn record_error(&mut self, reason: impl Into<String>) {
        self.suite_error
            .get_or_insert_with(|| SuiteError::new(SuiteErrorKind::Unexplained, reason));
    }

    /// Like [`Self::record_error`], for a known kind. This does replace an unexplained error.
    pub fn record_error_as(&mut self, kind: SuiteErrorKind, reason: impl Into<String>) {
        self.suite_error.take_if(|old| old.kind == SuiteErrorKind::Unexplained && kind != old.kind);
        self.suite_error.get_or_insert_with(|| SuiteError::new(kind, reason));
    }

    /// Adds the results of another runner of the same script. A test that both ran has failed if
    /// it failed in either, and otherwise has passed if it passed in either.
    pub fn merge(&mut self, mut other: Self) {
        self.size.merge(other.size);
        if self.cases.is_empty() {
            std::mem::swap(&mut self.cases, &mut other.cases);
        }
        let key = |case: &TestCase| (case.group.clone(), case.id.clone());
        let own = self.cases.iter().filter(|_| !other.cases.is_empty());
        let places: HashMap<_, _> = own.map(key).zip(0..).collect();
        for case in other.cases {
            match places.get(&key(&case)).and_then(|&place: &usize| self.cases.get_mut(place)) {
                Some(old) if old.is_failed() || case.status == TestStatus::Skipped => {}
                Some(old) => *old = case,
                None => self.cases.push(case),
            }
        }
        self.load_errors.extend(other.load_errors);
        self.failed_checks.extend(other.failed_checks);
        self.was_narrowed |= other.was_narrowed;
        self.suite_error = self.suite_error.take().or(other.suite_error);
        if self.cases.len() > MOST_TESTS {
            self.mark_over_limit(ExceededLimit::Tests);
        }
    }

    /// Whether it has a failed test or a load error, and so accounts for a failing exit code.
    pub fn explains_a_failure(&self) -> bool {
        !self.load_errors.is_empty() || self.cases.iter().any(TestCase::is_failed)
    }

    /// Numbers the tests of a group that share an id, in the order reported: `adds`, `adds #2`.
    pub(super) fn make_ids_unique(&mut self) {
        let mut last_numbers: HashMap<(&str, &str), usize> =
            self.cases.iter().map(|case| ((&*case.group, &*case.id), 0)).collect();
        if last_numbers.len() == self.cases.len() {
            return;
        }
        let mut new_ids = Vec::new();
        for (place, TestCase { group, id, .. }) in self.cases.iter().enumerate() {
            let is_free = |number: &usize| {
                *number == 1 || !last_numbers.contains_key(&(group, &format!("{id} #{number}")))
            };
            let last = last_numbers.get(&(group, id)).copied().unwrap_or_default();
            let number = (last + 1..).find(is_free).unwrap_or(last);
            last_numbers.insert((group, id), number);
            new_ids.extend((number > 1).then(|| (place, format!("{id} #{number}"))));
        }
        new_ids.into_iter().for_each(|(place, id)| self.cases[place].id = id);
    }
}

/// A message without control characters, and cut to the length that a report keeps.
pub fn clip_message(message: &str) -> String {
    text::excerpt(&text::printable(message), MESSAGE_LIMIT)
}

/// Text that arrives in pieces, of which only the two ends are kept once it grows long.
#[derive(Debug)]
pub struct ClippedText {
    text: String,
    /// The bytes that are kept of each end.
    kept: usize,
}

impl Default for ClippedText {
    fn default() -> Self {
        Self::keeping(MESSAGE_LIMIT)
    }
}

impl ClippedText {
    /// An empty text that keeps at least this many bytes of each end.
    pub fn keeping(kept: usize) -> Self {
        Self { text: String::new(), kept }
    }

    pub fn push(&mut self, piece: &str) {
        self.text.push_str(piece);
        if self.text.len() > 8 * self.kept {
            let head = self.text.floor_char_boundary(self.kept);
            let tail = self.text.ceil_char_boundary(self.text.len() - self.kept);
            self.text.replace_range(head..tail, "\n…\n");
            self.text.shrink_to(8 * self.kept);
        }
    }

    /// From now on, keeps only a few lines of each end.
    pub fn shorten(&mut self) {
        self.kept = self.kept.min(SHORT_MESSAGE);
        self.push("");
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line);
        self.push("\n");
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

#[cfg(test)]
mod tests {
    use super::super::recordings::context;
    use super::*;

    #[test]
    fn a_numbered_duplicate_never_takes_a_real_id() {
        let mut report = TestReport::default();
        for (group, id) in [("a", "x"), ("a", "x"), ("a", "x #2"), ("b", "x"), ("a", "x")] {
            report.add_case(TestCase::new(id, Some(group), TestStatus::Passed, ""), &context());
        }
        report.make_ids_unique();
        let ids: Vec<_> = report.cases.iter().map(|case| case.id.as_str()).collect();
        assert_eq!(ids, ["x", "x #3", "x #2", "x", "x #4"]);
    }

    #[test]
    fn a_flood_keeps_both_ends() {
        let mut text = ClippedText::default();
        text.push("first");
        (0..10_000).for_each(|_| text.push_line("日本語"));
        text.push("last");
        assert!(text.as_str().len() <= 8 * MESSAGE_LIMIT);
        assert!(text.as_str().starts_with("first") && text.as_str().ends_with("last"));
    }
}
