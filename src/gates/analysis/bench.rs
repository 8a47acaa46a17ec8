//! Where one check runs on one tree: starts its programs, logs them, and tidies what they say.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::{Component, PathBuf};
use std::time::Duration;

use serde::de::DeserializeOwned;

use super::change::{Folder, Side};
use super::finding::{Remark, line_source};
use crate::error::{Error, Result};
use crate::gates::secrets;
use crate::process::{Command, Ending, Environment, Flow, Observer, Stream};
use crate::text;
use crate::workspace::{TreeId, Workspace};

const LARGEST_REPORT: usize = 256 << 20;
const LOGGED_OUTPUT: usize = 64 << 10;
const QUOTED_OUTPUT: usize = 800;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_RULE: usize = 200;
/// Keeps a command line well within what the system allows.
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
        // A scanner's report quotes the code that it objects to, which may be a password.
        let report = if self.logs_report { stdout.as_str() } else { "" };
        let shown = [report, &stderr].map(|it| text::excerpt(&secrets::redact(it), LOGGED_OUTPUT));
        self.log(format!("{ending}\n{}", shown.join("\n").trim()).trim_end())?;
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
    pub fn settle(&self, remarks: &mut [Remark]) {
        let mut files: HashMap<String, Vec<String>> = HashMap::new();
        for remark in remarks {
            remark.rule = text::headline(&self.tidy(&remark.rule), LONGEST_RULE);
            remark.message = self.tidy(&remark.message);
            remark.file = remark.file.take().and_then(|file| locate(&self.folder, &file));
            let (Some(file), Some(line)) = (&remark.file, remark.line) else {
                remark.line = None;
                continue;
            };
            let lines = files.entry(file.clone()).or_insert_with(|| {
                let path = self.folder.root.join(file);
                let content = path.is_file().then(|| text::read(&path).ok()).flatten();
                content.unwrap_or_default().lines().map(String::from).collect()
            });
            let source = usize::try_from(line - 1).ok().and_then(|index| lines.get(index));
            remark.source = line_source(source.map_or("", String::as_str));
        }
    }

    fn conceal(&self, words: &str) -> String {
        self.without_token(&secrets::redact(words))
    }

    fn without_token(&self, words: &str) -> String {
        self.gate.token.map_or_else(|| words.into(), |token| words.replace(token, secrets::MASK))
    }
}

/// The path from the root, if the file is inside it.
pub(super) fn locate(folder: &Folder, file: &str) -> Option<String> {
    let mut path = PathBuf::new();
    for part in folder.absolute().join(file).components() {
        if part == Component::ParentDir {
            path.pop();
        } else {
            path.push(part);
        }
    }
    Some(path.strip_prefix(folder.root).ok()?.to_string_lossy().into_owned())
}

#[derive(Debug, Clone, Default)]
pub(super) struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// `codes` are those with which the tool says that it did its work.
    pub fn expect_code(&self, codes: &[i32]) -> Result<&Self> {
        if codes.contains(&self.code) { Ok(self) } else { Err(self.failure()) }
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.stdout).map_err(|error| self.unreadable(error))
    }

    pub fn failure(&self) -> Error {
        Error::failed(format!("it exited with code {}{}", self.code, self.last_words()))
    }

    pub fn unreadable(&self, cause: impl Display) -> Error {
        if self.stdout.trim().is_empty() {
            let (code, words) = (self.code, self.last_words());
            return Error::failed(format!("it exited with code {code} and no report{words}"));
        }
        Error::failed(format!("its report cannot be read ({cause}){}", self.last_words()))
    }

    fn last_words(&self) -> String {
        let said = [&self.stderr, &self.stdout].into_iter().find(|it| !it.trim().is_empty());
        // Redacted before it is cut: half a secret would not be recognised.
        let quote = |said: &String| text::excerpt(&secrets::redact(said), QUOTED_OUTPUT);
        said.map(|said| format!(":\n{}", quote(said))).unwrap_or_default()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_given_from_the_root_or_not_at_all() {
        let folder = Folder::on_disk(std::path::Path::new("/project"), std::path::Path::new("web"));
        for (file, expected) in [
            ("/project/a.py", Some("a.py")),
            ("./src/a.js", Some("web/src/a.js")),
            ("../lib/./a.js", Some("lib/a.js")),
            ("../../a.js", None),
            ("/project-two/a.py", None),
        ] {
            assert_eq!(locate(&folder, file).as_deref(), expected, "{file}");
        }
    }
}
