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
    /// rustdoc prints several blocks, a test binary one.
    pub blocks: usize,
    tests: Vec<TestCase>,
    open: Option<LibtestBlock>,
    has_stray_summary: bool,
}

/// The lines from one `running N tests` up to its summary.
#[derive(Default)]
struct LibtestBlock {
    announced: usize,
    /// Whether each test was ignored. Its other results can be lost among a child's output.
    started: BTreeMap<String, bool>,
    /// The results that stood on a line with their test's name.
    printed: BTreeMap<String, TestStatus>,
    /// The names under the latest `failures:` heading, once there has been one.
    failures: Option<BTreeSet<String>>,
    outputs: HashMap<String, ClippedText>,
    /// The failed test whose captured output is being shown.
    speaker: Option<String>,
}

impl LibtestOutput {
    pub fn line(&mut self, line: &str) {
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

    /// Whether the binary has announced more tests than a report may have.
    pub fn has_too_many_tests(&self) -> bool {
        self.open.as_ref().is_some_and(|block| block.announced > MOST_TESTS)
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

    /// `None` if the binary died, or if what it printed does not add up.
    pub fn finish(self) -> Option<Vec<TestCase>> {
        (self.open.is_none() && !self.has_stray_summary).then_some(self.tests)
    }
}

impl LibtestBlock {
    fn line(&mut self, line: &str) {
        let result =
            regex!(r"test (\S+|.+? - .*?\(line [0-9]+\))(?: - [a-z ]+)? \.\.\. (ignored|)");
        if line == "failures:" {
            (self.failures, self.speaker) = (Some(BTreeSet::new()), None);
        } else if let Some(failures) = &mut self.failures {
            let heading =
                line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"));
            if let Some(name) = heading.filter(|name| self.started.contains_key(*name)) {
                self.speaker = Some(name.into());
            } else if let Some(speaker) = &self.speaker {
                if !line.starts_with("note: run with `RUST_BACKTRACE") {
                    let is_late = self.outputs.len() > MOST_WHOLE_OUTPUTS;
                    let output = self.outputs.entry(speaker.clone()).or_default();
                    output.push_line(line);
                    if is_late {
                        output.shorten();
                    }
                }
            } else if let Some(name) =
                line.strip_prefix("    ").filter(|name| self.started.contains_key(*name))
            {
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

    fn counts(&self) -> [usize; 3] {
        [TestStatus::Passed, TestStatus::Failed, TestStatus::Skipped].map(|status| {
            self.started
                .iter()
                .filter(|(name, ignored)| self.status(name, **ignored) == status)
                .count()
        })
    }

    fn tests(&self) -> Vec<TestCase> {
        let test = |(name, is_ignored): (&String, &bool)| {
            let message = without_thread_id(self.outputs.get(name).map_or("", ClippedText::as_str));
            TestCase::new(name, None, self.status(name, *is_ignored), &message)
        };
        self.started.iter().map(test).collect()
    }
}

/// The id differs from run to run, and would make the same failure look like a new one.
pub fn without_thread_id(message: &str) -> String {
    let strip = |piece: &str| {
        let (thread, id) = piece.strip_suffix(") panicked")?.rsplit_once("' (")?;
        id.parse::<u64>().is_ok().then(|| format!("{thread}' panicked"))
    };
    let pieces = message.split_inclusive(") panicked");
    pieces.map(|piece| strip(piece).unwrap_or_else(|| piece.into())).collect()
}

fn announcement(line: &str) -> Option<usize> {
    let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    count.parse().ok().filter(|_| matches!(noun, "test" | "tests"))
}

/// The numbers passed, failed and ignored.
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
