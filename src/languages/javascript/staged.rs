//! The commands that lint-staged runs, each with the pattern of its files as a last word.

use regex::regex;
use serde_json::Value;

use crate::languages::manifest::{json, strings_below};

pub(super) const DATA_FILES: &str =
    ".lintstagedrc .lintstagedrc.json .lintstagedrc.yaml .lintstagedrc.yml";
pub(super) const SCRIPT_FILES: &str = ".lintstagedrc.cjs .lintstagedrc.js .lintstagedrc.mjs \
    lint-staged.config.cjs lint-staged.config.js lint-staged.config.mjs";

/// The commands under the key `lint-staged` of `package.json`.
pub(super) fn in_package(text: &str) -> Vec<String> {
    commands(&json(text)["lint-staged"])
}

/// The commands of settings in JSON or YAML.
pub(super) fn in_data(text: &str) -> Vec<String> {
    commands(
        &serde_json::from_str(text).or_else(|_| serde_saphyr::from_str(text)).unwrap_or_default(),
    )
}

/// The commands that a script gives as plain strings. A function's are not known.
pub(super) fn in_script(text: &str) -> Vec<String> {
    let entry = regex!(r#"["']([^"'\n]+)["']\s*:\s*(\[[^\]()]*\]|"[^"\n]*"|'[^'\n]*')"#);
    let mut found = Vec::new();
    for entry in entry.captures_iter(text) {
        let strings = regex!(r#""([^"\n]*)"|'([^'\n]*)'"#).captures_iter(&entry[2]);
        found.extend(strings.map(|it| with_files(it.extract::<1>().1[0], &entry[1])));
    }
    found
}

fn commands(settings: &Value) -> Vec<String> {
    let of_pattern = |(pattern, tasks): (&String, &Value)| {
        strings_below(tasks, "").iter().map(|it| with_files(it, pattern)).collect::<Vec<_>>()
    };
    settings.as_object().into_iter().flatten().flat_map(of_pattern).collect()
}

/// A pattern without a slash is for a file's name. One that cannot be written as a plain glob is
/// taken to be for every file.
fn with_files(command: &str, pattern: &str) -> String {
    let braces = |found: &regex::Captures| format!("{{{}}}", found[1].replace('|', ","));
    let glob = regex!(r"[@+]?\(([^()]*)\)").replace_all(pattern, braces);
    if glob.contains(['!', '(']) || pattern.contains("?(") || pattern.contains("*(") {
        return command.into();
    }
    let anywhere = if glob.contains('/') { "" } else { "**/" };
    format!("{command} {}", shell_words::quote(&format!("{anywhere}{glob}")))
}
