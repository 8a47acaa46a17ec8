//! Mutants of Python, JavaScript and TypeScript, where a type must often be guessed from the code.

use std::collections::HashSet;

use super::super::expression::{BINARIES, BLOCKS, DEPTH};
use super::super::languages::Language;
use super::super::splice::Splice;
use super::super::tree::Node;
use super::{Change, Mutator, StandIns};

/// Python's special methods that may return any value of their type.
const PLAIN_DUNDERS: &[&str] = &[
    "__eq__",
    "__ne__",
    "__lt__",
    "__le__",
    "__gt__",
    "__ge__",
    "__str__",
    "__repr__",
    "__len__",
    "__bool__",
    "__contains__",
    "__call__",
    "__getitem__",
    "__add__",
    "__sub__",
    "__mul__",
];

pub struct Script(pub Language);

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Nothing,
    Bool,
    Number,
    Text,
    List,
    Map,
    /// A function or the receiver: the caller will go on to call it.
    Callable,
}

impl Script {
    fn is_python(&self) -> bool {
        self.0 == Language::Python
    }

    fn nothing(&self) -> &'static str {
        match self.0 {
            Language::Python => "None",
            Language::JavaScript => "undefined",
            _ => "undefined as never",
        }
    }
}

impl Mutator for Script {
    fn stand_ins(&self, function: Node, relied_on: &HashSet<&str>) -> StandIns {
        let name = function.function_name().unwrap_or_default();
        let is_special = name == "constructor"
            || (name.starts_with("__") && name.ends_with("__") && !PLAIN_DUNDERS.contains(&name));
        let is_abstract = function.field("body").is_some_and(|body| match body.statements()[..] {
            [only] => only.text() == "..." || only.text().starts_with("raise NotImplementedError"),
            _ => false,
        });
        if is_special || is_abstract {
            return StandIns::default();
        }
        if function.own_code().any(|node| node.is(&["yield", "yield_expression"])) {
            let is_plain = function.slot() != "definition" && function.child("async").is_none();
            return StandIns::of(match self.is_python() {
                true if is_plain => &["iter(())"],
                true => &[],
                false => &[""],
            });
        }
        let nothing = [self.nothing()];
        StandIns::of(match result_type(function) {
            Some(Type::Nothing) => &[""],
            Some(Type::Bool) if self.is_python() => &["False", "True"],
            Some(Type::Bool) => &["false", "true"],
            Some(Type::Number) => &["1", "0"],
            Some(Type::Text) => &["\"mutant\"", "\"\""],
            Some(Type::List) => &["[]"],
            Some(Type::Map) if !relied_on.contains(name) => &["{}"],
            None if !relied_on.contains(name) => &nothing,
            _ => &[],
        })
    }

    fn stub(&self, body: Node, value: &str) -> Splice {
        let code = match (body.is(BLOCKS), self.is_python()) {
            (true, true) => format!("return {value}").trim_end().to_owned(),
            (true, false) => format!("{{ return {value}; }}"),
            (false, _) => format!("({})", if value.is_empty() { self.nothing() } else { value }),
        };
        // A Python block can begin with a comment, on the line of its colon.
        let first = body.part(0).filter(|_| body.kind() == "block").unwrap_or(body);
        (first.bytes().start..body.bytes().end, code)
    }

    fn wrong_result(&self, node: Node) -> Option<Change> {
        if node.parent_kind() != "return_statement" || !node.is_named() {
            return None;
        }
        let function = node.enclosing_function()?;
        let declared = || {
            declared_type(function)
                .filter(|_| !function.field_text("return_type").contains("Promise"))
        };
        match guess(node, function, DEPTH).or_else(declared)? {
            Type::Bool => Some(Change::Wrap(if self.is_python() { "not (" } else { "!(" }, ")")),
            Type::Number => Some(Change::Wrap("(", ") + 1")),
            Type::Text => Some(Change::Wrap("(", ") + \"mutant\"")),
            Type::List if node.part(0).is_none() && !node.is_leaf() => {
                Some(Change::Replace(format!("[{}]", self.nothing())))
            }
            Type::Nothing => Some(Change::Replace("0".to_owned())),
            _ => None,
        }
    }

    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<Change> {
        let assignment = node
            .parent()
            .filter(|it| node.slot() == "right" && it.kind().starts_with("assignment"))?;
        let field = assignment
            .field("left")
            .filter(|it| matches!(it.field_text("object"), "self" | "this"))?;
        let is_null = node.is(&["none", "null", "undefined"]);
        (!relied_on.contains(field.last_name()))
            .then(|| Change::Replace(if is_null { "0" } else { self.nothing() }.to_owned()))
    }
}

