//! Whoever reads a supervised child's output as it comes.

use crate::error::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// The one of the two values that belongs to this stream.
    pub fn pick<T>(self, stdout: T, stderr: T) -> T {
        if self == Self::Stdout { stdout } else { stderr }
    }
}

/// What an observer makes of the output so far.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The result is in. Stop the child unless it exits shortly, or further output takes this back.
    Done,
    /// Nothing good can come of it. Stop the child now.
    Stop,
}

pub trait Observer {
    fn started(&mut self, _pid: u32) -> Result<()> {
        Ok(())
    }

    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow>;

    /// Is asked many times a second, so that a silent child can be stopped too.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl<F: FnMut(Stream, &[u8]) -> Result<Flow>> Observer for F {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        self(stream, bytes)
    }
}
