//! What a CLI loads by itself of a repository's instruction files.
//!
//! Where a CLI has a switch, its `prepare` turns that loading off, and the prompt has all the
//! instructions. Where it has none, the prompt leaves out what the CLI will load.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::PathBuf;

use super::{GivenInstructions, InstructionFile, InstructionRequest, files};
use crate::agents::agent::AgentKind;
use crate::agents::clis::{AgentCli, LAUNCHERS};
use crate::agents::launch::Launch;
use crate::agents::{Agent, CallRequest};
use crate::text::path::{ancestors, below, join};

/// How one CLI treats a repository's instruction files. Both functions also apply when the CLI is
/// started through `command` or `acp`.
#[derive(Debug)]
pub struct InstructionLoading {
    /// Says which files the CLI will load by itself in a call.
    pub loads: fn(&LoadingQuery) -> OwnLoading,
    /// Makes the CLI load the call's `preloaded` files at its start, or load nothing. It runs
    /// before any argument is added, and only in a repository that has instructions.
    pub arrange: fn(&mut Launch, &CallRequest),
}

impl InstructionLoading {
    /// For a CLI that loads no instruction file by itself.
    pub const NONE: Self = Self { loads: |_| OwnLoading::default(), arrange: |_, _| {} };
}

/// The way in which a CLI is started. Only the built-in agent gets the arguments of `prepare`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CliStart {
    BuiltIn,
    Acp,
    Command,
}

/// The instruction files that a CLI loads by itself, by their paths from the repository's root.
#[derive(Debug, Default)]
pub struct OwnLoading {
    pub at_start: Vec<String>,
    /// The files that it loads once the model reads or edits something in their folder.
    pub on_reading: Vec<String>,
    /// Whether `arrange` can have those loaded at the start instead.
    pub can_preload: bool,
    /// The folder within which it follows `@path` imports, if it follows any.
    pub imports_from: Option<String>,
}

/// The question which files a CLI will load in one call.
pub struct LoadingQuery<'a> {
    pub agent: &'a Agent,
    pub start: CliStart,
    pub request: &'a InstructionRequest<'a>,
}

impl LoadingQuery<'_> {
    /// The folder in which the CLI starts.
    pub fn dir(&self) -> PathBuf {
        self.request.root.join(self.request.prefix).components().collect()
    }

    /// Whether the user's command line for the CLI has one of these options.
    pub fn has_option(&self, options: &[&str]) -> bool {
        let mut names = self.agent.all_arguments().filter_map(|it| it.split('=').next());
        names.any(|name| options.contains(&name))
    }

    /// The instruction files of the base in the CLI's folder and those above it.
    pub fn files_above(&self) -> impl Iterator<Item = &InstructionFile> {
        self.request.files.iter().copied().filter(|it| self.request.is_above(&it.folder))
    }

    /// The workspace's files with these names in the CLI's folder and those above it, by folder.
    pub fn above(&self, names: &[&str]) -> Vec<Vec<String>> {
        ancestors(self.request.prefix).map(|folder| self.found_in(folder, names)).collect()
    }

    /// The workspace's files with these names in the folders under the CLI's, by folder.
    pub fn under(&self, names: &[&str]) -> Vec<Vec<String>> {
        let InstructionRequest { files, changed, prefix, .. } = *self.request;
        let added = changed.iter().filter_map(|it| files::folder_of(it));
        let folders: BTreeSet<&str> = files.iter().map(|it| &*it.folder).chain(added).collect();
        let is_under = |folder: &&str| below(prefix, folder).is_some_and(|it| !it.is_empty());
        folders.into_iter().filter(is_under).map(|folder| self.found_in(folder, names)).collect()
    }

    fn found_in(&self, folder: &str, names: &[&str]) -> Vec<String> {
        let paths = names.iter().filter_map(|name| join(folder, name));
        paths.filter(|path| self.request.root.join(path).exists()).collect()
    }
}

impl Agent {
    /// The instruction files that this agent loads by itself.
    pub(super) fn own_loading(&self, request: &InstructionRequest) -> OwnLoading {
        let loads = |(cli, start): (&AgentCli, _)| {
            (cli.instructions.loads)(&LoadingQuery { agent: self, start, request })
        };
        self.loading_cli().map(loads).unwrap_or_default()
    }

    /// Tells the agent's CLI which instruction files to load at its start.
    pub(in crate::agents) fn arrange_instructions(
        &self,
        launch: &mut Launch,
        request: &CallRequest,
    ) {
        let GivenInstructions { text, paths, preloaded, withheld, .. } = request.instructions;
        let has_any =
            !text.is_empty() || [paths, preloaded, withheld].iter().any(|it| !it.is_empty());
        if let Some((cli, _)) = self.loading_cli().filter(|_| has_any) {
            (cli.instructions.arrange)(launch, request);
        }
    }

    /// The CLI whose way of loading applies. A `command` such as `claude-review` may be a script
    /// that loads nothing, and no rules at all would be worse than the same rules twice.
    fn loading_cli(&self) -> Option<(&'static AgentCli, CliStart)> {
        let (cli, program) = (self.kind.cli(&self.program)?, self.program_name());
        let is_the_cli = program == cli.name || LAUNCHERS.contains(&program);
        match self.kind {
            AgentKind::BuiltIn(_) => Some((cli, CliStart::BuiltIn)),
            AgentKind::Acp(_) if is_the_cli || program.ends_with("-acp") => {
                Some((cli, CliStart::Acp))
            }
            AgentKind::Command(_) if is_the_cli => Some((cli, CliStart::Command)),
            _ => None,
        }
    }

    /// The arguments that the user has configured for the agent's program.
    pub(in crate::agents) fn all_arguments(&self) -> impl Iterator<Item = &String> {
        let own: &[String] = match &self.kind {
            AgentKind::Command(args) | AgentKind::Acp(args) => args,
            AgentKind::BuiltIn(_) => &[],
        };
        own.iter().chain(&self.settings.args)
    }

    /// Whether arguments can be put before the user's, which a launcher would take for its own.
    pub(in crate::agents) fn takes_arguments(&self) -> bool {
        !LAUNCHERS.contains(&self.program_name())
    }

    fn program_name(&self) -> &str {
        self.program.file_name().and_then(OsStr::to_str).unwrap_or_default()
    }
}
