//! The linters that Karajan knows.

mod clippy;
mod eslint;
mod go_vet;
mod ruff;

use super::tool::Tool;

pub(super) const TOOLS: &[Tool] = &[ruff::TOOL, eslint::TOOL, clippy::TOOL, go_vet::TOOL];
