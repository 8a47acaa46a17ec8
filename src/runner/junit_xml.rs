//! A streaming reader for JUnit XML, which takes every `<testcase>` at any depth.

use std::io::{self, BufRead, BufReader};

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::TestFailureKind::{Assertion, Error};
use super::size::LimitedReader;
use super::{ClippedText, TestCase, TestFailureKind, TestReport, TestStatus};
use crate::limits::LARGEST_REPORT;

/// One `<testcase>` element.
#[derive(Debug)]
pub struct JunitCase {
    /// The names of the enclosing suites, joined by ` > `.
    pub suite: String,
    pub class: String,
    pub name: String,
    pub file: Option<String>,
    pub status: TestStatus,
    /// The kind of failure: an assertion for `<failure>`, and an error for `<error>`.
    pub kind: Option<TestFailureKind>,
    pub message: ClippedText,
    pub stdout: ClippedText,
}

impl JunitCase {
    /// The test case with this id and file, in the group of its suite. Its name loses any
    /// parameters, so `adds[1]` and `adds(int)` both become `adds`.
    pub fn to_case(&self, id: String, file: Option<String>) -> TestCase {
        let bare = self.name.split(['[', '(']).next().unwrap_or_default();
        let name = if bare.is_empty() || bare.contains(' ') { &self.name } else { bare };
        let case = TestCase::new(name, None, self.status, self.message.as_str());
        TestCase { id, group: self.suite.clone(), file, reported_kind: self.kind, ..case }
    }
}

/// Hands each case of the file to `add`. A missing or damaged file becomes the report's error.
pub fn read_file(
    file: io::Result<fs_err::File>,
    report: &mut TestReport,
    add: impl FnMut(&mut TestReport, JunitCase),
) {
    match file {
        Ok(file) => read(BufReader::new(file), report, add),
        Err(_) => report.record_error("the runner wrote no report"),
    }
}

/// Like [`read_file`], for a report that is already open.
pub fn read(
    input: impl BufRead,
    report: &mut TestReport,
    mut add: impl FnMut(&mut TestReport, JunitCase),
) {
    let mut input = LimitedReader::new(input, LARGEST_REPORT);
    let parsed = parse(&mut input, &mut |test| {
        add(report, test);
        !report.is_over_limit()
    });
    if let Some(excess) = input.excess {
        report.mark_over_limit(excess);
    } else if let Err(error) = parsed {
        report.record_error(format!("the JUnit report is damaged ({error})"));
    }
}

/// Hands each case to `add`, for as long as that returns true.
fn parse(
    input: &mut LimitedReader<impl BufRead>,
    add: &mut dyn FnMut(JunitCase) -> bool,
) -> io::Result<()> {
    let mut reader = quick_xml::Reader::from_reader(input);
    reader.config_mut().expand_empty_elements = true;
    let mut document = JunitDocument::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        reader.get_mut().begin_entry();
        match reader.read_event_into(&mut buffer).map_err(io::Error::other)? {
            Event::Start(element) => document.open(&element),
            Event::End(_) => {
                let wants_more = document.close().is_none_or(&mut *add);
                if !wants_more {
                    return Ok(());
                }
            }
            Event::CData(text) => document.text(&text),
            Event::Eof if document.has_suite && document.open_elements.is_empty() => return Ok(()),
            Event::Eof => return Err(io::Error::other("it is empty or cut short")),
            _ => {}
        }
        reader.get_mut().end_entry();
        read_text(reader.get_mut(), &mut |text| document.text(text))?;
    }
}

/// The state of a report that is being read: the elements that are open, and the current case.
#[derive(Default)]
struct JunitDocument {
    open_elements: Vec<String>,
    /// The name of each open suite, with the file that it names.
    suites: Vec<(String, Option<String>)>,
    /// Whether a suite has been seen, without which the document is no report.
    has_suite: bool,
    case: Option<JunitCase>,
    /// The open failure's `message` attribute, which most writers repeat in its text.
    headline: String,
    /// The text of the open failure.
    details: ClippedText,
}

impl JunitDocument {
    fn open(&mut self, element: &BytesStart) {
        let attribute = |name: &str| Some(unescaped(&element.try_get_attribute(name).ok()??.value));
        let tag = element.local_name().as_ref().to_owned();
        self.has_suite |= tag.starts_with("testsuite");
        match (tag.as_str(), &mut self.case) {
            ("testsuite", _) => {
                let file = attribute("file").or_else(|| attribute("filepath"));
                self.suites.push((attribute("name").unwrap_or_default(), file));
            }
            ("testcase", _) => {
                let status = attribute("status").unwrap_or_default();
                let did_not_run = matches!(&*status, "notrun" | "disabled" | "skipped");
                self.case = Some(JunitCase {
                    suite: Vec::from_iter(self.suites.iter().map(|it| &*it.0)).join(" > "),
                    class: attribute("classname").unwrap_or_default(),
                    name: attribute("name").unwrap_or_default(),
                    file: attribute("file")
                        .or_else(|| self.suites.iter().rev().find_map(|it| it.1.clone())),
                    status: if did_not_run { TestStatus::Skipped } else { TestStatus::Passed },
                    kind: None,
                    message: ClippedText::default(),
                    stdout: ClippedText::default(),
                });
            }
            ("failure" | "error", Some(case)) => {
                case.status = TestStatus::Failed;
                case.kind = Some(if tag == "error" { Error } else { Assertion });
                self.headline = attribute("message").unwrap_or_default();
                // nextest says only here that a signal ended the test.
                if attribute("type").is_some_and(|kind| kind.starts_with("test abort")) {
                    case.message.push_line("aborted with signal");
                }
            }
            ("skipped", Some(case)) if case.status == TestStatus::Passed => {
                case.status = TestStatus::Skipped;
            }
            _ => {}
        }
        self.open_elements.push(tag);
    }

