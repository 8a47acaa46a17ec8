//! Mutations of one condition, operator or constant, which read alike in every language.

use super::{LogicSpelling, MutantRank, ValueEdit};
use crate::syntax::Node;

const PANICS: &[&str] = &["panic", "unreachable", "todo", "unimplemented", "bail"];
const ERRORS: &[&str] = &["Err", "err", "errors", "Errorf"];
const LOGGERS: &[&str] = &["debug", "info", "warn", "warning", "trace", "getLogger"];

/// Whether the node is not mutated, because it is not source, is not run, or would only break.
pub fn is_off_limits(node: Node) -> bool {
    let is_boilerplate = LOGGERS.contains(&node.callee_name()) || node.callee_name() == "require";
    (node.is_call() && is_boilerplate)
        || node.is_immutable()
        || node.is_inline_test()
        || node.is_prose()
        || node.imports().is_some()
}

/// The mutation of a branch's condition: it is negated, or made false if the branch rejects bad
/// input.
pub fn condition(node: Node) -> Option<(MutantRank, ValueEdit)> {
    let branch =
        branch_on(node).filter(|_| !node.is_binding_condition() && !steers_a_loop(node))?;
    let LogicSpelling { negate, disable, .. } = node.grammar().logic;
    if rejects(branch) {
        return Some((MutantRank::Guard, ValueEdit::Wrap(disable, ")")));
    }
    (!checks_for_null(node)).then_some((MutantRank::Condition, ValueEdit::Wrap(negate, ")")))
}

/// The branch that this node is the condition of.
fn branch_on(node: Node<'_>) -> Option<Node<'_>> {
    node.parent().filter(|_| node.is_condition())
}

/// Whether a branch is there to refuse bad input. Taking it wrongly would be a crash.
fn rejects(branch: Node) -> bool {
    let names_a_failure = |name: &str| PANICS.contains(&name) || ERRORS.contains(&name);
    let fails =
        |node: Node| node.is_throw() || (node.is_identifier() && names_a_failure(node.text()));
    const NODES_LOOKED_AT: usize = 100;
    branch.consequence().is_some_and(|block| block.descendants().take(NODES_LOOKED_AT).any(fails))
}

fn checks_for_null(node: Node) -> bool {
    node.bare().parts().any(Node::is_null)
}

/// Whether the node is in a loop that only its own code can end.
pub fn steers_a_loop(node: Node) -> bool {
    let mut around = node.ancestors().take_while(|it| !it.is_function());
    let is_bounded = |part: Node| part.is_bounded() && part.contains(node);
    around.any(|it| it.is_loop() && !it.children().any(is_bounded))
}

/// Whether a small change here would more likely crash or hang than give a wrong answer.
fn is_brittle(node: Node) -> bool {
    let mut around = node.and_ancestors().take_while(|it| !it.is_function());
    steers_a_loop(node)
        || around.any(|it| it.is_index() || it.is_brittle() || branch_on(it).is_some_and(rejects))
}

/// The mutation of an operator: it is swapped for another.
pub fn operator(node: Node) -> Option<(MutantRank, ValueEdit)> {
    let expression = node.parent().filter(|it| it.is_operation())?;
    let other = match node.token() {
        "==" => "!=",
        "!=" => "==",
        "===" => "!==",
        "!==" => "===",
        "<" => ">=",
        "<=" => ">",
        ">" => "<=",
        ">=" => "<",
        "&&" => "||",
        "||" => "&&",
        "and" => "or",
        "or" => "and",
        "+" if node.is_unsigned_sum() => "*",
        "+=" if node.is_unsigned_sum() => "*=",
        "+" => "-",
        "+=" => "-=",
        "-" | "*" => "+",
        "-=" | "*=" => "+=",
        "/" | "//" | "%" | "**" => "*",
        _ => return None,
    };
    let is_arithmetic = other.starts_with(['+', '-', '*']);
    let is_sequence = |part: Node| part.is_string() || part.is_sequence();
    let has_sequence =
        |part: Node| is_sequence(part) || (part.is_binary() && part.parts().any(is_sequence));
    let joins = is_arithmetic && expression.parts().any(has_sequence);
    (!joins && !checks_for_null(expression) && !is_brittle(node))
        .then(|| (MutantRank::Operator, ValueEdit::Replace(other.to_owned())))
}

/// The mutation of a literal: a number, a string or a truth value is changed.
pub fn constant(node: Node) -> Option<(MutantRank, ValueEdit)> {
    let [falsehood, truth] = node.grammar().logic.booleans;
    let code = match node {
        _ if node.is_number() => next_number(node.text())?,
        _ if node.is_string() => marked_string(node)?,
        _ if node.is_counter() => format!("({} + 1)", node.text()),
        _ if node.is_true() => falsehood.to_owned(),
        _ if node.is_false() => truth.to_owned(),
        _ => return None,
    };
    // A string in a call is often a key, a path or a format, and a message is seldom checked.
    let is_argument = node.is_string() && node.parent().is_some_and(Node::is_argument_holder);
    let rank = match node.enclosing_function() {
        _ if is_brittle(node) => return None,
        _ if is_argument || node.ancestors().any(Node::is_throw) => MutantRank::LastResort,
        None => MutantRank::Definition,
        Some(_) => MutantRank::Constant,
    };
    Some((rank, ValueEdit::Replace(code)))
}

/// A number literal that differs from this one by one, and still fits its type.
fn next_number(text: &str) -> Option<String> {
    let text = text.replace('_', "");
    if let Some(hex) = text.strip_prefix("0x") {
        return Some(format!("{:#x}", u128::from_str_radix(hex, 16).ok()? ^ 1));
    }
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    if rest.starts_with(['b', 'o', 'B', 'O', 'X']) {
        return None;
    }
    let value = if digits.is_empty() { 0 } else { digits.parse::<u128>().ok()? };
    // The largest value of a type goes down.
    let is_limit = value >= 127 && value.checked_add(1)?.is_power_of_two();
    Some(format!("{}{rest}", if is_limit { value - 1 } else { value + 1 }))
}

/// The string literal with the word "mutant" put at its start.
fn marked_string(node: Node) -> Option<String> {
    let (text, content) = (node.text(), node.string_content()?);
    let quote = text.find(['"', '\'', '`'])?;
    let is_triple = text.len() - content.len() >= quote + 6 && !text.ends_with('#');
    let (opening, rest) = text.split_at_checked(quote + if is_triple { 3 } else { 1 })?;
    Some(format!("{opening}mutant {rest}"))
}
