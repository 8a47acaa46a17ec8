//! Compares the units of two versions of a file, and says how to undo each difference by itself.

use std::collections::HashMap;
use std::ops::Range;

use super::pairing::{UnitPairs, UnpairedUnits};
use super::tokens::{self, CodeToken, LocalRenames, TokenClass};
use super::units::{self, UnitLayout};
use super::{FileVersions, exempt};
use crate::syntax::{Fingerprint, Node, Splice, Syntax};

/// One difference between two versions of a file.
pub struct UnitEdit<'a> {
    pub kind: EditKind,
    pub old: Vec<Node<'a>>,
    pub new: Vec<Node<'a>>,
    /// The tokens of the old code, with the change's renames made.
    pub old_tokens: Vec<CodeToken>,
    pub new_tokens: Vec<CodeToken>,
    /// The edits of the new text that undo it.
    pub undo: Vec<Splice>,
    /// The old and the new version of the function that it is in.
    pub function: Option<[Node<'a>; 2]>,
    /// Whether that function has gained or lost a variable, as it does when it is restructured.
    pub has_other_variables: bool,
}

/// What an edit does to its units.
#[derive(Clone, PartialEq, Eq)]
pub enum EditKind {
    Added,
    Removed,
    /// New units stand in the place of old ones.
    Replaced,
    /// A part of a unit's heading differs. This holds its bytes in the old and in the new text.
    Heading([Range<usize>; 2]),
    /// A statement stands elsewhere in its function.
    Moved,
}

impl<'a> UnitEdit<'a> {
    /// The nodes of the old and of the new code. For a heading, those are the ones inside it.
    pub fn nodes(&self) -> [Vec<Node<'a>>; 2] {
        let bytes = |side: usize| match &self.kind {
            EditKind::Heading(bytes) => bytes[side].clone(),
            _ => 0..usize::MAX,
        };
        [(&self.old, bytes(0)), (&self.new, bytes(1))].map(|(units, bytes)| {
            let overlaps = |it: Node| {
                it.bytes().start < bytes.end && bytes.start < it.bytes().end && !it.is_prose()
            };
            let nodes = units.iter().flat_map(|unit| unit.pruned(overlaps));
            nodes
                .filter(|it| bytes.start <= it.bytes().start && it.bytes().end <= bytes.end)
                .collect()
        })
    }

    pub fn is_import(&self) -> bool {
        self.old.iter().chain(&self.new).any(|&unit| exempt::is_import(unit))
    }
}

/// The state of the comparison of one file.
struct FileComparison<'a, 'r> {
    rename: &'r dyn Fn(&str) -> String,
    edits: Vec<UnitEdit<'a>>,
    function: Option<[Node<'a>; 2]>,
    locals: LocalRenames<'a>,
}

/// The edits that lead from the old version of a file to the new.
pub fn between<'a>(file: &FileVersions<'a>, rename: &dyn Fn(&str) -> String) -> Vec<UnitEdit<'a>> {
    let (edits, locals) = Default::default();
    let mut comparison = FileComparison { rename, edits, function: None, locals };
    let top =
        |syntax: Option<&'a Syntax>| syntax.map(|it| units::of(it.root())).unwrap_or_default();
    comparison.compare_lists(&top(file.old), &top(file.new));
    join_moves(comparison.edits)
}

