//! Joins the agent's streams to the connection, and the connection's events to the transcript.

use agent_client_protocol::v1::schema::RequestPermissionResponse;

use super::connection::{Connection, ConnectionEvent, SessionSetup};
use super::turn::{self, Turn};
use crate::agents::watch::{self, OutputLines, QUOTED_OUTPUT};
use crate::agents::{CallResult, Failure};
use crate::error::Result;
use crate::process::{Exit, Flow, StdinPipe, Stream, Tail};
use crate::text;

/// The longest message that is read, in bytes. A request to edit a file holds the whole file twice.
const MESSAGE_LIMIT: usize = 32 << 20;

/// One run of an ACP agent, from the handshake to the outcome.
pub struct Exchange {
    /// The version that the agent gave in the handshake.
    pub version: Option<String>,
    /// The id of the session, once it is ready for a prompt.
    pub session_id: Option<String>,
    connection: Connection,
    turn: Turn,
    pub stdin: StdinPipe,
    lines: OutputLines,
    /// The end of what the agent printed outside the protocol.
    output_tail: Tail,
    has_prompt: bool,
    is_initialized: bool,
}

impl Exchange {
    /// Starts an exchange for a session and its prompt. Without `work`, the exchange succeeds as
    /// soon as the handshake is complete.
    pub fn new(work: Option<(SessionSetup, String)>, turn: Turn) -> Result<Self> {
        let (setup, prompt) = work.unzip();
        let mut exchange = Self {
            version: None,
            session_id: None,
            connection: Connection::open(setup),
            turn,
            stdin: StdinPipe::new()?,
            lines: OutputLines::new(MESSAGE_LIMIT),
            output_tail: Tail::new(QUOTED_OUTPUT),
            has_prompt: prompt.is_some(),
            is_initialized: false,
        };
        if let Some(prompt) = prompt {
            exchange.connection.prompt(prompt);
        }
        exchange.advance();
        Ok(exchange)
    }

    /// Takes a piece of the agent's output. See [`watch::Listener`].
    pub fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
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

    /// Returns the finished call, and the text that has not been logged yet.
    pub fn finish(mut self, exit: Exit) -> (CallResult, String) {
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
            self.output_tail.push(format!("{line}\n").as_bytes());
            // Stderr is the protocol's channel for debugging, and the raw log has it.
            if stream == Stream::Stdout {
                self.turn.transcript.note(&text::headline(&line, 400));
            }
        }
    }

    /// Handles the connection's events until there are no more, or the call has an outcome.
    fn advance(&mut self) {
        while self.turn.transcript.outcome.is_none()
            && let Some(event) = self.connection.next_event()
        {
            match event {
                ConnectionEvent::Line(line) => self.stdin.send_line(line),
                ConnectionEvent::Initialized { version } => {
                    self.is_initialized = true;
                    self.version = version;
                    if !self.has_prompt {
                        self.turn.transcript.succeed();
                    }
                }
                ConnectionEvent::SessionReady { id, can_load } => {
                    self.turn.transcript.session_id = can_load.then(|| id.clone());
                    self.session_id = Some(id);
                }
                // An agent that loads a session first repeats all that was said in it.
                ConnectionEvent::Update(_) if self.session_id.is_none() => {}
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

    /// The failure of an agent that ended without giving an outcome.
    fn unexplained(&self, exit: Exit) -> Failure {
        let Failure { kind, message, .. } =
            watch::classified_failure(exit, &self.output_tail.text());
        let awaited = if self.is_initialized { "end its turn" } else { "answer the ACP handshake" };
        Failure::new(kind, format!("it did not {awaited}, and {message}"))
    }
}
