//! The one line of a failure's text that says why it failed.

use std::sync::LazyLock;

use regex::Regex;

use super::{LoadError, TestCase};
use crate::text;

const LONGEST_CAUSE: usize = 300;
const LABEL: &str = "Cause: ";

impl TestCase {
    /// The line that says why the test failed. Empty if the runner gave no message.
    pub fn cause(&self) -> String {
        of(&self.message)
    }
}

impl LoadError {
    /// What did not load, in words for the user.
    pub fn subject(&self) -> String {
        self.file.clone().unwrap_or_else(|| "the test code".to_owned())
    }

    /// The line that says why the file did not load.
    pub fn cause(&self) -> String {
        of(&self.message)
    }
}

/// A message that has nothing but the cause of `whole`.
pub fn alone(whole: &str) -> String {
    format!("{LABEL}{}", of(whole))
}

/// `excerpt`, with the cause of the `whole` message put first if it was in the part left out.
pub fn kept_in(excerpt: String, whole: &str) -> String {
    let lost = (excerpt.len() < whole.trim().len()).then(|| of(whole));
    match lost.filter(|cause| *cause != of(&excerpt)) {
        Some(cause) => format!("{LABEL}{cause}\n{excerpt}"),
        None => excerpt,
    }
}

fn of(message: &str) -> String {
    if let Some(rest) = message.strip_prefix(LABEL) {
        return text::headline(rest, LONGEST_CAUSE);
    }
    let first = || message.lines().map(str::trim).find(|line| says_something(line));
    let cause = error_in(message).or_else(|| first().map(String::from));
    text::headline(&cause.unwrap_or_default(), LONGEST_CAUSE)
}

/// The error that the text reports, if it has the form of a known language's or tool's.
pub fn error_in(text: &str) -> Option<String> {
    // Where text was left out, the line after the gap lacks its beginning.
    let is_gap = |line: &str| matches!(line, "..." | "…") || line.starts_with("[… ");
    let pairs = std::iter::once("").chain(text.lines()).zip(text.lines());
    let whole = pairs.filter(|(previous, line)| !is_gap(previous) && !is_gap(line));
    let lines: Vec<&str> = whole.map(|(_, line)| line).collect();
    let readers = [pytest_error, python_error, rust_panic, first_error, go_complaint];
    let error = readers.iter().find_map(|read| read(&lines))?;
    Some(text::headline(error.trim(), LONGEST_CAUSE))
}

/// The class of the exception that the line reports: `TypeError`, for `TypeError: x is null`.
pub fn exception_class(line: &str) -> Option<&str> {
    static HEADING: LazyLock<Regex> = LazyLock::new(|| {
        let class = r"[A-Za-z0-9_$.\\:]*(?:Error|Exception|Failure)";
        Regex::new(&format!(r"^\s*(?:Uncaught )?({class})(?: \[[A-Za-z_]+\])?(?::\s|:?$)"))
            .expect("a valid pattern")
    });
    Some(HEADING.captures(line)?.get(1)?.as_str())
}

/// pytest marks each exception of a chain with `E`, and the last is the one that ended the test.
fn pytest_error(lines: &[&str]) -> Option<String> {
    let is_marked = |line: &str| line == "E" || line.starts_with("E   ");
    let latest_first = lines.iter().rev().skip_while(|line| !is_marked(line));
    let block = latest_first.take_while(|line| is_marked(line));
    let mut block: Vec<&str> = block.filter_map(|line| line.strip_prefix("E   ")).collect();
    block.reverse();
    // A syntax error shows its place first.
    let shows_place = block.first()?.trim_start().starts_with("File \"");
    let line = block.iter().find(|line| !shows_place || exception_class(line).is_some())?;
    Some((*line).into())
}

fn python_error(lines: &[&str]) -> Option<String> {
    let start = lines.iter().rposition(|line| *line == "Traceback (most recent call last):")?;
    let is_frame = |line: &str| line.starts_with(' ') || line.is_empty();
    let mut rest = lines.iter().skip(start + 1).skip_while(|line| !line.starts_with("  File "));
    rest.find(|line| !is_frame(line)).map(|line| (*line).into())
}

fn rust_panic(lines: &[&str]) -> Option<String> {
    let start = lines.iter().position(|line| is_rust_panic(line))?;
    let mut rest = lines.iter().skip(start + 1).map(|line| line.trim());
    let reason = rest.find(|line| !line.is_empty())?;
    let sides = rest.take_while(|line| line.starts_with("left: ") || line.starts_with("right: "));
    Some([reason].into_iter().chain(sides).collect::<Vec<_>>().join(", "))
}

pub fn is_rust_panic(line: &str) -> bool {
    line.starts_with("thread '") && line.contains(" panicked at ")
}

/// An exception's heading, or a compiler's, a linker's or a shell's complaint.
fn first_error(lines: &[&str]) -> Option<String> {
    static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"^(panic|fatal error|error(\[[A-Z0-9]+\])?): ",
            r"(:[0-9]+:|\):| -) (fatal )?error( [A-Z]+[0-9]+)?: ",
            r"\.go:[0-9]+:[0-9]+: |\.(java|kt):\[[0-9]+,",
            r"^(Cannot find|Could not locate) (module|package)|^(expect|assert)[.(].*received",
            r"^(PHP )?(Fatal|Parse) error: |^Failed asserting |^CMake Error|^\[ERROR\] Failed to ",
            r"undefined reference to |: No module named |: (command )?not found$",
        ];
        Regex::new(&forms.join("|")).expect("a valid pattern")
    });
    let is_error = |line: &str| exception_class(line).is_some() || COMPLAINT.is_match(line.trim());
    let index = lines.iter().position(|line| is_error(line))?;
    let mut rest = lines.iter().skip(index).map(|line| line.trim()).filter(|line| !line.is_empty());
    let line = rest.next()?;
    // These leave the point to the next line.
    let is_heading = line.ends_with(':') || line.ends_with("cannot find symbol");
    Some(match rest.next().filter(|_| is_heading) {
        Some(next) => format!("{line} {next}"),
        None => line.into(),
    })
}

/// Go prints `t.Log` and `t.Fatal` alike, and a test tends to log before it fails.
fn go_complaint(lines: &[&str]) -> Option<String> {
    lines.iter().rfind(|line| line.contains("_test.go:")).map(|line| (*line).into())
}

fn says_something(line: &str) -> bool {
    let headings = ["● ", "Traceback ", "def ", "at ", "Hint: ", "Jest encountered "];
    line.contains(char::is_alphanumeric) && !headings.iter().any(|start| line.starts_with(start))
}