impl<'a> FileComparison<'a, '_> {
    fn compare_lists(&mut self, all_old: &[Node<'a>], all_new: &[Node<'a>]) {
        // Imports are compared too, because old code that is put back may need its own.
        let counts = |unit: &Node| exempt::is_import(*unit) || !exempt::is_left_alone(*unit);
        let [old, new] =
            [all_old, all_new].map(|all| Vec::from_iter(all.iter().copied().filter(counts)));
        let pairs = UnitPairs::of(&old, &new, self.rename);
        pairs.paired().for_each(|(old, new)| self.compare_units(old, new));
        for (previous, gap) in pairs.gaps() {
            // Code that is put back first in its list comes after a header, such as a package's name.
            let first = new.first().map_or(usize::MAX, |it| it.index());
            let header = all_new.iter().take_while(|it| it.index() < first).last();
            let previous = previous.map(|it| new[it]).or(header.copied());
            self.compare_gap(&pairs, &gap, previous, new.first().copied());
        }
    }

    fn compare_units(&mut self, old: Node<'a>, new: Node<'a>) {
        if old.text() == new.text() || units::fingerprint(old) == units::fingerprint(new) {
            return;
        }
        let [old_layout, new_layout] = [old, new].map(UnitLayout::of);
        let (old_lists, new_lists) = (&old_layout.lists, &new_layout.lists);
        let is_same_shape = old_lists.len() == new_lists.len() && !exempt::is_import(new);
        if new_lists.is_empty() || !is_same_shape {
            return self.replace(vec![old], vec![new]);
        }
        let outer = (self.function.is_none() && units::function(new).is_some()).then(|| {
            self.function = Some([old, new]);
            std::mem::replace(&mut self.locals, LocalRenames::between(old, new))
        });
        for (old_bytes, new_bytes) in
            old_layout.segments(old).into_iter().zip(new_layout.segments(new))
        {
            let old_text = old.file_text().get(old_bytes.clone()).unwrap_or_default();
            self.push(UnitEdit {
                old_tokens: self.renamed(tokens::within(old, old_bytes.clone())),
                new_tokens: tokens::within(new, new_bytes.clone()),
                undo: vec![(new_bytes.clone(), (self.rename)(old_text))],
                kind: EditKind::Heading([old_bytes, new_bytes]),
                old: vec![old],
                new: vec![new],
                function: self.function,
                has_other_variables: self.locals.has_unpaired,
            });
        }
        old_lists.iter().zip(new_lists).for_each(|(old, new)| self.compare_lists(old, new));
        if let Some(locals) = outer {
            (self.function, self.locals) = (None, locals);
        }
    }

    /// Records the units that have no partner. Old and new statements count as one replacement,
    /// because neither would run properly beside the other. A removed check stands by itself.
    fn compare_gap(
        &mut self,
        pairs: &UnitPairs<'_, 'a>,
        gap: &UnpairedUnits,
        previous: Option<Node<'a>>,
        first: Option<Node<'a>>,
    ) {
        let old = gap.old.iter().map(|&it| pairs.old[it]);
        let new = gap.new.iter().map(|&it| pairs.new[it]);
        // Without one of its entries, a row or a tuple would fail for its length alone.
        if gap.old.len() == gap.new.len()
            && old.clone().all(|it| units::is_entry(it) && it.value().is_none())
        {
            return old.zip(new).for_each(|(old, new)| self.compare_units(old, new));
        }
        let is_plain = |unit: &Node| {
            units::is_statement(*unit)
                && !exempt::is_import(*unit)
                && units::function(*unit).is_none()
        };
        let (mut replacing, mut added): (Vec<_>, Vec<_>) = new.partition(is_plain);
        let has_new_check = replacing.iter().any(|&it| exempt::is_check(it));
        let is_replaced = |unit: &Node| {
            is_plain(unit) && !replacing.is_empty() && (has_new_check || !exempt::is_check(*unit))
        };
        let (replaced, removed): (Vec<_>, Vec<_>) = old.partition(is_replaced);
        if replaced.is_empty() {
            added.append(&mut replacing);
        } else {
            self.replace(replaced, replacing);
        }
        let is_alone = |unit: &Node| {
            units::defined_name(*unit).is_some() && !units::is_statement(*unit)
                || exempt::is_import(*unit)
        };
        for run in removed.chunk_by(|one, other| !is_alone(one) && !is_alone(other)) {
            let undo = vec![insertion(&self.old_text(run), run[0], previous, first)];
            self.push(self.edit(EditKind::Removed, run.to_vec(), Vec::new(), undo));
        }
        let is_data = |unit: &Node| units::is_entry(*unit) && units::function(*unit).is_none();
        for run in added.chunk_by(|one, other| is_data(one) && is_data(other)) {
            let undo = run.iter().map(|&unit| removal(unit)).collect();
            self.push(self.edit(EditKind::Added, Vec::new(), run.to_vec(), undo));
        }
    }

    fn replace(&mut self, old: Vec<Node<'a>>, new: Vec<Node<'a>>) {
        let first = new.first().map(|unit| (unit.bytes(), self.old_text(&old)));
        let undo = first.into_iter().chain(new.iter().skip(1).map(|&unit| removal(unit))).collect();
        self.push(self.edit(EditKind::Replaced, old, new, undo));
    }

    fn edit(
        &self,
        kind: EditKind,
        old: Vec<Node<'a>>,
        new: Vec<Node<'a>>,
        undo: Vec<Splice>,
    ) -> UnitEdit<'a> {
        let (old_tokens, new_tokens) =
            (self.renamed(tokens::of_units(&old)), tokens::of_units(&new));
        UnitEdit {
            kind,
            old,
            new,
            old_tokens,
            new_tokens,
            undo,
            function: self.function,
            has_other_variables: self.locals.has_unpaired,
        }
    }

    /// Records an edit, unless it only renames something or changes a type.
    fn push(&mut self, edit: UnitEdit<'a>) {
        if edit.is_import() || !self.locals.are_alike(&edit.old_tokens, &edit.new_tokens) {
            self.edits.push(edit);
        }
    }

    fn renamed(&self, mut tokens: Vec<CodeToken>) -> Vec<CodeToken> {
        let names = tokens.iter_mut().filter(|it| it.class == TokenClass::Name);
        names.for_each(|it| it.text = (self.rename)(&it.text));
        tokens
    }

    /// The text of some old units, one after the other, with the change's renames made.
    fn old_text(&self, old: &[Node]) -> String {
        let between = old.first().map(|&unit| separator(unit)).unwrap_or_default();
        (self.rename)(&Vec::from_iter(old.iter().map(|unit| unit.text())).join(&between))
    }
}

