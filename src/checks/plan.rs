//! Which checks a project gets: those that the user configured, and those that it is set up for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use walkdir::WalkDir;

use super::type_checking::program_of_hook;
use super::validation::validate;
use super::{Analyser, Check, CheckMethod, Folder, Subject, quality, security, sonar};
use crate::change::Change;
use crate::config::{self, Config, ToolSettings};
use crate::error::{Error, Result};
use crate::languages::files::Convention;
use crate::process::Environment;

/// A check that a project would get, as `doctor` and a dry run show it.
#[derive(Debug, Clone, Serialize)]
pub struct PlannedCheck {
    pub name: String,
    pub is_security: bool,
    pub command: String,
    /// Whether the user asked for it. If so, a problem fails every run.
    pub is_configured: bool,
    /// Why it cannot run on this machine, or `None` if it can.
    pub problem: Option<String>,
}

/// Lists the checks that a change to the project in `dir` may get. It starts no process.
pub fn planned(dir: &Path, env: &Environment, config: &Config) -> Result<Vec<PlannedCheck>> {
    let checks = CheckPlanner::of_checkout(dir, env, config).checks()?;
    let describe = |check: Check| PlannedCheck {
        command: check.command_line(),
        name: check.name.into(),
        is_security: check.is_security,
        is_configured: check.is_configured,
        problem: check.problem,
    };
    Ok(checks.into_iter().map(describe).collect())
}

/// Fails if the settings of the checks are wrong, or name a check that cannot run.
pub fn check_settings(project_dir: &Path, env: &Environment, config: &Config) -> Result<()> {
    let planner = CheckPlanner::of_checkout(project_dir, env, config);
    // Looking through a large project is slow, and matters here only to a tool that is named.
    let mut named = config.quality.tools.values().chain(config.security.tools.values());
    let files = if named.any(|tool| tool.enabled) { planner.files() } else { Vec::new() };
    for check in planner.checks_for(&files)? {
        if let Some(problem) = check.problem.filter(|_| check.is_configured) {
            let what = format!("the check `{}` cannot run: {problem}", check.name);
            return Err(Error::usage(what, "install it, or take it out of karajan.toml"));
        }
    }
    Ok(())
}

/// The chooser of the checks for a project, or for one change to it.
pub(super) struct CheckPlanner<'a> {
    pub root: &'a Path,
    /// The project's folder, as a path from the root.
    pub project: &'a Path,
    pub env: &'a Environment,
    pub config: &'a Config,
    /// If set, only the tools that read a file of this change are chosen.
    pub change: Option<&'a Change>,
}

impl<'a> CheckPlanner<'a> {
    pub fn of_checkout(project_dir: &'a Path, env: &'a Environment, config: &'a Config) -> Self {
        let root = project_dir.ancestors().find(|dir| dir.join(".git").exists());
        let root = root.unwrap_or(project_dir);
        let project = project_dir.strip_prefix(root).unwrap_or(Path::new(""));
        Self { root, project, env, config, change: None }
    }

