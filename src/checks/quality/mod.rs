//! The linters that Karajan knows, one file each. `ruff.rs` is the shortest example.

mod clippy;
mod eslint;
mod go_vet;
mod ruff;

use super::Analyser;

pub(super) const ANALYSERS: &[Analyser] =
    &[ruff::ANALYSER, eslint::ANALYSER, clippy::ANALYSER, go_vet::ANALYSER];
