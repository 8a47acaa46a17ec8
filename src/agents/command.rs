//! Any program as an agent.

use std::path::Path;

use super::{Call, Failure, FailureKind, Request, Usage};
use crate::error::Result;
use crate::process::{Command, Deadlines, Ending, Flow, Observer, Stream, Tail};
use crate::text;

struct Output<'a> {
    request: Request<'a>,
    stdout: Tail,
    stderr: Tail,
}

impl Observer for Output<'_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        (self.request.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        self.request.log.write(bytes)?;
        match stream {
            Stream::Stdout => self.stdout.push(bytes),
            Stream::Stderr => self.stderr.push(bytes),
        }
        Ok(Flow::Continue)
    }
}

pub fn call(
    mut command: Command,
    args: &[String],
    folder: &Path,
    request: Request,
) -> Result<Call> {
    let (input, output) = (folder.join("prompt.md"), folder.join("reply.txt"));
    fs_err::write(&input, request.prompt)?;
    let names = |placeholder| args.iter().any(|arg| arg.contains(placeholder));
    command = command.args(args.iter().map(|arg| {
        arg.replace("{input}", &input.to_string_lossy())
            .replace("{output}", &output.to_string_lossy())
    }));
    if !names("{input}") {
        command = command.stdin_from(&input);
    }
    let deadlines = Deadlines { total: request.timeout, idle: Some(request.idle_timeout) };
    let mut seen =
        Output { stdout: Tail::new(request.reply_limit), stderr: Tail::new(2000), request };
    let exit = command.supervise(deadlines, &mut seen)?;
    let failure = |kind| Failure::new(kind, format!("{}\n{}", exit.ending, seen.stderr.text()));
    let outcome = match exit.ending {
        Ending::Exited(0) if names("{output}") => text::read(&output)
            .map_err(|error| Failure::new(FailureKind::UnusableReply, error.to_string())),
        Ending::Exited(0) => Ok(seen.stdout.text()),
        Ending::Exited(75) => Err(failure(FailureKind::UsageLimit)),
        Ending::TimedOut | Ending::Idle => Err(failure(FailureKind::Timeout)),
        _ => Err(failure(FailureKind::Crash)),
    };
    Ok(Call {
        exit_code: exit.code(),
        duration: exit.duration,
        usage: Usage::default(),
        warnings: Vec::new(),
        outcome,
    })
}
