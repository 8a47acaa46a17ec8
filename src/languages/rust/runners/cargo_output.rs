//! Reads what `cargo test` prints. Stable Rust reports the build in JSON, but tests only as text.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use regex::regex;
use serde::Deserialize;

use super::libtest::LibtestOutput;
use super::modules::ModuleFiles;
use super::rustc::RustcErrors;
use super::targets::{CargoTarget, turns_harness_off};
use crate::runner::size::ExceededLimit;
use crate::runner::{ClippedText, SuiteContext, SuiteErrorKind, TestCase, TestReport, TestStatus};
use crate::text::path;

/// One line of JSON that cargo prints while it builds.
#[derive(Deserialize)]
struct CargoMessage {
    reason: String,
    target: Option<CargoTarget>,
    executable: Option<String>,
    manifest_path: Option<String>,
    profile: Option<BuildProfile>,
    success: Option<bool>,
}

/// The settings with which a target was built.
#[derive(Deserialize)]
struct BuildProfile {
    test: bool,
}

/// One test binary, or the doctests of one library, with what it has printed.
#[derive(Default)]
struct TestBinary {
    /// The group of its tests: the crate's root file, or `doctests of NAME`.
    group: String,
    is_doc: bool,
    /// The path of its package's `Cargo.toml`.
    manifest: Option<String>,
    libtest: LibtestOutput,
    output: ClippedText,
    /// Whether cargo has said that the binary failed.
    has_failed: bool,
    was_killed: bool,
}

/// A reader of the output of `cargo test`, which follows it from one test binary to the next.
#[derive(Default)]
pub struct CargoOutput {
    report: TestReport,
    build_errors: RustcErrors,
    is_built: bool,
    /// The test binaries that have not run yet, by file name.
    waiting: HashMap<String, TestBinary>,
    /// The libraries whose doctests have not run yet.
    libraries: HashSet<String>,
    current: Option<TestBinary>,
    modules: ModuleFiles,
    /// The status that each test gets, if the output is a list of tests.
    listed_as: Option<TestStatus>,
    /// The group and the printed name of each test that a list has shown to be ignored.
    ignored: HashSet<(String, String)>,
}

impl CargoOutput {
    /// A reader of the output with `--list`, which gives each test this status.
    pub fn listing(status: TestStatus) -> Self {
        Self { listed_as: Some(status), ..Self::default() }
    }

    /// Ends the list of the ignored tests, and prepares for the output of a second command.
    pub fn begin_list_of_all(&mut self, context: &SuiteContext) {
        self.close_binary(context);
        let ignored = std::mem::take(&mut self.ignored);
        *self = Self { ignored, ..Self::listing(TestStatus::Listed) };
    }

