//! How generated Rust code is found. Cargo builds each tree as it tests it.

use crate::languages::build::{BuildRules, word_after};

pub static RULES: BuildRules = BuildRules {
    commands: None,
    package_that_builds: None,
    is_only_a_test: None,
    generated_extensions: "rs",
    missing_module_errors: &[
        ("couldn't read", word_after),
        ("file not found for module", word_after),
    ],
    is_imported_as: None,
    output_folders: "target",
    is_compiled_copy: None,
    native_modules: "",
    is_loaded_module: None,
    native_sources: "rs",
};
