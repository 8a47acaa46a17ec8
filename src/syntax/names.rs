//! What the names in a file stand for, as far as syntax alone can tell.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::{Chain, Node};

const LONGEST_ALIAS: usize = 200;

/// A file's imports, aliases and variables, with no regard to scope.
#[derive(Default)]
pub struct NameTable<'a> {
    /// The names that import statements bind.
    imported: HashSet<String>,
    /// The dotted path that each imported name or alias stands for.
    origins: HashMap<String, String>,
    /// The names that the file defines or assigns to.
    declared: HashSet<&'a str>,
}

impl<'a> NameTable<'a> {
    pub fn of(root: Node<'a>) -> Self {
        let mut names = Self::default();
        for import in root.descendants().filter_map(Node::imports).flatten() {
            names.imported.insert(import.name.clone());
            names.origins.insert(import.name, import.origin);
        }
        let is_declared = |node: &Node| binder(*node).is_some() || is_definition_name(*node);
        let declared: Vec<_> =
            root.descendants().filter(|node| node.is_identifier()).filter(is_declared).collect();
        names.declared = declared.iter().map(|name| name.text()).collect();
        for name in declared {
            if let Some(origin) = names.aliased_by(name) {
                names.origins.entry(name.text().to_owned()).or_insert(origin);
            }
        }
        names
    }

    /// The dotted path that a variable is given as its value, if the variable is only an alias for
    /// that path.
    fn aliased_by(&self, name: Node) -> Option<String> {
        let binder = binder(name).filter(|binder| !binder.is_iteration())?;
        let mut origin = self.resolve(binder.value()?.only_item());
        if name.is_member_binding() && !origin.is_empty() {
            origin = format!("{origin}.{}", name.text());
        }
        (!origin.is_empty() && !origin.contains("()") && origin.len() < LONGEST_ALIAS)
            .then_some(origin)
    }

    pub fn is_imported(&self, name: &str) -> bool {
        self.imported.contains(name)
    }

    /// Whether the file binds this name in another way than by importing it.
    pub fn is_assigned(&self, name: &str) -> bool {
        self.declared.contains(name)
    }

    /// The dotted path of an expression, starting from a module or a global name, with imports and
    /// aliases followed. It is "" for whatever the file makes itself.
    pub fn resolve(&self, node: Node) -> String {
        let Some(Chain { variable, dotted }) = Chain::of(node) else { return String::new() };
        let Some(variable) = variable else { return dotted };
        match self.origins.get(variable) {
            Some(origin) => dotted.replacen(variable, origin, 1),
            None if self.declared.contains(variable) => String::new(),
            None => dotted,
        }
    }

    /// The resolved path of the function that a call calls, or "".
    pub fn callee(&self, node: Node) -> String {
        let function = node.callee().filter(|_| node.is_call());
        match function.and_then(|_| node.call_owner()).map(|owner| self.resolve(owner)) {
            Some(owner) if owner.is_empty() => owner,
            Some(owner) => format!("{owner}.{}", node.callee_name()),
            None => function.map(|function| self.resolve(function)).unwrap_or_default(),
        }
    }
}

/// The declaration, loop or parameter that makes this identifier a variable.
fn binder(identifier: Node<'_>) -> Option<Node<'_>> {
    let patterns = identifier.ancestors().take_while(|node| node.is_destructuring());
    Some(patterns.last().unwrap_or(identifier)).filter(|target| target.is_binding())?.parent()
}

fn is_definition_name(identifier: Node) -> bool {
    identifier.is_name() && identifier.parent().is_some_and(Node::is_declaration)
}

/// The names whose meaning some code takes from outside its functions.
#[derive(Default)]
pub struct UsedNames<'a> {
    /// The names that stand by themselves.
    pub plain: HashSet<&'a str>,
    /// The names that follow a dot or `::`.
    pub qualified: HashSet<&'a str>,
}

impl<'a> UsedNames<'a> {
    /// Collects the names from nodes that are in document order.
    pub fn of(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let mut uses = Self::default();
        let mut locals: HashMap<&str, Range<usize>> = HashMap::new();
        for node in nodes {
            uses.plain.extend(node.is_reference().then(|| node.string_content()).flatten());
            if !node.is_identifier() || is_definition_name(node) || node.is_label() {
                continue;
            }
            let (name, start) = (node.text(), node.bytes().start);
            if let Some((binder, function)) = binder(node).zip(node.enclosing_function()) {
                // In `let total = total()`, the second is not yet the variable.
                let value = binder.value();
                locals.insert(name, value.unwrap_or(node).bytes().end..function.bytes().end);
            } else if is_qualified(node) {
                uses.qualified.insert(name);
            } else if !locals.get(name).is_some_and(|scope| scope.contains(&start)) {
                uses.plain.insert(name);
            }
        }
        uses
    }
}

fn is_qualified(identifier: Node) -> bool {
    let separator = identifier.before().filter(|token| token.is_accessor());
    // What follows `super::` is a plain name of this same file.
    separator.and_then(Node::before).is_some_and(|owner| !owner.is_outer_scope())
}
