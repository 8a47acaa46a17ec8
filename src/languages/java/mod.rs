//! Java, and the other languages of its virtual machine.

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
    dependencies: None,
    build: None,
    sandbox: &sandbox::RULES,
};
