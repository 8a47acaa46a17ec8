//! Mutants of Go, from the declared types.

use std::collections::HashSet;

use crate::syntax::mutants::{Mutator, StubValues, ValueEdit, early_return};
use crate::syntax::{Node, Splice};

/// The maker of wrong values for Go.
pub struct GoMutator;

impl Mutator for GoMutator {
    fn stub_values(&self, function: Node, _: &HashSet<&str>) -> StubValues {
        let results: Vec<_> = result_types(function).into_iter().map(values).collect();
        let combination = |choice: usize| {
            let values =
                results.iter().map(|it| it.values.get(choice).or(it.values.first()).cloned());
            values.collect::<Option<Vec<_>>>().map(|values| values.join(", "))
        };
        let mut values: Vec<_> = (0..2).filter_map(combination).collect();
        values.dedup();
        StubValues { values, may_not_compile: results.iter().any(|it| it.may_not_compile) }
    }

    fn stub(&self, body: Node, value: &str) -> Splice {
        early_return(body, &format!("return {value}"))
    }

    fn wrong_result(&self, node: Node) -> Option<ValueEdit> {
        let list = node.parent().filter(|list| list.parent_kind() == "return_statement")?;
        let types = result_types(node.enclosing_function()?);
        let position = list.parts().position(|value| value == node)?;
        match types.get(position).filter(|_| list.parts().count() == types.len())?.text() {
            "bool" => Some(ValueEdit::Wrap("!(", ")")),
            "string" => Some(ValueEdit::Wrap("(", ") + \"mutant\"")),
            name if is_number(name) => Some(ValueEdit::Wrap("(", ") + 1")),
            _ => None,
        }
    }

    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<ValueEdit> {
        let key = node.field("key").filter(|_| node.kind() == "keyed_element")?;
        let is_field = key.part(0)?.is_identifier() && !relied_on.contains(key.text());
        let value = node.field("value")?.part(0)?;
        let owner =
            node.parent()?.parent()?.field("type").filter(|it| it.kind() == "type_identifier")?;
        (is_field && value.is_identifier())
            .then(|| ValueEdit::Replace(format!("{0}: new({1}).{0}", key.text(), owner.text())))
    }
}

fn is_number(name: &str) -> bool {
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["int", "uint", "float", "byte", "rune", "time.Duration"].contains(&family)
}

/// The type of each value that a function returns.
fn result_types(function: Node<'_>) -> Vec<Node<'_>> {
    let Some(result) = function.field("result") else { return Vec::new() };
    if result.kind() != "parameter_list" {
        return vec![result];
    }
    let types =
        result.parts().filter_map(|it| Some((it.field("type")?, it.fields("name").count())));
    types.flat_map(|(declared, names)| std::iter::repeat_n(declared, names.max(1))).collect()
}

/// Stub values of a declared type.
fn values(declared: Node) -> StubValues {
    let name = declared.text();
    match (declared.kind(), underlying(declared).map_or(name, Node::text)) {
        (_, "bool") => StubValues::of(&["false", "true"]),
        (_, "string") => StubValues::of(&["\"mutant\"", "\"\""]),
        (_, name) if is_number(name) => StubValues::of(&["1", "0"]),
        (_, "error" | "any") | ("slice_type", _) => StubValues::of(&["nil"]),
        ("map_type", _) => StubValues::of(&[&format!("{name}{{}}")]),
        ("function_type" | "channel_type", _) => StubValues::default(),
        (_, it) if it.starts_with("interface") || it.starts_with("func") => StubValues::default(),
        (_, shape) if shape.starts_with("struct") => StubValues::of(&[&format!("{name}{{}}")]),
        ("pointer_type", _) => {
            StubValues::unlikely(format!("new({})", name.trim_start_matches('*')))
        }
        _ => StubValues::unlikely(format!("*new({name})")),
    }
}

/// The definition of a type that the file defines: `int`, for `type A int`.
fn underlying(declared: Node<'_>) -> Option<Node<'_>> {
    declared.type_named(declared.text())?.field("type")
}
