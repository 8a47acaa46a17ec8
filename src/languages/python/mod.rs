//! Python.

mod build;
mod bytecode;
mod dependencies;
mod files;
mod modules;
mod runners;
mod sandbox;
mod syntax;
mod tasks;
mod virtualenv;
mod workspace;

use super::Language;

pub static LANGUAGE: Language = Language {
    grammars: &[&syntax::GRAMMAR],
    files: &files::RULES,
    testing: &runners::RULES,
    workspace: &workspace::RULES,
    dependencies: Some(&dependencies::RULES),
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
