//! The one error type: what failed and why, what to do next, and which exit code it earns.

use std::fmt::{self, Display};
use std::io;

/// A result whose error is Karajan's [`Error`] by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Karajan's exit codes, on which scripts rely. After a signal, the code is 128 plus its number.
pub mod exit {
    pub const ACCEPTED: u8 = 0;
    pub const REJECTED: u8 = 1;
    pub const USAGE: u8 = 2;
    pub const FAILED: u8 = 3;
    pub const PAUSED: u8 = 75;
}

/// The category of an error, which decides the exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The arguments, the configuration or the machine must change before a run can go on.
    Usage,
    /// A tool or the file system failed. The same command may well work later.
    Failed,
    /// What was asked for would overwrite someone's work.
    Conflict,
    /// A usage limit or a budget stands in the way for now.
    Paused,
    /// The signal with this number asked us to stop.
    Interrupted(i32),
}

/// An error for the user: what failed and why, and what to do next.
#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// What the user can do about it.
    pub hint: Option<String>,
}

impl Error {
    /// An error that the user has to fix, which therefore always has a hint.
    pub fn usage(message: impl Display, hint: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message).hint(hint)
    }

    /// An error of a tool or the file system. It gets a hint if the disk is full.
    pub fn failed(message: impl Display) -> Self {
        let error = Self::new(ErrorKind::Failed, message);
        // git and the test runners report a full disk in words only.
        let full_disk = ["No space left on device", "Out of diskspace", "Disk quota exceeded"];
        if full_disk.iter().any(|words| error.message.contains(words)) {
            return error.hint("the disk is full: free some space, then try again");
        }
        error
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    pub fn paused(message: impl Display) -> Self {
        Self::new(ErrorKind::Paused, message)
    }

    pub fn interrupted(signal: i32) -> Self {
        Self::new(ErrorKind::Interrupted(signal), "interrupted")
    }

    pub fn hint(mut self, hint: impl Display) -> Self {
        self.hint = Some(hint.to_string());
        self
    }

    pub fn is_interrupt(&self) -> bool {
        matches!(self.kind, ErrorKind::Interrupted(_))
    }

    pub fn exit_code(&self) -> u8 {
        match self.kind {
            ErrorKind::Conflict => exit::REJECTED,
            ErrorKind::Usage => exit::USAGE,
            ErrorKind::Failed => exit::FAILED,
            ErrorKind::Paused => exit::PAUSED,
            ErrorKind::Interrupted(signal) => u8::try_from(128 + signal).unwrap_or(u8::MAX),
        }
    }

    fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: None }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// File operations go through `fs_err`, whose errors already name the path.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::failed(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::failed(format!("could not read or write JSON: {error}"))
    }
}