    /// Validates the settings, and returns both the linters and the security scanners.
    pub fn checks(&self) -> Result<Vec<Check<'a>>> {
        self.checks_for(&self.files())
    }

    fn checks_for(&self, files: &[PathBuf]) -> Result<Vec<Check<'a>>> {
        validate(self.config)?;
        let (quality, security) = (&self.config.quality, &self.config.security);
        let mut checks = Vec::new();
        for (is_security, tools, settings, commands) in [
            (false, quality::ANALYSERS, &quality.tools, &quality.checks),
            (true, security::ANALYSERS, &security.tools, &security.checks),
        ] {
            // A command with the name of a known tool replaces that tool.
            let tools = tools.iter().filter(|tool| commands.iter().all(|it| it.name != tool.name));
            let known = tools.filter_map(|tool| self.tool(tool, settings.get(tool.name), files));
            let own = commands.iter().map(|it| self.configured(&it.name, CheckMethod::Command(it)));
            checks.extend(known.chain(own).map(|check| Check { is_security, ..check }));
        }
        checks.extend(quality.sonar.iter().map(|settings| self.sonar(settings)));
        security::choose_audits(&mut checks, files);
        Ok(checks)
    }

    /// A check that the user asked for, which runs in the project's folder.
    fn configured(&self, name: &'a str, method: CheckMethod<'a>) -> Check<'a> {
        Check {
            name,
            method,
            is_security: false,
            is_configured: true,
            dirs: BTreeSet::from([self.project.into()]),
            argv: Vec::new(),
            problem: None,
        }
    }

    fn sonar(&self, settings: &'a config::Sonar) -> Check<'a> {
        let has_token = sonar::token(settings).is_some();
        let problem = (!has_token).then(|| format!("{} is not set", settings.token_env));
        Check { problem, ..self.configured(sonar::CHECK, CheckMethod::Sonar(settings)) }
    }

    /// The check for a known tool, or `None` if it is switched off or has nowhere to run.
    fn tool(
        &self,
        tool: &'static Analyser,
        settings: Option<&ToolSettings>,
        files: &[PathBuf],
    ) -> Option<Check<'a>> {
        if settings.is_some_and(|settings| !settings.enabled) {
            return None;
        }
        let argv = command_line(tool, settings);
        let program = program(&argv);
        let is_installed_in = |dir: &Path| {
            let folder = Folder::on_disk(self.root, dir);
            let has_hook =
                |signs| program_of_hook(&folder.uses_around(signs), &program, self.env).is_some();
            folder.environment(self.env).find_program(&program, &folder.absolute()).is_some()
                || matches!(tool.subject, Subject::Types(signs) if has_hook(signs))
        };
        let read = files.iter().filter(|file| tool.reads(file));
        let folders: BTreeSet<&Path> = read.filter_map(|file| file.parent()).collect();
        let needs_no_setup = settings.is_some()
            || (tool.runs_if_installed && !folders.is_empty() && is_installed_in(self.project));
        let mut dirs = self.dirs(tool, &folders, needs_no_setup);
        // An audit that was asked for reports the old vulnerabilities, whatever changed.
        let always_runs = self.change.is_none() || tool.subject == Subject::Dependencies;
        if dirs.is_empty() && settings.is_some() && always_runs {
            dirs = self.dirs(tool, &BTreeSet::from([self.project]), true);
        }
        let is_installed = dirs.iter().all(|dir| is_installed_in(dir));
        let problem = (!is_installed).then(|| format!("`{program}` is not installed"));
        (!dirs.is_empty()).then(|| Check {
            is_configured: settings.is_some(),
            dirs,
            argv,
            problem,
            ..self.configured(tool.name, CheckMethod::Analyser(tool))
        })
    }

    /// The folders to run the tool in: for each of `folders`, the nearest one upwards that is set
    /// up for it. Where there is none, a tool that `needs_no_setup` runs at the top.
    fn dirs(
        &self,
        tool: &Analyser,
        folders: &BTreeSet<&Path>,
        needs_no_setup: bool,
    ) -> BTreeSet<PathBuf> {
        // A change cannot switch a linter off, but it can bring the first lock file.
        let before = self.change.filter(|_| tool.subject != Subject::Dependencies);
        let mut set_up = BTreeMap::new();
        let mut dirs = BTreeSet::new();
        for folder in folders {
            let mut nearest_in = |before: Option<&Change>| {
                folder.ancestors().find(|&path| {
                    let folder = Folder { root: self.root, path, before };
                    let is_set_up = || folder.absolute().is_dir() && (tool.is_set_up)(&folder);
                    *set_up.entry((path, before.is_some())).or_insert_with(is_set_up)
                })
            };
            // A change that sets a type checker up has to satisfy it.
            let may_be_new = matches!(tool.subject, Subject::Types(_));
            let nearest = nearest_in(before).or_else(|| may_be_new.then(|| nearest_in(None))?);
            let top = if folder.starts_with(self.project) { self.project } else { Path::new("") };
            dirs.extend(nearest.or(needs_no_setup.then_some(top)).map(PathBuf::from));
        }
        dirs
    }

    /// The files that changed or, with no change to go by, those near the top of the project.
    pub fn files(&self) -> Vec<PathBuf> {
        if let Some(change) = self.change {
            return change.files.iter().map(|file| file.exact_path().into()).collect();
        }
        let is_own = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_foreign = Convention::UncheckedFolder.includes(&name);
            entry.depth() == 0 || !(is_foreign || name.starts_with('.'))
        };
        let entries = WalkDir::new(self.root.join(self.project)).max_depth(4).into_iter();
        let files = entries.filter_entry(is_own).flatten().filter(|it| it.file_type().is_file());
        files.filter_map(|file| Some(file.path().strip_prefix(self.root).ok()?.into())).collect()
    }
}

