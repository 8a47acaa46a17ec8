//! Finds the imports that the change breaks, and those that it adds of what is not there.

use std::collections::{BTreeSet, HashMap, HashSet};

use regex::regex;

use super::{SignSearch, written_files};
use crate::change::{ChangedFile, FileKind};
use crate::error::Result;
use crate::languages::TreeReader;
use crate::languages::files::{self, Convention};
use crate::languages::imports::ModulePlace;
use crate::proof::lines::{Unproved, UnprovedReason};
use crate::syntax::Syntax;
use crate::syntax::signs::ModuleUse;
use crate::text::globs::is_under;
use crate::text::path::{file_name, folders_of, parent};
use crate::text::tokens::words;

/// The folders whose code is data, and may be broken on purpose.
const DATA_FOLDERS: &str = "*fixture* test_data testdata templates vendor";

/// Finds the imports of one tree, and remembers the answers.
struct ImportFinder<'a> {
    tree: &'a TreeReader<'a>,
    /// The place of each module, by the folder that imports it and its name.
    places: HashMap<(String, String), ModulePlace>,
    /// The names that each file offers, if they are known.
    exports: HashMap<String, Option<HashSet<String>>>,
}

impl<'a> ImportFinder<'a> {
    fn new(tree: &'a TreeReader<'a>) -> Self {
        Self { tree, places: HashMap::new(), exports: HashMap::new() }
    }

    fn locate(&mut self, from: &str, module: &str) -> Result<ModulePlace> {
        let key = (parent(from).to_owned(), module.to_owned());
        if let Some(place) = self.places.get(&key) {
            return Ok(place.clone());
        }
        let locate = files::rules_for(from).and_then(|rules| rules.locate_module);
        let place = locate.map_or(Ok(ModulePlace::Unknown), |it| it(self.tree, from, module))?;
        Ok(self.places.entry(key).or_insert(place).clone())
    }

    /// The place of what is imported. A name that its module lacks is missing.
    fn find(&mut self, from: &str, import: &ModuleUse) -> Result<ModulePlace> {
        let place = self.locate(from, &import.module)?;
        let Some(name) = &import.name else { return Ok(place) };
        if let ModulePlace::File(path) = &place {
            if !self.exports.contains_key(path) {
                let syntax = self.tree.syntax(path)?;
                let names = syntax.as_deref().and_then(Syntax::exports);
                let names = names.map(|it| it.into_iter().map(String::from).collect());
                self.exports.insert(path.clone(), names);
            }
            match self.exports.get(path).and_then(Option::as_ref) {
                Some(names) if !names.contains(name) => {}
                _ => return Ok(place),
            }
        }
        match (&import.submodule, place) {
            (_, place @ (ModulePlace::Missing | ModulePlace::Undeclared(_))) => Ok(place),
            (Some(submodule), ModulePlace::File(path)) => {
                Ok(match self.locate(from, submodule)? {
                    ModulePlace::Unknown if !Convention::FolderModule.includes(&path) => {
                        ModulePlace::Missing
                    }
                    found => found,
                })
            }
            (Some(submodule), _) => self.locate(from, submodule),
            (None, ModulePlace::File(_)) => Ok(ModulePlace::Missing),
            (None, place) => Ok(place),
        }
    }
}

