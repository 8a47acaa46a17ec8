//! Finds the finest pieces of new code: the variables that it computes and the fields that it fills.
//!
//! A test can need a statement and still check only one of its results.

use std::collections::{HashMap, HashSet};

use super::units::{self, UnitLayout, quote};
use super::{Piece, PieceVariant, VariantKind, edits, exempt};
use crate::syntax::{Node, mutants};

/// The most fields of one statement that are tried. More are a table.
const MOST_FIELDS: usize = 12;

fn detail(node: Node, variant: PieceVariant) -> Piece {
    Piece { is_detail: true, ..Piece::new(units::lines(node), vec![variant]) }
}

/// The pieces for the fields of a statement that have a line of their own: the entries of a
/// literal that have a key, and named arguments.
pub fn of_fields(statement: Node, is_new: impl Fn(Node) -> bool) -> Vec<Piece> {
    if !units::is_statement(statement) || exempt::fails(statement) {
        return Vec::new();
    }
    let layout = UnitLayout::of(statement);
    let entries = layout.lists.into_iter().flatten().filter(|it| units::is_entry(*it));
    let is_argument = |it: &Node| it.is_argument_holder() && !units::indentation(*it).is_empty();
    let fields = entries.chain(layout.heading.into_iter().filter(is_argument));
    let piece = |field: Node| {
        let value = field.value().filter(|it| it.descendants().all(|it| !it.is_function()))?;
        // A test may ask only whether a key is there, so a plain value is changed and not taken out.
        let (splice, description) =
            match mutants::wrong_constant(value).filter(|_| !value.is_string()) {
                Some(splice) => (splice, format!("if {} has another value", quote(field))),
                None => (edits::removal(field), format!("without {}", quote(field))),
            };
        Some(detail(field, PieceVariant::new(VariantKind::Broken, vec![splice], description)))
    };
    let pieces: Vec<Piece> = fields.filter(|it| is_new(*it)).filter_map(piece).collect();
    if pieces.len() > MOST_FIELDS { Vec::new() } else { pieces }
}

/// The piece for a new variable, which gets no value. Where a compiler checks the types, no such
/// value can be written, and the variable goes with the code around it.
pub fn of_variable(unit: Node) -> Option<Piece> {
    let (core, nothing) = (units::core(unit), unit.grammar().breaks.nothing?);
    let is_one = units::is_statement(unit)
        && units::is_declaration(unit)
        && units::bound_names(unit).len() == 1;
    let value = core.value().filter(|_| is_one)?;
    // Such a value is often only there until the real one is known.
    let is_initial = value.is_null()
        || value.is_false()
        || value.part(0).is_none() && !value.is_number()
        || value.text() == "0";
    let description = format!("without the value of {}", quote(unit));
    let variant = PieceVariant::new(
        VariantKind::Broken,
        vec![(value.bytes(), nothing.to_owned())],
        description,
    );
    (!is_initial && UnitLayout::of(unit).lists.is_empty()).then(|| detail(unit, variant))
}

/// The positions of a function's declarations whose variables are only logged or put into an error,
/// directly or through other such variables.
pub fn only_reported(function: Node) -> HashSet<usize> {
    let is_report = |it: Node| exempt::is_left_alone(it) || exempt::fails(it);
    // For each name, whether some code uses it, and not only a report. Later statements come first.
    let (mut uses, mut found) = (HashMap::<&str, bool>::new(), HashSet::new());
    let mut all = units::nested(&function);
    all.sort_by_key(|it| std::cmp::Reverse(it.index()));
    for unit in all {
        let names = units::bound_names(unit);
        let is_reported = !names.is_empty() && names.iter().all(|it| uses.get(it) == Some(&false));
        found.extend(is_reported.then(|| unit.index()));
        let is_code = !is_reported && !is_report(unit);
        for name in
            UnitLayout::of(unit).heading.into_iter().filter(|it| it.is_leaf()).flat_map(Node::words)
        {
            *uses.entry(name).or_default() |= is_code;
        }
    }
    found
}
