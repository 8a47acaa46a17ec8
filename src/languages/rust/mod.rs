//! Rust.

mod build;
mod files;
mod idioms;
mod runners;
mod sandbox;
mod syntax;
mod workspace;

use super::Language;

pub static LANGUAGE: Language = Language {
    name: "Rust",
    grammars: &[&syntax::GRAMMAR],
    files: &files::RULES,
    testing: runners::TESTING,
    idioms: idioms::IDIOMS,
    workspace: &workspace::RULES,
    dependencies: None,
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
