//! The files of JavaScript and TypeScript: their names, and what `package.json` says.

use crate::languages::files::{Convention, FileRules, Suppression};
use crate::languages::manifest::ManifestPart::{EntryPoints, LintSettings, TestSettings, Version};
use crate::languages::manifest::{json, settings, strings_at, strings_below};

pub static RULES: FileRules = FileRules {
    extensions: "cjs cts js jsx mjs mts ts tsx",
    // `*.test.*` and `*.spec.*` are tests in every language.
    test_names: "",
    test_folders: "__fixtures__ __mocks__ __snapshots__ __tests__",
    runner_settings: ".mocharc* .npmrc jest-setup.* jest.config.* jest.setup.* mocha.opts \
                      setup-jest.* setup-tests.* setupJest.* setupTests.* testSetup.* \
                      vitest-setup.* vitest.config.* vitest.setup.* vitest.workspace.*",
    linter_settings: ".eslintignore .eslintrc* eslint-suppressions.json eslint.config.*",
    build_files: "",
    manifests: &[
        (PACKAGE, TestSettings, |text| package_settings(text, "test", &["/jest", "/mocha"])),
        (PACKAGE, LintSettings, |text| package_settings(text, "lint", &["/eslintConfig"])),
        (PACKAGE, EntryPoints, |text| strings_below(&json(text), ENTRY_KEYS)),
        (PACKAGE, Version, |text| strings_at(&json(text), &["/version"])),
        ("vite.config.*", TestSettings, vite_test_settings),
    ],
    read_imports: None,
    is_declared_test: None,
    suppressions: &[("tsc", TS_IGNORE)],
    conventions: &[
        (Convention::RelatedExtension, "astro coffee svelte vue"),
        (Convention::Declarations, "*.d.cts *.d.mts *.d.ts"),
        // The values of such an enum are copied to their uses.
        (Convention::InlinedDeclaration, "const enum"),
        (Convention::LikelyTest, "test.* tests.* test-* *-test.* *_test.*"),
        (Convention::SpecExtension, "cjs coffee js jsx mjs ts tsx"),
        (Convention::InlineTestMarker, "import.meta.vitest"),
        (Convention::Interpreter, "node"),
        (Convention::BuildHelper, "vite.config.*"),
        (Convention::AuxiliaryFile, AUXILIARY_FILES),
        (Convention::TopAuxiliaryFile, "dangerfile.* Gruntfile.* gulpfile.* karma.conf.js"),
        (Convention::SampleFolder, "test-d"),
        (Convention::CompiledEnding, ".cjs .js .jsx .mjs"),
        (Convention::ImportsPackagesByName, "*.*js *.*jsx *.*ts *.tsx"),
        (Convention::ForeignFolder, "node_modules"),
        (Convention::ProgramFolder, "node_modules/.bin"),
        // Without this, `npx` would download a program that is missing.
        (Convention::CheckVariable, "npm_config_yes=false"),
        (Convention::QuotedValues, "cjs js jsx mjs ts tsx"),
        (Convention::InstalledFolder, "node_modules"),
    ],
};

const PACKAGE: &str = "package.json";
const ENTRY_KEYS: &[&str] = &["/main", "/module", "/browser", "/bin", "/exports"];
const AUXILIARY_FILES: &str = "*.stories.* *.test-d.* *.config.js *.config.cjs *.config.mjs \
                               *.config.ts *.config.mts .*rc.js .*rc.cjs";
const TS_IGNORE: Suppression =
    Suppression { clues: &["@ts-"], pattern: r"(?://|/\*)\s*(@ts-(?:ignore|nocheck))\b" };

/// The object under the key `test`, without its layout.
fn vite_test_settings(text: &str) -> Vec<String> {
    let text: String =
        text.chars().filter(|c| !c.is_whitespace() && !"'\",".contains(*c)).collect();
    let object = |rest: &str| {
        let mut depth = 1;
        let is_inside = |c: &char| {
            depth += i32::from(*c == '{') - i32::from(*c == '}');
            depth > 0
        };
        rest.chars().take_while(is_inside).collect()
    };
    text.split("test:{").skip(1).map(object).collect()
}

/// The `keys`, the scripts with `script_word` in their name, and the scripts that those call.
fn package_settings(text: &str, script_word: &str, keys: &[&str]) -> Vec<String> {
    let package = json(text);
    let scripts = package["scripts"].as_object().into_iter().flatten();
    let (mut wanted, mut others): (Vec<_>, Vec<_>) =
        scripts.partition(|(name, _)| name.contains(script_word));
    let mut found = settings(&package, keys);
    while let Some((name, script)) = wanted.pop() {
        // Of a chain, only the last is the runner: what comes before it builds or lints.
        let last = script.as_str().unwrap_or_default().rsplit("&&").next().unwrap_or_default();
        let is_called = |name: &str| last.split_whitespace().skip(1).any(|word| word == name);
        wanted.extend(others.extract_if(.., |(name, _)| is_called(name)));
        found.push(format!("{name}={script}"));
    }
    found
}
