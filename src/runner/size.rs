//! The limits on a test report, which hold for every format.

use std::fmt::{self, Display};
use std::io::{self, BufRead, Read};

use super::TestReport;
use crate::error::{Error, Result};
use crate::limits::{LARGEST_REPORT_ENTRY, LARGEST_RESULTS, MOST_TESTS, mebibytes, thousands};

/// Once so much of a report's messages is kept, a further failure keeps only its cause.
const MOST_MESSAGE_BYTES: usize = 8 << 20;
/// The same for output that is read as it comes: after so many failures, only its two ends.
pub(super) const MOST_WHOLE_OUTPUTS: usize = 1000;

/// The limit that a report is past.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    Tests,
    Results,
    /// With the limit, in bytes.
    File(usize),
    Entry,
}

/// How much has gone into a report.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Size {
    names: usize,
    messages: usize,
    excess: Option<Excess>,
}

impl Size {
    pub(super) fn has_room_for_messages(self) -> bool {
        self.messages < MOST_MESSAGE_BYTES
    }

    pub(super) fn merge(&mut self, other: Self) {
        (self.names, self.messages) = (self.names + other.names, self.messages + other.messages);
        self.excess = self.excess.or(other.excess);
    }
}

impl TestReport {
    /// Counts an entry with so many bytes of names and of message. Returns whether it may be kept.
    pub(super) fn takes(&mut self, names: usize, message: usize) -> bool {
        self.size.merge(Size { names, messages: message, excess: None });
        if self.cases.len() + self.load_errors.len() >= MOST_TESTS {
            self.refuse(Excess::Tests);
        } else if self.size.names + self.size.messages > LARGEST_RESULTS {
            self.refuse(Excess::Results);
        }
        !self.is_refused()
    }

    pub(super) fn refuse(&mut self, excess: Excess) {
        self.size.excess.get_or_insert(excess);
        self.distrust(format!("the report {excess}"));
    }

    /// Whether it is past a limit, so that reading on is of no use.
    pub(super) fn is_refused(&self) -> bool {
        self.size.excess.is_some()
    }

    /// Fails if it is past a limit. That says nothing of the code, so it is no verdict.
    pub fn check_size(&self, command: &str) -> Result<()> {
        let Some(excess) = self.size.excess else { return Ok(()) };
        Err(Error::usage(
            format!("the report of `{command}` {excess}, which is Karajan's limit"),
            "in karajan.toml, split the suite with tests.suites, or set tests.command to one that \
             reports less",
        ))
    }
}

impl Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Tests => write!(f, "has more than {} tests", thousands(MOST_TESTS)),
            Self::Results => {
                write!(f, "has more than {} of names and messages", mebibytes(LARGEST_RESULTS))
            }
            Self::File(limit) => write!(f, "is larger than {}", mebibytes(limit)),
            Self::Entry => {
                write!(f, "has an entry larger than {}", mebibytes(LARGEST_REPORT_ENTRY))
            }
        }
    }
}

/// A report's bytes, which end early at a limit on their total or on one entry.
pub(super) struct Limited<R> {
    input: R,
    limit: usize,
    read: usize,
    /// Where the entry that is being read must have ended.
    entry_end: Option<usize>,
    pub excess: Option<Excess>,
}

impl<R: BufRead> Limited<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit, read: 0, entry_end: None, excess: None }
    }

    /// What is read from now on is held in memory as a whole.
    pub fn begin_entry(&mut self) {
        self.entry_end = Some(self.read + LARGEST_REPORT_ENTRY);
    }

    pub fn end_entry(&mut self) {
        self.entry_end = None;
    }
}

impl<R: BufRead> BufRead for Limited<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.read > self.limit {
            self.excess = Some(Excess::File(self.limit));
        } else if self.entry_end.is_some_and(|end| self.read > end) {
            self.excess = Some(Excess::Entry);
        }
        if self.excess.is_some() { Ok(&[]) } else { self.input.fill_buf() }
    }

    fn consume(&mut self, amount: usize) {
        self.read += amount;
        self.input.consume(amount);
    }
}

impl<R: BufRead> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::super::{
        TestCase, TestFailureKind, TestStatus, events, junit_xml, python, recordings,
    };
    use super::*;

    /// `start`, and then one letter without end.
    fn endless(start: &'static str) -> impl BufRead {
        BufReader::with_capacity(1 << 20, start.as_bytes().chain(io::repeat(b'x')))
    }

    #[test]
    fn an_entry_without_end_is_refused() {
        let mut junit = TestReport::default();
        junit_xml::read(endless("<testsuite><testcase name='"), &mut junit, |_, _| {});
        let events = events::parse(endless("{\"event\":\""), &recordings::tree(), &python::DIALECT);
        for report in [junit, events] {
            assert!(report.check_size("t").unwrap_err().message.contains("an entry larger than"));
        }
    }

    #[test]
    fn a_file_ends_at_its_limit() {
        let mut input = Limited::new(endless(""), 10);
        io::copy(&mut input, &mut io::sink()).unwrap();
        assert_eq!(input.excess, Some(Excess::File(10)));
    }

    #[test]
    fn the_most_tests_are_taken_and_one_more_is_not() {
        let mut report = TestReport::default();
        let case = TestCase::new("t", None, TestStatus::Passed, "");
        (0..MOST_TESTS).for_each(|_| report.add_case(case.clone()));
        assert!(report.check_size("t").is_ok());
        report.add_case(case);
        assert_eq!((report.cases.len(), report.size.excess), (MOST_TESTS, Some(Excess::Tests)));
    }

    #[test]
    fn late_failures_keep_their_cause_and_their_kind() {
        let size = Size { messages: MOST_MESSAGE_BYTES, ..Size::default() };
        let mut report = TestReport { size, ..TestReport::default() };
        let message = format!("{}E   assert 1 == 2\n", "t.py:1: in f\n".repeat(100));
        report.add_case(TestCase::new("t", None, TestStatus::Failed, &message));
        let case = &report.cases[0];
        assert_eq!(
            (&*case.cause(), case.failure_kind()),
            ("assert 1 == 2", TestFailureKind::Assertion)
        );
        assert!(case.message.len() < 100);
    }
}
