//! Turns the edits of a file into pieces. `replacing.rs` has those that put new code in the place of
//! old code.

use super::breaking::{CodeBreaker, NewCode};
use super::edits::{EditKind, UnitEdit};
use super::exempt::{self, Tolerance};
use super::places::FilePlaces;
use super::support::SupportingEdits;
use super::units::{self, quote, quote_text};
use super::{
    ChangeFacts, FileVersions, MovedCode, Piece, PieceVariant, VariantKind, intent, tokens,
    variants,
};
use crate::syntax::{Node, Syntax, mutants};

/// The maker of one file's pieces.
pub struct PieceMaker<'a, 'm> {
    pub places: FilePlaces<'a, 'm>,
    pub facts: ChangeFacts<'m>,
    pub breaker: CodeBreaker<'a, 'm>,
    pub support: SupportingEdits<'a, 'm>,
}

/// The pieces of a file that has these edits, in the order of their lines.
pub fn pieces_of<'a>(
    edits: &[UnitEdit<'a>],
    new: &'a Syntax,
    file: &FileVersions<'a>,
    moved: &MovedCode<'a>,
    facts: ChangeFacts,
) -> Vec<Piece> {
    let relied_on = mutants::relied_on(new.root());
    let breaker = CodeBreaker::new(file.added_lines, moved, relied_on);
    let support = SupportingEdits::among(edits, new);
    let maker = PieceMaker { places: FilePlaces::of(file, new), facts, breaker, support };
    let mut pieces = Vec::new();
    for edit in edits.iter().filter(|edit| !edit.is_import()) {
        let place = edit.new.first().copied().or(edit.function.map(|[_, new]| new));
        let around = place.and_then(|it| exempt::of_surroundings(units::core(it)));
        let tolerate = |it: Piece| Piece { tolerance: around.or(it.tolerance), ..it };
        pieces.extend(maker.pieces(edit).into_iter().map(tolerate));
    }
    pieces.sort_by_key(|piece| *piece.span.start());
    pieces
}

