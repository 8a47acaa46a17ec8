//! Mutations of one condition, operator or constant, which read alike in every language.

use super::super::expression::{BINARIES, SUBSCRIPTS, THROWS};
use super::super::languages::{Language, rust::macro_name};
use super::super::tree::Node;
use super::{Change, Rank};

const LOOPS: &[&str] =
    &["while_statement", "while_expression", "do_statement", "loop_expression", "for_statement"];
const PANICS: &[&str] = &["panic", "unreachable", "todo", "unimplemented", "bail"];
const ERRORS: &[&str] = &["Err", "err", "errors", "Errorf"];
const LOGGERS: &[&str] = &["debug", "info", "warn", "warning", "trace", "getLogger"];
const NULLS: &[&str] = &["none", "null", "undefined", "nil"];
const BRANCHES: &[&str] = &["if_statement", "if_expression", "elif_clause", "ternary_expression"];

/// Code that is not source, that is not run, or that a change would only break.
pub fn is_off_limits(node: Node) -> bool {
    const DECLARATIVE: &[&str] = &[
        "attribute_item",
        "inner_attribute_item",
        "decorator",
        "macro_definition",
        "extern_modifier",
        "type_annotation",
        "type_arguments",
        "literal_type",
        "array_type",
        "assert_statement",
    ];
    let is_boilerplate = match node.kind() {
        _ if node.is_call() => {
            LOGGERS.contains(&node.callee_name()) || node.callee_name() == "require"
        }
        "macro_invocation" => !["format", "vec", "write", "writeln"].contains(&macro_name(node)),
        "if_statement" => {
            ["__name__", "TYPE_CHECKING"].iter().any(|name| starts_condition(node, name))
        }
        "assignment" => matches!(node.field_text("left"), "__all__" | "__slots__"),
        _ => false,
    };
    is_boilerplate
        || node.is_inline_test()
        || node.is_prose()
        || node.is(DECLARATIVE)
        || matches!(node.slot(), "type" | "return_type" | "source" | "length")
        || node.dialect().imports(node).is_some()
}

fn starts_condition(branch: Node, name: &str) -> bool {
    branch.field_text("condition").trim_start_matches("typing.").starts_with(name)
}

pub fn condition(node: Node) -> Option<(Rank, Change)> {
    let branch = branch_on(node)?;
    let is_python = node.language() == Language::Python;
    if node.is(&["let_condition", "let_chain"]) || steers_a_loop(node) {
        return None;
    }
    // The outer pair is for JavaScript, where the parentheses are part of the condition.
    let wrap = |python, other| match node.kind() {
        _ if is_python => Change::Wrap(python, ")"),
        "parenthesized_expression" => Change::Wrap(other, "))"),
        _ => Change::Wrap(other.strip_prefix('(').unwrap_or(other), ")"),
    };
    if rejects(branch) {
        return Some((Rank::Guard, wrap("False and (", "(false && (")));
    }
    (!checks_for_null(node)).then(|| (Rank::Condition, wrap("not (", "(!(")))
}

