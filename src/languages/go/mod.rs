//! Go.

mod syntax;

use super::Language;

pub static LANGUAGE: Language = Language { name: "Go", grammars: &[&syntax::GRAMMAR] };
