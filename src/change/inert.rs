//! Recognises edits of source that no test could notice: types that nothing reads, and the
//! package's version number.

use super::auxiliary::CodeRole;
use super::classifier::Classifier;
use super::{ChangedFile, FileKind};
use crate::error::Result;
use crate::languages::files::{self, Convention};
use crate::languages::{ManifestPart, TreeReader};
use crate::syntax::{ErasedFile, NameUsage, Syntax, VersionNumber};
use crate::text::globs::is_listed;
use crate::text::path::parent;

/// The files in which a package of any language keeps its own version.
const VERSION_FILES: &str = "version.* about.* index.* main.* cli.* meta.* constants.*";
/// Words in a path which show that the file's `VERSION` is not the package's, but that of a
/// protocol or the like.
const OTHER_THINGS: &str = "api codec format formats migration migrations proto protocol protocols \
                            rpc schema schemas wire";

impl Classifier<'_> {
    /// Whether a source file differs only in what makes no difference when the product runs.
    pub(super) fn is_inert(&self, file: &ChangedFile) -> Result<bool> {
        let has_text = file.versions().all(|version| version.text.is_some());
        if file.kind != FileKind::Source || !has_text || !file.changes_code() {
            return Ok(false);
        }
        if holds_only_declarations(file) {
            return Ok(true);
        }
        if file.versions().any(|version| version.syntax.is_none()) {
            return Ok(false);
        }
        let erase = |it: Option<&Syntax>| it.map_or(Some(ErasedFile::nothing()), Syntax::erased);
        let (Some(old), Some(new)) = (erase(file.old_syntax()), erase(file.new_syntax())) else {
            return Ok(false);
        };
        if old.rest != new.rest {
            return Ok(false);
        }
        let changed_types = old.types.iter().filter(|it| !new.types.contains(it));
        let changed_types: Vec<&str> = changed_types.map(|(name, _)| name.as_str()).collect();
        if self.usage_elsewhere(&file.path, &changed_types)? != NameUsage::Unused {
            return Ok(false);
        }
        for (was, is) in old.versions.iter().zip(&new.versions).filter(|(was, is)| was != is) {
            if !self.is_own_version(file, was, is)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether a constant that changed from `was` to `is` holds the package's own version, and
    /// decides nothing when the product runs.
    fn is_own_version(
        &self,
        file: &ChangedFile,
        was: &VersionNumber,
        is: &VersionNumber,
    ) -> Result<bool> {
        let Some(syntax) = file.new_syntax() else { return Ok(false) };
        let (own_usage, names) = syntax.usage_of_own(&is.name);
        let usage = own_usage.max(self.usage_elsewhere(&file.path, &names)?);
        if usage == NameUsage::Decides {
            return Ok(false);
        }
        let stated = stated_version(&file.path, &self.new.tree)?;
        let agrees =
            |it: &VersionNumber| stated.as_deref() == Some(it.value.trim_start_matches('v'));
        let is_version_file = is_listed(VERSION_FILES, &file.path)
            || Convention::VersionFile.includes(&file.path)
            || (Convention::FolderScope.includes(&file.path)
                && !self.new.tree.manifests_in(parent(&file.path))?.is_empty());
        let is_for_something_else = self
            .inside(&file.path)
            .split(['/', '.', '_', '-'])
            .any(|word| is_listed(OTHER_THINGS, word));
        let may_be_own =
            usage == NameUsage::Unused || (is_version_file && (stated.is_none() || agrees(was)));
        let is_own_name = Convention::VersionConstant.includes(&is.name);
        Ok(is_own_name || agrees(is) || (may_be_own && !is_for_something_else))
    }

    /// How the rest of the product uses these names of the file at `path`.
    fn usage_elsewhere(&self, path: &str, names: &[&str]) -> Result<NameUsage> {
        let tree = &self.new.tree;
        let mut usage = NameUsage::Unused;
        let extensions = files::rules_for(path).map_or("", |rules| rules.extensions);
        let has_folder_scope = Convention::FolderScope.includes(path);
        for other in tree.mentioning(names, &Vec::from_iter(extensions.split_whitespace()))? {
            if other != path && self.role(&other, tree)? == CodeRole::Product {
                // A file that is too large to parse may do anything with them.
                let Some(syntax) = tree.syntax(&other)? else { return Ok(NameUsage::Decides) };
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

/// Whether the file only declares types, so that no code is made from it.
fn holds_only_declarations(file: &ChangedFile) -> bool {
    let keyword = Convention::InlinedDeclaration.for_file(&file.path);
    let mut texts = file.versions().filter_map(|version| version.text.as_ref());
    Convention::Declarations.includes(&file.path)
        && (keyword.is_empty() || !texts.any(|text| text.contains(keyword)))
}