impl<'a> PieceMaker<'a, '_> {
    fn pieces(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let pieces = match &edit.kind {
            EditKind::Added => self.added(edit),
            EditKind::Removed if removes_a_rule(edit) => return vec![self.removed(edit)],
            EditKind::Removed => vec![self.removed(edit)],
            EditKind::Replaced => return self.replaced(edit),
            EditKind::Heading(bytes) => {
                self.with_dropped_parts(Vec::from_iter(self.heading(edit, bytes)), edit)
            }
            EditKind::Moved if self.facts.is_refactor => Vec::new(),
            EditKind::Moved => {
                let variant =
                    self.undone(edit, format!("with {} where it was", quote(edit.new[0])));
                vec![Piece::new(units::lines(edit.new[0]), vec![variant])]
            }
        };
        pieces.into_iter().map(|it| self.in_function(it, edit)).collect()
    }

    /// The piece, allowed to go with the others in the function of its edit.
    pub fn in_function(&self, piece: Piece, edit: &UnitEdit) -> Piece {
        let may_restructure = edit.has_other_variables
            && edit.kind != EditKind::Added
            && !intent::may_change_behaviour(edit, self.breaker.moved, true);
        Piece { scope: edit.function.map(|[_, new]| units::lines(new)), may_restructure, ..piece }
    }

    fn added(&self, edit: &UnitEdit<'a>) -> Vec<Piece> {
        let (unit, core) = (edit.new[0], units::core(edit.new[0]));
        let is_function = units::function(unit).is_some();
        if !units::is_statement(unit) && !units::is_entry(unit) && !self.breaker.is_new(unit) {
            return Vec::new();
        }
        if self.breaker.is_only_reported(unit) {
            return Vec::new();
        }
        let undone = self.undone(edit, format!("without {}", quote(unit)));
        if units::is_entry(unit) && !is_function {
            let span = *units::lines(unit).start()..=edit.new[edit.new.len() - 1].last_line();
            let names = tokens::names(&edit.new_tokens);
            return vec![Piece { names, ..Piece::new(span, vec![undone]) }];
        }
        let code = self.breaker.unit(unit);
        let is_namespace = core.is_class() || core.is_namespace();
        if is_function || (is_namespace && !units::nested(&unit).into_iter().any(is_attribute)) {
            return code.pieces;
        } else if is_namespace || units::is_declaration(unit) {
            // It goes with the code that uses it. If the change has none, a test may.
            let names: Vec<_> =
                units::bound_names(unit).into_iter().chain(units::defined_name(unit)).collect();
            let is_used = is_namespace || names.iter().any(|name| self.breaker.moved.is_used(name));
            let variants = if is_used {
                Vec::new()
            } else {
                [undone].into_iter().chain(variants::wrong_value(unit)).collect()
            };
            let NewCode { mut pieces, loose_lines } = code;
            let own = NewCode { pieces: Vec::new(), loose_lines }.into_piece(unit, variants);
            pieces.push(Piece { names: names.into_iter().map(str::to_owned).collect(), ..own });
            return pieces;
        } else if code.pieces.is_empty() && core.is_jump() {
            return vec![code.into_piece(unit, vec![undone])];
        }
        let NewCode { mut pieces, loose_lines } = code;
        if let Some(first) = pieces.first_mut() {
            first.lines.extend(loose_lines);
            // A new way out of old code, or a new arm, matters only if the old way no longer does.
            if core.is_return() || core.pattern().is_some() {
                first.variants.insert(0, undone);
            }
        }
        pieces
    }

    fn removed(&self, edit: &UnitEdit<'a>) -> Piece {
        let (unit, line) = (edit.old[0], self.places.line_of_removal(edit));
        let name = units::defined_name(unit).filter(|_| !units::is_statement(unit));
        let what = name.map_or_else(|| quote(unit), quote_text);
        let undone = self.undone(edit, format!("with the removed {what} put back"));
        let tolerance = if self.has_moved(edit) {
            Some(Tolerance::MovedCode)
        } else {
            edit.old.iter().all(|&it| self.is_unused(it)).then_some(Tolerance::UnusedCode)
        };
        let names = Vec::from_iter(name.map(str::to_owned));
        Piece { tolerance, names, ..Piece::new(line..=line, vec![undone]) }
    }

    /// Whether removed code stands elsewhere now: a definition anywhere, and a statement in a new
    /// helper that its function names.
    fn has_moved(&self, edit: &UnitEdit) -> bool {
        let MovedCode { added, definitions, .. } = self.breaker.moved;
        let is_added = edit.old.iter().all(|&it| added.contains(&units::fingerprint(it)));
        match edit.function {
            Some([_, new]) => is_added && new.words().any(|it| definitions.contains_key(it)),
            None => {
                is_added
                    || units::defined_name(edit.old[0])
                        .is_some_and(|it| definitions.contains_key(it))
            }
        }
    }

    /// Whether a unit is a definition that its file no longer names. That says nothing of a function
    /// which a decorator registers, or of a method which may override another.
    fn is_unused(&self, unit: Node) -> bool {
        let is_registered = unit.children().any(Node::is_decorator) || units::is_entry(unit);
        let name = units::defined_name(unit).unwrap_or_default();
        let inherits = |it: Node| it.is_class() && it.base_list().is_some();
        let may_override = name.starts_with("__") || unit.ancestors().any(inherits);
        let is_definition = units::function(unit).is_some() || units::is_declaration(unit);
        is_definition && !is_registered && !may_override && !self.support.is_used(name)
    }

    /// The variant in which an edit is undone.
    pub fn undone(&self, edit: &UnitEdit, description: String) -> PieceVariant {
        PieceVariant::new(VariantKind::Undone, self.support.undo(edit), description)
    }
}

/// Whether a unit gives a value to a name in a class or a module.
fn is_attribute(unit: Node) -> bool {
    let has_value = units::core(unit).value().is_some() && units::function(unit).is_none();
    has_value
        && units::is_declaration(unit)
        && !units::is_statement(unit)
        && !exempt::is_left_alone(unit)
}

/// Whether an edit removes a check of the product's rules. No other piece can vouch for that.
fn removes_a_rule(edit: &UnitEdit) -> bool {
    let is_rule = |&unit: &Node| {
        let condition = units::core(unit).parts().find(|it| it.is_condition());
        exempt::is_check(unit) && condition.and_then(exempt::of_branch).is_none()
    };
    edit.old.iter().any(is_rule)
}
