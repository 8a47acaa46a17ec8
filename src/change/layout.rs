//! What a file is to the proof in one project, where its path alone would mislead.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use super::formats::{self, Content};
use super::patterns::Patterns;
use super::reported::Reported;
use super::scripts::scripts_of;
use super::{ChangedFile, FileKind, Version, auxiliary, kind};
use crate::config::Config;
use crate::error::Result;
use crate::languages::files::{self, Convention, TestDeclarationReader};
use crate::languages::{TreeReader, imports};
use crate::syntax::Syntax;
use crate::text::path::{below, file_name, folders_of, join_inside, parent};
use crate::workspace::{Project, TreeId};

/// What is needed to tell the files of one change apart.
pub(super) struct Layout<'a> {
    pub project: &'a str,
    pub patterns: &'a Patterns,
    reported: &'a Reported,
    /// Files that the test commands name, such as a script or a Makefile.
    runner_files: BTreeSet<String>,
    linter_files: BTreeSet<String>,
    pub old: LayoutTree<'a>,
    pub new: LayoutTree<'a>,
}

/// One tree of the change, with what was found out about it.
pub(super) struct LayoutTree<'a> {
    pub tree: TreeReader<'a>,
    loaded_by_product: OnceCell<HashSet<String>>,
}

impl<'a> Layout<'a> {
    pub fn new(
        whole: &'a Project,
        config: &Config,
        (patterns, reported): (&'a Patterns, &'a Reported),
        trees: [&'a TreeId; 2],
    ) -> Self {
        let project = &whole.prefix;
        let checks = config.quality.checks.iter().chain(&config.security.checks);
        // A known runner's arguments are tests and source; any other command's are its machinery.
        let scripted = reported.suites.iter().filter(|suite| !suite.can_select());
        let [old, new] = trees.map(|tree| LayoutTree {
            tree: TreeReader::new(&whole.repository, tree),
            loaded_by_product: OnceCell::new(),
        });
        Self {
            project,
            patterns,
            reported,
            runner_files: scripted.flat_map(|it| scripts_of(&it.dir, &it.command)).collect(),
            linter_files: checks.flat_map(|check| scripts_of(project, &check.command)).collect(),
            old,
            new,
        }
    }

    /// The kind of each file, whatever kind it has now.
    pub fn kinds_of(&self, files: &[ChangedFile]) -> Result<Vec<FileKind>> {
        let changed: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        files.iter().map(|file| self.kind_of(file, &changed)).collect()
    }

    fn kind_of(&self, file: &ChangedFile, changed: &[&str]) -> Result<FileKind> {
        let path = file.path.as_str();
        let content =
            file.versions().into_iter().map(|it| it.content).max().unwrap_or(Content::Binary);
        let is_code = formats::is_program(path, content);
        let named = self.by_name(path, content);
        let as_test = match named {
            FileKind::RunnerConfig
            | FileKind::LinterConfig
            | FileKind::Manifest
            | FileKind::TestData => named,
            _ if is_code => FileKind::Test,
            _ => FileKind::TestData,
        };
        if let Some(kind) = self.patterns.kind_of(self.inside(path), as_test) {
            return Ok(kind);
        }
        let is_reported = self.reported.has_tests_in(path, &file.versions());
        Ok(match named {
            FileKind::Test | FileKind::TestData | FileKind::Other if is_reported => FileKind::Test,
            FileKind::Test | FileKind::TestData
                if is_code && self.is_misplaced_source(file, changed)? =>
            {
                FileKind::Source
            }
            FileKind::Source if self.is_test_among_source(file, is_reported)? => FileKind::Test,
            FileKind::Source if self.is_auxiliary(file, changed)? => FileKind::Other,
            kind => kind,
        })
    }

    /// A path from the project's folder. One outside it stays as it is.
    pub fn inside<'p>(&self, path: &'p str) -> &'p str {
        below(self.project, path).unwrap_or(path)
    }

    /// The kind that a file's path and the project's commands suggest.
    pub fn by_name(&self, path: &str, content: Content) -> FileKind {
        let is_run = self.runner_files.contains(path);
        match kind::by_path(self.inside(path), content) {
            // A script that holds the tests themselves is where new ones go.
            kind @ (FileKind::Test | FileKind::TestData) => kind,
            FileKind::Source if is_run && file_name(path).starts_with("test") => FileKind::Test,
            _ if is_run => FileKind::RunnerConfig,
            _ if self.linter_files.contains(path) => FileKind::LinterConfig,
            kind => kind,
        }
    }

    /// The side that has the file, the new one if both do.
    fn latest(&self, file: &ChangedFile) -> &LayoutTree<'a> {
        if file.new.is_some() { &self.new } else { &self.old }
    }

    fn is_loaded_by_product(
        &self,
        side: &LayoutTree,
        path: &str,
        changed: &[&str],
    ) -> Result<bool> {
        if let Some(loaded) = side.loaded_by_product.get() {
            return Ok(loaded.contains(path));
        }
        let loaded = self.loaded_by_product(&side.tree, changed)?;
        Ok(side.loaded_by_product.get_or_init(|| loaded).contains(path))
    }

    fn is_auxiliary(&self, file: &ChangedFile, changed: &[&str]) -> Result<bool> {
        let side = self.latest(file);
        Ok(auxiliary::of(&file.path, self.project, &side.tree)?.is_some()
            && !self.is_loaded_by_product(side, &file.path, changed)?)
    }

    /// Whether code that looks like a test or a test's helper is the product's. For a file that the
    /// old tree has, that tree decides: one new import must not free a helper to be edited.
    fn is_misplaced_source(&self, file: &ChangedFile, changed: &[&str]) -> Result<bool> {
        let side = if file.old.is_some() { &self.old } else { &self.new };
        let first = file.old.as_ref().or(file.new.as_ref());
        let has_tests = first.is_some_and(|it| !it.tests().is_empty());
        if has_tests || Convention::AlwaysTest.includes(&file.path) {
            return Ok(false);
        }
        Ok(self.is_loaded_by_product(side, &file.path, changed)?
            || (!first.is_some_and(uses_a_test_library)
                && self.is_in_no_test_folder(&file.path, &side.tree)?))
    }

    /// Whether the folders that make a file look like a test hold no tests. At the top of a package
    /// such a folder holds what serves the tests, wherever those are.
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
        // A product that declares its files would have named this one.
        Ok(!folders.is_empty() && test_declarations(path).is_none())
    }

    /// Whether code that looks like source is a file of tests.
    fn is_test_among_source(&self, file: &ChangedFile, is_reported: bool) -> Result<bool> {
        let (path, tree) = (&file.path, &self.latest(file).tree);
        if let Some(is_declared_test) = test_declarations(path) {
            let has_tests = file.versions().iter().any(|version| !version.tests().is_empty());
            // Asking costs calls to git, which the many old files of a large change are spared.
            let is_suspect = file.old.is_none() || path.contains("test") || has_tests;
            return Ok(is_suspect && is_declared_test(tree, path, has_tests)?);
        }
        let holds_only_tests = |version: &&Version| {
            let inline = version.syntax.as_ref().and_then(Syntax::inline_tests_fingerprint);
            !version.tests().is_empty() && inline.is_none()
        };
        let has_tests = file.versions().iter().all(holds_only_tests);
        if has_tests && file_name(path).starts_with("test") {
            return Ok(true);
        }
        // The writer's new file has to be told before any runner has seen it.
        let is_next_to_tests =
            || has_tests && file.old.is_none() && self.reported.has_tests_beside(path);
        Ok((is_reported || is_next_to_tests()) && !is_imported(path, tree)?)
    }
}

fn test_declarations(path: &str) -> Option<TestDeclarationReader> {
    files::rules_for(path)?.is_declared_test
}

fn uses_a_test_library(version: &Version) -> bool {
    version.syntax.as_ref().is_some_and(Syntax::imports_a_test_library)
}

/// Whether any other file imports this one, as none does a file of tests.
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
