//! Python.

mod files;
mod runners;
mod syntax;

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
};
