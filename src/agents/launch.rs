//! A call in the making: its command line, its prompt and its temporary files.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Request;
use crate::config::AgentSettings;
use crate::error::Result;
use crate::process::Command;
use crate::store::Confined;

pub struct Launch<'a> {
    pub command: Command,
    pub prompt: String,
    pub model: Option<&'a str>,
    pub settings: &'a AgentSettings,
    /// Empty at first and removed afterwards, so that no call finds the files of another.
    pub folder: &'a Path,
    pub litter: Vec<Litter>,
    pub warnings: Vec<String>,
}

/// Text that a CLI puts into a file of the project by itself. It is taken out after the call.
pub struct Litter {
    pub file: PathBuf,
    pub text: &'static str,
}

impl Litter {
    pub fn clear(&self, root: &Path) -> Result<()> {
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

    pub fn option(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.args([name.as_ref(), value.as_ref()]);
    }

    /// Sets a variable on which the user has no opinion.
    pub fn default_env(&mut self, name: &str, value: &str) {
        if self.command.env.get(name).is_none() {
            self.command.env.set(name, value);
        }
    }

    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs_err::write(&path, content)?;
        Ok(path)
    }

    /// Most CLIs run a prompt that starts like one of their commands.
    pub fn defuse_commands(&mut self) {
        if self.prompt.trim_start().starts_with(['/', '!']) {
            self.prompt.insert_str(0, "Your instructions:\n\n");
        }
    }

    pub fn add_to_prompt(&mut self, paragraph: &str) {
        self.prompt = format!("{}\n\n{paragraph}\n", self.prompt.trim_end());
    }
}

impl Request<'_> {
    /// The way to the files in the scratch folder. An agent can replace that folder too, so they
    /// are confined to the workspace wherever it lies in there.
    pub(super) fn scratch_files(&self) -> Confined<'_> {
        Confined::to(if self.scratch.starts_with(self.root) { self.root } else { self.scratch })
    }

    /// The files in the scratch folder that the prompt refers to, such as a long diff. Git ignores
    /// them, which hides them from some CLIs.
    pub(super) fn handed_files(&self) -> Vec<PathBuf> {
        let is_named = |path: &PathBuf| {
            let name = path.strip_prefix(self.scratch).unwrap_or(path);
            self.prompt.contains(&format!("/{}", name.display()))
        };
        let entries = WalkDir::new(self.scratch).max_depth(2).sort_by_file_name().into_iter();
        let files = entries.flatten().filter(|entry| entry.file_type().is_file());
        files.map(walkdir::DirEntry::into_path).filter(is_named).collect()
    }
}