/// The text between a unit and the next one of its list.
fn separator(unit: Node) -> String {
    format!("{}\n{}", if units::is_entry(unit) { "," } else { "" }, units::indentation(unit))
}

/// The edit that puts back the `text` of the unit `old`: after `previous`, or else before `first`.
fn insertion(text: &str, old: Node, previous: Option<Node>, first: Option<Node>) -> Splice {
    match previous {
        Some(unit) => (unit.bytes().end..unit.bytes().end, separator(old) + text),
        None => {
            let start = first.map_or(0, |unit| unit.bytes().start);
            (start..start, text.to_owned() + &separator(old))
        }
    }
}

/// The edit that takes a unit out of its list.
pub fn removal(unit: Node) -> Splice {
    let comma = unit.next().filter(|next| next.token() == ",");
    let filler = if units::is_entry(unit) || unit.is_argument_holder() {
        ""
    } else {
        unit.grammar().empty_statement
    };
    (unit.bytes().start..comma.unwrap_or(unit).bytes().end, filler.to_owned())
}

/// Joins the removal of a statement and its addition elsewhere in the same function into one edit.
fn join_moves(edits: Vec<UnitEdit<'_>>) -> Vec<UnitEdit<'_>> {
    let key = |edit: &UnitEdit, units: &[Node]| match (edit.function, units) {
        (Some([_, function]), [unit]) => Some((function.index(), units::fingerprint(*unit))),
        _ => None,
    };
    let mut joined: Vec<UnitEdit> = Vec::new();
    let mut removals: HashMap<(usize, Fingerprint), usize> = HashMap::new();
    let (removed, others): (Vec<_>, Vec<_>) =
        edits.into_iter().partition(|edit| edit.kind == EditKind::Removed);
    for edit in removed {
        removals.extend(key(&edit, &edit.old).map(|key| (key, joined.len())));
        joined.push(edit);
    }
    for mut edit in others {
        let key = key(&edit, &edit.new).filter(|_| edit.kind == EditKind::Added);
        match key.and_then(|key| removals.remove(&key)).map(|position| &mut joined[position]) {
            Some(removal) => {
                removal.undo.append(&mut edit.undo);
                (removal.kind, removal.new) = (EditKind::Moved, edit.new);
            }
            None => joined.push(edit),
        }
    }
    joined
}
