//! The files that Go keeps in a project.

use crate::workspace::{DependencyStore, WorkspaceRules};

pub static RULES: WorkspaceRules = WorkspaceRules {
    manifests: "go.mod",
    dependency_lists: "go.sum go.work",
    stores: &[DependencyStore::Vendored("vendor", "go.mod go.work")],
    store_caches: "",
    caches: "",
    always_ignored: "",
    bytecode: "",
    test_caches: None,
    compiled_sources: "go",
    compiler_folders: "",
    build_folders: None,
    generated_files: None,
    relocate_copy: None,
    set_variables: None,
};
