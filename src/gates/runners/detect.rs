//! Which suites a project has: those in the configuration, or those its files point to.

use std::collections::BTreeSet;

use walkdir::{DirEntry, WalkDir};

use super::folder::{Basis, Folder};
use super::tree::{self, Tree};
use super::{Invocation, Language, RUNNERS, Site, Suite, job, shell};
use crate::config::Tests;
use crate::error::{Error, Result};

/// How far below the project a manifest is looked for.
const PROJECT_DEPTH: usize = 2;
/// Dependencies, build output, and projects that are only samples.
const FOREIGN_FOLDERS: &[&str] = &[
    "__fixtures__",
    "__pycache__",
    "benches",
    "benchmarks",
    "build",
    "dist",
    "doc",
    "docs",
    "example",
    "examples",
    "fixture",
    "fixtures",
    "fuzz",
    "node_modules",
    "samples",
    "target",
    "template",
    "templates",
    "testdata",
    "third_party",
    "vendor",
];
const TEST_FOLDERS: &[&str] = &["__tests__", "spec", "test", "tests"];
const SHELL_WORDS: &[&str] = &["!", ".", ":", "cd", "command", "eval", "exec", "exit", "time"];

pub fn detect(site: &Site, project: &str, settings: &Tests) -> Result<Vec<Suite>> {
    let mut suites = Vec::new();
    if let Some(command) = &settings.command {
        suites.push(configured(site, project, command)?);
    }
    for entry in &settings.suites {
        let dir = suite_dir(site, project, &entry.dir)?;
        let found = match &entry.command {
            Some(command) => vec![configured(site, &dir, command)?],
            None => discover(site, &dir),
        };
        if found.is_empty() {
            let message =
                format!("found no test runner in `{}`, which tests.suites names", entry.dir);
            return Err(Error::usage(message, "give that suite a `command` in karajan.toml"));
        }
        for suite in found {
            if !suites.contains(&suite) {
                suites.push(suite);
            }
        }
    }
    if suites.is_empty() {
        suites = discover(site, project);
    }
    suites.iter().try_for_each(|suite| check_installed(site, suite))?;
    Ok(suites)
}

fn configured(site: &Site, dir: &str, command: &str) -> Result<Suite> {
    let command = command.trim();
    if command.is_empty() {
        let hint = "write the command in karajan.toml, or remove the key to have it detected";
        return Err(Error::usage("a test command is empty", hint));
    }
    // `cd web && npm test` is a suite in `web`, whose package.json says what runs.
    if let Some((first, rest)) = command.split_once("&&")
        && let Some(("", words)) = shell::last_command(first)
        && let [cd, target] = words.as_slice()
        && cd.text == "cd"
        && let Ok(dir) = suite_dir(site, dir, &target.text)
        && let suite = Suite::new(&Tree::new(site.root, &dir), rest.trim())
        && suite.can_select()
    {
        return Ok(suite);
    }
    Ok(Suite::new(&Tree::new(site.root, dir), command))
}

fn suite_dir(site: &Site, project: &str, dir: &str) -> Result<String> {
    tree::join(project, dir).filter(|dir| site.root.join(dir).is_dir()).ok_or_else(|| {
        Error::usage(
            format!("tests.suites names `{dir}`, which is not a folder of this repository"),
            "give `dir` relative to the project, and commit the folder",
        )
    })
}

struct Candidate {
    suite: Suite,
    language: Language,
    basis: Basis,
    has_manifest: bool,
}

fn discover(site: &Site, project: &str) -> Vec<Suite> {
    let files = list_files(site, project);
    let candidates = candidates(site, project, &files);
    let (firm, tentative): (Vec<_>, Vec<_>) = candidates
        .iter()
        .filter(|candidate| !candidates.iter().any(|other| candidate.yields_to(other)))
        .partition(|candidate| candidate.has_manifest && candidate.basis > Basis::Source);
    let make = make_test(site, project);
    let has_own_manifest = firm.iter().any(|candidate| candidate.suite.dir == project);
    // Stray scripts beside a real project, or beside a Makefile that tests, are not a suite.
    let is_stray = |candidate: &Candidate| {
        !candidate.has_manifest
            && candidate.basis == Basis::Source
            && (has_own_manifest || make.is_some())
    };
    let tentative: Vec<_> = tentative.into_iter().filter(|one| !is_stray(one)).collect();
    // A guess is not worth an error about a missing program, unless it is all there is.
    let is_installed = |candidate: &&Candidate| check_installed(site, &candidate.suite).is_ok();
    let usable = firm.into_iter().chain(tentative.iter().copied().filter(is_installed));
    let mut suites: Vec<Suite> = usable.map(|candidate| candidate.suite.clone()).collect();
    if suites.is_empty() {
        suites.extend(make.or_else(|| Some(tentative.first()?.suite.clone())));
    }
    suites.sort_by(|a, b| a.dir.cmp(&b.dir));
    suites
}

impl Candidate {
    /// Whether running both would count tests twice, or run them in the wrong folder.
    fn yields_to(&self, other: &Self) -> bool {
        if self.language != other.language || self.suite.dir == other.suite.dir {
            return false;
        }
        let is_inside =
            |inner: &Self, outer: &Self| tree::below(&outer.suite.dir, &inner.suite.dir).is_some();
        match (self.basis, other.basis) {
            (_, Basis::Workspace) | (Basis::Source, Basis::Tests) if is_inside(self, other) => true,
            (Basis::Source, _) => is_inside(other, self),
            _ => false,
        }
    }
}

