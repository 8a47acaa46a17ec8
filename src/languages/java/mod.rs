//! Java, and the other languages of its virtual machine.

mod files;
mod runners;
mod sandbox;
mod workspace;

use super::{Language, TestIdioms};

pub static LANGUAGE: Language = Language {
    name: "Java",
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
    dependencies: None,
    build: None,
    sandbox: &sandbox::RULES,
};
