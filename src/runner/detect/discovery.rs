//! Finds the suites of a folder from its files alone.

use std::collections::{BTreeMap, BTreeSet};

use walkdir::{DirEntry, WalkDir};

use crate::runner::{Basis, Folder, LANGUAGES, Language, Site, Suite, Tree, tree};

/// How far below the project a manifest is looked for.
const PROJECT_DEPTH: usize = 2;
/// Dependencies, build output, and projects that are only samples. Underscores around a name
/// do not count.
const FOREIGN_FOLDERS: &[&str] = &[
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
    "pycache",
    "samples",
    "target",
    "template",
    "templates",
    "testdata",
    "third_party",
    "vendor",
];
const TEST_FOLDERS: &[&str] = &["__tests__", "spec", "test", "tests"];

struct Candidate {
    suite: Suite,
    language: &'static Language,
    basis: Basis,
    has_manifest: bool,
}

pub fn discover(site: &Site, project: &str) -> Vec<Suite> {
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
    let is_installed = |candidate: &&Candidate| candidate.suite.check_installed(site).is_ok();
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
    let projects: Vec<_> = LANGUAGES.iter().map(|language| project_dirs(files, language)).collect();
    let all_projects: BTreeSet<&str> = projects.iter().flatten().copied().collect();
    let mut candidates = Vec::new();
    for (language, own_projects) in LANGUAGES.iter().zip(&projects) {
        let files = files.iter().map(String::as_str).filter(|file| language.owns(file));
        for (dir, files) in files_by_folder(files, own_projects, &all_projects) {
            let tree = Tree::new(site.root, &tree::join(project, dir).unwrap_or_default());
            let folder = Folder { tree, env: site.env, files };
            let proposal = language.runners.iter().find_map(|runner| (runner.propose)(&folder));
            let Some(proposal) = proposal else { continue };
            let suite = Suite::new(&folder.tree, &proposal.command);
            // A workspace's script often only calls each member's, whose results may say more.
            let is_vague = proposal.basis == Basis::Workspace && !suite.is_per_test();
            let basis =
                if is_vague && own_projects.len() > 1 { Basis::Source } else { proposal.basis };
            let has_manifest = own_projects.contains(dir);
            candidates.push(Candidate { suite, language, basis, has_manifest });
        }
    }
    candidates
}

/// Gives each file to the nearest project of its own language. The top folder gets those that lie
/// in no project of any language.
fn files_by_folder<'a>(
    files: impl Iterator<Item = &'a str>,
    own_projects: &BTreeSet<&'a str>,
    all_projects: &BTreeSet<&str>,
) -> BTreeMap<&'a str, Vec<&'a str>> {
    let mut folders: BTreeMap<_, _> =
        own_projects.iter().chain(&[""]).map(|&dir| (dir, Vec::new())).collect();
    for file in files {
        let around = || tree::ancestors(tree::parent(file));
        let dir = match around().find(|dir| own_projects.contains(dir)) {
            Some(dir) => dir,
            None if around().any(|dir| !dir.is_empty() && all_projects.contains(dir)) => continue,
            None => "",
        };
        folders.entry(dir).or_default().extend(tree::below(dir, file));
    }
    folders
}

/// The folders with a manifest, relative to the project. One inside a test folder is a fixture.
fn project_dirs<'a>(files: &'a [String], language: &Language) -> BTreeSet<&'a str> {
    files
        .iter()
        .filter(|file| language.manifests.contains(&tree::file_name(file)))
        .map(|file| tree::parent(file))
        .filter(|dir| dir.split('/').count() <= PROJECT_DEPTH)
        .filter(|dir| !dir.split('/').any(|part| TEST_FOLDERS.contains(&part)))
        .collect()
}

/// Relative to the project.
fn list_files(site: &Site, project: &str) -> Vec<String> {
    let top = site.root.join(project);
    let is_foreign = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with('.')
            || FOREIGN_FOLDERS.contains(&name.trim_matches('_'))
            || ["pyvenv.cfg", ".git"].iter().any(|mark| entry.path().join(mark).exists())
    };
    WalkDir::new(&top)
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
