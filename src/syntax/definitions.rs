//! The names that a file's source gives to its functions, types, constants and members.

use std::collections::BTreeSet;

use super::{Fingerprint, Node, Syntax};

/// A function, type, constant or member that is defined outside any function's body.
#[derive(Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    /// The line of the name.
    pub line: usize,
    pub is_function: bool,
    /// The fingerprint of everything but the name.
    pub body: Fingerprint,
    /// The names and literals in the definition, by which similar definitions are recognised.
    pub words: BTreeSet<&'a str>,
}

impl Syntax {
    /// The names of all that the source defines outside its functions.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.named_nodes().map(|(_, name)| name.text())
    }

    /// The names of the functions and classes in the source, at any depth.
    pub fn function_and_class_names(&self) -> impl Iterator<Item = &str> {
        let is_definition = |node: &Node| node.is_function() || node.is_class();
        self.root().source().filter(is_definition).filter_map(Node::function_name)
    }

    /// The names of the functions in the source, at any depth.
    pub fn function_names(&self) -> impl Iterator<Item = &str> {
        self.root().source().filter(|node| node.is_function()).filter_map(Node::function_name)
    }

    /// The definitions whose names are `wanted`. Describing one costs a walk over it.
    pub fn definitions<'a>(&'a self, wanted: impl Fn(&str) -> bool) -> Vec<Definition<'a>> {
        let describe = |(node, name): (Node<'a>, Node<'a>)| {
            let is_own_name = |part: Node| part.is_leaf() && part.text() == name.text();
            let words =
                node.source().filter(|&it| it.is_leaf() && it.is_named() && !is_own_name(it));
            let value = node.value().filter(|_| !node.is_assignment());
            Definition {
                name: name.text(),
                line: name.line(),
                is_function: node.is_function() || value.is_some_and(Node::is_function),
                body: Fingerprint::without(node, is_own_name),
                words: words.map(Node::text).collect(),
            }
        };
        self.named_nodes().filter(|(_, name)| wanted(name.text())).map(describe).collect()
    }

    /// The node of each definition, with the node of its name.
    fn named_nodes(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
        let outside = self.root().walk(|node| !node.is_function() && !node.is_inline_test());
        let definitions = outside.filter(|it| it.is_declaration() || it.is_definition());
        definitions.filter(|it| !it.is_inline_test()).filter_map(|node| {
            let name = node.name().or(node.left())?;
            // In `exports.name = …`, the name is that of the member.
            let name = if name.is_member() { name.parts().last()? } else { name };
            name.is_identifier().then_some((node, name))
        })
    }
}
