//! Mutants of languages in which a type must often be guessed from the code.

use std::collections::HashSet;
use std::iter::successors;

use super::{Mutator, StubValues, ValueEdit};
use crate::syntax::{DEPTH, Node, Splice};
use ValueType::*;

/// The mutator of a language that declares few types or none. It reads the `@gives` captures.
pub struct GuessingMutator {
    /// The expression for no value, such as `"None"`.
    pub nothing: &'static str,
    /// The special methods, named like `__eq__`, that may return any value of their type. The
    /// other special methods get no stub.
    pub plain_special_methods: &'static [&'static str],
    /// The stub values of a function whose form or name decides them, such as a generator. An empty
    /// list gives it no stub, which suits a constructor.
    pub fixed_stub_values: fn(function: Node) -> Option<&'static [&'static str]>,
    /// The type that a function declares as its result. If that is a promise of a value, it is the
    /// type of the value if `is_awaited`, and otherwise `None`.
    pub declared_type: fn(function: Node, is_awaited: bool) -> Option<ValueType>,
}

/// The type of a value, as far as it decides what a wrong value would be.
#[derive(Clone, Copy, PartialEq)]
pub enum ValueType {
    Nothing,
    Bool,
    Number,
    Text,
    List,
    Map,
    /// A function or the receiver: the caller will go on to call it.
    Callable,
}

impl Mutator for GuessingMutator {
    fn stub_values(&self, function: Node, relied_on: &HashSet<&str>) -> StubValues {
        let name = function.function_name().unwrap_or_default();
        let is_special = name.starts_with("__") && name.ends_with("__");
        if name == "constructor" || (is_special && !self.plain_special_methods.contains(&name)) {
            return StubValues::default();
        } else if let Some(values) = (self.fixed_stub_values)(function) {
            return StubValues::of(values);
        }
        let nothing = [self.nothing];
        StubValues::of(match result_type(function, (self.declared_type)(function, true)) {
            Some(Nothing) => &[""],
            Some(Bool) => &function.grammar().logic.booleans,
            Some(Number) => &["1", "0"],
            Some(Text) => &["\"mutant\"", "\"\""],
            Some(List) => &["[]"],
            Some(Map) if !relied_on.contains(name) => &["{}"],
            None if !relied_on.contains(name) => &nothing,
            _ => &[],
        })
    }

    fn stub(&self, body: Node, value: &str) -> Splice {
        let has_braces = body.operator_text() == "{";
        let code = match (body.is_block(), has_braces) {
            (true, false) => format!("return {value}").trim_end().to_owned(),
            (true, true) => format!("{{ return {value}; }}"),
            (false, _) => format!("({})", if value.is_empty() { self.nothing } else { value }),
        };
        // A block without braces can begin with a comment, on the line before its first statement.
        let first = body.part(0).filter(|_| body.is_block() && !has_braces).unwrap_or(body);
        (first.bytes().start..body.bytes().end, code)
    }

    fn wrong_result(&self, node: Node) -> Option<ValueEdit> {
        let function = Some(node).filter(|&it| is_returned(it))?.enclosing_function()?;
        let node = returned_value(node);
        match guess(node, function, DEPTH).or_else(|| (self.declared_type)(function, false))? {
            Bool => Some(ValueEdit::Wrap(node.grammar().logic.negate, ")")),
            Number => Some(ValueEdit::Wrap("(", ") + 1")),
            Text => Some(ValueEdit::Wrap("(", ") + \"mutant\"")),
            List if node.part(0).is_none() && !node.is_leaf() => {
                Some(ValueEdit::Replace(format!("[{}]", self.nothing)))
            }
            Nothing => Some(ValueEdit::Replace("0".to_owned())),
            _ => None,
        }
    }

    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<ValueEdit> {
        let field = node.parent().filter(|_| node.is_field_value())?.left()?;
        (!relied_on.contains(field.last_name()))
            .then(|| ValueEdit::Replace(if node.is_null() { "0" } else { self.nothing }.to_owned()))
    }
}