impl SignSearch<'_> {
    pub(super) fn broken_imports(&self) -> Result<Vec<Unproved>> {
        let gone = self.gone_words();
        let mut paths = self.possible_importers(&gone)?;
        paths.extend(written_files(self.change).map(|file| file.path.clone()));
        let mut finders = [ImportFinder::new(&self.old), ImportFinder::new(&self.new)];
        let (mut found, mut precedents) = (Vec::<Unproved>::new(), HashMap::new());
        for path in paths.iter().filter(|it| has_import_rules(it) && !is_under(it, DATA_FOLDERS)) {
            let file = self.change.file(path);
            let imports = match file {
                Some(file) => file.new_syntax().map(Syntax::module_uses),
                None => self.new.syntax(path)?.map(|it| it.module_uses()),
            };
            let old = file.and_then(|it| self.change.old_version(it)?.syntax.as_ref());
            let old = old.map(Syntax::module_uses).unwrap_or_default();
            let old: HashSet<_> = old.iter().map(|it| (&it.module, &it.name)).collect();
            for import in imports.unwrap_or_default() {
                let is_added = file.is_some() && !old.contains(&(&import.module, &import.name));
                let mut named = words(&import.module).chain(import.name.as_deref());
                let is_moved = file.is_some_and(|it| it.moved_from.is_some());
                if !is_added && !is_moved && !named.any(|word| gone.contains(word)) {
                    continue;
                }
                let is_product =
                    file.is_some_and(|it| matches!(it.kind, FileKind::Source | FileKind::Test));
                let is_new = is_added && is_product && !import.is_optional;
                let detail = self.fault(&mut finders, &mut precedents, path, &import, is_new)?;
                let entry = detail
                    .map(|it| Unproved::at(path, [import.line; 2], UnprovedReason::Import, it));
                let is_repeated = |it: &Unproved| {
                    found.last().is_some_and(|last| {
                        last.file == it.file && last.detail == it.detail && last.start == it.start
                    })
                };
                found.extend(entry.filter(|it| !is_repeated(it)));
            }
        }
        Ok(found)
    }

    /// What is wrong with an import in the file at `path`. Unless it `is_new`, only what the change
    /// took away counts. `precedents` remembers the packages that the old tree imports.
    fn fault(
        &self,
        [old, new]: &mut [ImportFinder; 2],
        precedents: &mut HashMap<String, bool>,
        path: &str,
        import: &ModuleUse,
        is_new: bool,
    ) -> Result<Option<String>> {
        let place = new.find(path, import)?;
        if matches!(place, ModulePlace::File(_) | ModulePlace::Elsewhere) {
            return Ok(None);
        }
        let has_module = matches!(
            new.locate(path, &import.module)?,
            ModulePlace::File(_) | ModulePlace::Elsewhere
        );
        let module = &import.module;
        let what = match import.name.as_ref().filter(|_| has_module) {
            Some(name) => format!("`{name}` from `{module}`"),
            None => format!("`{module}`"),
        };
        let old_path = self.change.file(path).and_then(ChangedFile::old_path).unwrap_or(path);
        if matches!(old.find(old_path, import)?, ModulePlace::File(_)) {
            return Ok(Some(format!("it imports {what}, which is no longer there")));
        }
        Ok(match place {
            ModulePlace::Missing if is_new => {
                Some(format!("it imports {what}, which does not exist"))
            }
            ModulePlace::Undeclared(package) if is_new && !self.is_mocked(path, &package) => {
                if !precedents.contains_key(&package) {
                    precedents.insert(package.clone(), self.was_imported(&package)?);
                }
                (!precedents[&package])
                    .then(|| format!("it imports `{package}`, which no manifest declares"))
            }
            _ => None,
        })
    }

    /// Whether a changed test file puts a stand-in in the package's place, or can do without it.
    fn is_mocked(&self, path: &str, package: &str) -> bool {
        let stand_in = regex!(r"(?i-u)mock|modules|skip");
        let tests = self.change.file(path).filter(|file| file.kind == FileKind::Test);
        let mut lines = tests.into_iter().flat_map(|file| file.new_text().lines());
        lines.any(|line| line.contains(package) && stand_in.is_match(&line.replace(package, "")))
    }

    /// Whether the old tree relies on this package too. It then comes from a place that Karajan
    /// does not know of.
    fn was_imported(&self, package: &str) -> Result<bool> {
        let is_it =
            |it: &ModuleUse| !it.is_optional && crate::syntax::is_under(&it.module, &[package]);
        for path in self.old.mentioning(&[package], &[])?.iter().filter(|it| has_import_rules(it)) {
            if self.old.syntax(path)?.is_some_and(|it| it.module_uses().iter().any(is_it)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The files that mention one of the `gone` words, and that could import a changed module.
    fn possible_importers(&self, gone: &BTreeSet<&str>) -> Result<BTreeSet<String>> {
        let mut paths = self.new.mentioning(&Vec::from_iter(gone.iter().copied()), &[])?;
        if !paths.is_empty() {
            let modules = self.change.files.iter().filter(|it| has_import_rules(&it.path));
            let names: Vec<_> = modules.clone().filter_map(|it| module_word(&it.path)).collect();
            let naming: HashSet<_> = self.new.mentioning(&names, &[])?.into_iter().collect();
            let packages = modules.filter(|it| stands_for_folder(&it.path));
            let packages: HashSet<_> = packages.map(|it| parent(&it.path)).collect();
            paths
                .retain(|it| naming.contains(it) || folders_of(it).any(|it| packages.contains(it)));
        }
        Ok(paths.into_iter().collect())
    }

    /// The words of which an import must have one, if it names a module or a name that the change
    /// removes.
    fn gone_words(&self) -> BTreeSet<&str> {
        let mut gone = BTreeSet::new();
        for file in self.change.files.iter().filter(|it| has_import_rules(&it.path)) {
            let [old, new] = [file.old_syntax(), file.new_syntax()].map(|it| it?.exports());
            if file.new.is_none() {
                gone.extend(module_word(&file.path));
            } else if let Some((old, new)) = old.zip(new) {
                gone.extend(old.difference(&new));
            }
        }
        gone
    }
}

fn has_import_rules(path: &str) -> bool {
    files::rules_for(path).is_some_and(|rules| rules.locate_module.is_some())
}

/// Whether the file is the one that is loaded when its folder is imported.
fn stands_for_folder(path: &str) -> bool {
    file_name(path).starts_with("index.") || Convention::FolderModule.includes(path)
}

/// The last word of the name by which a file is imported.
fn module_word(path: &str) -> Option<&str> {
    let name = file_name(if stands_for_folder(path) { parent(path) } else { path });
    words(name.split('.').next()?).last()
}
