//! What a check's program printed, and the errors for when that is no report.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::secrets;
use crate::text;

const QUOTED_OUTPUT: usize = 800;

#[derive(Debug, Clone, Default)]
pub(super) struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// `codes` are those with which the tool says that it did its work.
    pub fn expect_code(&self, codes: &[i32]) -> Result<&Self> {
        if codes.contains(&self.code) { Ok(self) } else { Err(self.failure()) }
    }

    /// Whether the code is one of the shell's for a program that is missing or was killed.
    pub fn is_missing_or_killed(&self) -> bool {
        (126..=159).contains(&self.code)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.stdout).map_err(|error| self.unreadable(error))
    }

    pub fn failure(&self) -> Error {
        Error::failed(format!("it exited with code {}{}", self.code, self.last_words()))
    }

    pub fn unreadable(&self, cause: impl Display) -> Error {
        if self.stdout.trim().is_empty() {
            let (code, words) = (self.code, self.last_words());
            return Error::failed(format!("it exited with code {code} and no report{words}"));
        }
        Error::failed(format!("its report cannot be read ({cause}){}", self.last_words()))
    }

    fn last_words(&self) -> String {
        let said = [&self.stderr, &self.stdout].into_iter().find(|it| !it.trim().is_empty());
        // Redacted before it is cut: half a secret would not be recognised.
        let quote = |said: &String| text::excerpt(&secrets::redact(said), QUOTED_OUTPUT);
        said.map(|said| format!(":\n{}", quote(said))).unwrap_or_default()
    }
}

/// Of a list in a report. One that is missing has none.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
