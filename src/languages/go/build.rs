//! How generated Go code is found. `go test` builds each tree by itself.

use std::path::Path;

use crate::languages::build::{BuildRules, has_extension, word_after, words};

pub static RULES: BuildRules = BuildRules {
    commands: None,
    package_that_builds: None,
    is_only_a_test: None,
    generated_extensions: "go",
    missing_module_errors: &[
        ("cannot find package", word_after),
        ("no required module provides package", word_after),
        ("is not in std", |before, _| words(before).last().map(str::to_owned)),
    ],
    is_imported_as: Some(is_in_package),
    output_folders: "",
    is_compiled_copy: None,
    native_modules: "",
    is_loaded_module: None,
    native_sources: "",
};

/// Whether the Go file may belong to the package. A package's name begins with its module's, which
/// is no folder, so only its last part is compared.
fn is_in_package(file: &Path, package: &Path) -> bool {
    let mut names = file.iter().chain(file.file_stem()).chain(file.file_prefix());
    has_extension(file, "go") && names.any(|name| Some(name) == package.file_name())
}
