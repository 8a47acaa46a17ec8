//! Builds a package's extension modules beside their source, as an editable install does.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{INSTALLER_SETTINGS, has_program, interpreter};
use crate::building::commands::{Step, StepResult, quoted};
use crate::building::{ProgressSink, TreeBuilder};
use crate::error::Result;
use crate::workspace::Workspace;

/// The folder, beside the worktree, for the packages that a build needs and the tests do not.
const TOOLS: &str = "build-tools";
const EXTENSION_KEYS: &[&str] = &["ext_modules", "cffi_modules", "ext-modules"];
/// Copies setuptools, which is pure Python, from whichever interpreter runs this and has it.
const COPY_SETUPTOOLS: &str = "import glob, os, setuptools, shutil, sys
site = os.path.dirname(setuptools.__path__[0])
for name in ('setuptools', 'setuptools-*-info', '_distutils_hack', 'pkg_resources'):
    for folder in glob.glob(os.path.join(site, name)):
        shutil.copytree(folder, os.path.join(sys.argv[1], os.path.basename(folder)))";

pub fn is_extension_module(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "so" || extension == "pyd")
}

/// The folders of the checked-out tree whose setuptools settings list extension modules.
pub fn packages_with_extensions(workspace: &Workspace) -> Vec<PathBuf> {
    let has_extensions = |package: &PathBuf| {
        let files = ["setup.py", "pyproject.toml"].map(|it| package.join(it));
        let mut settings = files.iter().flat_map(|file| workspace.files().read_text(file));
        settings.any(|text| EXTENSION_KEYS.iter().any(|key| text.contains(key)))
    };
    workspace.python_packages().into_iter().filter(has_extensions).collect()
}

impl TreeBuilder<'_> {
    /// Installers build in an environment of their own, so the user's often lacks setuptools or
    /// Cython. Those are fetched when the first build fails.
    pub(in crate::building) fn build_extensions(
        &mut self,
        package: &Path,
        sink: &mut ProgressSink,
    ) -> Result<StepResult> {
        let result = self.run_build_ext(package, sink)?;
        let tools = self.workspace.place.home.join(TOOLS);
        if result.is_success || self.builds.has_sought_tools || tools.exists() {
            return Ok(result);
        }
        self.builds.has_sought_tools = true;
        for step in ways_to_get_tools(package, &self.workspace) {
            let draft = self.workspace.scratch()?;
            let step = Step { script: format!("{} {}", step.script, quoted(draft.path())), ..step };
            if self.run("the install of the build's tools", &step, sink)?.is_success {
                fs_err::rename(draft.path(), &tools)?;
                return self.run_build_ext(package, sink);
            }
        }
        Ok(result)
    }

    fn run_build_ext(&self, package: &Path, sink: &mut ProgressSink) -> Result<StepResult> {
        let workspace = &self.workspace;
        let has_script = workspace.root.join(package).join("setup.py").exists();
        let program =
            if has_script { "setup.py" } else { "-c 'import setuptools; setuptools.setup()'" };
        let command = format!("{} {program} build_ext --inplace --force", interpreter(workspace));
        // With the object files outside the worktree, the modules are all the output there is.
        let scratch = workspace.scratch()?;
        let folder = quoted(scratch.path());
        let mut step = Step::new(format!("{command} -t {folder} -b {folder}"), package);
        let path = workspace.environment().get("PYTHONPATH").unwrap_or_default();
        let tools = std::iter::once(workspace.place.home.join(TOOLS));
        if let Ok(path) = std::env::join_paths(tools.chain(std::env::split_paths(&path))) {
            step.env.set("PYTHONPATH", path);
        }
        self.run("the build", &step, sink).map(|result| StepResult { script: command, ..result })
    }
}

/// Commands that fill the folder which is appended to them: from a cache, from the registry, or
/// with the setuptools of another interpreter.
fn ways_to_get_tools(package: &Path, workspace: &Workspace) -> Vec<Step> {
    let settings = workspace.files().read_text(package.join("pyproject.toml"));
    let settings: Value = toml::from_str(&settings.unwrap_or_default()).unwrap_or_default();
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
    scripts.into_iter().map(|script| Step::new(script, package).env(INSTALLER_SETTINGS)).collect()
}
