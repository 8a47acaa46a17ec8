//! The files that the package managers of Node.js keep in a project.

use std::{fs::Metadata, path::Path};

use crate::error::Result;
use crate::process::Environment;
use crate::workspace::DependencyStore::{Copied, Packages};
use crate::workspace::{Project, WorkspaceRules};

/// The size from which a file in a `.bin` folder is taken for a program, and not a launcher script.
const LARGEST_LAUNCHER: u64 = 64 << 10;

pub static RULES: WorkspaceRules = WorkspaceRules {
    manifests: "package.json",
    dependency_lists: "bun.lock npm-shrinkwrap.json package-lock.json pnpm-lock.yaml \
                       pnpm-workspace.yaml yarn.lock",
    stores: &[Packages("node_modules"), Copied(".pnp.cjs"), Copied(".yarn")],
    store_caches: ".yarn/install-state.gz node_modules/.cache node_modules/.tmp \
                   node_modules/.vite* node_modules/.*-cache",
    caches: ".husky/_ .npm .pnp.loader.mjs .pnpm-store .turbo package-lock.json pnpm-lock.yaml \
             yarn.lock",
    always_ignored: "node_modules",
    bytecode: "",
    test_caches: Some(super::caches::RULES),
    compiled_sources: "",
    compiler_folders: "",
    build_folders: None,
    generated_files: None,
    relocate_copy: Some(relocate_launcher),
    set_variables: Some(set_variables),
};

/// Points a copied launcher of pnpm at the copied packages. Such a script holds the absolute paths
/// in which Node.js is to look for them.
fn relocate_launcher(file: &Path, from: &Path, to: &Path) -> Result<()> {
    let is_editable = |it: Metadata| it.len() < LARGEST_LAUNCHER && !it.permissions().readonly();
    if file.parent().is_some_and(|folder| folder.ends_with(".bin"))
        && file.metadata().is_ok_and(is_editable)
        && let Ok(script) = std::fs::read_to_string(file)
        && script.contains("NODE_PATH=")
    {
        let [from, to] = [from, to].map(|path| format!("{}/", path.display()));
        let relocated = ["\"", ":"].iter().fold(script, |script, before| {
            script.replace(&format!("{before}{from}"), &format!("{before}{to}"))
        });
        fs_err::write(file, relocated)?;
    }
    Ok(())
}

fn set_variables(env: &mut Environment, project: &Project, root: &Path) {
    if std::env::var_os("NODE_PATH").is_some() {
        env.set_paths("NODE_PATH", project.relocated_paths("NODE_PATH", root));
    }
    if root != project.repository.root {
        // pnpm would take the copied packages for outdated, and install before it runs a script.
        env.set("pnpm_config_verify_deps_before_run", "false");
    }
}
