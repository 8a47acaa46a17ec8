//! How a supervised child ended.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The way in which a supervised child ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// It exited by itself, with this code.
    Exited(i32),
    /// It was killed by this signal, which Karajan did not send.
    Signalled(i32),
    /// It was stopped at its deadline.
    TimedOut,
    /// It was stopped because it showed no sign of work.
    Idle,
    /// It was stopped at the observer's request: by `Flow::Done`, `Flow::Stop` or cancelling.
    Stopped,
}

impl Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(f, "exited with code {code}"),
            Self::Signalled(signal) => write!(f, "was killed by signal {signal}"),
            Self::TimedOut => f.write_str("timed out"),
            Self::Idle => f.write_str("went silent and was stopped"),
            Self::Stopped => f.write_str("was stopped"),
        }
    }
}

/// How a supervised child ended, and how long it ran.
#[derive(Debug, Clone, Copy)]
pub struct Exit {
    pub ending: Ending,
    pub duration: Duration,
}

impl Exit {
    /// The exit code, or `None` if the child did not exit by itself.
    pub fn code(&self) -> Option<i32> {
        match self.ending {
            Ending::Exited(code) => Some(code),
            _ => None,
        }
    }

    pub fn success(&self) -> bool {
        self.code() == Some(0)
    }
}

/// The exit and the output of a child that `Command::capture` ran.
#[derive(Debug)]
pub struct Captured {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}
