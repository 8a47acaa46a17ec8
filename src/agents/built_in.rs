//! One call of a built-in CLI: its output, line by line, through the CLI's reader to an outcome.

use std::cell::RefCell;

use serde_json::Value;

use super::clis::{AgentCli, OutputReader};
use super::file_watcher::FileWatcher;
use super::launch::Launch;
use super::sessions::CallSession;
use super::transcript::Transcript;
use super::watch::{self, OutputLines, QUOTED_OUTPUT};
use super::{CallRequest, CallResult, Failure, FailureKind, billing, reply_guess};
use crate::config::Role;
use crate::error::Result;
use crate::process::{Command, Ending, Exit, Flow, Moment, Stream, Tail};
use crate::text;

/// The longest line of stdout that is read, in bytes. It is many times what a model can write in
/// one reply, so a longer line is the output of a tool.
const EVENT_LIMIT: usize = 8 << 20;

/// Makes one call of a built-in CLI. `versions` says which version ran and which was tested. It
/// starts a process, so it is called only for a message that needs it.
pub fn call(
    cli: &AgentCli,
    mut launch: Launch,
    request: &mut CallRequest,
    versions: &dyn Fn() -> String,
) -> Result<CallResult> {
    launch.escape_commands();
    (cli.prepare)(&mut launch, request)?;
    if let Some(model) = launch.model {
        launch.option("--model", model);
    }
    launch.args(&launch.settings.args);
    launch.args(launch.last_args.clone());
    let prompt = launch.file("prompt.md", &launch.prompt)?;

    let mut cli_call = CliCall::new(cli, request.role);
    cli_call.allows_extra_usage = launch.settings.allow_extra_usage;
    cli_call.continued_session = launch.session.continued().map(str::to_owned);
    launch.warnings.iter().for_each(|warning| cli_call.transcript.warn(warning));
    let has_announced_key = (cli.billed_key)(&launch.command.env).is_some();
    let start = Moment::now();
    let command = launch.command.stdin_from(&prompt);
    cli_call.file_watchers = launch.file_watchers;
    let (mut cli_call, ended) = cli_call.run(&command, request, launch.session);
    // The call is paid for by now, so nothing but the lack of a reply may fail it.
    if let Err(error) = launch.insertions.iter().try_for_each(|it| it.remove(request.root)) {
        cli_call.transcript.warn(&format!("could not clear what {} left: {error}", cli.name));
    }
    if let Some(source) = cli_call.transcript.billing.key_source.take()
        && !has_announced_key
    {
        cli_call.transcript.warn(&billing::own_key_notice(cli.name, &source));
    }
    let (exit, stderr) = match ended {
        // The CLI had given its reply before the interrupt, and was only slow to exit.
        Err(error)
            if error.is_interrupt() && matches!(cli_call.transcript.outcome, Some(Ok(_))) =>
        {
            (Exit { ending: Ending::Stopped, duration: start.elapsed() }, String::new())
        }
        ended => ended?,
    };
    let (mut call, rest_of_log) = cli_call.finish(exit, versions);
    request.log.write(text::printable(&rest_of_log).as_bytes())?;
    if let Ok(reply) = &mut call.outcome {
        reply.drain(..reply.ceil_char_boundary(reply.len().saturating_sub(request.reply_limit)));
    }
    Ok(CallResult { stderr, ..call })
}

/// The state of one call of a built-in CLI while its output is read.
pub struct CliCall {
    /// Whether the user lets the CLI bill paid extra usage.
    pub allows_extra_usage: bool,
    /// The id of the session that the CLI was told to continue.
    continued_session: Option<String>,
    name: &'static str,
    role: Role,
    reader: Box<dyn OutputReader>,
    file_watchers: Vec<Box<dyn FileWatcher>>,
    transcript: Transcript,
    lines: OutputLines,
    stderr: Tail,
    /// The end of the lines on stdout that were not events.
    plain_stdout: Tail,
    /// The text of the last event that had any, and the plain lines after it. It serves as the
    /// reply if the CLI has changed its format.
    guessed_reply: Tail,
}

impl CliCall {
    /// Runs the CLI, and follows its output and its files. Returns the exit and the end of stderr.
    fn run(
        self,
        command: &Command,
        request: &mut CallRequest,
        session: &CallSession,
    ) -> (Self, Result<(Exit, String)>) {
        let call = RefCell::new(self);
        let mut listen = |stream: Stream, bytes: &[u8], log: &mut String| {
            let flow = call.borrow_mut().listen(stream, bytes, log);
            session.note_id(call.borrow().transcript.session_id.as_deref());
            flow
        };
        let is_abandoned = || {
            let Self { file_watchers, transcript, .. } = &mut *call.borrow_mut();
            file_watchers.iter_mut().for_each(|it| it.poll(transcript));
            transcript.abandoned.is_some()
        };
        let ended = watch::run_until(command, request, &mut listen, &is_abandoned);
        let mut call = call.into_inner();
        call.file_watchers.iter_mut().for_each(|it| it.finish(&mut call.transcript));
        (call, ended)
    }

