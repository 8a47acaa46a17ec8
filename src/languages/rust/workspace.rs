//! The files that Cargo keeps in a project, and where it builds.

use std::path::{Path, PathBuf};

use crate::process::Environment;
use crate::workspace::{BuildFolder, DependencyStore, Project, WorkspaceRules};

pub static RULES: WorkspaceRules = WorkspaceRules {
    manifests: "Cargo.toml",
    dependency_lists: "Cargo.lock",
    stores: &[
        DependencyStore::LockFile("Cargo.lock"),
        DependencyStore::Vendored("vendor", "Cargo.toml"),
    ],
    store_caches: "",
    caches: "",
    always_ignored: "**/target/.rustc_info.json **/target/CACHEDIR.TAG **/target/debug/ \
                     **/target/nextest/ **/target/tmp/",
    bytecode: "",
    test_caches: None,
    compiled_sources: "rs",
    compiler_folders: "",
    build_folders: Some(build_folders),
    generated_files: None,
    relocate_copy: None,
    set_variables: Some(set_variables),
};

/// The folder in which Cargo builds under `root`. Each workspace has its own, since a shared one
/// would serve another tree's binaries.
fn target(project: &Project, root: &Path) -> PathBuf {
    let folders = Path::new(&project.prefix).ancestors();
    let topmost = folders.filter(|folder| root.join(folder).join("Cargo.toml").exists()).last();
    topmost.unwrap_or(Path::new(&project.prefix)).join("target")
}

fn build_folders(project: &Project, root: &Path) -> Vec<BuildFolder> {
    let path = target(project, root);
    // With no manifest beside it, the folder serves only a crate further down, if there is one.
    let is_crate = root.join(path.with_file_name("Cargo.toml")).exists();
    vec![BuildFolder {
        path,
        kept_part: (!is_crate).then_some("debug"),
        review: super::target::review,
    }]
}

fn set_variables(env: &mut Environment, project: &Project, root: &Path) {
    if root != project.repository.root {
        let target = root.join(target(project, root));
        env.set("CARGO_TARGET_DIR", &target);
        env.set("CARGO_BUILD_BUILD_DIR", &target);
    }
}
