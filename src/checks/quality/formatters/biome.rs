//! Biome, for JavaScript, TypeScript, JSON and CSS.

use regex::regex;

use crate::checks::Folder;
use crate::checks::automation::ToolSigns;
use crate::checks::formatting::{FormatTarget, Formatter};

const LINTING: ToolSigns = ToolSigns {
    commands: &["biome lint"],
    hooks: "biome-lint",
    other_modes: "",
    valued_options: "",
};

pub(in crate::checks::quality) const FORMATTER: Formatter = Formatter {
    program: "biome",
    reads: "*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx *.vue *.svelte *.astro *.json *.jsonc \
            *.css *.graphql *.gql",
    signs: ToolSigns {
        commands: &["biome format", "biome check", "biome ci"],
        hooks: "biome-check biome-ci biome-format",
        other_modes: "",
        valued_options: "--config-path --diagnostic-level --indent-style --indent-width \
                         --line-width --max-diagnostics --reporter --since",
    },
    // Settings that say nothing of formatting may be for the linter alone.
    is_set_up: |folder| {
        settings_in(folder)
            .is_some_and(|it| it.contains("\"formatter\"") || folder.uses_of(&LINTING).is_empty())
    },
    ignore_file: None,
    arguments,
};

pub(in crate::checks::quality) fn settings_in(folder: &Folder) -> Option<String> {
    folder.read("biome.json").or_else(|| folder.read("biome.jsonc"))
}

fn arguments(target: &FormatTarget) -> Option<Vec<String>> {
    let settings = target.folder.upwards().find_map(|it| settings_in(&it)).unwrap_or_default();
    let switch = regex!(r#""formatter"\s*:\s*\{[^{}]*"enabled"\s*:\s*false"#);
    let is_at_top = |before: &str| before.matches('{').count() == before.matches('}').count() + 1;
    let is_off =
        switch.find_iter(&settings).any(|it| settings.get(..it.start()).is_some_and(is_at_top));
    if is_off || target.usage.values_of("--formatter-enabled") == ["false"] {
        return None;
    }
    // `check` and `ci` also fail on imports that are out of order.
    let sorts_imports = ["check", "ci"].iter().any(|it| target.usage.name.ends_with(it));
    let command = if sorts_imports { "check --linter-enabled=false" } else { "format" };
    let own = format!("{command} --write --no-errors-on-unmatched");
    let style = "--*-style --*-width --config-path --semicolons --trailing-commas";
    Some(own.split(' ').map(String::from).chain(target.usage.options_among(style)).collect())
}
