//! The languages of which Karajan knows only the names of files and folders.

mod build;
mod dependencies;
mod files;
mod runners;
mod sandbox;
mod workspace;

use super::Language;

pub static LANGUAGE: Language = Language {
    grammars: &[],
    files: &files::RULES,
    testing: &runners::RULES,
    workspace: &workspace::RULES,
    dependencies: Some(&dependencies::RULES),
    build: Some(&build::RULES),
    sandbox: &sandbox::RULES,
};
