//! Breaks new code: each function, each statement and each branch, in one way each.
//!
//! Every variant keeps the code that it breaks in the file, because a compiler may refuse the
//! imports and variables that would be unused without it.

use std::collections::{BTreeSet, HashSet};

use super::exempt::{self, Tolerance};
use super::units::{self, UnitLayout, quote};
use super::{MovedCode, Piece, PieceVariant, VariantKind, edits};
use crate::syntax::mutants::{self, LogicSpelling, ValueEdit};
use crate::syntax::{Node, Splice};

/// The message of the error that a variant raises on purpose.
pub const CRASH_MESSAGE: &str = "broken by the line proof";

/// How a language writes the code that breaks a statement.
#[derive(Clone, Copy)]
pub struct BreakSpelling {
    /// The texts before and after a simple statement that keep it from running.
    pub skip: [&'static str; 2],
    /// The texts before and after a message that make a statement which raises an error with it.
    /// The compiler must not take the code after that statement for unreachable.
    pub crash: [&'static str; 2],
}

/// The maker of the pieces of one file's new code.
pub struct CodeBreaker<'a, 'm> {
    pub added_lines: &'m BTreeSet<usize>,
    pub moved: &'m MovedCode<'a>,
    /// See [`mutants::Mutator`].
    pub relied_on: HashSet<&'a str>,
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

impl<'a> CodeBreaker<'a, '_> {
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
        let (inside, variants) = (self.inside(unit), self.variants(unit));
        if variants.is_empty() {
            return inside;
        }
        let tolerance = exempt::of_statement(unit).or_else(|| arm_tolerance(unit));
        Piece { tolerance, ..inside.into_piece(unit, variants) }.into()
    }

    /// The pieces of the statements of a function or a branch that a piece of its own stands for.
    /// That piece shows enough if there is only one statement.
    fn body(&self, units: &[Node<'a>]) -> NewCode {
        let mut counted = units.iter().filter(|it| !exempt::is_left_alone(**it));
        match (counted.next(), counted.next()) {
            (Some(&only), None) if self.is_new(only) && units::function(only).is_none() => {
                self.inside(only)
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
        let mut code = statements.map_or_else(|| self.inside(unit), |units| self.body(units));
        code.loose_lines.extend(layout.lines());
        let description = format!("without `{}()`", function.function_name().unwrap_or_default());
        let mutator = unit.grammar().mutator;
        let values = mutants::likely_stubs(function, &self.relied_on);
        let stub = |(position, value): (usize, &String)| {
            let kind = if position + 1 < values.len() {
                VariantKind::Guessed
            } else {
                VariantKind::Broken
            };
            PieceVariant::new(kind, vec![mutator.stub(body, value)], &description)
        };
        let mut variants: Vec<_> = values.iter().enumerate().map(stub).collect();
        let first = body.body_statements().into_iter().find(|_| body.is_block());
        variants.extend(
            first.map(|it| PieceVariant::new(VariantKind::Broken, vec![crash(it)], description)),
        );
        let names = Vec::from_iter(function.function_name().map(str::to_owned));
        Piece {
            names,
            tolerance: exempt::of_surroundings(function),
            ..code.into_piece(unit, variants)
        }
        .into()
    }

    /// The pieces of a unit's branches and nested statements. Its heading is loose lines.
    pub fn inside(&self, unit: Node<'a>) -> NewCode {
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
            if only_gives_up && is_declaration(unit) {
                nested
                    .pieces
                    .iter_mut()
                    .for_each(|it| it.tolerance = Some(Tolerance::DefensiveCheck));
            }
            code.append(nested);
        }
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
            Piece { span, tolerance, ..code.into_piece(last, vec![variant]) }
        };
        let mut pieces = Vec::new();
        let consequence = branch.consequence();
        if consequence.is_some() || branch.is_ternary() {
            let code = statements.map(|it| self.body(it)).unwrap_or_default();
            if statements.is_none_or(|all| all.iter().any(|it| !exempt::is_left_alone(*it))) {
                pieces.push(piece(code, consequence.unwrap_or(branch), force(condition, false)));
            }
        }
        let is_on_one_line = branch.line() == branch.last_line();
        let has_inline_else = is_on_one_line && branch.parts().last() != consequence;
        if consequence.is_none() || branch.is_ternary() || has_inline_else {
            pieces.push(piece(NewCode::default(), condition, force(condition, true)));
        }
        pieces
    }

    /// The ways to break a unit as a whole. There are none for a unit that only holds others, or
    /// that only gives a name to a value.
    pub fn variants(&self, unit: Node<'a>) -> Vec<PieceVariant> {
        let core = units::core(unit);
        let without = |splice| {
            PieceVariant::new(VariantKind::Broken, vec![splice], format!("without {}", quote(unit)))
        };
        if let Some(value) = arm_value(unit) {
            let [before, after] = unit.grammar().breaks.crash;
            let code = format!("{{ {before}{CRASH_MESSAGE}{after} {} }}", value.text());
            return vec![broken(unit, (value.bytes(), code))];
        }
        let is_simple =
            unit.is_expression_statement() || !holds_statements(unit) || core.is_return();
        let is_branch = core.consequence().is_some() && !core.is_ternary();
        let is_compound = core.body().is_some() || core.is_class() || is_branch || !is_simple;
        if is_branch && exempt::does_work_first(core) && !core.is_tail() {
            return vec![without(skip(unit)), broken(unit, crash(unit))];
        } else if is_compound || units::is_entry(unit) || core.is_jump() || is_declaration(unit) {
            return Vec::new();
        } else if unit.enclosing_function().is_none() {
            return vec![without(edits::removal(unit))];
        }
        let first = if core.is_return() && exempt::fails(unit) {
            None
        } else if core.is_return() || is_result(unit) {
            self.wrong_result(unit, core)
        } else {
            (!mutants::steers_a_loop(unit)).then(|| without(skip(unit)))
        };
        first.into_iter().chain([broken(unit, crash(unit))]).collect()
    }

    /// The variant in which a statement returns a wrong value, if one is known for its type.
    fn wrong_result(&self, unit: Node<'a>, core: Node<'a>) -> Option<PieceVariant> {
        let returned = if core.is_return() { core.part(0)? } else { core };
        let mutator = unit.grammar().mutator;
        let mut values =
            [returned].into_iter().chain(returned.parts().filter(|_| returned.is_value_list()));
        let (value, edit) = values.find_map(|it| Some((it, mutator.wrong_result(it)?)))?;
        let description = format!("if {} gives a wrong value", quote(unit));
        Some(PieceVariant::new(VariantKind::Broken, vec![edit.applied_to(value)], description))
    }
}

/// The most conditions of one unit that are broken. A longer chain is most likely generated.
const MOST_BRANCHES: usize = 50;

fn holds_statements(unit: Node) -> bool {
    let lists = UnitLayout::of(unit).lists;
    let is_own = |it: Node| it.enclosing_function() == unit.enclosing_function();
    lists.iter().any(|list| !units::is_entry(list[0]) && is_own(list[0]))
}

/// Whether a statement is the last of a block that has its value.
fn is_result(unit: Node) -> bool {
    unit.parent().and_then(Node::tail) == Some(unit)
}

/// Whether a unit only introduces names. A variable that has had a value before is assigned to.
pub fn is_declaration(unit: Node) -> bool {
    let (core, names) = (units::core(unit), units::bound_names(unit));
    let Some(function) = unit.enclosing_function() else {
        return !names.is_empty() || core.is_variable() || core.is_declaration();
    };
    let earlier = function.descendants().take_while(|it| *it != unit).take(FARTHEST_USE);
    let is_earlier_use = |it: Node| {
        it.is_identifier()
            && names.contains(&it.text())
            && !it.before().is_some_and(Node::is_accessor)
    };
    // Only a plain assignment can be left out without losing the variable.
    !names.is_empty() && !(core.is_assignment() && earlier.into_iter().any(is_earlier_use))
}

/// How many nodes of a function are searched for an earlier use of a variable.
const FARTHEST_USE: usize = 5_000;

/// The expression of a `match` arm that has no statements of its own.
fn arm_value(unit: Node<'_>) -> Option<Node<'_>> {
    let is_arm = unit.pattern().is_some() && unit.parent().is_some_and(Node::is_unit_list);
    unit.value()
        .filter(|value| is_arm && units::of(*value).is_empty() && !exempt::is_left_alone(*value))
}

fn arm_tolerance(unit: Node) -> Option<Tolerance> {
    let value = arm_value(unit)?;
    let passes_on = value.words().next().is_some_and(|it| it == "Err");
    (passes_on || exempt::fails(value)).then_some(Tolerance::ErrorHandling)
}

/// The variant in which a condition always has this value.
pub fn force(condition: Node, value: bool) -> PieceVariant {
    let LogicSpelling { negate, disable, .. } = condition.grammar().logic;
    let (bytes, never) = ValueEdit::Wrap(disable, ")").applied_to(condition);
    let code = match (value, condition.is_enclosed_condition()) {
        (false, _) => never,
        (true, false) => format!("{negate}{never})"),
        (true, true) => format!("({negate}{never}))"),
    };
    let when = if value { "always" } else { "never" };
    let description = format!("if {} is {when} true", quote(condition.bare()));
    PieceVariant::new(VariantKind::Broken, vec![(bytes, code)], description)
}

fn broken(unit: Node, splice: Splice) -> PieceVariant {
    PieceVariant::new(VariantKind::Broken, vec![splice], format!("if {} is broken", quote(unit)))
}

/// The variant that raises an error just before a unit, if it is a statement.
pub fn reach(unit: Node) -> Option<PieceVariant> {
    units::is_statement(unit).then(|| broken(unit, crash(unit)))
}

fn skip(statement: Node) -> Splice {
    let [before, after] = statement.grammar().breaks.skip;
    (statement.bytes(), [before, statement.text(), after].concat())
}

/// The edit that raises an error just before a statement. It shows only that a test gets there, and
/// is the last resort.
fn crash(statement: Node) -> Splice {
    let ([before, after], start) = (statement.grammar().breaks.crash, statement.bytes().start);
    let indentation = units::indentation(statement);
    let end = if indentation.is_empty() { " ".to_owned() } else { format!("\n{indentation}") };
    (start..start, format!("{before}{CRASH_MESSAGE}{after}{end}"))
}