    /// Takes in a line, and returns what the log should show for it.
    pub fn line<'a>(&mut self, line: &'a str, context: &SuiteContext) -> Option<Cow<'a, str>> {
        if self.report.is_over_limit() {
            return Some(line.into());
        }
        if !self.is_built {
            match serde_json::from_str(line) {
                Ok(message) => {
                    self.build_message(message, context);
                    return None;
                }
                Err(_) => self.build_errors.line(line),
            }
        } else if let Some(next) = self.next_binary(line) {
            self.close_binary(context);
            self.current = Some(TestBinary { libtest: LibtestOutput::new(self.listed_as), ..next });
        } else if let Some(binary) = &mut self.current {
            let is_failure = regex!("^error: (doc)?test failed").is_match(line);
            binary.has_failed |= is_failure && !binary.libtest.is_within_block();
            binary.was_killed |= line.starts_with("  process didn't exit successfully: ")
                && line.contains("(signal: ");
            if binary.libtest.blocks == 0 && line.ends_with("` (never executed)") {
                let reason =
                    format!("cargo could not start the program that runs {}", binary.group);
                self.report.record_error_as(SuiteErrorKind::NotInstalled, reason);
            }
            binary.libtest.line(line);
            binary.output.push_line(line);
            if binary.libtest.has_too_many_tests() {
                self.report.mark_over_limit(ExceededLimit::Tests);
            }
        }
        Some(line.into())
    }

    fn build_message(&mut self, message: CargoMessage, context: &SuiteContext) {
        self.is_built = message.reason == "build-finished" && message.success == Some(true);
        let Some(target) = message.target else { return };
        if target.kind() == "lib" {
            self.libraries.insert(target.name.replace('-', "_"));
        }
        if let Some(executable) = message.executable
            && message.profile.is_some_and(|profile| profile.test)
        {
            let group = context.locate(&target.src_path).unwrap_or(target.src_path);
            let manifest = message.manifest_path.and_then(|path| context.locate(&path));
            let binary = TestBinary { group, manifest, ..TestBinary::default() };
            self.waiting.insert(path::file_name(&executable).into(), binary);
        }
    }

    /// The binary whose heading this line is. A heading counts only if it names something that was
    /// built and has not run yet.
    fn next_binary(&mut self, line: &str) -> Option<TestBinary> {
        if let Some((_, name)) = line.split_once("   Doc-tests ") {
            let group = format!("doctests of {}", self.libraries.take(&name.replace('-', "_"))?);
            return Some(TestBinary { group, is_doc: true, ..TestBinary::default() });
        }
        let (_, path) = line.split_once("     Running ")?;
        self.waiting.remove(path::file_name(path.strip_suffix(')')?))
    }

    /// Adds the results of the current binary to the report.
    fn close_binary(&mut self, context: &SuiteContext) {
        let Some(mut binary) = self.current.take() else { return };
        if binary.was_killed && (binary.libtest.is_within_block() || binary.libtest.blocks == 0) {
            let reason = format!("a signal ended the tests in {}", binary.group);
            return self.report.record_error_as(SuiteErrorKind::Killed, reason);
        }
        if binary.has_own_harness(context) {
            return self.report.add_case(binary.one_case(), context);
        }

        let Some(tests) = binary.take_tests() else {
            let group = binary.group;
            let reason =
                format!("the tests in {group} ended early, or their results do not add up");
            return self.report.record_error(reason);
        };
        self.add_tests(&binary, tests, context);
    }

    /// Keeps the results that the current binary had printed when the run was stopped.
    pub fn stop(&mut self, context: &SuiteContext) {
        if let Some(mut binary) = self.current.take() {
            let tests = std::mem::take(&mut binary.libtest).finished_tests();
            self.add_tests(&binary, tests, context);
        }
    }

    fn add_tests(&mut self, of: &TestBinary, mut tests: Vec<TestCase>, context: &SuiteContext) {
        // Doctests of one item are numbered in the order of their lines.
        tests.sort_by_key(|test| split_line_number(&test.name).1);
        for mut test in tests {
            let key = || (of.group.clone(), test.name.clone());
            if self.listed_as == Some(TestStatus::Skipped) {
                self.ignored.insert(key());
            } else if self.listed_as.is_some() && self.ignored.contains(&key()) {
                test.status = TestStatus::Skipped;
            }
            let id = split_line_number(&test.name).0.to_owned();
            let (name, file) = if of.is_doc {
                (id.clone(), context.locate(id.split(" -").next().unwrap_or_default()))
            } else {
                let name = id.rsplit([':', ' ']).next().unwrap_or_default();
                (name.to_owned(), Some(self.modules.file_of(context, &of.group, &id)))
            };
            let group = of.group.clone();
            self.report.add_case(TestCase { id, group, name, file, ..test }, context);
        }
    }

    pub fn finish(mut self, context: &SuiteContext) -> TestReport {
        self.close_binary(context);
        if !self.is_built {
            self.report.record_error("the tests could not be built");
            return self.build_errors.report(context).unwrap_or(self.report);
        }
        if let Some(root) = self.waiting.values().map(|binary| &binary.group).min() {
            self.report.record_error(format!("the tests in {root} were built but never ran"));
        }
        self.report
    }
}