fn candidates(site: &Site, project: &str, files: &[String]) -> Vec<Candidate> {
    let projects = Language::ALL.map(|language| project_dirs(files, language));
    let all_projects: BTreeSet<&str> = projects.iter().flatten().copied().collect();
    let mut candidates = Vec::new();
    for (language, own_projects) in Language::ALL.into_iter().zip(&projects) {
        for dir in own_projects.iter().copied().chain((!own_projects.contains("")).then_some("")) {
            let has_manifest = own_projects.contains(dir);
            let borders = if has_manifest { own_projects } else { &all_projects };
            let owner =
                |file| tree::ancestors(tree::parent(file)).find(|dir| borders.contains(dir));
            let files = files
                .iter()
                .filter(|file| Language::of(file) == Some(language))
                .filter(|file| owner(file).unwrap_or_default() == dir)
                .filter_map(|file| tree::below(dir, file));
            let tree = Tree::new(site.root, &tree::join(project, dir).unwrap_or_default());
            let folder = Folder { tree, env: site.env, files: files.collect() };
            let mut runners = RUNNERS.iter().filter(|runner| runner.language == language);
            if let Some(proposal) = runners.find_map(|runner| (runner.propose)(&folder)) {
                let suite = Suite::new(&folder.tree, &proposal.command);
                // Such a script often only calls each member's, and theirs may say more.
                let is_vague = proposal.basis == Basis::Workspace && !suite.is_per_test();
                let basis =
                    if is_vague && own_projects.len() > 1 { Basis::Source } else { proposal.basis };
                candidates.push(Candidate { suite, language, basis, has_manifest });
            }
        }
    }
    candidates
}

/// The folders with a manifest, relative to the project. One inside a test folder is a fixture.
fn project_dirs(files: &[String], language: Language) -> BTreeSet<&str> {
    files
        .iter()
        .filter(|file| language.manifests().contains(&tree::file_name(file)))
        .map(|file| tree::parent(file))
        .filter(|dir| dir.split('/').count() <= PROJECT_DEPTH)
        .filter(|dir| !dir.split('/').any(|part| TEST_FOLDERS.contains(&part)))
        .collect()
}

/// Relative to the project, in a fixed order.
fn list_files(site: &Site, project: &str) -> Vec<String> {
    let top = site.root.join(project);
    let is_foreign = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with('.')
            || FOREIGN_FOLDERS.contains(&&*name)
            || ["pyvenv.cfg", ".git"].iter().any(|mark| entry.path().join(mark).exists())
    };
    WalkDir::new(&top)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_type().is_dir() || !is_foreign(entry)
        })
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| Some(entry.path().strip_prefix(&top).ok()?.to_str()?.to_owned()))
        .collect()
}

fn make_test(site: &Site, project: &str) -> Option<Suite> {
    let tree = Tree::new(site.root, project);
    let is_test_rule = |line: &str| {
        line.split_once(':').is_some_and(|(targets, rest)| {
            !targets.starts_with(['\t', '#'])
                && !targets.contains('=')
                && !rest.starts_with('=')
                && targets.split_whitespace().any(|target| target == "test")
        })
    };
    ["GNUmakefile", "makefile", "Makefile"]
        .iter()
        .filter_map(|name| tree::join(project, name))
        .any(|path| tree.read(&path).lines().any(is_test_rule))
        .then(|| Suite::new(&tree, "make test"))
}

fn check_installed(site: &Site, suite: &Suite) -> Result<()> {
    let tree = Tree::new(site.root, &suite.dir);
    let Some(program) = first_program(suite, &tree) else { return Ok(()) };
    if job::environment(site, &tree).find_program(&program, &tree.working_dir()).is_some() {
        return Ok(());
    }
    let fix = match (program.as_str(), suite.runner.as_str()) {
        ("python", _) => "write `python3` in the command, or install Python".into(),
        ("pytest", _) => "install pytest and the project's dependencies in its .venv".into(),
        (_, "jest" | "vitest" | "mocha") => {
            "install the project's dependencies, or set workspace.setup to `npm ci` or its like"
                .into()
        }
        _ => format!("install `{program}`"),
    };
    let place = if suite.dir.is_empty() { String::new() } else { format!(" in {}", suite.dir) };
    Err(Error::usage(
        format!("cannot run the tests{place} with `{}`: `{program}` was not found", suite.command),
        format!("{fix}; to test in another way, set tests.command in karajan.toml"),
    ))
}

/// `None` where only running the command can tell: an earlier part of it may install the program.
fn first_program(suite: &Suite, tree: &Tree) -> Option<String> {
    let words = match Invocation::parse(&suite.command, tree) {
        Some((_, invocation)) => invocation.prelude.is_empty().then_some(invocation.launcher)?,
        None => shell::last_command(&suite.command).filter(|(before, _)| before.is_empty())?.1,
    };
    let word = words.iter().find(|word| !word.is_assignment() || word.text.starts_with("PATH="))?;
    let is_plain = !word.text.contains(['$', '~', '*', '=']) && !SHELL_WORDS.contains(&&*word.text);
    is_plain.then(|| word.text.clone())
}

#[cfg(test)]
#[path = "detect_tests.rs"]
mod tests;
