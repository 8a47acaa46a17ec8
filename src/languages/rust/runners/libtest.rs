//! Reads the text that one Rust test binary prints.
//!
//! Tests and their child processes write to the same stream. So a pass is believed only when the
//! announced count, the result lines, the list of failures and the summary all agree.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use regex::regex;

use crate::limits::MOST_TESTS;
use crate::runner::size::MOST_WHOLE_OUTPUTS;
use crate::runner::{ClippedText, TestCase, TestStatus};

/// A reader of one test binary's output, with the results that have been confirmed.
#[derive(Default)]
pub struct LibtestOutput {
    /// The number of blocks that have begun. A test binary prints one, and rustdoc may print
    /// several.
    pub blocks: usize,
    tests: Vec<TestCase>,
    open: Option<LibtestBlock>,
    /// Whether a summary stood outside any block, which means that an earlier one was forged, or a
    /// count disagreed with its list.
    has_stray_summary: bool,
    /// The status that each test gets, if the binary was started with `--list`.
    listed_as: Option<TestStatus>,
    /// The names in a list whose count has not come yet.
    listed: BTreeSet<String>,
}

/// The lines from one `running N tests` up to its summary.
#[derive(Default)]
struct LibtestBlock {
    /// The number of tests that the block's first line announces.
    announced: usize,
    /// Each test that has started, and whether it is ignored. Any other result can be lost among a
    /// child's output.
    started: BTreeMap<String, bool>,
    /// The results that stood on a line with their test's name.
    printed: BTreeMap<String, TestStatus>,
    /// The names under the latest `failures:` heading, once there has been one.
    failures: Option<BTreeSet<String>>,
    /// The captured output of each failed test.
    outputs: HashMap<String, ClippedText>,
    /// The failed test whose captured output is being shown.
    shown_test: Option<String>,
}

impl LibtestOutput {
    pub fn new(listed_as: Option<TestStatus>) -> Self {
        Self { listed_as, ..Self::default() }
    }

    pub fn line(&mut self, line: &str) {
        if let Some(status) = self.listed_as {
            return self.line_of_list(line, status);
        }
        match &mut self.open {
            Some(block) if block.is_ended_by(line) => {
                self.tests.extend(block.tests());
                self.open = None;
            }
            Some(block) => block.line(line),
            None => {
                self.open = announcement(line)
                    .map(|announced| LibtestBlock { announced, ..LibtestBlock::default() });
                self.blocks += usize::from(self.open.is_some());
                self.has_stray_summary |= summary(line).is_some();
            }
        }
    }

    /// Takes in a line of a list, which is believed once its closing count agrees with it.
    fn line_of_list(&mut self, line: &str, status: TestStatus) {
        let counts = regex!("^([0-9]+) tests?, ([0-9]+) benchmarks?$");
        if let Some(name) = line.strip_suffix(": test").or(line.strip_suffix(": benchmark")) {
            self.listed.extend((self.listed.len() <= MOST_TESTS).then(|| name.to_owned()));
        } else if let Some((_, counts)) = counts.captures(line).map(|found| found.extract::<2>()) {
            let count: usize =
                counts.iter().flat_map(|it| it.parse::<u32>()).map(|it| it as usize).sum();
            let names = std::mem::take(&mut self.listed);
            self.has_stray_summary |= count != names.len();
            self.blocks += 1;
            self.tests.extend(names.iter().map(|name| TestCase::new(name, None, status, "")));
        }
    }

    /// Whether the binary has announced more tests than a report may have.
    pub fn has_too_many_tests(&self) -> bool {
        self.listed.len() > MOST_TESTS
            || self.open.as_ref().is_some_and(|block| block.announced > MOST_TESTS)
    }

    pub fn is_within_block(&self) -> bool {
        self.open.is_some()
    }

    /// The results so far of a binary that was stopped, which no summary confirms.
    pub fn finished_tests(mut self) -> Vec<TestCase> {
        let printed = self.open.into_iter().flat_map(|block| block.printed);
        self.tests.extend(printed.map(|(name, status)| TestCase::new(&name, None, status, "")));
        self.tests
    }

    /// The confirmed results, or `None` if the binary died or what it printed does not add up.
    pub fn finish(self) -> Option<Vec<TestCase>> {
        let is_closed = self.open.is_none() && self.listed.is_empty();
        (is_closed && !self.has_stray_summary).then_some(self.tests)
    }
}

