//! One check on one tree: starts its programs, logs them and tidies their words.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::PoisonError;
use std::time::Duration;

use super::check::{Check, Method};
use super::diagnostic::{Diagnostic, line_source};
use super::folder::Folder;
use super::output::Output;
use super::{AnalysisRequest, exit_code, sarif, sonar};
use crate::config::{CheckFormat, Role};
use crate::error::{Error, Result};
use crate::process::{Command, Ending, Environment, Flow, Observer, Refusal, Stream};
use crate::secrets;
use crate::text;

const LARGEST_REPORT: usize = 256 << 20;
const LOGGED_OUTPUT: usize = 64 << 10;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_RULE: usize = 200;
const FILES_PER_COMMAND: usize = 1000;

/// The tree that a check runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CheckedTree {
    Base,
    New,
}

/// What an analyser is given to make one check, in one folder of one tree.
pub(super) struct CheckContext<'a> {
    pub request: &'a AnalysisRequest<'a>,
    pub check: &'a Check<'a>,
    pub side: CheckedTree,
    pub folder: Folder<'a>,
    /// The environment for programs that run in `folder`.
    pub env: Environment,
    /// The changed files that the tool reads, as paths from `folder`.
    pub files: Vec<PathBuf>,
}

impl CheckContext<'_> {
    /// Makes the check, and returns what it said.
    pub fn diagnostics(&self) -> Result<Vec<Diagnostic>> {
        let mut diagnostics = match self.check.method {
            Method::Tool(tool) => (tool.run)(self),
            Method::Command(check) => match check.format {
                CheckFormat::Sarif => sarif::parse(&self.run(self.shell(&check.command))?),
                CheckFormat::ExitCode => exit_code::run(self, &check.command),
            },
            Method::Sonar(settings) => sonar::run(self, settings),
        }?;
        self.place(&mut diagnostics);
        Ok(diagnostics)
    }

    /// How long one program may run.
    pub fn timeout(&self) -> Duration {
        let role = if self.check.is_security { Role::Security } else { Role::Quality };
        self.request.config.limits.timeout_for(role)
    }

    /// A known tool's command, to add arguments to.
    pub fn command(&self) -> Command {
        self.command_of(&self.check.words)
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
        self.check
            .words
            .iter()
            .any(|word| word.split('=').next().is_some_and(|it| options.contains(&it)))
    }

    /// Fails unless the program exits by itself.
    pub fn run(&self, command: Command) -> Result<Output> {
        let words = std::iter::once(&command.program).chain(&command.args);
        let line = shell_words::join(words.map(|word| word.to_string_lossy()));
        self.log(&format!("$ {line}"))?;
        let mut collector =
            Collector { on_start: self.request.on_start, stdout: Vec::new(), stderr: Vec::new() };
        let ending = command.supervise(self.timeout(), &mut collector)?.ending;
        let stdout = self.without_token(&String::from_utf8_lossy(&collector.stdout));
        let stderr = self.without_token(&String::from_utf8_lossy(&collector.stderr));
        // A known scanner quotes the code that it objects to, which may be a password.
        let is_scanner = self.check.is_security && matches!(self.check.method, Method::Tool(_));
        let report = if is_scanner { "" } else { stdout.as_str() };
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
        let side = if self.side == CheckedTree::Base { ", on the base" } else { "" };
        let entry = format!("[{}{side}] {}", self.check.name, self.conceal(entry));
        let log = &self.request.logs[usize::from(self.check.is_security)];
        log.lock().unwrap_or_else(PoisonError::into_inner).line(&entry)
    }

    /// Makes a tool's words fit for a report, and the same wherever the workspace is.
    pub fn tidy(&self, words: &str) -> String {
        let root = format!("{}/", self.folder.root.display());
        text::excerpt(&self.conceal(&text::printable(words)).replace(&root, ""), LONGEST_MESSAGE)
    }

    /// Gives each diagnostic its path from the root and the text of its line.
    fn place(&self, diagnostics: &mut [Diagnostic]) {
        let mut files: HashMap<String, Vec<String>> = HashMap::new();
        for diagnostic in diagnostics {
            diagnostic.rule = text::headline(&self.tidy(&diagnostic.rule), LONGEST_RULE);
            diagnostic.message = self.tidy(&diagnostic.message);
            diagnostic.file = diagnostic.file.take().and_then(|file| self.folder.locate(&file));
            let (Some(file), Some(line)) = (&diagnostic.file, diagnostic.line) else {
                diagnostic.line = None;
                continue;
            };
            let lines = files.entry(file.clone()).or_insert_with(|| {
                let content = self.request.workspace.files().read_text(file);
                content.unwrap_or_default().lines().map(String::from).collect()
            });
            let source = usize::try_from(line - 1).ok().and_then(|index| lines.get(index));
            diagnostic.source =
                line_source(&secrets::mask_values(source.map_or("", String::as_str)));
        }
    }

    fn conceal(&self, words: &str) -> String {
        self.without_token(&secrets::redact(words))
    }

    /// Hides SonarQube's token, which has no fixed form by which the secret scan would know it.
    fn without_token(&self, words: &str) -> String {
        let token = self.request.config.quality.sonar.as_ref().and_then(sonar::token);
        token.map_or_else(|| words.into(), |token| words.replace(&token, secrets::MASK))
    }
}

/// Keeps what a program prints, up to the size of the largest report.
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