impl TestBinary {
    /// Whether the binary has its own `main`, and so prints no results in libtest's form.
    fn has_own_harness(&self, context: &SuiteContext) -> bool {
        let says_so = |path: &String| turns_harness_off(path, context);
        self.libtest.blocks == 0 && self.manifest.as_ref().is_some_and(says_so)
    }

    /// The whole binary as one test, since without libtest only its exit tells anything.
    fn one_case(&self) -> TestCase {
        let status = if self.has_failed { TestStatus::Failed } else { TestStatus::Passed };
        TestCase::new(&self.group, Some(&self.group), status, self.output.as_str())
    }

    /// The binary's tests, or `None` unless its output is complete and agrees with cargo on whether
    /// anything failed.
    fn take_tests(&mut self) -> Option<Vec<TestCase>> {
        let blocks = self.libtest.blocks;
        let tests = std::mem::take(&mut self.libtest).finish()?;
        let has_failure = tests.iter().any(TestCase::is_failed);
        let is_whole = blocks == 1 || (self.is_doc && blocks > 1);
        (is_whole && has_failure == self.has_failed).then_some(tests)
    }
}

/// Splits the line number off a doctest's name, since `src/lib.rs - add (line 5)` is the same test
/// when it moves to line 6.
fn split_line_number(name: &str) -> (&str, u32) {
    let Some((id, line)) = name.rsplit_once("(line ") else { return (name, 0) };
    (id.trim_end_matches([' ', '-']), line.trim_end_matches(')').parse().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::recordings::{self, outline, project, recording};

    fn read_in(context: SuiteContext, bytes: &[u8]) -> TestReport {
        let mut output = CargoOutput::default();
        recordings::feed(bytes, |line| _ = output.line(line, &context));
        output.finish(&context)
    }

    fn read(bytes: &[u8]) -> TestReport {
        read_in(recordings::context(), bytes)
    }

    #[test]
    fn each_binary_is_a_group_and_doctests_lose_their_line_numbers() {
        let report = read(recording!("cargo.txt"));
        assert_eq!(
            outline(&report),
            [
                "Passed tests::adds (adds in src/lib.rs)",
                "Failed fails (fails in tests/calc.rs)",
                "Passed panics (panics in tests/calc.rs)",
                "Skipped skipped (skipped in tests/calc.rs)",
                "Passed src/lib.rs - add (src/lib.rs - add)",
                "Passed src/lib.rs - add (src/lib.rs - add)",
            ]
        );
        assert!(report.cases[1].message.starts_with("thread 'fails' panicked at tests/calc.rs"));
    }

    #[test]
    fn a_missing_name_is_not_a_syntax_error() {
        let folder = project(&[("tests/new.rs", ""), ("tests/broken.rs", "")]);
        let mut found = outline(&read_in(
            recordings::context_in(folder.path()),
            recording!("cargo-load-errors.txt"),
        ));
        found.sort();
        assert_eq!(found, ["load error in tests/new.rs", "syntax error in tests/broken.rs"]);
    }

    #[test]
    fn a_missing_rustdoc_is_not_installed() {
        let whole = str::from_utf8(recording!("cargo.txt")).unwrap();
        let (tests, rest) = whole.split_once("   Doc-tests ").unwrap();
        let error = "  could not execute process `rustdoc` (never executed)";
        let output = format!("{tests}   Doc-tests {}\n{error}", rest.lines().next().unwrap());
        assert_eq!(read(output.as_bytes()).suite_error.unwrap().kind, SuiteErrorKind::NotInstalled);
    }

    #[test]
    fn damage_is_noticed() {
        // Nothing announces the doctests, so only cargo's exit can show that they were cut off.
        let whole = str::from_utf8(recording!("cargo.txt")).unwrap();
        let (without_doctests, _) = whole.split_once(", to rerun pass").unwrap();
        recordings::check_damage(without_doctests.as_bytes(), read);
    }
}
