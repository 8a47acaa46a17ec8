//! What every call has in common: the deadlines, the two logs and the progress line.

use std::time::Duration;

use super::{Failure, FailureKind, Request};
use crate::config::Span;
use crate::error::Result;
use crate::process::{Command, Deadlines, Ending, Exit, Flow, Lines, Observer, Stream, Tail};
use crate::text;

/// How many bytes of an agent's output a failure quotes.
pub const LAST_WORDS: usize = 800;
/// Enough for an error and its stack trace.
const STDERR_END: usize = 4 << 10;
const STDERR_LINE_LIMIT: usize = 64 << 10;

/// Makes sense of an agent's output as it comes.
pub trait Listener {
    /// Adds to `log` what is worth a person's time.
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow;
}

/// Cuts both streams into lines, for a listener.
pub struct OutputLines {
    stdout: Lines,
    stderr: Lines,
}

impl OutputLines {
    pub fn new(stdout_line_limit: usize) -> Self {
        Self { stdout: Lines::new(stdout_line_limit), stderr: Lines::new(STDERR_LINE_LIMIT) }
    }

    pub fn push(&mut self, stream: Stream, bytes: &[u8]) -> Vec<String> {
        stream.pick(&mut self.stdout, &mut self.stderr).push(bytes)
    }

    /// The lines that had no newline after them.
    pub fn finish(&mut self) -> Vec<(Stream, String)> {
        let stdout = self.stdout.finish().map(|line| (Stream::Stdout, line));
        let stderr = self.stderr.finish().map(|line| (Stream::Stderr, line));
        stdout.into_iter().chain(stderr).collect()
    }
}

struct Watch<'a, 'r> {
    request: &'a mut Request<'r>,
    listener: &'a mut dyn Listener,
    has_started: bool,
    stderr: Tail,
}

impl Observer for Watch<'_, '_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        self.has_started = true;
        (self.request.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        self.has_started = true;
        self.request.raw_log.write(bytes)?;
        if stream == Stream::Stderr {
            self.stderr.push(bytes);
        }
        let mut log = String::new();
        let flow = self.listener.listen(stream, bytes, &mut log);
        // People follow the log in a terminal. Most output has no escapes, and is not copied.
        if log.contains('\x1b') {
            log = text::printable(&log);
        }
        self.request.log.write(log.as_bytes())?;
        if let Some(line) = log.lines().rfind(|line| !line.trim().is_empty()) {
            let start = &line[..line.floor_char_boundary(400)];
            (self.request.on_activity)(&text::headline(start, 200));
        }
        Ok(flow)
    }
}

/// Returns the exit and the end of stderr.
///
/// A program that cannot be started ends as it would in a shell: with a message and code 127.
pub fn run(
    command: &Command,
    request: &mut Request,
    listener: &mut dyn Listener,
) -> Result<(Exit, String)> {
    let deadlines = Deadlines { total: request.timeout, idle: Some(request.idle_timeout) };
    let mut watch = Watch { request, listener, has_started: false, stderr: Tail::new(STDERR_END) };
    let exit = match command.supervise(deadlines, &mut watch) {
        Err(error) if !watch.has_started && !error.is_interrupt() => {
            watch.output(Stream::Stderr, format!("{error}\n").as_bytes())?;
            Exit { ending: Ending::Exited(127), duration: Duration::ZERO }
        }
        exit => exit?,
    };
    Ok((exit, watch.stderr.text()))
}

/// The failure of an agent that gave no reason of its own.
pub fn failure_of(exit: Exit, last_words: &str) -> Failure {
    let (kind, what) = match exit.ending {
        Ending::TimedOut | Ending::Idle => {
            (FailureKind::Timeout, format!("{} after {}", exit.ending, Span(exit.duration)))
        }
        ending => (FailureKind::Crash, ending.to_string()),
    };
    match last_words.trim() {
        "" => Failure::new(kind, what),
        words => Failure::new(kind, format!("{what}: {words}")),
    }
}

/// The same, but an agent that exited may have named the kind of failure in its last lines.
pub fn failure_told_by(exit: Exit, last_words: &str) -> Failure {
    let failure = failure_of(exit, last_words);
    if exit.code().is_none() {
        return failure;
    }
    let last_lines: Vec<&str> = last_words.trim().lines().rev().take(3).collect();
    Failure::new(FailureKind::of_error(&last_lines.join("\n"), None), failure.message)
}
