//! The formatters that Karajan knows, one file each. `gofmt.rs` is the shortest example.

pub(super) mod biome;
mod black;
mod gofmt;
mod prettier;
mod ruff;
mod rustfmt;

use crate::checks::Folder;
use crate::checks::formatting::Formatter;

/// Where a folder has several for one file, the first of these is taken.
pub(in crate::checks) const FORMATTERS: &[Formatter] = &[
    ruff::FORMATTER,
    black::FORMATTER,
    prettier::FORMATTER,
    biome::FORMATTER,
    rustfmt::FORMATTER,
    gofmt::FORMATTER,
];

/// The value at a JSON pointer in one of the folder's TOML files, if there is one.
fn setting(folder: &Folder, file: &str, key: &str) -> Option<serde_json::Value> {
    let mut settings: serde_json::Value = toml::from_str(&folder.read(file)?).ok()?;
    settings.pointer_mut(key).map(serde_json::Value::take)
}
