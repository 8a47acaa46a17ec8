//! The files that the product loads, of those that lie among tests, examples and tooling.

use std::collections::{BTreeSet, HashSet};

use regex::RegexSet;

use super::auxiliary::{self, Standing, may_name_tooling};
use super::layout::Layout;
use super::{FileKind, formats, kind};
use crate::error::Result;
use crate::languages::imports::{self, Mention};
use crate::languages::{ManifestPart, TreeReader};
use crate::text::names::is_listed;
use crate::text::path::{file_name, folders_of};

impl Layout<'_> {
    /// The code that looks like no source, and that the source or a manifest loads, also by way of
    /// other such code. Of the files that only their name marks as tests, the `changed` are looked for.
    pub(super) fn loaded_by_product(
        &self,
        tree: &TreeReader,
        changed: &[&str],
    ) -> Result<HashSet<String>> {
        let extensions = formats::program_extensions();
        let folders = tree.paths()?.iter().flat_map(|path| clues(path));
        let stems = changed.iter().filter_map(|path| stem_of_test(path));
        let words = Vec::from_iter(folders.chain(stems).collect::<BTreeSet<_>>());
        let clue = RegexSet::new(words.iter().map(|word| regex::escape(word))).ok();
        let mut pending = self.entry_points(tree)?;
        for path in tree.mentioning(&words, &extensions)? {
            let has_clue = |line: &str| clue.as_ref().is_none_or(|clue| clue.is_match(line));
            match self.standing(&path, tree)? {
                Standing::Product => pending.extend(self.loads(tree, &path, has_clue, |_| true)?),
                Standing::TestSide => {
                    let is_tooling = |it| it == Standing::Tooling;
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

    /// The files that look like no source, and that the source in `path` loads on these lines.
    fn loads(
        &self,
        tree: &TreeReader,
        path: &str,
        on_line: impl Fn(&str) -> bool,
        is_wanted: impl Fn(Standing) -> bool,
    ) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for mention in imports::mentions(tree, path, &tree.text(path)?, on_line)? {
            let standing = self.standing(&mention.path, tree)?;
            let counts = matches!(standing, Standing::Sample | Standing::Tooling)
                || (standing == Standing::TestSide && mention.is_import);
            if counts && is_wanted(standing) {
                found.push(mention);
            }
        }
        if !found.is_empty()
            && let Some(syntax) = tree.syntax(path)?
        {
            let code = syntax.source_lines();
            found.retain(|mention| code.contains(&mention.line));
        }
        Ok(found.into_iter().map(|Mention { path, .. }| path).collect())
    }

    /// The auxiliary-looking files that a manifest offers as a library or a command.
    fn entry_points(&self, tree: &TreeReader) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for path in tree.paths()? {
            let Some(read) = ManifestPart::EntryPoints.reader(path) else { continue };
            let is_apart = auxiliary::of(path, self.project, tree)?.is_some()
                || folders_of(self.inside(path)).map(file_name).any(kind::is_test_folder);
            let text = if is_apart { String::new() } else { tree.text(path)? };
            for target in read(&text) {
                for file in imports::resolve(tree, path, &format!("./{target}"), true)? {
                    if matches!(self.standing(&file, tree)?, Standing::Sample | Standing::Tooling) {
                        found.push(file);
                    }
                }
            }
        }
        Ok(found)
    }

    fn standing(&self, path: &str, tree: &TreeReader) -> Result<Standing> {
        if let Some(kind) = self.patterns.kind_of(self.inside(path), FileKind::Test) {
            return Ok(if kind == FileKind::Source {
                Standing::Product
            } else {
                Standing::Neither
            });
        }
        let is_code = formats::is_program(path, formats::Content::Script);
        Ok(match self.by_name(path, formats::Content::Script) {
            FileKind::Test | FileKind::TestData if is_code => Standing::TestSide,
            FileKind::Source => match auxiliary::of(path, self.project, tree)? {
                Some(standing) => standing,
                None if serves_tests(self.inside(path)) => Standing::Neither,
                None => Standing::Product,
            },
            _ => Standing::Neither,
        })
    }

    /// Whether a file that did not change is source, as far as its path says.
    pub(super) fn is_product(&self, path: &str, tree: &TreeReader) -> Result<bool> {
        Ok(self.standing(path, tree)? == Standing::Product)
    }
}

/// The words of which one must stand in an import of this file, if it looks like no source.
fn clues(path: &str) -> impl Iterator<Item = &str> {
    let folders = folders_of(path).map(file_name).filter(|name| kind::is_test_folder(name));
    auxiliary::clues(path).chain(folders)
}

/// The name by which a file that is named like a test would be imported.
fn stem_of_test(path: &str) -> Option<&str> {
    let name = Some(file_name(path)).filter(|name| kind::is_test_name(name))?;
    Some(name.rsplit_once('.')?.0)
}

/// Such as `runtests.py` and `testutil/`, whose imports say nothing about the product.
fn serves_tests(path: &str) -> bool {
    path.split('/').any(|name| is_listed("test* runtests* run_tests*", name))
}
