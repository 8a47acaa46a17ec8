//! The kinds of file that the proof tells apart, and the kind that a path alone suggests.

use std::path::Path;

use super::formats::{self, ContentKind};
use crate::config;
use crate::languages::files::{Convention, any_lists};
use crate::languages::is_manifest;
use crate::text::globs::{has_extension, is_listed, is_under};
use crate::text::path::folders_of;

/// A file's part in the proof. `docs/file-kinds.md` has the rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    /// Production code.
    Source,
    /// The code of tests and of their helpers.
    Test,
    /// Fixtures, snapshots and other data of tests.
    TestData,
    /// The settings of a test runner, or a script that runs the tests.
    RunnerConfig,
    /// The settings of an analyser.
    LinterConfig,
    /// A list of dependencies, or a build file.
    Manifest,
    /// Prose, data, configuration, and code that is no part of the product, such as a benchmark.
    Other,
}

impl FileKind {
    pub fn is_test_side(self) -> bool {
        matches!(self, Self::Test | Self::TestData)
    }
}

/// The names of test folders that a product may have too, for a route or a command.
const PLAIN_TEST_FOLDERS: &str = "e2e spec test tests";
const TEST_FOLDERS: &str = "e2e test test-data test-fixtures test_data test_fixtures testdata tests \
                            integration_tests unit_tests";
const DATA_FOLDERS: &str = "__fixtures__ __snapshots__ expected fixture fixtures golden goldens \
                            snapshots test-data test-fixtures test_data test_fixtures testdata";
const TEST_NAMES: &str = "*.test.* *.spec.*";
const SNAPSHOT_NAMES: &str = "*.ambr *.golden *.snap *.snapshot";
/// The settings of the analysers that serve many languages.
const LINTER_NAMES: &str = ".editorconfig .gitleaks* .pre-commit-config.yaml .semgrep* \
                            osv-scanner.toml sonar-project.properties";

/// The kind that a file has by its path from the project's folder.
pub(super) fn by_path(path: &str, content: ContentKind) -> FileKind {
    let is_code = formats::is_program(path, content);
    let in_tests = is_in_test_folder(path);
    let is_data = is_snapshot(path)
        || (is_under(path, DATA_FOLDERS) && (in_tests || !(is_code || has_extension(path, "md"))));
    let is_run_anywhere = Convention::RunnerHook.includes(path) || (is_code && is_sure_test(path));
    if is_data && !is_run_anywhere {
        FileKind::TestData
    } else if is_runner_settings(path) {
        FileKind::RunnerConfig
    } else if is_listed(LINTER_NAMES, path)
        || is_under(path, ".semgrep")
        || any_lists(|rules| rules.linter_settings, path)
    {
        FileKind::LinterConfig
    } else if is_manifest(Path::new(path))
        || any_lists(|rules| rules.build_files, path)
        || Convention::BuildHelper.includes(path)
    {
        FileKind::Manifest
    } else if is_code && (in_tests || is_test_name(path)) {
        FileKind::Test
    } else if in_tests && !is_listed("README.md", path) {
        FileKind::TestData
    } else if is_code || formats::is_other_code(path, content) {
        FileKind::Source
    } else {
        FileKind::Other
    }
}

/// Whether a test folder of this name may hold the product instead, as `__tests__` never does.
pub(super) fn is_plain_test_folder(name: &str) -> bool {
    is_listed(PLAIN_TEST_FOLDERS, name)
}

/// Whether a folder of this name can hold tests.
pub(super) fn is_test_folder(name: &str) -> bool {
    is_plain_test_folder(name) || holds_tests(name)
}

/// Whether a path or a glob leads into a test folder, or ends in the name of a test.
pub fn names_tests(path: &str) -> bool {
    path.split('/').any(is_test_folder) || is_test_name(path)
}

fn holds_tests(folder: &str) -> bool {
    is_listed(TEST_FOLDERS, folder) || any_lists(|rules| rules.test_folders, folder)
}

fn is_in_test_folder(path: &str) -> bool {
    // For other languages, `spec` holds a specification, or the code that implements one.
    let is_spec = is_under(path, "spec") && Convention::SpecExtension.covers(path);
    (is_spec || folders_of(path).any(holds_tests))
        && !folders_of(path).any(|folder| Convention::ProductFolder.includes(folder))
}

/// Whether a file is named like a test.
pub(super) fn is_test_name(path: &str) -> bool {
    is_sure_test(path) || is_listed(Convention::LikelyTest.for_file(path), path)
}

/// Whether a runner would take a file of this name for a test even among data.
fn is_sure_test(path: &str) -> bool {
    is_listed(TEST_NAMES, path) || any_lists(|rules| rules.test_names, path)
}

/// Whether the file configures a runner, or would be imported in a runner's place.
fn is_runner_settings(path: &str) -> bool {
    let top = path.strip_prefix("src/").unwrap_or(path).split('/').next().unwrap_or_default();
    is_listed(config::FILE_NAME, path)
        || any_lists(|rules| rules.runner_settings, path)
        || Convention::RunnerModule.includes(top)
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
            (
                FileKind::Source,
                "a.py src/testing.py src/latest.js A.java build.rs src/fixtures/a.js",
            ),
            (FileKind::Source, "spec/a.py spec/a.go src/main/java/test/A.java"),
            (FileKind::Test, "spec/a.js spec/a.rb"),
            (FileKind::TestData, "fixtures/a.json pkg/golden/a.txt spec/fixtures/a.yml"),
            (FileKind::Other, "spec/api.yaml docs/fixtures/guide.md"),
            (FileKind::Test, "test_a.py tests/util.py a_test.go a.spec.ts test.js src/test/A.java"),
            (
                FileKind::TestData,
                "tests/a.json testdata/a.go a.js.snap tests/fixtures/a/package.json",
            ),
            (
                FileKind::RunnerConfig,
                "tests/conftest.py jest.config.js pytest.py .cargo/config.toml",
            ),
            (FileKind::LinterConfig, "ruff.toml eslint.config.mjs .eslintrc.json"),
            (FileKind::Manifest, "Cargo.toml setup.py web/package.json requirements-dev.txt"),
            (FileKind::Other, "README.md a.css a.html ci.yml api.spec.yaml"),
            (FileKind::Source, "q.sql app.kts v.erb a.proto a.cob templates/a.html config.h.in"),
            (FileKind::Source, "src/SpeedTest/run.cs Shop/Contest.cs"),
            (
                FileKind::Test,
                "Shop.Tests/A.cs src/test/kotlin/A.kt app/src/androidTest/java/A.java",
            ),
            (FileKind::TestData, "tests/seed.sql Shop.Tests/rows.csv"),
            (FileKind::Manifest, "CMakeLists.txt tests/meson.build Shop.Tests/Shop.Tests.csproj"),
            (
                FileKind::Other,
                "LICENSE.MIT MANIFEST.in .env.example Dockerfile.dev py.typed tool.1",
            ),
            (FileKind::Other, "changelog.d/12.feature main.tf de.po icon.svg Makefile .gitignore"),
        ] {
            for path in paths.split(' ') {
                assert_eq!(by_path(path, ContentKind::Text), kind, "{path}");
            }
        }
        assert_eq!(by_path("bin/tool", ContentKind::Script), FileKind::Source);
        assert_eq!(by_path("page.html", ContentKind::Template), FileKind::Source);
        assert_eq!(by_path("model.weights", ContentKind::Binary), FileKind::Other);
    }
}
