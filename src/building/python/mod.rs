//! How Python projects list and install their dependencies, and build their extension modules.

mod extensions;
mod install;
mod manifests;

pub(super) use extensions::{is_extension_module, packages_with_extensions};
pub(super) use install::{blames_manifest, check, installs};
pub(super) use manifests::{MANIFESTS, read};

use crate::workspace::Workspace;

/// No retries, so that a missing network is soon found out.
const INSTALLER_SETTINGS: &[(&str, &str)] = &[
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("PIP_NO_INPUT", "1"),
    ("PIP_RETRIES", "0"),
    ("PIP_TIMEOUT", "20"),
    ("UV_HTTP_RETRIES", "0"),
    ("UV_HTTP_TIMEOUT", "20"),
];

fn has_program(name: &str, workspace: &Workspace) -> bool {
    workspace.environment().find_program(name, &workspace.dir).is_some()
}

/// The interpreter that the tests run with. A virtual environment has both names.
fn interpreter(workspace: &Workspace) -> &'static str {
    if has_program("python3", workspace) { "python3" } else { "python" }
}
