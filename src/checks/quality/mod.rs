//! The linters and the type checkers that Karajan knows, one file each, and its formatters. `eslint.rs`
//! is a short example.

mod biome;
mod clippy;
mod eslint;
mod formatters;
mod go_vet;
mod mypy;
mod other_tools;
mod pyright;
mod ruff;
mod tsc;

pub(super) use formatters::FORMATTERS;
pub(super) use other_tools::{COVERED_HOOKS, OTHER_TOOLS};

use super::Analyser;
use crate::text::globs::has_extension;

pub(super) const ANALYSERS: &[Analyser] = &[
    ruff::ANALYSER,
    eslint::ANALYSER,
    biome::ANALYSER,
    clippy::ANALYSER,
    go_vet::ANALYSER,
    mypy::ANALYSER,
    pyright::ANALYSER,
    tsc::ANALYSER,
];

/// Whether a text file has one of the types by which pre-commit's hooks choose their files.
pub(super) fn has_hook_type(path: &str, name: &str) -> bool {
    let extensions = match name {
        "file" | "text" | "non-executable" => return true,
        "python" => "py",
        "jupyter" => "ipynb",
        "javascript" => "js mjs cjs",
        "ts" => "ts mts cts",
        "rust" => "rs",
        "markdown" => "md",
        "shell" | "bash" => "sh bash",
        "yaml" => "yaml yml",
        extension => extension,
    };
    has_extension(path, extensions)
}
