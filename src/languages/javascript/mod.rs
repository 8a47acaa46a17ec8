//! JavaScript and TypeScript.

mod syntax;

use super::Language;

pub static LANGUAGE: Language = Language {
    name: "JavaScript",
    grammars: &[&syntax::JAVASCRIPT, &syntax::TYPESCRIPT, &syntax::TSX],
};
