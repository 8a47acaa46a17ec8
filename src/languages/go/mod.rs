//! Go.

mod files;
mod runners;
mod syntax;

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
};
