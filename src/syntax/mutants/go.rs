//! Mutants of Go, from the declared types.

use std::collections::HashSet;

use super::super::splice::Splice;
use super::super::tree::Node;
use super::{Change, Mutator, StandIns, early_return};

pub struct Go;

impl Mutator for Go {
    fn stand_ins(&self, function: Node, _: &HashSet<&str>) -> StandIns {
        let results: Vec<_> = result_types(function).into_iter().map(values).collect();
        let combination = |choice: usize| {
            let values =
                results.iter().map(|it| it.values.get(choice).or(it.values.first()).cloned());
            values.collect::<Option<Vec<_>>>().map(|values| values.join(", "))
        };
        let mut values: Vec<_> = (0..2).filter_map(combination).collect();
        values.dedup();
        StandIns { values, are_long_shots: results.iter().any(|it| it.are_long_shots) }
    }

    fn stub(&self, body: Node, value: &str) -> Splice {
        early_return(body, &format!("return {value}"))
    }

    fn wrong_result(&self, node: Node) -> Option<Change> {
        let list = node.parent().filter(|list| list.parent_kind() == "return_statement")?;
        let types = result_types(node.enclosing_function()?);
        let position = list.parts().position(|value| value == node)?;
        match types.get(position).filter(|_| list.parts().count() == types.len())?.text() {
            "bool" => Some(Change::Wrap("!(", ")")),
            "string" => Some(Change::Wrap("(", ") + \"mutant\"")),
            name if is_number(name) => Some(Change::Wrap("(", ") + 1")),
            _ => None,
        }
    }

    fn wrong_field(&self, node: Node, relied_on: &HashSet<&str>) -> Option<Change> {
        let key = node.field("key").filter(|_| node.kind() == "keyed_element")?;
        let is_field = key.part(0)?.is_identifier() && !relied_on.contains(key.text());
        let value = node.field("value")?.part(0)?;
        let owner =
            node.parent()?.parent()?.field("type").filter(|it| it.kind() == "type_identifier")?;
        (is_field && value.is_identifier())
            .then(|| Change::Replace(format!("{0}: new({1}).{0}", key.text(), owner.text())))
    }
}

fn is_number(name: &str) -> bool {
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit());
    ["int", "uint", "float", "byte", "rune", "time.Duration"].contains(&family)
}

fn result_types(function: Node<'_>) -> Vec<Node<'_>> {
    let Some(result) = function.field("result") else { return Vec::new() };
    if result.kind() != "parameter_list" {
        return vec![result];
    }
    let types =
        result.parts().filter_map(|it| Some((it.field("type")?, it.fields("name").count())));
    types.flat_map(|(declared, names)| std::iter::repeat_n(declared, names.max(1))).collect()
}

fn values(declared: Node) -> StandIns {
    let name = declared.text();
    match (declared.kind(), underlying(declared).map_or(name, Node::text)) {
        (_, "bool") => StandIns::of(&["false", "true"]),
        (_, "string") => StandIns::of(&["\"mutant\"", "\"\""]),
        (_, name) if is_number(name) => StandIns::of(&["1", "0"]),
        (_, "error" | "any") | ("slice_type", _) => StandIns::of(&["nil"]),
        ("map_type", _) => StandIns::of(&[&format!("{name}{{}}")]),
        ("function_type" | "channel_type", _) => StandIns::default(),
        (_, shape) if shape.starts_with("interface") || shape.starts_with("func") => {
            StandIns::default()
        }
        (_, shape) if shape.starts_with("struct") => StandIns::of(&[&format!("{name}{{}}")]),
        ("pointer_type", _) => {
            StandIns::long_shot(format!("new({})", name.trim_start_matches('*')))
        }
        _ => StandIns::long_shot(format!("*new({name})")),
    }
}

/// What a type that the file defines is defined as.
fn underlying(declared: Node<'_>) -> Option<Node<'_>> {
    declared.type_named(declared.text())?.field("type")
}
