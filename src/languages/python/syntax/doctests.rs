//! The examples in Python's docstrings.

use crate::syntax::{Documentation, Node};

/// The docstring of a module, a class or a function, or the place where it would go.
pub fn docstring(owner: Node<'_>) -> Option<Documentation<'_>> {
    let body = match owner.kind() {
        "module" => owner,
        "function_definition" | "class_definition" => owner.field("body")?,
        _ => return None,
    };
    let first = body.children().find(|it| !it.is_comment())?;
    let text = if first.is_prose() { first.text() } else { "" };
    let mut is_inside = false;
    let examples = text.lines().map(|line| line.trim().trim_matches(['"', '\''])).filter(|line| {
        is_inside = line.starts_with(">>>") || (is_inside && !line.is_empty());
        is_inside
    });
    let start = first.bytes().start;
    let indentation = first.line_before();
    let is_own_line = indentation.trim().is_empty();
    Some(Documentation {
        address: owner.and_ancestors().filter_map(Node::name).map(Node::text).collect(),
        bytes: start..start + text.len(),
        examples: examples.collect(),
        separator: if is_own_line { format!("\n{indentation}") } else { "; ".into() },
        placeholder: "\"\"",
    })
}
