//! Lets the test runs of one command share Python's bytecode, and pytest's rewritten assertions.

use std::path::{Path, PathBuf};

use super::virtualenv;
use crate::process::Environment;
use crate::store::{entries, file_name};
use crate::workspace::{TestCacheRules, Workspace};

pub(super) const RULES: TestCacheRules =
    TestCacheRules { enable, source_of, is_spoiled_by: |_| false };

const FOLDER: &str = "__pycache__";
/// The folder, in the root's [`FOLDER`], that has the bytecode of all modules under their own paths.
const ALL_MODULES: &str = "all-modules";

/// Lets Python write bytecode as it does in the checkout, unless the user has turned that off.
fn enable(env: &mut Environment, workspace: &Workspace, _: &Path) {
    env.inherit("PYTHONDONTWRITEBYTECODE");
    // The user's packages cannot be written, so bytecode that they lack needs another place. Python
    // then ignores the bytecode of the standard library too, so this pays only if they have none.
    let has_own_prefix = env.get("PYTHONPYCACHEPREFIX").is_some_and(|it| !it.is_empty());
    if has_own_prefix || has_uncompiled_packages(workspace) {
        env.set("PYTHONPYCACHEPREFIX", workspace.root.join(FOLDER).join(ALL_MODULES));
    }
}

/// Whether the user's virtual environment has packages, and none with bytecode, as after `uv sync`.
fn has_uncompiled_packages(workspace: &Workspace) -> bool {
    let layer = virtualenv::find(&workspace.dir, &workspace.root).unwrap_or_default();
    let Ok(path) = layer.strip_prefix(&workspace.root) else { return false };
    let versions = entries(&workspace.repository().root.join(path).join("lib"));
    let found = versions.flat_map(|version| entries(&version.join("site-packages")));
    let mut packages = found.filter(|it| it.join("__init__.py").exists()).peekable();
    packages.peek().is_some() && packages.all(|package| !package.join(FOLDER).exists())
}

/// The module that a file such as `__pycache__/a.cpython-312-pytest-8.3.4.pyc` was compiled from.
fn source_of(bytecode: &Path) -> Option<PathBuf> {
    let name = file_name(bytecode).strip_suffix(".pyc")?;
    let (module, _) = name.rsplit_once(".cpython-").or(name.rsplit_once(".pypy"))?;
    let (folder, prefix) = (bytecode.parent()?, Path::new(FOLDER).join(ALL_MODULES));
    let sources = match folder.ancestors().find(|it| it.ends_with(&prefix)) {
        Some(top) => Path::new("/").join(folder.strip_prefix(top).ok()?),
        None => folder.parent().filter(|_| folder.ends_with(FOLDER))?.to_owned(),
    };
    Some(sources.join(format!("{module}.py")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytecode_names_its_source() {
        for (bytecode, source) in [
            ("/w/a/__pycache__/b.cpython-311.pyc", Some("/w/a/b.py")),
            ("/w/__pycache__/test_b.cpython-311-pytest-8.3.4.pyc", Some("/w/test_b.py")),
            ("/w/__pycache__/all-modules/usr/lib/b.cpython-311.opt-1.pyc", Some("/usr/lib/b.py")),
            ("/w/__pycache__/deeper/b.cpython-311.pyc", None),
            ("/w/__pycache__/answer.txt", None),
        ] {
            assert_eq!(source_of(Path::new(bytecode)), source.map(PathBuf::from), "{bytecode}");
        }
    }
}
