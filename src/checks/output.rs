//! What a check's program printed, and the errors for output that is not a valid report.

use std::fmt::Display;

use regex::regex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::{secrets, text};

const QUOTED_OUTPUT: usize = 800;
const LONGEST_CAUSE: usize = 160;

/// The exit code and the output of a program that a check ran.
#[derive(Debug, Clone, Default)]
pub(super) struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Fails unless the exit code is one of `codes`, by which the tool says that it did its work.
    pub fn expect_code(&self, codes: &[i32]) -> Result<&Self> {
        if codes.contains(&self.code) { Ok(self) } else { Err(self.failure()) }
    }

    /// Whether the code is one of the shell's for a program that is missing or was killed.
    pub fn is_missing_or_killed(&self) -> bool {
        (126..=159).contains(&self.code)
    }

    /// Parses stdout as a JSON report.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.stdout).map_err(|error| self.unreadable(error))
    }

    /// The error for an exit code that means that the tool failed.
    pub fn failure(&self) -> Error {
        Error::failed(format!("it exited with code {}{}", self.code, self.quotation()))
    }

    /// The error for a report that is missing or cannot be read.
    pub fn unreadable(&self, cause: impl Display) -> Error {
        if self.stdout.trim().is_empty() {
            let (code, words) = (self.code, self.quotation());
            return Error::failed(format!("it exited with code {code} and no report{words}"));
        }
        Error::failed(format!("its report cannot be read ({cause}){}", self.quotation()))
    }

    /// The cause and then an excerpt of stderr, or else of stdout, to append to an error. A summary
    /// shows only an error's first line, so the cause stands on that line.
    fn quotation(&self) -> String {
        let said = [&self.stderr, &self.stdout].into_iter().find(|it| !it.trim().is_empty());
        // The text is redacted before it is cut, since half a secret would not be recognised.
        let Some(said) = said.map(|it| secrets::redact(it)) else { return String::new() };
        let (cause, quote) = (cause_in(&said), text::excerpt(&said, QUOTED_OUTPUT));
        if cause == quote.trim() { format!(": {cause}") } else { format!(": {cause}\n{quote}") }
    }
}

/// The one line that best says why a tool failed.
fn cause_in(said: &str) -> String {
    let offline = regex!(
        r"(?i-u)network is unreachable|no such host|could not resolve host|failure in name resolution|connection refused|\bE(AI_AGAIN|CONNREFUSED|NETUNREACH|NOTFOUND)\b"
    );
    if let Some(found) = offline.find(said) {
        return format!("it could not reach its server ({})", found.as_str());
    }
    let is_error = |line: &&str| regex!(r"(?i)error|fail|cannot|could ?n.t").is_match(line);
    text::headline(said.lines().find(is_error).unwrap_or(said), LONGEST_CAUSE)
}

/// The items of a JSON array. A value that is missing or is no array has none.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_line_of_a_failure_has_its_cause() {
        for (stderr, cause) in [
            (
                "Scanning\nerror: dial udp: network is unreachable",
                "it could not reach its server (network is unreachable)",
            ),
            ("Scanning\ncould not load db\nDone", "could not load db"),
            ("\nNo.\n", "No."),
        ] {
            let message =
                Output { code: 127, stdout: "{}".into(), stderr: stderr.into() }.failure().message;
            assert_eq!(text::headline(&message, 200), format!("it exited with code 127: {cause}"));
        }
    }
}