/// The tool's program, then Karajan's arguments, then the user's.
fn command_line(tool: &Analyser, settings: Option<&ToolSettings>) -> Vec<String> {
    let owned = |argv: &[&str]| argv.iter().map(|&word| word.into()).collect::<Vec<String>>();
    let ToolSettings { command, args, .. } = settings.cloned().unwrap_or_default();
    let command = if command.is_empty() { owned(tool.command) } else { command };
    [command, owned(tool.args), args].concat()
}

/// The program that has to be on the `PATH`, which for a plug-in is not the first word.
fn program(argv: &[String]) -> String {
    let has_plugins = |host: &str| Convention::PluginHost.entries().any(|it| it == host);
    match argv {
        [host, name, ..] if has_plugins(host) && !name.starts_with(['+', '-']) => {
            format!("{host}-{name}")
        }
        _ => argv.first().cloned().unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    /// The names of the checks, with a `!` after those that cannot run.
    fn plan(files: &[(&str, &str)], installed: &[&str], settings: &str) -> Result<String> {
        let (project, bin) = (tempfile::tempdir()?, tempfile::tempdir()?);
        for (name, text) in files {
            let path = project.path().join(name);
            fs_err::create_dir_all(path.parent().unwrap())?;
            fs_err::write(path, text)?;
        }
        for program in installed.iter().map(|name| bin.path().join(name)) {
            fs_err::write(&program, "")?;
            fs_err::set_permissions(program, std::fs::Permissions::from_mode(0o755))?;
        }
        let mut env = Environment::default();
        env.set("PATH", bin.path());
        let checks = planned(project.path(), &env, &toml::from_str(settings).unwrap())?;
        let name =
            |it: &PlannedCheck| format!("{}{}", it.name, it.problem.as_ref().map_or("", |_| "!"));
        Ok(checks.iter().map(name).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn a_linter_runs_where_the_project_is_set_up_for_it() {
        let ci = ".github/workflows/ci.yml";
        for (files, expected) in [
            (&[("a.py", ""), ("pyproject.toml", ""), ("Cargo.toml", "")][..], ""),
            (&[("src/a.py", ""), ("pyproject.toml", "[tool.ruff.lint]")], "ruff"),
            (&[("web/a.ts", ""), ("web/eslint.config.mjs", "")], "eslint!"),
            (&[("rust/Cargo.toml", ""), (ci, "run: cargo clippy")], "clippy"),
        ] {
            assert_eq!(plan(files, &["ruff", "cargo-clippy"], "").unwrap(), expected);
        }
    }

    #[test]
    fn a_lock_file_that_no_installed_audit_reads_is_not_checked() {
        let files = [("Gemfile.lock", ""), ("package-lock.json", "")];
        assert_eq!(plan(&files, &["npm"], "").unwrap(), "osv-scanner! npm-audit");
    }

    #[test]
    fn the_other_audits_stand_in_for_osv_scanner() {
        let files = [("Cargo.lock", ""), ("package-lock.json", "")];
        for (installed, settings, expected) in [
            (&["osv-scanner", "npm"][..], "", "osv-scanner"),
            (&["npm"], "", "cargo-audit! npm-audit"),
            (&[], "", "osv-scanner!"),
            (&["osv-scanner", "npm"], "[security.tools.npm-audit]", "osv-scanner npm-audit"),
        ] {
            assert_eq!(plan(&files, installed, settings).unwrap(), expected);
        }
    }

    #[test]
    fn settings_switch_a_tool_on_or_off_or_replace_it() {
        let files = [("a.py", ""), ("ruff.toml", "")];
        for (settings, expected) in [
            ("", "ruff! bandit"),
            ("quality.tools.ruff.enabled = false\n[security.tools.gitleaks]", "bandit gitleaks!"),
            ("quality.checks = [{ name = 'ruff', command = 'make lint' }]", "ruff bandit"),
        ] {
            assert_eq!(plan(&files, &["bandit"], settings).unwrap(), expected);
        }
    }

    #[test]
    fn a_misspelt_tool_gets_a_suggestion() {
        let error = plan(&[], &[], "[quality.tools.ruf]").unwrap_err();
        assert_eq!(error.hint.unwrap(), "did you mean `ruff`?");
    }
}
