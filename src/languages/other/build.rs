//! How generated Ruby code is found, and what native modules are compiled from.

use crate::languages::build::{BuildRules, word_after};

pub static RULES: BuildRules = BuildRules {
    commands: None,
    package_that_builds: None,
    is_only_a_test: None,
    generated_extensions: "rb",
    missing_module_errors: &[("cannot load such file", word_after)],
    is_imported_as: None,
    output_folders: "",
    is_compiled_copy: None,
    native_modules: "",
    is_loaded_module: None,
    native_sources: "c cc cpp cu cxx f f90 h hpp",
};
