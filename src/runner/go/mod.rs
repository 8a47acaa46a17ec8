//! Go.

mod events;
mod go_test;
mod plant;

use super::Language;

pub const LANGUAGE: Language = Language {
    extensions: &["go"],
    manifests: &["go.mod"],
    runners: &[go_test::RUNNER],
    plant: plant::plant,
};
