//! Tests that derive `schema.json` from the types, and check the manual against it.

#[path = "../../tests/support/generated.rs"]
mod generated;

use std::borrow::Cow;
use std::collections::BTreeMap;

use bytesize::ByteSize;
use regex::Regex;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::settings::AgentList;
use super::{Config, HumanDuration, Layers};

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs");

/// A stand-in for `ByteSize`, which has no schema.
pub struct Size;

impl Size {
    /// Writes a size as `50MB`, which `ByteSize` itself would show as 47.7 MiB.
    pub fn in_decimal_units<S: Serializer>(size: &ByteSize, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&format!("{:.0}", size.display().si()).replace(' ', ""))
    }
}

/// Gives a schema to a type that parses itself from text.
macro_rules! written_as {
    ($type:ident, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

written_as!(Size, {"type": ["string", "integer"], "minimum": 0, "examples": ["50MB", "1 GiB"]});
written_as!(HumanDuration, {"type": "string", "examples": ["90s", "20m", "1h 30m"]});
written_as!(AgentList, {
    "type": ["string", "array"],
    "items": {"type": "string"},
    "minItems": 1,
    "examples": ["claude", ["claude:opus", "codex"]],
});

/// Lets the schema show a default.
impl Serialize for HumanDuration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

fn derive() -> Value {
    // Editors' TOML plugins read draft 7.
    let settings = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(RecursiveTransform(fit_to_toml));
    let mut schema = settings.into_generator().into_root_schema_for::<Config>();
    schema.insert("title".into(), super::FILE_NAME.into());
    schema.to_value()
}

/// Removes nulls, which TOML lacks, and formats such as `uint32`, which validators do not know.
fn fit_to_toml(schema: &mut Schema) {
    schema.remove("format");
    if schema.get("default") == Some(&Value::Null) {
        schema.remove("default");
    }
    if let Some(Value::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = types.as_slice() {
            let only = only.clone();
            schema.insert("type".into(), only);
        }
    }
}

/// Every table and key by its dotted path, with `NAME` for a name of the user's choosing.
fn keys() -> BTreeMap<String, Value> {
    fn collect(path: &str, schema: &Value, keys: &mut BTreeMap<String, Value>) {
        for (name, key) in schema["properties"].as_object().into_iter().flatten() {
            let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
            if path != "limits.timeouts" {
                collect(&path, key, keys);
            }
            keys.insert(path, key.clone());
        }
        for (member, suffix) in [("additionalProperties", ".NAME"), ("items", "[]")] {
            if let Some(inner) = schema.get(member) {
                collect(&format!("{path}{suffix}"), inner, keys);
            }
        }
    }
    let mut keys = BTreeMap::new();
    collect("", &derive(), &mut keys);
    keys
}

#[test]
fn the_committed_schema_is_current() {
    let mut schema = derive();
    schema.sort_all_objects();
    generated::assert_current("src/config/schema.json", &format!("{schema:#}\n"));
}

#[test]
fn every_key_has_a_description() {
    for (path, key) in keys() {
        assert!(key["description"].is_string(), "give {path} a doc comment");
    }
}

#[test]
fn the_reference_has_a_row_for_every_key_with_its_default() {
    let page = fs_err::read_to_string(format!("{DOCS}/configuration.md")).unwrap();
    let row = Regex::new(r"(?m)^\| `([a-z]+\.[\w.\[\]-]+)` \|([^|]*)\|").unwrap();
    let rows = row.captures_iter(&page).map(|row| row.extract().1);
    let mut defaults: BTreeMap<_, _> = rows.map(|[key, default]| (key, default.trim())).collect();
    let keys = keys();
    let is_table = |path: &str| {
        let starts = [format!("{path}."), format!("{path}[]")];
        keys.keys().any(|other| starts.iter().any(|start| other.starts_with(start)))
    };
    for (path, key) in keys.iter().filter(|(path, _)| !is_table(path)) {
        let shown = defaults.remove(path.as_str());
        let shown = shown.unwrap_or_else(|| panic!("docs/configuration.md has no row for {path}"));
        let empty = [json!(null), json!([]), json!({})];
        if !empty.contains(&key["default"]) {
            assert_eq!(shown, format!("`{}`", key["default"]), "the default of {path}");
        }
    }
    assert!(defaults.is_empty(), "these keys do not exist: {defaults:?}");
}

#[test]
fn every_example_in_the_docs_is_a_valid_configuration() {
    let example = Regex::new(r"(?ms)^```toml\n(.*?)^```").unwrap();
    let mut count = 0;
    for path in fs_err::read_dir(DOCS).unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "md") {
            for found in example.captures_iter(&fs_err::read_to_string(&path).unwrap()) {
                Layers::default().add_text(&found[1], &path.to_string_lossy()).unwrap();
                count += 1;
            }
        }
    }
    assert!(count > 0);
}
