//! JavaScript and TypeScript.

mod build;
mod dependencies;
mod files;
mod runners;
mod sandbox;
mod syntax;
mod workspace;

use super::{Language, TestIdioms};

pub static LANGUAGE: Language = Language {
    name: "JavaScript",
    grammars: &[&syntax::JAVASCRIPT, &syntax::TYPESCRIPT, &syntax::TSX],
    files: &files::RULES,
    testing: runners::TESTING,
    idioms: TestIdioms {
        common_words: "async await const describe equal expect function it let strictEqual toBe \
                       toEqual var",
        module_folder: None,
        is_inverted: None,
        is_doctest: None,
    },
    workspace: &workspace::RULES,
    dependencies: Some(&dependencies::RULES),
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
