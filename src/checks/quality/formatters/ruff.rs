//! `ruff format`, for Python. A project that has ruff only as a linter is not set up for it.

use super::setting;
use crate::checks::automation::ToolSigns;
use crate::checks::formatting::Formatter;

pub(super) const FORMATTER: Formatter = Formatter {
    program: "ruff",
    reads: "*.py *.pyi *.ipynb",
    signs: ToolSigns {
        commands: &["ruff format"],
        hooks: "ruff-format",
        other_modes: "",
        valued_options: "--cache-dir --config --exclude --extension --line-length --output-format \
                         --range --target-version",
    },
    is_set_up: |folder| {
        let files = ["ruff.toml", ".ruff.toml"];
        setting(folder, "pyproject.toml", "/tool/ruff/format").is_some()
            || files.iter().any(|file| setting(folder, file, "/format").is_some())
    },
    ignore_file: None,
    arguments: |target| {
        let dropped = "--cache-dir --check --diff --exit-non-zero-on-* --no-force-exclude \
                       --output-format -n";
        // Without `--force-exclude`, its exclusions do not hold for a file that is named.
        Some(target.with_options("format --force-exclude --no-cache", dropped))
    },
};
