//! Rust.

mod build;
mod files;
mod runners;
mod sandbox;
mod syntax;
mod target;
mod workspace;

use super::Language;

pub static LANGUAGE: Language = Language {
    grammars: &[&syntax::GRAMMAR],
    files: &files::RULES,
    testing: &runners::RULES,
    workspace: &workspace::RULES,
    dependencies: None,
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
