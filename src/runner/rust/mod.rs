//! Rust.

mod cargo;
mod cargo_output;
mod libtest;
mod modules;
mod nextest;
mod plant;
mod rustc;
mod targets;

use super::Language;

pub const LANGUAGE: Language = Language {
    extensions: &["rs"],
    manifests: &["Cargo.toml"],
    runners: &[nextest::RUNNER, cargo::RUNNER],
    plant: plant::plant,
};
