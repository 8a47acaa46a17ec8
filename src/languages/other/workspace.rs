//! The files that Bundler, Composer and native compilers keep in a project.

use crate::workspace::{DependencyStore, WorkspaceRules};

pub static RULES: WorkspaceRules = WorkspaceRules {
    manifests: "Gemfile composer.json",
    dependency_lists: "Gemfile.lock composer.lock",
    stores: &[DependencyStore::Vendored("vendor", "Gemfile composer.json")],
    store_caches: "",
    caches: ".bundle Gemfile.lock composer.lock",
    always_ignored: "",
    bytecode: "",
    test_caches: None,
    compiled_sources: "c cc cpp cxx m s swift zig",
    compiler_folders: "cmakefiles",
    build_folders: None,
    generated_files: None,
    relocate_copy: None,
    set_variables: None,
};
