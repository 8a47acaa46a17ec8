//! Java, and the other languages of its virtual machine.

mod maven;
mod plant;

use super::Language;

pub const LANGUAGE: Language = Language {
    extensions: &["java", "kt", "groovy", "scala"],
    manifests: &["pom.xml"],
    runners: &[maven::RUNNER],
    plant: plant::plant,
};
