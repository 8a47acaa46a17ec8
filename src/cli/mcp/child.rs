//! Runs one of Karajan's commands with `--json`, as a supervised child.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::process::{Command, Exit, Flow, Lines, Observer, Stream, Tail};

const OUTPUT_LIMIT: usize = 64 << 20;
const PROGRESS_LINE_LIMIT: usize = 4 << 10;

/// The context of one tool call: the folder to run commands in, and the link to the client.
pub struct ToolCallContext<'a> {
    pub dir: &'a Path,
    pub is_cancelled: &'a dyn Fn() -> bool,
    /// Is called with each line that the command would show a person.
    pub on_progress: &'a dyn Fn(String),
}

/// What a command printed, and how it ended.
pub struct CommandOutput {
    pub exit: Exit,
    /// The JSON values on stdout: one for most commands, and one for each event of `run` and
    /// `resume`.
    pub values: Vec<Value>,
    /// The end of stderr, for the error if the command gave no result.
    stderr_tail: String,
}

impl ToolCallContext<'_> {
    /// Runs this program with `--json` and the arguments, and with any `input` on stdin.
    pub fn karajan(&self, args: &[String], input: Option<&str>) -> Result<CommandOutput> {
        let mut command = Command::karajan(self.dir)?.env("NO_COLOR", "1").arg("--json").args(args);
        let file = input.map(|_| tempfile::NamedTempFile::new()).transpose()?;
        if let Some((file, input)) = file.as_ref().zip(input) {
            file.as_file().write_all(input.as_bytes())?;
            command = command.stdin_from(file.path());
        }
        let mut output = OutputCollector {
            call: self,
            stdout: Tail::new(OUTPUT_LIMIT),
            stderr: Tail::new(PROGRESS_LINE_LIMIT),
            progress: Lines::new(PROGRESS_LINE_LIMIT),
        };
        // The command has its own time limits.
        let exit = command.supervise(Duration::MAX, &mut output)?;
        let stdout = output.stdout.text();
        let values = serde_json::Deserializer::from_str(&stdout).into_iter().map_while(Result::ok);
        Ok(CommandOutput { exit, values: values.collect(), stderr_tail: output.stderr.text() })
    }
}

impl CommandOutput {
    /// The last event with this name that the command printed.
    pub fn event(&self, name: &str) -> Option<&Value> {
        self.values.iter().rfind(|value| value["event"] == name)
    }

    /// The last value, or the error that the command gave in its place.
    pub fn result(&self) -> Result<&Value> {
        if let Some(event) = self.event("error") {
            let mut error = Error::failed(event["error"].as_str().unwrap_or_default());
            error.hint = event["hint"].as_str().map(str::to_owned);
            return Err(error);
        }
        self.values.last().filter(|_| self.exit.code().is_some()).ok_or_else(|| {
            Error::failed(format!("karajan {}: {}", self.exit.ending, self.stderr_tail.trim()))
        })
    }
}

/// The observer that keeps a command's output, and passes on its lines of progress.
struct OutputCollector<'a> {
    call: &'a ToolCallContext<'a>,
    stdout: Tail,
    stderr: Tail,
    progress: Lines,
}

impl Observer for OutputCollector<'_> {
    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        if stream == Stream::Stdout {
            self.stdout.push(bytes);
            return Ok(Flow::Continue);
        }
        self.stderr.push(bytes);
        for line in self.progress.push(bytes) {
            // The padding is dropped, since it only lines up columns on a terminal.
            let words: Vec<&str> = line.split_whitespace().collect();
            if !words.is_empty() {
                (self.call.on_progress)(words.join(" "));
            }
        }
        Ok(Flow::Continue)
    }

    fn is_cancelled(&self) -> bool {
        (self.call.is_cancelled)()
    }
}
