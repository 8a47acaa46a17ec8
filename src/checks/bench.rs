//! The workbench of one check on one tree: starts its programs, logs them and tidies their words.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use super::change::Side;
use super::folder::Folder;
use super::output::Output;
use super::remark::{Remark, line_source};
use crate::error::{Error, Result};
use crate::process::{Command, Ending, Environment, Flow, Observer, Refusal, Stream};
use crate::secrets;
use crate::text;
use crate::workspace::{TreeId, Workspace};

const LARGEST_REPORT: usize = 256 << 20;
const LOGGED_OUTPUT: usize = 64 << 10;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_RULE: usize = 200;
const FILES_PER_COMMAND: usize = 1000;

/// What the checks of one gate share.
pub(super) struct Gate<'a> {
    pub log: &'a (dyn Fn(&str) -> Result<()> + Sync),
    pub timeout: Duration,
    pub on_start: &'a (dyn Fn(u32) + Sync),
    /// SonarQube's. It has no fixed form, so the secret scan would not know it.
    pub token: Option<&'a str>,
}

pub(super) struct Bench<'a> {
    pub name: &'a str,
    pub gate: &'a Gate<'a>,
    pub workspace: &'a Workspace,
    pub base: &'a TreeId,
    pub side: Side,
    pub folder: Folder<'a>,
    pub env: Environment,
    /// A known tool's command line, with the user's arguments.
    pub words: &'a [String],
    /// The changed files that the tool reads, from the folder.
    pub files: Vec<PathBuf>,
    /// Not a known scanner's: it quotes the code that it objects to, which may be a password.
    pub logs_report: bool,
}

impl Bench<'_> {
    /// A known tool's command, to add arguments to.
    pub fn command(&self) -> Command {
        self.command_of(self.words)
    }

    pub fn command_of(&self, words: &[String]) -> Command {
        let program = words.first().map_or("", String::as_str);
        Command::new(program, &self.folder.absolute()).args(words.iter().skip(1)).envs(&self.env)
    }

    /// The files, in as many parts as it takes to fit on a command line.
    pub fn batches(&self) -> impl Iterator<Item = &[PathBuf]> {
        self.files.chunks(FILES_PER_COMMAND)
    }

    pub fn shell(&self, script: &str) -> Command {
        Command::shell(script, &self.folder.absolute()).envs(&self.env)
    }

    /// Whether the command line has one of these options already.
    pub fn has_option(&self, options: &[&str]) -> bool {
        self.words.iter().any(|word| word.split('=').next().is_some_and(|it| options.contains(&it)))
    }

    /// Fails unless the program exits by itself.
    pub fn run(&self, command: Command) -> Result<Output> {
        let words = std::iter::once(&command.program).chain(&command.args);
        let line = shell_words::join(words.map(|word| word.to_string_lossy()));
        self.log(&format!("$ {line}"))?;
        let mut collector =
            Collector { on_start: self.gate.on_start, stdout: Vec::new(), stderr: Vec::new() };
        let ending = command.supervise(self.gate.timeout, &mut collector)?.ending;
        let stdout = self.without_token(&String::from_utf8_lossy(&collector.stdout));
        let stderr = self.without_token(&String::from_utf8_lossy(&collector.stderr));
        let report = if self.logs_report { stdout.as_str() } else { "" };
        let shown = [report, &stderr].map(|it| text::excerpt(&secrets::redact(it), LOGGED_OUTPUT));
        self.log(format!("{ending}\n{}", shown.join("\n").trim()).trim_end())?;
        // A tool that still wrote its report has only grumbled.
        let is_failure =
            ending != Ending::Exited(0) && !stdout.trim_start().starts_with(['{', '[']);
        let refusal = is_failure.then(|| command.env.refusal_in(&format!("{stdout}\n{stderr}")));
        if let Some(refusal) = refusal.flatten().filter(Refusal::is_certain) {
            return Err(Error::failed(refusal.with_remedy()));
        }
        match ending {
            Ending::Exited(code) => Ok(Output { code, stdout, stderr }),
            Ending::Stopped => Err(Error::failed("it printed more than can be read")),
            _ => Err(Error::failed(format!("it {ending}"))),
        }
    }

    pub fn log(&self, entry: &str) -> Result<()> {
        let side = if self.side == Side::Base { ", on the base" } else { "" };
        let entry = format!("[{}{side}] {}", self.name, self.conceal(entry));
        (self.gate.log)(&entry)
    }

    /// Makes a tool's words fit for a report, and the same wherever the workspace is.
    pub fn tidy(&self, words: &str) -> String {
        let root = format!("{}/", self.folder.root.display());
        text::excerpt(&self.conceal(&text::printable(words)).replace(&root, ""), LONGEST_MESSAGE)
    }

    /// Gives each remark its path from the root and the text of its line.
    pub fn place(&self, remarks: &mut [Remark]) {
        let mut files: HashMap<String, Vec<String>> = HashMap::new();
        for remark in remarks {
            remark.rule = text::headline(&self.tidy(&remark.rule), LONGEST_RULE);
            remark.message = self.tidy(&remark.message);
            remark.file = remark.file.take().and_then(|file| self.folder.locate(&file));
            let (Some(file), Some(line)) = (&remark.file, remark.line) else {
                remark.line = None;
                continue;
            };
            let lines = files.entry(file.clone()).or_insert_with(|| {
                let content = self.workspace.files().read_text(file);
                content.unwrap_or_default().lines().map(String::from).collect()
            });
            let source = usize::try_from(line - 1).ok().and_then(|index| lines.get(index));
            remark.source = line_source(&secrets::mask_values(source.map_or("", String::as_str)));
        }
    }

    fn conceal(&self, words: &str) -> String {
        self.without_token(&secrets::redact(words))
    }

    fn without_token(&self, words: &str) -> String {
        self.gate.token.map_or_else(|| words.into(), |token| words.replace(token, secrets::MASK))
    }
}

struct Collector<'a> {
    on_start: &'a (dyn Fn(u32) + Sync),
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Observer for Collector<'_> {
    fn started(&mut self, pid: u32) -> Result<()> {
        (self.on_start)(pid);
        Ok(())
    }

    fn output(&mut self, stream: Stream, bytes: &[u8]) -> Result<Flow> {
        let kept = if stream == Stream::Stdout { &mut self.stdout } else { &mut self.stderr };
        if kept.len() > LARGEST_REPORT {
            return Ok(Flow::Stop);
        }
        kept.extend_from_slice(bytes);
        Ok(Flow::Continue)
    }
}
