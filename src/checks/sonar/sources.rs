//! The copy of the tree in which the scanner runs.
//!
//! The scanner uploads whatever lies in its folder, and it reads no `.gitignore` while its use of
//! git is off. So it is given a clean copy. Passing it exclusions instead would override those of
//! the project and the server.

use std::path::{Path, PathBuf};

use crate::checks::context::CheckContext;
use crate::error::Result;
use crate::process::Command;

const NODE_MODULES: &str = "node_modules";

/// Copies the tree into `temp`, and returns a command that runs `script` there. The script may
/// run the tests for their coverage first, so the workspace's dependencies stay within its reach.
pub(super) fn shell_in_copy(context: &CheckContext, script: &str, temp: &Path) -> Result<Command> {
    let root = link_node_modules(context, temp)?.join("tree");
    context.request.workspace.export(&root)?;
    let dir: PathBuf = root.join(context.folder.path).components().collect();
    fs_err::create_dir_all(&dir)?;
    let script = with_installed_program(script, &context.folder.absolute(), &dir);
    let mut command = context.shell(&script);
    command.dir = dir;
    // A coverage report must name the files that are scanned, so those must be the ones imported.
    for name in ["PYTHONPATH", "NODE_PATH"] {
        let Some(paths) = command.env.get(name) else { continue };
        let in_copy = |path: PathBuf| {
            let copy = path.strip_prefix(context.folder.root).ok().map(|inside| root.join(inside));
            copy.filter(|copy| copy.exists()).unwrap_or(path)
        };
        if let Ok(paths) = std::env::join_paths(std::env::split_paths(&paths).map(in_copy)) {
            command.env.set(name, paths);
        }
    }
    Ok(command)
}

/// Links each `node_modules` that the project sees into a folder of its own above the copy, and
/// returns the innermost folder. Node.js looks for packages in every folder above a file, while the
/// scanner looks only below its own.
fn link_node_modules(context: &CheckContext, scratch: &Path) -> Result<PathBuf> {
    let installed = context.folder.upwards().map(|folder| folder.absolute().join(NODE_MODULES));
    let installed: Vec<_> = installed.filter(|packages| packages.is_dir()).collect();
    let mut level = scratch.to_owned();
    for packages in installed.iter().rev() {
        level.push("packages");
        fs_err::create_dir(&level)?;
        fs_err::os::unix::fs::symlink(packages, level.join(NODE_MODULES))?;
    }
    Ok(level)
}

/// Makes the script's program an absolute path if only the workspace has it, as with
/// `.venv/bin/pysonar`.
fn with_installed_program(script: &str, workspace: &Path, copy: &Path) -> String {
    let script = script.trim_start();
    let program = script.split_whitespace().next().unwrap_or_default();
    if program.contains('/') && !copy.join(program).exists() && workspace.join(program).is_file() {
        return format!("{}/{script}", shell_words::quote(&workspace.to_string_lossy()));
    }
    script.to_owned()
}
