//! Java, and the other languages of its virtual machine.

use super::{Language, TestIdioms};

pub static LANGUAGE: Language = Language {
    name: "Java",
    grammars: &[],
    idioms: TestIdioms {
        common_words: "",
        module_folder: None,
        is_inverted: None,
        is_doctest: None,
    },
};
