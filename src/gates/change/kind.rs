//! What a file is to the proof, going by its path.

use std::collections::BTreeSet;
use std::path::Path;

use super::Version;
use crate::config::{self, Config};
use crate::error::Result;
use crate::gates::analysis;
use crate::gates::runners::Suite;
use crate::gates::syntax::{Language, Syntax};
use crate::text;
use crate::workspace::{Repository, TreeId, Workspace, is_manifest};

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
const SCRIPT_TEST_NAMES: &str = "test.* tests.* test-* *-test.* *_test.*";
const SNAPSHOT_NAMES: &str = "*.ambr *.golden *.snap *.snapshot";
const RUNNER_NAMES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini \
                            noxfile.py sitecustomize.py usercustomize.py *.pth jest.config.* \
                            jest.setup.* setupTests.* vitest.config.* vitest.setup.* \
                            vitest.workspace.* .mocharc* mocha.opts .npmrc nextest.toml \
                            maven.config jvm.config jest-setup.* setup-jest.* setupJest.* \
                            setup-tests.* testSetup.* vitest-setup.*";
/// Beside those of the analysers that Karajan knows.
const LINTER_NAMES: &str = ".flake8 .golangci.* sonar-project.properties";
/// Written in a programming language, but only to configure a tool.
const CONFIG_NAMES: &str = "*.config.js *.config.cjs *.config.mjs *.config.ts *.config.mts \
                            .*rc.js .*rc.cjs";

/// What is needed to tell one project's files apart.
pub struct Layout<'a> {
    pub(super) repository: &'a Repository,
    project: &'a str,
    /// Files that the test commands name, such as a script or a Makefile.
    runner_files: BTreeSet<String>,
    linter_files: BTreeSet<String>,
}

impl<'a> Layout<'a> {
    pub fn new(workspace: &'a Workspace, suites: &[Suite], config: &Config) -> Self {
        let project = &workspace.project.prefix;
        let checks = config.quality.checks.iter().chain(&config.security.checks);
        // A known runner's arguments are tests and source; any other command's are its machinery.
        let scripted = suites.iter().filter(|suite| !suite.can_select());
        Self {
            repository: workspace.repository(),
            project,
            runner_files: scripted.flat_map(|it| scripts_of(&it.dir, &it.command)).collect(),
            linter_files: checks.flat_map(|check| scripts_of(project, &check.command)).collect(),
        }
    }

    /// `tree` is one that has this version of the file.
    pub(super) fn kind_of(
        &self,
        path: &str,
        version: Option<&Version>,
        is_new: bool,
        tree: &TreeId,
    ) -> Result<Kind> {
        let inside = Path::new(path).strip_prefix(self.project).unwrap_or(Path::new(path));
        let is_script =
            version.and_then(|it| it.text.as_ref()).is_some_and(|it| it.starts_with("#!"));
        let has_tests = || version.is_some_and(|version| !version.tests().is_empty());
        // Asking costs calls to git, which the many old files of a large change are spared.
        let may_be_test_module = || is_new || path.contains("test") || has_tests();
        Ok(match by_path(inside, is_script) {
            // A script that holds the tests themselves is where new ones go.
            kind @ (Kind::Test | Kind::TestData) => kind,
            Kind::Source if self.runner_files.contains(path) && name_says_test(path) => Kind::Test,
            _ if self.runner_files.contains(path) => Kind::RunnerConfig,
            _ if self.linter_files.contains(path) => Kind::LinterConfig,
            Kind::Source
                if path.ends_with(".rs")
                    && may_be_test_module()
                    && self.is_test_module(path, tree)? =>
            {
                Kind::Test
            }
            Kind::Source if !path.ends_with(".rs") && name_says_test(path) && has_tests() => {
                Kind::Test
            }
            kind => kind,
        })
    }

