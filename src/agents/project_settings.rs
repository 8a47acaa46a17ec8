//! The CLIs' settings in a project, as a run's workspace will have them.
//!
//! They can choose a vendor or a key, and the checkout's may differ: an ignored or uncommitted file
//! does not reach the workspace, and a run may start from another branch.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Diagnosis, Payment, SetupProblem};
use crate::config::Config;
use crate::error::Result;
use crate::store::Confined;
use crate::text::{self, path};
use crate::workspace::{Project, TreeId};

/// The files that say who serves a CLI and what pays, in the project's folder or above it.
const FILES: [&str; 14] = [
    ".aider.conf.yml",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".env",
    ".gemini/.env",
    ".gemini/settings.json",
    ".opencode/agent/build.md",
    ".opencode/agents/build.md",
    ".opencode/opencode.json",
    ".opencode/opencode.jsonc",
    ".qwen/.env",
    ".qwen/settings.json",
    "opencode.json",
    "opencode.jsonc",
];
const LARGEST_FILE: usize = 1 << 20;

/// What a run's workspace is made from.
pub struct WorkspaceSource<'a> {
    pub project: &'a Project,
    pub tree: TreeId,
    /// Whether that is the user's current work, so that they expect the checkout's settings.
    pub is_current: bool,
}

/// A temporary folder with nothing but those settings, in the places where the workspace has them.
pub(super) struct WorkspaceCliSettings {
    _folder: TempDir,
    /// The project's folder within it.
    pub dir: PathBuf,
    /// The files that the user expects to count, and that the workspace lacks or has otherwise.
    pub left_behind: Vec<String>,
}

impl WorkspaceCliSettings {
    pub fn of(source: &WorkspaceSource, config: &Config) -> Result<Self> {
        let (project, repository) = (source.project, &source.project.repository);
        let folder = tempfile::Builder::new().prefix("karajan-settings-").tempdir()?;
        let (dir, mut left_behind) = (project.dir_under(folder.path()), Vec::new());
        // The CLIs look for settings up to the folder that has this one.
        fs_err::create_dir(folder.path().join(".git"))?;
        fs_err::create_dir_all(&dir)?;
        let copied = project.files_to_copy(&config.workspace.copy)?;
        let in_folder = |folder| FILES.into_iter().filter_map(move |it| path::join(folder, it));
        for file in path::ancestors(&project.prefix).flat_map(in_folder) {
            let users = Confined::to(&repository.root).read(&file).ok();
            let is_tracked = repository.has_path(&source.tree, Path::new(&file))?;
            let is_copied = !is_tracked && copied.iter().any(|it| Path::new(&file).starts_with(it));
            // A tree has only the name of a link's target.
            let content = if is_copied || (is_tracked && repository.root.join(&file).is_symlink()) {
                users.clone()
            } else {
                repository.small_file_in(&source.tree, &file, LARGEST_FILE)?
            };
            if let Some(content) = &content {
                fs_err::create_dir_all(folder.path().join(path::parent(&file)))?;
                Confined::to(folder.path()).write(&file, content)?;
            }
            left_behind
                .extend((source.is_current && users.is_some() && users != content).then_some(file));
        }
        Ok(Self { _folder: folder, dir, left_behind })
    }

    /// The problem of an agent whose vendor or login depends on a file that is left behind.
    pub fn difference(
        &self,
        name: &str,
        in_run: &Diagnosis,
        in_checkout: &Diagnosis,
    ) -> Option<SetupProblem> {
        let actual = in_run.vendor.as_deref().unwrap_or("an unknown vendor");
        let lacks_login = in_run.needs_naming || in_run.blocker().is_some();
        let what = match &in_checkout.vendor {
            Some(expected) if expected != actual => {
                format!(
                    "{name} would send the code to {actual}, and not to {expected} as in your checkout"
                )
            }
            _ if lacks_login && in_checkout.payment != Payment::Unknown => {
                format!("{name} has a login in your checkout, but would have none in the workspace")
            }
            _ => return None,
        };
        let files = text::enumeration(&self.left_behind, 3);
        let fix = format!(
            "the workspace lacks your {files}: name that in workspace.copy if git ignores it, \
             or commit it if it holds no secret"
        );
        Some(SetupProblem::blocking(what, fix))
    }
}
