//! Python.

mod build;
mod dependencies;
mod files;
mod runners;
mod sandbox;
mod syntax;
mod virtualenv;
mod workspace;

use super::{Language, TestIdioms};

pub static LANGUAGE: Language = Language {
    name: "Python",
    grammars: &[&syntax::GRAMMAR],
    files: &files::RULES,
    testing: runners::TESTING,
    idioms: TestIdioms {
        common_words: "assertEqual def self",
        module_folder: None,
        is_inverted: None,
        is_doctest: Some(|case| case.id.contains(".py::")),
    },
    workspace: &workspace::RULES,
    dependencies: Some(&dependencies::RULES),
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