fn declared_type(function: Node) -> Option<Type> {
    let declared = function.field_text("return_type").trim_start_matches([':', ' ']);
    let declared =
        declared.strip_prefix("Promise<").and_then(|it| it.strip_suffix('>')).unwrap_or(declared);
    match declared.split(['[', '<']).next()? {
        _ if declared.ends_with("[]") => Some(Type::List),
        _ if declared.contains('|') => None,
        "None" | "void" => Some(Type::Nothing),
        "bool" | "boolean" => Some(Type::Bool),
        "int" | "float" | "number" => Some(Type::Number),
        "str" | "string" => Some(Type::Text),
        "list" | "List" | "Array" | "Sequence" | "Iterable" => Some(Type::List),
        "dict" | "Dict" | "Mapping" | "Record" => Some(Type::Map),
        "Self" | "this" | "Callable" => Some(Type::Callable),
        _ => None,
    }
}

fn result_type(function: Node) -> Option<Type> {
    let body = function.field("body")?;
    let returns = function.own_code().filter(|node| node.kind() == "return_statement");
    let results =
        if body.is(BLOCKS) { returns.filter_map(|it| it.part(0)).collect() } else { vec![body] };
    if results.is_empty() {
        return Some(Type::Nothing);
    }
    let mut guesses = results.into_iter().filter_map(|result| guess(result, function, DEPTH));
    declared_type(function).or_else(|| guesses.find(|&guess| guess != Type::Nothing))
}

fn guess(node: Node, function: Node, depth: usize) -> Option<Type> {
    let (node, depth) = (node.bare(), depth.checked_sub(1)?);
    let part = |position| guess(node.part(position)?, function, depth);
    match node.kind() {
        _ if node.is_function() || matches!(node.text(), "self" | "this") => Some(Type::Callable),
        _ if node.is_number() => Some(Type::Number),
        _ if node.is_string() => (!node.text().starts_with('b')).then_some(Type::Text),
        "none" | "null" | "undefined" => Some(Type::Nothing),
        "true" | "false" | "not_operator" | "comparison_operator" => Some(Type::Bool),
        "unary_expression" if node.operator_text() == "!" => Some(Type::Bool),
        "list" | "list_comprehension" | "array" => Some(Type::List),
        "dictionary" | "dictionary_comprehension" | "object" => Some(Type::Map),
        "conditional_expression" | "ternary_expression" => {
            part(2).filter(|&it| it != Type::Nothing)
        }
        "member_expression" => (node.last_name() == "length").then_some(Type::Number),
        "call" | "call_expression" => call_type(node.callee_name()),
        "identifier" => variable_type(node, function, depth).filter(|&it| it != Type::Nothing),
        _ if node.is(BINARIES) => match node.operator_text() {
            "==" | "===" | "!=" | "!==" | "<" | "<=" | ">" | ">=" | "in" | "instanceof" => {
                Some(Type::Bool)
            }
            "+" | "*" | "%" => {
                let operands = [part(0), part(1)];
                [Type::Text, Type::List, Type::Number]
                    .into_iter()
                    .find(|&it| operands.contains(&Some(it)))
            }
            "-" | "/" => part(0).or(part(1)).filter(|&it| it == Type::Number),
            "//" | "**" => Some(Type::Number),
            _ => part(1).filter(|&it| it != Type::Nothing),
        },
        _ => None,
    }
}

/// By its first value in the function.
fn variable_type(variable: Node, function: Node, depth: usize) -> Option<Type> {
    let is_it = |node: &Node| {
        (node.is_function() || node.is(&["assignment", "variable_declarator"]))
            && node
                .field("name")
                .or(node.field("left"))
                .is_some_and(|name| name.text() == variable.text())
    };
    let declaration = function.own_code().find(is_it)?;
    let value = declaration.field("right").or(declaration.field("value"));
    guess(value.unwrap_or(declaration), function, depth)
}

fn call_type(name: &str) -> Option<Type> {
    match name {
        "bool" | "isinstance" | "any" | "startswith" | "endswith" | "startsWith" | "endsWith"
        | "includes" | "some" | "every" | "test" | "has" => Some(Type::Bool),
        "len" | "sum" | "int" | "float" | "round" | "abs" | "floor" | "ceil" | "sqrt" | "count"
        | "Number" | "parseInt" | "parseFloat" | "indexOf" => Some(Type::Number),
        "str" | "repr" | "join" | "format" | "strip" | "lower" | "upper" | "title" | "String"
        | "trim" | "toString" | "toFixed" | "toLowerCase" | "toUpperCase" => Some(Type::Text),
        "list" | "sorted" | "split" | "map" | "filter" => Some(Type::List),
        "dict" => Some(Type::Map),
        _ => None,
    }
}
