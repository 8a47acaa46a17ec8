//! Decides the kind of each changed file. It corrects what the path alone suggests with the
//! project's settings, its imports and what its runners have reported.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use super::formats::{self, ContentKind};
use super::patterns::PathPatterns;
use super::reported::ReportedTests;
use super::scripts::scripts_of;
use super::{ChangeStore, ChangedFile, FileKind, auxiliary, kind};
use crate::error::Result;
use crate::languages::files::{self, Convention, TestDeclarationReader};
use crate::languages::{TreeReader, imports};
use crate::syntax::Syntax;
use crate::text::path::{below, file_name, folders_of, join_inside, parent};
use crate::workspace::{Project, TreeId};

/// Decides the kinds of one change's files, from the project's settings and the two trees.
pub(super) struct Classifier<'a> {
    /// The project's folder, from the repository's root.
    pub project: &'a str,
    pub patterns: &'a PathPatterns,
    reported: &'a ReportedTests,
    /// Files that the test commands name, such as a script or a Makefile.
    runner_files: BTreeSet<String>,
    /// Files that the configured checks and the configured formatter name.
    linter_files: BTreeSet<String>,
    pub old: ClassifiedTree<'a>,
    pub new: ClassifiedTree<'a>,
}

/// One of the two trees of the change, with a cache of the files that its product loads.
pub(super) struct ClassifiedTree<'a> {
    pub tree: TreeReader<'a>,
    loaded_by_product: OnceCell<HashSet<String>>,
}

