//! Builds a package's extension modules beside their source, as an editable install does.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::dependencies::{INSTALLER_SETTINGS, has_program, interpreter};
use super::workspace::packages_of;
use crate::languages::build::{
    BuildCommand, BuildRequest, BuildRules, TOOLS_FOLDER, has_extension, quoted, words,
};
use crate::languages::manifest;
use crate::text::globs::is_listed;
use crate::workspace::Workspace;

const EXTENSION_MODULES: &str = "so pyd";
/// The settings by which setuptools is told of extension modules.
const EXTENSION_KEYS: &[&str] = &["ext_modules", "cffi_modules", "ext-modules"];
/// A script that copies setuptools, which is pure Python, from the interpreter that runs it.
const COPY_SETUPTOOLS: &str = "import glob, os, setuptools, shutil, sys
site = os.path.dirname(setuptools.__path__[0])
for name in ('setuptools', 'setuptools-*-info', '_distutils_hack', 'pkg_resources'):
    for folder in glob.glob(os.path.join(site, name)):
        shutil.copytree(folder, os.path.join(sys.argv[1], os.path.basename(folder)))";

pub static RULES: BuildRules = BuildRules {
    commands: Some(|request| Ok(build_commands(request))),
    package_that_builds: None,
    is_only_a_test: Some(|name| is_listed("test_*.py *_test.py", name)),
    generated_extensions: "py pyi",
    missing_module_errors: &[
        ("no module named", |_, after| Some(words(after).next()?.replace('.', "/"))),
        ("cannot import name", module_in_package),
    ],
    is_imported_as: None,
    output_folders: "",
    is_compiled_copy: None,
    native_modules: EXTENSION_MODULES,
    is_loaded_module: Some(is_loaded_module),
    native_sources: "pxd pxi pyx",
};

/// Finds the missing module in the error of `from package import module`, which has the package in
/// its second pair of quotes.
fn module_in_package(_before: &str, after: &str) -> Option<String> {
    Some(format!("{}/{}", after.split('\'').nth(3)?.replace('.', "/"), words(after).next()?))
}

/// Whether the file is an extension module inside a package, which is where it is loaded from.
fn is_loaded_module(root: &Path, file: &Path) -> bool {
    has_extension(file, EXTENSION_MODULES) && root.join(file).with_file_name("__init__.py").exists()
}

/// A command for each package whose setuptools settings list extension modules.
fn build_commands(BuildRequest { workspace, made, .. }: &BuildRequest) -> Vec<BuildCommand> {
    if made.iter().any(|file| has_extension(file, EXTENSION_MODULES)) {
        return Vec::new();
    }
    let has_extensions = |package: &PathBuf| {
        let files = ["setup.py", "pyproject.toml"].map(|it| package.join(it));
        let mut settings = files.iter().flat_map(|file| workspace.files().read_text(file));
        settings.any(|text| EXTENSION_KEYS.iter().any(|key| text.contains(key)))
    };
    packages_of(workspace).filter(has_extensions).map(|it| build_ext(&it, workspace)).collect()
}

/// The command that builds the extension modules of one package.
fn build_ext(package: &Path, workspace: &Workspace) -> BuildCommand {
    let has_script = workspace.root.join(package).join("setup.py").exists();
    let program =
        if has_script { "setup.py" } else { "-c 'import setuptools; setuptools.setup()'" };
    let command = format!("{} {program} build_ext --inplace --force", interpreter(workspace));
    let mut build = BuildCommand::new(command, package);
    // With the object files outside the workspace, the modules are all the output there is.
    build.scratch_options = &["-t", "-b"];
    // Installers build in an environment of their own, so the user's often lacks setuptools or
    // Cython.
    build.tool_installs = tool_installs(package, workspace);
    let path = workspace.environment().get("PYTHONPATH").unwrap_or_default();
    let tools = std::iter::once(workspace.location.dir.join(TOOLS_FOLDER));
    if let Ok(path) = std::env::join_paths(tools.chain(std::env::split_paths(&path))) {
        build.env.set("PYTHONPATH", path);
    }
    build
}

/// The commands that put the build's tools in a folder which is appended to them: from a cache,
/// from the registry, or by copying the setuptools of another interpreter.
fn tool_installs(package: &Path, workspace: &Workspace) -> Vec<BuildCommand> {
    let settings = workspace.files().read_text(package.join("pyproject.toml"));
    let settings = manifest::toml(&settings.unwrap_or_default());
    let listed = settings["build-system"]["requires"].as_array().into_iter().flatten();
    let tools = shell_words::join(listed.filter_map(Value::as_str).chain(["setuptools"]));
    let python = interpreter(workspace);
    let mut scripts = Vec::new();
    if has_program("uv", workspace) {
        let install = format!("uv pip install {tools} --python \"$(command -v {python})\"");
        scripts.extend([format!("{install} --offline --target"), format!("{install} --target")]);
    }
    scripts.push(format!("{python} -m pip install {tools} --target"));
    let path = workspace.environment().get("PATH").unwrap_or_default();
    let others = which::which_in_all("python3", Some(path), &workspace.dir).into_iter().flatten();
    let copy = shell_words::quote(COPY_SETUPTOOLS);
    scripts.extend(others.skip(1).map(|other| format!("{} -c {copy}", quoted(&other))));
    let command = |script| BuildCommand::new(script, package).env(INSTALLER_SETTINGS);
    scripts.into_iter().map(command).collect()
}
