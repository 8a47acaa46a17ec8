//! What a file is to the proof, going by its path.

use std::path::Path;

use super::formats::{self, Content};
use super::names::{is_listed, is_under};
use crate::config;
use crate::languages;
use crate::text::path::file_name;
use crate::workspace::is_manifest;

/// A file's part in the proof. `docs/file-kinds.md` has the rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Source,
    Test,
    TestData,
    RunnerConfig,
    LinterConfig,
    /// A list of dependencies, or a build file.
    Manifest,
    /// Prose, data, configuration, and code that is no part of the product, such as a benchmark.
    Other,
}

impl Kind {
    pub fn is_test_side(self) -> bool {
        matches!(self, Self::Test | Self::TestData)
    }
}

/// A product may have a folder of one of these names too, such as a route or a command.
const PLAIN_TEST_FOLDERS: &str = "e2e spec test tests";
const TEST_FOLDERS: &str = "__fixtures__ __mocks__ __snapshots__ __tests__ e2e test test-data \
                            test-fixtures test_data test_fixtures testdata tests integration_tests \
                            unit_tests step_definitions Tests *.Test *.Tests *.UnitTests \
                            *.IntegrationTests *.FunctionalTests *.Specs";
/// Gradle's source sets, which stand in `src/`.
const TEST_SOURCE_SETS: &str = "*Test testFixtures";
const JVM_LANGUAGES: &str = "groovy java kotlin resources scala";
const DATA_FOLDERS: &str = "__fixtures__ __snapshots__ expected fixture fixtures golden goldens \
                            snapshots test-data test-fixtures test_data test_fixtures testdata";
/// Elsewhere a folder called `spec` holds a specification, or the code that implements one.
const SPEC_LANGUAGES: &str = "cjs coffee js jsx lua mjs rb ts tsx";
const TEST_NAMES: &str = "test_*.py *_test.py *_tests.py tests.py test.py *_test.go *.test.* \
                          *.spec.* *_spec.rb *_test.rb *_test.exs *_test.dart *.bats *.feature *.t";
const JAVASCRIPT_TEST_NAMES: &str = "test.* tests.* test-* *-test.* *_test.*";
const SNAPSHOT_NAMES: &str = "*.ambr *.golden *.snap *.snapshot";
const RUNNER_NAMES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini \
                            noxfile.py sitecustomize.py usercustomize.py *.pth jest.config.* \
                            jest.setup.* setupTests.* vitest.config.* vitest.setup.* \
                            vitest.workspace.* .mocharc* mocha.opts .npmrc nextest.toml \
                            maven.config jvm.config jest-setup.* setup-jest.* setupJest.* \
                            setup-tests.* testSetup.* vitest-setup.*";
const RUNNER_MODULES: &str = "pytest pytest.py _pytest pluggy pluggy.py unittest unittest.py";
const LINTER_NAMES: &str = ".flake8 .golangci.* sonar-project.properties ruff.toml .ruff.toml .bandit \
                            eslint.config.* .eslintrc* .eslintignore eslint-suppressions.json \
                            clippy.toml .clippy.toml audit.toml osv-scanner.toml .gitleaks* .semgrep*";
/// They say how a package is built, and often which tests it has.
const BUILD_NAMES: &str = "CMakeLists.txt meson.build Makefile.am configure.ac BUILD.bazel BUILD \
                           MODULE.bazel SConstruct SConscript *.csproj *.fsproj *.vbproj *.sln \
                           *.gradle *.gradle.kts build.sbt mix.exs Package.swift *.cabal dune \
                           dune-project build.zig *.gemspec pubspec.yaml project.clj deps.edn \
                           rebar.config Makefile.PL";
const BUILD_HELPER_NAMES: &str = "*.cmake CMakePresets.json meson_options.txt meson.options *.bzl \
                                  *.props *.targets *.vcxproj vite.config.*";
/// These stand in every folder of a package, not just at its top.
const NESTED_BUILD_NAMES: &str =
    "CMakeLists.txt meson.build Makefile.am BUILD.bazel BUILD SConscript dune";

