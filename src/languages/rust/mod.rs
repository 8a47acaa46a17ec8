//! Rust.

mod files;
mod idioms;
mod runners;
mod syntax;

use super::Language;

pub static LANGUAGE: Language = Language {
    name: "Rust",
    grammars: &[&syntax::GRAMMAR],
    files: &files::RULES,
    testing: runners::TESTING,
    idioms: idioms::IDIOMS,
};
