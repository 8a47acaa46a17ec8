//! Reads the events of `go test -json`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use regex::regex;
use serde::Deserialize;

use crate::limits::MOST_TESTS;
use crate::runner::size::{ExceededLimit, MOST_LOAD_ERRORS, MOST_WHOLE_OUTPUTS};
use crate::runner::{
    ClippedText, LoadSign, SuiteContext, SuiteErrorKind::*, TestReport, TestStatus,
};

/// Whether the compiler's message says that a file does not parse.
fn is_syntax_error(message: &str) -> bool {
    regex!("syntax error|: expected |: missing ','|not terminated|newline in|illegal char")
        .is_match(message)
}

/// One line of `go test -json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct GoEvent {
    action: String,
    pub package: Option<String>,
    test: Option<String>,
    pub output: Option<String>,
}

/// What a line of `go test -json` says about whether the tests load.
pub fn load_sign(line: &str) -> Option<LoadSign> {
    if line.contains(" [build failed]") || line.contains(" [setup failed]") {
        return Some(LoadSign::Error);
    }
    let event: GoEvent = serde_json::from_str(line).ok()?;
    match (event.action.as_str(), event.test) {
        ("build-fail", _) => Some(LoadSign::Error),
        ("run", Some(_)) => Some(LoadSign::Loaded),
        ("pass", Some(_)) => Some(LoadSign::Passed),
        ("fail", Some(_)) => Some(LoadSign::Failed),
        _ => None,
    }
}

/// A reader of the output of `go test -json`, with what it has said of each package.
#[derive(Default)]
pub struct GoEvents {
    pub packages: BTreeMap<String, GoPackage>,
    /// The errors of the compiler and of vet, by file.
    build_errors: BTreeMap<String, ClippedText>,
    tests_started: usize,
    tests_failed: usize,
}

/// The state of one package's test binary.
#[derive(Default)]
pub struct GoPackage {
    pub tests: BTreeMap<String, GoTest>,
    /// What the binary printed outside any test.
    output: ClippedText,
    /// Whether go has reported a result for the package as a whole.
    has_ended: bool,
    /// Whether the test binary printed its closing `PASS` or `FAIL`, or there was none to run.
    has_verdict: bool,
    was_not_built: bool,
    has_crashed: bool,
    /// Whether it ended by a call of `os.Exit` or by go's time limit, which go reports as panics.
    was_cut_short: bool,
    has_timed_out: bool,
    /// The line that says which signal ended the test binary.
    fatal_signal: Option<String>,
}

/// The state of one test or subtest.
#[derive(Default)]
pub struct GoTest {
    /// The test's result, or `None` while it runs.
    pub status: Option<TestStatus>,
    pub output: ClippedText,
    /// Whether it has called `t.Parallel`, and is waiting for its turn.
    is_paused: bool,
}

impl GoEvents {
    /// Takes in a line, and returns what the log should show for it.
    pub fn line<'a>(&mut self, line: &'a str) -> Option<Cow<'a, str>> {
        let Ok(event) = serde_json::from_str::<GoEvent>(line) else {
            // Before Go 1.24, the build's errors were plain text.
            self.build_output(line);
            return Some(line.into());
        };
        let text = event.output.as_deref().unwrap_or_default();
        self.tests_started += usize::from(event.action == "run");
        match &event.package {
            Some(_) if self.tests_started > MOST_TESTS => {}
            Some(name) => self.package_event(name, &event, text),
            None => self.build_output(text.trim_end()),
        }
        (!text.is_empty()).then(|| text.trim_end().to_owned().into())
    }

    fn package_event(&mut self, name: &str, event: &GoEvent, text: &str) {
        let package = self.packages.entry(name.to_owned()).or_default();
        package.event(event, text);
        let failed = event.test.as_ref().filter(|_| event.action == "fail");
        if let Some(test) = failed.and_then(|test| package.tests.get_mut(test)) {
            self.tests_failed += 1;
            if self.tests_failed > MOST_WHOLE_OUTPUTS {
                test.output.shorten();
            }
        }
    }

    fn build_output(&mut self, line: &str) {
        let error = regex!(r"^(?:vet: )?(\S.*?\.go):\d+").captures(line);
        let file = error.and_then(|found| Some(found.get(1)?.as_str()));
        // This is how the external tests of a package fail while it has no code yet.
        let empty_folder = line.split_once(": no non-test Go files in ").map(|(_, folder)| folder);
        if let Some(file) = file.or(empty_folder)
            && self.build_errors.len() < MOST_LOAD_ERRORS
        {
            self.build_errors.entry(file.into()).or_default().push_line(line);
        }
    }

    /// A report of everything but the cases: load errors, and packages that did not run to their
    /// end.
    pub fn problems(&self, context: &SuiteContext) -> TestReport {
        let mut report = TestReport::default();
        if self.tests_started > MOST_TESTS {
            report.mark_over_limit(ExceededLimit::Tests);
        }
        // With no package at all, go gave up while it was still reading the source.
        if self.packages.is_empty() || self.packages.values().any(|package| package.was_not_built) {
            for (file, errors) in &self.build_errors {
                let is_syntax = is_syntax_error(errors.as_str());
                report.add_load_error(context.locate(file), errors.as_str(), is_syntax, context);
            }
        }
        for (name, package) in &self.packages {
            if package.was_not_built {
                if self.build_errors.is_empty() {
                    report.record_error(format!("{name} could not be built"));
                }
            } else if let (Some(line), false) = (&package.fatal_signal, package.has_verdict) {
                report.record_error_as(Killed, format!("the tests of {name} died ({line})"));
            } else if package.has_timed_out && !package.is_complete() {
                report.record_error_as(TimedOut, format!("the tests of {name} timed out"));
            } else if package.has_ended && package.has_crashed && package.tests.is_empty() {
                report.add_load_error(None, package.output.as_str(), false, context);
            } else if !package.is_complete() {
                report.record_error(format!("the tests of {name} ended early"));
            }
        }
        report
    }
}

