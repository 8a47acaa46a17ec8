//! rustfmt, which every Cargo package is set up for.

use serde_json::Value;

use super::setting;
use crate::checks::Folder;
use crate::checks::automation::{ToolSigns, is_under_pattern};
use crate::checks::formatting::{FormatTarget, Formatter};
use crate::checks::output::items;

const MANIFEST: &str = "Cargo.toml";

pub(super) const FORMATTER: Formatter = Formatter {
    program: "rustfmt",
    reads: "*.rs",
    signs: ToolSigns {
        commands: &["cargo fmt", "rustfmt"],
        hooks: "cargo-fmt fmt rustfmt",
        other_modes: "",
        valued_options: "--color --config --config-path --edition --emit --manifest-path \
                         --message-format --package --style-edition -p",
    },
    is_set_up: |folder| folder.has_any("Cargo.toml rustfmt.toml .rustfmt.toml"),
    ignore_file: None,
    arguments,
};

fn arguments(target: &FormatTarget) -> Option<Vec<String>> {
    // The compiler's messages beside a test that must not compile quote its lines.
    let messages = target.path.with_extension("stderr");
    if is_ignored(target) || target.folder.has(&messages.file_name()?.to_string_lossy()) {
        return None;
    }
    let mut arguments = target.usage.options_among("--config-path --style-edition");
    let edition = target.usage.values_of("--edition").pop().or_else(|| edition_of(&target.folder));
    arguments.extend(edition.map(|it| format!("--edition={it}")));
    // Otherwise it would go on to each module that the file declares, and fail on a missing one.
    let settings = [target.usage.values_of("--config"), vec!["skip_children=true".into()]].concat();
    arguments.push(format!("--config={}", settings.join(",")));
    Some(arguments)
}

/// The edition of the nearest package, which `cargo fmt` would pass.
fn edition_of(folder: &Folder) -> Option<String> {
    let nearest = |key| folder.upwards().find_map(|it| setting(&it, MANIFEST, key));
    match &nearest("/package")?["edition"] {
        Value::String(edition) => Some(edition.clone()),
        Value::Null => Some("2015".into()),
        _ => nearest("/workspace/package/edition")?.as_str().map(String::from),
    }
}

/// Whether the settings' `ignore` list has the file. Only a nightly rustfmt reads that list.
fn is_ignored(target: &FormatTarget) -> bool {
    target.folder.upwards().any(|folder| {
        let list =
            ["rustfmt.toml", ".rustfmt.toml"].iter().find_map(|it| setting(&folder, it, "/ignore"));
        items(&list.unwrap_or_default()).filter_map(Value::as_str).any(|pattern| {
            let anywhere = if pattern.trim_end_matches('/').contains('/') { "" } else { "**/" };
            let pattern = format!("{anywhere}{}", pattern.trim_matches('/'));
            is_under_pattern(folder.path, &pattern, target.path)
        })
    })
}
