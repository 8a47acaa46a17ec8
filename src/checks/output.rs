//! What a check's program printed, and the errors for output that is not a valid report.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::{secrets, text};

const QUOTED_OUTPUT: usize = 800;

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

    /// An excerpt of stderr, or else of stdout, to append to an error.
    fn quotation(&self) -> String {
        let said = [&self.stderr, &self.stdout].into_iter().find(|it| !it.trim().is_empty());
        // The text is redacted before it is cut, since half a secret would not be recognised.
        let quote = |said: &String| text::excerpt(&secrets::redact(said), QUOTED_OUTPUT);
        said.map(|said| format!(":\n{}", quote(said))).unwrap_or_default()
    }
}

/// The items of a JSON array. A value that is missing or is no array has none.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