/// Whether a function returns this node, by a `return` or as the last expression of its body.
fn is_returned(node: Node) -> bool {
    let Some(parent) = node.parent().filter(|_| node.is_named()) else { return false };
    let is_body = parent.is_body() && parent.parent().is_some_and(Node::is_function);
    let is_last = || successors(node.next(), |it| it.next()).all(|it| !it.is_named());
    parent.is_return() || (is_body && node.is_tail() && !node.is_return() && is_last())
}

/// The value inside a list of one. With a comma after it, that list is a tuple and stays whole.
fn returned_value(node: Node<'_>) -> Node<'_> {
    if node.text().ends_with(',') { node } else { node.only_item() }
}

/// The type that a function returns: the declared one, or else a guess from what it returns.
fn result_type(function: Node, declared: Option<ValueType>) -> Option<ValueType> {
    let body = function.body()?;
    let returns = function.own_code().filter(|node| node.is_return()).filter_map(|it| it.part(0));
    let values = returns.chain(body.tail().filter(|it| !it.is_return())).map(returned_value);
    let results = if body.is_block() { values.collect() } else { vec![body] };
    if results.is_empty() {
        return Some(Nothing);
    }
    let mut guesses = results.into_iter().filter_map(|result| guess(result, function, DEPTH));
    declared.or_else(|| guesses.find(|&guess| guess != Nothing))
}

/// The likely type of an expression in `function`.
fn guess(node: Node, function: Node, depth: usize) -> Option<ValueType> {
    let (node, depth) = (node.bare(), depth.checked_sub(1)?);
    let part = |position| guess(node.part(position)?, function, depth);
    match node {
        _ if node.is_function() || matches!(node.text(), "self" | "this") => Some(Callable),
        _ if node.is_number() || node.gives_number() => Some(Number),
        _ if node.is_string() => (!node.text().starts_with('b')).then_some(Text),
        _ if node.is_null() => Some(Nothing),
        _ if node.is_true() || node.is_false() => Some(Bool),
        _ if node.is_negation() || node.gives_boolean() => Some(Bool),
        _ if node.gives_list() => Some(List),
        _ if node.gives_map() => Some(Map),
        _ if node.is_ternary() => part(2).filter(|&it| it != Nothing),
        _ if node.is_call() => call_type(node.callee_name()),
        _ if node.is_identifier() => {
            variable_type(node, function, depth).filter(|&it| it != Nothing)
        }
        _ if node.is_binary() => match node.operator_text() {
            "==" | "===" | "!=" | "!==" | "<" | "<=" | ">" | ">=" | "in" | "instanceof" => {
                Some(Bool)
            }
            "+" | "*" | "%" => {
                let operands = [part(0), part(1)];
                [Text, List, Number].into_iter().find(|&it| operands.contains(&Some(it)))
            }
            "-" | "/" => part(0).or(part(1)).filter(|&it| it == Number),
            "//" | "**" => Some(Number),
            _ => part(1).filter(|&it| it != Nothing),
        },
        _ => None,
    }
}

/// The likely type of a variable, going by its first value in the function.
fn variable_type(variable: Node, function: Node, depth: usize) -> Option<ValueType> {
    let is_it = |node: &Node| {
        (node.is_function() || (node.is_variable() && node.is_definition()))
            && node.name().or(node.left()).is_some_and(|name| name.text() == variable.text())
    };
    let declaration = function.own_code().find(is_it)?;
    guess(declaration.value().unwrap_or(declaration), function, depth)
}

/// The type that the well-known functions and methods of this name return.
fn call_type(name: &str) -> Option<ValueType> {
    match name {
        "bool" | "isinstance" | "any" | "startswith" | "endswith" | "startsWith" | "endsWith"
        | "includes" | "some" | "every" | "test" | "has" => Some(Bool),
        "len" | "sum" | "int" | "float" | "round" | "abs" | "floor" | "ceil" | "sqrt" | "count"
        | "Number" | "parseInt" | "parseFloat" | "indexOf" => Some(Number),
        "str" | "repr" | "join" | "format" | "strip" | "lower" | "upper" | "title" | "String"
        | "trim" | "toString" | "toFixed" | "toLowerCase" | "toUpperCase" => Some(Text),
        "list" | "sorted" | "split" | "map" | "filter" => Some(List),
        "dict" => Some(Map),
        _ => None,
    }
}
