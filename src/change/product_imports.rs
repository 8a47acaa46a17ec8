//! Finds the files that the product loads, among those that look like tests, examples or tooling.

use std::collections::{BTreeSet, HashSet};

use regex::RegexSet;

use super::auxiliary::{self, CodeRole, may_name_tooling};
use super::classifier::Classifier;
use super::{FileKind, formats, kind};
use crate::error::Result;
use crate::languages::{ManifestPart, TreeReader, imports};
use crate::text::globs::is_listed;
use crate::text::path::{file_name, folders_of};

impl Classifier<'_> {
    /// The files that do not look like source, but that the source or a manifest loads, directly or
    /// through other such files. Of the files that are only named like tests, it looks for the
    /// `changed` ones alone.
    pub(super) fn loaded_by_product(
        &self,
        tree: &TreeReader,
        changed: &[&str],
    ) -> Result<HashSet<String>> {
        let extensions = formats::program_extensions();
        let folders = tree.paths()?.iter().flat_map(|path| import_words(path));
        let stems = changed.iter().filter_map(|path| stem_of_test(path));
        let words = Vec::from_iter(folders.chain(stems).collect::<BTreeSet<_>>());
        let any_word = RegexSet::new(words.iter().map(|word| regex::escape(word))).ok();
        let mut pending = self.entry_points(tree)?;
        for path in tree.mentioning(&words, &extensions)? {
            let has_word = |line: &str| any_word.as_ref().is_none_or(|it| it.is_match(line));
            match self.role(&path, tree)? {
                CodeRole::Product => pending.extend(self.loads(tree, &path, has_word, |_| true)?),
                CodeRole::TestSide => {
                    let is_tooling = |it| it == CodeRole::Tooling;
                    pending.extend(self.loads(tree, &path, may_name_tooling, is_tooling)?);
                }
                _ => {}
            }
        }
        let mut loaded = HashSet::new();
        while let Some(path) = pending.pop() {
            if loaded.insert(path.clone()) {
                pending.extend(self.loads(tree, &path, |_| true, |_| true)?);
            }
        }
        Ok(loaded)
    }

    /// The files that do not look like source, and that the file at `path` loads on the lines that
    /// `on_line` accepts.
    fn loads(
        &self,
        tree: &TreeReader,
        path: &str,
        on_line: impl Fn(&str) -> bool,
        is_wanted: impl Fn(CodeRole) -> bool,
    ) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for mention in imports::mentions(tree, path, &tree.text(path)?, on_line)? {
            let role = self.role(&mention.path, tree)?;
            let counts = matches!(role, CodeRole::Sample | CodeRole::Tooling)
                || (role == CodeRole::TestSide && mention.is_import);
            if counts && is_wanted(role) {
                found.push(mention);
            }
        }
        if !found.is_empty()
            && let Some(syntax) = tree.syntax(path)?
        {
            let code = syntax.source_lines();
            found.retain(|mention| code.contains(&mention.line));
        }
        Ok(found.into_iter().map(|mention| mention.path).collect())
    }

    /// The auxiliary-looking files that a manifest offers as a library or a command.
    fn entry_points(&self, tree: &TreeReader) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for path in tree.paths()? {
            let Some(read) = ManifestPart::EntryPoints.reader(path) else { continue };
            let is_apart = auxiliary::role_of(path, self.project, tree)?.is_some()
                || folders_of(self.inside(path)).map(file_name).any(kind::is_test_folder);
            let text = if is_apart { String::new() } else { tree.text(path)? };
            for target in read(&text) {
                for file in imports::resolve(tree, path, &format!("./{target}"), true)? {
                    if matches!(self.role(&file, tree)?, CodeRole::Sample | CodeRole::Tooling) {
                        found.push(file);
                    }
                }
            }
        }
        Ok(found)
    }

    /// The role of any file in the tree, changed or not, going by its path.
    pub(super) fn role(&self, path: &str, tree: &TreeReader) -> Result<CodeRole> {
        if let Some(kind) = self.patterns.kind_of(self.inside(path), FileKind::Test) {
            let is_source = kind == FileKind::Source;
            return Ok(if is_source { CodeRole::Product } else { CodeRole::Neither });
        }
        let is_code = formats::is_program(path, formats::ContentKind::Script);
        Ok(match self.by_name(path, formats::ContentKind::Script) {
            FileKind::Test | FileKind::TestData if is_code => CodeRole::TestSide,
            FileKind::Source => match auxiliary::role_of(path, self.project, tree)? {
                Some(role) => role,
                None if serves_tests(self.inside(path)) => CodeRole::Neither,
                None => CodeRole::Product,
            },
            _ => CodeRole::Neither,
        })
    }
}

/// The parts of a path that make it look unlike source. Code that imports the file must mention
/// one.
fn import_words(path: &str) -> impl Iterator<Item = &str> {
    let folders = folders_of(path).map(file_name).filter(|name| kind::is_test_folder(name));
    auxiliary::import_words(path).chain(folders)
}

/// The name by which a file that is named like a test would be imported.
fn stem_of_test(path: &str) -> Option<&str> {
    let name = Some(file_name(path)).filter(|name| kind::is_test_name(name))?;
    Some(name.rsplit_once('.')?.0)
}

/// Whether the path is that of a test tool, such as `runtests.py` or `testutil/`, whose imports say
/// nothing about the product.
fn serves_tests(path: &str) -> bool {
    path.split('/').any(|name| is_listed("test* runtests* run_tests*", name))
}
