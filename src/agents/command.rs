//! Any program as an agent.

use std::io::{self, Read, Seek, SeekFrom};

use super::launch::Launch;
use super::watch::{self, LAST_WORDS, Listener};
use super::{Call, Failure, FailureKind, Request};
use crate::error::Result;
use crate::process::{Flow, Stream, Tail};
use crate::text;

const INPUT: &str = "{input}";
const OUTPUT: &str = "{output}";
/// `EX_TEMPFAIL` of sysexits.h.
const USAGE_LIMIT: i32 = 75;

/// The listener that logs everything, and keeps the end of stdout as the reply.
struct PlainReply(Tail);

impl Listener for PlainReply {
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
        if stream == Stream::Stdout {
            self.0.push(bytes);
        }
        log.push_str(&String::from_utf8_lossy(bytes));
        // Never `Done`: what looks like a final reply may be a quotation with more to come.
        Flow::Continue
    }
}

pub fn call(mut launch: Launch, args: &[String], request: &mut Request) -> Result<Call> {
    let input = launch.file("prompt.md", &launch.prompt)?;
    let output = launch.folder.join("reply.txt");
    let args: Vec<&String> = args.iter().chain(&launch.settings.args).collect();
    let is_used = |placeholder| args.iter().any(|arg| arg.contains(placeholder));
    launch.args(args.iter().map(|arg| {
        arg.replace(INPUT, &input.to_string_lossy()).replace(OUTPUT, &output.to_string_lossy())
    }));
    let command = if is_used(INPUT) { launch.command } else { launch.command.stdin_from(&input) };

    let mut stdout = PlainReply(Tail::new(request.reply_limit));
    let (exit, stderr) = watch::run(&command, request, &mut stdout)?;
    let stdout = stdout.0.text();
    let failure = watch::failure_of(exit, last_words(&stderr, &stdout));
    let reply = if is_used(OUTPUT) {
        request.scratch_files().open(&output).and_then(|it| read_end(it, request.reply_limit))
    } else {
        Ok(stdout)
    };
    let unusable = |why: String| Err(Failure::new(FailureKind::UnusableReply, why));
    let outcome = match (exit.code(), reply) {
        (Some(0), Ok(reply)) if request.role.edits_files() || !reply.trim().is_empty() => Ok(reply),
        (Some(0), Ok(_)) => unusable("exited with code 0, but its reply is empty".into()),
        (Some(0), Err(error)) => unusable(format!(
            "exited with code 0, but wrote no reply to {OUTPUT}: {}",
            error.kind()
        )),
        (Some(USAGE_LIMIT), _) => Err(Failure::new(FailureKind::UsageLimit, failure.message)),
        _ => Err(failure),
    };
    Ok(Call { stderr, ..Call::new(exit, outcome) })
}

/// The end of stderr, or of stdout if there is nothing in that.
fn last_words<'a>(stderr: &'a str, stdout: &'a str) -> &'a str {
    let end = |all: &'a str| &all[all.ceil_char_boundary(all.len().saturating_sub(LAST_WORDS))..];
    if end(stderr).trim().is_empty() { end(stdout) } else { end(stderr) }
}

fn read_end(mut file: fs_err::File, limit: usize) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit as u64)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes))
}
