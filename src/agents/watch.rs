//! What every call has in common: the deadlines, the two logs and the progress line.

use std::time::Duration;

use super::{Failure, FailureKind, Request};
use crate::config::Span;
use crate::error::Result;
use crate::process::{Command, Deadlines, Ending, Exit, Flow, Observer, Stream};
use crate::text;

/// Makes sense of an agent's output as it comes.
pub trait Listener {
    /// Adds to `log` what is worth a person's time.
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow;
}

struct Watch<'a, 'r> {
    request: &'a mut Request<'r>,
    listener: &'a mut dyn Listener,
    has_started: bool,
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
        let mut log = String::new();
        let flow = self.listener.listen(stream, bytes, &mut log);
        // People follow the log with `tail -f`. Looking first keeps a flood cheap.
        if log.contains('\x1b') {
            log = text::printable(&log);
        }
        self.request.log.write(log.as_bytes())?;
        if let Some(line) = log.lines().rfind(|line| !line.trim().is_empty()) {
            (self.request.on_activity)(&text::headline(
                &line[..line.floor_char_boundary(400)],
                200,
            ));
        }
        Ok(flow)
    }
}

/// A program that cannot be started ends as it would in a shell: with a message and code 127.
pub fn run(command: &Command, request: &mut Request, listener: &mut dyn Listener) -> Result<Exit> {
    let deadlines = Deadlines { total: request.timeout, idle: Some(request.idle_timeout) };
    let mut watch = Watch { request, listener, has_started: false };
    match command.supervise(deadlines, &mut watch) {
        Err(error) if !watch.has_started && !error.is_interrupt() => {
            watch.output(Stream::Stderr, format!("{error}\n").as_bytes())?;
            Ok(Exit { ending: Ending::Exited(127), duration: Duration::ZERO })
        }
        exit => exit,
    }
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
