//! One call of a built-in CLI: its output, line by line, through the CLI's reader to an outcome.

use serde_json::Value;

use super::clis::{Cli, Reader};
use super::launch::Launch;
use super::salvage::Salvage;
use super::transcript::Transcript;
use super::watch::{self, LAST_WORDS, Listener, OutputLines};
use super::{Call, Failure, FailureKind, Request, spending};
use crate::config::Role;
use crate::error::Result;
use crate::process::{Ending, Exit, Flow, Stream, Tail};
use crate::text;

/// Many times what a model can write in one reply. Longer lines are the output of its tools.
const EVENT_LIMIT: usize = 8 << 20;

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
    session.allows_extra_usage = launch.settings.allow_extra_usage;
    launch.warnings.iter().for_each(|warning| session.transcript.warn(warning));
    let has_announced_key = (cli.billed_key)(&launch.command.env).is_some();
    let start = crate::process::Moment::now();
    let ended = watch::run(&launch.command.stdin_from(&prompt), request, &mut session);
    // The call is paid for by now, so nothing but the lack of a reply may fail it.
    if let Err(error) = launch.litter.iter().try_for_each(|litter| litter.clear(request.root)) {
        session.transcript.warn(&format!("could not clear what {} left: {error}", cli.name));
    }
    if let Some(source) = session.transcript.spending.key_source.take()
        && !has_announced_key
    {
        session.transcript.warn(&spending::own_key_notice(cli.name, &source));
    }
    let (exit, stderr) = match ended {
        // It had given its reply, and was only slow to exit.
        Err(error) if error.is_interrupt() && matches!(session.transcript.outcome, Some(Ok(_))) => {
            (Exit { ending: Ending::Stopped, duration: start.elapsed() }, String::new())
        }
        ended => ended?,
    };
    let (mut call, rest_of_log) = session.finish(exit, versions);
    request.log.write(text::printable(&rest_of_log).as_bytes())?;
    if let Ok(reply) = &mut call.outcome {
        reply.drain(..reply.ceil_char_boundary(reply.len().saturating_sub(request.reply_limit)));
    }
    Ok(Call { stderr, ..call })
}

pub struct Session {
    pub allows_extra_usage: bool,
    name: &'static str,
    role: Role,
    reader: Box<dyn Reader>,
    transcript: Transcript,
    lines: OutputLines,
    stderr: Tail,
    /// The end of what stdout had beside events.
    plain_stdout: Tail,
    salvage: Salvage,
}

impl Listener for Session {
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
        if stream == Stream::Stderr {
            self.stderr.push(bytes);
        }
        for line in self.lines.push(stream, bytes) {
            self.read(stream, &line);
        }
        *log = std::mem::take(&mut self.transcript.log);
        match (&self.transcript.abandoned, &self.transcript.outcome) {
            (Some(_), _) => Flow::Stop,
            (None, Some(_)) => Flow::Done,
            (None, None) if self.must_stop_spending() => Flow::Stop,
            (None, None) => Flow::Continue,
        }
    }
}

impl Session {
    pub fn new(cli: &Cli, role: Role) -> Self {
        Self {
            allows_extra_usage: false,
            name: cli.name,
            role,
            reader: (cli.reader)(role),
            transcript: Transcript::default(),
            lines: OutputLines::new(EVENT_LIMIT),
            stderr: Tail::new(LAST_WORDS),
            plain_stdout: Tail::new(LAST_WORDS),
            salvage: Salvage::new(),
        }
    }

    /// Paid extra usage as the usage limit that it counts as, unless the user allows it.
    fn limit_reached(&self) -> Option<Failure> {
        let extra_usage = self.transcript.spending.extra_usage.filter(|_| !self.allows_extra_usage);
        extra_usage.map(|it| it.as_limit(self.name))
    }

    fn must_stop_spending(&self) -> bool {
        self.transcript.spending.has_more_requests && self.limit_reached().is_some()
    }

    fn read(&mut self, stream: Stream, line: &str) {
        if stream == Stream::Stderr {
            self.reader.stderr(line, &mut self.transcript);
        } else if let Some(event) = as_event(line) {
            self.reader.event(&event, &mut self.transcript);
            self.salvage.event(&event);
        } else {
            self.reader.stdout(line, &mut self.transcript);
            self.salvage.line(line);
            self.plain_stdout.push(format!("{line}\n").as_bytes());
        }
    }

    /// The call, and what is still to be logged.
    pub fn finish(mut self, exit: Exit, versions: &dyn Fn() -> String) -> (Call, String) {
        for (stream, line) in self.lines.finish() {
            self.read(stream, &line);
        }
        self.reader.finish(exit.code(), &mut self.transcript);
        let mut limit_reached = self.limit_reached();
        // A reply that came before the CLI could be stopped is paid for, and is kept.
        if exit.ending == Ending::Stopped
            && !matches!(self.transcript.outcome, Some(Ok(_)))
            && let Some(limit) = limit_reached.take()
        {
            self.transcript.fail(limit);
        }
        if let Some(limit) = &limit_reached {
            self.transcript
                .warn(&format!("{} is at its usage limit: {}", self.name, limit.message));
        } else if self.allows_extra_usage && self.transcript.spending.extra_usage.is_some() {
            self.transcript.warn(&format!("{} is billing paid extra usage", self.name));
        }
        let outcome = match (self.transcript.abandoned.take(), self.transcript.outcome.take()) {
            (Some(failure), _) | (None, Some(Err(failure))) => Err(failure),
            (None, Some(Ok(reply))) => self.usable(reply),
            (None, None) if exit.success() => self.guess_reply(&versions()),
            (None, None) => Err(self.unexplained(exit, versions)),
        };
        let (call, log) = self.transcript.into_call(exit, outcome);
        (Call { limit_reached, ..call }, log)
    }

    /// A writer's work is in the tree, so one that did some need not say anything.
    fn usable(&self, reply: String) -> Result<String, Failure> {
        if reply.trim().is_empty() && !(self.role.edits_files() && self.transcript.has_used_tools) {
            return Err(Failure::new(FailureKind::UnusableReply, "its reply is empty"));
        }
        Ok(reply)
    }

    fn guess_reply(&mut self, versions: &str) -> Result<String, Failure> {
        let what = format!("its output is not in the format that Karajan knows ({versions})");
        let text = match self.transcript.last_text.as_str() {
            "" => self.salvage.text(),
            text => text.to_owned(),
        };
        if text.is_empty() {
            return Err(Failure::new(FailureKind::UnusableReply, what));
        }
        self.transcript.warn(&format!("{what}, so its last text was taken for the reply"));
        Ok(text)
    }

    fn unexplained(&mut self, exit: Exit, versions: &dyn Fn() -> String) -> Failure {
        // It was sleeping off an error, for as long as the server asked.
        if exit.ending == Ending::Idle
            && let Some((failure, _)) = self.transcript.retrying.take()
        {
            return failure;
        }
        let stderr = self.stderr.text();
        if exit.code().is_none() {
            return watch::failure_of(exit, &stderr);
        }
        // Never the text of an event: the model may well have been talking about logins or limits.
        let words = if stderr.trim().is_empty() { self.plain_stdout.text() } else { stderr };
        match watch::failure_told_by(exit, &words) {
            Failure { kind: kind @ FailureKind::Crash, message, .. } => {
                Failure::new(kind, format!("{message} ({})", versions()))
            }
            failure => failure,
        }
    }
}

fn as_event(line: &str) -> Option<Value> {
    serde_json::from_str::<Value>(line).ok().filter(|json| json["type"].is_string())
}
