//! The languages of which Karajan knows only the names of files and folders.

mod build;
mod dependencies;
mod files;
mod runners;
mod sandbox;
mod workspace;

use super::{Language, TestIdioms};

pub static LANGUAGE: Language = Language {
    name: "other",
    grammars: &[],
    files: &files::RULES,
    testing: runners::TESTING,
    idioms: TestIdioms {
        common_words: "",
        module_folder: None,
        is_inverted: None,
        is_doctest: None,
    },
    workspace: &workspace::RULES,
    dependencies: Some(&dependencies::RULES),
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