    /// Takes a piece of the CLI's output. See [`watch::Listener`].
    pub fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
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

    /// A call that has read nothing yet.
    pub fn new(cli: &AgentCli, role: Role) -> Self {
        Self {
            allows_extra_usage: false,
            continued_session: None,
            name: cli.name,
            role,
            reader: (cli.reader)(role),
            file_watchers: Vec::new(),
            transcript: Transcript::default(),
            lines: OutputLines::new(EVENT_LIMIT),
            stderr: Tail::new(QUOTED_OUTPUT),
            plain_stdout: Tail::new(QUOTED_OUTPUT),
            guessed_reply: Tail::default(),
        }
    }

    /// The usage limit that paid extra usage counts as, unless the user allows that usage.
    fn limit_reached(&self) -> Option<Failure> {
        let extra_usage = self.transcript.billing.extra_usage.filter(|_| !self.allows_extra_usage);
        extra_usage.map(|it| it.as_limit(self.name))
    }

    /// Whether the CLI is about to send a paid request that the user has not allowed.
    fn must_stop_spending(&self) -> bool {
        self.transcript.billing.has_more_requests && self.limit_reached().is_some()
    }

    fn read(&mut self, stream: Stream, line: &str) {
        if stream == Stream::Stderr {
            self.reader.stderr(line, &mut self.transcript);
        } else if let Ok(event) = serde_json::from_str::<Value>(line)
            && self.reader.is_event(&event)
        {
            self.reader.event(&event, &mut self.transcript);
            // In any other session, the model would have the new message without the task.
            let ids = self.continued_session.as_ref().zip(self.transcript.session_id.as_ref());
            if ids.is_some_and(|(wanted, opened)| wanted != opened) {
                self.transcript
                    .abandon(Failure::new(FailureKind::Crash, "it opened another session"));
            }
            if let Some(text) = reply_guess::text_within(&event) {
                self.guessed_reply = Tail::default();
                self.guessed_reply.push(text.as_bytes());
            }
        } else {
            self.reader.stdout(line, &mut self.transcript);
            self.guessed_reply.push(format!("\n{line}").as_bytes());
            self.plain_stdout.push(format!("{line}\n").as_bytes());
        }
    }

    /// Returns the finished call, and the text that has not been logged yet.
    pub fn finish(mut self, exit: Exit, versions: &dyn Fn() -> String) -> (CallResult, String) {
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
        } else if self.allows_extra_usage && self.transcript.billing.extra_usage.is_some() {
            self.transcript.warn(&format!("{} is billing paid extra usage", self.name));
        }
        let outcome = match (self.transcript.abandoned.take(), self.transcript.outcome.take()) {
            (Some(failure), _) | (None, Some(Err(failure))) => Err(failure),
            (None, Some(Ok(reply))) => self.usable(reply),
            (None, None) if exit.success() => self.guess_reply(&versions()),
            (None, None) => Err(self.unexplained(exit, versions)),
        };
        let (call, log) = self.transcript.into_call(exit, outcome);
        (CallResult { limit_reached, ..call }, log)
    }

    /// Refuses an empty reply, except from a writing role that used tools, whose work is in the
    /// tree.
    fn usable(&self, reply: String) -> Result<String, Failure> {
        if reply.trim().is_empty() && !(self.role.edits_files() && self.transcript.has_used_tools) {
            return Err(Failure::unusable("its reply is empty"));
        }
        Ok(reply)
    }

    /// Takes the CLI's last text for the reply, when it succeeded without a result that Karajan
    /// knows.
    fn guess_reply(&mut self, versions: &str) -> Result<String, Failure> {
        let what = format!("its output is not in the format that Karajan knows ({versions})");
        let text = match self.transcript.last_text.as_str() {
            "" => self.guessed_reply.text().trim().to_owned(),
            text => text.to_owned(),
        };
        if text.is_empty() {
            return Err(Failure::unusable(what));
        }
        self.transcript.warn(&format!("{what}, so its last text was taken for the reply"));
        Ok(text)
    }

    /// The failure of a CLI that ended badly without giving an outcome.
    fn unexplained(&mut self, exit: Exit, versions: &dyn Fn() -> String) -> Failure {
        // The CLI was silent because it was waiting to retry, for as long as the server asked.
        if exit.ending == Ending::Idle
            && let Some((failure, _)) = self.transcript.retrying.take()
        {
            return failure;
        }
        let stderr = self.stderr.text();
        if exit.code().is_none() {
            return watch::exit_failure(exit, &stderr);
        }
        // The text of events is not searched, since the model may have been talking about logins or
        // limits.
        let words = if stderr.trim().is_empty() { self.plain_stdout.text() } else { stderr };
        match watch::classified_failure(exit, &words) {
            Failure { kind: kind @ FailureKind::Crash, message, .. } => {
                Failure::new(kind, format!("{message} ({})", versions()))
            }
            failure => failure,
        }
    }
}
