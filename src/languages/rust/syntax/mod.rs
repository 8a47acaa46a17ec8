//! The syntax of Rust, whose tests may sit in the file that they test.

mod doctests;
mod mutants;
mod rules;
mod signs;

use std::sync::OnceLock;

use crate::syntax::erasure::TypeCuts;
use crate::syntax::mutants::LogicSpelling;
use crate::syntax::pieces::BreakSpelling;
use crate::syntax::{DEPTH, Grammar, ImportedName, Node, Shape, either};

const TEST_ATTRIBUTES: &[&str] =
    &["test", "rstest", "test_case", "quickcheck", "proptest", "bench"];
const JUMPS: &[&str] = &["return_expression", "break_expression", "continue_expression"];
/// The limit on the length of a `use` path. It is longer than any real path, and short enough to
/// copy for each name under it.
const LONGEST_PATH: usize = 1000;

pub static GRAMMAR: Grammar = Grammar {
    extensions: &["rs"],
    language: || tree_sitter_rust::LANGUAGE.into(),
    queries: &[include_str!("nodes.scm"), include_str!("tests.scm"), include_str!("mutations.scm")],
    predicates: &[("test-function?", has_test_attribute), ("among-items?", is_among_items)],
    compiled: OnceLock::new(),
    empty_statement: "",
    indents_blocks: false,
    shape,
    imports,
    loaded_module: |_| None,
    test_libraries: &[],
    is_reserved: |name| ["main", "test", "std", "core"].contains(&name),
    mutating_calls: &[],
    affects_other_tests: |node, names| names.callee(node).ends_with("process.exit"),
    inline_tests,
    documentation: doctests::doc_comment,
    erase_types: |_| TypeCuts::default(),
    source_rules: rules::SOURCE_RULES,
    lookups: rules::LOOKUPS,
    signs: &signs::RULES,
    mutator: &mutants::RustMutator,
    logic: LogicSpelling::SYMBOLS,
    breaks: BreakSpelling {
        skip: ["if false { ", " }"],
        crash: ["if true { panic!(\"", "\") }"],
        nothing: None,
        empty_field: Some("Default::default()"),
    },
    seldom_tested: &[],
};

