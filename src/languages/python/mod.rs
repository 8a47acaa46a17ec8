//! Python.

mod syntax;

use super::Language;

pub static LANGUAGE: Language = Language { name: "Python", grammars: &[&syntax::GRAMMAR] };
