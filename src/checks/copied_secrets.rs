//! Tells `secrets` which copied files to read secret values from. This needs to know the languages,
//! and so cannot be in `secrets/`, which is a layer below them.

use std::ffi::OsStr;
use std::path::PathBuf;

use crate::config::Config;
use crate::error::Result;
use crate::languages::files::Convention;
use crate::secrets;
use crate::workspace::{Project, Repository, TreeId};

/// Registers the secret values of the files that `workspace.copy` and `.worktreeinclude` name, and
/// returns those files. From then on, the values are found and hidden like any other secret.
pub fn register_copied_secrets(
    project: &Project,
    config: &Config,
    base: &TreeId,
) -> Result<Vec<PathBuf>> {
    let files = project.files_to_copy(&config.workspace.copy)?;
    register_secrets_in(&project.repository, &files, config, base).map(|()| files)
}

/// Registers the secret values of these `files` of the checkout, except those of installed
/// packages.
pub fn register_secrets_in(
    repository: &Repository,
    files: &[PathBuf],
    config: &Config,
    base: &TreeId,
) -> Result<()> {
    let is_installed = |part: &OsStr| Convention::InstalledFolder.includes(&part.to_string_lossy());
    let own = files.iter().filter(|path| !path.iter().any(is_installed));
    let code_extensions = Vec::from_iter(Convention::QuotedValues.entries()).join(" ");
    secrets::register_copied_values(repository, own, &code_extensions, config, base)
}
