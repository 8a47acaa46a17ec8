//! What every call has in common: the deadlines, the two logs and the progress line.

use std::cell::Cell;
use std::time::Duration;

use regex::regex;

use super::{CallRequest, Failure, FailureKind};
use crate::config::HumanDuration;
use crate::error::Result;
use crate::process::{Command, Deadlines, Ending, Exit, Flow, Lines, Observer, Stream, Tail};
use crate::text;

/// How many bytes of an agent's output a failure quotes.
pub const QUOTED_OUTPUT: usize = 800;
/// How many bytes of the end of stderr are kept: enough for an error and its stack trace.
const STDERR_END: usize = 4 << 10;
const STDERR_LINE_LIMIT: usize = 64 << 10;

/// A function that interprets each piece of an agent's output as it arrives. It adds the lines
/// that are worth showing to the string, and says whether the agent should go on.
pub type Listener<'a> = &'a mut dyn FnMut(Stream, &[u8], &mut String) -> Flow;

/// A splitter that cuts both of an agent's streams into lines.
pub struct OutputLines {
    stdout: Lines,
    stderr: Lines,
}

impl OutputLines {
    pub fn new(stdout_line_limit: usize) -> Self {
        Self { stdout: Lines::new(stdout_line_limit), stderr: Lines::new(STDERR_LINE_LIMIT) }
    }

    /// Returns the lines that `bytes` completes.
    pub fn push(&mut self, stream: Stream, bytes: &[u8]) -> Vec<String> {
        stream.pick(&mut self.stdout, &mut self.stderr).push(bytes)
    }

    /// Returns the last line of each stream, if it had no newline after it.
    pub fn finish(&mut self) -> Vec<(Stream, String)> {
        let stdout = self.stdout.finish().map(|line| (Stream::Stdout, line));
        let stderr = self.stderr.finish().map(|line| (Stream::Stderr, line));
        stdout.into_iter().chain(stderr).collect()
    }
}

/// An observer, and the question whether its child should be stopped.
struct Cancellable<'a, O> {
    observer: O,
    is_cancelled: &'a dyn Fn() -> bool,
}

impl<O: Observer> Observer for Cancellable<'_, O> {
    fn started(&mut self, pid: u32) -> Result<()> {
        self.observer.started(pid)
    }

    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        self.observer.output(stream, bytes)
    }

    fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }
}

/// Runs an agent under the request's deadlines, and logs its output. Returns the exit and the end
/// of stderr.
///
/// A program that cannot be started ends as it would in a shell: with a message and code 127.
pub fn run(
    command: &Command,
    request: &mut CallRequest,
    listen: Listener,
) -> Result<(Exit, String)> {
    run_until(command, request, listen, &|| false)
}

/// Like [`run`], but stops the agent once `is_cancelled` says so, even while it is silent.
pub fn run_until(
    command: &Command,
    request: &mut CallRequest,
    listen: Listener,
    is_cancelled: &dyn Fn() -> bool,
) -> Result<(Exit, String)> {
    let deadlines = Deadlines { total: request.timeout, idle: Some(request.idle_timeout) };
    let (has_started, mut stderr) = (Cell::new(false), Tail::new(STDERR_END));
    let on_start = |pid| {
        has_started.set(true);
        (request.on_start)(pid);
    };
    let mut on_output = |stream: Stream, bytes: &[u8]| {
        has_started.set(true);
        request.raw_log.write(bytes)?;
        if stream == Stream::Stderr {
            stderr.push(bytes);
        }
        let mut log = String::new();
        let flow = listen(stream, bytes, &mut log);
        // People follow the log in a terminal. Most output has no escapes, and is not copied.
        if log.contains('\x1b') {
            log = text::printable(&log);
        }
        request.log.write(log.as_bytes())?;
        if let Some(line) = log.lines().rfind(|line| !line.trim().is_empty()) {
            (request.on_activity)(&text::headline(&line[..line.floor_char_boundary(400)], 200));
        }
        Ok(flow)
    };
    let ended = command.supervise(
        deadlines,
        &mut Cancellable { observer: (on_start, &mut on_output), is_cancelled },
    );
    let exit = match ended {
        Err(error) if !has_started.get() && !error.is_interrupt() => {
            on_output(Stream::Stderr, format!("{error}\n").as_bytes())?;
            Exit { ending: Ending::Exited(127), duration: Duration::ZERO }
        }
        exit => exit?,
    };
    Ok((exit, stderr.text()))
}

/// The failure of an agent that gave no reason: a time-out or a crash, with the end of its output.
pub fn exit_failure(exit: Exit, output_tail: &str) -> Failure {
    let (kind, what) = match exit.ending {
        Ending::TimedOut | Ending::Idle => (
            FailureKind::Timeout,
            format!("{} after {}", exit.ending, HumanDuration(exit.duration)),
        ),
        ending => (FailureKind::Crash, ending.to_string()),
    };
    // Many CLIs warn of their terminal or their runtime first, which would read as the cause.
    let warnings = regex!(r"(?mi)^(\(node:[0-9]+\) .*|warn(ing)?\b.*)$\n?");
    let without_warnings = warnings.replace_all(output_tail, "");
    let words = [without_warnings.trim(), output_tail.trim()].into_iter().find(|it| !it.is_empty());
    match words {
        None => Failure::new(kind, what),
        Some(words) => Failure::new(kind, format!("{what}: {words}")),
    }
}

/// Like [`exit_failure`], but if the agent exited by itself, its last lines decide the kind of
/// failure.
pub fn classified_failure(exit: Exit, output_tail: &str) -> Failure {
    let failure = exit_failure(exit, output_tail);
    if exit.code().is_none() {
        return failure;
    }
    let last_lines: Vec<&str> = output_tail.trim().lines().rev().take(3).collect();
    Failure::new(FailureKind::of_error(&last_lines.join("\n"), None), failure.message)
}