    /// Ends the innermost element, and returns the case that this completes, if any.
    fn close(&mut self) -> Option<JunitCase> {
        match self.open_elements.pop()?.as_str() {
            "testcase" => return self.case.take(),
            "testsuite" => _ = self.suites.pop(),
            "failure" | "error" => {
                let (details, case) = (std::mem::take(&mut self.details), self.case.as_mut()?);
                if !details.as_str().contains(&self.headline) {
                    case.message.push_line(&self.headline);
                }
                case.message.push_line(details.as_str());
            }
            _ => {}
        }
        None
    }

    fn text(&mut self, text: &str) {
        match (self.open_elements.last().map(String::as_str), &mut self.case) {
            (Some("failure" | "error"), Some(_)) => self.details.push(text),
            (Some("system-out"), Some(case)) => case.stdout.push(text),
            _ => {}
        }
    }
}

/// Reads the text up to the next tag, piece by piece. The XML parser would hold all of a test's
/// output at once, and would refuse output that is not UTF-8.
fn read_text(input: &mut impl BufRead, add: &mut dyn FnMut(&str)) -> io::Result<()> {
    const CDATA: &[u8] = b"<![CDATA[";
    let mut escaped = ClippedText::default();
    loop {
        let bytes = input.fill_buf()?;
        let text = bytes.split(|&byte| byte == b'<').next().unwrap_or_default();
        let (length, starts_cdata) = (text.len(), bytes.starts_with(CDATA));
        escaped.push(&String::from_utf8_lossy(text));
        input.consume(length);
        if length == 0 {
            add(&unescaped(std::mem::take(&mut escaped).as_str()));
            if !starts_cdata {
                return Ok(());
            }
            input.consume(CDATA.len());
            read_cdata(input, add)?;
        }
    }
}

/// Reads the rest of a CDATA section whose opening has been consumed.
fn read_cdata(input: &mut impl BufRead, add: &mut dyn FnMut(&str)) -> io::Result<()> {
    let mut text = ClippedText::default();
    while !text.as_str().ends_with("]]>") {
        let Some(piece) = input.fill_buf()?.split_inclusive(|&byte| byte == b'>').next() else {
            break;
        };
        let length = piece.len();
        text.push(&String::from_utf8_lossy(piece));
        input.consume(length);
    }
    add(text.as_str().trim_end_matches("]]>"));
    Ok(())
}

fn unescaped(text: &str) -> String {
    unescape(text).map_or_else(|_| text.into(), Into::into)
}

#[cfg(test)]
mod tests {

    use super::super::recordings::{self, outline, recording};
    use super::*;

    fn read_all(input: impl BufRead) -> TestReport {
        let mut report = TestReport::default();
        read(input, &mut report, |report, test| {
            report.add_case(
                TestCase {
                    id: format!("{}/{}", test.suite, test.name),
                    group: String::new(),
                    name: test.name,
                    file: None,
                    status: test.status,
                    message: test.message.as_str().into(),
                    reported_kind: test.kind,
                },
                &recordings::context(),
            );
        });
        report
    }

    #[test]
    fn cases_are_found_at_any_depth() {
        let report = read_all(recording!("nested-suites.xml"));
        let expected = [
            "Passed calc/passes (passes)",
            "Failed calc > inner/fails (fails)",
            "Skipped calc/skipped (skipped)",
        ];
        assert_eq!(outline(&report), expected);
        assert!(report.cases[1].message.contains("at new Promise (<anonymous>)"));
    }

    #[test]
    fn markup_in_output_is_text_wherever_the_buffer_ends() {
        let xml = b"<testsuite name='s'><testcase name='a'><failure>x &lt; y<![CDATA[\
                    <testcase name='b'/>]]></failure></testcase><testcase name='c'/></testsuite>";
        for capacity in 4..40 {
            let report = read_all(BufReader::with_capacity(capacity, &xml[..]));
            assert_eq!(outline(&report), ["Failed s/a (a)", "Passed s/c (c)"]);
            assert_eq!(report.cases[0].message, "x < y<testcase name='b'/>");
        }
    }

    #[test]
    fn damage_is_noticed() {
        recordings::check_damage(recording!("nested-suites.xml"), |bytes| read_all(bytes));
    }
}
