//! One call of a built-in CLI: its output, line by line, through the CLI's reader to an outcome.

use serde_json::Value;

use super::clis::{Cli, Reader};
use super::launch::{Launch, Litter};
use super::transcript::Transcript;
use super::watch::{self, Listener};
use super::{Call, Failure, FailureKind, Request};
use crate::config::Role;
use crate::error::Result;
use crate::process::{Ending, Exit, Flow, Lines, Stream, Tail};
use crate::text;

/// Many times what a model can write in one reply. Longer lines are the output of its tools.
const EVENT_LIMIT: usize = 8 << 20;
const STDERR_LINE_LIMIT: usize = 64 << 10;

/// `versions` says which version ran and which was tested. It costs a process, so it is lazy.
pub fn call(
    cli: &Cli,
    mut launch: Launch,
    request: &mut Request,
    versions: &dyn Fn() -> String,
) -> Result<Call> {
    launch.defuse_commands();
    (cli.prepare)(&mut launch, request)?;
    if let Some(model) = launch.model {
        launch.option("--model", model);
    }
    launch.args(&launch.settings.args);
    let prompt = launch.file("prompt.md", &launch.prompt)?;

    let mut session = Session::new(cli, request.role);
    let exit = watch::run(&launch.command.stdin_from(&prompt), request, &mut session);
    launch.litter.iter().try_for_each(Litter::clear)?;
    let (mut call, rest_of_log) = session.finish(exit?, versions);
    request.log.write(text::printable(&rest_of_log).as_bytes())?;
    if let Ok(reply) = &mut call.outcome {
        reply.drain(..reply.ceil_char_boundary(reply.len().saturating_sub(request.reply_limit)));
    }
    Ok(call)
}

pub struct Session {
    role: Role,
    reader: Box<dyn Reader>,
    transcript: Transcript,
    stdout: Lines,
    stderr: Lines,
    last_errors: Tail,
    /// For when the format has changed: the text since the last event, or else in that event.
    loose_text: Tail,
}

impl Listener for Session {
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
        let lines = match stream {
            Stream::Stdout => self.stdout.push(bytes),
            Stream::Stderr => {
                self.last_errors.push(bytes);
                self.stderr.push(bytes)
            }
        };
        for line in lines {
            self.read(stream, &line);
        }
        *log = std::mem::take(&mut self.transcript.log);
        match (&self.transcript.abandoned, &self.transcript.outcome) {
            (Some(_), _) => Flow::Stop,
            (None, Some(_)) => Flow::Done,
            (None, None) => Flow::Continue,
        }
    }
}

impl Session {
    pub fn new(cli: &Cli, role: Role) -> Self {
        Self {
            role,
            reader: (cli.reader)(role),
            transcript: Transcript::default(),
            stdout: Lines::new(EVENT_LIMIT),
            stderr: Lines::new(STDERR_LINE_LIMIT),
            last_errors: Tail::new(800),
            loose_text: Tail::new(EVENT_LIMIT / 8),
        }
    }

    fn read(&mut self, stream: Stream, line: &str) {
        if stream == Stream::Stderr {
            return self.reader.stderr(line, &mut self.transcript);
        }
        let json =
            line.starts_with('{').then(|| serde_json::from_str::<Value>(line).ok()).flatten();
        match json.filter(|json| json["type"].is_string()) {
            Some(event) => {
                self.reader.event(&event, &mut self.transcript);
                if let Some(text) = text_within(&event) {
                    self.loose_text = Tail::new(EVENT_LIMIT / 8);
                    self.loose_text.push(text.as_bytes());
                }
            }
            None => {
                self.reader.stdout(line, &mut self.transcript);
                self.loose_text.push(format!("\n{line}").as_bytes());
            }
        }
    }

    /// The call, and what is still to be logged.
    pub fn finish(mut self, exit: Exit, versions: &dyn Fn() -> String) -> (Call, String) {
        for (stream, line) in
            [(Stream::Stdout, self.stdout.finish()), (Stream::Stderr, self.stderr.finish())]
        {
            if let Some(line) = line {
                self.read(stream, &line);
            }
        }
        self.reader.finish(exit.code(), &mut self.transcript);
        let outcome =
            match self.transcript.abandoned.take().map(Err).or(self.transcript.outcome.take()) {
                Some(outcome) => outcome.and_then(|reply| self.usable(reply)),
                None if exit.success() => self.salvage(&versions()),
                None => Err(self.unexplained(exit, versions)),
            };
        let Transcript { usage, warnings, log, .. } = self.transcript;
        (Call { exit_code: exit.code(), duration: exit.duration, usage, warnings, outcome }, log)
    }

    /// A writer's work is in the tree, so one that did some need not say anything.
    fn usable(&self, reply: String) -> Result<String, Failure> {
        if reply.trim().is_empty() && !(self.role.edits_files() && self.transcript.has_used_tools) {
            return Err(Failure::new(FailureKind::UnusableReply, "its reply is empty"));
        }
        Ok(reply)
    }

    fn salvage(&mut self, versions: &str) -> Result<String, Failure> {
        let what = format!("its output is not in the format that Karajan knows ({versions})");
        let text = Some(std::mem::take(&mut self.transcript.last_text))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| self.loose_text.text().trim().to_owned());
        if text.is_empty() {
            return Err(Failure::new(FailureKind::UnusableReply, what));
        }
        self.transcript.warn(&format!("{what}, so its last text was taken for the reply"));
        Ok(text)
    }

    fn unexplained(&mut self, exit: Exit, versions: &dyn Fn() -> String) -> Failure {
        let errors = self.last_errors.text();
        match (exit.ending, self.transcript.retrying.take()) {
            // It is sleeping off an error, for as long as the server asked.
            (Ending::Idle, Some((failure, _))) => failure,
            (Ending::Exited(_), _) => {
                let words = if errors.trim().is_empty() { self.loose_text.text() } else { errors };
                let last_lines: Vec<&str> = words.trim().lines().rev().take(3).collect();
                let message = watch::failure_of(exit, &words).message;
                match FailureKind::of_error(&last_lines.join("\n"), None) {
                    FailureKind::Crash => {
                        Failure::new(FailureKind::Crash, format!("{message} ({})", versions()))
                    }
                    kind => Failure::new(kind, message),
                }
            }
            _ => watch::failure_of(exit, &errors),
        }
    }
}

/// The model's words in an event of unknown shape. Never the echo of the prompt, which shows what
/// an approval looks like, nor a tool's output.
fn text_within(value: &Value) -> Option<&str> {
    let is_not_the_models = ["type", "role"]
        .iter()
        .filter_map(|key| value[key].as_str())
        .any(|label| ["user", "tool", "system"].iter().any(|other| label.contains(other)));
    match value {
        Value::Object(_) if is_not_the_models => None,
        Value::Object(fields) => ["result", "response", "text", "content"]
            .iter()
            .find_map(|key| value[key].as_str())
            .or_else(|| fields.values().find_map(text_within)),
        Value::Array(items) => items.iter().rev().find_map(text_within),
        _ => None,
    }
}
