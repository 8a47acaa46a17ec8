//! Runs any program as an agent: the prompt goes to a file or stdin, and the reply comes from a
//! file or stdout.

use std::io::{self, Read, Seek, SeekFrom};

use super::launch::Launch;
use super::watch::{self, QUOTED_OUTPUT};
use super::{CallRequest, CallResult, Failure, FailureKind};
use crate::error::Result;
use crate::process::{Flow, Stream, Tail};
use crate::text;

/// The placeholder for the prompt's file. If no argument has it, the prompt goes to stdin.
const INPUT: &str = "{input}";
/// The placeholder for the reply's file. If no argument has it, stdout is the reply.
const OUTPUT: &str = "{output}";
/// The exit code by which a program reports a usage limit: `EX_TEMPFAIL` of sysexits.h.
const USAGE_LIMIT: i32 = 75;

/// Makes one call of the program, whose configured arguments are `args`.
pub fn call(mut launch: Launch, args: &[String], request: &mut CallRequest) -> Result<CallResult> {
    let input = launch.file("prompt.md", &launch.prompt)?;
    let output = launch.folder.join("reply.txt");
    let args: Vec<&String> = args.iter().chain(&launch.settings.args).collect();
    let is_used = |placeholder| args.iter().any(|arg| arg.contains(placeholder));
    launch.args(args.iter().map(|arg| {
        arg.replace(INPUT, &input.to_string_lossy()).replace(OUTPUT, &output.to_string_lossy())
    }));
    let command = if is_used(INPUT) { launch.command } else { launch.command.stdin_from(&input) };

    let mut stdout = Tail::new(request.reply_limit);
    let (exit, stderr) = watch::run(&command, request, &mut |stream, bytes, log| {
        if stream == Stream::Stdout {
            stdout.push(bytes);
        }
        log.push_str(&String::from_utf8_lossy(bytes));
        // Never `Done`: what looks like a final reply may be a quotation with more to come.
        Flow::Continue
    })?;
    let stdout = stdout.text();
    let failure = watch::exit_failure(exit, output_tail(&stderr, &stdout));
    let reply = if is_used(OUTPUT) {
        request.scratch_files().open(&output).and_then(|it| read_end(it, request.reply_limit))
    } else {
        Ok(stdout)
    };
    let unusable = |why: &str| Err(Failure::unusable(format!("exited with code 0, but {why}")));
    let outcome = match (exit.code(), reply) {
        (Some(0), Ok(reply)) if request.role.edits_files() || !reply.trim().is_empty() => Ok(reply),
        (Some(0), Ok(_)) => unusable("its reply is empty"),
        (Some(0), Err(error)) => unusable(&format!("wrote no reply to {OUTPUT}: {}", error.kind())),
        (Some(USAGE_LIMIT), _) => Err(Failure::new(FailureKind::UsageLimit, failure.message)),
        _ => Err(failure),
    };
    Ok(CallResult { stderr, ..CallResult::new(exit, outcome) })
}

/// The end of stderr, or the end of stdout if stderr is blank.
fn output_tail<'a>(stderr: &'a str, stdout: &'a str) -> &'a str {
    let end =
        |all: &'a str| &all[all.ceil_char_boundary(all.len().saturating_sub(QUOTED_OUTPUT))..];
    if end(stderr).trim().is_empty() { end(stdout) } else { end(stderr) }
}

/// Reads the last `limit` bytes of a file.
fn read_end(mut file: fs_err::File, limit: usize) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit as u64)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes))
}
