//! JavaScript and TypeScript.

mod build;
mod caches;
mod dependencies;
mod files;
mod modules;
mod runners;
mod sandbox;
mod staged;
mod syntax;
mod workspace;

use super::Language;

pub static LANGUAGE: Language = Language {
    grammars: &[&syntax::JAVASCRIPT, &syntax::TYPESCRIPT, &syntax::TSX],
    files: &files::RULES,
    testing: &runners::RULES,
    workspace: &workspace::RULES,
    dependencies: Some(&dependencies::RULES),
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
