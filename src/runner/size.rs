//! The limits on a test report, which hold for every format.

use std::fmt::{self, Display};
use std::io::{self, BufRead, Read};

use super::TestReport;
use crate::error::{Error, Result};
use crate::limits::{LARGEST_REPORT_ENTRY, LARGEST_RESULTS, MOST_TESTS, mebibytes, thousands};

/// The bytes of messages that a report keeps, after which a failure keeps only its cause.
const MOST_MESSAGE_BYTES: usize = 8 << 20;
/// The number of failures whose streamed output is kept. Later ones keep only its two ends.
pub const MOST_WHOLE_OUTPUTS: usize = 1000;
/// The number of load errors that are kept from a compiler, which may print them without end.
pub const MOST_LOAD_ERRORS: usize = 100;

/// A limit that a report has gone past.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExceededLimit {
    /// The number of tests.
    Tests,
    /// The total size of the names and messages.
    Text,
    /// The size of the report's file, which is limited to this many bytes.
    File(usize),
    /// The size of one entry of the file.
    Entry,
}

/// The bytes that have gone into a report, and any limit that it is past.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReportSize {
    names: usize,
    messages: usize,
    excess: Option<ExceededLimit>,
}

impl ReportSize {
    #[cfg(test)]
    pub fn full_of_messages() -> Self {
        Self { messages: MOST_MESSAGE_BYTES, ..Self::default() }
    }

    pub(super) fn has_room_for_messages(self) -> bool {
        self.messages < MOST_MESSAGE_BYTES
    }

    pub(super) fn merge(&mut self, other: Self) {
        (self.names, self.messages) = (self.names + other.names, self.messages + other.messages);
        self.excess = self.excess.or(other.excess);
    }
}

impl TestReport {
    /// Counts an entry with so many bytes of names and message, and returns whether it may be kept.
    pub(super) fn admit(&mut self, names: usize, message: usize) -> bool {
        self.size.merge(ReportSize { names, messages: message, excess: None });
        if self.cases.len() + self.load_errors.len() >= MOST_TESTS {
            self.mark_over_limit(ExceededLimit::Tests);
        } else if self.size.names + self.size.messages > LARGEST_RESULTS {
            self.mark_over_limit(ExceededLimit::Text);
        }
        !self.is_over_limit()
    }

    /// Marks the report as past a limit, and so as incomplete.
    pub fn mark_over_limit(&mut self, excess: ExceededLimit) {
        self.size.excess.get_or_insert(excess);
        self.record_error(format!("the report {excess}"));
    }

    /// Whether the report is past a limit, so that reading on is of no use.
    pub fn is_over_limit(&self) -> bool {
        self.size.excess.is_some()
    }

    /// Fails if the report is past a limit. That says nothing about the code, so it is a usage
    /// error and not a verdict.
    pub fn check_size(&self, command: &str) -> Result<()> {
        let Some(excess) = self.size.excess else { return Ok(()) };
        Err(Error::usage(
            format!("the report of `{command}` {excess}, which is Karajan's limit"),
            "in karajan.toml, split the suite with tests.suites, or set tests.command to one that \
             reports less",
        ))
    }
}

impl Display for ExceededLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Tests => write!(f, "has more than {} tests", thousands(MOST_TESTS)),
            Self::Text => {
                write!(f, "has more than {} of names and messages", mebibytes(LARGEST_RESULTS))
            }
            Self::File(limit) => write!(f, "is larger than {}", mebibytes(limit)),
            Self::Entry => {
                write!(f, "has an entry larger than {}", mebibytes(LARGEST_REPORT_ENTRY))
            }
        }
    }
}

/// A reader of a report's bytes that ends early at a limit on their total or on one entry.
pub struct LimitedReader<R> {
    input: R,
    limit: usize,
    /// The bytes that have been read so far.
    read: usize,
    /// The offset by which the entry that is being read must have ended.
    entry_end: Option<usize>,
    /// The limit at which the input was cut off, if it was.
    pub excess: Option<ExceededLimit>,
}

impl<R: BufRead> LimitedReader<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit, read: 0, entry_end: None, excess: None }
    }

    /// Starts an entry, whose size is limited because it is held in memory as a whole.
    pub fn begin_entry(&mut self) {
        self.entry_end = Some(self.read + LARGEST_REPORT_ENTRY);
    }

    /// Ends the entry, so that only the limit on the total applies.
    pub fn end_entry(&mut self) {
        self.entry_end = None;
    }
}

impl<R: BufRead> BufRead for LimitedReader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.read > self.limit {
            self.excess = Some(ExceededLimit::File(self.limit));
        } else if self.entry_end.is_some_and(|end| self.read > end) {
            self.excess = Some(ExceededLimit::Entry);
        }
        if self.excess.is_some() { Ok(&[]) } else { self.input.fill_buf() }
    }

    fn consume(&mut self, amount: usize) {
        self.read += amount;
        self.input.consume(amount);
    }
}

impl<R: BufRead> Read for LimitedReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::super::{TestCase, TestStatus, events, junit_xml, recordings};
    use super::*;

    /// An input of `start`, and then one letter without end.
    fn endless(start: &'static str) -> impl BufRead {
        BufReader::with_capacity(1 << 20, start.as_bytes().chain(io::repeat(b'x')))
    }

    #[test]
    fn an_entry_without_end_is_refused() {
        let mut junit = TestReport::default();
        junit_xml::read(endless("<testsuite><testcase name='"), &mut junit, |_, _| {});
        let format = events::ErrorFormat { is_syntax_error: |_| false, tidy: str::to_owned };
        let events = events::parse(endless("{\"event\":\""), &recordings::context(), &format);
        for report in [junit, events] {
            assert!(report.check_size("t").unwrap_err().message.contains("an entry larger than"));
        }
    }

    #[test]
    fn a_file_ends_at_its_limit() {
        let mut input = LimitedReader::new(endless(""), 10);
        io::copy(&mut input, &mut io::sink()).unwrap();
        assert_eq!(input.excess, Some(ExceededLimit::File(10)));
    }

    #[test]
    fn the_most_tests_are_taken_and_one_more_is_not() {
        let mut report = TestReport::default();
        let (case, context) =
            (TestCase::new("t", None, TestStatus::Passed, ""), recordings::context());
        (0..MOST_TESTS).for_each(|_| report.add_case(case.clone(), &context));
        assert!(report.check_size("t").is_ok());
        report.add_case(case, &context);
        assert_eq!(
            (report.cases.len(), report.size.excess),
            (MOST_TESTS, Some(ExceededLimit::Tests))
        );
    }
}
