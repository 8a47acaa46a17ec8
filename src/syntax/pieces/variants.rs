//! The ways to break a function, a statement or a branch.
//!
//! Every variant keeps the code that it breaks in the file, because a compiler may refuse the
//! imports and variables that would be unused without it.

use std::collections::HashSet;

use super::units::{self, UnitLayout, quote};
use super::{PieceVariant, VariantKind, edits, exempt};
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
    /// The value that any variable can be given in place of its own, if the language has one.
    pub nothing: Option<&'static str>,
    /// The value for a field that a literal may not leave out, if one fits most types.
    pub empty_field: Option<&'static str>,
}

fn broken(splice: Splice, description: String) -> PieceVariant {
    PieceVariant::new(VariantKind::Broken, vec![splice], description)
}

/// The ways to break a function. Any one value that it returns at once may be the one that the tests
/// expect, so only the last value decides against them.
pub fn of_function(function: Node, body: Node, relied_on: &HashSet<&str>) -> Vec<PieceVariant> {
    let description = format!("without `{}()`", function.function_name().unwrap_or_default());
    let stub =
        |value: String| broken(function.grammar().mutator.stub(body, &value), description.clone());
    let mut variants: Vec<_> =
        mutants::likely_stubs(function, relied_on).into_iter().map(stub).collect();
    variants.iter_mut().rev().skip(1).for_each(|it| it.kind = VariantKind::Guessed);
    let first = body.body_statements().into_iter().find(|_| body.is_block());
    variants.extend(first.map(|it| broken(crash_before(it), description)));
    variants
}

/// The ways to break a unit as a whole. There are none for a unit that only holds others, or that
/// only gives a name to a value.
pub fn of_unit(unit: Node) -> Vec<PieceVariant> {
    let core = units::core(unit);
    let without = |splice| broken(splice, format!("without {}", quote(unit)));
    if let Some(value) = units::arm_value(unit) {
        let code = format!("{{ {} {} }}", crash_statement(unit), value.text());
        return vec![broken((value.bytes(), code), raises(unit))];
    }
    let is_simple = unit.is_expression_statement() || !holds_statements(unit) || core.is_return();
    let is_branch = core.consequence().is_some() && !core.is_ternary();
    let is_compound = core.body().is_some() || core.is_class() || is_branch || !is_simple;
    let first = if is_branch && exempt::does_work_first(core) && !core.is_tail() {
        Some(without(skip(unit)))
    } else if is_compound || units::is_entry(unit) || core.is_jump() || units::is_declaration(unit)
    {
        return Vec::new();
    } else if unit.enclosing_function().is_none() {
        Some(without(edits::removal(unit)))
    } else if core.is_return() || unit.parent().and_then(Node::tail) == Some(unit) {
        wrong_result(unit).filter(|_| !exempt::fails(unit))
    } else {
        (!mutants::steers_a_loop(unit)).then(|| without(skip(unit)))
    };
    first.into_iter().chain(crash(unit)).collect()
}

/// The ways to break a compound statement that has no pieces inside, such as a loop on one line.
pub fn of_undivided(unit: Node) -> Vec<PieceVariant> {
    if !units::is_statement(unit) || units::core(unit).is_jump() || units::is_declaration(unit) {
        return Vec::new();
    }
    let without = broken(edits::removal(unit), format!("without {}", quote(unit)));
    [without].into_iter().chain(crash(unit)).collect()
}

fn holds_statements(unit: Node) -> bool {
    let is_own = |it: Node| it.enclosing_function() == unit.enclosing_function();
    UnitLayout::of(unit).lists.iter().any(|list| !units::is_entry(list[0]) && is_own(list[0]))
}

/// The variant in which a statement returns a wrong value, if one is known for its type.
fn wrong_result(unit: Node) -> Option<PieceVariant> {
    let core = units::core(unit);
    let returned = if core.is_return() { core.part(0)? } else { core };
    let mut values =
        [returned].into_iter().chain(returned.parts().filter(|_| returned.is_value_list()));
    let splice =
        values.find_map(|it| Some(unit.grammar().mutator.wrong_result(it)?.applied_to(it)))?;
    Some(broken(splice, format!("if {} gives a wrong value", quote(unit))))
}

/// The variant in which a declaration has a wrong value, if it has a literal to change.
pub fn wrong_value(unit: Node) -> Option<PieceVariant> {
    let value = units::core(unit).value().filter(|_| units::is_declaration(unit))?;
    let splice = value.source().find_map(mutants::wrong_constant)?;
    Some(PieceVariant::new(
        VariantKind::Guessed,
        vec![splice],
        format!("if {} is wrong", quote(unit)),
    ))
}

/// The variant in which a condition always has this value.
pub fn force(condition: Node, value: bool) -> PieceVariant {
    let when = if value { "always" } else { "never" };
    broken(fixed(condition, value), format!("if {} is {when} true", quote(condition.bare())))
}

/// The edit that gives a condition this value.
pub fn fixed(condition: Node, value: bool) -> Splice {
    let LogicSpelling { negate, disable, .. } = condition.grammar().logic;
    let (bytes, never) = ValueEdit::Wrap(disable, ")").applied_to(condition);
    match (value, condition.is_enclosed_condition()) {
        (false, _) => (bytes, never),
        (true, false) => (bytes, format!("{negate}{never})")),
        (true, true) => (bytes, format!("({negate}{never}))")),
    }
}

/// The variant that raises an error just before a unit, if that is a statement. It shows only that a
/// test gets there, and is the last resort.
pub fn crash(unit: Node) -> Option<PieceVariant> {
    units::is_statement(unit).then(|| broken(crash_before(unit), raises(unit)))
}

fn raises(unit: Node) -> String {
    format!("if {} crashes", quote(unit))
}

fn skip(statement: Node) -> Splice {
    let [before, after] = statement.grammar().breaks.skip;
    (statement.bytes(), [before, statement.text(), after].concat())
}

fn crash_statement(node: Node) -> String {
    node.grammar().breaks.crash.join(CRASH_MESSAGE)
}

fn crash_before(statement: Node) -> Splice {
    let (indentation, start) = (units::indentation(statement), statement.bytes().start);
    let end = if indentation.is_empty() { " ".to_owned() } else { format!("\n{indentation}") };
    (start..start, crash_statement(statement) + &end)
}
