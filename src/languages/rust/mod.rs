//! Rust.

mod idioms;
mod runners;
mod syntax;

use super::Language;

pub static LANGUAGE: Language =
    Language { name: "Rust", grammars: &[&syntax::GRAMMAR], idioms: idioms::IDIOMS };
