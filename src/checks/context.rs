//! One check on one tree: runs its programs, logs them, and makes their messages safe to show.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::Duration;

use super::diagnostic::{Diagnostic, line_source};
use super::{AnalysisRequest, Check, CheckMethod, Folder, Output, exit_code, sarif, sonar};
use crate::config::{CheckFormat, Role};
use crate::error::{Error, Result};
use crate::process::{Command, Ending, Environment, Flow, SandboxDenial, Stream};
use crate::{secrets, text};

/// The most bytes that a program may print on one stream before it is stopped.
const LARGEST_REPORT: usize = 256 << 20;
/// How many bytes of each stream go into the log.
const LOGGED_OUTPUT: usize = 64 << 10;
const LONGEST_MESSAGE: usize = 2000;
const LONGEST_RULE: usize = 200;
const FILES_PER_COMMAND: usize = 1000;

/// The tree that a check runs on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CheckedTree {
    /// The tree without the change.
    Base,
    /// The tree with the change.
    New,
}

/// What an analyser is given to make one check, in one folder of one tree.
pub(super) struct CheckContext<'a> {
    pub request: &'a AnalysisRequest<'a>,
    pub check: &'a Check<'a>,
    pub tree: CheckedTree,
    pub folder: Folder<'a>,
    /// The environment for programs that run in `folder`.
    pub env: Environment,
    /// The changed files that the tool reads, as paths from `folder`.
    pub files: Vec<PathBuf>,
}

impl CheckContext<'_> {
    /// Runs the check, and returns its diagnostics with their paths from the root.
    pub fn diagnostics(&self) -> Result<Vec<Diagnostic>> {
        let mut diagnostics = match self.check.method {
            CheckMethod::Analyser(tool) => (tool.run)(self),
            CheckMethod::Command(check) => match check.format {
                CheckFormat::Sarif => sarif::parse(&self.run(self.shell(&check.command))?),
                CheckFormat::ExitCode => exit_code::run(self, &check.command),
            },
            CheckMethod::Sonar(settings) => sonar::run(self, settings),
        }?;
        self.locate(&mut diagnostics);
        Ok(diagnostics)
    }

    /// How long one program may run.
    pub fn timeout(&self) -> Duration {
        let role = if self.check.is_security { Role::Security } else { Role::Quality };
        self.request.config.limits.timeout_for(role)
    }

    /// The command of a known analyser, to which arguments can be added.
    pub fn command(&self) -> Command {
        self.command_of(&self.check.argv)
    }

    /// A command that runs `argv` in the check's folder.
    pub fn command_of(&self, argv: &[String]) -> Command {
        self.command_in(self.folder.path, argv)
    }

    /// A command that runs `argv` in `dir`, which is a path from the repository's root.
    pub fn command_in(&self, dir: &Path, argv: &[String]) -> Command {
        let program = argv.first().map_or("", String::as_str);
        let dir = Folder { path: dir, ..self.folder }.absolute();
        Command::new(program, &dir).args(argv.iter().skip(1)).envs(&self.env)
    }

    /// Whether the user gave this linter `args`, which replace the project's own options.
    pub fn has_own_args(&self) -> bool {
        let settings = self.request.config.quality.tools.get(self.check.name);
        settings.is_some_and(|it| !it.args.is_empty())
    }

    /// The files, in batches that each fit on a command line.
    pub fn batches(&self) -> impl Iterator<Item = &[PathBuf]> {
        self.files.chunks(FILES_PER_COMMAND)
    }

    /// A command that runs a shell script in the check's folder.
    pub fn shell(&self, script: &str) -> Command {
        Command::shell(script, &self.folder.absolute()).envs(&self.env)
    }

    /// Whether the command line has one of these options already.
    pub fn has_option(&self, options: &[&str]) -> bool {
        let mut names = self.check.argv.iter().filter_map(|word| word.split('=').next());
        names.any(|name| options.contains(&name))
    }

    /// Runs a program, logs it, and returns its output. It fails if the program does not exit by
    /// itself, or if the sandbox made it fail.
    pub fn run(&self, command: Command) -> Result<Output> {
        let argv = std::iter::once(&command.program).chain(&command.args);
        self.log(&format!("$ {}", shell_words::join(argv.map(|word| word.to_string_lossy()))))?;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let collect = |stream: Stream, bytes: &[u8]| {
            let kept = stream.pick(&mut stdout, &mut stderr);
            if kept.len() > LARGEST_REPORT {
                return Ok(Flow::Stop);
            }
            kept.extend_from_slice(bytes);
            Ok(Flow::Continue)
        };
        let mut observer = (self.request.on_start, collect);
        let ending = command.supervise(self.timeout(), &mut observer)?.ending;
        let stdout = self.without_token(&String::from_utf8_lossy(&stdout));
        let stderr = self.without_token(&String::from_utf8_lossy(&stderr));
        // A known scanner's report is not logged: it quotes code, which may hold a password.
        let is_scanner =
            self.check.is_security && matches!(self.check.method, CheckMethod::Analyser(_));
        let report = if is_scanner { "" } else { stdout.as_str() };
        let shown = [report, &stderr].map(|it| text::excerpt(&secrets::redact(it), LOGGED_OUTPUT));
        self.log(format!("{ending}\n{}", shown.join("\n").trim()).trim_end())?;
        // If the tool still wrote its report, a permission error in its output did no harm.
        let is_failure =
            ending != Ending::Exited(0) && !stdout.trim_start().starts_with(['{', '[']);
        let denial = is_failure.then(|| command.env.denial_in(&format!("{stdout}\n{stderr}")));
        if let Some(denial) = denial.flatten().filter(SandboxDenial::is_certain) {
            return Err(Error::failed(denial.with_remedy()));
        }
        match ending {
            Ending::Exited(code) => Ok(Output { code, stdout, stderr }),
            Ending::Stopped => Err(Error::failed("it printed more than can be read")),
            _ => Err(Error::failed(format!("it {ending}"))),
        }
    }

    /// Writes an entry to the linters' or the scanners' log, with secrets hidden.
    pub fn log(&self, entry: &str) -> Result<()> {
        let tree = if self.tree == CheckedTree::Base { ", on the base" } else { "" };
        let entry = format!("[{}{tree}] {}", self.check.name, self.redact(entry));
        let log = &self.request.logs[usize::from(self.check.is_security)];
        log.lock().unwrap_or_else(PoisonError::into_inner).line(&entry)
    }

    /// Makes a tool's message fit for a report: short, printable, without secrets, and the same
    /// wherever the workspace is.
    pub fn sanitize(&self, message: &str) -> String {
        let root = format!("{}/", self.folder.root.display());
        text::excerpt(&self.redact(&text::printable(message)).replace(&root, ""), LONGEST_MESSAGE)
    }

    /// Gives each diagnostic its path from the root and the text of its line.
    fn locate(&self, diagnostics: &mut [Diagnostic]) {
        let mut files: HashMap<String, Vec<String>> = HashMap::new();
        for diagnostic in diagnostics {
            diagnostic.rule = text::headline(&self.sanitize(&diagnostic.rule), LONGEST_RULE);
            diagnostic.message = self.sanitize(&diagnostic.message);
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

    fn redact(&self, message: &str) -> String {
        self.without_token(&secrets::redact(message))
    }

    /// Hides SonarQube's token, which has no fixed form by which the secret scan would know it.
    fn without_token(&self, message: &str) -> String {
        let token = self.request.config.quality.sonar.as_ref().and_then(sonar::token);
        token.map_or_else(|| message.into(), |token| message.replace(&token, secrets::MASK))
    }
}
