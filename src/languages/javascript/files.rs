//! The files of JavaScript and TypeScript: their names, and what `package.json` says.

use super::staged;
use crate::languages::files::{Convention::*, FileRules, Suppression};
use crate::languages::manifest::ManifestPart::{
    Commands, EntryPoints, LintSettings, TestSettings, Version,
};
use crate::languages::manifest::{json, settings, strings_at, strings_below};

pub static RULES: FileRules = FileRules {
    extensions: "cjs cts js jsx mjs mts ts tsx",
    // `*.test.*` and `*.spec.*` are tests in every language.
    test_names: "",
    test_folders: "__fixtures__ __mocks__ __snapshots__ __tests__",
    runner_settings: ".mocharc* .npmrc jest-setup.* jest.config.* jest.setup.* mocha.opts \
                      setup-jest.* setup-tests.* setupJest.* setupTests.* testSetup.* \
                      vitest-setup.* vitest.config.* vitest.setup.* vitest.workspace.*",
    linter_settings: ".eslintignore .eslintrc* .prettierignore .prettierrc* biome.json \
                      biome.jsonc eslint-suppressions.json eslint.config.* prettier.config.* \
                      tsconfig*.json",
    build_files: "",
    manifest_readers: &[
        (PACKAGE, TestSettings, |text| package_settings(text, "test", "/jest /mocha")),
        (PACKAGE, LintSettings, |text| package_settings(text, "lint", "/eslintConfig /prettier")),
        (PACKAGE, Commands, |text| strings_below(&json(text), "/scripts")),
        (PACKAGE, Commands, staged::in_package),
        (staged::DATA_FILES, Commands, staged::in_data),
        (staged::SCRIPT_FILES, Commands, staged::in_script),
        (PACKAGE, EntryPoints, |text| strings_below(&json(text), ENTRY_KEYS)),
        (PACKAGE, Version, |text| strings_at(&json(text), "/version")),
        ("vite.config.*", TestSettings, vite_test_settings),
    ],
    read_imports: None,
    locate_module: Some(super::modules::locate),
    is_declared_test: None,
    module_folder: None,
    suppressions: &[("tsc", TS_IGNORE)],
    conventions: |kind| match kind {
        RelatedExtension => "astro coffee svelte vue",
        Declarations => "*.d.cts *.d.mts *.d.ts",
        // The values of such an enum are copied to their uses.
        InlinedDeclaration => "const enum",
        LikelyTest => "test.* tests.* test-* *-test.* *_test.*",
        SpecExtension => "cjs coffee js jsx mjs ts tsx",
        InlineTestMarker => "import.meta.vitest",
        Interpreter => "node",
        CommonTestWord => {
            "async await const describe equal expect function it let strictEqual toBe toEqual var"
        }
        BuildHelper => "vite.config.*",
        AuxiliaryFile => AUXILIARY_FILES,
        TopAuxiliaryFile => "dangerfile.* Gruntfile.* gulpfile.* karma.conf.js",
        SampleFolder => "test-d",
        CompiledEnding => ".cjs .js .jsx .mjs",
        BareNameIsPackage => "*.*js *.*jsx *.*ts *.tsx",
        UncheckedFolder => "node_modules",
        ProgramFolder => "node_modules/.bin",
        // Without this, `npx` would download a program that is missing.
        CheckVariable => "npm_config_yes=false",
        QuotedValues => "cjs js jsx mjs ts tsx",
        InstalledFolder => "node_modules",
        SlashComments | DashComments | VersionFile | VersionConstant | AlwaysTest
        | ProductFolder | InlineTestExtension | RunnerHook | RunnerModule | ToolingFolder
        | UnbuiltFolder | LoadingWord | FolderModule | PackageInitializer | FolderScope
        | SearchPath | TaskFile | PluginHost | AttributeStart | SampleWord => "",
    },
};

const PACKAGE: &str = "package.json";
const ENTRY_KEYS: &str = "/main /module /browser /bin /exports";
const AUXILIARY_FILES: &str = "*.stories.* *.test-d.* *.config.js *.config.cjs *.config.mjs \
                               *.config.ts *.config.mts .*rc.js .*rc.cjs";
const TS_IGNORE: Suppression =
    Suppression { clues: &["@ts-"], pattern: r"(?://|/\*)\s*(@ts-(?:ignore|nocheck))\b" };

/// The text of each object under the key `test`, without white space, quotes and commas.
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

/// The settings at `keys`, the scripts with `script_word` in their name, and the scripts that those
/// call.
fn package_settings(text: &str, script_word: &str, keys: &str) -> Vec<String> {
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
