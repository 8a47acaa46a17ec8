//! The files that Python's tools keep in a project, and how Python finds the workspace's code.

use std::path::{Component, Path, PathBuf};

use regex::Regex;

use super::virtualenv;
use crate::process::Environment;
use crate::store::{entries, file_name, is_real_folder};
use crate::workspace::{DependencyStore, Project, Workspace, WorkspaceRules};

/// The files that make a folder a package which can be built.
const BUILD_SETTINGS: &[&str] = &["pyproject.toml", "setup.py", "setup.cfg"];
/// The beginnings of the names of folders that hold none of the project's own packages.
const NO_PACKAGES: &[&str] = &["test", "example", "fixture", "node_modules", "target", "."];
/// The keys by which setuptools-scm, hatch, PDM, versioningit and Versioneer name a version file.
const VERSION_FILE_KEY: &str = r#"(?-u)\b(version[_-]file|versionfile_source|write[_-]to|file|path)["']?\s*[=:]\s*["']?([\w./-]+)"#;

pub static RULES: WorkspaceRules = WorkspaceRules {
    manifests: "Pipfile pyproject.toml setup.cfg setup.py",
    dependency_lists: "*requirements*.txt Pipfile.lock pdm.lock poetry.lock requirements/*.txt \
                       uv.lock",
    stores: &[DependencyStore::Layered(virtualenv::STORE)],
    store_caches: "*env/.lock",
    caches: "*.egg-info .eggs .nox .tox poetry.lock uv.lock",
    always_ignored: "*.egg-info/ *.pyc .coverage .hypothesis/ .mypy_cache/ .pytest_cache/ \
                     .ruff_cache/ .tox/ .venv/ __pycache__/",
    bytecode: "__pycache__",
    test_caches: Some(super::bytecode::RULES),
    compiled_sources: "",
    compiler_folders: "",
    build_folders: None,
    generated_files: Some(version_files),
    relocate_copy: None,
    set_variables: Some(set_variables),
};

fn set_variables(env: &mut Environment, project: &Project, root: &Path) {
    let dir = project.dir_under(root);
    if let Some(virtualenv) = virtualenv::find(&dir, root) {
        env.prepend_path(std::iter::once(virtualenv.join("bin")));
        env.set("VIRTUAL_ENV", virtualenv);
        // uv would take the layered environment for an empty one and install everything again.
        env.set("UV_NO_SYNC", "1");
        env.remove("UV_PROJECT_ENVIRONMENT");
    }
    let users_path = project.relocated_paths("PYTHONPATH", root);
    env.set_paths("PYTHONPATH", [users_path, import_roots(&dir)].concat());
    // An edit of the same size in the same second would run as the old bytecode. Only Karajan's own
    // test runs write any, since it checks the bytecode before each of those.
    env.set("PYTHONDONTWRITEBYTECODE", "1");
}

/// The folders that hold the project's top-level modules, installed or not.
fn import_roots(dir: &Path) -> Vec<PathBuf> {
    let roots = packages(dir).flat_map(|package| [package.join("src"), package]);
    // A folder that is itself a package would shadow the standard library with its modules.
    roots.filter(|root| !root.join("__init__.py").exists()).collect()
}

/// Whether the project in `dir` lists Python packages that it needs.
pub(super) fn has_manifest(dir: &Path) -> bool {
    let names = BUILD_SETTINGS.iter().chain(&["requirements.txt", "requirements"]);
    names.into_iter().any(|name| dir.join(name).exists()) || packages_below(dir).next().is_some()
}

/// The folder `dir`, and the folders near it that hold a Python package's manifest.
fn packages(dir: &Path) -> impl Iterator<Item = PathBuf> {
    std::iter::once(dir.to_owned()).chain(packages_below(dir))
}

/// The [`packages`] of a workspace's project, relative to the repository's root.
pub(super) fn packages_of(workspace: &Workspace) -> impl Iterator<Item = PathBuf> {
    packages(&workspace.dir).filter_map(|it| Some(it.strip_prefix(&workspace.root).ok()?.into()))
}

/// The folders with a package's manifest, one or two levels below `dir`.
pub(super) fn packages_below(dir: &Path) -> impl Iterator<Item = PathBuf> {
    let with_children = |folder: PathBuf| [vec![folder.clone()], likely_folders(&folder)].concat();
    let folders = likely_folders(dir).into_iter().flat_map(with_children);
    folders.filter(|folder| BUILD_SETTINGS.iter().any(|name| folder.join(name).exists()))
}

/// The folders directly in `dir` that may hold packages, sorted by name.
fn likely_folders(dir: &Path) -> Vec<PathBuf> {
    let may_hold_packages = |path: &PathBuf| {
        !NO_PACKAGES.iter().any(|start| file_name(path).starts_with(start)) && is_real_folder(path)
    };
    let mut folders: Vec<_> = entries(dir).filter(may_hold_packages).collect();
    folders.sort();
    folders
}

/// The paths at which the version files that the build settings name may be.
fn version_files(workspace: &Workspace) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for package in packages_of(workspace) {
        let settings =
            BUILD_SETTINGS.iter().flat_map(|it| workspace.files().read_text(package.join(it)));
        for name in settings.flat_map(|text| named_version_files(&text)) {
            // PDM counts from the folder of the packages, and `write_to` from the repository's.
            files.extend([package.join(&name), package.join("src").join(&name), name]);
        }
    }
    files
}

/// The relative paths of the version files that one file of build settings names.
fn named_version_files(settings: &str) -> Vec<PathBuf> {
    let Ok(key) = Regex::new(VERSION_FILE_KEY) else { return Vec::new() };
    let is_version_file = |key: &str, path: &str| {
        !matches!(key, "file" | "path")
            || ["version", "__about__"].iter().any(|word| path.to_lowercase().contains(word))
    };
    let found = key.captures_iter(settings).map(|it| it.extract().1);
    let named = found.filter(|[key, path]| is_version_file(key, path));
    let paths = named.map(|[_, path]| PathBuf::from(path.trim_start_matches("./")));
    paths.filter(|path| path.components().all(|it| matches!(it, Component::Normal(_)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_build_tool_names_its_version_file() {
        for settings in [
            "[tool.setuptools_scm]\nversion_file = 'a/_version.py'",
            "[tool.hatch]\nbuild.hooks.vcs.version-file = \"a/_version.py\"",
            "[tool.pdm.version]\nwrite_to = './a/_version.py'",
            "[tool.versioningit.write]\nfile = 'a/_version.py'",
            "setup(use_scm_version={'write_to': 'a/_version.py'})",
            "[versioneer]\nversionfile_source = a/_version.py",
        ] {
            assert_eq!(named_version_files(settings), [Path::new("a/_version.py")], "{settings}");
        }
        let others = "file = 'local_settings.py'\nwrite_to = '../version.py'\npath = '/version'";
        assert_eq!(named_version_files(others), [] as [&Path; 0]);
    }
}
