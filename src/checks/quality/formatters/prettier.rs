//! Prettier, for JavaScript, TypeScript and the files of the web.

use serde_json::Value;

use crate::checks::automation::ToolSigns;
use crate::checks::formatting::Formatter;
use crate::text::globs::is_listed;

pub(super) const FORMATTER: Formatter = Formatter {
    program: "prettier",
    reads: "*.js *.mjs *.cjs *.jsx *.ts *.mts *.cts *.tsx *.vue *.svelte *.astro *.json *.jsonc \
            *.json5 *.css *.scss *.less *.html *.md *.mdx *.yaml *.yml *.graphql *.gql",
    signs: ToolSigns {
        commands: &["prettier"],
        hooks: "prettier",
        other_modes: "--file-info --find-config-path",
        valued_options: "--arrow-parens --cache-location --cache-strategy --config \
                         --config-precedence --end-of-line --ignore-path --log-level --loglevel \
                         --parser --plugin --print-width --prose-wrap --quote-props --tab-width \
                         --trailing-comma",
    },
    is_set_up: |folder| {
        let has_key = |text: String| {
            serde_json::from_str(&text).is_ok_and(|package: Value| !package["prettier"].is_null())
        };
        folder.list("").iter().any(|name| is_listed(".prettierrc* prettier.config.*", name))
            || folder.read("package.json").is_some_and(has_key)
    },
    ignore_file: Some(".prettierignore"),
    arguments: |target| {
        let dropped = "--cache* --check --list-different --log-level --loglevel -c -l -u -w";
        Some(target.with_options("--write --ignore-unknown", dropped))
    },
};
