//! The interface through which a caller reads a supervised child's output as it arrives.

use crate::error::Result;

/// One of a child's two output streams.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// Returns whichever of the two values belongs to this stream.
    pub fn pick<T>(self, stdout: T, stderr: T) -> T {
        if self == Self::Stdout { stdout } else { stderr }
    }
}

/// An observer's decision, after a piece of output, on whether the child should go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    /// The result has arrived. The child is stopped unless it exits shortly, or the observer
    /// answers `Continue` to later output.
    Done,
    /// The child is stopped now.
    Stop,
}

/// A receiver of a supervised child's start and output. A closure can serve as one that only takes
/// the output.
pub trait Observer {
    /// Called once the child has started, with its process id.
    fn started(&mut self, _pid: u32) -> Result<()> {
        Ok(())
    }

    /// Called with each piece of output, which may end in the middle of a line or a character.
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow>;

    /// Whether to stop the child. It is asked many times a second, so a silent child can be stopped
    /// too.
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl<F: FnMut(Stream, &[u8]) -> Result<Flow>> Observer for F {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        self(stream, bytes)
    }
}

/// An observer made of two closures: the first takes the child's process id, the second its output.
impl<S: Fn(u32), F: FnMut(Stream, &[u8]) -> Result<Flow>> Observer for (S, F) {
    fn started(&mut self, pid: u32) -> Result<()> {
        self.0(pid);
        Ok(())
    }

    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        self.1(stream, bytes)
    }
}
