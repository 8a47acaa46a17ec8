//! What the names in a file stand for, as far as syntax alone can tell.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::chain::Chain;
use super::tree::Node;

const PATTERNS: &[&str] = &[
    "pattern_list",
    "tuple_pattern",
    "list_pattern",
    "object_pattern",
    "array_pattern",
    "pair_pattern",
    "rest_pattern",
    "mut_pattern",
    "expression_list",
];
const LONGEST_ALIAS: usize = 200;

/// A file's imports, aliases and variables, with no regard to scope.
#[derive(Default)]
pub struct Names<'a> {
    imported: HashSet<String>,
    origins: HashMap<String, String>,
    declared: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub fn of(root: Node<'a>) -> Self {
        let mut names = Self::default();
        for import in root.descendants().filter_map(|node| node.dialect().imports(node)).flatten() {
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

    fn aliased_by(&self, name: Node) -> Option<String> {
        let binder = binder(name).filter(|binder| !binder.kind().contains("for_"))?;
        let mut origin = self.resolve(binder.field("right").or(binder.field("value"))?.only_item());
        if name.kind() == "shorthand_property_identifier_pattern" && !origin.is_empty() {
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

    /// The dotted path from a module or global, or "" for whatever the file makes itself.
    pub fn resolve(&self, node: Node) -> String {
        let Some(Chain { variable, dotted }) = Chain::of(node) else { return String::new() };
        let Some(variable) = variable else { return dotted };
        match self.origins.get(variable) {
            Some(origin) => dotted.replacen(variable, origin, 1),
            None if self.declared.contains(variable) => String::new(),
            None => dotted,
        }
    }

    /// What a call calls, or "".
    pub fn callee(&self, node: Node) -> String {
        let function = node.field("function").filter(|_| node.is_call());
        function.map(|function| self.resolve(function)).unwrap_or_default()
    }
}

/// The declaration, loop or parameter that makes this identifier a variable.
fn binder(identifier: Node<'_>) -> Option<Node<'_>> {
    let patterns = identifier.ancestors().take_while(|node| node.is(PATTERNS));
    let target = patterns.last().unwrap_or(identifier);
    let parent = target.parent()?;
    let binds = match parent.kind() {
        "assignment"
        | "short_var_declaration"
        | "assignment_pattern"
        | "for_statement"
        | "for_in_clause"
        | "for_in_statement"
        | "range_clause" => target.slot() == "left",
        "variable_declarator" | "var_spec" | "const_spec" | "parameter_declaration" => {
            target.slot() == "name"
        }
        "let_declaration" | "for_expression" | "parameter" | "required_parameter"
        | "optional_parameter" => target.slot() == "pattern",
        "arrow_function" | "catch_clause" => target.slot() == "parameter",
        "formal_parameters" | "closure_parameters" | "as_pattern_target" => true,
        _ => false,
    };
    binds.then_some(parent)
}

fn is_definition_name(identifier: Node) -> bool {
    let defines = |end| identifier.parent_kind().ends_with(end);
    identifier.slot() == "name" && ["_definition", "_declaration", "_item"].into_iter().any(defines)
}

/// The names whose meaning some code takes from outside its functions.
#[derive(Default)]
pub struct Uses<'a> {
    pub plain: HashSet<&'a str>,
    /// After a dot or `::`.
    pub qualified: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    /// `nodes` are in document order.
    pub fn of(nodes: impl Iterator<Item = Node<'a>>) -> Self {
        let mut uses = Self::default();
        let mut locals: HashMap<&str, Range<usize>> = HashMap::new();
        for node in nodes {
            uses.plain.extend(node.dialect().name_in_string(node));
            if !node.is_identifier() || is_definition_name(node) || is_label(node) {
                continue;
            }
            let (name, start) = (node.text(), node.bytes().start);
            if let Some((binder, function)) = binder(node).zip(node.enclosing_function()) {
                // In `let total = total()`, the second is not yet the variable.
                let value = binder.field("right").or(binder.field("value"));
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

/// The name of an argument or of a key, which refers to nothing.
fn is_label(identifier: Node) -> bool {
    (identifier.parent_kind() == "keyword_argument" && identifier.slot() == "name")
        || (identifier.kind() == "property_identifier" && identifier.slot() == "key")
}

fn is_qualified(identifier: Node) -> bool {
    let separator = identifier.before().filter(|token| token.is(&[".", "::", "?."]));
    // What follows `super::` is a plain name of this same file.
    separator.and_then(Node::before).is_some_and(|owner| !owner.is(&["super", "crate"]))
}
