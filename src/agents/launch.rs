//! A call that is being prepared: its command line, its prompt and its temporary files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::file_watcher::FileWatcher;
use super::sessions::CallSession;
use super::{Agent, CallRequest};
use crate::config::AgentSettings;
use crate::error::Result;
use crate::process::Command;
use crate::store::Confined;

/// A call that is being prepared. The driver for the agent's kind completes it and then runs it.
pub struct Launch<'a> {
    pub agent: &'a Agent,
    pub command: Command,
    /// The arguments that follow the user's own, such as a subcommand that takes fewer options.
    pub last_args: Vec<&'a str>,
    pub prompt: String,
    pub model: Option<&'a str>,
    pub settings: &'a AgentSettings,
    /// A folder for this call's files. It starts empty and is removed afterwards, so that no call
    /// finds the files of another.
    pub folder: &'a Path,
    pub session: &'a CallSession<'a>,
    /// What the CLI is expected to insert into the project's files.
    pub insertions: Vec<Insertion>,
    /// The followers of the files in which a built-in CLI says what its output leaves out.
    pub file_watchers: Vec<Box<dyn FileWatcher>>,
    /// Warnings for the user that came up during the preparation.
    pub warnings: Vec<&'static str>,
}

/// Text that a CLI puts into a file of the project by itself. It is taken out after the call.
pub struct Insertion {
    pub file: PathBuf,
    pub text: &'static str,
}

impl Insertion {
    /// Takes the text out of the file, if it is there.
    pub fn remove(&self, root: &Path) -> Result<()> {
        if let Ok(file) = Confined::to(root).resolve(&self.file)
            && file.is_file()
            && let Ok(content) = fs_err::read_to_string(&file)
            && content.contains(self.text)
        {
            fs_err::write(&file, content.replacen(self.text, "", 1))?;
        }
        Ok(())
    }
}

impl Launch<'_> {
    pub fn args(&mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) {
        self.command.args.extend(args.into_iter().map(|arg| arg.as_ref().into()));
    }

    /// Adds an option and its value as two arguments.
    pub fn option(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.args([name.as_ref(), value.as_ref()]);
    }

    /// Sets a variable unless it is set already.
    pub fn default_env(&mut self, name: &str, value: &str) {
        if self.command.env.get(name).is_none() {
            self.command.env.set(name, value);
        }
    }

    /// Writes a file in the call's folder, and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs_err::write(&path, content)?;
        Ok(path)
    }

    /// Puts a heading before a prompt that starts with `/` or `!`, which most CLIs would run as one
    /// of their own commands.
    pub fn escape_commands(&mut self) {
        if self.prompt.trim_start().starts_with(['/', '!']) {
            self.prompt.insert_str(0, "Your instructions:\n\n");
        }
    }

    /// Puts a backslash before each `@`, for the CLIs in which any `@word` that is part of a file's
    /// name sends that file and respaces the whole prompt.
    pub fn escape_mentions(&mut self) {
        if self.prompt.contains('@') {
            self.prompt = self.prompt.replace('@', r"\@");
            self.add_to_prompt(
                "A backslash was put before each at sign of this message on its way to you. \
                 It is not in the files, and does not belong in what you write.",
            );
        }
    }

    pub fn add_to_prompt(&mut self, paragraph: &str) {
        self.prompt = format!("{}\n\n{paragraph}\n", self.prompt.trim_end());
    }
}

impl CallRequest<'_> {
    /// Access to the files in the scratch folder. An agent can replace that folder with a link, so
    /// paths are confined to the workspace if the folder is inside it.
    pub(super) fn scratch_files(&self) -> Confined<'_> {
        Confined::to(if self.scratch.starts_with(self.root) { self.root } else { self.scratch })
    }

    /// The files in the scratch folder that the prompt refers to, such as a long diff. Git ignores
    /// them, which hides them from some CLIs.
    pub(super) fn attachments(&self) -> Vec<PathBuf> {
        let is_named = |path: &PathBuf| {
            let name = path.strip_prefix(self.scratch).unwrap_or(path);
            self.prompt.contains(&format!("/{}", name.display()))
        };
        let entries = WalkDir::new(self.scratch).max_depth(2).sort_by_file_name().into_iter();
        let files = entries.flatten().filter(|entry| entry.file_type().is_file());
        files.map(walkdir::DirEntry::into_path).filter(is_named).collect()
    }
}
