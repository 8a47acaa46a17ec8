//! Finds the suites of a folder from its files alone.

use std::collections::{BTreeMap, BTreeSet};

use walkdir::{DirEntry, WalkDir};

use super::check_installed;
use super::detect::suite_for;
use crate::languages::{Suite, terms, test_rules};
use crate::runner::SuiteEvidence::*;
use crate::runner::{ProjectFolder, SuiteContext, SuiteEvidence, TermKind, TestRules};
use crate::text::{globs::is_listed, path};

/// The number of levels below the project in which other projects are looked for.
const PROJECT_DEPTH: usize = 2;

/// A suite that a runner has proposed, before it is weighed against the others.
struct SuiteCandidate {
    suite: Suite,
    language: &'static TestRules,
    evidence: SuiteEvidence,
    /// Whether its folder has one of the language's `project_files`.
    has_manifest: bool,
}

/// The suites that the project's files suggest, sorted by folder.
pub fn discover(project: &SuiteContext) -> Vec<Suite> {
    let files = list_files(project);
    let candidates = candidates(project, &files);
    let (firm, tentative): (Vec<_>, Vec<_>) = candidates
        .iter()
        .filter(|candidate| !candidates.iter().any(|other| candidate.yields_to(other)))
        .partition(|candidate| candidate.has_manifest && candidate.evidence > Source);
    let make = make_test(project);
    let has_real_suite = make.is_some() || firm.iter().any(|it| it.suite.dir == project.dir);
    // Loose scripts with no manifest beside a real project, or beside a Makefile that tests, are
    // not a suite.
    let is_stray =
        |it: &SuiteCandidate| !it.has_manifest && it.evidence == Source && has_real_suite;
    let tentative: Vec<_> = tentative.into_iter().filter(|one| !is_stray(one)).collect();
    // A guess is not worth an error about a missing program, unless it is all there is.
    let is_installed = |it: &&SuiteCandidate| check_installed(&it.suite, project).is_ok();
    let usable = firm.into_iter().chain(tentative.iter().copied().filter(is_installed));
    let mut suites: Vec<Suite> = usable.map(|candidate| candidate.suite.clone()).collect();
    if suites.is_empty() {
        suites.extend(make.or_else(|| Some(tentative.first()?.suite.clone())));
    }
    suites.sort_by(|a, b| a.dir.cmp(&b.dir));
    suites
}

impl SuiteCandidate {
    /// Whether this candidate is dropped in favour of `other`, because running both would count
    /// tests twice or run them in the wrong folder.
    fn yields_to(&self, other: &Self) -> bool {
        if !std::ptr::eq(self.language, other.language) || self.suite.dir == other.suite.dir {
            return false;
        }
        let is_inside =
            |inner: &Self, outer: &Self| path::below(&outer.suite.dir, &inner.suite.dir).is_some();
        match (self.evidence, other.evidence) {
            (_, Workspace) | (Source, Tests) if is_inside(self, other) => true,
            (Source, _) => is_inside(other, self),
            _ => false,
        }
    }
}

/// Asks the runners of each language for a command in each of that language's projects.
fn candidates(project: &SuiteContext, files: &[String]) -> Vec<SuiteCandidate> {
    let projects: Vec<_> = test_rules().map(|language| project_dirs(files, language)).collect();
    let all_projects: BTreeSet<&str> = projects.iter().flatten().copied().collect();
    let mut candidates = Vec::new();
    for (language, own_projects) in test_rules().zip(&projects) {
        let files = files.iter().map(String::as_str).filter(|file| language.owns(file));
        for (dir, files) in files_by_folder(files, own_projects, &all_projects) {
            let context = project.at(&path::join(&project.dir, dir).unwrap_or_default());
            let folder = ProjectFolder { context, files };
            let proposal = language.runners.iter().find_map(|runner| (runner.propose)(&folder));
            let Some((command, evidence)) = proposal else { continue };
            let suite = suite_for(&folder.context, &command);
            // The test script of a package workspace often only calls the scripts of its members,
            // whose own suites may give a result for each test.
            let is_vague = evidence == Workspace && !suite.is_per_test();
            let evidence = if is_vague && own_projects.len() > 1 { Source } else { evidence };
            let has_manifest = own_projects.contains(dir);
            candidates.push(SuiteCandidate { suite, language, evidence, has_manifest });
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
        let around = || path::ancestors(path::parent(file));
        let dir = match around().find(|dir| own_projects.contains(dir)) {
            Some(dir) => dir,
            None if around().any(|dir| !dir.is_empty() && all_projects.contains(dir)) => continue,
            None => "",
        };
        folders.entry(dir).or_default().extend(path::below(dir, file));
    }
    folders
}

/// The folders that hold a project of the language, relative to the top one. A project inside a
/// test folder is a fixture, and is left out.
fn project_dirs<'a>(files: &'a [String], language: &TestRules) -> BTreeSet<&'a str> {
    files
        .iter()
        .filter(|file| is_listed(language.project_files, file))
        .map(|file| path::parent(file))
        .filter(|dir| dir.split('/').count() <= PROJECT_DEPTH)
        .filter(|dir| !dir.split('/').any(|part| terms(TermKind::TestFolder).contains(&part)))
        .collect()
}

/// The files in which suites are looked for, relative to the project.
fn list_files(project: &SuiteContext) -> Vec<String> {
    let top = project.working_dir();
    let (folders, markers) = (terms(TermKind::NoSuiteFolder), terms(TermKind::NoSuiteMarker));
    let is_skipped = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with('.')
            || folders.contains(&name.trim_matches('_'))
            || markers.iter().any(|mark| entry.path().join(mark).exists())
    };
    WalkDir::new(&top)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| !entry.file_type().is_dir() || !is_skipped(entry))
        .flatten()
        .filter(|entry| !entry.file_type().is_dir())
        .filter_map(|entry| Some(entry.path().strip_prefix(&top).ok()?.to_str()?.to_owned()))
        .collect()
}

/// The suite `make test`, if the project's Makefile has that target.
fn make_test(project: &SuiteContext) -> Option<Suite> {
    let is_test_rule = |line: &str| {
        line.split_once(':').is_some_and(|(targets, rest)| {
            !targets.starts_with(['\t', '#'])
                && !targets.contains('=')
                && !rest.starts_with('=')
                && targets.split_whitespace().any(|target| target == "test")
        })
    };
    let has_rule = |name: &&str| project.read_in_dir(name).lines().any(is_test_rule);
    let mut names = ["GNUmakefile", "makefile", "Makefile"].iter();
    names.any(has_rule).then(|| suite_for(project, "make test"))
}