    /// Whether a Rust file is named by a `#[cfg(test)] mod name;`.
    fn is_test_module(&self, path: &str, tree: &TreeId) -> Result<bool> {
        let module = Path::new(path.trim_end_matches(".rs").trim_end_matches("/mod"));
        let (Some(name), Some(folder)) = (module.file_name(), module.parent()) else {
            return Ok(false);
        };
        let name = name.to_string_lossy();
        for parent in [".rs", "/mod.rs", "/lib.rs", "/main.rs"] {
            let parent = self.repository.file_in(tree, &format!("{}{parent}", folder.display()))?;
            let parent = parent.map(|it| text::decode(&it)).filter(|it| it.contains("test"));
            let syntax = parent.and_then(|text| Syntax::parse(Language::Rust, text));
            if syntax.is_some_and(|syntax| syntax.test_modules().iter().any(|it| *it == name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

fn by_path(path: &Path, is_script: bool) -> Kind {
    let name = &*path.file_name().unwrap_or_default().to_string_lossy();
    let folders = || path.parent().into_iter().flatten().map(|folder| folder.to_string_lossy());
    let is_under = |names| folders().any(|folder| is_listed(names, &folder));
    let extension = &*path.extension().unwrap_or_default().to_string_lossy();
    let language = Language::of(name);
    let is_code = language.is_some()
        || is_listed(C_LIKE, extension)
        || is_listed(OTHER_CODE, extension)
        || (is_script && extension.is_empty());
    let is_javascript =
        matches!(language, Some(Language::JavaScript | Language::TypeScript | Language::Tsx));
    let in_tests = (is_under(TEST_FOLDERS)
        || (is_under("spec") && is_listed(SPEC_LANGUAGES, extension)))
        && !path.to_string_lossy().contains("src/main/");
    let is_data = is_under(DATA_FOLDERS) && (in_tests || !(is_code || extension == "md"));
    if is_listed(SNAPSHOT_NAMES, name) || is_data {
        let is_hook = name == "conftest.py";
        let is_test = is_code && is_listed(TEST_NAMES, name);
        if !is_hook && !is_test {
            return Kind::TestData;
        }
    }
    if is_listed(RUNNER_NAMES, name) || name == config::FILE_NAME || replaces_a_runner(path) {
        Kind::RunnerConfig
    } else if is_listed(LINTER_NAMES, name)
        || analysis::settings_files().any(|pattern| matches(pattern, name))
        || is_under(".semgrep")
    {
        Kind::LinterConfig
    } else if is_manifest(path) || name.starts_with("vite.config.") {
        Kind::Manifest
    } else if is_code
        && (in_tests
            || is_listed(TEST_NAMES, name)
            || (is_javascript && is_listed(SCRIPT_TEST_NAMES, name)))
    {
        Kind::Test
    } else if in_tests && name != "README.md" {
        Kind::TestData
    } else if is_code && !is_listed(CONFIG_NAMES, name) && !path.ends_with("docs/conf.py") {
        Kind::Source
    } else {
        Kind::Other
    }
}

/// Files that a runner's launcher reads, or would import in the runner's place.
fn replaces_a_runner(path: &Path) -> bool {
    let top = path.strip_prefix("src").unwrap_or(path).iter().next().unwrap_or_default();
    is_listed(
        "pytest pytest.py _pytest pluggy pluggy.py unittest unittest.py",
        &top.to_string_lossy(),
    ) || [".cargo/config", ".cargo/config.toml"].iter().any(|name| path.ends_with(name))
}

fn name_says_test(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.starts_with("test"))
}

pub(super) fn is_c_like(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| is_listed(C_LIKE, extension))
}

pub(super) fn is_snapshot(path: &str) -> bool {
    is_listed(SNAPSHOT_NAMES, path)
}

/// `list` has words between spaces, in which `*` stands for anything.
fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|pattern| matches(pattern, name))
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head).is_some_and(|tail| {
        (0..=tail.len()).filter_map(|start| tail.get(start..)).any(|tail| matches(rest, tail))
    })
}

/// The files that a command line runs: each program, and the first argument of an interpreter.
fn scripts_of(dir: &str, command: &str) -> Vec<String> {
    let mut scripts = Vec::new();
    for part in command.split(['&', ';', '|', '\n']) {
        let mut words = part.split_whitespace().filter(|word| !word.contains('='));
        match words.next() {
            Some("make") => scripts.extend(["Makefile", "GNUmakefile", "makefile"]),
            Some("just") => scripts.extend(["justfile", "Justfile"]),
            Some("sh" | "bash" | "python" | "python3" | "node" | "ruby" | "perl") => {
                scripts.extend(words.next());
            }
            program => scripts.extend(program),
        }
    }
    let from_root = |script: &str| {
        let script = script.trim_matches(['"', '\'']).trim_start_matches("./");
        Path::new(dir).join(script).to_string_lossy().into_owned()
    };
    scripts.into_iter().map(from_root).collect()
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

    #[test]
    fn a_command_names_its_scripts_but_not_their_input() {
        let scripts = scripts_of("api", "A=1 ./ci/prepare src/a.py && sh 'run.sh' src/b.py");
        assert_eq!(scripts, ["api/ci/prepare", "api/run.sh"]);
    }
}
