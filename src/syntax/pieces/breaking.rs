//! Divides new code into pieces: each function, each statement and each branch.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::exempt::{self, Tolerance};
use super::units::{self, UnitLayout};
use super::{MovedCode, Piece, PieceVariant, details, variants};
use crate::syntax::{Node, mutants};

/// The most conditions of one unit that are broken. A longer chain is most likely generated.
const MOST_BRANCHES: usize = 50;

/// The maker of the pieces of one file's new code.
pub struct CodeBreaker<'a, 'm> {
    pub added_lines: &'m BTreeSet<usize>,
    pub moved: &'m MovedCode<'a>,
    /// See [`mutants::Mutator`].
    relied_on: HashSet<&'a str>,
    /// For each function that was asked about, its [`details::only_reported`] declarations.
    only_reported: RefCell<HashMap<usize, HashSet<usize>>>,
}

/// The pieces of some new code.
#[derive(Default)]
pub struct NewCode {
    pub pieces: Vec<Piece>,
    /// The lines that are in no piece and go with the code around them, such as a declaration.
    pub loose_lines: Vec<usize>,
}

impl NewCode {
    fn append(&mut self, mut other: Self) {
        self.pieces.append(&mut other.pieces);
        self.loose_lines.append(&mut other.loose_lines);
    }

    /// The piece that has this code as its parts, and its loose lines as its own.
    pub fn into_piece(mut self, whole: Node, variants: Vec<PieceVariant>) -> Piece {
        self.loose_lines.sort_unstable();
        self.loose_lines.dedup();
        Piece {
            lines: self.loose_lines,
            parts: self.pieces,
            ..Piece::new(units::lines(whole), variants)
        }
    }
}

impl From<Piece> for NewCode {
    fn from(piece: Piece) -> Self {
        Self { pieces: vec![piece], loose_lines: Vec::new() }
    }
}

impl<'a, 'm> CodeBreaker<'a, 'm> {
    pub fn new(
        added_lines: &'m BTreeSet<usize>,
        moved: &'m MovedCode<'a>,
        relied_on: HashSet<&'a str>,
    ) -> Self {
        Self { added_lines, moved, relied_on, only_reported: RefCell::default() }
    }

    /// Whether a unit computes a value only for a log or an error's message.
    pub fn is_only_reported(&self, unit: Node) -> bool {
        let Some(function) = unit.enclosing_function() else { return false };
        let mut known = self.only_reported.borrow_mut();
        let positions =
            known.entry(function.index()).or_insert_with(|| details::only_reported(function));
        positions.contains(&unit.index())
            && !unit.descendants().any(|it| it.is_call() && !exempt::is_harmless_call(it))
    }

