//! Joins the agent's streams to the connection, and the connection's events to the transcript.

use agent_client_protocol::v1::schema::RequestPermissionResponse;

use super::connection::{Connection, ConnectionEvent, Setup};
use super::turn::{self, Turn};
use crate::agents::watch::{self, LAST_WORDS, Listener, OutputLines};
use crate::agents::{Call, Failure};
use crate::error::Result;
use crate::process::{Exit, Flow, StdinPipe, Stream, Tail};
use crate::text;

/// A request to edit a file holds the whole of it, twice.
const MESSAGE_LIMIT: usize = 32 << 20;

pub struct Exchange {
    pub version: Option<String>,
    connection: Connection,
    turn: Turn,
    pub stdin: StdinPipe,
    lines: OutputLines,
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
            stdin: StdinPipe::new()?,
            lines: OutputLines::new(MESSAGE_LIMIT),
            last_words: Tail::new(LAST_WORDS),
            has_prompt: prompt.is_some(),
            has_greeted: false,
        };
        if let Some(prompt) = prompt {
            exchange.connection.prompt(prompt);
        }
        exchange.advance();
        Ok(exchange)
    }

    /// The call, and what is still to be logged.
    pub fn finish(mut self, exit: Exit) -> (Call, String) {
        for (stream, line) in self.lines.finish() {
            self.read(stream, line);
        }
        self.turn.end_message();
        let outcome = self.turn.transcript.outcome.take();
        let outcome = outcome.unwrap_or_else(|| Err(self.unexplained(exit)));
        self.turn.transcript.into_call(exit, outcome)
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
            && let Some(event) = self.connection.next_event()
        {
            match event {
                ConnectionEvent::Line(line) => self.stdin.send_line(line),
                ConnectionEvent::Greeted { version } => {
                    (self.has_greeted, self.version) = (true, version);
                    if !self.has_prompt {
                        self.turn.transcript.succeed();
                    }
                }
                ConnectionEvent::Update(update) => self.turn.update(*update),
                ConnectionEvent::Question(question, responder) => {
                    let answer = RequestPermissionResponse::new(self.turn.answer(*question));
                    // If the connection is gone, an event says so next.
                    let _ = responder.respond(answer);
                }
                ConnectionEvent::TurnEnded(response) => {
                    if let Some(nudge) = self.turn.end(response) {
                        self.connection.prompt(nudge);
                    }
                }
                ConnectionEvent::Failed(error) => {
                    self.turn.end_message();
                    self.turn.transcript.fail(turn::failure(&error));
                }
            }
        }
    }

    fn unexplained(&self, exit: Exit) -> Failure {
        let Failure { kind, message, .. } = watch::failure_told_by(exit, &self.last_words.text());
        let awaited = if self.has_greeted { "end its turn" } else { "answer the ACP handshake" };
        Failure::new(kind, format!("it did not {awaited}, and {message}"))
    }
}

impl Listener for Exchange {
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
        for line in self.lines.push(stream, bytes) {
            self.read(stream, line);
        }
        *log = std::mem::take(&mut self.turn.transcript.log);
        if self.turn.transcript.outcome.is_none() {
            return Flow::Continue;
        }
        self.stdin.close();
        Flow::Done
    }
}
