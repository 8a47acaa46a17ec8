//! Settings that `init` carries over from karajan-code, another tool that uses `.karajan/`.

use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

use crate::config::Layers;
use crate::error::{Error, Result};
use crate::text;

pub const IMPORTED_FILE: &str = "kj.config.yml";

/// Its keys that have a counterpart here.
const IMPORTED_KEYS: [(&str, &str, &str); 4] = [
    ("coder", "roles", "coder"),
    ("reviewer", "roles", "reviewer"),
    ("max_iterations", "limits", "max_iterations"),
    ("max_budget_usd", "limits", "max_cost_usd"),
];

#[derive(Default)]
pub struct ImportedSettings {
    pub layers: Layers,
    pub carried: Vec<String>,
    pub left: Vec<String>,
}

pub fn import_settings(path: &Path) -> Result<ImportedSettings> {
    let mut imported = ImportedSettings::default();
    let text = match text::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(imported),
        text => text?,
    };
    let keys: Option<Map<String, Value>> = serde_saphyr::from_str(&text).map_err(|error| {
        Error::usage(format!("{}: {error}", path.display()), "correct that file, or move it away")
    })?;
    for (name, value) in keys.unwrap_or_default() {
        let mut layers = imported.layers.clone();
        let counterpart = IMPORTED_KEYS.iter().find(|(theirs, ..)| *theirs == name);
        let set = counterpart
            .zip(toml::Value::try_from(value).ok())
            .map(|((_, section, key), value)| layers.set(section, key, value));
        if set.is_some() && layers.config().is_ok() {
            imported.layers = layers;
            imported.carried.push(name);
        } else {
            imported.left.push(name);
        }
    }
    Ok(imported)
}
