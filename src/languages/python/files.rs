//! Python's files: their names, their manifests and their imports.

use super::tasks;
use crate::error::Result;
use crate::languages::files::{Convention::*, FileRules, Suppression};
use crate::languages::imports::{SourceLine, resolve};
use crate::languages::manifest::ManifestPart::{
    Commands, EntryPoints, LintSettings, TestSettings, Version,
};
use crate::languages::manifest::{lines_between, settings, strings_at, strings_below, toml};

pub static RULES: FileRules = FileRules {
    extensions: "py",
    test_names: "test_*.py *_test.py *_tests.py tests.py test.py",
    test_folders: "",
    runner_settings: "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini \
                      noxfile.py sitecustomize.py usercustomize.py *.pth",
    linter_settings: ".bandit .flake8 .mypy.ini .ruff.toml mypy.ini pyrightconfig.json ruff.toml",
    build_files: "",
    manifest_readers: &[
        (PROJECT, TestSettings, |text| settings(&toml(text), TEST_KEYS)),
        (PROJECT, LintSettings, |text| settings(&toml(text), LINT_KEYS)),
        (PROJECT, EntryPoints, entry_points),
        (PROJECT, Version, |text| strings_at(&toml(text), VERSION_KEYS)),
        ("setup.cfg", TestSettings, |text| lines_between(text, "[tool:pytest]", "[")),
        ("setup.cfg", LintSettings, lint_sections),
        (PROJECT, Commands, tasks::in_project),
        ("tox.ini", Commands, tasks::in_ini),
        ("tox.toml", Commands, tasks::in_tox_toml),
        ("noxfile.py", Commands, tasks::in_noxfile),
    ],
    read_imports: Some(read_imports),
    locate_module: Some(super::modules::locate),
    is_declared_test: None,
    module_folder: None,
    suppressions: &[
        ("mypy pyright", TYPE_IGNORE),
        ("pyright", PYRIGHT_IGNORE),
        ("pylint", PYLINT_DISABLE),
    ],
    conventions: |kind| match kind {
        RelatedExtension => "pyi pyx",
        Declarations => "*.pyi",
        VersionFile => "__about__.* __init__.py __main__.py __version__.* _version.*",
        VersionConstant => "__*",
        RunnerHook => "conftest.py",
        RunnerModule => "_pytest pluggy pluggy.py pytest pytest.py unittest unittest.py",
        Interpreter => "python",
        CommonTestWord => "assertEqual def self",
        TopAuxiliaryFile => "dodo.py fabfile.py",
        LoadingWord => "__import__ import_module",
        FolderModule => "__init__.py*",
        PackageInitializer => "__init__.py",
        SearchPath => "sys.path",
        UncheckedFolder => "env venv",
        TaskFile => "tox.ini",
        SampleWord => "conftest",
        QuotedValues => "py",
        InstalledFolder => "site-packages",
        SlashComments | DashComments | InlinedDeclaration | LikelyTest | AlwaysTest
        | SpecExtension | ProductFolder | InlineTestExtension | InlineTestMarker | BuildHelper
        | AuxiliaryFile | SampleFolder | ToolingFolder | UnbuiltFolder | FolderScope
        | CompiledEnding | BareNameIsPackage | ProgramFolder | CheckVariable | PluginHost
        | AttributeStart => "",
    },
};

const PROJECT: &str = "pyproject.toml";
const TEST_KEYS: &str = "/tool/pytest /project/entry-points/pytest11";
const LINT_KEYS: &str = "/tool/ruff /tool/bandit /tool/black /tool/mypy /tool/pyright";
const VERSION_KEYS: &str = "/project/version /tool/poetry/version";
/// The most lines that the names of one import may run over.
const LONGEST_IMPORT: usize = 200;

const TYPE_IGNORE: Suppression = Suppression {
    clues: &["#type:ignore", "#mypy:"],
    pattern: r"#\s*(type:\s*ignore(?:\[[^\]]*\])?|mypy:\s*(?:allow|disable|ignore|no)[-_][\w-]+)",
};
const PYRIGHT_IGNORE: Suppression = Suppression {
    clues: &["#pyright:"],
    pattern: r"#\s*(pyright:\s*(?:ignore(?:\[[^\]]*\])?|basic|.*=\s*(?:false|none|warning)))",
};
const PYLINT_DISABLE: Suppression =
    Suppression { clues: &["#pylint:"], pattern: r"#\s*(pylint:\s*(?:skip-file|disable[\w=,-]*))" };

/// The lines of the sections of `setup.cfg` that configure a linter or a type checker.
fn lint_sections(text: &str) -> Vec<String> {
    let mut is_inside = false;
    let is_setting = |line: &&str| {
        if line.starts_with('[') {
            is_inside = line.starts_with("[flake8]") || line.starts_with("[mypy");
        }
        is_inside && !line.is_empty()
    };
    text.lines().map(str::trim).filter(is_setting).map(String::from).collect()
}

/// The module of each entry point, which is written like `package.module:function`.
fn entry_points(text: &str) -> Vec<String> {
    let keys = "/project/scripts /project/entry-points /tool/poetry/scripts";
    let module = |it: &String| it.split(':').next().unwrap_or_default().replace('.', "/");
    strings_below(&toml(text), keys).iter().map(module).collect()
}

/// The modules in the line's `import` statements, and those that it loads by a name in a string.
fn read_imports(line: &mut SourceLine) -> Result<Vec<String>> {
    let is_open = line.text.contains("import (") && !line.text.contains(')');
    let end = line.onwards.iter().take(LONGEST_IMPORT).position(|it| !is_open || it.contains(')'));
    let statements = line.onwards[..=end.unwrap_or(0)].join(" ");
    let names = line.strings.iter().filter(|it| line.has_loading_word && !it.contains('/'));
    let modules = statements.split([';', ':']).flat_map(modules_in);
    let mut files = Vec::new();
    for module in modules.chain(names.map(|name| module_path(name))) {
        files.extend(resolve(line.tree, line.path, &module, true)?);
    }
    Ok(files)
}

/// The modules that one statement may import, as paths without an extension.
fn modules_in(statement: &str) -> Vec<String> {
    let names = |list: &str| -> Vec<String> {
        let items = list.split([',', '(', ')']).filter_map(|item| item.split_whitespace().next());
        items.map(module_path).collect()
    };
    let statement = statement.trim_start();
    let from = statement.strip_prefix("from ").and_then(|rest| rest.split_once(" import "));
    let Some((module, list)) = from else {
        return statement.strip_prefix("import ").map(names).unwrap_or_default();
    };
    let module = module_path(module.trim());
    let members = names(list).into_iter().map(|name| format!("{module}/{name}"));
    members.chain([module.clone()]).collect()
}

/// Writes the module `..a.b` as `./../a/b`.
fn module_path(module: &str) -> String {
    let name = module.trim_start_matches('.');
    match module.len() - name.len() {
        0 => name.replace('.', "/"),
        dots => format!("./{}{}", "../".repeat(dots - 1), name.replace('.', "/")),
    }
}