impl LibtestBlock {
    fn line(&mut self, line: &str) {
        let result =
            regex!(r"test (\S+|.+? - .*?\(line [0-9]+\))(?: - [a-z ]+)? \.\.\. (ignored|)");
        if line == "failures:" {
            (self.failures, self.shown_test) = (Some(BTreeSet::new()), None);
        } else if let Some(failures) = &mut self.failures {
            let is_started = |name: &&str| self.started.contains_key(*name);
            let heading = line.strip_prefix("---- ").and_then(|it| it.strip_suffix(" stdout ----"));
            if let Some(name) = heading.filter(is_started) {
                self.shown_test = Some(name.into());
            } else if let Some(shown_test) = &self.shown_test {
                if !line.starts_with("note: run with `RUST_BACKTRACE") {
                    let is_late = self.outputs.len() > MOST_WHOLE_OUTPUTS;
                    let output = self.outputs.entry(shown_test.clone()).or_default();
                    output.push_line(line);
                    if is_late {
                        output.shorten();
                    }
                }
            } else if let Some(name) = line.strip_prefix("    ").filter(is_started) {
                failures.insert(name.into());
            }
        } else if self.started.len() <= self.announced {
            for (_, [name, ignored]) in result.captures_iter(line).map(|found| found.extract()) {
                *self.started.entry(name.into()).or_default() |= !ignored.is_empty();
                let status = match line.rsplit_once(" ... ") {
                    _ if !ignored.is_empty() => TestStatus::Skipped,
                    Some((_, "ok")) => TestStatus::Passed,
                    Some((_, "FAILED")) => TestStatus::Failed,
                    _ => continue,
                };
                self.printed.insert(name.into(), status);
            }
        }
    }

    fn status(&self, name: &str, is_ignored: bool) -> TestStatus {
        match &self.failures {
            Some(failures) if failures.contains(name) => TestStatus::Failed,
            _ if is_ignored => TestStatus::Skipped,
            _ => TestStatus::Passed,
        }
    }

    /// Whether the line is a summary that agrees with everything before it.
    fn is_ended_by(&self, line: &str) -> bool {
        summary(line).is_some_and(|counts| {
            counts == self.counts() && counts.iter().sum::<usize>() == self.announced
        })
    }

    /// The numbers of tests that passed, failed and were ignored.
    fn counts(&self) -> [usize; 3] {
        let statuses = self.started.iter().map(|(name, ignored)| self.status(name, *ignored));
        let count = |status| statuses.clone().filter(|it| *it == status).count();
        [TestStatus::Passed, TestStatus::Failed, TestStatus::Skipped].map(count)
    }

    fn tests(&self) -> Vec<TestCase> {
        let test = |(name, is_ignored): (&String, &bool)| {
            let message = without_thread_id(self.outputs.get(name).map_or("", ClippedText::as_str));
            TestCase::new(name, None, self.status(name, *is_ignored), &message)
        };
        self.started.iter().map(test).collect()
    }
}

/// A panic's message without the thread's id, which differs from run to run and would make the same
/// failure look like a new one.
pub fn without_thread_id(message: &str) -> String {
    regex!(r"' \([0-9]+\) panicked").replace_all(message, "' panicked").into_owned()
}

/// The number of tests in the line `running N tests`.
fn announcement(line: &str) -> Option<usize> {
    let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    count.parse().ok().filter(|_| matches!(noun, "test" | "tests"))
}

/// The numbers of tests that passed, failed and were ignored, if the line is a summary.
fn summary(line: &str) -> Option<[usize; 3]> {
    let mut counts =
        line.strip_prefix("test result: ")?.split(' ').filter_map(|word| word.parse::<u32>().ok());
    Some([counts.next()?, counts.next()?, counts.next()?].map(|count| count as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<Vec<(String, TestStatus)>> {
        let mut transcript = LibtestOutput::default();
        text.lines().for_each(|line| transcript.line(line));
        Some(transcript.finish()?.into_iter().map(|test| (test.name, test.status)).collect())
    }

    const ONE_PASSED: &str = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured";
    const ONE_FAILED: &str =
        "failures:\n    a\n\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;";

    #[test]
    fn a_childs_output_may_come_between_a_name_and_its_result() {
        let text =
            format!("running 1 test\nnoisetest a - should panic ... hello\nok\n\n{ONE_PASSED}");
        assert_eq!(read(&text), Some(vec![("a".into(), TestStatus::Passed)]));
    }

    #[test]
    fn printed_results_are_not_believed() {
        let failed = Some(vec![("a".into(), TestStatus::Failed)]);
        assert_eq!(
            read(&format!("running 1 test\ntest a ... ok\ntest a ... FAILED\n{ONE_FAILED}")),
            failed
        );
        let captured =
            format!("failures:\n---- a stdout ----\ntest b ... ok\nrunning 1 test\n{ONE_FAILED}");
        assert_eq!(read(&format!("running 1 test\ntest a ... FAILED\n{captured}")), failed);
        assert_eq!(
            read(&format!("running 1 test\ntest a ... ok\ntest b ... ok\n{ONE_PASSED}")),
            None
        );
        assert_eq!(
            read(&format!("running 1 test\ntest a ... ok\n{ONE_PASSED}\n{ONE_FAILED}")),
            None
        );
        assert_eq!(read(&format!("running 2 tests\ntest a ... ok\n{ONE_PASSED}")), None);
    }
}
