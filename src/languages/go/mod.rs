//! Go.

mod build;
mod files;
mod runners;
mod sandbox;
mod syntax;
mod workspace;

use super::{Language, TestIdioms};

pub static LANGUAGE: Language = Language {
    name: "Go",
    grammars: &[&syntax::GRAMMAR],
    files: &files::RULES,
    testing: runners::TESTING,
    idioms: TestIdioms {
        common_words: "func t T testing",
        module_folder: None,
        is_inverted: None,
        is_doctest: None,
    },
    workspace: &workspace::RULES,
    dependencies: None,
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
