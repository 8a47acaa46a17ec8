//! The files that Maven and Gradle keep in a project.

use crate::workspace::WorkspaceRules;

pub static RULES: WorkspaceRules = WorkspaceRules {
    manifests: "build.gradle build.gradle.kts pom.xml",
    dependency_lists: "",
    stores: &[],
    store_caches: "",
    caches: ".gradle .m2",
    always_ignored: "",
    bytecode: "",
    test_caches: None,
    compiled_sources: "java kt",
    compiler_folders: "",
    build_folders: None,
    generated_files: None,
    relocate_copy: None,
    set_variables: None,
};
