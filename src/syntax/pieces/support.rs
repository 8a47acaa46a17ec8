//! Finds the edits that must be undone along with another, so that its old code still builds.

use std::collections::{HashMap, HashSet};

use super::edits::{EditKind, UnitEdit};
use super::tokens::{self, TokenClass};
use super::units;
use crate::syntax::{Splice, Syntax};

/// The edits of one file that take away or import names.
pub struct SupportingEdits<'a, 'e> {
    /// The edits that take away an import or a definition, by the names that are gone.
    lost: HashMap<&'a str, &'e UnitEdit<'a>>,
    /// The edits that take away a variable, by the position of its function and its name.
    lost_variables: HashMap<(usize, &'a str), &'e UnitEdit<'a>>,
    /// The edits that add imports, by the first name that is new, and with all such names.
    gained: HashMap<String, (&'e UnitEdit<'a>, Vec<String>)>,
    /// How often each name occurs in the new text, outside its imports.
    uses: HashMap<&'a str, usize>,
}

impl<'a, 'e> SupportingEdits<'a, 'e> {
    pub fn among(edits: &'e [UnitEdit<'a>], new: &'a Syntax) -> Self {
        let (lost, lost_variables, gained, uses) = Default::default();
        let mut this = Self { lost, lost_variables, gained, uses };
        let code = new.root().pruned(|it| !it.is_prose() && it.imports().is_none());
        for name in code.filter(|it| it.is_identifier()) {
            *this.uses.entry(name.text()).or_default() += 1;
        }
        edits.iter().for_each(|edit| this.record(edit));
        this
    }

    /// Whether the new text has this name, outside its imports.
    pub fn is_used(&self, name: &str) -> bool {
        self.uses.contains_key(name)
    }

    fn record(&mut self, edit: &'e UnitEdit<'a>) {
        if edit.is_import() {
            let kept: HashSet<&str> = edit.new.iter().flat_map(|it| it.words()).collect();
            let gone = edit.old.iter().flat_map(|it| it.words()).filter(|it| !kept.contains(it));
            self.lost.extend(gone.map(|name| (name, edit)));
            let [old, new] = [&edit.old, &edit.new].map(|units| {
                HashSet::<_>::from_iter(units.iter().filter_map(|it| it.imports()).flatten())
            });
            let fresh: Vec<String> = new.difference(&old).map(|it| it.name.clone()).collect();
            self.gained.extend(fresh.first().cloned().map(|first| (first, (edit, fresh))));
        } else if let (Some([_, function]), EditKind::Removed | EditKind::Replaced) =
            (edit.function, &edit.kind)
        {
            let [old, new] = [&edit.old, &edit.new].map(|all| {
                let declarations = all.iter().filter(|it| units::is_declaration(**it));
                Vec::from_iter(declarations.flat_map(|&it| units::bound_names(it)))
            });
            let gone = old.into_iter().filter(|name| !new.contains(name));
            self.lost_variables.extend(gone.map(|name| ((function.index(), name), edit)));
        } else if edit.kind == EditKind::Removed {
            let names = edit.old.iter().filter_map(|&it| units::defined_name(it));
            let gone: Vec<_> = names.filter(|name| !self.is_used(name)).collect();
            self.lost.extend(gone.into_iter().map(|name| (name, edit)));
        }
    }

    /// The splices that undo an edit. They also put back the names that its old code needs, and take
    /// away the imports that only its new code used.
    pub fn undo(&self, edit: &UnitEdit) -> Vec<Splice> {
        let old_names = edit.old_tokens.iter().filter(|it| it.class == TokenClass::Name);
        let variable = |name| self.lost_variables.get(&(edit.function?[1].index(), name));
        let needed =
            old_names.filter_map(|it| variable(&*it.text).or(self.lost.get(&*it.text)).copied());
        let mut dropped: HashMap<&str, usize> = HashMap::new();
        for token in tokens::difference(&edit.new_tokens, &edit.old_tokens) {
            *dropped.entry(&token.text).or_default() += 1;
        }
        let is_unused = |name: &String| self.uses.get(&**name) <= dropped.get(&**name);
        let imports = dropped.keys().filter_map(|name| self.gained.get(*name));
        let unused = imports.filter(|(_, names)| names.iter().all(is_unused)).map(|(it, _)| *it);
        let mut others: Vec<&UnitEdit> = needed.chain(unused).collect();
        others.sort_by_key(|it| (it.old.first().map(|unit| unit.index()), std::ptr::from_ref(*it)));
        others.dedup_by_key(|it| std::ptr::from_ref(*it));
        others.retain(|it| !std::ptr::eq(*it, edit));
        others.into_iter().flat_map(|it| &it.undo).chain(&edit.undo).cloned().collect()
    }
}
