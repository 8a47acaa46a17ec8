//! Plants failing tests in a Rust file, right after an existing test, where they see the same
//! macros.

use tree_sitter::Node;

use super::super::syntax::GRAMMAR;
use crate::runner::PlantTarget;
use crate::syntax::parse_within_limits;

const STYLES: &[(&str, &str)] =
    &[("assert_eq!", "assert_eq!(1, 2)"), ("assert_ne!", "assert_ne!(1, 1)")];

pub fn plant(target: &PlantTarget) -> Option<String> {
    let tree = parse_within_limits(&GRAMMAR, target.text)?;
    let offset = end_of_a_test(tree.root_node(), target.text)?;
    let statements = [vec!["assert!(1 == 2)"], target.styles(STYLES)].concat();
    // The attribute has its full path, since `use tokio::test` gives `#[test]` another meaning.
    let tests = target.tests(&statements, |name, body| {
        format!("#[core::prelude::v1::test]\nfn {name}() {{ {body}; }}\n")
    });
    target.insert(offset, &tests)
}

/// The byte offset at which a test function ends. It looks only in modules that are compiled
/// whenever the file's tests are.
fn end_of_a_test(root: Node, text: &str) -> Option<usize> {
    let is_test = |attribute: &&str| {
        let path = attribute.trim_start_matches("#[").split(['(', ']']).next().unwrap_or_default();
        matches!(path.rsplit("::").next(), Some("test" | "rstest"))
    };
    let is_condition =
        |attribute: &&str| attribute.contains("[cfg(") && !attribute.ends_with("[cfg(test)]");
    let mut modules = vec![root];
    while let Some(module) = modules.pop() {
        let mut attributes = Vec::new();
        for item in module.named_children(&mut module.walk()).filter(|item| !item.is_extra()) {
            let source = text.get(item.byte_range())?;
            match item.kind() {
                "inner_attribute_item" if module != root && is_condition(&source) => break,
                "attribute_item" => {
                    attributes.push(source);
                    continue;
                }
                "function_item" if attributes.iter().any(is_test) => return Some(item.end_byte()),
                "mod_item" if !attributes.iter().any(is_condition) => {
                    modules.extend(item.child_by_field_name("body"));
                }
                _ => {}
            }
            attributes.clear();
        }
    }
    None
}
