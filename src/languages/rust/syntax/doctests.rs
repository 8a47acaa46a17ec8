//! The examples in Rust's doc comments.

use crate::syntax::{Documentation, Node};

/// The doc comment of a file or an item, or the place where it would go.
pub fn doc_comment(owner: Node<'_>) -> Option<Documentation<'_>> {
    let marker = match owner.kind() {
        "source_file" => "//!",
        "attribute_item" | "inner_attribute_item" => return None,
        kind if kind.ends_with("_item") || kind == "macro_definition" => "///",
        _ => return None,
    };
    let lines: Vec<Node> =
        owner.children().filter(|it| it.is_comment() && it.text().starts_with(marker)).collect();
    let mut is_inside = false;
    let examples = lines.iter().filter_map(|line| {
        let line = line.text().strip_prefix(marker)?.trim();
        let is_fence = line.starts_with("```");
        is_inside ^= is_fence;
        (is_inside || is_fence).then_some(line).filter(|line| !line.is_empty())
    });
    let start = lines.first().map_or(owner.bytes().start, |line| line.bytes().start);
    let names = owner.and_ancestors().filter_map(|item| item.name().or(item.field("type")));
    Some(Documentation {
        address: names.map(Node::text).collect(),
        bytes: start..lines.last().map_or(start, |line| line.bytes().end),
        examples: examples.collect(),
        separator: String::new(),
        placeholder: "",
    })
}
