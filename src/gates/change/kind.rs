//! What a file is to the proof, going by its path.

use std::path::Path;

use crate::config;
use crate::gates::analysis;
use crate::gates::syntax::Language;
use crate::workspace::is_manifest;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Source,
    Test,
    TestData,
    RunnerConfig,
    LinterConfig,
    Manifest,
    /// Prose, markup, styles and other configuration.
    Other,
}

impl Kind {
    pub fn is_test_side(self) -> bool {
        matches!(self, Self::Test | Self::TestData)
    }
}

const C_LIKE: &str = "c cc cpp cs cxx dart groovy h hpp java kt m mm php scala swift zig";
const OTHER_CODE: &str = "astro bash clj coffee elm erl ex exs fs hs jl lua ml nim pl pm ps1 pyx r \
                          rb sh svelte vue zsh";
const TEST_FOLDERS: &str = "__fixtures__ __mocks__ __snapshots__ __tests__ e2e test test-d \
                            test-data test-fixtures test_data test_fixtures testdata tests \
                            integration_tests unit_tests";
const DATA_FOLDERS: &str = "__fixtures__ __snapshots__ expected fixture fixtures golden goldens \
                            snapshots test-data test-fixtures test_data test_fixtures testdata";
/// Elsewhere a folder called `spec` holds a specification, or the code that implements one.
const SPEC_LANGUAGES: &str = "cjs coffee js jsx lua mjs rb ts tsx";
const TEST_NAMES: &str = "test_*.py *_test.py *_tests.py tests.py test.py *_test.go *.test.* \
                          *.spec.* *.test-d.ts *_spec.rb *_test.rb *_test.exs";
const JAVASCRIPT_TEST_NAMES: &str = "test.* tests.* test-* *-test.* *_test.*";
const SNAPSHOT_NAMES: &str = "*.ambr *.golden *.snap *.snapshot";
const RUNNER_NAMES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini \
                            noxfile.py sitecustomize.py usercustomize.py *.pth jest.config.* \
                            jest.setup.* setupTests.* vitest.config.* vitest.setup.* \
                            vitest.workspace.* .mocharc* mocha.opts .npmrc nextest.toml \
                            maven.config jvm.config jest-setup.* setup-jest.* setupJest.* \
                            setup-tests.* testSetup.* vitest-setup.*";
const RUNNER_MODULES: &str = "pytest pytest.py _pytest pluggy pluggy.py unittest unittest.py";
/// Beside those of the analysers that Karajan knows.
const LINTER_NAMES: &str = ".flake8 .golangci.* sonar-project.properties";
/// Written in a programming language, but only to configure a tool.
const CONFIG_NAMES: &str = "*.config.js *.config.cjs *.config.mjs *.config.ts *.config.mts \
                            .*rc.js .*rc.cjs";

/// `path` is from the project's folder. A script is a file that begins with `#!`.
pub(super) fn by_path(path: &Path, is_script: bool) -> Kind {
    let name = &*path.file_name().unwrap_or_default().to_string_lossy();
    let extension = &*path.extension().unwrap_or_default().to_string_lossy();
    let is_code = Language::of(name).is_some()
        || is_listed(C_LIKE, extension)
        || is_listed(OTHER_CODE, extension)
        || (is_script && extension.is_empty());
    let in_tests = is_in_test_folder(path, extension);
    let is_data = is_listed(SNAPSHOT_NAMES, name)
        || (is_under(path, DATA_FOLDERS) && (in_tests || !(is_code || extension == "md")));
    let is_run_anywhere = name == "conftest.py" || (is_code && is_listed(TEST_NAMES, name));
    if is_data && !is_run_anywhere {
        Kind::TestData
    } else if is_listed(RUNNER_NAMES, name) || name == config::FILE_NAME || replaces_a_runner(path)
    {
        Kind::RunnerConfig
    } else if is_listed(LINTER_NAMES, name)
        || analysis::settings_files().any(|pattern| is_listed(pattern, name))
        || is_under(path, ".semgrep")
    {
        Kind::LinterConfig
    } else if is_manifest(path) || name.starts_with("vite.config.") {
        Kind::Manifest
    } else if is_code && (in_tests || is_test_name(name)) {
        Kind::Test
    } else if in_tests && name != "README.md" {
        Kind::TestData
    } else if is_code && !is_listed(CONFIG_NAMES, name) && !path.ends_with("docs/conf.py") {
        Kind::Source
    } else {
        Kind::Other
    }
}

fn is_under(path: &Path, folder_names: &str) -> bool {
    let mut folders = path.parent().into_iter().flatten();
    folders.any(|folder| is_listed(folder_names, &folder.to_string_lossy()))
}

fn is_in_test_folder(path: &Path, extension: &str) -> bool {
    let is_spec = is_under(path, "spec") && is_listed(SPEC_LANGUAGES, extension);
    // In Maven's source folder, `test` is the name of a package.
    (is_under(path, TEST_FOLDERS) || is_spec) && !path.to_string_lossy().contains("src/main/")
}

fn is_test_name(name: &str) -> bool {
    let is_javascript = matches!(
        Language::of(name),
        Some(Language::JavaScript | Language::TypeScript | Language::Tsx)
    );
    is_listed(TEST_NAMES, name) || (is_javascript && is_listed(JAVASCRIPT_TEST_NAMES, name))
}

/// Files that a runner's launcher reads, or would import in the runner's place.
fn replaces_a_runner(path: &Path) -> bool {
    let top = path.strip_prefix("src").unwrap_or(path).iter().next().unwrap_or_default();
    is_listed(RUNNER_MODULES, &top.to_string_lossy())
        || [".cargo/config", ".cargo/config.toml"].iter().any(|name| path.ends_with(name))
}

pub(super) fn is_c_like(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| is_listed(C_LIKE, extension))
}

pub(super) fn is_snapshot(path: &str) -> bool {
    is_listed(SNAPSHOT_NAMES, path)
}

/// `list` has words between spaces, in which `*` stands for anything. Compiling so many globs
/// would take longer than all the matching in a run.
fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|pattern| matches(pattern, name))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|tail| {
        (0..=tail.len()).filter_map(|start| tail.get(start..)).any(|tail| matches(rest, tail))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_says_what_a_file_is() {
        for (kind, paths) in [
            (Kind::Source, "a.py src/testing.py src/latest.js A.java build.rs src/fixtures/a.js"),
            (Kind::Source, "spec/a.py spec/a.go src/main/java/test/A.java"),
            (Kind::Test, "spec/a.js spec/a.rb"),
            (Kind::TestData, "fixtures/a.json pkg/golden/a.txt spec/fixtures/a.yml"),
            (Kind::Other, "spec/api.yaml docs/fixtures/guide.md"),
            (Kind::Test, "test_a.py tests/util.py a_test.go a.spec.ts test.js src/test/A.java"),
            (Kind::TestData, "tests/a.json testdata/a.go a.js.snap tests/fixtures/a/package.json"),
            (Kind::RunnerConfig, "tests/conftest.py jest.config.js pytest.py .cargo/config.toml"),
            (Kind::LinterConfig, "ruff.toml eslint.config.mjs .eslintrc.json"),
            (Kind::Manifest, "Cargo.toml setup.py web/package.json requirements-dev.txt"),
            (Kind::Other, "README.md a.css a.html ci.yml webpack.config.js api.spec.yaml"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(by_path(Path::new(path), false), kind, "{path}");
            }
        }
        assert_eq!(by_path(Path::new("bin/tool"), true), Kind::Source);
    }
}
