//! Finds the finest pieces of new code: the variables that it computes, and the lines of a statement.
//!
//! A test can need a statement and still check only one of its results.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use regex::regex;

use super::units::{self, UnitLayout, quote, quote_text};
use super::{Piece, PieceVariant, VariantKind, edits, exempt};
use crate::syntax::{Node, Splice, mutants};
use crate::text::globs::is_listed;

/// The most lines of one statement that are tried. More are a table.
const MOST_LINES: usize = 12;
/// The values, and the calls that make one, which a field would have anyway.
const EMPTY_VALUES: &str = "new default None nil";
/// The calls that select, order or clean up their receiver, and give a value of the same kind.
const NARROWING_CALLS: &str = "filter exclude where *Where take* skip* slice limit sort* toSorted order* rev \
                               reverse distinct trim* strip lower to*Case to_*case replace*";

fn detail(lines: RangeInclusive<usize>, splice: Splice, description: String) -> Piece {
    let variant = PieceVariant::new(VariantKind::Broken, vec![splice], description);
    Piece { is_detail: true, ..Piece::new(lines, vec![variant]) }
}

/// The pieces for the lines of a statement that say something by themselves: a field, a named
/// argument, a call in a chain, or a clause of a query.
pub fn of_lines(statement: Node, is_new: impl Fn(Node) -> bool) -> Vec<Piece> {
    if exempt::fails(statement) {
        return Vec::new();
    }
    let UnitLayout { heading, lists } = UnitLayout::of(statement);
    let nodes = lists.into_iter().flatten().filter(|it| units::is_entry(*it)).chain(heading);
    let mut pieces = Vec::new();
    for node in nodes.filter(|&it| it != statement && it.is_named()) {
        let is_candidate = node.is_string()
            || (units::is_statement(statement) && (node.is_call() || node.value().is_some()));
        if is_candidate && pieces.len() <= MOST_LINES && statement.line() < node.last_line() {
            let found =
                Vec::from_iter(field(node).or_else(|| link(node)).into_iter().chain(clauses(node)));
            if !found.is_empty() && is_new(node) {
                pieces.extend(found);
            }
        }
    }
    if pieces.len() > MOST_LINES { Vec::new() } else { pieces }
}

/// The piece for an entry with a key, a field of a struct or a named argument.
fn field(node: Node) -> Option<Piece> {
    let value = node.value().filter(|_| !units::indentation(node).is_empty())?;
    let is_optional = units::is_entry(node) || node.is_argument_holder();
    let is_field = is_optional || node.next().is_some_and(|it| it.token() == ",");
    if !is_field || value.descendants().any(Node::is_function) {
        return None;
    }
    let changed = format!("if {} has another value", quote(node));
    // A test may ask only whether a key is there, so a plain value is changed and not taken out.
    let (splice, description) = match mutants::wrong_constant(value).filter(|_| !value.is_string())
    {
        Some(splice) => (splice, changed),
        None if is_listed(EMPTY_VALUES, value.callee().unwrap_or(value).last_name()) => {
            return None;
        }
        None if is_optional => (edits::removal(node), format!("without {}", quote(node))),
        None => ((value.bytes(), node.grammar().breaks.empty_field?.to_owned()), changed),
    };
    Some(detail(units::lines(node), splice, description))
}

/// The piece for a call that begins its own line of a chain, and can be left out of it.
fn link(call: Node) -> Option<Piece> {
    let member =
        call.callee().filter(|it| it.is_member() && is_listed(NARROWING_CALLS, it.last_name()))?;
    let (receiver, name) = (member.part(0)?, member.parts().last()?);
    let bytes = receiver.bytes().end..call.bytes().end;
    let description =
        format!("without {}", quote_text(call.file_text().get(bytes.clone())?.trim_start()));
    (receiver.last_line() < name.line())
        .then(|| detail(name.line()..=call.last_line(), (bytes, String::new()), description))
}

/// The pieces for the lines inside a string that narrow or order the rows of a query.
fn clauses(string: Node) -> Vec<Piece> {
    if !string.is_string() || string.line() == string.last_line() {
        return Vec::new();
    }
    let clause = regex!(r"^\s*(WHERE|AND|OR|HAVING|ORDER BY|LIMIT)\s.*\n$");
    let (mut pieces, mut start) = (Vec::new(), string.bytes().start);
    for (line, text) in (string.line()..).zip(string.text().split_inclusive('\n')) {
        if clause.is_match(text) {
            let description = format!("without {}", quote_text(text.trim_start()));
            pieces.push(detail(
                line..=line,
                (start..start + text.len(), String::new()),
                description,
            ));
        }
        start += text.len();
    }
    pieces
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
    let splice = (value.bytes(), nothing.to_owned());
    (!is_initial && UnitLayout::of(unit).lists.is_empty())
        .then(|| detail(units::lines(unit), splice, description))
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