/// The branch that this node is the condition of.
fn branch_on(node: Node<'_>) -> Option<Node<'_>> {
    node.parent().filter(|branch| match branch.kind() {
        "conditional_expression" => branch.part(1) == Some(node),
        "if_clause" => node.is_named(),
        _ => branch.is(BRANCHES) && node.slot() == "condition",
    })
}

/// Whether a branch is there to refuse bad input. Taking it wrongly would be a crash.
fn rejects(branch: Node) -> bool {
    let names_a_failure = |name: &str| PANICS.contains(&name) || ERRORS.contains(&name);
    let fails =
        |node: Node| node.is(THROWS) || (node.is_identifier() && names_a_failure(node.text()));
    const NODES_LOOKED_AT: usize = 100;
    branch
        .field("consequence")
        .is_some_and(|block| block.descendants().take(NODES_LOOKED_AT).any(fails))
}

fn checks_for_null(node: Node) -> bool {
    node.bare().parts().any(|part| part.is(NULLS))
}

/// Whether the node is in a loop that only its own code can end.
fn steers_a_loop(node: Node) -> bool {
    let mut around = node.ancestors().take_while(|it| !it.is_function());
    let is_open_ended = |it: Node| {
        it.is(LOOPS) && it.field("right").is_none() && it.child("range_clause").is_none()
    };
    let is_counted_body = |it: Node| {
        let is_counted = it.field("increment").or(it.child("for_clause")).is_some();
        is_counted && it.field("body").is_some_and(|body| body.contains(node))
    };
    around.any(|it| is_open_ended(it) && !is_counted_body(it))
}

/// Whether a small change here would more likely crash or hang than give a wrong answer.
fn is_brittle(node: Node) -> bool {
    let mut around =
        std::iter::once(node).chain(node.ancestors()).take_while(|it| !it.is_function());
    steers_a_loop(node)
        || around.any(|it| {
            let is_index =
                it.parent().is_some_and(|outer| outer.is(SUBSCRIPTS) && outer.part(0) != Some(it));
            is_index || it.slot() == "key" || branch_on(it).is_some_and(rejects)
        })
}

pub fn operator(node: Node) -> Option<(Rank, Change)> {
    let expression = node.parent().filter(|_| !node.is_named())?;
    if !expression.is(BINARIES) && !expression.kind().contains("assign") {
        return None;
    }
    // Rust's unsigned numbers panic below zero.
    let is_rust = node.language() == Language::Rust;
    let other = match node.kind() {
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
        "+" if is_rust => "*",
        "+=" if is_rust => "*=",
        "+" => "-",
        "+=" => "-=",
        "-" | "*" => "+",
        "-=" | "*=" => "+=",
        "/" | "//" | "%" | "**" => "*",
        _ => return None,
    };
    let is_arithmetic = other.starts_with(['+', '-', '*']);
    let is_sequence = |part: Node| part.is_string() || part.is(&["list", "tuple"]);
    let has_sequence =
        |part: Node| is_sequence(part) || (part.is(BINARIES) && part.parts().any(is_sequence));
    let joins = is_arithmetic && expression.parts().any(has_sequence);
    (!joins && !checks_for_null(expression) && !is_brittle(node))
        .then(|| (Rank::Operator, Change::Replace(other.to_owned())))
}

pub fn constant(node: Node) -> Option<(Rank, Change)> {
    let code = match (node.is_named(), node.text()) {
        (false, _) => return None,
        _ if node.is_number() && node.slot() != "field" => next_number(node.text())?,
        _ if node.is_string() => marked_string(node)?,
        _ if node.kind() == "iota" => "(iota + 1)".to_owned(),
        _ if !node.is(&["true", "false", "boolean_literal"]) => return None,
        (_, "true") => "false".to_owned(),
        (_, "false") => "true".to_owned(),
        (_, "True") => "False".to_owned(),
        _ => "True".to_owned(),
    };
    // A string handed to a call is often a key, a path or a format, and a message is seldom checked.
    let is_argument = node.is_string() && node.parent_kind().contains("argument");
    let rank = match node.enclosing_function() {
        _ if is_brittle(node) => return None,
        _ if is_argument || node.ancestors().any(|it| it.is(THROWS)) => Rank::LongShot,
        None => Rank::Definition,
        Some(_) => Rank::Constant,
    };
    Some((rank, Change::Replace(code)))
}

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

fn marked_string(node: Node) -> Option<String> {
    let (text, content) = (node.text(), node.string_content()?);
    let quote = text.find(['"', '\'', '`'])?;
    let is_triple = text.len() - content.len() >= quote + 6 && !text.ends_with('#');
    let (opening, rest) = text.split_at_checked(quote + if is_triple { 3 } else { 1 })?;
    (node.slot() != "tag").then(|| format!("{opening}mutant {rest}"))
}
