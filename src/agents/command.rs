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

struct Output {
    stdout: Tail,
    stderr: Tail,
}

impl Listener for Output {
    fn listen(&mut self, stream: Stream, bytes: &[u8], log: &mut String) -> Flow {
        match stream {
            Stream::Stdout => self.stdout.push(bytes),
            Stream::Stderr => self.stderr.push(bytes),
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

    let mut seen = Output { stdout: Tail::new(request.reply_limit), stderr: Tail::new(LAST_WORDS) };
    let (exit, stderr) = watch::run(&command, request, &mut seen)?;
    let reply = if is_used(OUTPUT) {
        request.scratch_files().open(&output).and_then(|it| read_end(it, request.reply_limit))
    } else {
        Ok(seen.stdout.text())
    };
    let unusable = |why: String| Err(Failure::new(FailureKind::UnusableReply, why));
    let outcome = match (exit.code(), reply) {
        (Some(0), Ok(reply)) if request.role.edits_files() || !reply.trim().is_empty() => Ok(reply),
        (Some(0), Ok(_)) => unusable("exited with code 0, but its reply is empty".into()),
        (Some(0), Err(error)) => unusable(format!(
            "exited with code 0, but wrote no reply to {OUTPUT}: {}",
            error.kind()
        )),
        (Some(USAGE_LIMIT), _) => {
            let message = watch::failure_of(exit, &last_words(&seen)).message;
            Err(Failure::new(FailureKind::UsageLimit, message))
        }
        _ => Err(watch::failure_of(exit, &last_words(&seen))),
    };
    Ok(Call { stderr, ..Call::new(exit, outcome) })
}

fn last_words(output: &Output) -> String {
    let stderr = output.stderr.text();
    let words = if stderr.trim().is_empty() { output.stdout.text() } else { stderr };
    words[words.ceil_char_boundary(words.len().saturating_sub(LAST_WORDS))..].to_owned()
}

fn read_end(mut file: fs_err::File, limit: usize) -> io::Result<String> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(limit as u64)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes))
}