impl<'a> Classifier<'a> {
    pub fn new(
        changes: &'a ChangeStore,
        reported: &'a ReportedTests,
        trees: [&'a TreeId; 2],
    ) -> Self {
        let ChangeStore {
            project: Project { repository, prefix: project }, config, patterns, ..
        } = changes;
        let checks = config.quality.checks.iter().chain(&config.security.checks);
        // The arguments of a known runner are tests and source, so only other commands count.
        let scripted = reported.suites.iter().filter(|suite| !suite.can_select());
        let runner_files = scripted.flat_map(|it| scripts_of(&it.dir, &it.command)).collect();
        let commands = checks.map(|it| &it.command).chain(&config.workspace.format);
        let linter_files = commands.flat_map(|command| scripts_of(project, command)).collect();
        let [old, new] = trees.map(|tree| ClassifiedTree {
            tree: TreeReader::new(repository, tree),
            loaded_by_product: OnceCell::new(),
        });
        Self { project, patterns, reported, runner_files, linter_files, old, new }
    }

    /// The right kind for each file, regardless of the kind that it has now.
    pub fn kinds_of(&self, files: &[ChangedFile]) -> Result<Vec<FileKind>> {
        let changed: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        files.iter().map(|file| self.kind_of(file, &changed)).collect()
    }

    fn kind_of(&self, file: &ChangedFile, changed: &[&str]) -> Result<FileKind> {
        use FileKind::*;
        let path = file.path.as_str();
        let content = file.versions().map(|it| it.content).max().unwrap_or(ContentKind::Binary);
        let is_code = formats::is_program(path, content);
        let named = self.by_name(path, content);
        let as_test = match named {
            RunnerConfig | LinterConfig | Manifest | TestData => named,
            _ if is_code => Test,
            _ => TestData,
        };
        if let Some(kind) = self.patterns.kind_of(self.inside(path), as_test) {
            return Ok(kind);
        }
        let is_reported = self.reported.has_tests_in(file);
        Ok(match named {
            Test | TestData | Other if is_reported => Test,
            Test | TestData if is_code && self.is_misplaced_source(file, changed)? => Source,
            Source if self.is_test_among_source(file, is_reported)? => Test,
            Source if self.is_auxiliary(file, changed)? => Other,
            kind => kind,
        })
    }

    /// The path from the project's folder. A path outside that folder stays as it is.
    pub fn inside<'p>(&self, path: &'p str) -> &'p str {
        below(self.project, path).unwrap_or(path)
    }

    /// The kind that a file's path and the project's commands suggest.
    pub fn by_name(&self, path: &str, content: ContentKind) -> FileKind {
        let is_run = self.runner_files.contains(path);
        match kind::by_path(self.inside(path), content) {
            // A script that holds the tests themselves stays a test, since new tests go into it.
            kind @ (FileKind::Test | FileKind::TestData) => kind,
            FileKind::Source if is_run && file_name(path).starts_with("test") => FileKind::Test,
            _ if is_run => FileKind::RunnerConfig,
            _ if self.linter_files.contains(path) => FileKind::LinterConfig,
            kind => kind,
        }
    }

    /// The tree that has the file, or the new tree if both do.
    fn latest(&self, file: &ChangedFile) -> &ClassifiedTree<'a> {
        if file.new.is_some() { &self.new } else { &self.old }
    }

    fn is_loaded_by_product(
        &self,
        side: &ClassifiedTree,
        path: &str,
        changed: &[&str],
    ) -> Result<bool> {
        if let Some(loaded) = side.loaded_by_product.get() {
            return Ok(loaded.contains(path));
        }
        let loaded = self.loaded_by_product(&side.tree, changed)?;
        Ok(side.loaded_by_product.get_or_init(|| loaded).contains(path))
    }

    /// Whether the file looks like a sample or like tooling, and the product does not load it.
    fn is_auxiliary(&self, file: &ChangedFile, changed: &[&str]) -> Result<bool> {
        let side = self.latest(file);
        Ok(auxiliary::role_of(&file.path, self.project, &side.tree)?.is_some()
            && !self.is_loaded_by_product(side, &file.path, changed)?)
    }

    /// Whether code that looks like a test or a test's helper is the product's. For a file that the
    /// old tree has, that tree decides: one new import must not free a helper to be edited.
    fn is_misplaced_source(&self, file: &ChangedFile, changed: &[&str]) -> Result<bool> {
        let side = if file.old.is_some() { &self.old } else { &self.new };
        let first = file.versions().next().and_then(|it| it.syntax.as_ref());
        let has_tests = first.is_some_and(|it| !it.tests().is_empty());
        if has_tests || Convention::AlwaysTest.includes(&file.path) {
            return Ok(false);
        }
        Ok(self.is_loaded_by_product(side, &file.path, changed)?
            || (!first.is_some_and(Syntax::imports_a_test_library)
                && self.is_in_no_test_folder(&file.path, &side.tree)?))
    }

    /// Whether the folders that make a file look like a test hold no tests at all. A test folder at
    /// the top of a package always counts, since it may hold the helpers of tests elsewhere.
    fn is_in_no_test_folder(&self, path: &str, tree: &TreeReader) -> Result<bool> {
        let folders = folders_of(path).take_while(|folder| *folder != self.project);
        let folders: Vec<_> = folders.filter(|it| kind::is_test_folder(file_name(it))).collect();
        for folder in &folders {
            let above = parent(folder);
            let top = if file_name(above) == "src" { parent(above) } else { above };
            if !kind::is_plain_test_folder(file_name(folder))
                || !self.reported.has_none_under(folder, path)
                || top == self.project
                || !tree.manifests_in(top)?.is_empty()
                || tree.starting_with(join_inside(folder, ""))?.any(kind::is_test_name)
            {
                return Ok(false);
            }
        }
        // In a language whose files must be declared, an import would have shown it to be source.
        Ok(!folders.is_empty() && test_declarations(path).is_none())
    }

    /// Whether code that looks like source is a file of tests.
    fn is_test_among_source(&self, file: &ChangedFile, is_reported: bool) -> Result<bool> {
        let (path, tree) = (&file.path, &self.latest(file).tree);
        if let Some(is_declared_test) = test_declarations(path) {
            let has_tests = !file.old_tests().is_empty() || !file.new_tests().is_empty();
            // Asking costs calls to git, so most old files of a large change are skipped.
            let is_suspect = file.old.is_none() || path.contains("test") || has_tests;
            return Ok(is_suspect && is_declared_test(tree, path, has_tests)?);
        }
        let is_test_file =
            |it: &Syntax| !it.tests().is_empty() && it.inline_tests_fingerprint().is_none();
        let has_tests = file.versions().all(|it| it.syntax.as_ref().is_some_and(is_test_file));
        if has_tests && file_name(path).starts_with("test") {
            return Ok(true);
        }
        // The test writer's new file must be recognised before any runner has reported it.
        let is_next_to_tests =
            || has_tests && file.old.is_none() && self.reported.has_tests_beside(path);
        Ok((is_reported || is_next_to_tests()) && !is_imported(path, tree)?)
    }
}

fn test_declarations(path: &str) -> Option<TestDeclarationReader> {
    files::rules_for(path)?.is_declared_test
}

/// Whether any other file imports this one. A file of tests is never imported.
fn is_imported(path: &str, tree: &TreeReader) -> Result<bool> {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    let stands_for_folder = stem == "index" || Convention::FolderModule.includes(path);
    let name = if stands_for_folder { file_name(parent(path)) } else { stem };
    if name.is_empty() {
        return Ok(true);
    }
    for other in tree.mentioning(&[name], &formats::program_extensions())? {
        let mentions = imports::mentions(tree, &other, &tree.text(&other)?, |_| true)?;
        if other != path && mentions.iter().any(|it| it.is_import && it.path == path) {
            return Ok(true);
        }
    }
    Ok(false)
}
