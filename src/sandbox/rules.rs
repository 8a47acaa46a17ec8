//! What the sandbox must be told about the tools of a language.

use std::path::{Path, PathBuf};

use crate::process::Environment;

/// What the tools of one language may write outside a workspace, and which of their files and
/// variables hold credentials.
///
/// Every path is written as a [`ToolPath`](super::ToolPath).
#[derive(Debug)]
pub struct SandboxRules {
    /// The folders that every child may write. Example:
    /// `(&["pom.xml", "mvn"], &["~/.m2/repository"])`.
    pub caches: &'static [ToolCaches],
    /// Further writable folders on macOS, whether or not they exist. Example: `"~/Library/pnpm"`.
    pub macos_caches: &'static [&'static str],
    /// The files that a tool locks, each with the name of a cache beside it. The file is created
    /// and may be written if that cache exists. Example: `("~/.cargo/.package-cache", "registry")`.
    pub lock_files: &'static [(&'static str, &'static str)],
    /// The last parts of the paths of the folders that hold libraries' source. An agent may read
    /// them even if there is no sandbox to hide the user's other files. Example: `"site-packages"`.
    pub library_folders: &'static [&'static str],
    /// The files and folders that no child may read. A folder ends in `/`. Example: `"~/.pypirc"`.
    pub credential_stores: &'static [&'static str],
    /// The variables that children do not get. Example: `"TWINE_PASSWORD"`.
    pub credential_variables: &'static [&'static str],
    /// Those of `credential_variables` that are left empty rather than unset, because a tool fails
    /// without them. Example: `"NPM_TOKEN"`.
    pub emptied_variables: &'static [&'static str],
    /// The user's settings that tools need, and that can hold credentials too, such as `~/.npmrc`.
    pub settings_files: &'static [ToolSettingsFile],
    /// The variables by which a test runner describes the running test, or a package manager the
    /// running command. If Karajan itself was started by one, they would mislead its children.
    /// Example: `"PYTEST_CURRENT_TEST"`.
    pub session_variables: &'static [&'static str],
    /// The variables that name a folder to build in, which an agent's own sandbox must let it
    /// write. Example: `"CARGO_TARGET_DIR"`.
    pub build_folder_variables: &'static [&'static str],
    /// For tools that ignore `TMPDIR`: a variable of options, and the option that names the
    /// temporary folder, with `{}` for its path. It is set only where `/tmp` cannot be written.
    /// Example: `("JAVA_TOOL_OPTIONS", "-Djava.io.tmpdir={}")`.
    pub temp_folder_option: Option<(&'static str, &'static str)>,
}

/// One tool's caches: first the programs or project files that show the tool to be in use, then the
/// caches' paths.
///
/// A missing cache of a tool in use is created, since the tool could not create it from inside the
/// sandbox.
pub type ToolCaches = (&'static [&'static str], &'static [&'static str]);

/// A file of the user's settings that is hidden from children if it holds a credential. They read
/// a copy without the credential instead.
#[derive(Debug)]
pub struct ToolSettingsFile {
    /// Finds the file, given the project's folder in the checkout. `None` leaves it visible.
    pub find: fn(&Path) -> Option<PathBuf>,
    /// The file's text without its credentials, or `None` if it has none.
    pub without_credentials: fn(&str) -> Option<String>,
    /// The file name of the copy. Example: `"npmrc"`.
    pub copy_name: &'static str,
    /// Makes the tool read the copy, which is at the given path.
    pub use_copy: fn(&mut Environment, &Path),
    /// What the tool prints when a registry may have refused it for lack of a credential.
    /// Example: `"E401"`.
    pub auth_errors: &'static [&'static str],
}
