//! Imports point down the list in `docs/architecture.md`, and children start in one place.

use regex::Regex;
use walkdir::WalkDir;

const LAYERS: &[&str] = &[
    "cli",
    "ui",
    "pipeline",
    "roles",
    "gates",
    "agents",
    "workspace",
    "store",
    "process",
    "config",
    "text",
    "error",
];

/// Each source file's layer, path and text.
fn sources() -> Vec<(usize, String, String)> {
    let root = concat!(env!("CARGO_MANIFEST_DIR"), "/src/");
    let paths = WalkDir::new(root).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = paths
        .filter(|path| path.extension().is_some_and(|it| it == "rs") && !path.ends_with("main.rs"));
    let describe = |path: std::path::PathBuf| {
        let name = path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
        let layer = LAYERS.iter().position(|layer| name.split(['/', '.']).next() == Some(layer));
        (
            layer.unwrap_or_else(|| panic!("{name} is in no layer")),
            name,
            fs_err::read_to_string(path).unwrap(),
        )
    };
    paths.map(describe).collect()
}

#[test]
fn imports_point_down() {
    let import = Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    for (layer, name, text) in sources() {
        for found in import.captures_iter(&text) {
            let mut words = found[1].split(|c: char| !c.is_alphabetic());
            let above = words.find(|word| LAYERS[..layer].contains(word));
            assert_eq!(above, None, "{name} imports from above");
        }
    }
}

#[test]
fn only_the_process_layer_starts_children() {
    let import = Regex::new(r"(?m)^use std::process::.*\bCommand\b").unwrap();
    for (_, name, text) in sources().into_iter().filter(|(layer, ..)| LAYERS[*layer] != "process") {
        let product = text.split("#[cfg(test)]\nmod").next().unwrap();
        assert!(
            !import.is_match(product) && !product.contains("std::process::Command::new"),
            "{name}"
        );
    }
}
