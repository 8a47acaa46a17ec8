//! Divides a change into pieces, each with the variants of its file that show whether a test
//! notices it.
//!
//! Start at [`find`]. The work has three steps:
//!
//! 1. `units.rs` reads a file as nested lists of *units*: statements, definitions and entries that
//!    have their lines to themselves.
//! 2. `edits.rs` compares the old units with the new, with `pairing.rs`. Each edit can be undone by
//!    itself, and leaves valid syntax.
//! 3. `undoing.rs` makes the pieces of each edit. `breaking.rs` divides new code, `variants.rs` breaks
//!    it, and `exempt.rs` says what is left alone or tolerated.

mod breaking;
mod details;
mod dropped;
mod edits;
mod exempt;
mod intent;
mod pairing;
mod places;
mod replacing;
mod support;
#[cfg(test)]
mod tests;
mod tokens;
mod undoing;
mod units;
mod variants;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

pub use exempt::Tolerance;
pub use variants::{BreakSpelling, CRASH_MESSAGE};

use self::edits::{EditKind, UnitEdit};
use self::tokens::CodeToken;
use super::{Fingerprint, Node, Splice, Syntax};

/// A part of a change that a test can prove: a function, a statement, a branch or a hunk.
#[derive(Debug, Clone)]
pub struct Piece {
    /// The lines that are named if no test proves the piece, including those of its parts.
    pub span: RangeInclusive<usize>,
    /// The lines that count as proved if a test does. They exclude those of its parts.
    pub lines: Vec<usize>,
    /// The ways to undo or break the piece. They are tried in order, until one decides.
    pub variants: Vec<PieceVariant>,
    /// The smaller pieces inside this one, which are worth trying only once it is proved.
    pub parts: Vec<Self>,
    /// The reason why the piece need not be proved, if there is one.
    pub tolerance: Option<Tolerance>,
    /// The names that the piece defines or changes. If it cannot be tried by itself, it goes with a
    /// piece that uses one of them.
    pub names: Vec<String>,
    /// The lines of the function around it. It may go with a piece in there too.
    pub scope: Option<RangeInclusive<usize>>,
    /// Whether the piece may be one of several edits that only restructure their function.
    pub may_restructure: bool,
    /// Whether the piece is a detail of a statement or a block, such as a field. It is tried late,
    /// and counts with the piece around it if it cannot be tried.
    pub is_detail: bool,
}

/// A version of a file in which one piece is undone or broken.
#[derive(Debug, Clone)]
pub struct PieceVariant {
    pub kind: VariantKind,
    /// The edits of the new text.
    pub splices: Vec<Splice>,
    /// The words that follow "no test fails", such as "without `refund()`".
    pub description: String,
}

/// The way in which a variant differs from the change, which decides what its results mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VariantKind {
    /// The old code is back. A test that fails only on a missing name shows nothing, because the
    /// old code may not fit the rest of the change.
    Undone,
    /// The whole file is as it was, or is gone if it is new. It has no splices.
    FileUndone,
    /// The new code is taken away or made wrong.
    Broken,
    /// The new code gives a result that may be right by chance, so only a failure shows anything.
    Guessed,
}

/// The two versions of a changed file.
pub struct FileVersions<'a> {
    pub old: Option<&'a Syntax>,
    pub new: Option<&'a Syntax>,
    /// The old and the new lines of each hunk, in order.
    pub hunks: Vec<[Range<usize>; 2]>,
    /// The new lines that are added or edited.
    pub added_lines: &'a BTreeSet<usize>,
}

/// What is known of a change apart from its files.
#[derive(Clone, Copy)]
pub struct ChangeFacts<'a> {
    /// Makes the change's renames in some old code.
    pub rename: &'a dyn Fn(&str) -> String,
    /// Whether the change is declared to keep the behaviour, so that no test should notice the old
    /// code.
    pub is_refactor: bool,
}

/// The code that a whole change removes and adds, by which code that only moved is recognised.
#[derive(Default)]
struct MovedCode<'a> {
    /// The fingerprints of the removed units, and of the conditions in them.
    removed: HashSet<Fingerprint>,
    added: HashSet<Fingerprint>,
    /// The tokens of each added function, constant or variable, by its name.
    definitions: HashMap<&'a str, Vec<CodeToken>>,
    /// The names of the added functions.
    functions: HashSet<&'a str>,
    /// How often each name occurs in the added and edited code.
    name_counts: HashMap<String, usize>,
}

impl Piece {
    /// A piece on these lines, with no parts.
    pub fn new(span: RangeInclusive<usize>, variants: Vec<PieceVariant>) -> Self {
        let (lines, parts, names) = (span.clone().collect(), Vec::new(), Vec::new());
        Self {
            span,
            lines,
            variants,
            parts,
            tolerance: None,
            names,
            scope: None,
            may_restructure: false,
            is_detail: false,
        }
    }
}

impl PieceVariant {
    pub fn new(kind: VariantKind, splices: Vec<Splice>, description: impl Into<String>) -> Self {
        Self { kind, splices, description: description.into() }
    }
}

/// The pieces of each of these files. A file that the change removes has none.
pub fn find(files: &[FileVersions], facts: ChangeFacts) -> Vec<Vec<Piece>> {
    let edits: Vec<_> = files.iter().map(|file| edits::between(file, facts.rename)).collect();
    let mut moved = MovedCode::default();
    edits.iter().flatten().for_each(|edit| moved.record(edit));
    let pieces_of = |(file, edits): (&FileVersions, &Vec<UnitEdit>)| match file.new {
        Some(new) => undoing::pieces_of(edits, new, file, &moved, facts),
        None => Vec::new(),
    };
    files.iter().zip(&edits).map(pieces_of).collect()
}

impl<'a> MovedCode<'a> {
    fn record(&mut self, edit: &UnitEdit<'a>) {
        for name in tokens::names(&edit.new_tokens).into_iter().filter(|_| !edit.is_import()) {
            *self.name_counts.entry(name).or_default() += 1;
        }
        if matches!(edit.kind, EditKind::Heading(_) | EditKind::Moved) {
            return;
        }
        let nested = |units: &[Node<'a>]| Vec::from_iter(units.iter().flat_map(units::nested));
        let conditions = edit.old.iter().flat_map(|it| it.source()).filter(|it| it.is_condition());
        self.removed
            .extend(nested(&edit.old).into_iter().chain(conditions).map(units::fingerprint));
        for unit in nested(&edit.new) {
            self.added.insert(units::fingerprint(unit));
            if let Some(name) = units::defined_name(unit) {
                self.functions.extend(units::function(unit).map(|_| name));
                self.definitions.entry(name).or_insert_with(|| tokens::of_units(&[unit]));
            }
        }
    }

    /// Whether the new code has this name other than where it defines it.
    fn is_used(&self, name: &str) -> bool {
        self.name_counts.get(name).is_some_and(|&count| count > 1)
    }
}
