//! Joins the agent's streams to the connection, and the connection's news to the transcript.

use std::path::PathBuf;

use agent_client_protocol::v1::schema::RequestPermissionResponse;

use super::connection::{Connection, News, Setup};
use super::turn::{self, Turn};
use crate::agents::transcript::Transcript;
use crate::agents::watch::{self, Listener};
use crate::agents::{Call, Failure, FailureKind};
use crate::error::Result;
use crate::process::{Exit, Feed, Flow, Lines, Stream, Tail};
use crate::text;

/// A request to edit a file holds the whole of it, twice.
const MESSAGE_LIMIT: usize = 32 << 20;
const STDERR_LINE_LIMIT: usize = 64 << 10;

pub struct Exchange {
    pub version: Option<String>,
    connection: Connection,
    turn: Turn,
    feed: Feed,
    stdout: Lines,
    stderr: Lines,
    /// The end of what it printed outside the protocol.
    last_words: Tail,
    has_prompt: bool,
    has_greeted: bool,
}

impl Exchange {
    /// With no session and prompt, it succeeds at the handshake.
    pub fn new(work: Option<(Setup, String)>, turn: Turn) -> Result<Self> {
        let (setup, prompt) = work.unzip();
        let mut exchange = Self {
            version: None,
            connection: Connection::open(setup),
            turn,
            feed: Feed::new()?,
            stdout: Lines::new(MESSAGE_LIMIT),
            stderr: Lines::new(STDERR_LINE_LIMIT),
            last_words: Tail::new(800),
            has_prompt: prompt.is_some(),
            has_greeted: false,
        };
        prompt.into_iter().for_each(|prompt| exchange.connection.prompt(prompt));
        exchange.advance();
        Ok(exchange)
    }

    pub fn stdin(&self) -> PathBuf {
        self.feed.path()
    }

    /// The call, and what is still to be logged.
    pub fn finish(mut self, exit: Exit) -> (Call, String) {
        for (stream, line) in
            [(Stream::Stdout, self.stdout.finish()), (Stream::Stderr, self.stderr.finish())]
        {
            line.into_iter().for_each(|line| self.read(stream, line));
        }
        self.turn.end_speech();
        let outcome = self.turn.transcript.outcome.take();
        let outcome = outcome.unwrap_or_else(|| Err(self.unexplained(exit)));
        let Transcript { usage, warnings, log, .. } = self.turn.transcript;
        (Call { exit_code: exit.code(), duration: exit.duration, usage, warnings, outcome }, log)
    }

    fn read(&mut self, stream: Stream, line: String) {
        if stream == Stream::Stdout && line.trim_start().starts_with('{') {
            self.connection.receive(line);
            self.advance();
        } else {
            self.last_words.push(format!("{line}\n").as_bytes());
            // Stderr is the protocol's channel for debugging, and the raw log has it.
            if stream == Stream::Stdout {
                self.turn.transcript.note(&text::headline(&line, 400));
            }
        }
    }

    fn advance(&mut self) {
        while self.turn.transcript.outcome.is_none()
            && let Some(news) = self.connection.next_news()
        {
            match news {
                News::Line(line) => self.feed.send_line(line),
                News::Greeted { version } => {
                    (self.has_greeted, self.version) = (true, version);
                    if !self.has_prompt {
                        self.turn.transcript.succeed();
                    }
                }
                News::Update(update) => self.turn.update(*update),
                News::Question(question, responder) => {
                    // If the connection is gone, news of that follows.
                    let _ = responder
                        .respond(RequestPermissionResponse::new(self.turn.answer(*question)));
                }
                News::TurnEnded(response) => {
                    if let Some(nudge) = self.turn.end(response) {
                        self.connection.prompt(nudge);
                    }
                }
                News::Failed(error) => {
                    self.turn.end_speech();
                    self.turn.transcript.fail(turn::failure(&error));
                }
            }
        }
    }

    fn unexplained(&self, exit: Exit) -> Failure {
        let words = self.last_words.text();
        let Failure { kind, message, .. } = watch::failure_of(exit, &words);
        let last_lines: Vec<&str> = words.trim().lines().rev().take(3).collect();
        let kind = match kind {
            FailureKind::Crash => FailureKind::of_error(&last_lines.join("\n"), None),
            kind => kind,
        };
        let awaited = if self.has_greeted { "end its turn" } else { "answer the ACP handshake" };
        Failure::new(kind, format!("it did not {awaited}, and {message}"))
    }
}

impl Listener for Exchange {
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
        let lines = match stream {
            Stream::Stdout => self.stdout.push(bytes),
            Stream::Stderr => self.stderr.push(bytes),
        };
        lines.into_iter().for_each(|line| self.read(stream, line));
        *log = std::mem::take(&mut self.turn.transcript.log);
        if self.turn.transcript.outcome.is_none() {
            return Flow::Continue;
        }
        self.feed.close();
        Flow::Done
    }
}
