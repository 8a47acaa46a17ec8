//! The packages of Bundler and Composer, of which Karajan can only say that a tree needs others.
//!
//! These rules apply only to the manifests that no other language lists. Without an installer they
//! never move a folder, so another language may claim its own `vendor` too.

use crate::languages::dependencies::DependencyRules;

pub static RULES: DependencyRules = DependencyRules {
    stored_name: "vendored",
    is_own_folder: |folder| folder.ends_with("vendor"),
    is_used_by_tests: |package, installed| installed.folders.contains(&package.join("vendor")),
    installer: None,
};