    /// The pieces of these units, less those that are left alone or have only moved.
    pub fn units(&self, units: &[Node<'a>]) -> NewCode {
        let mut code = NewCode::default();
        for &unit in units.iter().filter(|it| self.is_new(**it)) {
            code.append(self.unit(unit));
        }
        code
    }

    pub fn is_new(&self, unit: Node) -> bool {
        unit.line_among(self.added_lines).is_some()
            && !exempt::is_left_alone(unit)
            && !self.moved.removed.contains(&units::fingerprint(unit))
    }

    /// The pieces of one unit.
    pub fn unit(&self, unit: Node<'a>) -> NewCode {
        if let Some(function) = units::function(unit) {
            return self.function(unit, function);
        }
        let (nested, mut variants) = (self.nested(unit), variants::of_unit(unit));
        if variants.is_empty() && nested.pieces.is_empty() {
            variants = variants::of_undivided(unit);
        }
        if variants.is_empty() {
            return self.declaration(unit, nested);
        }
        let tolerance = exempt::of_statement(units::arm_value(unit).unwrap_or(unit));
        Piece { tolerance, ..nested.into_piece(unit, variants) }.into()
    }

    /// The code of a unit that has no variant as a whole, with the piece of any variable that it
    /// computes.
    fn declaration(&self, unit: Node<'a>, mut code: NewCode) -> NewCode {
        if self.is_only_reported(unit) {
            return NewCode::default();
        } else if let Some(piece) = details::of_variable(unit).filter(|_| code.pieces.is_empty()) {
            code = piece.into();
        }
        code
    }

    /// The pieces of the statements of a function or a branch that a piece of its own stands for.
    /// That piece shows enough if there is only one statement.
    fn body(&self, units: &[Node<'a>]) -> NewCode {
        let mut counted = units.iter().filter(|it| !exempt::is_left_alone(**it));
        match (counted.next(), counted.next()) {
            (Some(&only), None) if self.is_new(only) && units::function(only).is_none() => {
                self.nested(only)
            }
            _ => self.units(units),
        }
    }

    fn function(&self, unit: Node<'a>, function: Node<'a>) -> NewCode {
        let (Some(body), false) = (function.body(), exempt::is_empty_function(function)) else {
            return NewCode::default();
        };
        let layout = UnitLayout::of(unit);
        let statements =
            layout.lists.iter().find(|list| body.contains(list[0]) && !units::is_entry(list[0]));
        let mut code = statements.map_or_else(|| self.nested(unit), |units| self.body(units));
        code.loose_lines.extend(layout.lines());
        let variants = variants::of_function(function, body, &self.relied_on);
        let names = Vec::from_iter(function.function_name().map(str::to_owned));
        Piece {
            names,
            tolerance: exempt::of_surroundings(function),
            ..code.into_piece(unit, variants)
        }
        .into()
    }

    /// The pieces of a unit's branches and nested statements. Its heading is loose lines.
    pub fn nested(&self, unit: Node<'a>) -> NewCode {
        let layout = UnitLayout::of(unit);
        let mut code = NewCode { pieces: Vec::new(), loose_lines: layout.lines() };
        let mut lists: Vec<&[Node]> = layout.lists.iter().map(Vec::as_slice).collect();
        let is_breakable = |it: &&Node| {
            it.is_condition() && !it.is_binding_condition() && !mutants::steers_a_loop(**it)
        };
        for &condition in layout.heading.iter().filter(is_breakable).take(MOST_BRANCHES) {
            if self.is_new(condition) {
                let consequence = condition.parent().and_then(Node::consequence);
                let position = lists
                    .iter()
                    .position(|it| consequence.is_some_and(|body| body.contains(it[0])));
                code.pieces.extend(self.branch(condition, position.map(|it| lists.remove(it))));
            }
        }
        for list in lists {
            let only_gives_up = matches!(list, [only] if exempt::gives_up(*only));
            let mut nested = self.units(list);
            if only_gives_up && units::is_declaration(unit) {
                nested
                    .pieces
                    .iter_mut()
                    .for_each(|it| it.tolerance = Some(Tolerance::DefensiveCheck));
            }
            code.append(nested);
        }
        let mut lines = details::of_lines(unit, |it| self.is_new(it));
        lines.retain(|it| self.added_lines.contains(it.span.start()));
        code.loose_lines.retain(|line| !lines.iter().any(|it| it.span.contains(line)));
        code.pieces.extend(lines);
        if units::core(unit).consequence().is_some() {
            let is_in_a_piece = |line: &usize| code.pieces.iter().any(|it| it.lines.contains(line));
            code.loose_lines =
                code.loose_lines.iter().copied().filter(|it| !is_in_a_piece(it)).collect();
        }
        code
    }

    /// The pieces of the branch on a condition. `statements` are those that it leads to, if they are
    /// a list. The other way out is a piece too, unless it has statements of its own to break.
    fn branch(&self, condition: Node<'a>, statements: Option<&[Node<'a>]>) -> Vec<Piece> {
        let Some(branch) = condition.parent() else { return Vec::new() };
        let tolerance = exempt::of_branch(condition);
        let piece = |mut code: NewCode, last: Node, variant| {
            let span =
                condition.line().min(last.line())..=condition.last_line().max(last.last_line());
            code.loose_lines.extend(units::lines(condition));
            let first = statements.and_then(|all| variants::crash(*all.first()?));
            Piece {
                span,
                tolerance,
                ..code.into_piece(last, [variant].into_iter().chain(first).collect())
            }
        };
        let mut pieces = Vec::new();
        let consequence = branch.consequence();
        if consequence.is_some() || branch.is_ternary() {
            let code = statements.map(|it| self.body(it)).unwrap_or_default();
            if statements.is_none_or(|all| all.iter().any(|it| !exempt::is_left_alone(*it))) {
                pieces.push(piece(
                    code,
                    consequence.unwrap_or(branch),
                    variants::force(condition, false),
                ));
            }
        }
        let is_on_one_line = branch.line() == branch.last_line();
        let has_inline_else = is_on_one_line && branch.parts().last() != consequence;
        if consequence.is_none() || branch.is_ternary() || has_inline_else {
            pieces.push(piece(NewCode::default(), condition, variants::force(condition, true)));
        }
        pieces
    }
}
