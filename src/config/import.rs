//! Settings that `init` carries over from karajan-code, another tool that uses `.karajan/`.

use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

use super::Layers;
use crate::error::{Error, Result};
use crate::text;

/// The name of karajan-code's settings file.
pub const IMPORTED_FILE: &str = "kj.config.yml";

/// Each karajan-code key that has a counterpart here, with that counterpart's table and key.
const IMPORTED_KEYS: [(&str, &str, &str); 4] = [
    ("coder", "roles", "coder"),
    ("reviewer", "roles", "reviewer"),
    ("max_iterations", "limits", "max_iterations"),
    ("max_budget_usd", "limits", "max_cost_usd"),
];

/// The settings that were taken from the other tool's file.
#[derive(Default)]
pub struct ImportedSettings {
    pub layers: Layers,
    /// The names of the keys that were taken.
    pub carried: Vec<String>,
    /// The names of the keys that have no counterpart, or a value that is not valid here.
    pub left: Vec<String>,
}

/// Reads the other tool's file. If there is none, nothing is imported.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_valid_values_of_known_keys_are_imported() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs_err::write(&file, "coder: mine\nmax_iterations: 0\ncolour: red\n").unwrap();
        let ImportedSettings { layers, carried, left } = import_settings(file.path()).unwrap();
        assert_eq!(
            (carried.join(" "), left.join(" ")),
            ("coder".into(), "max_iterations colour".into())
        );
        assert!(layers.to_toml().contains(r#"coder = "mine""#));
    }
}