/// How a node counts in a fingerprint, given what rustfmt changes.
fn shape(node: Node<'_>) -> Shape<'_> {
    let parent = node.parent();
    match node.kind() {
        "attribute_item" | "inner_attribute_item" if attribute_name(node) == "doc" => {
            Shape::Ignored
        }
        "expression_statement" if node.child("attribute_item").is_none() => Shape::Transparent,
        "block" | "token_tree" if has_optional_braces(node) => Shape::Transparent,
        "{" | "}" if parent.is_some_and(has_optional_braces) => Shape::Ignored,
        ";" if parent.and_then(|it| it.part(0)).is_some_and(|it| it.is(JUMPS)) => Shape::Ignored,
        ";" => Shape::verbatim(node),
        "," if node.next().is_none_or(|next| next.is(&[")", "]", "}"])) => Shape::Ignored,
        "," if node.before().is_some_and(|it| it.kind() == "}") => Shape::Ignored,
        "(" | ")" | "," if node.parent_kind().starts_with("token_") => Shape::verbatim(node),
        _ => Shape::usual(node),
    }
}

fn imports(node: Node) -> Option<Vec<ImportedName>> {
    let name = || node.field("alias").or(node.field("name")).map_or("", Node::text);
    let mut imports = match node.kind() {
        "use_declaration" => used(node.field("argument")?)?,
        "extern_crate_declaration" => vec![ImportedName::new(name(), node.field_text("name"))],
        "mod_item" if node.field("body").is_none() => {
            vec![ImportedName::new(name(), format!("self.{}", name()))]
        }
        _ => return None,
    };
    let is_detail =
        |it: &Node| it.is(&["attribute_item", "visibility_modifier"]) && !it.is_ignored();
    let details = node.children().filter(is_detail).map(|it| it.compact().replace(",)", ")"));
    let detail: String = details.chain([node.kind().to_owned()]).collect();
    for import in &mut imports {
        import.detail.clone_from(&detail);
        import.has_effects = node.children().any(Node::has_global_effect);
    }
    Some(imports)
}

/// Whether a macro is called where an item can stand, so that it may define tests.
fn is_among_items(call: Node) -> bool {
    let outer = call.ancestors().find(|it| !it.is_expression_statement());
    outer.is_some_and(|it| it.is(&["source_file", "declaration_list"]))
}

/// The outermost items that are tests, or that are compiled only under `cfg(test)`.
fn inline_tests(root: Node<'_>) -> Vec<Node<'_>> {
    let is_all_tests =
        |list: Node| list.parts().any(|it| it.kind() == "inner_attribute_item" && needs_test(it));
    if is_all_tests(root) {
        return root.parts().collect();
    }
    let is_test = |item: Node| {
        matches!(item.parent_kind(), "source_file" | "declaration_list")
            && (item.is_test()
                || attributes(item).any(needs_test)
                || (item.kind() == "mod_item" && item.field("body").is_some_and(is_all_tests)))
    };
    root.walk(|node| !is_test(node) && !node.is_function()).filter(|&node| is_test(node)).collect()
}

fn attributes(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    item.children().filter(|child| child.kind() == "attribute_item")
}

/// The last part of an attribute's path: `test` for `#[tokio::test(…)]`.
fn attribute_name(item: Node<'_>) -> &str {
    item.part(0).and_then(|attribute| attribute.part(0)).map_or("", Node::last_name)
}

fn attribute_arguments(item: Node<'_>) -> Option<Node<'_>> {
    item.part(0)?.field("arguments")
}

fn macro_name(invocation: Node<'_>) -> &str {
    invocation.field("macro").map_or("", Node::last_name)
}

fn has_test_attribute(function: Node) -> bool {
    let marks_test = |name: &str| TEST_ATTRIBUTES.contains(&name) || name.ends_with("_test");
    attributes(function).map(attribute_name).any(marks_test)
}

/// Whether the attribute is a `cfg` that can hold only under test.
fn needs_test(attribute: Node) -> bool {
    cfg_holds(attribute, false) == Some(false) && cfg_holds(attribute, true) != Some(false)
}

/// The value of a `cfg` attribute with or without `test`, if that alone decides it.
fn cfg_holds(attribute: Node, testing: bool) -> Option<bool> {
    let predicate =
        attribute_arguments(attribute).filter(|_| attribute_name(attribute) == "cfg")?;
    predicates_hold(predicate, "all", testing, DEPTH)
}

/// The value of a list of `cfg` predicates under `all`, `any` or `not`, if it is known.
fn predicates_hold(list: Node, combinator: &str, testing: bool, depth: usize) -> Option<bool> {
    let depth = depth.checked_sub(1)?;
    let values = list.parts().filter(|token| token.is_identifier()).map(|name| {
        match name.next().filter(|next| next.kind() == "token_tree") {
            Some(inner) => predicates_hold(inner, name.text(), testing, depth),
            None => (name.text() == "test").then_some(testing),
        }
    });
    let decisive = combinator == "any";
    // An unknown value does not end the search: a later one may still decide.
    let holds =
        values.reduce(|left, right| either(left, right, decisive)).unwrap_or(Some(!decisive))?;
    Some(holds != (combinator == "not"))
}

/// Whether the node is a pair of braces around the one expression of a closure or a match arm,
/// which rustfmt adds and removes.
fn has_optional_braces(node: Node) -> bool {
    match node.kind() {
        "block" if matches!(node.parent_kind(), "match_arm" | "closure_expression") => {
            let is_expression = |only: Node| {
                only.child(";").is_none() || only.part(0).is_some_and(|it| it.is(JUMPS))
            };
            node.part(1).is_none() && node.part(0).is_some_and(is_expression)
        }
        "token_tree" => {
            node.text().starts_with('{')
                && node.before().is_some_and(|token| matches!(token.text(), "|" | "||" | "=>"))
                && node.child(";").is_none()
        }
        _ => false,
    }
}

/// The names that a `use` tree binds, each with its whole path.
fn used(tree: Node) -> Option<Vec<ImportedName>> {
    let mut imports = Vec::new();
    let mut branches = vec![(String::new(), tree)];
    while let Some((prefix, node)) = branches.pop() {
        if prefix.len() > LONGEST_PATH {
            return None;
        }
        let dotted = |path: Node| format!("{prefix}{}", path.compact().replace("::", "."));
        match node.kind() {
            "use_list" => branches.extend(node.parts().map(|part| (prefix.clone(), part))),
            "scoped_use_list" => {
                let path = node.field("path").map_or_else(|| prefix.clone(), dotted);
                branches.push((path + ".", node.field("list")?));
            }
            _ => {
                let is_renamed = node.kind() == "use_as_clause";
                let path = dotted(node.field("path").filter(|_| is_renamed).unwrap_or(node));
                let origin = path.trim_end_matches(".self");
                let name = node.field("alias").map(Node::text).or(origin.rsplit('.').next())?;
                let name = if matches!(name, "*" | "_") { "" } else { name };
                imports.push(ImportedName::new(name, origin));
            }
        }
    }
    Some(imports)
}
