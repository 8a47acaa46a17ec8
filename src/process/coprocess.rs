//! A program of git's plumbing that is started once and then answers request after request.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use super::Command;
use crate::text;

/// A child that keeps running, and answers requests on its stdin and stdout.
///
/// The program must read a whole request before it answers, and end when its input does. So it ends
/// when this is dropped, and also when Karajan is killed.
#[derive(Debug)]
pub struct Coprocess {
    command: Command,
    running: Mutex<Option<RunningCoprocess>>,
}

/// A coprocess that has been started, with its pipes.
#[derive(Debug)]
struct RunningCoprocess {
    child: Child,
    start: Instant,
    answers: BufReader<ChildStdout>,
    /// The thread that collects the child's stderr.
    stderr_reader: Option<JoinHandle<Vec<u8>>>,
}

impl Coprocess {
    /// Prepares the coprocess. It is not started before the first request.
    pub fn new(command: Command) -> Self {
        Self { command, running: Mutex::default() }
    }

    /// Sends a request, and lets `read` take exactly one answer. The request may be sent twice, so
    /// it must change nothing.
    pub fn exchange<T>(
        &self,
        request: &[u8],
        read: impl Fn(&mut dyn BufRead) -> io::Result<T>,
    ) -> io::Result<T> {
        let mut slot = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        // A child that has been idle may have been killed, so after a failure a new one is tried.
        if let Some(answer) = slot.as_mut().and_then(|it| it.exchange(request, &read).ok()) {
            return Ok(answer);
        }
        *slot = None;
        let mut running = RunningCoprocess::start(&self.command)?;
        let answer = running.exchange(request, &read).map_err(|error| running.explain(error))?;
        *slot = Some(running);
        Ok(answer)
    }
}

impl RunningCoprocess {
    fn start(command: &Command) -> io::Result<Self> {
        let (start, mut child) = (Instant::now(), command.spawn_plumbing(Stdio::piped())?);
        let pipes = child.stdout.take().zip(child.stderr.take());
        let (stdout, mut stderr) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let stderr_reader = std::thread::spawn(move || {
            let mut bytes = Vec::new();
            let _ = stderr.read_to_end(&mut bytes);
            bytes
        });
        let answers = BufReader::new(stdout);
        Ok(Self { child, start, answers, stderr_reader: Some(stderr_reader) })
    }

    fn exchange<T>(
        &mut self,
        request: &[u8],
        read: impl Fn(&mut dyn BufRead) -> io::Result<T>,
    ) -> io::Result<T> {
        self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(request)?;
        read(&mut self.answers)
    }

    /// Replaces an error such as "broken pipe" by the program's stderr, if it printed any.
    fn explain(&mut self, error: io::Error) -> io::Error {
        self.finish();
        let said =
            self.stderr_reader.take().and_then(|thread| thread.join().ok()).unwrap_or_default();
        match said.trim_ascii() {
            [] => error,
            said => io::Error::other(text::excerpt(&String::from_utf8_lossy(said), 2000)),
        }
    }

    /// Closes the child's input, and waits for it to end.
    fn finish(&mut self) {
        let was_running = self.child.stdin.take().is_some();
        // It cannot end while it waits to write the rest of an answer.
        let _ = io::copy(&mut self.answers, &mut io::sink());
        if was_running && let Ok(status) = self.child.wait() {
            tracing::debug!(pid = self.child.id(), took = ?self.start.elapsed(), "ended with {status}");
        }
    }
}

impl Drop for RunningCoprocess {
    fn drop(&mut self) {
        self.finish();
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    fn ask(coprocess: &Coprocess, request: &str) -> io::Result<String> {
        coprocess.exchange(format!("{request}\n").as_bytes(), |answers| {
            answers.lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
        })
    }

    fn shell() -> Coprocess {
        Coprocess::new(Command::new("/bin/sh", Path::new("/")))
    }

    #[test]
    fn one_process_answers_every_request() {
        let coprocess = shell();
        assert_eq!(ask(&coprocess, "echo $$").unwrap(), ask(&coprocess, "echo $$").unwrap());
    }

    #[test]
    fn a_child_that_was_killed_is_replaced() {
        let coprocess = shell();
        let first = ask(&coprocess, "echo $$; kill -9 $$").unwrap();
        assert_ne!(ask(&coprocess, "echo $$").unwrap(), first);
    }

    #[test]
    fn a_failure_is_told_in_the_programs_own_words() {
        let coprocess = shell();
        let error = ask(&coprocess, "echo 'fatal: no room' >&2; exit 1").unwrap_err();
        assert_eq!(error.to_string(), "fatal: no room");
        assert_eq!(ask(&coprocess, "echo again").unwrap(), "again");
    }
}
