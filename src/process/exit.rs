//! How a supervised child ended.

use std::fmt::{self, Display};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The way in which a supervised child ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Idle,
    /// The observer asked for it, with `Flow::Done`, `Flow::Stop` or by cancelling.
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

#[derive(Debug, Clone, Copy)]
pub struct Exit {
    pub ending: Ending,
    pub duration: Duration,
}

impl Exit {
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

#[derive(Debug)]
pub struct Captured {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}
