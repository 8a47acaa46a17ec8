//! Black, for Python.

use serde_json::Value;

use super::setting;
use crate::checks::Folder;
use crate::checks::automation::ToolSigns;
use crate::checks::formatting::{FormatTarget, Formatter};

const EXCLUSIONS: [&str; 3] = ["exclude", "extend-exclude", "force-exclude"];

pub(super) const FORMATTER: Formatter = Formatter {
    program: "black",
    reads: "*.py *.pyi",
    signs: ToolSigns {
        commands: &["black"],
        hooks: "black black-jupyter",
        other_modes: "",
        valued_options: "--config --enable-unstable-feature --exclude --extend-exclude \
                         --force-exclude --include --line-length --python-cell-magics \
                         --required-version --target-version --workers -W -l -t",
    },
    is_set_up: |folder| settings_in(folder).is_some(),
    ignore_file: None,
    arguments: |target| {
        let dropped = "--check --color --diff --exclude --*-exclude --quiet --verbose -v";
        let mut arguments = target.with_options("-q", dropped);
        arguments.extend(exclusion(target).map(|pattern| format!("--force-exclude={pattern}")));
        Some(arguments)
    },
};

fn settings_in(folder: &Folder) -> Option<Value> {
    setting(folder, "pyproject.toml", "/tool/black")
}

/// All of the project's exclusions as one pattern. For a file that is named, Black heeds only
/// `--force-exclude`.
fn exclusion(target: &FormatTarget) -> Option<String> {
    let named = target.usage.values_of("--config").pop();
    let start = Folder { path: &target.usage.dir, ..target.folder };
    let settings = match named {
        Some(file) => setting(&start, &file, "/tool/black"),
        None => target.folder.upwards().find_map(|folder| settings_in(&folder)),
    };
    let settings = settings.unwrap_or_default();
    let pattern = |key: &str| {
        let stored = settings[key].as_str().or(settings[key.replace('-', "_")].as_str());
        target.usage.values_of(&format!("--{key}")).pop().or(stored.map(String::from))
    };
    // Black reads a pattern of several lines in the verbose syntax, and no other.
    let group = |pattern: String| match pattern.trim_start().strip_prefix("(?x)") {
        Some(verbose) => format!("(?x:{verbose}\n)"),
        None if pattern.contains('\n') => format!("(?x:{pattern}\n)"),
        None => format!("(?-x:{pattern})"),
    };
    let patterns = EXCLUSIONS.into_iter().filter_map(pattern).filter(|it| !it.trim().is_empty());
    Some(patterns.map(group).collect::<Vec<_>>().join("|")).filter(|it| !it.is_empty())
}
