//! How Python projects list and install their dependencies. `manifests` reads what they ask for,
//! `ranges` compares versions, and `install` checks an environment and plans the commands.

mod install;
mod manifests;
mod ranges;

use super::virtualenv;
use crate::languages::dependencies::{DependencyRules, Installer};
use crate::workspace::Workspace;

pub static RULES: DependencyRules = DependencyRules {
    stored_name: "python",
    is_own_folder: |folder| folder.join(virtualenv::MARKER).exists(),
    is_used_by_tests: |package, installed| {
        let project = std::path::Path::new(&installed.workspace.project.prefix);
        package.starts_with(project) || project.starts_with(package)
    },
    installer: Some(Installer {
        read: manifests::read,
        check: install::check,
        plan: install::plan,
        blames_manifest: install::blames_manifest,
        package_name: |name| name,
    }),
};

/// The variables for an install. They turn off retries, so that a missing network is soon noticed.
pub(super) const INSTALLER_SETTINGS: &[(&str, &str)] = &[
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("PIP_NO_INPUT", "1"),
    ("PIP_RETRIES", "0"),
    ("PIP_TIMEOUT", "20"),
    ("UV_HTTP_RETRIES", "0"),
    ("UV_HTTP_TIMEOUT", "20"),
];

pub(super) fn has_program(name: &str, workspace: &Workspace) -> bool {
    workspace.environment().find_program(name, &workspace.dir).is_some()
}

/// The name of the interpreter that the tests run with. A virtual environment has both names.
pub(super) fn interpreter(workspace: &Workspace) -> &'static str {
    if has_program("python3", workspace) { "python3" } else { "python" }
}
