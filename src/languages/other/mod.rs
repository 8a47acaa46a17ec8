//! The languages of which Karajan knows only the names of files and folders.
//!
//! A language with a folder of its own may list the same names. It wins wherever one language has
//! to answer, and elsewhere the lists are joined.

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
