//! Recognises errors in output, and finds the one line of a failure's message that says why it
//! failed.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use regex::{Regex, regex};

use super::{ErrorPatternKind::*, TestRules, clip_message};
use crate::text;

/// The length to which a cause is cut.
const LONGEST_CAUSE: usize = 300;
/// The start of a message whose first line is known to be its cause.
const LABEL: &str = "Cause: ";

/// The meaning of a match of one of the patterns in [`TestRules::error_patterns`].
///
/// The *cause* of a failure is the one line of its message that says why it failed. In a pattern,
/// `^` and `$` match at each line.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ErrorPatternKind {
    /// This line of output, without its indentation, reports an error, as a compiler's does. The
    /// first such line is the cause. The heading of an exception needs no pattern.
    Diagnostic,
    /// This diagnostic goes on in the next line, which the cause then includes.
    Unfinished,
    /// A test logged this line. Where there is no diagnostic, the last such line is the cause.
    Logged,
    /// This line is a heading or a stack frame, and so is not the cause even if it comes first.
    Preamble,
    /// A failure with this cause is a failed assertion.
    AssertionCause,
    /// A failure with this cause names a module, a function or an argument that does not exist.
    MissingCodeCause,
    /// A failure with this cause reached code that says that it is not implemented.
    NotImplementedCause,
    /// A failure with this cause is some other error. An exception's heading needs no pattern.
    ErrorCause,
    /// A failure whose cause tells nothing is a failed assertion if its message has this line.
    AssertionLine,
    /// A failure whose cause tells nothing is an error if its message has this line.
    ErrorLine,
    /// This line of output says that a signal ended a process which the command had started.
    ProcessKilled,
    /// This first line of a test's failure says that a signal ended the test.
    TestKilled,
    /// This line, from a runner that reported no test, says that something it needs is missing.
    MissingDependency,
}

/// The error patterns of shells and make, and those that many languages share.
fn common_patterns(kind: ErrorPatternKind) -> &'static [&'static str] {
    match kind {
        Diagnostic => &[
            ERROR_PREFIX,
            r"(:[0-9]+:|\):| -) (fatal )?error( [A-Z]+[0-9]+)?: |: (command )?not found$",
        ],
        Unfinished => &[":$"],
        Preamble => &["^at "],
        AssertionCause => &[r"^[^ ]*(Assert|Expectation)|^(Error: )?(assert|expect)([ .(]|ion )"],
        NotImplementedCause => &["[Nn]ot (yet )?implemented"],
        ErrorCause => &[ERROR_PREFIX],
        ProcessKilled => &[
            r"^(Segmentation fault|Bus error|Killed|Aborted)( \(core dumped\))?$",
            r"^Illegal instruction( \(core dumped\))?$|^g?make.*: \*\*\* .*Error 1(3[0-9]|43)",
            r"^g?make.*: \*\*\* .*(Segmentation fault|Bus error|Killed|Abort|Illegal)",
        ],
        TestKilled => &["^(process )?aborted with signal"],
        Logged | MissingCodeCause | AssertionLine | ErrorLine | MissingDependency => &[],
    }
}

const ERROR_PREFIX: &str = r"^(panic|fatal error|error(\[[A-Z0-9]+\])?): ";

/// The error patterns of all languages, put together. Every text is matched against all of them,
/// since a test can run a compiler or a program of another language.
pub struct ErrorPatterns {
    languages: Vec<&'static TestRules>,
    /// The patterns of each kind as one expression, or `None` if it has none. Each is compiled when
    /// it is first needed, as most test runs need few.
    compiled: Mutex<BTreeMap<ErrorPatternKind, Option<Regex>>>,
}

impl ErrorPatterns {
    pub fn new(languages: impl Iterator<Item = &'static TestRules>) -> Self {
        Self { languages: languages.collect(), compiled: Mutex::default() }
    }

    /// Whether any line of the text matches a pattern of this kind.
    pub fn shows(&self, kind: ErrorPatternKind, text: &str) -> bool {
        let compile = || {
            let own = self.languages.iter().flat_map(|rules| (rules.error_patterns)(kind));
            let pattern = Vec::from_iter(own.chain(common_patterns(kind)).copied()).join("|");
            let regex = Regex::new(&format!("(?m){pattern}")).expect("a valid pattern");
            (!pattern.is_empty()).then_some(regex)
        };
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry(kind).or_insert_with(compile).as_ref().is_some_and(|it| it.is_match(text))
    }

    /// The line of a failure's message that says why it failed. It is empty if the message is.
    pub fn cause_of(&self, message: &str) -> String {
        if let Some(rest) = message.strip_prefix(LABEL) {
            return text::headline(rest, LONGEST_CAUSE);
        }
        let says_something =
            |line: &&str| line.contains(char::is_alphanumeric) && !self.shows(Preamble, line);
        let first = || message.lines().map(str::trim).find(says_something);
        let cause = self.error_in(message).or_else(|| first().map(String::from));
        text::headline(&cause.unwrap_or_default(), LONGEST_CAUSE)
    }

    /// The message `whole`, reduced to its cause.
    pub(super) fn cause_alone(&self, whole: &str) -> String {
        format!("{LABEL}{}", self.cause_of(whole))
    }

    /// The message, cut to size. Its cause is put first if it was in the part left out.
    pub(super) fn excerpt(&self, message: &str) -> String {
        let (excerpt, whole) = (clip_message(message), text::printable(message));
        let lost = (excerpt.len() < whole.trim().len()).then(|| self.cause_of(&whole));
        match lost.filter(|cause| *cause != self.cause_of(&excerpt)) {
            Some(cause) => format!("{LABEL}{cause}\n{excerpt}"),
            None => excerpt,
        }
    }

    /// The error that the text reports, if it has the form of a known language's or tool's.
    pub(super) fn error_in(&self, text: &str) -> Option<String> {
        // Where text was left out, the line after the gap lacks its beginning.
        let is_gap = |line: &str| matches!(line, "..." | "…") || line.starts_with("[… ");
        let pairs = std::iter::once("").chain(text.lines()).zip(text.lines());
        let whole = pairs.filter(|(previous, line)| !is_gap(previous) && !is_gap(line));
        let lines: Vec<&str> = whole.map(|(_, line)| line).collect();
        let found = self.languages.iter().find_map(|rules| rules.find_error?(&lines));
        let logged = || lines.iter().rfind(|line| self.shows(Logged, line)).map(|&it| it.into());
        let error = found.or_else(|| self.first_error(&lines)).or_else(logged)?;
        Some(text::headline(error.trim(), LONGEST_CAUSE))
    }

    /// The first line that is an exception's heading or a [`Diagnostic`].
    fn first_error(&self, lines: &[&str]) -> Option<String> {
        let is_error =
            |it: &&str| exception_class(it).is_some() || self.shows(Diagnostic, it.trim());
        let rest = lines.iter().skip(lines.iter().position(is_error)?);
        let mut rest = rest.map(|line| line.trim()).filter(|line| !line.is_empty());
        let line = rest.next()?;
        let next = rest.next().filter(|_| self.shows(Unfinished, line));
        Some(next.map_or_else(|| line.into(), |next| format!("{line} {next}")))
    }
}

/// The class of the exception that the line reports, such as `TypeError` for
/// `TypeError: x is null`.
pub fn exception_class(line: &str) -> Option<&str> {
    let heading = regex!(
        r"^\s*(?:Uncaught )?([A-Za-z0-9_$.\\:]*(?:Error|Exception|Failure))(?: \[[A-Za-z_]+\])?(?::\s|:?$)"
    );
    Some(heading.captures(line)?.get(1)?.as_str())
}
