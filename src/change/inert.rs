//! Edits of source that no test could notice: types that nothing reads, and the version number.

use super::layout::Layout;
use super::{ChangedFile, FileKind};
use crate::error::Result;
use crate::languages::files::{self, Convention};
use crate::languages::{ManifestPart, TreeReader};
use crate::syntax::{Erased, Syntax, Usage, VersionNumber};
use crate::text::names::is_listed;
use crate::text::path::parent;

/// Where a package in any language keeps its own version.
const VERSION_FILES: &str = "version.* about.* index.* main.* cli.* meta.* constants.*";
/// With one of these in its path, a file's `VERSION` is that of something else.
const OTHER_THINGS: &str = "api codec format formats migration migrations proto protocol protocols \
                            rpc schema schemas wire";

impl Layout<'_> {
    /// Whether a source file differs only in what makes no difference when the product runs.
    pub(super) fn is_inert(&self, file: &ChangedFile) -> Result<bool> {
        let has_grammar = file.versions().iter().all(|version| version.syntax.is_some());
        let has_text = file.versions().iter().all(|version| version.text.is_some());
        if file.kind != FileKind::Source || !has_text || !file.changes_code() {
            return Ok(false);
        }
        if holds_only_declarations(file) {
            return Ok(true);
        }
        if !has_grammar {
            return Ok(false);
        }
        let erase = |it: Option<&Syntax>| it.map_or(Some(Erased::nothing()), Syntax::erased);
        let (Some(old), Some(new)) = (erase(file.old_syntax()), erase(file.new_syntax())) else {
            return Ok(false);
        };
        if old.rest != new.rest {
            return Ok(false);
        }
        let changed_types = old.types.iter().filter(|it| !new.types.contains(it));
        let changed_types: Vec<&str> = changed_types.map(|(name, _)| name.as_str()).collect();
        if self.usage_elsewhere(&file.path, &changed_types)? != Usage::Unused {
            return Ok(false);
        }
        for (was, is) in old.versions.iter().zip(&new.versions).filter(|(was, is)| was != is) {
            if !self.is_own_version(file, was, is)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_own_version(
        &self,
        file: &ChangedFile,
        was: &VersionNumber,
        is: &VersionNumber,
    ) -> Result<bool> {
        let Some(syntax) = file.new_syntax() else { return Ok(false) };
        let (at_home, names) = syntax.usage_of_own(&is.name);
        let usage = at_home.max(self.usage_elsewhere(&file.path, &names)?);
        if usage == Usage::Decides {
            return Ok(false);
        }
        let stated = stated_version(&file.path, &self.new.tree)?;
        let agrees =
            |it: &VersionNumber| stated.as_deref() == Some(it.value.trim_start_matches('v'));
        let is_at_home = is_listed(VERSION_FILES, &file.path)
            || Convention::VersionFile.includes(&file.path)
            || (Convention::FolderScope.includes(&file.path)
                && !self.new.tree.manifests_in(parent(&file.path))?.is_empty());
        let is_another_things = self
            .inside(&file.path)
            .split(['/', '.', '_', '-'])
            .any(|word| is_listed(OTHER_THINGS, word));
        let may_be_own =
            usage == Usage::Unused || (is_at_home && (stated.is_none() || agrees(was)));
        let is_own_name = Convention::VersionConstant.includes(&is.name);
        Ok(is_own_name || agrees(is) || (may_be_own && !is_another_things))
    }

    /// What the rest of the product does with these names of the file at `path`.
    fn usage_elsewhere(&self, path: &str, names: &[&str]) -> Result<Usage> {
        let tree = &self.new.tree;
        let mut usage = Usage::Unused;
        let extensions = files::rules_for(path).map_or("", |rules| rules.extensions);
        let has_folder_scope = Convention::FolderScope.includes(path);
        for other in tree.mentioning(names, &Vec::from_iter(extensions.split_whitespace()))? {
            if other != path && self.is_product(&other, tree)? {
                // A file that is too large to parse may do anything with them.
                let Some(syntax) = tree.syntax(&other)? else { return Ok(Usage::Decides) };
                let shares_scope = has_folder_scope && parent(&other) == parent(path);
                usage = usage.max(syntax.usage_of(names, path, shares_scope));
            }
        }
        Ok(usage)
    }
}

/// The version that the manifest of a file's package states.
fn stated_version(path: &str, tree: &TreeReader) -> Result<Option<String>> {
    for path in tree.manifests_for(path)?.iter() {
        if let Some(read) = ManifestPart::Version.reader(path)
            && let Some(version) = read(&tree.text(path)?).into_iter().next()
        {
            return Ok(Some(version));
        }
    }
    Ok(None)
}

/// Whether no code is made from the file.
fn holds_only_declarations(file: &ChangedFile) -> bool {
    let keyword = Convention::InlinedDeclaration.for_file(&file.path);
    let mut texts = file.versions().into_iter().filter_map(|version| version.text.as_ref());
    Convention::Declarations.includes(&file.path)
        && (keyword.is_empty() || !texts.any(|text| text.contains(keyword)))
}