/// Whether the line is go's report of a signal that ended the binary, or the runtime's report of
/// one that it caught. A nil pointer is neither, since that is a panic.
fn reports_signal(line: &str) -> bool {
    let starts = ["signal: ", "fatal error: unexpected signal", "unexpected fault address"];
    let signals = ["SIGSEGV: ", "SIGABRT: ", "SIGBUS: ", "SIGILL: ", "SIGFPE: ", "SIGQUIT: "];
    starts.iter().chain(&signals).any(|start| line.starts_with(start))
}

impl GoPackage {
    fn event(&mut self, event: &GoEvent, text: &str) {
        self.has_crashed |= text.starts_with("panic: ");
        self.has_timed_out |= text.starts_with("panic: test timed out");
        if reports_signal(text) {
            self.fatal_signal = Some(text.trim().into());
        }
        // If the test reaches its end, the signal that it printed ended a child of its own.
        let is_result = matches!(event.action.as_str(), "pass" | "fail" | "skip");
        if event.test.is_some() && is_result {
            self.fatal_signal = None;
        }
        self.was_cut_short |=
            self.has_timed_out || text.starts_with("panic: unexpected call to os.Exit(0)");
        let Some(name) = &event.test else {
            self.has_ended |= is_result;
            self.has_verdict |= matches!(text, "PASS\n" | "FAIL\n") || event.action == "skip";
            self.was_not_built |=
                text.ends_with(" [build failed]\n") || text.ends_with(" [setup failed]\n");
            if event.action == "fail" && !self.has_verdict && !self.was_cut_short {
                self.blame_running_tests();
            }
            return self.output.push(text);
        };
        if event.action == "run" {
            self.tests.entry(name.clone()).or_default();
        }
        // A result counts only for a test that was started, and a failure is never taken back.
        let Some(test) = self.tests.get_mut(name) else { return };
        match event.action.as_str() {
            "fail" => test.status = Some(TestStatus::Failed),
            _ if test.status == Some(TestStatus::Failed) => test.output.push(text),
            "pause" | "cont" => test.is_paused = event.action == "pause",
            "pass" => *test = GoTest { status: Some(TestStatus::Passed), ..GoTest::default() },
            "skip" => *test = GoTest { status: Some(TestStatus::Skipped), ..GoTest::default() },
            _ if text.starts_with("=== ") || text.trim_start().starts_with("--- ") => {}
            _ => test.output.push(text),
        }
    }

    /// Marks the tests that were running as failed. Go itself blames no test after `log.Fatal`, a
    /// stack overflow or a goroutine's panic.
    fn blame_running_tests(&mut self) {
        let has_panicked = |test: &GoTest| test.output.as_str().contains("panic: ");
        if self.fatal_signal.is_some() || self.failed().any(has_panicked) {
            return;
        }
        for test in self.tests.values_mut().filter(|it| it.status.is_none() && !it.is_paused) {
            test.status = Some(TestStatus::Failed);
            test.output.push_line("the process ended while this test ran");
            self.has_crashed = true;
        }
    }

    fn failed(&self) -> impl Iterator<Item = &GoTest> {
        self.tests.values().filter(|test| test.status == Some(TestStatus::Failed))
    }

    pub fn is_complete(&self) -> bool {
        self.has_ended && self.has_verdict && self.tests.values().all(|test| test.status.is_some())
    }

    /// Whether a crash, which counts as one test's failure, kept later tests from running.
    pub fn can_resume(&self) -> bool {
        let has_crashed = self.has_crashed && !self.was_cut_short && self.fatal_signal.is_none();
        self.has_ended && !self.has_verdict && has_crashed && self.failed().next().is_some()
    }

    /// The test functions that have a result.
    pub fn finished(&self) -> impl Iterator<Item = &str> {
        let ended = self.tests.iter().filter(|(_, test)| test.status.is_some());
        ended.map(|(name, _)| name.as_str()).filter(|name| !name.contains('/'))
    }

    /// Adds a run of the tests that a crash had left over. Returns whether that run finished any.
    pub fn resume_with(&mut self, rest: Self) -> bool {
        let has_advanced = rest.finished().next().is_some();
        let mut tests = std::mem::take(&mut self.tests);
        tests.retain(|_, test| test.status.is_some());
        *self = rest;
        self.tests.append(&mut tests);
        has_advanced
    }
}
