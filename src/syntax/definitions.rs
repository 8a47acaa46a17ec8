//! The names that a file's source gives to its functions, types, constants and members.

use std::collections::BTreeSet;

use super::{Fingerprint, Node};

/// A named thing outside any function's body.
#[derive(Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    /// The line of the name.
    pub line: usize,
    pub is_function: bool,
    /// Of everything but the name.
    pub body: Fingerprint,
    /// The names and literals in it, by which two versions of it can be told to be alike.
    pub words: BTreeSet<&'a str>,
}

/// Those whose names are `wanted`, since describing one costs a walk over it.
pub fn of<'a>(root: Node<'a>, wanted: impl Fn(&str) -> bool) -> Vec<Definition<'a>> {
    let describe = |(node, name): (Node<'a>, Node<'a>)| {
        let is_own_name = |part: Node| part.is_leaf() && part.text() == name.text();
        let words = node.source().filter(|it| it.is_leaf() && it.is_named() && !is_own_name(*it));
        let value = node.value().filter(|_| !node.is_assignment());
        Definition {
            name: name.text(),
            line: name.line(),
            is_function: node.is_function() || value.is_some_and(Node::is_function),
            body: Fingerprint::without(node, is_own_name),
            words: words.map(Node::text).collect(),
        }
    };
    named(root).filter(|(_, name)| wanted(name.text())).map(describe).collect()
}

/// Each definition, with the node of its name.
pub fn named(root: Node<'_>) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
    let outside = root.walk(|node| !node.is_function() && !node.is_inline_test());
    outside.filter(|node| !node.is_inline_test()).filter_map(|node| Some((node, name_of(node)?)))
}

fn name_of(node: Node<'_>) -> Option<Node<'_>> {
    let name =
        node.name().or(node.left()).filter(|_| node.is_declaration() || node.is_definition())?;
    // `exports.name = …`
    let name = if name.is_member() { name.parts().last()? } else { name };
    name.is_identifier().then_some(name)
}