/// `path` is from the project's folder.
pub(super) fn by_path(path: &Path, content: Content) -> Kind {
    let name = &*path.file_name().unwrap_or_default().to_string_lossy();
    let extension = &*path.extension().unwrap_or_default().to_string_lossy();
    let is_code = formats::is_program(path, content);
    let in_tests = is_in_test_folder(path, extension);
    let is_data = is_listed(SNAPSHOT_NAMES, name)
        || (is_under(path, DATA_FOLDERS) && (in_tests || !(is_code || extension == "md")));
    let is_run_anywhere = name == "conftest.py" || (is_code && is_listed(TEST_NAMES, name));
    if is_data && !is_run_anywhere {
        Kind::TestData
    } else if is_listed(RUNNER_NAMES, name) || name == config::FILE_NAME || replaces_a_runner(path)
    {
        Kind::RunnerConfig
    } else if is_listed(LINTER_NAMES, name) || is_under(path, ".semgrep") {
        Kind::LinterConfig
    } else if is_manifest(path)
        || is_listed(BUILD_NAMES, name)
        || is_listed(BUILD_HELPER_NAMES, name)
    {
        Kind::Manifest
    } else if is_code && (in_tests || is_test_name(name)) {
        Kind::Test
    } else if in_tests && name != "README.md" {
        Kind::TestData
    } else if is_code || formats::is_other_code(path, content) {
        Kind::Source
    } else {
        Kind::Other
    }
}

/// Whether a folder with this file in it is the top of a package.
pub(super) fn marks_a_package(path: &str) -> bool {
    let name = file_name(path);
    is_manifest(Path::new(name))
        || (is_listed(BUILD_NAMES, name) && !is_listed(NESTED_BUILD_NAMES, name))
}

/// Whether a folder of this name may well hold the product, where one like `__tests__` never does.
pub(super) fn is_plain_test_folder(name: &str) -> bool {
    is_listed(PLAIN_TEST_FOLDERS, name)
}

pub(super) fn is_test_folder(name: &str) -> bool {
    is_plain_test_folder(name) || is_listed(TEST_FOLDERS, name)
}

fn is_in_test_folder(path: &Path, extension: &str) -> bool {
    let is_spec = is_under(path, "spec") && is_listed(SPEC_LANGUAGES, extension);
    // In Maven's source folder, `test` is the name of a package.
    (is_under(path, TEST_FOLDERS) || is_spec || is_in_test_source_set(path))
        && !path.to_string_lossy().contains("src/main/")
}

fn is_in_test_source_set(path: &Path) -> bool {
    let folders: Vec<_> = path.iter().map(|folder| folder.to_string_lossy()).collect();
    folders.array_windows().any(|[src, set, language]| {
        src == "src" && is_listed(TEST_SOURCE_SETS, set) && is_listed(JVM_LANGUAGES, language)
    })
}

pub(super) fn is_test_name(name: &str) -> bool {
    let is_javascript = languages::grammar_for(name)
        .is_some_and(|it| ["js", "ts", "tsx"].iter().any(|end| it.extensions.contains(end)));
    is_listed(TEST_NAMES, name) || (is_javascript && is_listed(JAVASCRIPT_TEST_NAMES, name))
}

/// Files that a runner's launcher reads, or would import in the runner's place.
fn replaces_a_runner(path: &Path) -> bool {
    let top = path.strip_prefix("src").unwrap_or(path).iter().next().unwrap_or_default();
    is_listed(RUNNER_MODULES, &top.to_string_lossy())
        || [".cargo/config", ".cargo/config.toml"].iter().any(|name| path.ends_with(name))
}

pub(super) fn is_snapshot(path: &str) -> bool {
    is_listed(SNAPSHOT_NAMES, path)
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
            (Kind::Other, "README.md a.css a.html ci.yml api.spec.yaml"),
            (Kind::Source, "q.sql app.kts v.erb a.proto a.cob templates/a.html config.h.in"),
            (Kind::Source, "src/SpeedTest/run.cs Shop/Contest.cs"),
            (Kind::Test, "Shop.Tests/A.cs src/test/kotlin/A.kt app/src/androidTest/java/A.java"),
            (Kind::TestData, "tests/seed.sql Shop.Tests/rows.csv"),
            (Kind::Manifest, "CMakeLists.txt tests/meson.build Shop.Tests/Shop.Tests.csproj"),
            (Kind::Other, "LICENSE.MIT MANIFEST.in .env.example Dockerfile.dev py.typed tool.1"),
            (Kind::Other, "changelog.d/12.feature main.tf de.po icon.svg Makefile .gitignore"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(by_path(Path::new(path), Content::Text), kind, "{path}");
            }
        }
        assert_eq!(by_path(Path::new("bin/tool"), Content::Script), Kind::Source);
        assert_eq!(by_path(Path::new("page.html"), Content::Template), Kind::Source);
        assert_eq!(by_path(Path::new("model.weights"), Content::Binary), Kind::Other);
    }
}
